"""What the daemon reports for each kind of simulated Mac."""
import pytest

from darwin.mac import Gpu, Mac, word
from darwin.models import (INTEL, M1, IMac2019, MacBookPro2008, MacBookPro2012, MacBookPro2018,
                           MacPro, for_opencl)
from fakes.vendors import CORE_2_DUO, GEFORCE_9400M, Chip
from harness import until

MIB = 1 << 20


def facts(gpu, *names):
    return tuple(gpu[name] for name in names)


def live(daemon, gpu):
    return next(each["live"] for each in daemon.call("live")["gpus"] if each["id"] == gpu)


def test_a_2018_macbook_pro(new_mac, start):
    state = start(new_mac(MacBookPro2018)).state()
    assert [facts(gpu, "id", "name", "vendor", "device_id", "kind", "state", "memory_bytes")
            for gpu in state["gpus"]] == [
        ("0000:00:02.0", "Intel UHD Graphics 630", "Intel", "3e9b", "integrated", "awake",
         1536 * MIB),
        ("0000:01:00.0", "Radeon Pro 560X", "AMD", "67ef", "discrete", "asleep", 4096 * MIB)]
    assert state["gpus"][1]["driver"] == {"name": "com.apple.kext.AMDRadeonX4000",
                                          "version": "18G84"}
    assert [facts(runtime, "name", "status") for runtime in state["runtimes"]] == [
        ("CUDA", "absent"), ("Apple", "deferred")]


def test_an_hd_4000_that_opencl_does_not_show(new_mac, start):
    mac = new_mac(MacBookPro2012)
    daemon = start(mac)
    assert facts(daemon.gpu(mac.gpu), "active", "opencl", "supports") == (
        True, [], {"cuda": False, "opencl": False, "vulkan": None})
    assert [device["type"] for device in daemon.runtime("Apple")["devices"]] == ["cpu"]
    findings = daemon.json("doctor", status=None)
    assert [facts(each, "code", "gpu") for each in findings] == [("opencl-gpu-missing", mac.gpu.id)]
    assert "macOS" in findings[0]["fix"]


def test_vulkan_is_unknown_and_nothing_waits_for_it(new_mac, start):
    daemon = start(new_mac(MacBookPro2012))
    assert "not probed yet" not in daemon.run("list").stdout
    assert "not looked for on this system" in daemon.run("show").stdout
    assert "does not look for Vulkan" in daemon.run("pick", "--api", "vulkan", status=1).stderr


def test_a_mac_pro_with_two_cards(new_mac, start):
    mac = new_mac(MacPro)
    daemon = start(mac)
    assert facts(daemon.state(), "active", "mode") == (mac.small.id, "discrete")
    assert facts(daemon.gpu(mac.small), "state", "memory_bytes") == ("awake", 512 * MIB)
    assert facts(daemon.gpu(mac.big), "state", "memory_bytes") == ("awake", 1024 * MIB)
    assert daemon.run("pick", "--api", "cuda", "--fp64").stdout == f"{mac.big.id}\n"

    with mac.change():
        mac.big.connect(b"DELL U2410", builtin=False)
    assert daemon.call("refresh")["active"] == mac.small.id, "the boot display stays the main one"


def test_an_imac_has_two_gpus_and_switches_nothing(new_mac, start):
    mac = new_mac(IMac2019)
    daemon = start(mac)
    assert facts(daemon.gpu(mac.discrete), "active", "can_sleep") == (True, False)
    assert daemon.runtime("Apple")["status"] == "ok"


