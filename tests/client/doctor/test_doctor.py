"""whichgpu doctor: each code is raised by its cause, once, and by no healthy machine."""
import shutil

import pytest

from fakes.vendors import CORE_2_DUO, H100, Vendors
from harness import BUILD, WHICHGPU
from harness.doctor import IRIS, RADEON, findings, only, only_if, run_fix

HOSTILE = "it's $(touch pwned) `touch pwned` \"a\\n\" *"


@pytest.fixture
def server(server):
    return server.install_libraries()


@pytest.fixture
def laptop(laptop):
    laptop.vendors.opencl("intel", [IRIS], platform="Intel(R) OpenCL Graphics")
    return laptop.install_libraries()


def without_nvidia_driver(server):
    for card in server.cards:
        card.unbind()
    shutil.rmtree(server.path("/sys/module/nvidia"))
    server.vendors.cuda(error=100)
    server.vendors.opencl("nvidia", error=-1001)


def put_under_systemd(daemon):
    daemon.machine.write(f"/proc/{daemon.pid}/cgroup",
                         "0::/user.slice/user@1000.service/app.slice/whichgpu.service")


# No false alarms

def test_a_healthy_server_gets_one_line(server, start):
    daemon = start(server)
    assert findings(daemon) == []
    result = daemon.run("doctor")
    assert (result.stdout, result.stderr) == ("No problems found with 3 GPUs.\n", "")


def test_a_machine_without_a_gpu_is_healthy(machine, start):
    assert "no GPU" in start(machine).run("doctor").stdout


def test_the_macbook_has_nothing_worse_than_notes_in_either_mode(macbook, start):
    daemon = start(macbook)
    assert {finding["severity"] for finding in findings(daemon)} == {"note"}
    macbook.higher_performance()
    daemon.run("refresh")
    assert findings(daemon) == []


def test_twin_cards_that_a_driver_does_not_tell_apart_are_not_missing(server, start):
    server.vendors.opencl("nvidia", [H100.with_opencl(pci=None, uuid=None)] * 2)
    daemon = start(server)
    assert len(daemon.runtime("nvidia")["devices"]) == 2
    assert findings(daemon) == []


@pytest.mark.parametrize("id, ids, driver", [
    ("0000:20:00.0", "102b:0536", None),  # a management controller, without its driver
    ("0000:20:00.0", "1af4:1050", "virtio-pci"),
    ("0000:20:00.0", "1013:00b8", None),
    ("0000:20:00.0", "10de:2330", "vfio-pci"),
])
def test_devices_that_cannot_compute_get_no_finding(server, start, id, ids, driver):
    server.add_gpu(id, ids, driver)
    assert findings(start(server)) == []


def test_a_card_that_is_switched_off_gets_no_finding(laptop, start):
    laptop.discrete.unbind()
    laptop.write("/sys/kernel/debug/vgaswitcheroo/switch",
                 f"0:IGD:+:Pwr:{laptop.integrated.id}\n1:DIS: :Off:{laptop.discrete.id}")
    laptop.vendors.cuda(error=100)
    laptop.vendors.opencl("nvidia", error=-30)
    daemon = start(laptop)
    assert daemon.gpu(laptop.discrete)["state"] == "off"
    assert findings(daemon) == []


@pytest.mark.parametrize("leftover", ["no platform", "an error", "no library"])
def test_nvidia_libraries_left_without_a_gpu_are_no_fault(machine, start, leftover):
    machine.add_gpu(RADEON.pci, "1002:73df", "amdgpu", displays=["DP-1"])
    machine.vendors.opencl("amdocl64", [RADEON], platform="AMD Accelerated Parallel Processing")
    machine.vendors.cuda(error=34)
    library = machine.vendors.opencl("nvidia", error=-1001 if leftover == "no platform" else -30)
    if leftover == "no library":
        library.unlink()
    assert findings(start(machine)) == []


def test_a_sleeping_gpu_is_left_asleep_and_said_to_be_unchecked(laptop, start):
    daemon = start(laptop)
    assert findings(daemon) == []
    assert "refresh --wake" in daemon.run("doctor").stderr
    assert not laptop.vendors.log("cuda") and not laptop.vendors.log("nvidia")


