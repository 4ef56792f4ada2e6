"""
Each system call of a scan, a probe's start and a store fails in turn, once and then persistently,
and blocks. There must be no false event, no probe of a sleeping GPU, no event lost without a gap,
and recovery without help.
"""
import contextlib
import itertools
import shutil
from errno import EACCES, EAGAIN, EINTR, EIO, EMFILE, ENOMEM, ENOSPC

import pytest

from faults import Fault, Injector
from harness import WHICHGPUD, until
from stress import sized

READ_ERRORS = [EIO, ENOMEM, EMFILE, EACCES, EINTR]
WRITE_ERRORS = [EIO, ENOSPC, EMFILE, EACCES, EINTR]
START_ERRORS = [EAGAIN, ENOMEM, EMFILE]
STARTING = ("socketpair", "pipe2", "fork", "execvp")
MAY_ALWAYS_FAIL = ("power_supply", "acpi", "asus", ".ids", "hwdb", "unique_id", "mem_info")
PERSISTENT = 6  # failures in a row, which last through several scans
WAYS = pytest.mark.parametrize("way", ["once", "persistently", "blocked"])


def every_fault(calls, way, errors):
    """The short run gives each call one of the errors in turn, and fails its first two uses."""
    turns = itertools.cycle(errors)
    for call, count in sorted(calls.items()):
        for skip in range(min(count, sized(2 if way == "once" else 1, 8))):
            if way == "blocked":
                yield Fault(call, skip=skip)
                continue
            for error in sized([next(turns)], errors):
                yield Fault(call, error, skip, 1 if way == "once" else PERSISTENT)


