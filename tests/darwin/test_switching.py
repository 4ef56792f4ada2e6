"""MacBook Pros with two GPUs, from the darwin sources down to `whichgpu watch`."""
import json

import pytest

from darwin.models import UHD_630, MacBookPro2008, MacBookPro2018, radeon
from harness import until

pytestmark = pytest.mark.threads

NO_POLLING = "--interval", "1h"


@pytest.fixture
def mac(new_mac):
    return new_mac(MacBookPro2018)


def watch(daemon, types):
    seq = daemon.call("refresh")["seq"]
    watcher = daemon.spawn("watch", "--json", "--type", types, "--since", seq)
    return map(json.loads, watcher.stdout)


def test_energy_saver_switches_a_2008_macbook_pro_both_ways(new_mac, start):
    mac = new_mac(MacBookPro2008)
    small, big = mac.integrated.id, mac.discrete.id
    daemon = start(mac)
    switches = watch(daemon, "switch")
    assert daemon.run("active").stdout == "NVIDIA GeForce 9400M\n"
    assert daemon.state()["mode"] == "integrated"
    assert (daemon.gpu(big)["state"], daemon.gpu(big)["cuda"]) == ("off", None)
    assert daemon.gpu(small)["cuda"]["index"] == 0

    with mac.change():
        mac.settings["GPUSwitch"] = 1
    assert daemon.call("refresh")["active"] == small, "nothing moves before the logout"
    with mac.change():
        mac.log_out()
    switch = next(switches)
    assert (switch["from"], switch["to"], switch["mode"]) == (small, big, "discrete")
    assert "higher performance" in switch["cause"]
    until(lambda: daemon.gpu(big)["cuda"] and daemon.gpu(big)["opencl"])
    assert [daemon.gpu(gpu)["cuda"]["index"] for gpu in (big, small)] == [0, 1]
    assert [daemon.gpu(gpu)["opencl"][0]["compute_units"] for gpu in (big, small)] == [4, 2]

    with mac.change():
        mac.settings["GPUSwitch"] = 0
        mac.log_out()
    switch = next(switches)
    assert (switch["from"], switch["to"], switch["mode"]) == (big, small, "integrated")
    assert "better battery life" in switch["cause"]
    until(lambda: daemon.gpu(small)["cuda"]["index"] == 0)
    assert daemon.gpu(big)["cuda"] is None


def test_a_switch_names_the_app_that_forced_it(mac, start):
    daemon = start(mac, *NO_POLLING)
    switches = watch(daemon, "switch")
    assert (daemon.state()["active"], daemon.state()["mode"]) == (mac.integrated.id, "hybrid")

    with mac.change():
        pid = mac.launch_demanding("Final Cut Pro Trial")
    switch = next(switches)
    assert (switch["to"], switch["name"]) == (mac.discrete.id, "Radeon Pro 560X")
    assert switch["process"] == {"pid": pid, "name": "Final Cut Pro Trial", "uid": 501}
    assert "Final Cut Pro Trial" in switch["cause"]

    with mac.change():
        mac.mux["task-list"].clear()
        mac.switch_to(mac.integrated)
    switch = next(switches)
    assert (switch["to"], switch["process"]["pid"]) == (mac.integrated.id, pid)
    assert daemon.gpu(mac.discrete)["state"] == "asleep"


def test_why_and_doctor_name_the_app_that_forces_the_discrete_gpu(mac, start):
    with mac.change():
        pid = mac.launch_demanding("Photoshop")
    daemon = start(mac)
    [reason] = daemon.json("why", "dgpu")[0]["reasons"]
    assert (reason["code"], reason["process"]["pid"]) == ("process", pid)
    [finding] = [each for each in daemon.json("doctor", status=None)
                 if each["code"] == "never-sleeps"]
    assert reason["message"] in finding["message"]


