"""A report replays to the State of its machine, wakes nothing, and tells nothing of its owner."""
import json
import re
import shutil

import pytest

from harness import Laptop, MacBook, Machine, Server, until
from harness.audit import Audit
from harness.files import link
from harness.host import HOST_NAME
from harness.jobs import Nvidia
from harness.reports import lines_of, round_trip

SERIAL = 0x9f3ac5e10b7d2468


@pytest.fixture
def replayer(new_daemon, new_machine):
    """Runs clients on another machine, of which a replay must show nothing."""
    return new_daemon(new_machine(Server, cards=1))


def add_radeon(machine):
    card = machine.add_gpu("0000:03:00.0", "1002:744c", "amdgpu", files={
        "unique_id": f"{SERIAL:016x}", "mem_info_vram_total": 24 << 30, "revision": "0xc8",
        "mem_info_vram_used": 1 << 30, "gpu_busy_percent": 37})
    node = "/sys/class/kfd/kfd/topology/nodes/1"
    machine.write(f"{node}/gpu_id", 4711)
    machine.write(f"{node}/properties",
                  f"drm_render_minor 128\nhive_id 777000777\nunique_id {SERIAL}")
    return card


@pytest.mark.threads
@pytest.mark.parametrize("model", [Machine, MacBook, Laptop, Server])
def test_a_replay_gives_the_state_and_the_list_of_the_machine(new_machine, start, replayer, model):
    machine = new_machine(model)
    if model in (Laptop, Server):
        machine.install_libraries()
    daemon = start(machine)
    report = round_trip(daemon, replayer)
    for flags in [], ["--format", "{id} {name} {state}"]:
        # A report has no times awake, from which the list takes its word on an awake card.
        assert replayer.run("replay", "-", *flags, input=report).stdout \
            == daemon.run("list", *flags).stdout.replace("see 'whichgpu why' · ", "")


def test_a_sleeping_card_is_not_woken_and_keeps_what_was_learned(laptop, start, replayer):
    laptop.install_libraries()
    laptop.vendors.vulkan("nvidia_icd", [laptop.chip])
    laptop.write(f"/proc/driver/nvidia/gpus/{laptop.discrete.id}/information",
                 "Model: \t NVIDIA GeForce RTX 4060 Max-Q")
    laptop.discrete.keep_awake()
    daemon = start(laptop, "--interval", "1h")
    laptop.discrete.sleep()
    daemon.call("refresh")
    loads = [laptop.vendors.log(name, "load") for name in ("cuda", "nvml", "nvidia_icd")]
    with Audit(laptop) as audit:
        report = daemon.run("report").stdout
        opened = audit.take()
    assert f"/sys/devices/pci0000:00/0000:00:01.0/{laptop.discrete.id}/vendor" in opened
    assert [path for path in opened if path.startswith(("/dev/", "/proc/driver/"))] == []
    assert [laptop.vendors.log(name, "load") for name in ("cuda", "nvml", "nvidia_icd")] == loads
    card = replayer.json("replay", "-", input=report)["gpus"][1]
    assert (card["state"], card["cuda"]["multiprocessors"]) == ("asleep", 24)
    assert "Max-Q" in card["name"]
    round_trip(daemon, replayer)


def test_jobs_faults_and_benchmarks_replay(server, start, replayer):
    nvidia = Nvidia(server, server.chips)
    nvidia.start_job(server.cards[0], command=["python", "--token=hunter2"])
    daemon = start(server)
    figure = dict(median=2e12, min=1e12, max=3e12, runs=5)
    daemon.call("measured", results=[dict(gpu=server.cards[1].id, api="cuda", fp32=figure)])
    until(lambda: daemon.call("jobs")["gpus"][1]["busy"])
    assert daemon.gpu(server.cards[1])["measured"]
    report = round_trip(daemon, replayer)
    for secret in "hunter2", '"user"', '"uid"', daemon.gpu(server.cards[0])["cuda"]["uuid"][4:]:
        assert secret not in report


def test_serial_numbers_are_replaced_and_still_agree(machine, start, replayer):
    add_radeon(machine)
    machine.write("/sys/class/kfd/kfd/proc/3141592/vram_4711", 0)
    machine.set_supply("hid-5c:f3:70:a1:b2:c3-battery", type="Battery", scope="Device")
    daemon = start(machine)
    report = round_trip(daemon, replayer)
    for secret in f"{SERIAL:x}", str(SERIAL), "777000777", "3141592", "5c:f3:70":
        assert secret not in report
    card, = replayer.json("replay", "-", input=report)["gpus"]
    assert card["rocm_uuid"] == card["rocm"][0]["uuid"] == "GPU-0000000000000002"
    assert replayer.run("replay", "-", input=report).stdout == daemon.run("list").stdout


@pytest.mark.parametrize("folder, user", [
    ("home/ana lima/lib", None), ("data/ana-env", "ana"), ("data/vendor", "vendor"),
    ("etc/profiles/per-user/bo/lib", None), ("home/nvidia/lib", "nvidia"),
    (f"mnt/{HOST_NAME}", None)])
