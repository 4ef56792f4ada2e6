"""The history on disk: what outlives a restart and a kill."""
import json
import os
import random
import shutil
import subprocess
import threading

import pytest

from harness import WHICHGPUD, until
from harness.connection import RpcError
from harness.history import (flip, history, marks_beside_socket, seqs, settled, write_journal,
                             write_wakes)


@pytest.mark.threads
def test_numbering_and_history_go_on_across_a_restart(laptop, start):
    daemon = start(laptop)
    before = flip(laptop, daemon.subscribe())
    daemon.stop()
    laptop.discrete.wake()
    daemon.start()

    watcher = daemon.subscribe(since=0, stream=before[0]["stream"])
    events = [watcher.event() for _ in range(4)]
    assert events[:2] == before
    assert [(event["seq"], event["type"]) for event in events[2:]] == [(3, "resume"), (4, "wake")]
    assert before[1]["time"] <= events[2]["from"] <= events[2]["to"]
    assert "not running" in events[3]["cause"]
    assert history(daemon) == events


def test_a_card_swapped_while_the_daemon_was_down(laptop, start):
    daemon = start(laptop)
    daemon.stop()
    laptop.discrete.remove()
    laptop.add_gpu(laptop.discrete.id, "1002:73df", "amdgpu", behind=["0000:00:01.0"])
    assert [event["type"] for event in history(daemon.start())] == ["resume", "removed", "added"]


@pytest.mark.parametrize("params, goes_on_after", [
    (dict(since=99), 2), (dict(since=1, stream="0123456789abcdef"), 0)], ids=["future", "foreign"])
def test_a_since_from_no_known_event_gives_a_gap_with_any_filter(laptop, start, params,
                                                                 goes_on_after):
    daemon = start(laptop)
    flip(laptop, daemon.subscribe())
    watcher = daemon.subscribe(types=["wake"], **params)
    gap = watcher.event()
    assert (gap["type"], gap["from"]) == ("gap", params["since"])
    assert gap["to"] == gap["seq"] == goes_on_after
    laptop.discrete.wake()
    assert watcher.event()["seq"] == goes_on_after + 1


def test_the_history_is_bounded_and_what_has_gone_is_a_gap(laptop, new_daemon):
    daemon = new_daemon(laptop)
    write_journal(daemon.state_dir / "history.old.jsonl", 1, 10)
    write_journal(daemon.state_dir / "history.jsonl", 11, 100_008)
    daemon.start()
    assert daemon.subscribe(since=0).event()["seq"] == 1
    flip(laptop, daemon.subscribe())

    journal = daemon.state_dir / "history.jsonl"
    until(lambda: journal.exists() and len(journal.read_text().splitlines()) == 2)
    watcher = daemon.subscribe(since=3, types=["wake", "sleep"])
    gap = watcher.event()
    assert (gap["type"], gap["from"], gap["to"]) == ("gap", 3, 10)
    assert seqs([watcher.event(), watcher.event()]) == [100_010, 100_011]


@pytest.mark.threads
def test_a_backlog_far_past_the_unread_limit_waits_for_its_reader(laptop, new_daemon):
    daemon = new_daemon(laptop)
    write_journal(daemon.state_dir / "history.jsonl", 1, 11_999)
    slow = daemon.start().subscribe(validate=False, since=0)
    flip(laptop, daemon.subscribe())
    assert seqs(slow.event() for _ in range(12_002)) == list(range(1, 12_003))
    assert seqs(flip(laptop, slow)) == [12_003, 12_004]


def test_an_incomplete_last_line_is_restored_from_the_cache(laptop, start):
    daemon = start(laptop)
    before = flip(laptop, daemon.subscribe())
    settled(daemon).kill()
    journal = daemon.state_dir / "history.jsonl"
    os.truncate(journal, journal.stat().st_size - 40)
    after = history(daemon.start())
    assert after[:2] == before and seqs(after) == [1, 2, 3]


def test_a_damaged_line_loses_only_itself_and_is_reported(laptop, start):
    daemon = start(laptop)
    flip(laptop, daemon.subscribe(), times=2)
    daemon.stop()
    journal = daemon.state_dir / "history.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    lines[2] = b"\0\xff" + lines[2][30:]
    journal.write_bytes(b"".join(lines))

    watcher = daemon.start().subscribe(since=0)
    events = [watcher.event() for _ in range(5)]
    assert seqs(events) == [1, 2, 3, 4, 5]
    assert (events[1]["type"], events[1]["from"], events[1]["to"]) == ("gap", 1, 2)


@pytest.mark.parametrize("damage", [
    lambda text: "", lambda text: text[:99], lambda text: "\0" * len(text),
    lambda text: '{"format":"whichgpu cache","version":1}',
    lambda text: text.replace("580.65", "590.65"),
    lambda text: text.replace('"seq":2', f'"seq":{2 ** 53}').replace("checksum", "x"),
], ids=["empty", "cut", "zeroed", "hollow", "one-digit", "endless-seq"])
def test_a_damaged_cache_is_set_aside_and_the_numbering_goes_on(laptop, start, damage):
    daemon = start(laptop)
    stream = flip(laptop, daemon.subscribe())[0]["stream"]
    daemon.stop()
    damaged = damage((daemon.state_dir / "cache.json").read_text())
    (daemon.state_dir / "cache.json").write_text(damaged)

    event = flip(laptop, daemon.start().subscribe())[0]
    assert (event["stream"], event["seq"]) == (stream, 4)
    assert history(daemon)[2]["type"] == "resume"
    assert (daemon.state_dir / "cache.json.damaged").read_text() == damaged
    daemon.stop()
    assert json.loads((daemon.state_dir / "cache.json").read_text())["seq"] == 5


