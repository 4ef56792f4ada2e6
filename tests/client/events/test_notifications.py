"""watch --notify."""
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, WHICHGPU, until
from harness.client import read_line, watching
from harness.scripted import (AC, BATTERY, CARD, PANEL, ScriptedDaemon, make_event, make_state,
                              timestamp)

AWAKE_CARD = {**CARD, "state": "awake"}
GAP = make_event("gap", None, 0, 1)
SWITCH = make_event("switch", CARD, PANEL["id"], CARD["id"], seq=9)


def titles(server):
    return [each["title"] for each in server.shown]


def test_a_switch_gives_one_notification(macbook, start, desktop):
    server = desktop.notifications()
    watching(start(macbook), "watch", "--notify", env=desktop.env)
    macbook.higher_performance()
    [shown] = until(lambda: server.shown)
    assert shown["title"] == "GPU switched"
    assert "9600M GT" in shown["body"] and "performance" in shown["body"]


def test_a_wake_gives_none_and_a_failure_does(laptop, start, desktop):
    server = desktop.notifications()
    client = watching(start(laptop), "watch", "--notify", "--format={type}", env=desktop.env)
    for change in laptop.discrete.wake, laptop.discrete.sleep:
        change()
        assert read_line(client) == change.__name__
    laptop.discrete.set("power/runtime_status", "error")
    [shown] = until(lambda: server.shown)
    assert shown["title"] == "GPU failed" and "4060" in shown["body"]
    assert "other change" not in shown["body"]


def test_type_asks_for_each_wake_and_each_replaces_the_last(laptop, start, desktop):
    laptop.discrete.add_function(1, "0403", "snd_hda_intel").keep_awake()
    server = desktop.notifications()
    watching(start(laptop), "watch", "--notify", "--type=wake,sleep", env=desktop.env)
    laptop.discrete.wake()
    until(lambda: server.shown)
    laptop.discrete.sleep()
    woke, slept = until(lambda: server.shown[1:] and server.shown)
    assert (woke["title"], slept["title"]) == ("GPU woke up", "GPU went to sleep")
    assert woke["body"].endswith("because its HDMI audio function 0000:01:00.1 is awake")
    assert (woke["replaces"], slept["replaces"]) == (0, woke["id"])


def test_a_new_server_is_not_given_the_old_ones_id(laptop, start, desktop):
    old = desktop.notifications()
    watching(start(laptop), "watch", "--notify", "--type=wake,health", env=desktop.env)
    laptop.discrete.wake()
    until(lambda: old.shown)
    old.stop()
    new = desktop.notifications()
    laptop.discrete.set("power/runtime_status", "error")
    assert until(lambda: new.shown)[0]["replaces"] == 0


def test_flapping_is_all_in_the_stream_and_does_not_flood(new_daemon, desktop):
    cli, server = new_daemon(), desktop.notifications()
    flaps = [make_event(type, CARD, None, state, seq=seq)
             for seq, (type, state) in enumerate([("wake", "awake"), ("sleep", "asleep")] * 50, 1)]
    with ScriptedDaemon(cli.socket, make_state(CARD), broadcasts=[flaps]):
        result = cli.run("watch", "--notify", "--type=wake,sleep", "--count=100", env=desktop.env)
    assert len(result.stdout.splitlines()) == 100
    assert 1 <= len(server.shown) <= 3
    assert server.shown[-1]["body"].startswith("GeForce is asleep")


class AwakeLater(ScriptedDaemon):
    """The first `awake` finds nothing, since it may be asked before the first event is read."""

    def _answer(self, method, params):
        is_first = [each["method"] for each in self.requests].count("awake") == 1
        return {"gpus": []} if method == "awake" and is_first else super()._answer(method, params)


def awake_for(seconds, socket, events=(), power=BATTERY, gpus=(PANEL, AWAKE_CARD)):
    briefs = [{**gpu, "gpu": gpu["id"], "since": timestamp(seconds)} for gpu in gpus]
    holder = {"gpu": CARD["id"], "pid": 7, "name": "game", "job": True}
    return AwakeLater(socket, make_state(*gpus, power=power), broadcasts=[list(events)],
                      awake={"gpus": briefs, "power_source": power["source"]},
                      who={"processes": [holder]})


def test_two_minutes_awake_on_battery_are_told_with_the_reason(new_daemon, desktop):
    cli, server = new_daemon(), desktop.notifications()
    with awake_for(119, cli.socket, [GAP, GAP]):
        cli.spawn("watch", "--notify", env=desktop.env)
        [shown] = until(lambda: server.shown)
    assert shown["title"] == "GPU awake on battery"
    assert shown["body"] == "GeForce has been awake for 2 min because game (pid 7) is using it."


def test_they_are_told_once_whatever_else_happens(new_daemon, desktop):
    cli, server = new_daemon(), desktop.notifications()
    with awake_for(600, cli.socket, [GAP, GAP, GAP, SWITCH]):
        cli.run("watch", "--notify", "--count=4", env=desktop.env)
    assert titles(server) == ["GPU awake on battery", "GPU switched"]


@pytest.mark.parametrize("seconds, first, options, flags", [
    (10, GAP, {}, []),
    (600, GAP, {"power": AC}, []),
    (600, GAP, {"gpus": [AWAKE_CARD]}, []),
    (600, GAP, {}, ["--gpu=integrated"]),
    (600, make_event("power", None, AC, BATTERY), {}, []),
    (600, make_event("resume"), {}, []),
], ids=["briefly", "on the mains", "the only GPU", "another GPU", "just unplugged", "just resumed"])
def test_a_card_that_is_awake_is_otherwise_no_news(new_daemon, desktop, seconds, first, options,
                                                   flags):
    cli, server = new_daemon(), desktop.notifications()
    with awake_for(seconds, cli.socket, [{**first, "time": timestamp(0)}, GAP, SWITCH], **options):
        cli.run("watch", "--notify", "--count=3", *flags, env=desktop.env)
    assert titles(server) == ["GPU switched"]


def test_without_a_server_it_says_so_and_goes_on(laptop, start, desktop):
    result = start(laptop).run("watch", "--notify", "--initial", "--count=1", env=desktop.env)
    assert "cannot show a notification" in result.stderr and "initial" in result.stdout


def test_a_build_without_gio_says_what_it_lacks(laptop, start, new_folder, desktop):
    prefix = re.search("(?m)^prefix = (.*)", (BUILD / "Makefile").read_text())[1]
    if Path(prefix, "libexec/whichgpu/desktop").exists():
        pytest.skip("the client would find the installed program")
    alone = shutil.copy(WHICHGPU, new_folder())
    daemon = start(laptop)
    for command in ["watch", "--notify"], ["tray"]:
        assert "libglib2.0-dev" in daemon.run(*command, executable=alone, status=1).stderr
