"""A choice waits for the probes that it depends on, and for no other."""
import pytest
from fakes.vendors import MESA_INTEL
from harness import TIMEOUT, until
from harness.compute import IRIS, RTX_4060, MachineBuilder, pick, refusals

NEVER_TIMES_OUT = "--probe-timeout", "1h"


@pytest.fixture
def desktop(machine):
    builder = MachineBuilder(machine)
    builder.intel()
    builder.nvidia(RTX_4060)
    machine.vendors.vulkan("intel_icd", [MESA_INTEL])
    machine.vendors.vulkan("nvidia_icd", [RTX_4060])
    return machine


def test_an_unknown_driver_that_hangs_delays_nothing(desktop, start):
    desktop.vendors.opencl("stuck", fault="hang")
    desktop.vendors.vulkan("stuck", fault="hang")
    daemon = start(desktop, *NEVER_TIMES_OUT, probed=False)
    for flags in [], ["--api", "cuda"], ["--gpu", "cuda:0"], ["--api", "vulkan"], ["--fp64"]:
        assert daemon.run("run", *flags, "printenv", "CUDA_VISIBLE_DEVICES").stdout.strip() == (
            RTX_4060.uuid)
    daemon.run("run", "--gpu", "intel", "--api", "opencl", "true")


def test_nvidias_drivers_do_not_delay_a_job_on_another_gpu(desktop, start):
    desktop.vendors.cuda([RTX_4060], fault="hang")
    desktop.vendors.nvml([RTX_4060], fault="hang")
    desktop.vendors.vulkan("nvidia_icd", [RTX_4060], fault="hang")
    daemon = start(desktop, *NEVER_TIMES_OUT, probed=False)
    for flags in (["--gpu", "igpu"], ["--gpu", "igpu", "--api", "vulkan", "--only"],
                  ["--prefer", "battery"]):
        assert "8086:a7a0" in daemon.run("run", *flags, "env").stdout
    result = daemon.run("run", "--api", "cuda", "--timeout", "0", "true", status=125)
    assert "timed out" in result.stderr


@pytest.mark.parametrize("api", ["cuda", "opencl", "vulkan"])
def test_the_probe_that_decides_is_waited_for(desktop, start, api):
    gate = desktop.root / "gate"
    {"cuda": lambda: desktop.vendors.cuda([RTX_4060], gate=gate),
     "opencl": lambda: desktop.vendors.opencl("nvidia", [RTX_4060], gate=gate),
     "vulkan": lambda: desktop.vendors.vulkan("nvidia_icd", [RTX_4060], gate=gate)}[api]()
    daemon = start(desktop, *NEVER_TIMES_OUT, probed=False)
    client = daemon.spawn("pick", "--api", api)
    until(lambda: daemon.call("status")["clients"] > 1)
    gate.touch()
    assert client.communicate(timeout=TIMEOUT) == (f"{RTX_4060.pci}\n", "")


def test_needs_are_judged_as_vulkan_reports_them(desktop, start):
    desktop.vendors.vulkan("nvidia_icd", [])
    daemon = start(desktop)
    assert pick(daemon, "--api", "vulkan", "--min-memory", "10G") == IRIS.pci
    assert refusals(daemon, "pick", "--api", "vulkan", "--fp64") == {
        IRIS.pci: "it has no double precision", RTX_4060.pci: "it has no Vulkan"}