def test_a_switch_names_the_external_display_that_forced_it(mac, start):
    daemon = start(mac, *NO_POLLING)
    switches = watch(daemon, "switch")
    with mac.change():
        mac.mux["ExternalDisplayPresent"] = b"\1"
        mac.switch_to(mac.discrete)
        mac.discrete.connect(b"LG UltraFine", builtin=False)
    assert next(switches)["cause"] == "an external display is connected"
    assert daemon.gpu(mac.discrete)["displays"] == [
        {"name": "Color LCD", "builtin": True}, {"name": "LG UltraFine", "builtin": False}]


@pytest.mark.parametrize("before, setting, value, cause", [
    ("integrated", "GPUSwitch", 1, "higher performance"),
    ("discrete", "LowPowerMode", 1, "low-power")])
def test_a_switch_names_the_setting_behind_it(mac, start, before, setting, value, cause):
    with mac.change():
        mac.switch_to(getattr(mac, before))
    switches = watch(start(mac), "switch")
    with mac.change():
        mac.settings[setting] = value
        mac.switch_to(mac.integrated if before == "discrete" else mac.discrete)
    assert cause in next(switches)["cause"]


def test_a_switch_seen_step_by_step_is_one_switch(mac, start):
    daemon = start(mac)
    watcher = daemon.subscribe(types=["switch", "mode"])
    assert watcher.events() == []
    pid = mac.launch("Blender")
    steps = [lambda: mac.mux["task-list"].append(pid), lambda: mac.discrete.power(True),
             lambda: mac.mux.update(ActiveGPU="GFX0"), mac.integrated.disconnect_all,
             mac.discrete.connect]
    for step in steps:
        with mac.change():
            step()
        daemon.call("refresh")

    switch, mode = watcher.events()
    assert (switch["to"], switch["process"]["name"]) == (mac.discrete.id, "Blender")
    assert (mode["from"], mode["to"]) == ("hybrid", "discrete")


def test_a_display_that_stays_away_is_reported_in_the_end(mac, start):
    daemon = start(mac)
    with mac.change():
        mac.integrated.disconnect_all()
    assert daemon.call("refresh")["mode"] == "hybrid"
    with mac.change():
        mac.awake_ms += 3000
    assert daemon.call("refresh")["mode"] == "headless"


def test_an_older_mux_is_read_from_the_gpu_that_has_the_display(mac, start):
    def forget_what_newer_systems_tell():
        del mac.mux["ActiveGPU"], mac.discrete.accelerator["AGCInfo"]

    with mac.change():
        forget_what_newer_systems_tell()
    daemon = start(mac)
    assert daemon.state()["active"] == mac.integrated.id
    assert daemon.gpu(mac.discrete)["state"] == "asleep"

    switches = watch(daemon, "switch")
    with mac.change():
        mac.launch_demanding("Chess")
        forget_what_newer_systems_tell()
    assert "Chess" in next(switches)["cause"]


@pytest.mark.parametrize("powered", [False, True], ids=["asleep", "awake without the display"])
def test_no_probe_runs_while_it_would_cause_a_switch(mac, start, powered):
    with mac.change():
        mac.discrete.power(powered)
    mac.opencl([UHD_630, radeon("AMD Radeon Pro 560X", 16, 300)])
    daemon = start(mac)
    for command in "refresh", "list", "show", "who", "doctor", "metrics":
        daemon.run(command)
    assert daemon.runtime("Apple")["status"] == "deferred"
    assert mac.vendors.log() == []

    with mac.change():
        mac.launch_demanding("Blender")
    until(lambda: daemon.runtime("Apple")["status"] == "ok")
    assert [gpu["opencl"][0]["compute_units"] for gpu in daemon.state()["gpus"]] == [24, 16]


def test_a_task_with_a_reused_pid_starts_anew(mac, start):
    with mac.change():
        pid = mac.launch_demanding("Steam")
    daemon = start(mac, "--interval", "1h")
    [old] = daemon.call("who")["processes"]
    with mac.change():
        mac.processes[-1].update(name="Blender", path="/bin/Blender", uid=502, started=2)
    [new] = daemon.call("who")["processes"]
    assert (old["pid"], old["name"], old["since"]) == (pid, "Steam", None)
    assert (new["pid"], new["name"], new["uid"]) == (pid, "Blender", 502) and new["since"]


