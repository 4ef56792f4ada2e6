"""A fault lasts until a reset, a boot or a clearing, and each change of health is one event."""
import itertools
import os

import pytest
from harness import RpcError, until
from harness.jobs import Nvidia

NEEDS_RESET = "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"


@pytest.fixture
def nvidia(server):
    return Nvidia(server, server.chips)


class KernelLog:
    """A pipe that gives each new reader all lines again, as /dev/kmsg does."""

    def __init__(self, machine):
        os.mkfifo(machine.path("/dev/kmsg"))
        self._fd = os.open(machine.path("/dev/kmsg"), os.O_RDWR)
        self._lines, self._numbers = [], itertools.count()

    def add(self, text):
        self._lines.append(f"4,{next(self._numbers)},1000,-;{text}\n SUBSYSTEM=pci\n".encode())
        os.write(self._fd, self._lines[-1])

    def xid(self, card, text):
        self.add(f"NVRM: Xid (PCI:{card.id[:-2]}): {text}")

    def rewind(self):
        os.write(self._fd, b"".join(self._lines))

    def close(self):
        os.close(self._fd)


@pytest.fixture
def log(server):
    log = KernelLog(server)
    yield log
    log.close()


def healths(daemon):
    return [gpu["health"] for gpu in daemon.call("jobs")["gpus"][1:]]


def told(daemon, type="health"):
    return [event["to"] for event in daemon.call("history", types=[type])["events"]]


def fail(daemon, nvidia, card, **facts):
    program = nvidia.open_all("train")
    assert healths(daemon) == ["ok", "ok"]
    nvidia.set(card, **facts)
    until(lambda: told(daemon) == ["failed"])
    program.exit()


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_an_xid_outlasts_restarts_and_refreshes_until_it_is_cleared(server, nvidia, start, end):
    bad, good = server.cards
    daemon = start(server)
    fail(daemon, nvidia, bad, xids=[119])
    getattr(daemon, end)()
    daemon.start(probed=False)
    assert daemon.gpu(bad)["health"] == "failed"
    daemon.run("refresh", "--wake")
    assert healths(daemon) == ["failed", "ok"]
    assert (told(daemon), told(daemon, "switch")) == (["failed"], [good.id])

    assert daemon.json("cordon", "--clear", bad.id)["health"] == "ok"
    getattr(daemon, end)()
    assert healths(daemon.start()) == ["ok", "ok"]
    assert (told(daemon), told(daemon, "switch")) == (["failed", "ok"], [good.id, bad.id])
    assert daemon.log.count(f"health of {bad.id}") == 2 and "failed: Xid 119" in daemon.log


@pytest.mark.parametrize("boots", [False, True])
def test_a_fault_that_lasts_is_told_once_and_so_is_its_end(server, nvidia, start, boots):
    bad, good = server.cards
    daemon = start(server)
    fail(daemon, nvidia, bad, error=15)
    for error, expected in (15, ["failed"]), (0, ["failed", "ok"]):
        daemon.stop()
        nvidia.set(bad, error=error)
        if boots:
            server.boot()
        assert healths(daemon.start())[0] == expected[-1] and told(daemon) == expected
    assert told(daemon, "switch") == [good.id, bad.id]


def test_a_boot_ends_an_xid(server, nvidia, start):
    daemon = start(server)
    fail(daemon, nvidia, server.cards[0], xids=[79])
    daemon.stop()
    server.boot()
    assert healths(daemon.start()) == ["ok", "ok"] and told(daemon) == ["failed", "ok"]


def test_a_wedged_card_stays_so_until_a_boot(machine, start):
    card = machine.add_gpu("0000:03:00.0", "8086:e20b", "xe")
    daemon = start(machine)
    machine.uevent("change", card.path / "drm" / card.card, WEDGED="bus-reset")
    until(lambda: told(daemon))
    assert daemon.restart().gpu(card)["health"] == "failed"
    machine.boot()
    assert daemon.restart().gpu(card)["health"] == "ok" and told(daemon) == ["failed", "ok"]


