"""What happens around a probe: the last check for sleep, the rate limit, upgrades and orphans."""
import ctypes
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest

import harness.daemon
from fakes.vendors import MESA_INTEL
from harness import BUILD, Audit, until
from harness.jobs import Nvidia
from stress import is_alive


class Prefix:
    """A copy of the programs, in which shell commands can run before probe-cuda does."""

    def __init__(self, folder):
        self.folder = folder
        for part in "bin", "libexec":
            shutil.copytree(BUILD / part, folder / part)

    def before_probe(self, commands):
        probe = self.folder / "libexec/whichgpu/probe-cuda"
        probe.unlink()
        probe.write_text(f'#!/bin/sh\ncd {self.folder.parent}\n{commands}\n'
                         f'exec {BUILD}/libexec/whichgpu/probe-cuda "$@"\n')
        probe.chmod(0o755)

    def file(self, name):
        """One of the folder that those commands run in."""
        return self.folder.parent / name

    def words(self, name):
        return self.file(name).read_text().split() if self.file(name).exists() else []


@pytest.fixture
def prefix(new_folder, monkeypatch):
    prefix = Prefix(new_folder() / "prefix")
    monkeypatch.setattr(harness.daemon, "WHICHGPUD", prefix.folder / "bin/whichgpud")
    return prefix


def probes(machine):
    return len(machine.vendors.log("cuda", "init"))


def test_a_gpu_that_falls_asleep_while_its_probe_starts_is_left_asleep(laptop, prefix, start):
    prefix.before_probe("echo x >>started; until [ -e gate ]; do sleep 0.01; done")
    laptop.vendors.cuda([laptop.chip])
    laptop.discrete.wake()
    daemon = start(laptop, "--interval", "1h", probed=False)
    watcher = daemon.subscribe()
    until(lambda: prefix.words("started"))
    laptop.discrete.sleep()
    prefix.file("gate").touch()

    assert daemon.call("state", wait=True)["runtimes"][0]["status"] == "deferred"
    assert not laptop.vendors.log()
    assert [event["type"] for event in watcher.events()] == ["sleep"]

    laptop.discrete.wake()
    laptop.uevent()
    until(lambda: daemon.runtime("CUDA")["status"] == "ok")


def has_landlock():
    create_ruleset, ask_version = 444, 1  # the same on every processor
    return ctypes.CDLL(None).syscall(create_ruleset, None, 0, ask_version) > 0


def test_intels_opencl_answers_without_opening_the_card_that_sleeps(laptop, start):
    """It opens every render node before it asks whose that is."""
    nodes = {gpu.id: f"/dev/dri/{gpu.render}" for gpu in laptop.gpus.values()}
    laptop.vendors.opencl("intel", [MESA_INTEL.at(laptop.integrated.id)],
                          opens=[laptop.path(node) for node in nodes.values()])
    with Audit(laptop) as audit:
        daemon = start(laptop)
        opened = audit.take()
    assert nodes[laptop.discrete.id] not in opened
    if has_landlock():
        assert daemon.runtime("intel")["status"] == "ok" and nodes[laptop.integrated.id] in opened
    else:
        assert daemon.runtime("intel")["status"] == "deferred"


def test_after_a_change_of_charger_the_probe_waits_for_a_job(laptop, start):
    nvidia = Nvidia(laptop, [laptop.chip])
    laptop.discrete.wake()
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["power"])
    laptop.set_power("ac")
    watcher.event()
    assert daemon.call("state", wait=True)["runtimes"][0]["status"] == "deferred"
    assert probes(laptop) == 1
    nvidia.start_job(laptop.discrete)
    until(lambda: daemon.runtime("CUDA")["status"] == "ok" and probes(laptop) == 2)


def test_a_probe_that_cannot_tell_whether_the_gpu_sleeps_says_so(laptop, prefix, start):
    prefix.before_probe('set -- "$1" /bin/sh')
    laptop.vendors.cuda([laptop.chip])
    laptop.discrete.wake()
    daemon = start(laptop, "--probe-timeout", "500ms")
    until(lambda: "awake" in (daemon.runtime("CUDA")["error"] or ""))
    assert not laptop.vendors.log()


def test_a_probe_that_lacks_descriptors_is_tried_again_and_blames_no_driver(server, start):
    server.vendors.cuda(server.chips)
    daemon = start(server, "--interval", "1h")
    watcher = daemon.subscribe()
    used = {int(path.name) for path in Path(f"/proc/{daemon.pid}/fd").iterdir()}
    free = [number for number in range(max(used) + 4) if number not in used]
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)

    # That is enough for a scan, but not for a probe's two pipes.
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (free[2] + 1, limits[1]))
    watcher.request("refresh")
    watcher.call("refresh", apis=[])
    watcher.call("refresh", apis=[])
    assert probes(server) == 1
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)
    assert watcher.receive()["result"]["runtimes"][0]["status"] == "ok"
    assert probes(server) == 2 and watcher.events() == []


