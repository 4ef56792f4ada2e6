"""What doctor says of Vulkan, and that its cures work."""
import pytest

from fakes.vendors import H100, MESA_INTEL, MESA_RADEON, MESA_SOFTWARE
from harness import until
from harness.doctor import findings, patched_answers, run_fix

DEBIAN = {"distribution": ["debian"]}


def vulkan(daemon, env=None, inspect=DEBIAN):
    with patched_answers(daemon, inspect=inspect) as relay:
        found = findings(daemon, vulkan_notes=True, env={**relay, **(env or {})})
    return [finding for finding in found if finding["code"].startswith("vulkan-")]


def one(daemon, code, severity, **options):
    found = vulkan(daemon, **options)
    assert [(finding["code"], finding["severity"]) for finding in found] == [(code, severity)]
    return found[0]


@pytest.fixture
def desktop(machine):
    """Intel graphics that work, and a Radeon whose driver each test chooses."""
    machine.add_gpu(MESA_INTEL.pci, "8086:a7a0", "i915", displays=["DP-1"])
    machine.add_gpu(MESA_RADEON.pci, "1002:73df", "amdgpu")
    machine.vendors.vulkan("intel_icd", [MESA_INTEL])
    machine.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    return machine


@pytest.mark.parametrize("ids, driver, distribution, package", [
    ("1002:73df", "amdgpu", "debian", "apt install mesa-vulkan-drivers"),
    ("1002:73df", "amdgpu", "arch", "pacman -S vulkan-radeon"),
    ("8086:a7a0", "i915", "arch", "pacman -S vulkan-intel"),
    ("10de:28e0", "nvidia", "ubuntu", "apt install 'libnvidia-gl-580-server=580.65.06-1'"),
])
def test_only_a_software_renderer(machine, start, ids, driver, distribution, package):
    card = machine.add_gpu("0000:01:00.0", ids, driver, "580.65.06", displays=["DP-1"])
    machine.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    packages = [dict(name="nvidia-dkms-580-server", version="580.65.06-1")]
    finding = one(start(machine), "vulkan-software-only", "warning",
                  inspect=dict(distribution=[distribution], nvidia_packages=packages))
    assert finding["gpus"] == [card.id] and "llvmpipe" in finding["message"]
    assert finding["command"].endswith(package)


def test_one_gpu_lacks_its_driver(desktop, start):
    daemon = start(desktop)
    finding = one(daemon, "vulkan-gpu-missing", "warning")
    assert finding["gpus"] == [MESA_RADEON.pci] and "mesa-vulkan-drivers" in finding["command"]

    desktop.vendors.vulkan("radeon_icd")
    daemon.run("refresh")
    finding = one(daemon, "vulkan-gpu-missing", "warning")
    assert "radeon_icd is installed" in finding["message"] and finding["command"] is None

    desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    daemon.run("refresh")
    assert vulkan(daemon) == []


def test_no_vulkan_at_all_is_a_note_and_on_a_headless_machine_nothing(laptop, server, start):
    assert {(finding["severity"], finding["gpu"]) for finding in vulkan(start(laptop))} == {
        ("note", laptop.integrated.id), ("note", laptop.discrete.id)}
    server.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    assert vulkan(start(server)) == []


@pytest.mark.parametrize("ids, driver", [
    ("10de:0647", "nouveau"), ("10de:1201", "nvidia"), ("8086:0126", "i915"),
    ("1002:68b8", "radeon")])
def test_a_chip_older_than_vulkan_is_sent_for_no_package(machine, start, ids, driver):
    machine.add_gpu("0000:01:00.0", ids, driver, displays=["DP-1"])
    machine.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    assert one(start(machine), "vulkan-software-only", "note")["command"] is None


def test_vulkan_drivers_change_no_finding_about_opencl_or_rocm(machine, start):
    machine.add_gpu(MESA_RADEON.pci, "1002:73df", "amdgpu", displays=["DP-1"])
    machine.write("/dev/kfd", "")
    machine.path("/dev/kfd").chmod(0)
    machine.vendors.vulkan("radeon_icd", [MESA_RADEON])
    machine.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    daemon = start(machine, unprivileged=True)
    assert [(finding["code"], finding["severity"]) for finding in findings(daemon)] == [
        ("no-permission", "note"), ("opencl-gpu-missing", "note")]


def test_a_sleeping_card_is_not_blamed(laptop, start):
    laptop.vendors.vulkan("intel_icd", [MESA_INTEL])
    laptop.vendors.vulkan("nvidia_icd", [laptop.chip])
    assert vulkan(start(laptop)) == []


