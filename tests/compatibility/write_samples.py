"""
Saves what a release stores and answers, for test_release.py. From tests/, with a build of it:

    WHICHGPU_BUILD=BUILD python3 -m compatibility.write_samples compatibility/samples/VERSION

Samples of an earlier release are never written again or edited. samples/README.md lists the files.
"""
import contextlib
import json
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

from compatibility.workstation import Workstation, all_member_types
from fakes.vendors import H100
from harness import Daemon, replace, until
from harness.client import read_line
from harness.compute import measure
from harness.history import flip
from stress.obstacles import Hang


def apply(daemon, *changes):
    for change in changes:
        with daemon.machine.at_once():
            change()
        daemon.call("refresh")


def use_the_geforce(daemon):
    machine = daemon.machine
    card = machine.discrete
    holder = card.hold("blender", command=["blender", "-b"], uid=1000)
    apply(daemon, card.wake, lambda: machine.set_power("ac"), lambda: card.connect("HDMI-A-1"),
          lambda: machine.integrated.disconnect("eDP-1"),
          lambda: machine.integrated.connect("eDP-1"), lambda: card.disconnect("HDMI-A-1"))
    holder.exit()


def change_drivers_and_cards(daemon):
    machine = daemon.machine
    faster = machine.chip.with_cuda(clock_mhz=2100)
    apply(daemon, lambda: machine.add_gpu("0000:30:00.0", "1002:73df"),
          lambda: machine.gpus["0000:30:00.0"].bind("amdgpu"),
          lambda: machine.gpus["0000:30:00.0"].remove(),
          lambda: machine.vendors.cuda(error=999),
          lambda: machine.vendors.cuda([*machine.partitions, machine.chip]),
          lambda: machine.vendors.cuda([*machine.partitions, faster]))


def work_on_battery(daemon):
    """A game and a chat program hold the GeForce, and then a CUDA job runs on the H100."""
    machine, watcher = daemon.machine, daemon.subscribe()
    card = machine.discrete
    machine.set_supply("BAT0", status="Discharging", power_now=6_500_000)
    time.sleep(1)
    with machine.at_once():
        game = card.hold("game", uid=1000)
        card.wake()
        machine.set_supply("BAT0", power_now=21_000_000)
    watcher.event("wake")
    time.sleep(1)
    chat = card.hold("chat", uid=1001)
    time.sleep(1)
    game.exit()
    time.sleep(0.5)
    with machine.at_once():
        chat.exit()
        card.sleep()
        machine.set_supply("BAT0", power_now=6_500_000)
    until(lambda: watcher.event()["type"] == "sleep")

    card.keep_awake()  # else NVML is not asked
    h100 = H100.at(machine.h100.id)
    with machine.at_once():
        job = machine.h100.hold("train", uid=1000)
        job.open_file("/dev/nvidia-uvm")
        machine.vendors.nvml([h100.with_nvml(utilization_percent=97, processes=[
            dict(pid=job.pid, memory_bytes=1 << 30, utilization_percent=97)]), machine.chip])
    until(lambda: watcher.event()["type"] == "busy")
    with machine.at_once():
        machine.vendors.nvml([h100, machine.chip])
        job.exit()
    until(lambda: watcher.event()["type"] == "idle")
    card.sleep()
    until(lambda: watcher.event()["type"] == "sleep")


def end_badly(daemon, hang, samples):
    """Each ending starts from the state folder of the stop, and keeps the files that differ."""
    machine = daemon.machine

    @contextlib.contextmanager
    def ending(name):
        shutil.rmtree(daemon.state_dir)
        shutil.copytree(samples / "state", daemon.state_dir)
        machine.discrete.sleep()
        watcher = daemon.start("--interval", "50ms").subscribe()
        seen = flip(machine, watcher)
        time.sleep(0.5)
        yield watcher, seen
        for path in [*daemon.state_dir.iterdir(), *daemon.folder.glob("socket.change-*")]:
            stopped = samples / "state" / path.name
            if path.name != "lock" and (not stopped.exists()
                                        or stopped.read_text() != path.read_text()):
                replace(samples / name / path.name.partition("change-")[0].replace(
                    "socket.", "beside-socket"), path.read_text())
            if path.parent == daemon.folder:
                path.unlink()
        replace(samples / name / "seen.jsonl", "".join(json.dumps(each) + "\n" for each in seen))

    with ending("killed") as (watcher, seen):
        with machine.at_once():
            game = machine.discrete.hold("game", uid=1000)
            machine.discrete.wake()
        seen.append(watcher.event("wake"))
        time.sleep(0.5)
        daemon.kill()
    game.exit()
    with ending("full-disk") as (watcher, seen):
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, 0))
        seen += flip(machine, watcher)
        daemon.stop()
    with ending("stalled-disk") as (watcher, seen), hang.on(daemon.state_dir):
        seen += flip(machine, watcher)
        daemon.kill()


def write(daemon, samples):
    machine, hang = daemon.machine, Hang(daemon.machine)
    work_on_battery(daemon.start())
    use_the_geforce(daemon.restart("--interval", "1h"))
    # The daemon does the same after 100,000 events, which are too many to keep as a sample.
    daemon.stop()
    (daemon.state_dir / "history.jsonl").rename(daemon.state_dir / "history.old.jsonl")

    recorder = daemon.start().spawn("record")
    recording = read_line(recorder) + "\n"
    change_drivers_and_cards(daemon)
    measure(daemon, machine.discrete.id, 1.5e13, 2.3e11)
    measure(daemon, machine.discrete.id, 1.4e13, api="opencl", runtime="nvidia")
    measure(daemon, "opencl:cpu:0", 2e10, 1e10, api="opencl", runtime="cpu")
    apply(daemon, lambda: machine.set_power("battery"))
    watcher = daemon.subscribe()
    machine.discrete.sleep()
    machine.uevent()
    watcher.event("sleep")
    recorder.send_signal(signal.SIGINT)
    recording += recorder.communicate()[0]
    state, timeline = daemon.state(), daemon.call("timeline")
    bug_report = daemon.run("report").stdout
    daemon.stop()

    def save(name, text):
        replace(samples / name, text)

    for name in "cache.json", "history.jsonl", "history.old.jsonl", "battery.jsonl":
        save(f"state/{name}", (daemon.state_dir / name).read_text())
    save("last-state.json", json.dumps(state) + "\n")
    save("timeline.json", json.dumps(timeline) + "\n")
    save("recording.jsonl", recording)
    save("bug-report.jsonl", bug_report)
    end_badly(daemon, hang, samples)
    save("members.txt", "\n".join(all_member_types(daemon.start())) + "\n")
    save("replayed.jsonl", daemon.run("replay", "--json", samples / "recording.jsonl").stdout)


def main():
    folder = Path("/tmp/whichgpu-samples")  # the cache names the fake libraries in it
    folder.mkdir()
    try:
        with contextlib.closing(Daemon(folder, Workstation(folder / "machine"))) as daemon:
            write(daemon, Path(sys.argv[1]).resolve())
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
