"""The probes on their own, against fake vendor libraries and against PoCL."""
import json
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from fakes.pocl import use_pocl
from fakes.vendors import CORE_2_DUO, GEFORCE_9400M, GEFORCE_9600M_GT, GTX_285, H100
from harness import BUILD, TIMEOUT, until

HELPERS = BUILD / "libexec/whichgpu"


class Probes:
    def __init__(self, daemon):
        self.vendors, self._daemon = daemon.machine.vendors, daemon

    def spawn(self, name, *arguments, env={}, **options):
        """With descriptor 3 as the daemon gives it, apart from standard output."""
        return subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3>&1 >/dev/null', "sh", HELPERS / name, *arguments],
            stdout=subprocess.PIPE, env=self._daemon.env | env, **options)

    def run(self, name, *arguments, **options):
        with self.spawn(name, *arguments, **options) as probe:
            output = probe.communicate(timeout=TIMEOUT)[0]
        assert probe.returncode == 0
        return json.loads(output)

    def cuda(self, *chips, **script):
        self.vendors.cuda(chips, **script)
        return self.run("probe-cuda", "libcuda.so.1")

    def opencl(self, *chips, **script):
        return self.run("probe-opencl", self.vendors.opencl("fake", chips, **script))

    def nvml(self, *chips, **script):
        self.vendors.nvml(chips, **script)
        return self.run("probe-nvml")


@pytest.fixture
def probes(machine, new_daemon):
    return Probes(new_daemon(machine))


def known(device):
    return {key: value for key, value in device.items() if value not in (None, [])}


def identity(chip):
    return {"name": chip.name, "pci": chip.pci, "uuid": chip.uuid}


def test_cuda_reports_every_property(probes):
    chips = [GEFORCE_9600M_GT, GEFORCE_9400M, H100.at("10000:c1:00.0")]
    report = probes.cuda(*chips, version="12.8", driver="570.86.10")
    assert (report["status"], report["version"]) == ("ok", "12.8")
    assert report["path"] == str(probes.vendors.libraries / "libcuda.so.570.86.10")
    assert report["library_version"] == "570.86.10"
    assert [known(device) for device in report["devices"]] == [
        {"index": index, **identity(chip), **chip.cuda} for index, chip in enumerate(chips)]


@pytest.mark.parametrize("api", ["cuda", "nvml", "opencl", "vulkan"])
def test_a_gpu_that_falls_asleep_while_the_driver_loads_is_left_asleep(probes, machine, api):
    card = machine.add_gpu("0000:01:00.0", "10de:28e0", "nvidia")
    card.wake()
    vendors = probes.vendors
    driver = {"cuda": lambda: [vendors.cuda([H100])], "nvml": lambda: vendors.nvml([H100]) and [],
              "opencl": lambda: [vendors.opencl("fake", [H100])],
              "vulkan": lambda: [vendors.vulkan("fake", [H100])]}[api]()
    log = vendors.libraries.with_name("log")
    log.unlink()
    os.mkfifo(log)  # the library logs that it loads, and so waits for a reader
    with probes.spawn(f"probe-{api}", *driver, card.path) as probe:
        until(lambda: str(vendors.libraries) in Path(f"/proc/{probe.pid}/maps").read_text())
        card.sleep()
        with open(os.open(log, os.O_RDONLY | os.O_NONBLOCK)) as entries:
            assert probe.wait(TIMEOUT) == 75
            assert [json.loads(line)["event"] for line in entries] == ["load"]


def test_a_driver_of_2009_lacks_the_newer_calls(probes):
    report = probes.cuda(GEFORCE_9400M, version="2.3", driver="1.1", omit=[
        "cuDeviceTotalMem_v2", "cuDeviceGetUuid", "cuDeviceGetUuid_v2", "cuDeviceGetPCIBusId"])
    assert (report["version"], report["library_version"]) == ("2.3", None)
    assert known(report["devices"][0]) == {
        "index": 0, "name": "GeForce 9400M", "pci": "0000:03:00.0", **GEFORCE_9400M.cuda}