# Drivers and permissions

def test_no_driver_is_one_finding_for_every_card_and_api(server, start):
    without_nvidia_driver(server)
    finding = only(start(server), "no-driver", "error")
    assert finding["gpus"] == [card.id for card in server.cards]


def test_no_driver_tells_a_missing_module_from_an_unloaded_one(server, start):
    without_nvidia_driver(server)
    daemon = start(server)
    for distribution, command in [
        (["debian"], "apt install linux-headers-amd64 nvidia-driver libcuda1"),
        (["linuxmint", "ubuntu", "debian"], "ubuntu-drivers install"),
        (["fedora"], "dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda"),
        (["manjaro", "arch"], "pacman -S nvidia-open nvidia-utils"),
        (["nixos"], "Install NVIDIA's driver. Then reboot."),
    ]:
        inspect = dict(distribution=distribution, kernel_package="linux")
        assert only_if(daemon, "no-driver", "error", inspect=inspect)["fix"].endswith(command)

    server.set_installed_module("580.65.06")
    assert only(daemon, "no-driver", "error")["command"].endswith("modprobe nvidia")


def test_nouveau_has_no_cuda(machine, start):
    card = machine.add_gpu("0000:01:00.0", "10de:2684", "nouveau", displays=["DP-1"])
    assert only(start(machine), "nouveau-no-cuda", "warning")["gpu"] == card.id


