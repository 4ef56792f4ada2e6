"""Wakes that the kernel's trace explains, on a fake tracefs. tests/kernel has the real one."""
import os
import time

import pytest
from harness import until

SETTINGS = ["buffer_size_kb", "buffer_percent", "trace_clock", "events/rpm/rpm_status/filter",
            "events/rpm/rpm_status/enable"]


class Trace:
    """The card comes after the daemon, whose pid is in the name of root's instance."""

    def __init__(self, laptop, start):
        laptop.discrete.remove()
        self.daemon = start(laptop, "--interval", "1h")
        name = f"whichgpu-{self.daemon.pid}" if os.geteuid() == 0 else "whichgpu"
        for file in SETTINGS:
            laptop.write(f"/sys/kernel/tracing/instances/{name}/{file}", "")
        pipe = laptop.path(f"/sys/kernel/tracing/instances/{name}/trace_pipe")
        os.mkfifo(pipe)
        self.pipe = os.open(pipe, os.O_RDWR)
        with laptop.at_once():
            self.card = laptop.add_gpu("0000:01:00.0", "1002:7480", "amdgpu",
                                       behind=["0000:00:01.0"])
            self.card.sleep()
        self.watcher = self.daemon.subscribe(types=["wake", "sleep"])
        self.watcher.call("refresh")
        self.daemon.call("who")

    def write(self, name, thread, device=None, ago=0):
        line = (f"{name:>16}-{thread:<7} [001] d..1. {time.monotonic() - ago:12.6f}: "
                f"rpm_status: {device or self.card.id} status=RPM_RESUMING\n")
        os.write(self.pipe, line.encode())

    def change(self, type):
        getattr(self.card, type)()
        self.watcher.call("refresh")
        return self.watcher.event(type)


@pytest.fixture
def trace(laptop, start):
    trace = Trace(laptop, start)
    yield trace
    trace.daemon.stop()
    os.close(trace.pipe)


def test_the_traced_holder_wins_over_an_opener(laptop, trace, program):
    worker = program(laptop, "worker", trace.card)
    trace.daemon.call("who")
    trace.change("wake")
    trace.change("sleep")
    program(laptop, "bystander", trace.card)
    trace.write("worker", worker.pid)
    wake = trace.change("wake")
    assert (wake["process"]["pid"], wake["cause"]) == (
        worker.pid, f"worker (pid {worker.pid}) woke it")


def test_a_thread_stands_for_its_process(laptop, trace, program):
    game = program(laptop, "game")
    laptop.write("/proc/4000000/status", f"Tgid:\t{game.pid}\nKthread:\t0")
    trace.write("render", 4000000)
    assert trace.change("wake")["process"]["name"] == "game"


@pytest.mark.parametrize("name", ["smi", "a-1 [002] b", "two\nlines"])
def test_a_waker_that_has_ended_keeps_its_name(trace, name):
    trace.write(name, 4000000)
    process = trace.change("wake")["process"]
    assert (process["pid"], process["name"]) == (4000000, name.split("\n")[-1])


def test_a_kernel_thread_clears_every_process(laptop, trace, program):
    program(laptop, "bystander", trace.card)
    laptop.write("/proc/4000000/status", "Tgid:\t4000000\nKthread:\t1")
    laptop.write("/proc/4000000/comm", "irq/9-acpi")
    trace.write("irq/9-acpi", 4000000)
    wake = trace.change("wake")
    assert (wake.get("process"), wake["cause"]) == (None, "the kernel or the firmware woke it")


def test_other_devices_and_old_lines_blame_nobody(trace):
    trace.write("disk", 4000000, device="0000:02:00.0")
    trace.write("old", 4000001, ago=60)
    os.write(trace.pipe, b"CPU:0 [LOST 3 EVENTS]\n")
    assert trace.change("wake").get("process") is None


def test_a_wake_and_the_open_that_made_it_count_once(laptop, trace, program):
    smi = program(laptop, "smi")
    trace.write("smi", smi.pid, ago=0.5)
    until(lambda: trace.daemon.call("who").get("openers"))
    smi.open(trace.card)
    [opener] = until(lambda: (who := trace.daemon.call("who"))["processes"] and who["openers"])
    assert opener["count"] == 1
