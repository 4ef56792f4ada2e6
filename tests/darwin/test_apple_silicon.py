"""Who is using an Apple GPU, and how much."""
import re

import pytest

from darwin.mac import Gpu
from darwin.models import AMD, M1
from harness import until

TOUCH_BAR_NS = 353_076_289_000


@pytest.fixture
def mac(new_mac):
    """Two processes that have had GPU time, and 77 that have had none."""
    mac = new_mac(M1)
    with mac.change():
        mac.server, mac.blender = mac.launch("TouchBarServer", uid=0), mac.launch("Blender 4")
        mac.drawing = mac.add_client(mac.server, TOUCH_BAR_NS)
        mac.rendering = mac.add_client(mac.blender, 2 * 10**9)
        mac.add_client(mac.blender)
        for number in range(77):
            mac.add_client(mac.launch(f"idle {number}"))
    return mac


@pytest.fixture
def busy(mac, start):
    """A daemon that has watched one second of work."""
    daemon = start(mac, "--interval", "1h")
    daemon.call("who")
    mac.work(1000, (mac.drawing, 12), (mac.rendering, 50))
    return daemon


def use(daemon):
    return {each["name"]: (each["gpu_time_ms"], each["utilization_percent"], each["job"])
            for each in daemon.call("who")["processes"]}


def test_who_gives_gpu_time_and_load_and_leaves_out_idle_clients(busy):
    assert use(busy) == {"TouchBarServer": (353_196, 12, False), "Blender 4": (2500, 50, True)}
    _, titles, first, second, *_ = busy.run("who").stdout.splitlines()
    assert "GPU TIME" in titles and re.search(r"50% +2(\.5)? ?s .*Blender", first)
    assert "TouchBarServer" in second


def test_load_is_unknown_until_there_are_two_readings(mac, start):
    daemon = start(mac, "--interval", "1h")
    assert use(daemon) == {"TouchBarServer": (353_076, None, False),
                           "Blender 4": (2000, None, None)}
    assert daemon.call("who")["measuring"] and daemon.gpu("apple-gpu")["busy"] is None


def test_a_little_drawing_is_no_job(mac, start):
    daemon = start(mac, "--interval", "1h")
    daemon.call("who")
    mac.work(1000, (mac.rendering, 4))
    assert use(daemon)["Blender 4"] == (2040, 4, False)
    assert daemon.gpu("apple-gpu")["busy"] is False


def test_a_connection_that_closes_takes_no_time_from_its_process(mac, busy):
    use(busy)
    with mac.change():
        mac.accelerator.remove(mac.rendering)
        mac.add_client(mac.blender, 300 * 10**6)
        mac.awake_ms += 1000
    assert use(busy)["Blender 4"] == (2800, 30, True)


def test_a_new_process_with_an_old_pid_starts_anew(mac, busy):
    use(busy)
    with mac.change():
        mac.accelerator.children = [mac.drawing]
        mac.add_client(mac.blender, 10**6)
        mac.awake_ms += 1000
    assert use(busy)["Blender 4"] == (1, None, None)


@pytest.mark.parametrize("junk", [None, -1, "x", ["x", 1, {"accumulatedGPUTime": -5}],
                                  [{"accumulatedGPUTime": 1e300}]], ids=str)
def test_a_wrong_gpu_time_counts_as_none(mac, start, junk):
    with mac.change():
        mac.rendering["AppUsage"] = junk
    assert list(use(start(mac, "--interval", "1h"))) == ["TouchBarServer"]


def test_why_names_the_job(mac, busy):
    display, job = busy.json("why")[0]["reasons"]
    assert (display["code"], job["code"], job["process"]["pid"]) == (
        "display", "process", mac.blender)
    assert "50%" in job["message"] and "2.5 s of GPU time" in job["message"]


