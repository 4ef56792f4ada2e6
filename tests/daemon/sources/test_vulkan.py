"""Vulkan drivers: how they are found, which are probed and when, and what they add to a GPU."""
import os
import shutil
import subprocess

import pytest

from fakes.vendors import H100, MESA_INTEL, MESA_RADEON, MESA_SOFTWARE
from harness import TIMEOUT, until

MESA = ["asahi_icd", "broadcom_icd", "dzn_icd", "freedreno_icd", "gfxstream_vk_icd",
        "intel_hasvk_icd", "intel_icd", "lvp_icd", "nouveau_icd", "panfrost_icd",
        "powervr_mesa_icd", "radeon_icd", "virtio_icd"]


def statuses(daemon):
    return {runtime["name"]: runtime["status"] for runtime in daemon.state()["runtimes"]
            if runtime["api"] == "vulkan"}


def loaded(machine):
    return {entry.library for entry in machine.vendors.log(event="load")}


def test_only_drivers_with_a_gpu_here_are_probed(laptop, start):
    for name in MESA:
        laptop.vendors.vulkan(name, fault="crash")
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL])
    laptop.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    daemon = start(laptop)
    daemon.run("refresh", "--wake")
    daemon.restart()
    assert loaded(laptop) == {"intel_icd", "lvp_icd"}
    assert statuses(daemon) == {**dict.fromkeys(MESA, "absent"), "intel_icd": "ok", "lvp_icd": "ok"}
    assert {name: daemon.runtime(name)["gpus"] for name in MESA} == {
        **dict.fromkeys(MESA, []), "intel_icd": [laptop.integrated.id]}
    assert [device["type"] for device in daemon.runtime("lvp_icd")["devices"]] == ["cpu"]
    assert [gpu["supports"]["vulkan"] for gpu in daemon.state()["gpus"]] == [True, False]
    listed = daemon.run("list")
    assert "eDP-1 · Vulkan" in listed.stdout and "icd" not in listed.stdout + listed.stderr
    assert "Vulkan on intel_icd" in daemon.run("show").stdout
    metrics = daemon.run("metrics").stdout
    assert f'gpu_supports{{gpu="{laptop.integrated.id}",api="vulkan"}} 1' in metrics


def test_a_driver_is_probed_when_its_gpu_comes_and_dropped_when_it_goes(machine, start):
    card = machine.add_gpu(MESA_RADEON.pci, "1002:73df")
    machine.vendors.vulkan("radeon_icd", [MESA_RADEON])
    daemon = start(machine)
    watcher = daemon.subscribe(types=["capability"])
    assert (statuses(daemon), loaded(machine)) == ({"radeon_icd": "absent"}, set())
    card.bind("amdgpu")
    assert watcher.event()["to"] == {"vulkan": True}
    card.unbind()
    assert watcher.event()["to"] == {"vulkan": False}
    assert statuses(daemon) == {"radeon_icd": "absent"}


def test_a_gpu_that_only_cuda_sees_gets_its_vulkan_driver_probed(machine, start):
    machine.vendors.cuda([H100])
    machine.vendors.vulkan("nvidia_icd", [H100])
    [gpu] = start(machine).state()["gpus"]
    assert gpu["supports"]["vulkan"]


def test_a_probe_waits_until_its_card_wakes_for_someone_else(laptop, start):
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL])
    laptop.vendors.vulkan("nvidia_icd", [laptop.chip])
    laptop.vendors.vulkan("unheard_of_icd")
    daemon = start(laptop)
    assert statuses(daemon) == {
        "intel_icd": "ok", "nvidia_icd": "deferred", "unheard_of_icd": "deferred"}
    assert loaded(laptop) == {"intel_icd"}
    assert daemon.gpu(laptop.discrete)["supports"]["vulkan"] is None

    laptop.discrete.wake()
    until(lambda: set(statuses(daemon).values()) == {"ok"})
    laptop.discrete.sleep()
    laptop.vendors.clear_log()
    daemon.restart()
    assert daemon.gpu(laptop.discrete)["vulkan"][0]["driver_name"] == "NVIDIA"
    assert loaded(laptop) == {"intel_icd"}


def test_a_missing_library_is_known_without_waking_the_card(laptop, start):
    laptop.vendors.register_vulkan("nvidia_icd", "libGLX_nvidia.so.999")
    daemon = start(laptop)
    assert statuses(daemon) == {"nvidia_icd": "failed"}
    assert "libGLX_nvidia.so.999" in daemon.runtime("nvidia_icd")["error"]


