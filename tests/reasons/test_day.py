"""Everyday scenes on a laptop whose card sleeps by itself, so that the true cause is known."""
import contextlib

import pytest

from harness.doctor import findings
from harness.sleeping import CONNECTOR, FIRMWARE, GeforceLaptop, RadeonLaptop


@pytest.fixture
def begin(new_machine, new_daemon):
    """begin(GeforceLaptop, "firefox") has those idle holders. It sleeps only inside `sleep`."""
    def begin(model, *holders):
        laptop = laptops.enter_context(contextlib.closing(
            new_machine(model, idle_seconds=1.2, patient=True)))
        for name in holders:
            laptop.open_window(name)
        laptop.begin(new_daemon(laptop), "100ms").may_sleep = False
        return laptop
    with contextlib.ExitStack() as laptops:
        yield begin


def reason(laptop, code, name=None, certain=None):
    """Waits for this to be the first reason, and returns it."""
    def first():
        [found, *_] = laptop.ask("why", "dgpu")[0]["reasons"] or [{"code": None}]
        matches = (found["code"] == code and (found["process"] or {}).get("name") == name
                   and certain in (None, found["certain"]))
        return matches and found
    found = laptop.wait(first)
    assert found["certain"] != ("likely" in found["message"])
    return found


def sleep(laptop):
    """A status bar and a user keep asking meanwhile, and must not keep it awake."""
    laptop.wait_until_seen()
    laptop.may_sleep = True
    laptop.wait(lambda: [laptop.ask(*words) for words in (["list", "--live"], ["who"], ["why"])]
                and not laptop.awake)
    laptop.may_sleep = False
    laptop.wait_until_seen()
    assert laptop.wakes_by_whichgpu == 0


def charged(laptop):
    """Lets the card sleep, and returns the causes in the timeline, longest first."""
    sleep(laptop)
    [row] = laptop.ask("history", "--timeline", "--gpu=dgpu", "--since", laptop.first_seq)["gpus"]
    assert sum(each["ms"] for each in row["kept_awake_by"]) == row["awake_ms"]
    return [each["name"] for each in row["kept_awake_by"]]


def never_sleeps(laptop):
    return [each for each in findings(laptop.daemon) if each["code"] == "never-sleeps"]


def test_a_game_goes_before_a_service_and_says_when_it_is_over(begin):
    laptop = begin(GeforceLaptop, "firefox", "nvidia-powerd")
    watcher = laptop.daemon.subscribe(types=["wake"])
    game = laptop.open_window("game", load=80)
    reason(laptop, "process", "game", certain=False)
    assert watcher.event("wake")["certain"] is False
    laptop.quit(game)
    assert "should sleep soon" in reason(laptop, "settling", "game")["message"]
    assert not never_sleeps(laptop)
    assert charged(laptop) == ["game"]


@pytest.mark.heavy
def test_a_long_game_is_measured_and_lets_the_card_sleep_once_it_is_minimised(begin):
    laptop = begin(GeforceLaptop, "firefox")
    game = laptop.open_window("game", load=90)
    laptop.pause(29)
    assert "90%" in reason(laptop, "process", "game", certain=True)["message"]
    assert laptop.daemon.gpu(laptop.discrete)["busy"] is True
    laptop.set_load(game, 0)
    assert charged(laptop) == ["game"]


@pytest.mark.parametrize("model", [GeforceLaptop, RadeonLaptop])
def test_a_window_that_only_lists_the_gpus_gets_a_lasting_cure(begin, model):
    laptop = begin(model, "firefox")
    laptop.open_window("nautilus")
    assert reason(laptop, "process", "nautilus")["command"] == "whichgpu pin nautilus igpu"
    assert charged(laptop) == ["nautilus"]


def test_closing_a_window_wakes_it_too(begin):
    laptop = begin(RadeonLaptop, "firefox", "code")
    laptop.quit(laptop.clients[-1])
    reason(laptop, "settling", "code")


def test_a_cuda_job(begin):
    laptop = begin(GeforceLaptop, "firefox")
    job = laptop.open_window("python", load=90, computes=True)
    reason(laptop, "process", "python", certain=True)
    laptop.quit(job)
    assert charged(laptop) == ["python"]


def test_a_poller_is_counted_under_the_bar_and_not_under_the_terminal(begin):
    laptop = begin(GeforceLaptop, "firefox")
    for starter in ["waybar"] * 4 + ["kitty"]:
        laptop.run_tool("nvidia-smi", starter)
        laptop.pause(0.3)
    found = reason(laptop, "polling", "nvidia-smi")
    assert "started by waybar" in found["message"] and "4 times" in found["message"]
    assert "kitty" not in found["message"] + found["fix"]
    assert charged(laptop) == ["nvidia-smi"]


def test_doctor_finds_a_slow_poller_between_two_wakes(begin):
    laptop = begin(GeforceLaptop)
    for _ in range(3):
        laptop.run_tool("nvidia-smi", "waybar")
        sleep(laptop)
    [finding] = never_sleeps(laptop)
    assert finding["severity"] == "warning" and "3 times, about every" in finding["message"]
    assert "Stop waybar" in finding["fix"]


def test_the_charger_is_pulled(begin):
    laptop = begin(GeforceLaptop, "firefox")
    laptop.vendors.clear_log()
    for source in "ac", "battery":
        laptop.set_charger(source)
        found = reason(laptop, "firmware")
        assert source in found["message"] and "firefox" not in found["message"] + found["fix"]
        assert charged(laptop) == ["firmware"]
    assert laptop.vendors.log() == []


def test_the_firmware_keeps_waking_it(begin):
    laptop = begin(GeforceLaptop)
    for _ in range(3):
        sleep(laptop)
        laptop.touch(FIRMWARE)
    assert "3 times, about every" in reason(laptop, "firmware", certain=False)["message"]
    assert never_sleeps(laptop)
    sleep(laptop)
    assert "keeps waking" in laptop.ask("why", "dgpu")[0]["note"]
    assert never_sleeps(laptop)[0]["severity"] == "warning"


@pytest.mark.parametrize("model", [GeforceLaptop, RadeonLaptop])
def test_a_monitors_time_does_not_go_to_a_bystander(begin, model):
    laptop = begin(model, "firefox")
    laptop.plug_monitor()
    reason(laptop, "display", certain=True)
    laptop.open_window("slack")
    laptop.wait(lambda: laptop.ask("list", "--live") and any(
        use["idle"] for period in laptop.daemon.call("who")["awake"]
        for use in period.get("uses", []) if use["name"] == "slack"))
    laptop.plug_monitor(False)
    assert CONNECTOR in reason(laptop, "settling")["message"]
    assert charged(laptop) == [CONNECTOR]


def test_a_bar_reads_a_sensor(begin):
    laptop = begin(RadeonLaptop)
    for _ in range(4):
        laptop.read_sensor("sensors", "waybar")
        laptop.pause(0.5)
        laptop.daemon.call("who")
    assert "temp1_input" in reason(laptop, "polling", "sensors", certain=False)["message"]
    assert charged(laptop) == ["sensors"]


def test_an_idle_holder_begins_to_draw(begin):
    laptop = begin(RadeonLaptop, "code", "chromium")
    laptop.set_load(laptop.clients[-1], 50)
    reason(laptop, "process", "chromium", certain=True)
    laptop.set_load(laptop.clients[-1], 0)
    assert charged(laptop)[0] == "chromium"
