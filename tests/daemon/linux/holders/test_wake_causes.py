"""Who is blamed for a wake, and who for the time awake. The holders are real processes."""
import os
import time

import pytest
from faults.injector import Injector
from harness import Audit, until

FDINFO = "drm-driver:\tamdgpu\ndrm-client-id:\t{}\ndrm-engine-dec:\t{} ns\n"


@pytest.fixture
def daemon(laptop, start):
    """With an hour between scans, the test decides when a change is seen."""
    daemon = start(laptop, "--interval", "1h")
    daemon.call("who")
    return daemon


@pytest.fixture
def change(laptop, daemon):
    """change("wake") wakes the card, has the daemon scan, and returns the event."""
    watcher = daemon.subscribe(types=["wake", "sleep"])

    def change(type):
        getattr(laptop.discrete, type)()
        watcher.call("refresh")
        return watcher.event(type)
    return change


def openers(daemon):
    return {opener["name"]: opener for opener in daemon.call("who").get("openers", [])}


def pass_by(daemon, passing):
    """Lets a program go once the daemon has seen it. Nothing asks: only inotify can have told."""
    with daemon.connect() as recorder:
        recorder.call("record")
        until(lambda: any(process["pid"] == passing.pid
                          for process in recorder.receive()["params"].get("processes", [])))
    passing.exit()


def swap_for_radeon(laptop):
    laptop.discrete.remove()
    return laptop.add_gpu("0000:01:00.0", "1002:7480", "amdgpu", behind=["0000:00:01.0"])


def names(held_by):
    return [held["name"] for held in held_by]


def test_a_status_bar_that_polls_is_named_and_firefox_is_not(laptop, program, daemon, change):
    change("wake")
    program(laptop, "firefox", laptop.discrete)
    until(lambda: "firefox" in openers(daemon))
    change("sleep")
    for _ in range(3):
        smi = program(laptop, "nvidia-smi", "/dev/nvidiactl", laptop.discrete)
        pass_by(daemon, smi)
        wake = change("wake")
        assert wake["process"] == {"pid": smi.pid, "name": "nvidia-smi", "uid": os.getuid()}
        assert "nvidia-smi" in wake["cause"] and "started by" in wake["cause"]
        change("sleep")
    seen = openers(daemon)
    assert (seen["nvidia-smi"]["count"], seen["nvidia-smi"]["polling"]) == (3, True)
    assert (seen["firefox"]["count"], seen["firefox"]["polling"]) == (1, False)


def test_a_file_manager_is_not_blamed_for_what_a_game_does(laptop, program, daemon, change):
    program(laptop, "gnome-shell", laptop.discrete)
    program(laptop, "firefox", laptop.discrete)
    until(lambda: len(openers(daemon)) == 2)
    change("wake")
    change("sleep")
    files = program(laptop, "nautilus", laptop.discrete)
    until(lambda: "nautilus" in openers(daemon))
    assert change("wake")["process"]["name"] == "nautilus"
    game = program(laptop, "game", laptop.discrete)
    files.exit()

    def held_so_far():
        [period] = [each for each in daemon.call("who")["awake"]
                    if each["gpu"] == laptop.discrete.id]
        return names(period["held_by"])
    until(lambda: held_so_far() == ["game", "nautilus"])
    game.exit()
    sleep = change("sleep")
    assert names(sleep["held_by"]) == ["game", "nautilus"]
    assert sleep["held_by"][0]["pid"] == sleep["process"]["pid"] == game.pid
    assert sleep["held_by"][0]["ms"] > sleep["held_by"][1]["ms"]


def test_the_first_opener_woke_it_and_the_second_found_it_awake(laptop, program, daemon, change):
    second = program(laptop, "second")
    first = program(laptop, "first", laptop.discrete)
    until(lambda: "first" in openers(daemon))
    time.sleep(0.01)  # so that the two opens have different times
    second.open(laptop.discrete)
    assert change("wake")["process"]["pid"] == first.pid


def test_an_opener_that_was_never_seen_is_not_mistaken_for_a_holder(laptop, program, daemon,
                                                                    change):
    firefox = program(laptop, "firefox", laptop.discrete)
    until(lambda: "firefox" in openers(daemon))
    change("wake")
    change("sleep")
    with laptop.at_once():
        firefox.fork()
        laptop.path("/dev/nvidia0").read_text()
    until(lambda: None in openers(daemon))
    wake = change("wake")
    assert "process" not in wake and "could not be identified" in wake["cause"]


def test_firmware_wakes_it_when_the_charger_comes(laptop, program, daemon, change):
    program(laptop, "firefox", laptop.discrete)
    until(lambda: "firefox" in openers(daemon))
    time.sleep(0.01)  # so that the next scan begins after the open
    daemon.call("refresh")
    laptop.sends_uevents = False
    laptop.set_power("ac")
    wake = change("wake")
    assert "process" not in wake and wake["cause"] == "power source changed to ac"


