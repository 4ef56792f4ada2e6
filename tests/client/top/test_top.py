"""whichgpu top, in a real terminal and without one."""
import contextlib
import re
import signal
import subprocess

import pytest

from harness import WHICHGPU, Audit, Server, until
from harness.client import in_terminal
from harness.terminal import Terminal


@pytest.fixture
def top(new_daemon):
    with contextlib.ExitStack() as terminals:
        yield lambda daemon, **options: terminals.enter_context(contextlib.closing(
            Terminal(daemon, WHICHGPU, "top", "--interval=100ms", **options)))


@pytest.mark.threads
def test_it_follows_a_wake_with_its_reason_process_and_event(laptop, start, top):
    laptop.write("/dev/nvidia-uvm", "")
    terminal = top(start(laptop))
    terminal.shows("display: it drives the built-in display eDP-1", "asleep", "···")
    with laptop.at_once():
        job = laptop.discrete.hold("blender", command=["blender", "scene.blend"])
        job.open_file("/dev/nvidia-uvm")
        laptop.discrete.wake()
    terminal.shows("awake for", f"process: blender (pid {job.pid})", "blender scene.blend",
                   "wake  ")


def test_the_graphs_follow_the_figures(machine, start, top):
    radeon = machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", displays=["DP-1"], files={
        "gpu_busy_percent": 0, "mem_info_vram_total": 8 << 30, "mem_info_vram_used": 2 << 30,
        "hwmon/hwmon0/power1_average": 45_000_000})
    terminal = top(start(machine))
    terminal.shows("load 0%", "memory 2 GiB/8 GiB", "power 45 W", "▁▁")
    radeon.set("gpu_busy_percent", 100)
    terminal.shows("load 100%", "▁█")


def test_eight_gpus_fit_80_by_24_and_any_other_size(new_machine, start, top):
    server = new_machine(Server, cards=8).install_libraries()
    for card in server.cards:
        card.hold("train")
    ids = list(server.gpus)
    terminal = top(start(server))
    screen = terminal.shows(*ids, "train")
    assert screen.count("setting:") == 8 and "more below" not in screen

    terminal.resize(160, 100)
    terminal.shows(*ids, "load ")
    terminal.resize(1, 1)
    terminal.resize(60, 6)
    assert ids[-1] not in terminal.shows("more below")
    terminal.press(*["Down"] * 9)
    terminal.shows(ids[-1])


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_it_quits_and_restores_the_terminal_even_if_the_daemon_is_frozen(laptop, start, top, key):
    daemon = start(laptop)
    terminal = top(daemon)
    terminal.shows("asleep")
    daemon.process.send_signal(signal.SIGSTOP)
    terminal.press(key)
    assert "asleep" not in terminal.shows("status 0")
    terminal.press("typed")
    terminal.shows("typed")


def test_it_waits_for_a_daemon_that_restarts(laptop, start, top):
    daemon = start(laptop)
    terminal = top(daemon)
    terminal.shows("asleep")
    daemon.stop()
    assert "asleep" not in terminal.shows("the daemon is not running")
    laptop.discrete.wake()
    daemon.start()
    terminal.shows("wake  ", "01:00.0  awake")


def test_without_utf_8_it_draws_in_ascii(laptop, start, top):
    assert top(start(laptop), env={"LANG": "C"}).shows("asleep", "...").isascii()


@pytest.mark.parametrize("state", ["sleep", "wake"])
def test_it_lets_the_card_sleep(laptop, start, top, state):
    getattr(laptop.discrete, state)()
    daemon = start(laptop.install_libraries())
    laptop.vendors.clear_log()
    with Audit(laptop) as audit:
        top(daemon).shows("hybrid")
        opened = []
        until(lambda: opened.extend(audit.take())
              or sum(path.endswith("01:00.0/class") for path in opened) >= 5)  # five frames
    assert [path for path in opened if path.startswith("/dev/") or "/hwmon" in path] == []
    assert laptop.vendors.log() == []


def test_without_a_terminal_it_prints_one_plain_frame(laptop, start):
    daemon = start(laptop)
    frame = daemon.run("top").stdout
    assert all(word in frame for word in (*laptop.gpus, daemon.gpu(laptop.discrete)["name"],
                                          "asleep", "eDP-1"))
    assert frame.replace("\n", "").isprintable()
    for name in "dumb", "no-such-terminal":
        assert in_terminal(daemon, "top", columns=200, env={"TERM": name, "NO_COLOR": 1}) == frame
    assert daemon.json("top").keys() == daemon.json("list", "--live").keys()
    assert "from 100ms" in daemon.run("top", "--interval=0", status=2).stderr


def test_the_client_itself_does_not_load_ncurses():
    assert "curses" not in subprocess.check_output(["ldd", WHICHGPU], text=True)


@pytest.fixture
def rendering(laptop, start):
    """A daemon that saw a program wake the card. The compositor has both GPUs open."""
    laptop.write("/dev/nvidia-uvm", "")
    laptop.integrated.hold("gnome-shell").open(laptop.discrete)
    daemon = start(laptop)
    daemon.call("who")
    with laptop.at_once():
        laptop.discrete.hold("blender-render").open_file("/dev/nvidia-uvm")
        laptop.discrete.wake()
    until(lambda: "blender-render" in daemon.run("history").stdout)
    return daemon


@pytest.mark.parametrize("columns", [40, 60])
def test_a_narrow_frame_keeps_names_and_causes(rendering, columns):
    frame = in_terminal(rendering, "top", columns=columns, env={"TERM": "dumb", "NO_COLOR": 1})
    assert max(map(len, frame.splitlines())) <= columns
    assert "Iris Xe" in frame and re.search("RTX 4060.* awake", frame)
    assert frame.count("blender-render") == 3  # as a reason, a process and the cause of the wake


def test_a_narrow_screen_does_too(rendering, top):
    terminal = top(rendering)
    terminal.resize(40, 24)
    until(lambda: terminal.shows("RTX 4060", "NAME").count("blender-render") == 3)


def test_a_process_is_listed_once_with_its_gpus(rendering):
    row, = [line for line in rendering.run("top").stdout.splitlines() if "gnome-shell" in line]
    assert "00:02.0" in row and "01:00.0" in row


def test_it_says_why_a_figure_is_missing(laptop, machine, start):
    assert "no figures: sampling" not in start(laptop.install_libraries()).run("top").stdout
    laptop.discrete.wake()
    assert "no figures: sampling would keep it awake" in start(laptop).run("top").stdout
    machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", displays=["DP-1"],
                    files={"gpu_busy_percent": 7})
    machine.add_gpu("0000:10:00.0", "10de:2330", "nvidia", "580.65.06", pci_class="0302", drm=False)
    frame = start(machine).run("top").stdout
    assert "gives no memory or power" in frame and "NVML (libnvidia-ml.so.1) is not" in frame