def faults_of(calls, way, errors, most=400):
    """The short run takes an even sample if there are too many, and fewer under a sanitizer."""
    faults = list(every_fault(calls, way, errors))
    most = max(most // 10, 8) if b"libasan" in WHICHGPUD.read_bytes() else most
    return faults[::sized(-(-len(faults) // most), 1)]


def only(calls, wanted, *functions):
    """The wanted calls, which must include each of these functions."""
    calls = {call: count for call, count in calls.items() if wanted(call)}
    assert set(functions) <= {call.split()[0] for call in calls}
    return calls


@contextlib.contextmanager
def blaming(fault):
    try:
        yield
    except Exception as failure:
        raise AssertionError(f"when {fault}") from failure


def without(members, *names):
    return {name: value for name, value in members.items() if name not in names}


def facts(state):
    """What scans decide. Jobs come from the table of holders, which is filled in its own time."""
    return {**without(state, "stream", "seq"),
            "gpus": [without(gpu, "busy", "jobs") for gpu in state["gpus"]]}


class Rig:
    """A laptop with a sleeping card, and something of everything that a scan reads."""

    def __init__(self, laptop, daemon):
        self.laptop, self.daemon = laptop.install_libraries(), daemon
        laptop.add_gpu("0000:c4:00.0", "1002:15bf", "amdgpu", behind=["0000:00:08.1"],
                       files={"mem_info_vram_total": 1 << 29, "unique_id": "5eed"})
        laptop.write("/sys/kernel/debug/vgaswitcheroo/switch",
                     "0:IGD:+:Pwr:0000:00:02.0\n1:DIS: :Pwr:0000:01:00.0")
        laptop.write("/sys/devices/platform/asus-nb-wmi/gpu_mux_mode", 1)
        self.injector = Injector(laptop)
        self.plugged, self.seen = False, []

    def start(self):
        self.daemon.start("--interval", "10ms")
        self.watcher = self.daemon.subscribe(validate=False)

    def change(self):
        """Plugs a monitor in or out, and waits for exactly that event."""
        self.plugged = not self.plugged
        gpu = self.laptop.integrated
        gpu.set(f"drm/{gpu.card}/{gpu.card}-DP-1/status",
                "connected" if self.plugged else "disconnected")
        self.laptop.uevent()
        event = self.next_event()
        assert (event["type"], len(event["to"])) == ("display", 1 + self.plugged), event

    def next_event(self):
        """A `resume` is true whenever the machine that runs the test has held a scan up."""
        while True:
            self.seen.append(self.watcher.event())
            if self.seen[-1]["type"] != "resume":
                return self.seen[-1]

    def assert_quiet(self):
        events = self.watcher.events()
        self.seen += events
        assert [event for event in events if event["type"] != "resume"] == []
        assert self.laptop.vendors.log() == []

    def assert_answers(self):
        assert self.daemon.call("status")["pid"] == self.daemon.pid

    def assert_history_is_whole(self):
        def key(event):
            return event["stream"], event["seq"], event["type"], event["time"]

        stored = self.daemon.json_lines("history", "--count", 1_000_000)
        assert set(map(key, self.seen)) - set(map(key, stored)) == set()
        assert len({(event["stream"], event["seq"]) for event in stored}) == len(stored)

    def is_stored(self, call):
        return (str(self.daemon.state_dir) in call or f"{self.daemon.socket}.change" in call
                or ".sent-" in call or call.endswith(f"{self.daemon.folder}/."))

    def is_scanned(self, call):
        """The rest is the daemon's own set-up, without which it rightly refuses to start."""
        return any(word in call for word in ("/sys/", "/dev/dri", "/etc/", "/lib", "/vendors",
                                             "/usr/share/"))


@pytest.fixture
def rig(laptop, new_daemon, record_property):
    rig = Rig(laptop, new_daemon(laptop))
    yield rig
    print(f"{rig.injector.injected} faults injected")
    record_property("faults", rig.injector.injected)


@WAYS
def test_a_scan(rig, way):
    rig.start()
    calls = only(rig.injector.trace(rig.change), lambda call: not rig.is_stored(call),
                 *"open read opendir readdir getdents64 readlink realpath access stat".split())
    expected = {}
    for _ in range(2):
        rig.change()
        expected[rig.plugged] = facts(rig.watcher.call("state"))

    for fault in faults_of(calls, way, READ_ERRORS):
        with blaming(fault):
            is_on_the_loop = "/proc/uptime" in fault.call or str(rig.daemon.socket) in fault.call
            rig.injector.run(fault, rig.change, None if is_on_the_loop else rig.assert_answers)
            assert facts(rig.watcher.call("state")) == expected[rig.plugged]
            rig.assert_quiet()
    assert rig.injector.injected > 20


@pytest.mark.parametrize("way", ["once", "persistently"])
def test_the_first_scan(rig, way):
    """A file that is refused from the start is a sandbox's. It waits for no firmware or name."""
    def restart():
        rig.daemon.stop()
        rig.start()

    def is_always_needed(call):
        return rig.is_scanned(call) and "/libexec" not in call and (
            way == "once" or not any(word in call for word in MAY_ALWAYS_FAIL))

    rig.start()
    expected = facts(rig.watcher.state)
    calls = only(rig.injector.trace(restart), is_always_needed, "open", "opendir", "readlink")
    errors = READ_ERRORS if way == "once" else [EIO, ENOMEM, EMFILE, EINTR]
    for fault in faults_of(calls, way, errors, most=40):
        with blaming(fault):
            rig.daemon.stop()
            rig.injector.run(fault, rig.start)
            rig.assert_quiet()
            assert facts(rig.watcher.call("state")) == expected
    assert {event["type"] for event in rig.daemon.call("history")["events"]} == {"resume"}
    assert rig.injector.injected > 3


@WAYS
def test_a_store(rig, way):
    def change_twice():
        rig.change()
        rig.change()

    def change_and_stop():
        change_twice()
        rig.daemon.stop()

    rig.start()
    calls = only(rig.injector.trace(change_and_stop), rig.is_stored, "open", "write")
    for fault in faults_of(calls, way, WRITE_ERRORS, most=40):
        with blaming(fault):
            rig.start()
            rig.injector.run(fault, change_twice, rig.assert_answers)
            rig.change()
            until(lambda: not rig.watcher.call("status")["history"]["error"])
            rig.assert_quiet()
            rig.injector.run(fault, change_and_stop)
    rig.start()
    rig.assert_history_is_whole()
    assert rig.injector.injected > 3


@WAYS
def test_opening_the_state_folder(rig, way):
    rig.start()
    rig.change()
    rig.daemon.stop()
    calls = only(rig.injector.trace(rig.start), rig.is_stored, "open", "flock")
    for fault in faults_of(calls, way, READ_ERRORS, most=40):
        with blaming(fault):
            rig.daemon.stop()
            rig.injector.run(fault, rig.start)
            rig.change()
            rig.assert_quiet()
            rig.daemon.stop()
            rig.start()
            rig.assert_history_is_whole()
    assert rig.injector.injected > 3


@WAYS
def test_a_probes_start(rig, way):
    """The card wakes, so its deferred probes start. If that blocks, the card sleeps again."""
    card, vendors = rig.laptop.discrete, rig.laptop.vendors

    def start_afresh():
        card.sleep()
        vendors.clear_log()
        shutil.rmtree(rig.daemon.state_dir, ignore_errors=True)
        rig.start()

    def is_probed():
        gpu = rig.daemon.gpu(card)
        return gpu["cuda"] and gpu["opencl"]

    def wake_and_await_probes():
        card.wake()
        until(is_probed)

    start_afresh()
    calls = only(rig.injector.trace(wake_and_await_probes),
                 lambda call: call.startswith(STARTING), "fork", "execvp")
    for fault in faults_of(calls, way, START_ERRORS):
        with blaming(fault):
            rig.daemon.stop()
            start_afresh()
            if way == "blocked":
                with rig.injector.inject(fault):
                    card.wake()
                    until(lambda: rig.injector.hits)
                    card.set("power/runtime_status", "suspended")
                    vendors.clear_log()
                until(lambda: rig.daemon.gpu(card)["state"] == "asleep")
                rig.daemon.call("refresh")
                if not fault.skip and not fault.call.startswith("execvp"):  # else one has begun
                    assert vendors.log() == []
                wake_and_await_probes()
            else:
                with rig.injector.inject(fault):
                    card.wake()
                    until(lambda: rig.injector.hits >= min(fault.times, 3))
                until(is_probed)
            assert {event["type"] for event in rig.watcher.events()} <= {"wake", "sleep", "resume"}
    assert rig.injector.injected > 3