def test_names_in_paths_are_replaced_and_the_library_is_still_found(
        server, new_folder, start, replayer, folder, user):
    server.install_libraries()
    private, vendors = new_folder() / folder, new_folder()
    private.mkdir(parents=True)
    library = server.vendors.opencl("nvidia", server.chips)
    link(private / "libnvidia-opencl.so.1", library)
    (vendors / "nvidia.icd").write_text(f"{private}/libnvidia-opencl.so.1\n")
    daemon = start(server, env={"OCL_ICD_VENDORS": vendors, "USER": user})
    report = daemon.run("report").stdout
    assert folder not in report or folder == "mnt/localhost"
    state = replayer.json("replay", "-", input=report)
    assert state["runtimes"][1]["library"].endswith("/libnvidia-opencl.so.1")
    assert [(gpu["driver"], gpu["supports"]) for gpu in state["gpus"]] \
        == [(gpu["driver"], gpu["supports"]) for gpu in daemon.state()["gpus"]]


@pytest.mark.parametrize("env", [
    dict(USER="ana", XDG_DATA_DIRS="/etc/profiles/per-user/ana/share:/usr/local/ana/share"),
    dict(XDG_CONFIG_DIRS="/etc/xdg:/etc/profiles/per-user/ana/etc/xdg"),
    dict(LOGNAME="ana", XDG_DATA_DIRS="/dev/shm/ana/env:/lib/ana:/usr/share/Ana-env"),
    dict(HOME="/nfs/people/ana"),
    dict(USER="ana", XDG_DATA_DIRS="/dev/null:ana/share:ana:../ana"),
    dict(XDG_DATA_DIRS="/run/user/31415/share"),
], ids=["system-folders", "another-user", "shared-memory", "unusual-home", "relative", "uid"])
def test_no_variable_gives_the_user_away(laptop, start, env):
    daemon = start(laptop, env={"VK_DRIVER_FILES": None, **env})
    assert re.findall(r".*\b(?:ana|31415)\b.*", daemon.run("report").stdout, re.I) == []


def test_a_name_in_a_link_or_a_drivers_file_is_replaced_and_the_driver_is_still_found(
        server, new_folder, start, replayer):
    server.install_libraries()
    folder = new_folder()
    link(folder / "ana/ana-cl.so", server.vendors.opencl("nvidia", server.chips))
    (folder / "current").symlink_to("ana")
    (folder / "ana.icd").write_text(f"{folder}/current/ana-cl.so\n")
    daemon = start(server, env={"OCL_ICD_VENDORS": folder, "USER": "ana"})
    report = daemon.run("report").stdout
    assert re.findall(r".*\bana\b.*", report) == []
    for state in daemon.state(), replayer.json("replay", "-", input=report):
        assert state["runtimes"][1]["status"] == "ok" and state["gpus"][1]["opencl"]


@pytest.mark.parametrize("user", ["nvidia", "laptop", "drm", "i915", "share"])
def test_a_name_that_the_machine_uses_too_spoils_no_replay(laptop, start, replayer, user):
    laptop.install_libraries().discrete.keep_awake()
    round_trip(start(laptop, env={"USER": user}), replayer)


def test_files_that_are_forbidden_replay_as_forbidden(laptop, start, replayer):
    laptop.path("/dev/dri/renderD128").chmod(0)
    (laptop.discrete.path / "power/control").chmod(0)
    laptop.write("/sys/kernel/debug/vgaswitcheroo/switch", "")
    laptop.path("/sys/kernel/debug").chmod(0)
    try:
        lines = lines_of(round_trip(start(laptop, unprivileged=True), replayer))
    finally:
        laptop.path("/sys/kernel/debug").chmod(0o755)
    assert {"file": "/dev/dri/renderD128", "access_error": "EACCES"} in lines
    assert {"file": "/sys/kernel/debug/vgaswitcheroo", "lookup_error": "EACCES"} in lines


def test_a_scan_that_fails_can_be_reported_and_fails_in_the_replay(laptop, start, replayer):
    daemon = start(laptop)
    with laptop.at_once():
        (laptop.discrete.path / "power/control").unlink()
        (laptop.discrete.path / "power/control").symlink_to("/proc/self/mem")  # gives EIO
    until(lambda: "late" in daemon.state())
    report = daemon.run("report").stdout
    assert "power/control: i/o error" in replayer.run("replay", "-", input=report, status=2).stderr


def test_a_replay_needs_nothing_of_the_machine_and_serves_other_commands(
        server, start, new_folder):
    daemon = start(server.install_libraries())
    path = new_folder() / "report"
    path.write_text(daemon.run("report").stdout)
    daemon.stop()
    for folder in "sys", "vendors":
        shutil.rmtree(server.root / folder)
    replay = start(None, "--replay", path)
    assert json.loads(replay.run("pick", "--api", "cuda", "--json").stdout)["id"] \
        == server.cards[0].id
    assert "no machine to report on" in replay.run("report", status=3).stderr
