"""A disk that is full, read-only, slow or hanging holds nothing up, and loses nothing silently."""
import json
import os
import resource
import shutil

import pytest

from harness import until
from harness.history import flip, history, marks_beside_socket, seqs, settled
from stress.obstacles import Hang

pytestmark = pytest.mark.threads


def limit_files(daemon, size=resource.RLIM_INFINITY):
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def block_mark(daemon, seq):
    """Otherwise an event whose write takes over 2 ms is sent on a mark, before that fails."""
    fnv = 0xcbf29ce484222325
    for byte in bytes(daemon.state_dir):
        fnv = (fnv ^ byte) * 0x100000001b3 % 2**64
    os.mkdir(f"{daemon.socket}.{fnv:016x}.sent-{seq}")


def error_of(daemon):
    return daemon.call("status")["history"]["error"] or ""


@pytest.fixture
def hang(laptop):
    return Hang(laptop)


def test_on_a_full_disk_it_answers_says_so_and_catches_up_by_itself(laptop, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    events = flip(laptop, watcher)
    limit_files(settled(daemon), 0)
    block_mark(daemon, 3)

    events += flip(laptop, watcher)
    assert "cannot write" in daemon.run("status").stdout
    assert history(daemon) == events
    assert events[2]["stream"] != events[1]["stream"], "a later run may know nothing of these"

    limit_files(daemon)
    until(lambda: not error_of(daemon))
    daemon.kill()
    assert history(daemon.start())[:-1] == events


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_after_a_full_disk_and_a_restart_the_numbers_rise_and_the_loss_is_a_gap(laptop, start,
                                                                                ending):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    flip(laptop, watcher)
    limit_files(settled(daemon), 0)
    flip(laptop, watcher, times=2)
    until((daemon.state_dir / "sent-6").exists)  # on a slow disk, events are sent before this
    getattr(daemon, ending)()
    for mark in marks_beside_socket(daemon):
        mark.unlink()  # as a reboot would

    assert seqs(flip(laptop, daemon.start().subscribe())) == [8, 9]
    gap = daemon.subscribe(since=4).event()
    assert (gap["type"], gap["from"], gap["to"]) == ("gap", 4, 6)
    assert "from 3 to 6 are missing" in daemon.run("history").stderr
    until(lambda: not list(daemon.state_dir.glob("sent-*")))


def test_on_a_read_only_disk_no_seq_is_used_twice_and_the_loss_is_a_gap(laptop, start):
    daemon = start(laptop, unprivileged=True)
    seen = flip(laptop, daemon.subscribe())
    daemon.stop()
    paths = [*daemon.state_dir.iterdir(), daemon.state_dir]
    for path in paths:
        path.chmod(0o500)
    for _ in range(2):
        seen += flip(laptop, daemon.start().subscribe())
        until(lambda: str(daemon.state_dir) in error_of(daemon))
        daemon.stop()
    for path in paths:
        path.chmod(0o700)
    assert seqs(seen) == [1, 2, 4, 5, 7, 8] and seqs(history(daemon.start())) == [1, 2, 9]
    assert daemon.call("history")["gaps"] == [{"from": 2, "to": 8}]


def test_no_event_waits_for_the_cache_and_a_kill_then_repeats_none(laptop, hang, start):
    daemon = start(laptop)
    with hang.on("cache.json.new"):
        daemon.kill()
        watcher = daemon.start().subscribe()  # a start replaces the cache
        events = flip(laptop, watcher)
        laptop.discrete.wake()
        events.append(watcher.event("wake"))
        until(lambda: "does not answer" in error_of(daemon))
        settled(daemon).kill()
    laptop.discrete.sleep()
    stored = history(daemon.start())[1:]
    assert stored[:3] == events and {event["stream"] for event in stored} == {events[0]["stream"]}
    assert [event["type"] for event in stored[3:]] == ["resume", "sleep"]


def test_an_event_does_not_replace_the_cache(laptop, start):
    daemon = start(laptop)
    before = (daemon.state_dir / "cache.json").read_text()
    flip(laptop, daemon.subscribe(), times=5)
    assert (settled(daemon).state_dir / "cache.json").read_text() == before


def test_while_the_folder_hangs_events_go_out_and_a_kill_leaves_a_gap(laptop, hang, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    events = flip(laptop, watcher)
    settled(daemon)
    with hang.on(daemon.state_dir):
        events += flip(laptop, watcher, times=2)
        page = daemon.call("history")
        assert seqs(page["events"]) == [3, 4, 5, 6] and page["gaps"] == [{"from": 0, "to": 2}]
        daemon.kill()
    assert seqs(history(daemon.start())) == [1, 2, 7]
    gap = daemon.subscribe(since=4, stream=events[-1]["stream"]).event()
    assert (gap["type"], gap["from"]) == ("gap", 4)
    until(lambda: not marks_beside_socket(daemon))


def test_the_numbers_rise_through_a_run_that_never_reached_the_folder(laptop, hang, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    with hang.on(daemon.state_dir):
        first = flip(laptop, watcher)[-1]
        daemon.kill()
        last = flip(laptop, daemon.start().subscribe())[-1]
        daemon.kill()
    assert first["seq"] < last["seq"] == flip(laptop, daemon.start().subscribe())[0]["seq"] - 2


def test_when_the_folder_answers_again_the_mark_goes_and_nothing_is_lost(laptop, hang, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    with hang.on(daemon.state_dir):
        events = flip(laptop, watcher)
        assert [mark.name.rpartition("-")[2] for mark in marks_beside_socket(daemon)] == ["2"]
    settled(daemon).kill()
    stored = history(daemon.start())
    assert stored[:2] == events and seqs(stored) == [1, 2, 3]


def test_a_folder_that_hangs_at_the_start_is_taken_up_when_it_answers(laptop, hang, start):
    daemon = start(laptop.install_libraries())
    watcher = daemon.subscribe()
    laptop.discrete.wake()
    before = watcher.event("wake")
    daemon.call("refresh")
    daemon.call("measured", results=[{"gpu": laptop.discrete.id, "api": "cuda", "name": "card"}])
    daemon.stop()

    with hang.on(daemon.state_dir):
        watcher = daemon.start().subscribe()
        assert "does not answer" in error_of(daemon)
        laptop.discrete.sleep()
        during = watcher.event("sleep")
    assert during["seq"] > before["seq"] + 1 and during["stream"] != before["stream"]
    until(lambda: daemon.gpu(laptop.discrete)["measured"] and not error_of(daemon))
    stored = history(daemon.restart())
    assert before in stored and during in stored


def test_a_folder_that_hangs_at_the_start_does_not_stop_sigterm(laptop, hang, start):
    daemon = start(laptop)
    daemon.stop()
    with hang.on(daemon.state_dir):
        daemon.launch()
        until(daemon.socket.exists)
        daemon.stop()
    assert not daemon.socket.exists()


def test_a_cache_that_cannot_be_read_is_not_taken_for_a_damaged_one(laptop, start):
    daemon = start(laptop, unprivileged=True)
    seen = flip(laptop, daemon.subscribe())
    daemon.stop()
    (daemon.state_dir / "cache.json").chmod(0)
    seen += flip(laptop, daemon.start().subscribe())
    assert "cannot read" in error_of(daemon) and seen[2]["seq"] > seen[1]["seq"]
    (daemon.state_dir / "cache.json").chmod(0o600)
    until(lambda: not error_of(daemon))
    assert history(daemon) == seen and not list(daemon.state_dir.glob("*.damaged"))


def test_a_stop_stores_the_events_that_waited_for_an_unreadable_folder(laptop, start):
    daemon = start(laptop, unprivileged=True)
    daemon.stop()
    (daemon.state_dir / "cache.json").chmod(0)
    seen = flip(laptop, daemon.start().subscribe())
    (daemon.state_dir / "cache.json").chmod(0o600)
    assert history(daemon.restart())[:2] == seen


@pytest.mark.parametrize("name", ["cache.json", "history.jsonl", "change.0"])
def test_a_pipe_in_place_of_a_file_is_an_error_until_it_is_removed(laptop, new_daemon, name):
    daemon = new_daemon(laptop)
    daemon.state_dir.mkdir()
    os.mkfifo(daemon.state_dir / name)
    seen = flip(laptop, daemon.start().subscribe())
    assert "cannot read" in error_of(daemon)
    (daemon.state_dir / name).unlink()
    until(lambda: not error_of(daemon))
    assert history(daemon.restart())[:2] == seen


def test_after_a_loss_of_power_the_numbers_skip_all_that_may_have_been_sent(laptop, start):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    flip(laptop, watcher)
    synced = shutil.copytree(settled(daemon).state_dir, daemon.folder / "synced")
    last = flip(laptop, watcher, times=2)[-1]
    daemon.kill()
    for mark in marks_beside_socket(daemon):
        mark.unlink()
    shutil.rmtree(daemon.state_dir)
    path = synced.rename(daemon.state_dir) / "cache.json"
    cache = json.loads(path.read_text())
    del cache["checksum"]
    path.write_text(json.dumps({**cache, "booted_ms": cache["booted_ms"] - 3_600_000}))

    after = flip(laptop, daemon.start().subscribe(), times=3)
    assert after[0]["seq"] > last["seq"] and after[0]["stream"] != last["stream"]
    for params in {}, {"stream": last["stream"]}:
        watcher = daemon.subscribe(since=last["seq"], **params)
        assert [watcher.event()["type"] for _ in range(3)] == ["gap", "resume", "wake"]