def test_an_m1(new_mac, start):
    mac = new_mac(M1)
    mac.opencl([Chip("Apple M1", opencl=dict(
        type="gpu", vendor="Apple", vendor_id="1027f00", compute_units=8))])
    daemon = start(mac, "--interval", "1h")
    gpu, = daemon.state()["gpus"]
    assert facts(gpu, "id", "name", "vendor", "device_id", "kind", "active", "memory_bytes") == (
        "apple-gpu", "Apple M1", "Apple", None, "integrated", True, None)
    assert gpu["driver"] == {"name": "com.apple.AGXG13G", "version": "173.13"}
    assert gpu["opencl"][0]["compute_units"] == 8

    watcher = daemon.subscribe()
    with mac.change():
        mac.connect("Écran 4K 🖥")
    assert watcher.event("display")["to"] == [{"name": "panel", "builtin": True},
                                              {"name": "Écran 4K 🖥", "builtin": False}]


def test_without_a_mux_who_lists_the_clients_of_the_driver(new_mac, start):
    mac = new_mac(MacPro)
    with mac.change():
        server = mac.launch("WindowServer", uid=88)
        pathless = mac.launch("a name of more than 16 bytes", path=None)
        for pid in server, pathless, server:
            mac.big.accelerator.add("client", properties={"IOUserClientCreator": f"pid {pid}, x"})
        mac.big.accelerator.add("not a client")
    daemon = start(mac)
    assert [facts(each, "gpu", "pid", "name", "job") for each in daemon.json("who")] == [
        (mac.big.id, server, "WindowServer", False),
        (mac.big.id, pathless, "a name of more t", None)]
    assert daemon.gpu(mac.big)["busy"] is None


def test_a_virtual_mac_and_one_without_a_gpu(new_mac, start):
    mac = new_mac(Mac)
    daemon = start(mac)
    assert facts(daemon.state(), "mode", "gpus") == ("none", [])
    with mac.change():
        mac.root.add("AppleParavirtGPU", "IOAccelerator")
    assert daemon.call("refresh")["mode"] == "virtual"


def test_a_hosted_mac_whose_opencl_fails(new_mac, start):
    mac = new_mac(Mac)
    with mac.change():
        mac.root.add("AppleParavirtGPU", "IOAccelerator")
    mac.vendors.opencl("apple", platform="Apple", error=-30)
    daemon = start(mac)
    assert facts(daemon.runtime("Apple"), "status", "code") == ("failed", -30)
    assert facts(daemon.gpu("apple-gpu"), "kind", "driver") == (
        "virtual", {"name": "AppleParavirtGPU", "version": "18G84"})
    for command in "list --live", "who", "why", "top", "metrics", "history":
        daemon.run(*command.split())


def test_a_system_update_explains_new_numbers(new_mac, start):
    mac = new_mac(MacBookPro2008)
    mac.opencl(for_opencl(GEFORCE_9400M.with_opencl(compute_units=16), CORE_2_DUO))
    daemon = start(mac)
    daemon.stop()
    with mac.change():
        mac.build = "18G87"
    mac.opencl(for_opencl(GEFORCE_9400M, CORE_2_DUO))

    daemon.start()
    change, = until(lambda: daemon.json_lines("history", "--type", "capability"))
    assert facts(change, "gpu", "from", "to") == (
        mac.integrated.id, {"opencl.compute_units": 16}, {"opencl.compute_units": 2})
    assert "18G84" in change["cause"] and "18G87" in change["cause"]


@pytest.mark.parametrize("junk", [None, True, -1, 1.5, "", b"", bytes(300), [[]], {"a": {}},
                                  {"date": 1}], ids=lambda junk: repr(junk)[:12])
def test_missing_and_wrongly_typed_properties_are_unknown(new_mac, start, junk):
    mac = new_mac(MacBookPro2018)
    with mac.change():
        mac.discrete.accelerator["PerformanceStatistics"] = {}
        for entry in mac.root.flatten():
            entry["properties"].update(dict.fromkeys(entry["properties"].keys() - {"IOName"}, junk))
        mac.settings, mac.power_source = dict.fromkeys(mac.settings, junk), None
    daemon = start(mac)

    state = daemon.state()
    assert state["power"] == {"source": None, "profile": None}
    assert [facts(gpu, "id", "vendor_id", "device_id", "memory_bytes")
            for gpu in state["gpus"]] == [("GFX0", None, None, None), ("IGPU", None, None, None)]
    assert state["active"] == "IGPU"
    assert [name for name, value in live(daemon, "IGPU").items() if value] == ["sampled_at"]
    assert daemon.call("who")["processes"] == []