def test_a_reset_ends_the_xid_for_which_the_driver_asked_for_it(server, nvidia, start):
    card = server.cards[0]
    daemon = start(server)
    fail(daemon, nvidia, card, xids=[95], recovery_action=1)
    nvidia.set(card, recovery_action=0)
    until(lambda: healths(daemon) == ["ok", "ok"])
    assert told(daemon)[-1] == "ok"


def test_clearing_does_not_hide_a_fault_that_is_still_there(server, nvidia, start):
    card = server.cards[0]
    nvidia.set(card, recovery_action=1)
    daemon = start(server)
    assert "still" in daemon.run("cordon", "--clear", card.id).stdout
    assert healths(daemon.restart()) == ["failed", "ok"] and told(daemon) == ["failed"]


def test_the_kernels_log_tells_of_an_xid_while_no_sampler_runs(server, nvidia, log, start):
    bad, good = server.cards
    daemon = start(server)
    until(lambda: daemon.gpu(bad)["health"] == "ok" and not nvidia.is_sampled())
    log.xid(good, "13, pid=7, name=a): 79, Graphics Exception")
    log.add(f"traps: NVRM: Xid (PCI:{good.id[:-2]}): 79, general protection fault")
    log.xid(bad, "119, pid=7, name=train, Timeout after 6s of waiting for RPC response")
    until(lambda: told(daemon))
    assert healths(daemon) == ["failed", "ok"]

    daemon.run("cordon", "--clear", bad.id)
    daemon.stop()
    log.rewind()
    log.add(f"NVRM: Xid (PCI:{good.id[:-2]} GPU-I:01): 94, Contained: SM (0x1)")
    assert healths(daemon.start()) == ["ok", "degraded"]
    assert told(daemon) == ["failed", "ok", "degraded"]


def test_an_xid_in_the_log_is_over_if_a_reset_or_a_new_driver_followed(server, nvidia, log, start):
    reloaded, reset = server.cards
    log.xid(reloaded, "79, GPU has fallen off the bus.")
    log.add("NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.95.05")
    log.xid(reset, "120, GSP task exception")
    log.xid(reset, NEEDS_RESET)
    nvidia.set(reset, recovery_action=0)
    assert healths(start(server)) == ["ok", "ok"]


def test_a_cordoned_card_gets_no_job_and_can_be_drained(server, nvidia, start, new_daemon):
    card, other = server.cards
    job = nvidia.start_job(card)
    daemon = start(server)
    daemon.run("cordon", card.id, "--reason", "noisy\x1b[2J fan")
    daemon.run("cordon", card.id)
    since = daemon.gpu(card)["cordoned"]["since"]
    daemon.kill()
    server.boot()
    gpu = daemon.start().gpu(card)
    assert not gpu["usable"] and gpu["cordoned"] == {"reason": "noisy\x1b[2J fan", "since": since}
    for command in ["list"], ["show", card.id], ["history"]:
        text = daemon.run(*command).stdout
        assert "noisy" in text and "\x1b" not in text
    assert "cordoned" in daemon.run("run", "--gpu", card.id, "true", status=125).stderr
    assert "CUDA_VISIBLE_DEVICES=1" in daemon.run("env", "--index").stdout.replace("'", "")
    assert f'whichgpu_gpu_cordoned{{gpu="{card.id}"}} 1' in daemon.run("metrics").stdout
    replayed = new_daemon().json("replay", "-", input=daemon.run("report").stdout)
    assert replayed["gpus"][1]["cordoned"]

    nvidia.end_job(card, job)
    daemon.run("wait", f"idle={card.id}")
    assert daemon.json("cordon", "--clear", card.id)["usable"]
    assert [bool(to) for to in told(daemon, "cordon")] == [True, False]
    daemon.kill()
    assert daemon.start().gpu(card)["cordoned"] is None


def test_a_cordon_needs_one_gpu_and_a_short_reason(server, start):
    card = server.cards[0]
    daemon = start(server)
    for words in ([], ["nvidia"], [card.id, "--clear", "--reason=x"],
                  [card.id, "--reason", 257 * "x"]):
        daemon.run("cordon", *words, status=2)
    for params in {}, {"gpu": "nvidia"}, {"gpu": card.id, "reason": 257 * "x"}:
        with pytest.raises(RpcError):
            daemon.call("cordon", **params)
    assert told(daemon, "cordon") == []