@pytest.mark.parametrize("fault, status", [("crash", "crashed"), ("hang", "timeout")])
def test_a_bad_driver_harms_no_other(server, start, fault, status):
    server.vendors.vulkan("nvidia_icd", server.chips)
    server.vendors.vulkan("bad_icd", fault=fault)
    daemon = start(server, *(["--probe-timeout", "1s"] if fault == "hang" else []))
    assert statuses(daemon)["bad_icd"] == status
    until(lambda: daemon.gpu(server.cards[0])["supports"]["vulkan"])
    assert "Vulkan driver bad_icd" in daemon.run("list").stdout


@pytest.mark.parametrize("identity", ["pci", "render_minor", "uuid"])
def test_twin_cards_are_joined_by_identity_and_not_by_order(machine, start, identity):
    cards = [machine.add_gpu(f"0000:0{bus}:00.0", "10de:2330", "nvidia") for bus in (1, 2)]
    chips = [H100.at(card.id) for card in cards]
    machine.vendors.cuda(chips)
    machine.vendors.vulkan("nvidia_icd", [
        chip.with_vulkan(**{"pci": None, "uuid": None, identity: value}, memory_bytes=size << 30,
                         extensions=["VK_EXT_pci_bus_info", "VK_EXT_physical_device_drm"])
        for chip, size, minor in [(chips[1], 2, 129), (chips[0], 1, 128)]
        for value in [{"pci": chip.pci, "render_minor": minor, "uuid": chip.uuid}[identity]]])
    gpus = start(machine).state()["gpus"]
    assert [[device["memory_bytes"] >> 30 for device in gpu["vulkan"]] for gpu in gpus] \
        == [[1], [2]]


def test_a_gpu_off_pci_is_joined_by_its_node(machine, start):
    machine.add_platform_gpu("fec00000.v3d", "v3d", render=True)
    machine.vendors.vulkan("broadcom_icd", [MESA_INTEL.named("V3D 7.1.10").with_vulkan(
        pci=None, render_minor=128, vendor_id="abcd", driver_name="V3DV Mesa")])
    [gpu] = start(machine).state()["gpus"]
    assert (gpu["id"], gpu["vulkan"][0]["name"]) == ("fec00000.v3d", "V3D 7.1.10")


def test_vulkan_tells_the_name_kind_and_memory_of_a_chip_too_new_to_know(machine, start):
    machine.add_gpu(MESA_INTEL.pci, "8086:fffe", "xe")
    machine.add_gpu(MESA_RADEON.pci, "1002:fffe", "amdgpu")
    machine.vendors.vulkan("intel_icd", [MESA_INTEL.with_vulkan(integrated=False)])
    machine.vendors.vulkan("radeon_icd", [MESA_RADEON.with_vulkan(integrated=True)])
    intel, radeon = start(machine).state()["gpus"]
    assert (intel["kind"], intel["memory_bytes"]) == ("discrete", 12 << 30)
    assert (radeon["kind"], radeon["memory_bytes"]) == ("integrated", None)
    assert radeon["name"] == "AMD Radeon RX 6700 XT"


def test_a_name_that_says_less_replaces_none(machine, start):
    machine.add_gpu(MESA_RADEON.pci, "1002:73df", "amdgpu")
    daemon = start(machine)
    name = daemon.gpu(MESA_RADEON.pci)["name"]
    machine.vendors.vulkan("radeon_icd", [MESA_RADEON.named("AMD Radeon Graphics (RADV NAVI22)")])
    until(lambda: daemon.gpu(MESA_RADEON.pci)["vulkan"])
    assert daemon.gpu(MESA_RADEON.pci)["name"] == name


def test_a_driver_update_is_a_capability_event(laptop, start):
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL])
    watcher = start(laptop).subscribe(types=["capability"])
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL.with_vulkan(driver_version="25.1.0")],
                          driver="2.0")
    event = watcher.event()
    assert (event["gpu"], event["cause"]) == (MESA_INTEL.pci,
                                              "driver updated from 25.0.7 to 25.1.0")
    assert event["to"] == {"vulkan.driver_version": "25.1.0"}


def test_hundreds_of_extensions_do_not_fill_the_screen(laptop, start):
    def install(names, driver):
        laptop.vendors.vulkan("intel_icd", [MESA_INTEL.with_vulkan(extensions=names)],
                              driver=driver)

    names = [f"VK_EXT_number_{number}" for number in range(250)]
    install(names, "1.0")
    daemon = start(laptop)
    assert "250; --json lists them" in daemon.run("show").stdout
    install([*names[1:], "VK_KHR_new"], "2.0")
    assert "vulkan.extensions +VK_KHR_new -VK_EXT_number_0 (" in until(
        lambda: daemon.run("history").stdout)


