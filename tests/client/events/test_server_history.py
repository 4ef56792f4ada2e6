"""A server's history speaks of jobs and users, not of sleep and switches."""
import time

import pytest
from harness import until
from harness.client import in_terminal
from harness.jobs import Nvidia


@pytest.fixture
def nvidia(server):
    server.write("/etc/passwd", "ana:x:1001:1001::/:/bin/sh\nbo:x:1002:1002::/:/bin/sh")
    return Nvidia(server, server.chips)


def users(daemon, card):
    row = next(row for row in daemon.call("timeline")["gpus"] if row["id"] == card.id)
    assert sum(each["ms"] for each in row["used_by"]) == row["busy_ms"]
    return {each["user"] for each in row["used_by"]} - {None}


def test_idle_names_the_last_job_and_the_timeline_its_users_across_a_restart(server, nvidia, start):
    card, other = server.cards
    daemon = start(server)
    daemon.call("jobs")
    began = time.time()
    first = nvidia.start_job(card, "first", uid=1001)
    until(lambda: users(daemon, card) == {"ana"})
    last = nvidia.start_job(card, "last", uid=1002)
    nvidia.start_job(other, uid=1002)
    until(lambda: users(daemon, card) == {"ana", "bo"} and users(daemon, other) == {"bo"})
    nvidia.end_job(card, first)
    until(lambda: daemon.call("jobs")["gpus"][1]["jobs"] == 1)

    watcher = daemon.restart().subscribe(types=["idle"])
    daemon.call("jobs")
    nvidia.end_job(card, last)
    event = watcher.event()
    assert event["process"] == {"pid": last.pid, "name": "last", "uid": 1002}
    assert 0 < event["ran_ms"] < 1000 * (time.time() - began)
    assert f"is idle (last (pid {last.pid}) ended, after " in daemon.run("history").stdout
    assert users(daemon, card) == {"ana", "bo"}

    text = daemon.run("history", "--timeline").stdout
    assert "GPU-hours on all cards:" in text and "ana" in text and "· idle" in text
    assert not any(word in text.lower() for word in ("awake", "asleep", "active"))


def test_a_job_whose_end_was_not_seen_has_no_length(server, nvidia, start):
    card = server.cards[0]
    daemon = start(server)
    watcher = daemon.subscribe(types=["busy"])
    daemon.call("jobs")
    job = nvidia.start_job(card, uid=1001)
    watcher.event()
    daemon.stop()
    nvidia.end_job(card, job)
    event = daemon.start().subscribe(types=["idle"], since=0).event()
    assert event["process"]["pid"] == job.pid and "ran_ms" not in event


def test_a_failed_card_is_no_switch_in_the_text(server, nvidia, start):
    daemon = start(server)
    daemon.call("jobs")
    nvidia.set(server.cards[0], error=15)
    until(lambda: daemon.call("jobs")["active"] == server.cards[1].id)
    for command in ["history"], ["watch", "--since=0", "--count=2"]:
        lines = daemon.run(*command).stdout.splitlines()
        assert "fallen off the bus" in lines[-2] and "switch" not in "".join(lines)


def test_live_has_temperature_and_power_in_80_columns(server, nvidia, start):
    nvidia.start_job(server.cards[0], uid=1001)
    text = in_terminal(start(server), "list", "--live")
    assert "31°C" in text and "72 W" in text