def test_list_live_gives_load_memory_and_cores(busy):
    gpu, = busy.json("list", "--live")["gpus"]
    assert (gpu["cores"], gpu["busy"], gpu["jobs"]) == (8, True, 1)
    assert [gpu["live"][name] for name in (
        "utilization_percent", "memory_used_bytes", "memory_total_bytes", "memory_free_bytes")] == [
        62, 649_658_368, 16 << 30, 5 << 30]
    assert re.search(r"62% +620 MiB/16 GiB.*8 cores", busy.run("list", "--live").stdout, re.DOTALL)


def test_min_free_goes_by_what_the_machine_can_spare(busy):
    assert busy.run("pick", "--min-free", "4G").stdout == "apple-gpu\n"
    busy.run("pick", "--min-free", "6G", status=1)


def test_top_shows_hours_of_gpu_time_whole(mac, start):
    with mac.change():
        mac.add_client(mac.launch("Encoder"), (6 * 60 + 54) * 60 * 10**9)
    assert re.search(r"6 h 54 min +Encoder", start(mac).run("top").stdout)


def test_top(busy):
    frame = busy.run("top").stdout
    assert "8 cores" in frame and "GPU TIME" in frame and "idle" not in frame
    assert re.search(r"50% .* Blender 4\n.* 12% .* TouchBarServer\n", frame)


def test_metrics(mac, busy):
    lines = busy.run("metrics").stdout.splitlines()
    for name, value in ("cores", 8), ("utilization_ratio", 0.62), ("memory_used_bytes", 649658368):
        assert f'whichgpu_gpu_{name}{{gpu="apple-gpu"}} {value}' in lines
    assert (f'whichgpu_gpu_process_seconds_total{{gpu="apple-gpu",pid="{mac.blender}",'
            'name="Blender 4"} 2.5') in lines
    assert any(line.endswith('name="TouchBarServer"} 353.196') for line in lines)


@pytest.mark.threads
def test_a_job_is_announced_though_nobody_asks(mac, start):
    watcher = start(mac, "--interval", "1h").subscribe(types=["busy"])
    mac.work(4000, (mac.rendering, 90))
    assert watcher.event()["process"]["pid"] == mac.blender


def test_a_card_on_thunderbolt_joins_the_chips_own_gpu(new_mac, start):
    mac = new_mac(M1)
    daemon = start(mac)
    watcher = daemon.subscribe()
    with mac.change():
        enclosure = mac.bridge(IOPCITunnelled=True)
        card = Gpu(enclosure, "display", (3, 0, 0), "Radeon RX 580", "1002:67df", AMD)
        card.device.children.clear()  # no driver takes it
    assert [(event["type"], event["gpu"], event["kind"]) for event in watcher.events()] == [
        ("added", card.id, "external")]
    assert daemon.state()["active"] == "apple-gpu"
    finding, = [each for each in daemon.json("doctor", status=None) if each["gpu"] == card.id]
    assert finding["severity"] == "note" and "Apple silicon" in finding["fix"]

    with mac.change():
        mac.pci.remove(enclosure)
    assert [(event["type"], event["gpu"]) for event in watcher.events()] == [("removed", card.id)]


def test_the_batterys_drain_reaches_the_timeline_once_its_figure_is_current(new_mac, start):
    def watts():
        return daemon.json("history", "--timeline")["gpus"][0]["battery_watts_awake"]

    mac = new_mac(M1)
    with mac.change():
        mac.power_source = "Battery Power"
        battery = mac.root.add("AppleSmartBattery", "AppleSmartBattery", properties={
            "InstantAmperage": -2000, "Voltage": 12_000})
    daemon = start(mac, "--interval", "10ms")
    with daemon.connect(validate=False) as connection:
        for _ in range(30):  # scans enough for three readings
            connection.call("inspect")
    assert watts() is None
    with mac.change():
        battery["InstantAmperage"] = -500
        mac.awake_ms += 61_000
    assert until(watts) == 6