def test_who_lists_the_tasks_that_force_the_discrete_gpu(mac, start):
    with mac.change():
        idle = mac.launch("Notes")
        mac.discrete.accelerator.add("client", properties={
            "IOUserClientCreator": f"pid {idle}, Notes"})
        pid = mac.launch_demanding("Blender", uid=0)
        mac.launch_demanding("a probe", parent=0)
        mac.mux["task-list"] += [pid, 4_999_999, "junk", -1]
    daemon = start(mac)
    with mac.change():
        mac.processes[-1]["parent"] = daemon.pid

    who = daemon.call("who")
    assert not who["hidden"] and who["processes"] == [{
        "gpu": mac.discrete.id, "pid": pid, "name": "Blender", "uid": 0, "user": "root",
        "command": "/Applications/Blender.app/Contents/MacOS/Blender", "memory_bytes": None,
        "since": None, "job": None, "utilization_percent": None, "role": None, "unit": None}]
    with mac.change():
        mac.launch_demanding("Secret", hidden=True)
    assert daemon.call("who")["hidden"]


def test_an_external_gpu_comes_takes_the_display_and_goes(mac, start):
    daemon = start(mac, *NO_POLLING)
    watcher = daemon.subscribe(types=["added", "removed", "switch"])
    with mac.change():
        external = mac.plug_in_gpu()
        monitor = external.connect(b"DELL U2720Q", builtin=False)
    added = watcher.event()
    assert (added["type"], added["gpu"], added["kind"]) == ("added", "0000:c4:00.0", "external")
    assert daemon.state()["active"] == mac.integrated.id

    with mac.change():
        mac.integrated.disconnect_all()  # the lid closes, and the mux stays where it was
    assert watcher.event("switch")["to"] == external.id
    with mac.change():
        monitor["IOPowerManagement"]["CurrentPowerState"] = 0
    assert watcher.events() == [], "a screen that blanks is no switch"

    with mac.change():
        mac.pci.remove(mac.thunderbolt)
        mac.integrated.connect()
    assert {(event["type"], event["to"]) for event in watcher.events()} == {
        ("removed", None), ("switch", mac.integrated.id)}


def test_power_and_wake_notifications_reach_the_loop(mac, start):
    daemon = start(mac, *NO_POLLING)
    watcher = daemon.subscribe()
    assert watcher.state["power"] == {"source": "ac", "profile": "balanced"}
    with mac.change():
        mac.power_source = "Battery Power"
    assert watcher.event("power")["to"] == {"source": "battery", "profile": "balanced"}
    with mac.change():
        mac.settings["LowPowerMode"] = 2
    assert watcher.event("power")["to"] == {"source": "battery", "profile": "performance"}
    with mac.change():
        mac.slept_ms += 3_600_000
    assert "slept" in watcher.event("resume")["cause"]


def test_polling_finds_changes_without_notifications(mac, start):
    with mac.change():
        mac.failing = ["IONotificationPortCreate", "notify_register_file_descriptor"]
    switches = watch(start(mac), "switch")
    with mac.change():
        mac.launch_demanding("Blender")
    assert next(switches)["to"] == mac.discrete.id


def test_gpu_time_tells_the_jobs_behind_a_mux(new_mac, start):
    mac = new_mac(MacBookPro2018)
    with mac.change():
        editor, follower, idle = mac.launch_demanding("Editor"), *map(mac.launch, ("Game", "Mail"))
        queues = {pid: mac.add_client(mac.discrete, pid, 10**9) for pid in (editor, follower, idle)}
    daemon = start(mac, "--interval", "1h")

    def after_a_second(busy_ms):
        daemon.call("who")
        with mac.change():
            mac.awake_ms += 1000
            queues[follower]["accumulatedGPUTime"] += busy_ms * 10**6
        holders = daemon.call("who")["processes"]
        return {each["name"]: each["utilization_percent"] for each in holders}

    assert after_a_second(0) == {"Editor": 0}
    until(lambda: daemon.gpu(mac.discrete.id)["busy"] is False)
    assert after_a_second(800) == {"Editor": 0, "Game": 80}
    until(lambda: daemon.gpu(mac.discrete.id)["busy"])