@pytest.mark.parametrize("fault", ["missing", "crash"])
def test_a_broken_driver_and_its_cure(desktop, start, fault):
    manifest = (desktop.vendors.register_vulkan("radeon_icd", "/gone/libvulkan_radeon.so")
                if fault == "missing" else desktop.vendors.vulkan("radeon_icd", fault=fault))
    daemon = start(desktop)
    finding = one(daemon, "vulkan-driver-broken", "error" if fault == "crash" else "warning")
    assert finding["gpus"] == [MESA_RADEON.pci] and "mesa-vulkan-drivers" in finding["fix"]
    assert str(manifest) in finding["command"]
    assert "probe-crashed" not in {finding["code"] for finding in findings(daemon)}
    run_fix(daemon, finding["command"])
    until(lambda: not daemon.runtime("radeon_icd"))


def test_the_loader_is_optional(desktop, start):
    desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    daemon = start(desktop, env={"ISOLATED_LIBRARY": "libvulkan.so.1"})
    assert {runtime["status"] for runtime in daemon.state()["runtimes"]} == {"absent"}
    assert desktop.vendors.log() == [] and "Vulkan" not in daemon.run("list").stdout
    finding = one(daemon, "vulkan-loader-missing", "warning")
    assert len(finding["gpus"]) == 2 and finding["command"].endswith("libvulkan1")


@pytest.mark.parametrize("env, hidden", [
    ({"VK_DRIVER_FILES": "{folder}/intel_icd.json:{folder}/lvp_icd.json"}, True),
    ({"VK_ICD_FILENAMES": "{folder}/intel_icd.json", "VK_DRIVER_FILES": None}, True),
    ({"VK_LOADER_DRIVERS_DISABLE": "nothing,RADEON*"}, True),
    ({"VK_LOADER_DRIVERS_SELECT": "*intel*"}, True),
    ({"VK_LOADER_VENDOR_ID_FILTER": "0x8000:0x8fff"}, True),
    ({"VK_LOADER_DEVICE_ID_FILTER": "0xa7a0"}, True),
    ({"MESA_VK_DEVICE_SELECT": "8086:a7a0!"}, True),
    ({"MESA_VK_DEVICE_SELECT": "8086:a7a0", "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE": 1}, True),
    ({"DRI_PRIME": "pci-0000_00_02_0!"}, True),
    ({"VK_DRIVER_FILES": None}, False),
    ({"VK_ICD_FILENAMES": "{folder}/intel_icd.json"}, False),  # the newer variable outranks it
    ({"VK_LOADER_DRIVERS_DISABLE": "*", "VK_LOADER_DRIVERS_SELECT": "*_icd.json"}, False),
    ({"VK_LOADER_DRIVERS_DISABLE": "radeon"}, False),
    ({"MESA_VK_DEVICE_SELECT": "8086:a7a0", "DRI_PRIME": "1"}, False),
    ({"__VK_LAYER_NV_optimus": "NVIDIA_only", "__NV_PRIME_RENDER_OFFLOAD": 1}, False),
])
def test_a_variable_that_hides_a_gpu_is_named(desktop, start, env, hidden):
    desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    env = {name: value and str(value).format(folder=desktop.vendors.manifests)
           for name, value in env.items()}
    found = vulkan(start(desktop), env=env)
    assert [(finding["code"], finding["gpus"], finding["command"]) for finding in found] == (
        [("vulkan-hidden", [MESA_RADEON.pci], f"unset {next(iter(env))}")] if hidden else [])


def test_nvidias_layer_hides_the_other_gpus(desktop, start):
    desktop.add_gpu(H100.pci, "10de:2330", "nvidia")
    desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    desktop.vendors.vulkan("nvidia_icd", [H100])
    finding = one(start(desktop), "vulkan-hidden", "warning",
                  env={"__VK_LAYER_NV_optimus": "NVIDIA_only", "__NV_PRIME_RENDER_OFFLOAD": 1})
    assert finding["gpus"] == [MESA_INTEL.pci, MESA_RADEON.pci]


def test_a_variable_that_the_daemon_inherited_is_named_too(desktop, start):
    manifest = desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    daemon = start(desktop, env={"VK_DRIVER_FILES": manifest.with_name("intel_icd.json")})
    finding = one(daemon, "vulkan-gpu-missing", "warning")
    assert str(manifest) in finding["message"]
    assert finding["command"].startswith("unset VK_DRIVER_FILES && ")


def test_a_driver_that_only_the_daemon_finds(desktop, start):
    desktop.vendors.vulkan("radeon_icd", [MESA_RADEON])
    found = vulkan(start(desktop), env={"VK_DRIVER_FILES": None, "XDG_DATA_DIRS": "/gone"})
    assert [finding["command"] for finding in found] == [
        f"export VK_ADD_DRIVER_FILES={desktop.vendors.manifests}/{name}_icd.json"
        for name in ("intel", "radeon")]
