"""Damage in the history hides only the damaged events, and is never passed over in silence."""
import json
import shutil

import pytest

from harness.history import flip, history, seqs, settled, write_wakes

COUNT = 200  # in two files of 100
MINUTE_MS = 60_000


@pytest.fixture
def daemon(laptop, new_daemon):
    """Not yet started. Its cache knows where the history ends."""
    daemon = new_daemon(laptop)
    write_wakes(daemon.state_dir, laptop, COUNT)
    daemon.start().stop()
    return daemon


def damage(daemon, old, new):
    [path] = [path for path in daemon.state_dir.glob("history*") if old in path.read_text()]
    path.write_text(path.read_text().replace(old, new, 1))


def renumber(daemon, changes):
    for old, new in changes.items():
        damage(daemon, f'"seq":{old},', f'"seq":{new} ,')


@pytest.mark.parametrize("changes", [
    {12: 92}, {12: 13}, {12: 11}, {92: 12}, {112: 912}, {1: 9}, {100: 190}, {101: 51},
    {12: 92, 13: 93}, {150: 0}], ids=str)
def test_a_damaged_seq_loses_only_its_event(daemon, changes):
    renumber(daemon, changes)
    kept = [seq for seq in range(1, COUNT + 3) if seq not in changes]
    assert seqs(history(daemon.start())) == kept
    with daemon.connect(validate=False) as connection:
        for since in range(COUNT):
            events = connection.call("history", since=since, types=["sleep"])["events"]
            assert seqs(events) == [seq for seq in kept[:-2] if seq > since and seq % 2 == 0]


@pytest.mark.parametrize("cut", ['"seq":12,', '"type":"sl', '"type":"sleep",'])
def test_a_torn_copy_of_a_line_hides_its_event_from_no_filter(daemon, cut):
    line = (daemon.state_dir / "history.old.jsonl").read_text().splitlines()[12]
    damage(daemon, line, line[:line.index(cut) + len(cut)] + "\n" + line)
    daemon.start()
    for type, first in ("sleep", 2), ("wake", 1):
        page = daemon.call("history", types=[type])
        assert (seqs(page["events"]), page["gaps"]) == (list(range(first, COUNT + 1, 2)), [])


def test_a_damaged_last_seq_neither_moves_the_numbering_nor_stops_the_journal(laptop, start):
    daemon = start(laptop)
    before = flip(laptop, daemon.subscribe(), times=2)
    daemon.stop()
    renumber(daemon, {4: 9})
    after = flip(laptop, daemon.start().subscribe(), times=3)
    assert seqs(after) == list(range(6, 12)) and after[0]["stream"] == before[0]["stream"]
    stored = history(daemon.restart())
    assert stored[:4] == before and stored[5:11] == after


def test_history_names_a_gap_whatever_the_filter_but_only_in_the_part_asked_for(daemon):
    renumber(daemon, {112: 912})
    assert daemon.start().call("history", since=100)["gaps"] == [{"from": 111, "to": 112}]
    for flags in "", "--json", "--type power", "--count 95", "--since 100", "--since 95m":
        assert "event 112 is missing" in daemon.run("history", *flags.split()).stderr, flags
    for flags in "--count 80", "--since 112", "--since 80m", "--timeline --since 80m":
        assert daemon.run("history", *flags.split()).stderr == "", flags


@pytest.mark.parametrize("old, new", [
    ('"seq":112,', '"seq":112;'), ('"seq":112,"time":"2', '"seq":112,"time":"x')],
    ids=["syntax", "time"])
def test_the_timeline_counts_the_time_around_a_gap_as_unobserved(daemon, laptop, old, new):
    def card():
        result = daemon.start().run("history", "--timeline", "--json")
        daemon.stop()
        return json.loads(result.stdout)["gpus"][1], result.stderr

    whole, warning = card()
    assert (whole["awake_ms"], warning) == (100 * MINUTE_MS, "")
    damage(daemon, old, new)
    damaged, warning = card()
    assert damaged["awake_ms"] == 99 * MINUTE_MS and "missing" in warning
    assert round((whole["observed_ms"] - damaged["observed_ms"]) / MINUTE_MS) == 2


def test_a_deleted_history_is_not_taken_for_a_time_asleep(laptop, start):
    daemon = start(laptop)
    flip(laptop, daemon.subscribe())
    shutil.rmtree(settled(daemon).state_dir)
    assert "from 1 to 2 are missing" in daemon.run("history").stderr
    timeline = daemon.call("timeline", slices=4096)
    assert timeline["gaps"] == 1 and timeline["gpus"][1]["slices"].startswith(" ")
