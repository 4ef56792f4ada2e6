"""Commands that wait for a card: their order, and what they outlast."""
import json
import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import pytest
from harness import TIMEOUT, WHICHGPU, Server, until
from harness.client import read_line
from harness.compute import as_user, claims, launch, queued, refusals
from harness.jobs import Nvidia

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def running(daemon, *flags, **options):
    job = launch(daemon, *flags, **options)
    job.cards = read_line(job)
    return job


def waiting(daemon, *flags, **options):
    return queued(launch(daemon, "--wait", *flags, **options))


def end(daemon, job):
    job.kill()
    job.wait(TIMEOUT)
    until(lambda: not {job.pid, None} & {row["pid"] for row in claims(daemon)})


def waiters(daemon):
    return [row["pid"] for row in claims(daemon) if row["waiting"]]


def since(minutes):
    return {"WHICHGPU_WAITING_SINCE": int((time.time() - 60 * minutes) * 1000)}


def test_they_start_in_order_of_arrival(one_card):
    job = running(one_card)
    jobs = [waiting(one_card, "--idle") for _ in range(6)]
    while jobs:
        assert waiters(one_card) == [each.pid for each in jobs]
        end(one_card, job)
        job = jobs.pop(0)
        read_line(job)


@needs_root
def test_the_user_with_the_fewest_cards_goes_first(cluster):
    daemon = cluster(2, "--system")
    daemon.run("run", "true")
    ana, bo = as_user(daemon, 61001), as_user(daemon, 61002)
    first, _ = (running(daemon, "--idle", **ana) for _ in range(2))
    jobs = [waiting(daemon, "--idle", **user) for user in (ana, bo, bo)]
    assert waiters(daemon) == [jobs[1].pid, jobs[2].pid, jobs[0].pid]
    end(daemon, first)
    read_line(jobs[1])
    assert waiters(daemon) == [jobs[0].pid, jobs[2].pid]


def test_a_large_job_keeps_cards_from_all_but_a_plain_run(cluster):
    daemon = cluster(2)
    first = running(daemon, "--idle")
    large = waiting(daemon, "--idle", "--count", 2)
    for need in ["--idle"], ["--min-free", "1G"]:
        assert f"kept for sh (pid {large.pid})" in daemon.run("pick", *need, status=1).stderr
    small = waiting(daemon, "--idle")
    daemon.run("run", "true")
    end(daemon, first)
    assert len(set(read_line(large).split(","))) == 2
    assert waiters(daemon) == [small.pid]


@pytest.mark.parametrize("minutes, lets_pass", [(50, False), (70, True), (130, False)])
def test_a_large_job_lets_others_pass_every_other_hour(cluster, minutes, lets_pass):
    daemon = cluster(2)
    running(daemon, "--idle")
    waiting(daemon, "--idle", "--count", 2, env=since(minutes))
    daemon.run("run", "--idle", "true", status=0 if lets_pass else 125)


def test_a_large_job_that_has_lost_a_card_keeps_no_other(cluster):
    daemon = cluster(2)
    first = running(daemon, "--gpu", "cuda:0")
    large = waiting(daemon, "--idle", "--count", 2)
    daemon.run("cordon", first.cards)
    daemon.run("run", "--idle", "--wait", "true")
    end(daemon, first)
    daemon.run("cordon", "--clear", first.cards)
    read_line(large)


def test_a_later_job_takes_a_card_that_those_ahead_cannot_use(cluster):
    daemon = cluster(2)
    first, second = (running(daemon, "--gpu", card.id) for card in daemon.machine.cards)
    particular = waiting(daemon, "--idle", "--gpu", first.cards)
    later = waiting(daemon, "--idle")
    end(daemon, second)
    assert read_line(later) == second.cards
    assert waiters(daemon) == [particular.pid]


def test_small_claims_of_memory_pass_a_large_one_only_if_they_leave_it_room(one_card):
    first = running(one_card, "--min-free", "40G")
    large = waiting(one_card, "--min-free", "60G")
    running(one_card, "--min-free", "15G")
    assert "kept for" in one_card.run("pick", "--min-free", "15G", status=1).stderr
    end(one_card, first)
    read_line(large)


@pytest.mark.parametrize("stopping", [signal.SIGSTOP, signal.SIGKILL])
def test_waiters_that_are_suspended_or_dead_hold_nobody_up(one_card, stopping):
    first = running(one_card)
    *stopped, last = (waiting(one_card, "--idle") for _ in range(3))
    for job in stopped:
        job.send_signal(stopping)
    end(one_card, first)
    read_line(last)
    if stopping == signal.SIGSTOP:
        assert one_card.run("who", "--claims").stdout.count("suspended") == 2
        stopped[1].send_signal(signal.SIGCONT)
        end(one_card, last)
        read_line(stopped[1])


def test_a_waiter_that_no_longer_renews_its_place_holds_nobody_up(cluster):
    daemon = cluster(2)
    running(daemon, "--idle")
    waiting(daemon, "--idle", "--count", 2)
    file, = Path(daemon.env["WHICHGPU_CLAIM_DIR"]).glob(".whichgpu-wait-?????????????")
    until(lambda: os.utime(file, (0, 0)) or daemon.run("pick", "--idle", status=None).stdout)


