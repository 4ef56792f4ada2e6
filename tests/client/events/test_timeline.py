"""history --timeline: how each GPU spent its time, who kept it awake, and what that cost."""
import json

import pytest

from harness import until
from harness.history import flip, write_events, write_wakes
from harness.scripted import HOUR, awake, day_of_events, make_event


@pytest.fixture
def with_history(laptop, new_daemon):
    def start(events, kept_for):
        laptop.set_power("ac")
        daemon = new_daemon(laptop)
        write_events(daemon.state_dir, [*events, make_event("mode", None, "none", "hybrid")],
                     kept_for)
        return daemon.start()
    return start


@pytest.fixture
def day(with_history):
    return with_history(day_of_events(), 10 * HOUR)


def card_of(daemon, *flags):
    return daemon.json("history", "--timeline", *flags)["gpus"][1]


def test_it_accounts_for_every_observed_hour(day):
    def hours(gpu):
        return [round(gpu[f"{key}_ms"] / 1000 / HOUR, 1)
                for key in ["observed", "active", "awake", "on_battery", "awake_on_battery"]]
    panel, card, dock = day.json("history", "--timeline")["gpus"]
    assert hours(panel) == [8, 7, 8, 4, 4]
    assert hours(card) == [8, 0, 1.5, 4, 1]
    assert hours(dock) == [1, 1, 1, 0, 0]
    assert card["wakes"] == 4
    assert card["woken_by"] == [{"name": "firefox", "wakes": 2}, {"name": "blender", "wakes": 1}]

    for since in "7.5h", "2":
        [card] = day.json("history", "--timeline", "--gpu", "geforce", "--since", since)["gpus"]
        assert card["woken_by"] == [{"name": "firefox", "wakes": 2}]
    [dock] = day.json("history", "--timeline", "--gpu", "radeon")["gpus"]
    assert dock["name"] == "Radeon"


def test_unobserved_time_is_blank(day):
    text = day.run("history", "--timeline", "--since", "12h").stdout
    assert max(map(len, text.splitlines())) <= 80
    card, panel, dock = (line.split("│")[1] for line in text.splitlines() if "│" in line)

    def at(hours_ago):
        return "".join(row[int((12 - hours_ago) / 12 * len(row))] for row in (panel, card, dock))
    assert [at(hours) for hours in (11, 9.5, 8.5, 7.295, 5, 2.5)] == [
        "   ", "█· ", "█▄ ", "█▁ ", "   ", "▄·█"]
    assert "on battery, awake 2" in text and "most by firefox (2), blender (1)" in text


def test_a_clock_that_was_set_back_unnoticed_counts_no_time_twice(with_history):
    daemon = with_history([*awake(2, 1), *awake(3, 0.5), *awake(-1, -2)], 4 * HOUR)
    assert 3 < card_of(daemon)["observed_ms"] / 1000 / HOUR < 4.1


def test_a_recent_period_reaches_back_across_a_step_of_the_clock(with_history):
    many = [event for minute in range(100, 0, -1)
            for event in awake(24 + minute / 60, 24 + (minute - 0.5) / 60)]
    step = make_event("resume", None, many[-1]["time"], make_event("")["time"],
                      clock_step_ms=24 * HOUR * 1000)
    card = card_of(with_history([*many, step], 26 * HOUR), "--since", "90.25m")
    assert card["wakes"] == 90 and round(card["awake_ms"] / 60_000) == 45


def test_a_long_history_is_added_up(laptop, new_daemon):
    daemon = new_daemon(laptop)
    write_wakes(daemon.state_dir, laptop, 5000)
    card = card_of(daemon.start())
    assert card["wakes"] == 2500 and card["awake_ms"] == 2500 * 60_000
    assert [(each["name"], each["ms"], each["watt_hours"]) for each in card["kept_awake_by"]] == [
        ("firefox", 2500 * 60_000, None)]
    assert card_of(daemon, "--since", "99.5m")["wakes"] == 50
    assert "Kept awake by firefox (1 d 17 h)" in daemon.run("history", "--timeline").stdout