def test_the_open_that_wakes_it_returns_only_once_it_is_awake(laptop, program, daemon):
    game, watcher = program(laptop, "game"), daemon.subscribe()
    with Audit(laptop) as audit:
        laptop.discrete.set("power/runtime_status", "resuming")
        laptop.uevent()
        opened = []
        until(lambda: opened.extend(audit.take()) or
              sum(path.endswith("01:00.0/power/runtime_status") for path in opened) > 6)
    with laptop.at_once():
        laptop.discrete.wake()
        game.open(laptop.discrete)
    assert watcher.event("wake")["process"]["pid"] == game.pid


def test_an_old_process_is_found_among_many_younger_ones(laptop, program, daemon, change):
    old = program(laptop, "telemetry")
    for _ in range(50):
        laptop.start_process("younger")
    daemon.call("who")
    old.open(laptop.discrete)
    until(lambda: "telemetry" in openers(daemon))
    assert change("wake")["process"]["pid"] == old.pid


def test_a_browser_that_keeps_opening_the_igpu_is_seldom_searched_for(laptop, program, start):
    """Its opens would use up the time that is needed to find who woke the other card."""
    old, browser = program(laptop, "old"), program(laptop, "browser", laptop.integrated)
    for number in range(2000):  # so that each search takes long, and the budget is soon spent
        laptop.path(f"/proc/entry{number}").mkdir()
    injector = Injector(laptop)
    watcher = start(laptop, "--interval", "1h").subscribe(types=["wake"])
    watcher.call("who")

    def browse():
        for _ in range(50):
            laptop.path(f"/dev/dri/{laptop.integrated.render}").read_text()
            time.sleep(0.01)  # so that the kernel does not merge the notices
    until(lambda: injector.trace(browse)["opendir /proc"] > 0)
    until(lambda: injector.trace(browse)["opendir /proc"] == 0)
    old.open(laptop.discrete)
    laptop.discrete.wake()
    watcher.call("refresh")
    assert watcher.event("wake")["process"]["pid"] == old.pid
    browser.let_go()
    assert [each["pid"] for each in watcher.call("who")["processes"]] == [old.pid]


def test_work_through_a_descriptor_that_was_open_already(laptop, program, start):
    card = swap_for_radeon(laptop)
    card.sleep()
    idle, player = (program(laptop, name, card) for name in ("idle", "player"))
    idle.set_fdinfo(FDINFO.format(1, 5))
    player.set_fdinfo(FDINFO.format(2, 5))
    watcher = start(laptop).subscribe(types=["wake", "sleep"])
    watcher.call("who")
    with laptop.at_once():
        player.set_fdinfo(FDINFO.format(2, 90_000_000))
        card.wake()
    assert watcher.event("wake")["cause"] == f"player (pid {player.pid}) used it"
    card.sleep()
    assert names(watcher.event("sleep")["held_by"]) == ["player"]


def test_one_that_opens_it_and_does_no_work_did_not_keep_it_awake(laptop, program, start):
    card = swap_for_radeon(laptop)
    card.wake()
    idle, game = (program(laptop, name, card) for name in ("idle", "game"))
    idle.set_fdinfo(FDINFO.format(1, 5))
    game.set_fdinfo(FDINFO.format(2, 5))
    watcher = start(laptop).subscribe(types=["sleep"])
    until(lambda: [each["job"] for each in watcher.call("who")["processes"]] == [False, False])
    game.set_fdinfo(FDINFO.format(2, 90_000_000))
    until(lambda: any(each["job"] for each in watcher.call("who")["processes"]))
    card.sleep()
    assert names(watcher.event("sleep")["held_by"]) == ["game"]


def test_the_time_held_survives_a_restart(laptop, program, daemon, change):
    game = program(laptop, "game", laptop.discrete)
    change("wake")
    until(lambda: any(period["held_by"] for period in daemon.call("who")["awake"]))
    game.exit()
    watcher = daemon.restart().subscribe(types=["sleep"])
    laptop.discrete.sleep()
    watcher.call("refresh")
    assert names(watcher.event("sleep")["held_by"]) == ["game"]


def test_a_helper_of_ours_is_neither_a_holder_nor_an_opener(laptop, program, daemon, change):
    other_daemon = program(laptop, "whichgpud")
    helper = other_daemon.fork(opening=laptop.discrete)
    assert os.listdir(f"/proc/{helper}/fd")
    who = daemon.call("who")
    assert who["processes"] == [] and "openers" not in who
    assert change("wake")["cause"] is None