def test_one_unanswered_property_does_not_affect_the_others(probes):
    whole, partial = probes.cuda(H100, H100.with_cuda(clock_mhz=None))["devices"]
    assert partial == {**whole, "index": 1, "clock_mhz": None}


def test_one_dead_gpu_leaves_the_others_whole(probes):
    devices = probes.cuda(H100, H100.with_cuda(error=999), GTX_285)["devices"]
    assert known(devices[1]).keys() == {"index", "error"}
    assert [devices[0]["multiprocessors"], devices[2]["multiprocessors"]] == [132, 30]


def test_impossible_values_are_passed_on_raw(probes):
    liar = GTX_285.with_cuda(compute_capability="3.250000", constant_memory_bytes=1, clock_mhz=70)
    assert liar.cuda.items() <= probes.cuda(liar)["devices"][0].items()


def test_a_mig_partition_has_its_own_uuid_beside_its_gpus(probes):
    partition = "MIG-5c89852c-d268-c3f3-1b07-005d5ae1dc3f"
    [device] = probes.cuda(H100.with_cuda(instance_uuid=partition))["devices"]
    assert (device["uuid"], device["instance_uuid"]) == (H100.uuid, partition)


@pytest.mark.parametrize("code, status, words", [
    (34, "failed", "stub"), (803, "failed", "differ in version"), (804, "failed", "compatibility"),
    (999, "failed", "unknown"), (12345, "failed", "error 12345"), (800, "denied", "not permitted")])
def test_cuinit_fails(probes, code, status, words):
    report = probes.cuda(H100, error=code, version="12.4")
    assert (report["status"], report["code"], report["devices"]) == (status, code, [])
    assert words in report["error"] and report["version"] == "12.4"


def test_no_cuda_device_is_an_answer(probes):
    report = probes.cuda()
    assert (report["status"], report["devices"], report["denied"]) == ("ok", [], False)


def test_a_missing_cuda_library_is_absent_but_a_broken_one_fails(probes):
    broken = probes.vendors.libraries / "libbroken.so"
    broken.write_text("not a library\n" * 100)
    for missing in "libmissing.so.1", probes.vendors.libraries / "libmissing.so.1":
        assert probes.run("probe-cuda", missing)["status"] == "absent"
    for library in broken, broken.name:
        report = probes.run("probe-cuda", library)
        assert report["status"] == "failed" and "libbroken.so" in report["error"]
    assert "cuInit" in probes.cuda(H100, omit=["cuInit"])["error"]


@pytest.mark.parametrize("chips, error, status", [
    ([], 0, "denied"), ([], 304, "denied"), ([H100], 0, "ok"), ([], 803, "failed")])
def test_a_refused_device_file_explains_a_missing_gpu(server, start, chips, error, status):
    server.vendors.cuda(chips, error=error)
    server.path("/dev/nvidia1").chmod(0)
    cuda = start(server, unprivileged=True).runtime("CUDA")
    assert cuda["status"] == status
    assert status != "denied" or "/dev/nvidia1" in cuda["error"]


def test_opencl_reports_every_property(probes):
    chips = [GEFORCE_9600M_GT, CORE_2_DUO, H100]
    report = probes.opencl(*chips, platform="Apple", version="OpenCL 1.0")
    assert (report["status"], report["platform"], report["version"]) == (
        "ok", "Apple", "OpenCL 1.0")
    for index, (device, chip) in enumerate(zip(report["devices"], chips)):
        assert known(device) == known({
            "index": index, "platform": "Apple", "platform_version": "OpenCL 1.0",
            "ambiguous": False,
            "name": chip.name, "pci": chip.pci, "fp64": chip is not GEFORCE_9600M_GT,
            "uuid": H100.uuid.removeprefix("GPU-") if chip is H100 else None, **chip.opencl})
    assert len(report["devices"]) == 3


@pytest.mark.parametrize("query, address", [
    ("khr", "10000:c3:00.1"), ("nvidia", "0001:c3:06.0"), ("amd", "c3:00.1")])
def test_each_vendors_way_to_tell_a_pci_address(probes, query, address):
    whole = f"0007:{address}" if query == "amd" else address
    [device] = probes.opencl(GTX_285.at(whole).with_opencl(pci_query=query))["devices"]
    assert device["pci"] == address