def test_who_woke_it_and_who_keeps_it_awake_survive_a_restart(laptop, start):
    daemon = start(laptop)
    daemon.call("refresh")
    with laptop.at_once():
        laptop.discrete.hold("blender")
        laptop.discrete.wake()
    daemon.call("refresh")
    [before] = until(lambda: card_of(daemon)["kept_awake_by"])

    card = card_of(daemon.restart())
    assert card["woken_by"] == [{"name": "blender", "wakes": 1}]
    assert 0 < card["awake_on_battery_ms"] < card["on_battery_ms"] == card["observed_ms"]
    [after] = card["kept_awake_by"]
    assert after["name"] == "blender" and 0 < before["ms"] <= after["ms"] <= card["awake_ms"]


def watts(daemon):
    card = daemon.call("timeline")["gpus"][1]
    return card["battery_watts_awake"], card["battery_watts_asleep"]


def test_the_drain_is_measured_awake_and_asleep_and_survives_a_restart(laptop, start):
    laptop.set_supply("BAT0", status="Discharging", power_now=6_500_000)
    daemon = start(laptop, "--interval", "10ms")
    assert until(lambda: watts(daemon)[1]) == 6.5 and watts(daemon)[0] is None
    assert not (daemon.state_dir / "battery.jsonl").exists(), "an idle daemon writes nothing"
    with laptop.at_once():
        laptop.discrete.wake()
        laptop.set_supply("BAT0", power_now=21_000_000)
    until(lambda: watts(daemon)[0])

    laptop.set_power("ac")
    assert watts(daemon.restart()) == (21, 6.5)
    text = " ".join(daemon.run("history", "--timeline").stdout.split())
    assert text.count("On battery, the machine drew 21.0 W with it awake and 6.5 W with it") == 1
    assert card_of(daemon, "--since", "0s")["battery_watts_asleep"] is None


@pytest.mark.parametrize("batteries, expected", [
    ([dict(current_now=-500_000, voltage_now=12_000_000)], 6),
    ([dict(power_now=4_000_000), dict(current_now=250_000, voltage_now=8_000_000)], 6),
    ([dict(power_now=9_000_000, status="Charging"), dict(power_now=6_000_000)], 6),
    ([dict(power_now=0, status="Unknown"), dict(power_now=6_000_000)], 6),
    ([dict(power_now=6_000_000), dict(power_now=1_000_000, scope="Device")], 6),
], ids=["current", "two", "one-charging", "one-resting", "mouse"])
def test_the_batteries_are_added_up(laptop, start, batteries, expected):
    for number, files in enumerate(batteries):
        laptop.set_supply(f"BAT{number}", **{"type": "Battery", "status": "Discharging", **files})
    daemon = start(laptop, "--interval", "5ms")
    assert until(lambda: watts(daemon)[1]) == expected


@pytest.mark.parametrize("source, files", [
    ("ac", dict(power_now=6_000_000)), ("battery", dict(power_now=0)), ("battery", {}),
    ("battery", dict(current_now=500_000)), ("battery", dict(power_now=2 ** 32 - 1))])
def test_without_a_real_reading_the_drain_is_unknown(laptop, start, source, files):
    laptop.set_power(source)
    laptop.set_supply("BAT0", status="Discharging", **files)
    daemon = start(laptop)
    with daemon.connect(validate=False) as connection:
        for _ in range(30):  # scans enough for three readings
            connection.call("inspect")
    assert watts(daemon) == (None, None)


def test_a_newer_battery_file_is_left_untouched(laptop, new_daemon):
    laptop.set_supply("BAT0", power_now=6_000_000)
    daemon = new_daemon(laptop)
    daemon.state_dir.mkdir()
    text = json.dumps({"format": "whichgpu battery", "version": 2}) + "\n"
    (daemon.state_dir / "battery.jsonl").write_text(text)
    daemon.start("--interval", "5ms")
    until(lambda: watts(daemon)[1])
    flip(laptop, daemon.subscribe())
    daemon.stop()
    assert (daemon.state_dir / "battery.jsonl").read_text() == text
