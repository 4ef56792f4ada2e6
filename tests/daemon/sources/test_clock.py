"""Setting the clock is an event and changes nothing else. Suspending the machine causes a scan."""
import datetime
import time

import pytest

from harness import BUILD, until
from harness.jobs import Nvidia

pytestmark = pytest.mark.threads

YEAR = 365 * 24 * 3600
JUMPS = pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["forward", "back"])


class Clock:
    def __init__(self, machine):
        self._link = machine.root / "clock-offset"
        machine.env["CLOCK_OFFSET"] = str(self._link)
        self._slept = machine.env["CLOCK_SLEPT"] = machine.root / "clock-slept"
        machine.env["LD_PRELOAD"] += f":{BUILD}/tests/stress/clock.so"

    def set_off_by(self, seconds):
        draft = self._link.with_name("clock-draft")
        draft.symlink_to(str(seconds))
        draft.replace(self._link)

    def sleep_for(self, seconds):
        self._slept.symlink_to(str(seconds))


def offset_of(timestamp):
    return datetime.datetime.strptime(timestamp, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp() - time.time()


@JUMPS
def test_a_jump_is_one_event_and_scans_go_on(laptop, start, jump):
    clock = Clock(laptop)
    daemon = start(laptop)
    watcher = daemon.subscribe()
    clock.set_off_by(jump)
    step = watcher.event()
    assert (step["type"], step["cause"]) == ("resume", "the clock was set")
    assert step["clock_step_ms"] == pytest.approx(jump * 1000, abs=1000)
    assert offset_of(step["from"]) == pytest.approx(min(jump, 0), abs=3600)
    assert offset_of(step["to"]) == pytest.approx(jump, abs=3600)
    for change, type in (laptop.discrete.wake, "wake"), (laptop.discrete.sleep, "sleep"):
        change()
        event = watcher.event()
        assert event["type"] == type and offset_of(event["time"]) == pytest.approx(jump, abs=3600)
    assert watcher.events() == []
    assert 0 < daemon.call("status")["uptime_seconds"] < 3600


@pytest.mark.parametrize("jump", [5 * 3600, -5 * 3600], ids=["forward", "back"])
def test_a_jump_neither_invents_nor_erases_time_in_the_timeline(laptop, start, jump):
    clock, began = Clock(laptop), time.monotonic()
    daemon = start(laptop)
    watcher = daemon.subscribe()

    def observed_ms():
        return daemon.json("history", "--timeline")["gpus"][0]["observed_ms"]

    until(lambda: observed_ms() > 1500)
    clock.set_off_by(jump)
    watcher.event("resume")
    assert 1400 < observed_ms() < 1000 * (time.monotonic() - began) + 100


@JUMPS
def test_a_jump_neither_times_a_probe_out_nor_starts_one(server, start, new_folder, jump):
    clock, gate = Clock(server), new_folder() / "gate"
    server.install_libraries().vendors.cuda(server.chips, gate=gate)
    daemon = start(server, "--probe-timeout", "1h", probed=False)
    until(lambda: server.vendors.log("cuda", "init"))
    clock.set_off_by(jump)
    daemon.call("inspect")  # takes a scan, after which due probes start
    gate.touch()

    assert {each["status"] for each in daemon.call("state", wait=True)["runtimes"]} == {"ok"}
    assert [probe["runs"] for probe in daemon.call("status")["probes"]] == [1, 1]


def test_routine_probes_go_on_after_a_jump_back(server, start):
    clock = Clock(server)
    start(server.install_libraries(), "--probe-interval", "50ms")
    clock.set_off_by(-YEAR)
    server.vendors.clear_log()
    until(lambda: len(server.vendors.log("cuda", "init")) >= 3)


@JUMPS
def test_history_stays_in_order_across_a_jump_and_a_restart(laptop, start, jump):
    clock = Clock(laptop)
    daemon = start(laptop)
    laptop.discrete.wake()
    stream = daemon.call("refresh")["stream"]
    daemon.stop()
    clock.set_off_by(jump)
    laptop.discrete.sleep()

    events = daemon.start().call("history")["events"]
    assert [(event["stream"], event["seq"], event["type"]) for event in events] == [
        (stream, 1, "wake"), (stream, 2, "resume"), (stream, 3, "sleep")]
    assert events[1]["from"] <= events[1]["to"]
    daemon.run("history", "--timeline")


def test_after_a_long_sleep_the_first_answer_knows_that_a_monitor_has_gone(laptop, start):
    clock = Clock(laptop)
    laptop.integrated.connect("DP-1")
    daemon = start(laptop, "--interval", "1h")
    laptop.sends_uevents = False
    laptop.integrated.disconnect("DP-1")
    clock.sleep_for(8 * 3600)

    assert [display["name"] for display in daemon.json("active")["displays"]] == ["eDP-1"]
    resume, display = daemon.call("history")["events"]
    assert offset_of(resume["from"]) == pytest.approx(-8 * 3600, abs=600)
    assert (resume["cause"], display["type"]) == ("the machine slept", "display")


def test_a_resume_leads_to_a_sample(server, start):
    nvidia, clock = Nvidia(server, server.chips), Clock(server)
    daemon = start(server)
    watcher = daemon.subscribe()
    until(lambda: nvidia.starts and not nvidia.is_sampled())
    clock.sleep_for(3600)
    watcher.event("resume")
    until(lambda: daemon.gpu(server.cards[0])["busy"] is False)