def test_an_old_chip_is_not_offered_a_driver_that_has_dropped_it(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:0647", "nouveau", displays=["DP-1"])
    finding = only(start(machine), "nouveau-no-cuda", "warning")
    assert "legacy" in finding["fix"] and finding["command"] is None


@pytest.mark.parametrize("chip, distribution, advice, command", [
    ("1b80", "arch", "580xx", None), ("1b80", "fedora", "580xx", None),  # Pascal
    ("1b80", "debian", "non-free", "nvidia-driver"), ("1e04", "arch", "extra", "nvidia-open"),
    ("2b85", "debian", "own repository", None), ("2b85", "ubuntu", "restricted", "ubuntu-drivers")])
def test_a_package_is_offered_only_for_chips_that_it_drives(machine, start, chip, distribution,
                                                            advice, command):
    machine.add_gpu("0000:01:00.0", f"10de:{chip}")
    inspect = dict(distribution=[distribution], kernel_package="linux")
    finding = only_if(start(machine), "no-driver", "error", inspect=inspect)
    assert advice in finding["fix"]
    assert command in finding["command"].split() if command else finding["command"] is None


def test_no_permission(server, start):
    server.path("/dev/nvidiactl").chmod(0)
    server.vendors.cuda(error=100)
    server.vendors.opencl("nvidia", error=-1001)
    daemon = start(server, unprivileged=True)
    assert "/dev/nvidiactl" in only(daemon, "no-permission", "error")["message"]

    nodes = [dict(path="/dev/nvidiactl", group="video", gpu=None)]
    finding = only_if(daemon, "no-permission", "error", inspect=dict(denied_nodes=nodes))
    assert finding["command"].endswith(f'usermod -aG video "$(id -un)" && {WHICHGPU} stop')


def test_cuda_needs_no_render_node(machine, start):
    """As over ssh, where only the seat's user may open one."""
    card = machine.add_gpu(H100.pci, "10de:2330", "nvidia", "580.65.06")
    machine.path(f"/dev/dri/{card.render}").chmod(0)
    machine.install_nvidia_libraries([H100])
    machine.vendors.opencl("pocl", [CORE_2_DUO])
    daemon = start(machine, unprivileged=True)
    assert findings(daemon) == []
    machine.vendors.remove_opencl("nvidia")
    daemon.call("refresh")
    only(daemon, "opencl-gpu-missing", "warning")


def test_kfd_is_an_error_only_where_rocm_is_installed(machine, start):
    machine.add_gpu(RADEON.pci, "1002:73df", "amdgpu", displays=["DP-1"])
    machine.write("/dev/kfd", "")
    machine.path("/dev/kfd").chmod(0)
    machine.vendors.opencl("rusticl", [RADEON])
    daemon = start(machine, unprivileged=True)
    assert "ROCm" in only(daemon, "no-permission", "note")["message"]
    machine.vendors.opencl("amdocl64")
    daemon.call("refresh")
    only(daemon, "no-permission", "error")


def test_denied_access_is_reported_beside_a_passed_through_card(server, start):
    server.cards[1].unbind()
    server.cards[1].bind("vfio-pci")
    server.path("/dev/nvidia0").chmod(0)
    server.vendors.cuda(error=100)
    server.vendors.opencl("nvidia", error=-1001)
    only(start(server, unprivileged=True), "no-permission", "error")


def test_a_batch_job_is_only_told_of_the_gpus_of_other_jobs(server, start):
    server.path("/dev/nvidia1").chmod(0)
    server.vendors.cuda(server.chips[:1])
    server.vendors.opencl("nvidia", server.chips[:1])
    finding = only(start(server, unprivileged=True), "no-permission", "note")
    assert finding["gpus"] == [server.cards[1].id]


def test_reboot_pending_after_an_update(server, start):
    server.set_installed_module("590.44.01")
    finding = only(start(server), "reboot-pending", "warning")
    assert "580.65.06 in memory and 590.44.01 on disk" in finding["message"]


def test_reboot_pending_for_a_mux(laptop, start):
    laptop.write("/sys/devices/platform/asus-nb-wmi/gpu_mux_mode", 0)
    assert "discrete" in only(start(laptop), "reboot-pending", "note")["message"]


def test_history_not_stored(server, new_daemon):
    daemon = new_daemon(server, unprivileged=True)
    daemon.state_dir.mkdir(0o500)
    finding = only(daemon.start(), "history-not-stored", "warning")
    assert daemon.call("status")["history"]["error"] in finding["message"]
    run_fix(daemon, finding["command"])


# CUDA

def test_a_cuda_library_without_its_link_and_a_fix_that_works(server, start):
    server.vendors.remove_cuda()
    daemon = start(server)
    finding = only(daemon, "cuda-library-missing", "error")
    assert "libcuda.so.580.65.06" in finding["message"]
    assert run_fix(daemon, finding["command"] + f" && {WHICHGPU} doctor").startswith("No problems")
    assert daemon.wait() == 0


def test_a_daemon_started_without_the_callers_library_path(server, start):
    daemon = start(server, env={"LD_LIBRARY_PATH": None})
    copies = [dict(path=f"{server.vendors.libraries}/libcuda.so.1", stub=False)]
    finding = only_if(daemon, "cuda-library-missing", "warning",
                      {**server.vendors.environment, "PATH": WHICHGPU.parent},
                      inspect=dict(cuda_copies=copies))
    assert finding["command"] == "whichgpu stop"

    put_under_systemd(daemon)
    finding = only_if(daemon, "cuda-library-missing", "warning", server.vendors.environment,
                      inspect=dict(cuda_copies=copies))
    assert "ldconfig" in finding["command"]


def test_cuda_stub_and_a_fix_that_works(server, start, new_folder):
    stubs = Vendors(new_folder() / HOSTILE, BUILD)
    stubs.cuda(error=34)
    daemon = start(server, env={"LD_LIBRARY_PATH": f"{stubs.libraries}:{server.vendors.libraries}"})
    finding = only(daemon, "cuda-stub", "error")
    assert str(stubs.libraries) in finding["message"]
    assert run_fix(daemon, finding["command"] + f" && {WHICHGPU} doctor").startswith("No problems")
    assert daemon.wait() == 0


def test_a_stub_on_only_the_callers_path(server, start, new_folder):
    stubs = new_folder() / "stubs"
    stubs.mkdir()
    (stubs / "libcuda.so").touch()
    daemon = start(server)
    env = {"LD_LIBRARY_PATH": f"/nonexistent:{stubs}:{server.vendors.libraries}"}
    assert findings(daemon, env=env) == [], "programs do not look for that name"
    (stubs / "libcuda.so.1").symlink_to("libcuda.so")
    command = only(daemon, "cuda-stub", "error", env=env)["command"]
    assert command.startswith(f"export LD_LIBRARY_PATH=/nonexistent:{server.vendors.libraries} ")
    assert findings(daemon, env={"LD_LIBRARY_PATH": f"{server.vendors.libraries}:{stubs}"}) == []


def test_a_mac_is_told_to_link_the_copy_that_it_has(server, start):
    server.vendors.remove_cuda()
    inspect = dict(os="macos", cuda_copies=[dict(path="/a/stubs/libcuda.dylib", stub=True),
                                            dict(path="/a/libcuda.dylib", stub=False)])
    finding = only_if(start(server), "cuda-library-missing", "error", inspect=inspect)
    assert "ln -s /a/libcuda.dylib /usr/local/cuda/lib/" in finding["command"]


def test_cuda_version_mismatch_names_both_versions(server, start):
    server.vendors.cuda(error=803, driver="590.44.01")
    server.vendors.opencl("nvidia", error=-30)
    daemon = start(server)
    server.set_installed_module("590.44.01")
    finding = only(daemon, "cuda-version-mismatch", "error")
    assert "580.65.06" in finding["message"] and "590.44.01" in finding["message"]
    assert "Reboot, or reload" in finding["fix"]

    server.set_installed_module("580.65.06")
    (server.vendors.libraries / "libcuda.so.580.65.06").unlink()
    finding = only(daemon, "cuda-version-mismatch", "error", env={"LD_LIBRARY_PATH": None})
    assert "reinstall" in finding["fix"]


def test_a_newer_library_that_works_is_no_mismatch(server, start):
    server.vendors.cuda(server.chips, driver="590.44.01")
    assert findings(start(server)) == []


@pytest.mark.parametrize("error, cure", [(999, "nvidia_uvm"), (802, "fabricmanager"), (3, "dmesg")])
def test_cuda_failed(server, start, error, cure):
    server.install_program("nv-fabricmanager", "echo Fabric Manager version is : 580.65.06")
    server.vendors.cuda(error=error)
    finding = only(start(server), "cuda-failed", "error")
    assert str(error) in finding["message"] and cure in finding["command"]


def test_cuda_gpu_missing(server, start):
    server.vendors.cuda(server.chips[:1])
    server.vendors.opencl("nvidia", server.chips[:1])
    assert only(start(server), "cuda-gpu-missing", "warning")["gpus"] == [server.chips[1].pci]


def test_a_card_that_answers_only_with_errors(server, start):
    server.vendors.cuda([server.chips[0], server.chips[1].with_cuda(error=999)])
    finding = only(start(server), "cuda-gpu-missing", "error")
    assert finding["gpus"] == [server.cards[1].id] and "only errors" in finding["message"]


def test_cuda_hidden_follows_the_callers_environment_not_the_daemons(server, start):
    def visible(devices):
        return dict(env={"CUDA_VISIBLE_DEVICES": devices})

    daemon = start(server, **visible(""))
    for devices in None, "0,1", f"{server.chips[1].uuid[:12]},0":
        assert findings(daemon, **visible(devices)) == []
    for devices in "", "-1", "7,0", HOSTILE:
        assert len(only(daemon, "cuda-hidden", "error", **visible(devices))["gpus"]) == 2
    finding = only(daemon, "cuda-hidden", "note", **visible("1"))
    assert finding["gpus"] == [server.chips[0].pci]
    assert run_fix(daemon, finding["command"] + f" && {WHICHGPU} doctor").startswith("No problems")


# Drivers that give no answer

@pytest.mark.parametrize("fault, code", [("crash", "probe-crashed"), ("hang", "probe-timeout")])
def test_nvidia_failing_in_both_apis_is_one_finding(server, start, fault, code):
    server.vendors.cuda(fault=fault)
    server.vendors.opencl("nvidia", fault=fault)
    daemon = start(server, "--probe-timeout", "300ms" if fault == "hang" else "20s")
    assert "CUDA" in only(daemon, code, "error")["message"]


def test_a_crashing_opencl_driver_is_named_and_can_be_set_aside(server, start):
    server.vendors.opencl(HOSTILE, fault="crash")
    daemon = start(server)
    finding = only(daemon, "probe-crashed", "error")
    assert HOSTILE in finding["message"]
    run_fix(daemon, finding["command"])
    assert findings(daemon) == []
    assert not (daemon.folder / "pwned").exists()


def test_opencl_driver_broken_is_an_error_only_if_a_gpu_depends_on_it(server, start):
    server.vendors.register_opencl("gone", "/nonexistent/libgone.so")
    daemon = start(server)
    assert "/nonexistent/libgone.so" in only(daemon, "opencl-driver-broken", "warning")["message"]

    server.vendors.remove_opencl("gone")
    server.vendors.register_opencl("nvidia", "/nonexistent/libnvidia-opencl.so.1")
    daemon.restart()
    assert len(only(daemon, "opencl-driver-broken", "error")["gpus"]) == 2


# OpenCL without the GPU

def test_an_unregistered_driver_and_a_fix_that_works(server, start):
    """As in a GPU container that has lost its OCL_ICD_FILENAMES."""
    server.vendors.remove_opencl("nvidia")
    server.vendors.opencl("pocl", [CORE_2_DUO], platform="Portable Computing Language")
    daemon = start(server)
    finding = only(daemon, "opencl-gpu-missing", "warning")
    assert f"{server.vendors.libraries}/libnvidia-opencl.so.1" in finding["message"]
    run_fix(daemon, finding["command"])
    assert findings(daemon) == []
    assert all(daemon.gpu(id)["supports"]["opencl"] for id in finding["gpus"])


def test_a_driver_that_only_the_daemons_environment_registers(server, start):
    server.vendors.remove_opencl("nvidia")
    library = server.vendors.libraries / "libnvidia-opencl.so.1"
    daemon = start(server, env={"OCL_ICD_FILENAMES": library})
    assert findings(daemon) == []
    unset = dict(env={"OCL_ICD_FILENAMES": None})
    run_fix(daemon, only(daemon, "opencl-gpu-missing", "warning", **unset)["command"])
    assert findings(daemon, **unset) == []


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_a_path_with_shell_characters_stays_one_word(server, start, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    server.vendors.remove_opencl("nvidia")
    daemon, path = start(server), f"/opt/{HOSTILE}/libnvidia-opencl.so.1"
    finding = only_if(daemon, "opencl-gpu-missing", "warning",
                      inspect=dict(opencl_libraries=[dict(path=path, vendor_id="10de")]))
    run_fix(daemon, finding["command"], shell)
    assert (server.vendors.icds / "nvidia-opencl.icd").read_text() == f"{path}\n"
    assert not (daemon.folder / "pwned").exists()


@pytest.mark.parametrize("ids, driver, packages", [
    ("8086:a7a0", "i915", ["intel-opencl-icd", "intel-compute-runtime", "intel-compute-runtime"]),
    ("8086:0166", "i915", ["pocl-opencl-icd", "pocl", "pocl"]),
    ("1002:73df", "amdgpu", ["mesa-opencl-icd", "mesa-libOpenCL", "opencl-mesa"]),
])
def test_the_package_that_gives_opencl(machine, start, ids, driver, packages):
    machine.add_gpu("0000:00:02.0", ids, driver, displays=["DP-1"])
    machine.vendors.opencl("another")  # or integrated graphics would be no finding
    daemon = start(machine)
    for distribution, package in zip(["debian", "fedora", "arch"], packages):
        inspect = dict(distribution=[distribution], opencl_libraries=[])
        assert package in only_if(daemon, "opencl-gpu-missing", "note",
                                  inspect=inspect)["command"].split()


def test_rusticl_is_switched_on_for_the_daemon_that_was_asked(machine, start):
    machine.add_gpu(RADEON.pci, "1002:73df", "amdgpu", displays=["DP-1"])
    machine.vendors.opencl("rusticl", platform="rusticl")
    daemon = start(machine, env={"RUSTICL_ENABLE": "iris"})
    assert only(daemon, "opencl-gpu-missing", "note", "--socket", daemon.socket)["command"] == \
        f"export RUSTICL_ENABLE=iris,radeonsi && {WHICHGPU} stop --socket {daemon.socket}"
    put_under_systemd(daemon)
    assert "&& systemctl --user import-environment RUSTICL_ENABLE &&" in \
        only(daemon, "opencl-gpu-missing", "note")["command"]


def test_intels_driver_for_cpus_is_not_taken_for_the_one_for_gpus(machine, start):
    machine.add_gpu(IRIS.pci, "8086:a7a0", "i915", displays=["eDP-1"])
    machine.vendors.opencl("intel64", [CORE_2_DUO])
    inspect = dict(distribution=["debian"], opencl_libraries=[])
    finding = only_if(start(machine), "opencl-gpu-missing", "warning", inspect=inspect)
    assert finding["command"].endswith("intel-opencl-icd")


def test_an_igpu_needs_no_opencl_unless_it_alone_could_use_an_installed_driver(machine, start):
    machine.add_gpu(IRIS.pci, "8086:a7a0", "i915", displays=["eDP-1"])
    daemon = start(machine)
    assert findings(daemon) == []
    machine.vendors.opencl("pocl", [CORE_2_DUO])
    daemon.run("refresh")
    only(daemon, "opencl-gpu-missing", "warning")
    machine.add_gpu(RADEON.pci, "1002:73df", "amdgpu", displays=["DP-2"])
    machine.vendors.opencl("amdocl64", [RADEON])
    daemon.run("refresh")
    assert findings(daemon) == []


def test_nor_while_the_card_that_may_have_opencl_sleeps(laptop, start):
    laptop.vendors.opencl("nvidia", [laptop.chip])
    assert findings(start(laptop)) == []


# Sleep

def test_never_sleeps_names_who_holds_it_as_harmless_text(laptop, start):
    laptop.discrete.asleep_ms = 0
    laptop.discrete.wake()
    holder = laptop.discrete.hold("top\n\x1b[2Jrm -rf")
    daemon = start(laptop)
    assert f"(pid {holder.pid})" in only(daemon, "never-sleeps", "warning")["message"]
    text = daemon.run("doctor", env={"COLUMNS": 200}).stdout
    assert "top \ufffd[2Jrm -rf" in text


def test_never_sleeps_because_it_may_not_and_a_fix_that_works(laptop, start):
    laptop.discrete.keep_awake()
    daemon = start(laptop)
    finding = only(daemon, "never-sleeps", "warning")
    control = f"/sys/bus/pci/devices/{laptop.discrete.id}/power/control"
    assert f"tee {control} && " in finding["command"]
    laptop.path("/etc/udev/rules.d").mkdir(parents=True)
    run_fix(daemon, finding["command"].replace(control, str(laptop.path(control))))
    daemon.run("refresh")
    assert findings(daemon) == []


def test_a_gpu_at_work_is_worth_a_note_only_on_battery(laptop, start):
    laptop.discrete.wake()
    laptop.discrete.hold("blender")
    daemon = start(laptop)
    assert "blender" in only(daemon, "never-sleeps", "note")["message"]
    laptop.set_power("ac")
    daemon.run("refresh")
    assert findings(daemon) == []


def test_a_card_that_stays_awake_for_no_visible_reason_is_worth_a_note(laptop, start):
    laptop.discrete.wake()
    daemon = start(laptop)
    assert findings(daemon) == []
    finding = only_if(daemon, "never-sleeps", "note", status=dict(uptime_seconds=600))
    assert "Nothing that can be seen explains it" in finding["message"]


def test_a_gpu_with_a_display_may_stay_awake(laptop, start):
    laptop.discrete.keep_awake()
    laptop.discrete.connect("HDMI-A-1")
    assert findings(start(laptop)) == []


def test_a_desktops_card_may_stay_awake(laptop, start):
    laptop.discrete.keep_awake()
    laptop.integrated.disconnect("eDP-1")
    laptop.integrated.connect("DP-1")
    laptop.set_power("ac")
    assert findings(start(laptop)) == []


def test_the_text_fits_a_terminal_and_keeps_the_command_whole(server, start):
    server.vendors.remove_opencl("nvidia")
    daemon = start(server)
    *prose, command = daemon.run("doctor").stdout.splitlines()
    assert prose[0] == "warning: opencl-gpu-missing"
    assert max(map(len, prose)) <= 80
    assert command.strip() == findings(daemon)[0]["command"]