def test_a_recording_names_no_folder_of_a_manifest(laptop, start):
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL])
    laptop.vendors.register_vulkan("intel_icd.i686", "libgone.so")
    recording = start(laptop).run("record", "--duration", "10ms").stdout
    assert '["intel_icd.i686.json"]' in recording and str(laptop.root) not in recording


def test_drivers_for_32_bit_programs_and_second_manifests_are_no_runtimes(laptop, start):
    vendors = laptop.vendors
    manifest = vendors.vulkan("intel_icd.x86_64", [MESA_INTEL])
    (vendors.libraries / "lib32.so").write_bytes(b"\x7fELF\x01".ljust(64, b"\0"))
    others = [
        vendors.register_vulkan("intel_icd.zcopy", "libintel_icd.x86_64.so.1"),
        vendors.register_vulkan("intel_icd.by-header", str(vendors.libraries / "lib32.so")),
        vendors.register_vulkan("intel_icd.by-member", "libgone.so", library_arch="32"),
        vendors.register_vulkan("intel_icd.i686", "/usr/lib32/libgone.so")]
    (vendors.manifests / "torn.json").write_text('{"ICD": ')
    daemon = start(laptop)
    assert statuses(daemon) == {"intel_icd.x86_64": "ok"}
    runtime = daemon.runtime("intel_icd.x86_64")
    assert runtime["manifest"] == str(manifest)
    assert runtime["other_manifests"] == list(map(str, others))


def test_what_is_no_readable_manifest_is_passed_over(laptop, start):
    folder = laptop.vendors.vulkan("intel_icd", [MESA_INTEL]).parent
    laptop.vendors.vulkan("private").chmod(0)
    (folder / "folder.json").mkdir()
    (folder / "dangling.json").symlink_to("gone")
    (folder / "loop.json").symlink_to("loop.json")
    (folder / "closed").mkdir(0)
    os.mkfifo(folder / "pipe.json")
    daemon = start(laptop, unprivileged=True,
                   env={"VK_DRIVER_FILES": f"{folder}/closed:/dev/null:{folder}"})
    assert statuses(daemon) == {"intel_icd": "ok"}
    daemon.run("doctor", status=None)


@pytest.mark.parametrize("env, found", [
    ({"VK_DRIVER_FILES": "{a}/vulkan/icd.d/a.json::{b}/vulkan/icd.d:/gone.json"}, "ab"),
    ({"VK_DRIVER_FILES": "{a}/vulkan/icd.d", "VK_ICD_FILENAMES": "{b}/vulkan/icd.d"}, "a"),
    ({"VK_DRIVER_FILES": "{a}/vulkan/icd.d", "VK_ADD_DRIVER_FILES": "{b}/vulkan/icd.d"}, "a"),
    ({"VK_DRIVER_FILES": "", "XDG_DATA_DIRS": "{a}"}, ""),
    ({"VK_ICD_FILENAMES": "{b}/vulkan/icd.d/b.json", "XDG_DATA_DIRS": "{a}"}, "b"),
    ({"VK_ADD_DRIVER_FILES": "{b}/vulkan/icd.d", "XDG_DATA_DIRS": "{a}"}, "ab"),
    ({"XDG_CONFIG_DIRS": "/gone:{a}", "XDG_DATA_HOME": "{b}"}, "ab"),
    ({"XDG_CONFIG_HOME": "{a}"}, "a"),
    ({"HOME": "{home}"}, "c"),
])
def test_manifests_are_found_as_the_loader_finds_them(machine, start, env, found):
    if not shutil.which("vulkaninfo"):
        pytest.skip("vulkaninfo is not installed")
    home = machine.path("/home")
    roots = {"a": machine.path("/a"), "b": machine.path("/b"), "c": home / ".local/share"}
    libraries = {"a": "liba.so.1", "b": "../../../vendors/lib/libb.so.1",
                 "c": str(machine.vendors.libraries / "libc_.so.1")}
    for name, root in roots.items():
        machine.vendors.vulkan(name.replace("c", "c_")).unlink()
        (root / "vulkan/icd.d").mkdir(parents=True)
        machine.vendors.register_vulkan(name, libraries[name]).rename(
            root / f"vulkan/icd.d/{name}.json")
    daemon = start(machine, env={"VK_DRIVER_FILES": None, "XDG_DATA_DIRS": "/gone", **{
        name: value.format(home=home, **roots) for name, value in env.items()}})
    assert {name: status for name, status in statuses(daemon).items() if name in roots} \
        == dict.fromkeys(found, "ok")

    ours = loaded(machine)
    machine.vendors.clear_log()
    subprocess.run(["vulkaninfo", "--summary"], env=daemon.env, capture_output=True,
                   timeout=TIMEOUT)
    assert loaded(machine) == ours