def test_an_address_told_without_its_domain_makes_no_second_gpu(machine, start):
    card = machine.add_gpu("0002:c3:00.0", "1002:74a1", "amdgpu")
    chip = GTX_285.at(card.id).with_opencl(vendor="AMD", vendor_id="1002", pci_query="amd")
    machine.vendors.opencl("amdocl64", [chip])
    daemon = start(machine)
    assert [(gpu["id"], gpu["supports"]["opencl"]) for gpu in daemon.state()["gpus"]] == [
        (card.id, True)]
    assert "clCreateContext" in daemon.run("bench", status=1).stderr, "the helper found it"


@pytest.mark.parametrize("driver, status", [("amdocl64", "denied"), ("rusticl", "ok")])
def test_only_rocm_needs_kfd(machine, start, driver, status):
    machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu")
    machine.write("/dev/kfd", "")
    machine.path("/dev/kfd").chmod(0)
    machine.vendors.opencl(driver)
    assert start(machine, unprivileged=True).runtime(driver)["status"] == status


def test_an_opencl_probe_loads_its_own_driver_only(probes):
    other = probes.vendors.opencl("other", [H100], fault="crash")
    library = probes.vendors.opencl("wanted", [GTX_285])
    report = probes.run("probe-opencl", library, env={"OCL_ICD_FILENAMES": str(other)})
    assert [device["name"] for device in report["devices"]] == [GTX_285.name]
    assert probes.vendors.log("other") == []


def test_an_opencl_driver_that_will_not_load_is_named(probes):
    report = probes.run("probe-opencl", "libgone.so.1")
    assert report["status"] == "failed" and "libgone.so.1: cannot open" in report["error"]
    report = probes.opencl(H100, omit=["clGetExtensionFunctionAddress"])
    assert report["status"] == "failed" and "clGetExtensionFunctionAddress" in report["error"]


@pytest.mark.parametrize("error, status", [(-1001, "ok"), (-1, "ok"), (-6, "failed")])
def test_an_opencl_driver_without_devices(probes, error, status):
    report = probes.opencl(H100, error=error)
    assert (report["status"], report["devices"]) == (status, [])


def test_one_dead_opencl_device_leaves_the_other_whole(probes):
    dead, whole = probes.opencl(H100.with_opencl(error=-5), GTX_285)["devices"]
    assert dead["error"] and dead["name"] is None and whole["compute_units"] == 30


def test_no_probe_creates_a_context(probes):
    probes.cuda(H100)
    probes.opencl(H100)
    assert {entry.event for entry in probes.vendors.log()} == {"load", "init"}


def test_names_become_valid_json_whatever_their_bytes(probes):
    chip = H100.named('"GPU"\n\033[2J\udcff')
    for report in probes.cuda(chip, fault="noise"), probes.opencl(chip, fault="noise"):
        assert report["devices"][0]["name"] == '"GPU"\n\033[2J\ufffd'


def test_nvml_gives_live_figures_and_each_process_once(probes):
    busy = H100.with_nvml(
        utilization_percent=97, memory_used_bytes=5 << 30, energy_joules=12.5,
        clock_mhz=1980, power_limit_watts=700, fan_percent=35,
        processes=[{"pid": 7, "memory_bytes": 4 << 30, "utilization_percent": 90}],
        mps_processes=[{"pid": 8, "memory_bytes": 1 << 20}],
        graphics_processes=[{"pid": 7, "memory_bytes": 4 << 30}, {"pid": 3}])
    [device] = probes.nvml(H100.at("0000:05:00.0").with_nvml(error=15), busy)["devices"]
    assert (device["id"], device["uuid"], device["faults"]) == (H100.pci, H100.uuid, [])
    assert device["live"].pop("sampled_at")
    assert device["live"] == {
        "utilization_percent": 97, "memory_used_bytes": 5 << 30, "memory_total_bytes": 81559 << 20,
        "memory_free_bytes": (81559 - 5120 - 480) << 20, "temperature_celsius": 31,
        "power_watts": 71.5, "energy_joules": 12.5, "partitions": [], "clock_mhz": 1980,
        "power_limit_watts": 700, "fan_percent": 35, "fan_rpm": None}
    assert [(each["pid"], each["computes"], each["draws"], each["memory_bytes"],
             each["utilization_percent"]) for each in device["processes"]] == [
        (7, True, True, 4 << 30, 90), (8, True, False, 1 << 20, 0), (3, False, True, None, 0)]