@pytest.mark.parametrize("name, format", [("history.jsonl", "history"), ("cache.json", "cache")])
def test_a_newer_format_is_left_untouched_and_named(laptop, new_daemon, name, format):
    daemon = new_daemon(laptop)
    daemon.state_dir.mkdir()
    text = json.dumps({"format": f"whichgpu {format}", "version": 2}) + "\n"
    (daemon.state_dir / name).write_text(text)

    events = flip(laptop, daemon.start().subscribe())
    assert history(daemon) == events
    assert name in daemon.run("status").stdout and "newer" in daemon.log
    daemon.stop()
    assert (daemon.state_dir / name).read_text() == text


@pytest.mark.threads
def test_a_deleted_state_folder_is_made_again(laptop, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    flip(laptop, watcher)
    shutil.rmtree(settled(daemon).state_dir)
    flip(laptop, watcher)
    late = daemon.restart().subscribe(since=0, stream=watcher.state["stream"])
    assert [(event["type"], event["seq"]) for event in (late.event() for _ in range(4))] == [
        ("gap", 2), ("wake", 3), ("sleep", 4), ("resume", 5)]


def test_a_state_folder_serves_one_daemon(laptop, start):
    daemon = start(laptop)
    second = subprocess.run([WHICHGPUD, "--socket", daemon.folder / "other"], env=daemon.env,
                            capture_output=True, text=True, timeout=60)
    assert second.returncode == 1 and str(daemon.state_dir) in second.stderr
    assert not (daemon.folder / "other").exists()


def test_an_idle_daemon_writes_nothing(server, start):
    daemon = start(server.install_libraries(), "--probe-interval", "10ms")

    def files():
        return {path: path.stat().st_mtime_ns for path in daemon.state_dir.iterdir()}

    before, probed_at = files(), daemon.gpu(server.cards[0])["probed_at"]
    until(lambda: all(probe["runs"] >= 4 for probe in daemon.call("status")["probes"]))
    assert daemon.gpu(server.cards[0])["probed_at"] > probed_at
    assert files() == before


def test_many_kills_repeat_nothing_and_lose_only_what_a_slow_disk_lacked(laptop, new_daemon):
    kills = 40 if b"libasan" in WHICHGPUD.read_bytes() else 200  # a sanitizer makes starting slow
    chance, seen, done = random.Random(1), [], threading.Event()
    unstored = set()  # the seqs that were sent, and that only a mark had at a kill
    daemon = new_daemon(laptop)
    stream = daemon.start("--interval", "1ms").state()["stream"]

    def newest():
        return seen[-1]["seq"] if seen else 0

    def keep_changing():
        while not done.wait(0.001):
            laptop.set_profile(random.choice(["low-power", "balanced", "performance"]))

    changer = threading.Thread(target=keep_changing)
    changer.start()
    try:
        for _ in range(kills):
            with daemon.subscribe(validate=False, since=newest(), stream=stream) as watcher:
                while newest() < watcher.state["seq"] + chance.randrange(2):
                    seen.append(watcher.event())
                done.wait(chance.uniform(0, 0.01))  # only varies the moment of the kill
                daemon.kill()
                while message := watcher.receive():
                    seen.append(message["params"])
            marked = [int(mark.name.rpartition("-")[2]) for mark in marks_beside_socket(daemon)]
            journal = (daemon.state_dir / "history.jsonl").read_text()
            lacked = {seq for seq in range(watcher.state["seq"], max(marked, default=0) + 1)
                      if f'"seq":{seq},' not in journal}
            unstored |= lacked
            state = daemon.start(probed=False).state()
            assert lacked or state["stream"] == stream
            stream = state["stream"]
    finally:
        done.set()
        changer.join()

    def kept(events):
        return [{**event, "stream": None} for event in events
                if event["seq"] not in unstored and event["seq"] <= newest()]

    assert seqs(seen) == sorted(set(seqs(seen)))
    assert seqs(kept(seen)) == sorted(set(range(1, newest() + 1)) - unstored)
    assert kept(history(daemon)) == kept(seen)
    powers = [event for event in seen if event["type"] == "power"]
    assert len(powers) > kills // 4
    assert all(one["to"] == other["from"] for one, other in zip(powers, powers[1:])
               if unstored.isdisjoint(range(one["seq"], other["seq"])))


def test_a_page_holds_no_more_events_than_asked_for(laptop, new_daemon):
    daemon = new_daemon(laptop)
    write_wakes(daemon.state_dir, laptop, 20)
    page = daemon.start().call("history", since=4, types=["sleep"], count=2)
    assert (seqs(page["events"]), page["next"], page["more"]) == ([6, 8], 8, True)
    with pytest.raises(RpcError, match="count must be 1 or more"):
        daemon.call("history", count=0)