def test_waiting_ends_at_the_time_out(one_card):
    job = running(one_card)
    for command, status in (["pick"], 1), (["env"], 1), (["run", "echo", "ran"], 125):
        for flags in ["--wait", "--timeout", "100ms"], ["--timeout", "0"]:
            result = one_card.run(command[0], "--idle", *flags, *command[1:], status=status)
            assert result.stdout == "" and "timed out" in result.stderr
            assert "it has 1 claim" in result.stderr
    waiter = queued(one_card.spawn("pick", "--idle", "--wait"))
    job.kill()
    assert read_line(waiter) == one_card.machine.cards[0].id


def test_needs_that_can_never_be_met_fail_at_once(cluster):
    daemon = cluster(2)
    for need in ["--count", 3], ["--min-free", "1T"], ["--min-cc", "12"], ["--api", "rocm"]:
        assert "waiting" not in daemon.run("run", *need, "--wait", "true", status=125).stderr
    daemon.run("pick", "--count", 2, "--wait", env={"CUDA_VISIBLE_DEVICES": "0"}, status=1)


def test_a_waiter_starts_its_own_daemon_again(one_card):
    first = running(one_card)
    waiter = waiting(one_card, "--idle")
    one_card.kill()
    first.kill()
    read_line(waiter)


@pytest.mark.parametrize("flags, own", [(["--system"], []), ([], ["--no-start"])])
def test_waiters_keep_their_order_until_a_daemon_that_is_not_theirs_is_back(cluster, flags, own):
    daemon = cluster(1, *flags)
    first = running(daemon)
    jobs = [waiting(daemon, "--idle", *own) for _ in range(3)]
    daemon.kill()
    end(daemon, first)
    assert any("daemon's answer" in line for line in jobs[0].stderr)
    daemon.run("--no-start", "status", status=3)
    daemon.start()
    read_line(jobs[0])
    assert waiters(daemon) == [job.pid for job in jobs[1:]]


def test_after_an_upgrade_a_waiter_becomes_the_new_release(one_card):
    program = Path(shutil.copy(WHICHGPU, one_card.folder))
    running(one_card)
    waiter = waiting(one_card, "--idle", "--no-start", "--timeout", "1h", executable=program)
    program.unlink()
    program.write_text('#!/bin/sh\necho "$WHICHGPU_WAITING_SINCE" "$@"\n')
    program.chmod(0o755)
    one_card.stop()

    def answer_as_a_later_release():
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(json.dumps(dict(jsonrpc="2.0", id="call", protocol=99)).encode() + b"\n")

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(one_card.socket))
        listener.listen()
        threading.Thread(target=answer_as_a_later_release, daemon=True).start()
        place, words = read_line(waiter).split(" ", 1)
    assert int(place)
    assert words.startswith("run --wait --idle --no-start --timeout=1h -- sh -c echo")


def test_a_waiter_outlasts_the_removal_of_the_folder(one_card):
    first = running(one_card, "--gpu", "cuda:0")
    nvidia = Nvidia(one_card.machine, one_card.machine.chips)
    nvidia.list(*one_card.machine.cards, 4_900_000)
    until(lambda: one_card.call("live")["gpus"][1]["busy"])
    waiter = waiting(one_card, "--idle")
    end(one_card, first)
    os.rename(one_card.env["WHICHGPU_CLAIM_DIR"], one_card.folder / "old")
    shutil.rmtree(one_card.folder / "old")
    until(lambda: waiters(one_card) == [waiter.pid])
    nvidia.unlist(*one_card.machine.cards, 4_900_000)
    read_line(waiter)


def test_waiters_outlast_a_failed_probe(one_card):
    machine = one_card.machine
    first = running(one_card)
    jobs = [waiting(one_card, "--api", "cuda", "--idle")]
    machine.vendors.cuda(machine.chips, error=2)
    one_card.run("refresh", status=None)
    end(one_card, first)
    assert "CUDA is failing" in refusals(one_card, "pick", "--api", "cuda")[machine.cards[0].id]
    jobs.append(waiting(one_card, "--api", "cuda", "--idle"))
    machine.vendors.cuda(machine.chips)
    one_card.run("refresh")
    for job in jobs:
        read_line(job)
        end(one_card, job)


def test_a_waiter_gets_no_failed_card_but_waits_for_its_repair(new_machine, start):
    machine = new_machine(Server, cards=1)
    nvidia = Nvidia(machine, machine.chips)
    daemon = start(machine)
    card, = machine.cards
    first = running(daemon)
    waiter = waiting(daemon, "--idle")
    nvidia.set(card, error=15)
    until(lambda: daemon.call("live")["gpus"][1]["health"] == "failed")
    end(daemon, first)
    assert "failed" in refusals(daemon, "pick", "--idle")[card.id]
    assert waiters(daemon) == [waiter.pid]
    nvidia.set(card, error=0)
    until(lambda: daemon.run("cordon", "--clear", card.id) and not waiters(daemon))
    assert read_line(waiter) == machine.chips[0].uuid
