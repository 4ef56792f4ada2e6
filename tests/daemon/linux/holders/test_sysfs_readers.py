"""Programs that wake a card by reading its files in sysfs. They are real processes."""
import time

import pytest
from harness import until

SENSOR = "hwmon/hwmon5/temp1_input"
ROUND = 0.3  # seconds; reads that are closer together count as one


@pytest.fixture
def card(laptop):
    laptop.discrete.remove()
    card = laptop.add_gpu("0000:01:00.0", "1002:7480", "amdgpu", behind=["0000:00:01.0"])
    for name in SENSOR, "hwmon/hwmon5/name", "gpu_busy_percent", "config":
        card.set(name, 41)
    card.sleep()
    return card


@pytest.fixture
def daemon(laptop, card, start):
    daemon = start(laptop, "--interval", "1h")
    daemon.call("who")
    return daemon


def readers(daemon):
    return [(opener["name"], opener["count"]) for opener in daemon.call("who").get("openers", [])]


def path(card, name):
    return str(card.path / name).removeprefix(str(card.machine.root))


def wake(card, daemon):
    watcher = daemon.subscribe(types=["wake"])
    card.wake()
    watcher.call("refresh")
    return watcher.event("wake")


def count_to(daemon, name, count, read):
    """Reads until that has been counted so often."""
    def counted():
        time.sleep(ROUND)
        read()
        return dict(readers(daemon)).get(name, 0) >= count
    until(counted)


def first_reason(daemon, card):
    return daemon.json("why", card.id)[0]["reasons"][0]


@pytest.mark.parametrize("file", [SENSOR, "gpu_busy_percent", "config"])
def test_the_read_that_waits_for_the_card_names_its_program(laptop, card, daemon, program, file):
    sensors = program(laptop, "sensors", path(card, file))
    until(lambda: readers(daemon) == [("sensors", 1)])
    event = wake(card, daemon)
    assert event["process"]["pid"] == sensors.pid
    assert event["cause"].endswith(f"read its {file.split('/')[-1]}")
    assert daemon.call("who")["processes"] == []


def test_reads_too_brief_to_be_seen_count_for_the_one_that_was(laptop, card, daemon, program):
    sensors = program(laptop, "sensors", path(card, SENSOR))
    until(lambda: readers(daemon))
    wake(card, daemon)
    sensors.exit()
    count_to(daemon, "sensors", 3, lambda: unseen_read(laptop, card.path / SENSOR))
    reason = first_reason(daemon, card)
    assert (reason["code"], reason["process"]["name"], reason["certain"]) == (
        "polling", "sensors", False)
    assert len(readers(daemon)) == 1


def test_a_reader_that_is_never_seen_is_told_by_its_file(laptop, card, daemon, program):
    program(laptop, "lspci", path(card, "config"))
    until(lambda: readers(daemon))
    wake(card, daemon)
    count_to(daemon, None, 3, lambda: unseen_read(laptop, card.path / SENSOR))
    reason = first_reason(daemon, card)
    assert (reason["code"], reason["process"]) == ("polling", None)
    assert "temp1_input" in reason["message"] and path(card, SENSOR) in reason["fix"]


def unseen_read(machine, file):
    """The daemon is stopped meanwhile."""
    with machine.at_once():
        file.read_text()


def test_a_monitor_that_keeps_the_file_open_is_named(laptop, card, start, program):
    monitor = program(laptop, "mangohud", path(card, SENSOR))
    daemon = start(laptop, "--interval", "1h")
    wake(card, daemon)
    assert readers(daemon) == []
    count_to(daemon, "mangohud", 3, lambda: monitor.do(f"os.pread({monitor.descriptors[0]}, 9, 0)"))
    assert first_reason(daemon, card)["process"]["pid"] == monitor.pid


def test_reads_that_wake_nothing_do_not_count(laptop, card, daemon, program):
    """Later kernels refuse a sleeping card's sensors at once, and no kernel asks it for a name."""
    unseen_read(laptop, card.path / SENSOR)
    program(laptop, "cat", path(card, "hwmon/hwmon5/name"))
    daemon.call("refresh")
    time.sleep(ROUND)
    program(laptop, "last", card)
    until(lambda: readers(daemon))
    assert readers(daemon) == [("last", 1)]


def test_no_daemon_counts_its_own_reads_or_anothers(laptop, card, daemon, start, program):
    other = start(laptop, "--interval", "1h")
    wake(card, daemon)
    other.call("refresh")
    for each in daemon, other:
        [gpu] = each.json("list", "--live", "--wake", card.id)["gpus"]
        assert gpu["live"]["utilization_percent"] == 41
    time.sleep(ROUND)
    program(laptop, "last", card)
    for each in daemon, other:
        until(lambda: readers(each))
        assert readers(each) == [("last", 1)]
