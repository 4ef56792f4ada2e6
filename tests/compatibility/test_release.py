"""What each release stored still opens whole, and what it answered is still answered."""
import json
import re
import shutil

import pytest

from compatibility.workstation import (PARTITIONS, SAMPLES, Workstation, all_member_types,
                                       read_json_lines)
from harness import until
from harness.history import history, seqs

STORED_EVENT_TYPES = {"switch", "mode", "added", "removed", "wake", "sleep", "driver",
                      "capability", "runtime", "display", "power", "resume"}
CACHED_MEMBERS = ["cuda", "opencl", "measured", "supports", "memory_bytes", "probed_at", "state"]


def only_members_of(old, new):
    """`new` without the members that were added since `old` was written."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: only_members_of(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [only_members_of(*pair) for pair in zip(old, new)]
    return new


def without(events, *members):
    return [{name: event[name] for name in event if name not in members} for event in events]


def releases_with(name):
    return sorted(path.parent.name for path in SAMPLES.glob(f"*/{name}"))


def needs(name):
    return pytest.mark.parametrize("samples", releases_with(name), indirect=True)


def fnv_1a(text):
    value = 0xcbf29ce484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001b3 % 2 ** 64
    return value


@pytest.fixture(params=releases_with("state"))
def samples(request):
    return SAMPLES / request.param


@pytest.fixture
def stored_events(samples):
    return [event for name in ("history.old.jsonl", "history.jsonl")
            for event in read_json_lines(samples / "state" / name)[1:]]


@pytest.fixture
def installed(samples, new_machine, new_daemon):
    """Today's daemon, not yet started, with the release's state folder. The GeForce sleeps."""
    daemon = new_daemon(new_machine(Workstation))
    daemon.state_dir.mkdir(mode=0o700)
    for path in (samples / "state").iterdir():
        shutil.copyfile(path, daemon.state_dir / path.name)
    return daemon


@pytest.fixture
def upgraded(installed):
    return installed.start("--interval", "1h")


def test_every_stored_event_is_served_unchanged(upgraded, stored_events):
    assert {event["type"] for event in stored_events} >= STORED_EVENT_TYPES
    watcher = upgraded.subscribe(since=0, stream=stored_events[0]["stream"])
    for served in [watcher.event() for _ in stored_events], upgraded.json_lines("history"):
        assert only_members_of(stored_events, served[:len(stored_events)]) == stored_events


def test_the_stream_goes_on_with_no_false_event(upgraded, stored_events):
    last = stored_events[-1]
    upgraded.call("refresh")
    added = upgraded.restart().call("history", since=last["seq"])["events"]
    assert [(event["type"], event["stream"], event["seq"]) for event in added] == [
        ("resume", last["stream"], last["seq"] + 1), ("resume", last["stream"], last["seq"] + 2)]
    assert upgraded.call("status")["history"]["error"] is None


def test_cached_facts_and_measurements_are_served_without_waking_the_gpu(upgraded, samples):
    machine = upgraded.machine
    released = json.loads((samples / "last-state.json").read_text())
    expected = {gpu["id"]: {name: gpu[name] for name in CACHED_MEMBERS} for gpu in released["gpus"]}
    del expected[machine.integrated.id]
    geforce = expected[machine.discrete.id]
    assert geforce["state"] == "asleep" and geforce["cuda"] and geforce["opencl"]
    assert len(geforce["measured"]) == 2
    assert all(uuid in json.dumps(expected[machine.h100.id]) for uuid in PARTITIONS)

    for _ in "the release's cache", "the cache as it is written today":
        state = upgraded.state()
        assert only_members_of(expected, {gpu["id"]: gpu for gpu in state["gpus"]}) == expected
        for runtime in released["runtimes"]:
            devices = runtime["devices"]
            assert only_members_of(devices, upgraded.runtime(runtime["name"])["devices"]) == devices
        upgraded.restart()
    assert machine.vendors.log("cuda") == machine.vendors.log("nvidia") == []


def test_a_recording_plays_the_same_events(samples, start):
    daemon = start(None, "--replay", samples / "recording.jsonl")
    daemon.call("finished")
    expected = without(read_json_lines(samples / "replayed.jsonl"), "stream", "time", "cause")
    assert len(expected) >= 8
    assert only_members_of(expected, daemon.call("history")["events"]) == expected


@needs("timeline.json")
def test_wakes_jobs_and_battery_readings_add_up_as_they_did(upgraded, samples):
    released = json.loads((samples / "timeline.json").read_text())["gpus"]
    _, geforce, h100, _ = upgraded.call("timeline")["gpus"]
    for name in "wakes", "woken_by", "battery_watts_awake", "battery_watts_asleep":
        assert released[1][name] and only_members_of(released[1][name], geforce[name]) \
            == released[1][name]
    assert "game" in [each["name"] for each in geforce["kept_awake_by"]]
    assert h100["busy_ms"] == released[2]["busy_ms"] > 0


@needs("bug-report.jsonl")
def test_a_bug_report_replays_to_what_it_showed(samples, new_machine, new_daemon):
    path = samples / "bug-report.jsonl"
    showed, = (line["showed"] for line in read_json_lines(path) if "showed" in line)
    replayed = new_daemon(new_machine()).json("replay", path)
    assert only_members_of(showed, replayed) == showed
    assert len(replayed["gpus"][1]["measured"]) == 2


@needs("killed")
@pytest.mark.parametrize("rebooted", [False, True], ids=["same-boot", "rebooted"])
@pytest.mark.parametrize("ending, lost", [("killed", 0), ("stalled-disk", 0), ("full-disk", 2)])
def test_a_run_that_ended_badly_loses_nothing_silently(installed, samples, stored_events, start,
                                                       ending, lost, rebooted):
    daemon, other = installed, start(installed.machine)
    other.stop()
    booted_ms = json.loads((other.state_dir / "cache.json").read_text())["booted_ms"]
    beside_socket = daemon.folder / f"socket.change-{fnv_1a(str(daemon.state_dir)):016x}"
    for path in set((samples / ending).iterdir()) - {samples / ending / "seen.jsonl"}:
        text = re.sub(r'"booted_ms":\d+', f'"booted_ms":{booted_ms - 3_600_000 * rebooted}',
                      re.sub(r',"checksum":"\w+"', "", path.read_text()))
        (beside_socket if path.name == "beside-socket" else daemon.state_dir / path.name) \
            .write_text(text)
    seen = read_json_lines(samples / ending / "seen.jsonl")
    if seen[-1]["type"] == "wake":
        daemon.machine.discrete.wake()

    served = history(daemon.start("--interval", "1h").restart())
    old = [event for event in served if event["seq"] <= seen[-1]["seq"]]
    expected = stored_events + [old[len(stored_events)]] + seen[:len(seen) - lost]
    assert only_members_of(expected, old) == expected
    new = served[len(old):]
    assert {event["type"] for event in new} & {"wake", "sleep"} == set()
    assert (seqs(new)[0] == seen[-1]["seq"] + 1) != rebooted
    assert (new[0]["stream"] == seen[-1]["stream"]) != (rebooted or lost > 0)
    assert bool(daemon.call("history", since=old[-1]["seq"])["gaps"]) == (rebooted or lost > 0)
    assert len(daemon.gpu(daemon.machine.discrete)["measured"]) == 2
    until(lambda: not beside_socket.exists() and not list(daemon.state_dir.glob("sent-*")))


@needs("members.txt")
def test_every_released_json_member_is_still_there_with_its_type(upgraded, samples):
    today = set(all_member_types(upgraded))
    members = {line.rpartition(" ")[0] for line in today}

    def is_kept(line):
        member, _, type = line.rpartition(" ")
        return line in today or (type == "null" and member in members)  # it may be known by now

    assert [line for line in (samples / "members.txt").read_text().splitlines()
            if not is_kept(line)] == []
