"""The GPU of a system on a chip is one GPU with the board's display, whatever drives it."""
import pytest

from fakes.vendors import H100, Chip
from harness.doctor import RADEON


def summary(daemon, *members):
    return [tuple(gpu[member] for member in members) for gpu in daemon.state()["gpus"]]


@pytest.mark.parametrize("driver, compatibles, vendor, name", [
    ("gk20a", ["nvidia,ga10b"], "NVIDIA", "NVIDIA Orin"),
    ("gk20a", ["nvidia,tegra210-gm20b", "nvidia,gm20b"], "NVIDIA", "NVIDIA Tegra X1"),
    (None, ["nvidia,gv11b"], "NVIDIA", "NVIDIA Xavier"),
    ("mali", ["arm,mali-valhall"], "Arm", "Mali"),
    ("mali-utgard", ["allwinner,sun8i-h3-mali", "arm,mali-400"], "Arm", "Mali-400"),
    (None, ["rockchip,rk3588-mali", "arm,mali-valhall-csf"], "Arm", "Mali-G610"),
    (None, ["rockchip,rk3399-mali", "arm,mali-t860"], "Arm", "Mali-T860"),
    ("adreno", ["qcom,adreno-630.2", "qcom,adreno"], "Qualcomm", "Adreno 630"),
    ("adreno", ["qcom,adreno-43050c01", "qcom,adreno"], "Qualcomm", "Adreno X1-85"),
    ("kgsl-3d", ["qcom,adreno-4fff0000", "qcom,kgsl-3d0"], "Qualcomm", "Adreno"),
    (None, ["renesas,r9a07g044-mali", "arm,mali-bifrost"], "Arm", "Mali-G31"),
    (None, ["brcm,2712-v3d"], "Broadcom", "VideoCore VII"),
    (None, ["apple,agx-t6001"], "Apple", "Apple M1 Max"),
    ("pvrsrvkm", ["ti,am62-gpu"], "Imagination", "PowerVR"),
    ("galcore", ["fsl,imx8mq-gpu"], "Vivante", "Vivante GPU"),
])
def test_a_gpu_without_a_drm_node(machine, start, driver, compatibles, vendor, name):
    gpu = machine.add_soc_device("fb000000.gpu", driver, *compatibles)
    machine.add_soc_device("display", "some-drm", "some,display", render=True, displays=["DP-1"])
    assert summary(start(machine), "id", "vendor", "name", "kind", "usable", "displays") == [
        (gpu.id, vendor, name, "integrated", bool(driver), [{"name": "DP-1", "builtin": False}])]


def test_devices_with_similar_names_are_no_gpus(machine, start):
    for number, compatible in enumerate(["arm,mali-dp650", "arm,mali-c55", "arm,mali-v500",
                                         "qcom,adreno-gmu", "qcom,adreno-smmu", "qcom,gpucc",
                                         "nvidia,tegra234-gpio", "brcm,bcm2711-vc5"]):
        machine.add_soc_device(f"{number}.gpu", None, compatible)
    machine.add_soc_device("ff100000.npu", "etnaviv-gpu", "vivante,gc")
    assert start(machine).state()["gpus"] == []


def test_a_2d_engine_is_no_further_gpu(machine, start):
    for name in "38000000.gpu", "38008000.gpu":
        machine.add_soc_device(name, "etnaviv-gpu", "vivante,gc")
    machine.add_platform_gpu("etnaviv", "etnaviv", render=True)
    daemon = start(machine)
    assert summary(daemon, "id") == [("38000000.gpu",)]


def test_a_driver_that_binds_late_is_an_event_of_the_same_gpu(machine, start):
    gpu = machine.add_soc_device("fb000000.gpu", None, "arm,mali-bifrost")
    watcher = start(machine).subscribe(types=["added", "removed", "driver"])
    gpu.bind("panfrost", drm=True)
    assert [(event["type"], event["gpu"]) for event in [watcher.event()]] == [("driver", gpu.id)]


def test_a_jetson_has_cuda_and_keeps_its_name(machine, start):
    gpu = machine.add_soc_device("17000000.gpu", "gk20a", "nvidia,ga10b")
    machine.add_platform_gpu("drm", "drm", render=True)
    machine.add_soc_device("13800000.display", "nv_platform", "nvidia,tegra234-display",
                           render=True, displays=["DP-1"])
    machine.vendors.cuda([H100.named("Orin (nvgpu)").at("0000:00:00.0").with_cuda(integrated=True)])
    daemon = start(machine)
    assert summary(daemon, "id", "name", "active") == [(gpu.id, "NVIDIA Orin", True)]
    assert daemon.run("pick", "--api", "cuda").stdout == f"{gpu.id}\n"


def test_thors_display_controller_belongs_to_its_gpu_on_pci(machine, start):
    gpu = machine.add_gpu("0000:01:00.0", "10de:2b00", "nvidia", pci_class="0302", drm=False)
    machine.add_soc_device("8808c00000.display", "nv_platform", render=True, displays=["DP-1"])
    daemon = start(machine)
    assert summary(daemon, "id", "kind") == [(gpu.id, "integrated")]
    assert daemon.gpu(gpu)["displays"] == [{"name": "DP-1", "builtin": False}]


def test_a_board_with_only_a_framebuffer_is_not_called_headless(machine, start):
    machine.add_soc_device("57000000.gpu", "gk20a", "nvidia,gm20b")
    machine.path("/sys/class/graphics/fb0").mkdir(parents=True)
    state = start(machine).state()
    assert (state["mode"], state["gpus"][0]["displays"]) == ("integrated", None)


@pytest.mark.parametrize("driver, vendor, name", [("mali", "ARM", "Mali-G610"),
                                                  ("galcore", "Vivante Corporation", "GC7000")])
def test_a_vendors_opencl_is_joined_without_an_address(machine, start, driver, vendor, name):
    gpu = machine.add_soc_device("fb000000.gpu", driver)
    gpu.set("gpuinfo", "Mali-G610 4 cores r0p0 0x0A080607")
    machine.vendors.opencl(driver, [Chip(name, opencl=dict(
        RADEON.opencl, vendor=vendor, vendor_id=None, pci=None, uuid=None))])
    [listed] = start(machine).state()["gpus"]
    assert listed["supports"]["opencl"]
    assert listed["name"] == {"mali": "Mali-G610", "galcore": "Vivante GPU"}[driver]


@pytest.mark.parametrize("driver, file", [("mali", "/dev/mali0"), ("kgsl-3d", "/dev/kgsl-3d0"),
                                          ("gk20a", "/dev/nvgpu/igpu0/ctrl")])
def test_a_vendors_device_file_is_held_like_a_render_node(machine, start, driver, file):
    gpu = machine.add_soc_device("fb000000.gpu", driver)
    machine.write(file, "")
    machine.start_process("weston").open_file(file)
    assert [(holder["name"], holder["gpu"])
            for holder in start(machine).call("who")["processes"]] == [("weston", gpu.id)]