@pytest.mark.parametrize("cause, burst", [("refresh", 10), ("charger", 5)])
def test_probes_have_a_rate_limit(server, start, cause, burst):
    server.vendors.cuda(server.chips)
    server.set_power("ac")
    began = time.monotonic()
    daemon = start(server)
    watcher = daemon.subscribe(types=["power"])
    while probes(server) < burst + 3:
        if cause == "refresh":
            daemon.call("refresh")
        else:
            server.set_power("ac" if daemon.state()["power"]["source"] != "ac" else "battery")
            watcher.event()
    assert time.monotonic() - began >= 2
    assert daemon.run("pick", "--api", "cuda").stdout


@pytest.mark.parametrize("replaced", ["the daemon's file", "the whole prefix"])
def test_after_an_upgrade_the_daemon_runs_its_own_prefixs_helpers(server, prefix, start, replaced):
    server.vendors.cuda(server.chips)
    daemon = start(server)
    if replaced == "the whole prefix":
        old = prefix.folder.rename(prefix.file("old"))
        Prefix(prefix.folder)
        shutil.rmtree(old)
    else:
        draft = shutil.copy(BUILD / "bin/whichgpud", prefix.file("draft"))
        draft.replace(prefix.folder / "bin/whichgpud")
    prefix.before_probe("echo x >>ran")
    assert daemon.call("refresh")["runtimes"][0]["status"] == "ok"
    assert prefix.words("ran")


def are_reaped(pids):
    return not any(Path(f"/proc/{pid}").exists() for pid in pids)


# Each leaves the session, and has a child of its own that does so too.
DETACHED = """setsid sh -c 'setsid sleep 600 & echo $$ $! >>children; wait' 3>&- &
until [ -s children ]; do sleep 0.01; done"""
# The subshell ends only once they have started, since the daemon may end an orphan at any time.
ORPHANED = f"({DETACHED})"

needs_child_lists = pytest.mark.skipif(not Path("/proc/thread-self/children").exists(),
                                       reason="this kernel does not list a process's children")


@needs_child_lists
@pytest.mark.parametrize("fault", [None, "crash", "hang"])
@pytest.mark.parametrize("commands", [DETACHED, ORPHANED], ids=["child", "orphan"])
def test_detached_children_end_with_their_probe(server, prefix, start, fault, commands):
    prefix.before_probe(commands)
    server.vendors.cuda(server.chips, fault=fault)
    start(server, "--probe-timeout", "1s" if fault == "hang" else "1h", probed=False)
    first = until(lambda: prefix.words("children"))[:2]
    until(lambda: are_reaped(first))


@needs_child_lists
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_detached_children_do_not_outlive_the_daemon(server, prefix, start, number):
    prefix.before_probe(DETACHED)
    server.vendors.cuda(server.chips, fault="hang")
    daemon = start(server, "--probe-timeout", "1h", probed=False)
    until(lambda: probes(server))
    daemon.process.send_signal(number)
    daemon.wait()
    until(lambda: not any(map(is_alive, prefix.words("children"))))


def test_a_child_that_the_daemon_inherited_is_left_alone_and_then_reaped(server, prefix, start):
    program = prefix.folder / "bin/whichgpud"
    program.unlink()
    program.write_text(f'#!/bin/sh\n(until [ -e {prefix.file("gate")} ]; do sleep 0.01; done\n'
                       f'echo x >{prefix.file("survived")}) &\necho $! >{prefix.file("child")}\n'
                       f'exec {BUILD}/bin/whichgpud "$@"\n')
    program.chmod(0o755)
    server.vendors.cuda(server.chips)
    try:
        start(server).call("refresh")
    finally:
        prefix.file("gate").touch()
    until(lambda: prefix.words("survived"))
    until(lambda: are_reaped(prefix.words("child")))


@needs_child_lists
def test_an_orphan_that_ends_while_its_probe_runs_is_reaped(server, prefix, start):
    prefix.before_probe("(sh -c 'until [ -e gate ]; do sleep 0.01; done' & echo $! >pid)\n"
                        "mv pid orphan")
    server.vendors.cuda(server.chips, fault="hang")
    start(server, "--probe-timeout", "1h", probed=False).call("status")
    orphan = until(lambda: prefix.words("orphan"))
    prefix.file("gate").touch()
    until(lambda: are_reaped(orphan))


@needs_child_lists
def test_a_modinfo_that_hangs_is_killed_and_reaped_with_its_children(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:2330")
    pids = machine.path("/modinfo-pids")
    machine.write("/bin/modinfo", f"#!/bin/sh\nsleep 600 &\necho $PPID $$ $! >{pids}\nwait")
    machine.path("/bin/modinfo").chmod(0o755)
    assert start(machine).call("inspect")["modinfo_failed"]
    assert len(pids.read_text().split()) == 3
    until(lambda: are_reaped(pids.read_text().split()))