def test_an_old_nvml_tells_what_it_can(probes):
    [device] = probes.nvml(H100.with_nvml(power_watts=None, processes=None), omit=[
        "nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetPciInfo_v3"])["devices"]
    assert (device["id"], device["live"]["memory_total_bytes"]) == (H100.pci, 81559 << 20)
    assert (device["live"]["power_watts"], device["processes"]) == (None, None)


def test_an_nvml_with_only_the_newer_process_list(probes):
    [device] = probes.nvml(H100.with_nvml(processes=[{"pid": 7}, {"pid": 9}]),
                           omit=["nvmlDeviceGetComputeRunningProcesses"])["devices"]
    assert [process["pid"] for process in device["processes"]] == [7, 9]


@pytest.mark.parametrize("code, status", [(4, "denied"), (9, "failed"), (18, "failed")])
def test_nvml_fails_to_start(probes, code, status):
    report = probes.nvml(H100, error=code)
    assert (report["status"], report["code"]) == (status, code)


def test_a_hung_probe_does_not_outlive_its_reader(probes):
    probes.vendors.cuda([H100], fault="hang")
    probe = probes.spawn("probe-cuda", "libcuda.so.1")
    try:
        until(lambda: probes.vendors.log("cuda", "init"))
        probe.stdout.close()
        assert probe.wait(TIMEOUT) == 1
    finally:
        probe.kill()


def test_a_probe_in_its_own_session_takes_the_drivers_children_with_it(probes):
    probes.vendors.cuda([H100], fault="children-then-hang")
    probe = probes.spawn("probe-cuda", "libcuda.so.1", start_new_session=True)
    [child] = until(lambda: probes.vendors.log("cuda", "child"))
    child_ended = os.pidfd_open(child.pid)
    probe.stdout.close()
    assert probe.wait(TIMEOUT) == -signal.SIGKILL
    assert select.select([child_ended], [], [], TIMEOUT)[0]
    os.close(child_ended)


@pytest.mark.skipif(not shutil.which("clinfo"), reason="clinfo is not installed")
def test_pocl_agrees_with_clinfo(probes):
    environment = use_pocl(probes.vendors)
    [device] = probes.run("probe-opencl", "libpocl.so.2", env=environment)["devices"]
    listing = subprocess.run(
        ["clinfo", "--raw"], env=os.environ | probes.vendors.environment | environment,
        capture_output=True, text=True, check=True, timeout=TIMEOUT).stdout
    clinfo = dict(re.findall(r"^(?:\[\w+/0\])? +CL_(\w+) +(.*)$", listing, re.M))

    for key, name in {
            "platform": "PLATFORM_NAME", "platform_version": "PLATFORM_VERSION",
            "name": "DEVICE_NAME", "vendor": "DEVICE_VENDOR", "profile": "DEVICE_PROFILE",
            "version": "DEVICE_VERSION", "driver_version": "DRIVER_VERSION",
            "compute_units": "DEVICE_MAX_COMPUTE_UNITS", "memory_bytes": "DEVICE_GLOBAL_MEM_SIZE",
            "max_work_group_size": "DEVICE_MAX_WORK_GROUP_SIZE",
            "local_memory_bytes": "DEVICE_LOCAL_MEM_SIZE",
            "cache_bytes": "DEVICE_GLOBAL_MEM_CACHE_SIZE",
            "cache_line_bytes": "DEVICE_GLOBAL_MEM_CACHELINE_SIZE"}.items():
        assert str(device[key]) == clinfo[name].strip(), key
    assert device["extensions"] == clinfo["DEVICE_EXTENSIONS"].split()
    assert (device["type"], device["available"], device["fp64"]) == ("cpu", True, True)