def test_cards_without_an_address_keep_distinct_ids(new_mac, start):
    mac = new_mac(MacPro)
    with mac.change():
        mac.small.device["pcidebug"] = "5:32:0"
        del mac.big.device["pcidebug"]
        Gpu(mac.pci, "IGPU", (0, 2, 0), "Iris", "8086:0d26", INTEL).device.children.clear()
        (mac.folder / "libcuda.dylib").unlink()
    gpus = start(mac).state()["gpus"]
    assert [gpu["id"] for gpu in gpus] == ["0000:00:02.0", "PXS1", "PXS1-2"]
    assert gpus[0]["driver"] is None


@pytest.mark.parametrize("statistics, figures", [
    ({"Device Utilization %": 37, "inUseVidMemoryBytes": 900 * MIB, "Temperature(C)": 66,
      "Total Power(W)": 21}, (37, 900 * MIB, 66, 21)),
    ({"Device Utilization %": 0, "GPU Activity(%)": 88}, (88, None, None, None)),
    ({"GPU Core Utilization": 250_000_000, "vramUsedBytes": 80 * MIB}, (25, 80 * MIB, None, None)),
    ({"Device Utilization %": 0, "inUseVidMemoryBytes": 0, "inUseSysMemoryBytes": -5},
     (0, None, None, None)),
    ({"Device Utilization %": 58, "In use system memory": 600 * MIB}, (58, 600 * MIB, None, None)),
    ({"Device Utilization %": 4000, "Temperature(C)": "hot", "Total Power(W)": 0},
     (None, None, None, None)),
], ids=["AMD", "AMD's other key", "NVIDIA", "Intel", "Apple", "nonsense"])
def test_live_figures(new_mac, start, statistics, figures):
    mac = new_mac(MacPro)
    with mac.change():
        mac.small.accelerator["PerformanceStatistics"] = statistics
        mac.small.device["VRAM,totalMB"] = word(1024)
    assert facts(live(start(mac), mac.small.id), "utilization_percent", "memory_used_bytes",
                 "temperature_celsius", "power_watts", "memory_total_bytes") == (*figures, 1 << 30)


def test_statistics_are_read_only_on_request_and_never_from_a_sleeping_gpu(new_mac, start):
    mac = new_mac(MacBookPro2018)
    with mac.change():
        for gpu, name in (mac.integrated, "Intel"), (mac.discrete, "AMD"):
            gpu.accelerator.name = name
            gpu.accelerator["PerformanceStatistics"] = {"Device Utilization %": 0}
    daemon = start(mac)
    daemon.call("refresh")
    assert mac.sampled() == set()
    daemon.run("list", "--live")
    assert mac.sampled() == {"Intel"}


def test_a_cuda_library_off_the_path_is_found(new_mac, start):
    mac = new_mac(MacPro)
    toolkit = mac.folder / "toolkit"
    (toolkit / "lib/stubs").mkdir(parents=True)
    (toolkit / "lib/stubs/libcuda.dylib").touch()
    (mac.folder / "libcuda.dylib").rename(toolkit / "lib/libcuda.dylib")
    daemon = start(mac, env={"CUDA_HOME": toolkit})

    assert facts(daemon.call("inspect"), "os", "cuda_copies") == ("macos", [
        {"path": f"{toolkit}/lib/libcuda.dylib", "stub": False},
        {"path": f"{toolkit}/lib/stubs/libcuda.dylib", "stub": True}])
    assert "cuda-library-missing" in [each["code"] for each in daemon.json("doctor", status=None)]
