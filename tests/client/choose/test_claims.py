"""run claims its GPUs and their memory while its job lives, so that launches spread out."""
import collections
import fcntl
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, TIMEOUT, WHICHGPU, Server, until
from harness.client import read_line
from harness.compute import GIB, as_user, claims, is_claimed, launch, pick, queued, refusals
from harness.jobs import Nvidia

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
REAL = {"LD_PRELOAD": None}  # the job's processes are in the real /proc
JOB = "echo started; read line"


def folder_of(daemon):
    return Path(daemon.env["WHICHGPU_CLAIM_DIR"])


def start_job(daemon, *words, **options):
    job = daemon.spawn("run", *words, stdin=subprocess.PIPE, **{"env": REAL, **options})
    assert read_line(job) == "started"
    return job


def keeper_of(file):
    inode = f":{file.stat().st_ino} 1 "
    return next(int(line.split()[4]) for line in open("/proc/locks") if inode in line)


def test_twenty_launches_together_spread_evenly(cluster):
    daemon = cluster(8)
    jobs = [launch(daemon) for _ in range(20)]
    on_each = collections.Counter(read_line(job) for job in jobs)
    assert sorted(on_each.values()) == [2] * 4 + [3] * 4


def test_run_is_still_the_command_and_the_next_can_follow_at_once(one_card):
    for _ in range(10):
        job = one_card.spawn("run", "--idle", "sh", "-c", "echo $$; exit 7", env=REAL)
        assert (job.communicate(timeout=TIMEOUT), job.returncode) == ((f"{job.pid}\n", ""), 7)
    until(lambda: not list(folder_of(one_card).iterdir()))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, None])
def test_a_claim_ends_with_its_program(one_card, ending):
    job = launch(one_card)
    read_line(job)
    assert list(refusals(one_card, "pick", "--idle").values())[-1] == "it has 1 claim"
    job.send_signal(ending) if ending else job.stdin.close()
    job.wait(TIMEOUT)
    until(lambda: not is_claimed(one_card))


@pytest.mark.parametrize("program", [WHICHGPU, BUILD / "tests/whichgpu-darwin"])
def test_a_claim_lasts_whatever_descriptors_are_closed(one_card, program):
    script = "import os; os.closerange(3, 1000); print('started', flush=True); input()"
    job = start_job(one_card, sys.executable, "-ISc", script, executable=program)
    rows = one_card.json("who", "--claims", executable=program, env=REAL)
    assert [row["pid"] for row in rows] == [job.pid]
    job.communicate("\n", TIMEOUT)
    until(lambda: not is_claimed(one_card))


def test_a_claim_outlives_its_keeper(one_card):
    job = start_job(one_card, "sh", "-c", JOB)
    os.kill(keeper_of(*folder_of(one_card).iterdir()), signal.SIGKILL)
    assert is_claimed(one_card)
    job.communicate("\n", TIMEOUT)
    until(lambda: not is_claimed(one_card) and not list(folder_of(one_card).iterdir()))


def in_python(options):
    return [sys.executable, "-ISc",
            f"import subprocess; subprocess.Popen(['/bin/sh', '-c', '{JOB}'], {options})"]


@pytest.mark.parametrize("program, launcher", [
    (WHICHGPU, ["sh", "-c", f"exec 3<&0; nohup sh -c '{JOB}' <&3 &"]),
    (BUILD / "tests/whichgpu-darwin", ["sh", "-c", f"exec 3<&0; sh -c '{JOB}' <&3 &"]),
    (WHICHGPU, ["setsid", "--fork", "env", "-i", "/bin/sh", "-c", JOB]),
    (WHICHGPU, in_python("start_new_session=True, env={}")),
    (WHICHGPU, ["prlimit", "--locks=5", *in_python("start_new_session=True")]),
], ids=["nohup", "macOS", "setsid", "only the limit", "only the variable"])
def test_a_claim_follows_the_job_that_a_launcher_leaves_behind(one_card, program, launcher):
    job = start_job(one_card, *launcher, executable=program)
    assert job.wait(TIMEOUT) == 0
    assert is_claimed(one_card)
    job.stdin.close()
    until(lambda: not is_claimed(one_card))


def test_what_is_left_behind_keeps_it_for_ten_minutes(one_card):
    ran = one_card.folder / "ran"
    env = {"LD_PRELOAD": BUILD / "tests/stress/clock.so", "CLOCK_RAN": ran}
    script = f"exec 3<&0; ({JOB}; (read line; echo alive) <&3 &) <&3 &"
    job = start_job(one_card, "sh", "-c", script, env=env)
    file, = folder_of(one_card).iterdir()
    until(lambda: f":{file.stat().st_ino} 1 2" in Path("/proc/locks").read_text())
    ran.symlink_to("600")
    print(file=job.stdin, flush=True)
    until(lambda: not is_claimed(one_card))
    assert job.communicate("\n", TIMEOUT)[0] == "alive\n"


def test_only_a_program_that_runs_claims(one_card):
    one_card.run("env", "--idle")
    one_card.run("run", "no-such-program", status=127)
    assert not is_claimed(one_card) and not is_claimed(one_card)


def test_each_folder_has_its_own_claims(one_card):
    read_line(launch(one_card))
    assert not is_claimed(one_card, WHICHGPU_CLAIM_DIR=one_card.folder / "other")


def test_who_lists_claims_and_then_those_that_wait(cluster):
    daemon = cluster(2)
    first, second = (card.id for card in daemon.machine.cards)
    assert daemon.run("who", "--claims").stdout == "No claim, and no command waits.\n"
    holder = launch(daemon, "--count", 2, "--min-free", "50G")
    read_line(holder)
    waiter = queued(launch(daemon, "--idle", "--wait", "--gpu", second))
    rows = daemon.json("who", "--claims")
    assert [(row["gpu"], row["pid"], row["memory_bytes"], row["waiting"]) for row in rows] == [
        (first, holder.pid, 50 * GIB, False), (second, holder.pid, 50 * GIB, False),
        (None, waiter.pid, None, True)]
    assert {(row["name"], row["uid"]) for row in rows} == {("sh", os.getuid())}
    assert set(rows[0]) == {"gpu", "pid", "name", "uid", "user", "since", "memory_bytes", "waiting"}
    assert [row["gpu"] for row in daemon.json("who", "--claims", first)] == [first]
    assert daemon.json("who", "--claims", "--name", "python", status=1) == []
    assert daemon.run("who", "--claims").stdout.splitlines()[-1].split()[:2] == [
        "waiting", str(waiter.pid)]


# Memory


@pytest.fixture
def nvidia(new_machine):
    machine = new_machine(Server, cards=1)
    return Nvidia(machine, machine.chips)


def room(daemon, **options):
    """The GiB that are neither used nor claimed: 79 on an empty card."""
    reason = daemon.run("pick", "--min-free", "79G", status=1, **options).stderr
    number, unit = reason.split("it has ")[1].split()[:2]
    return round(float(number)) if unit == "GiB" else 0


def test_memory_is_claimed_too(cluster):
    daemon = cluster(2)
    jobs = [launch(daemon, "--min-free", "50G") for _ in range(5)]
    got = collections.Counter(job.stdout.readline() for job in jobs)
    assert (got.pop(""), sorted(got.values())) == (3, [1, 1])
    assert "free and unclaimed" in daemon.run("split", 9, "--min-free", "50G", status=1).stderr


def test_only_the_part_that_a_job_has_not_used_is_counted_twice(nvidia, start):
    daemon = start(nvidia.machine)
    card, = nvidia.machine.cards
    job = daemon.spawn("run", "--min-free", "50G", "sh", "-c", "sh -c 'echo $$; read line'; :",
                       stdin=subprocess.PIPE)
    worker = int(read_line(job))
    empty = room(daemon) + 50
    nvidia.list(card, 4_900_000, 10 * GIB)
    until(lambda: room(daemon) == empty - 60)
    for used, left in (20, empty - 60), (60, empty - 70):
        nvidia.unlist(card, worker)
        nvidia.list(card, worker, used * GIB)
        until(lambda: daemon.call("live")["gpus"][1]["live"]["memory_used_bytes"] > used * GIB)
        until(lambda: room(daemon) == left)


@needs_root
def test_another_users_job_is_taken_to_use_what_came_after_its_claim(nvidia, start):
    card, = nvidia.machine.cards
    nvidia.list(card, 4_900_000, 10 * GIB)
    daemon = start(nvidia.machine, "--system")
    daemon.run("run", "true")
    job = launch(daemon, "--min-free", "50G", **as_user(daemon, 61001))
    read_line(job)
    before = room(daemon, **as_user(daemon, 61002))
    nvidia.list(card, job.pid, 40 * GIB)
    until(lambda: daemon.call("live")["gpus"][1]["live"]["memory_used_bytes"] > 40 * GIB)
    assert room(daemon, **as_user(daemon, 61002)) == before == 19


def test_nobody_counts_on_the_memory_of_an_idle_card_whose_job_is_starting(nvidia, start):
    daemon = start(nvidia.machine)
    job = launch(daemon, "--idle")
    read_line(job)
    assert room(daemon) == 0
    nvidia.list(*nvidia.machine.cards, job.pid, 30 * GIB)
    until(lambda: room(daemon) == 49)


# Nested launches


def test_a_sweep_shares_out_its_cards_and_never_waits_for_itself(new_machine, start):
    machine = new_machine(Server, cards=2)
    nvidia = Nvidia(machine, machine.chips)
    daemon = start(machine)
    trial = f"{WHICHGPU} run --idle --wait sh -c 'printenv CUDA_VISIBLE_DEVICES; read line' <&3"
    sweep = daemon.spawn("run", "--idle", "--count", 2, "sh", "-c",
                         f"echo; read line; exec 3<&0; for n in 1 2 3; do {trial} & done; wait",
                         stdin=subprocess.PIPE)
    read_line(sweep)
    nvidia.list(machine.cards[0], sweep.pid)
    until(lambda: daemon.call("live")["gpus"][1]["busy"])
    outsider = queued(launch(daemon, "--idle", "--wait"))
    print(file=sweep.stdin, flush=True)
    assert {read_line(sweep), read_line(sweep)} == {chip.uuid for chip in machine.chips}
    queued(sweep)
    print(file=sweep.stdin, flush=True)
    read_line(sweep)
    assert [row["pid"] for row in claims(daemon) if row["waiting"]] == [outsider.pid]
    sweep.stdin.close()
    read_line(outsider)


def test_a_nested_claim_of_memory_comes_out_of_its_parents(one_card):
    read_line(launch(one_card, "--min-free", "60G", WHICHGPU, "run", "--min-free", "50G"))
    assert room(one_card) == 19


# Other users


@needs_root
def test_claims_hold_across_users_whatever_their_umask(cluster):
    daemon = cluster(2, "--system")
    daemon.run("run", "true")
    jobs = {uid: launch(daemon, "--idle", umask=0o077, **as_user(daemon, uid))
            for uid in (61001, 61002)}
    assert {read_line(job) for job in jobs.values()} == {chip.uuid for chip in daemon.machine.chips}
    assert {row["uid"]: row["pid"] for row in claims(daemon)} == {
        uid: job.pid for uid, job in jobs.items()}


@needs_root
def test_no_user_can_drop_keep_or_forge_anothers_claim(cluster):
    daemon = cluster(1, "--system")
    daemon.run("run", "true")
    job = launch(daemon, "--idle", **as_user(daemon, 61001))
    read_line(job)
    file, = until(lambda: [path for path in folder_of(daemon).iterdir() if path.stat().st_uid])
    for attempt in f"rm -f {file}", f"mv {file} {file}0", f": > {file}":
        assert subprocess.run(["sh", "-c", attempt], user=61002, capture_output=True).returncode
    keeper = keeper_of(file)
    os.link(file, f"{file}0")
    assert [row["uid"] for row in claims(daemon)] == [61001]
    with open(file) as reader:
        os.kill(keeper, signal.SIGKILL)
        job.communicate("", TIMEOUT)
        fcntl.lockf(reader, fcntl.LOCK_SH)
        assert claims(daemon) == []


def test_what_is_no_claim_is_passed_over_and_a_later_format_is_not(one_card):
    card, = one_card.machine.cards
    folder, victim = folder_of(one_card), one_card.folder / "victim"
    folder.mkdir()
    victim.write_text("mine")
    (folder / ".whichgpu-claim-link").symlink_to(victim)
    (folder / ".whichgpu-claim-folder").mkdir()
    os.mkfifo(folder / ".whichgpu-wait-pipe")
    record = dict(version=2, id="x", pid=1, name="\x1b[2J", devices=[{"gpu": card.id}], new=[])
    with open(folder / ".whichgpu-claim-x", "w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        for text in "", "{", "[]", json.dumps({**record, "version": None}), " " * (1 << 20):
            os.pwrite(file.fileno(), text.encode(), 0)
            assert pick(one_card, "--idle") == card.id
        file.truncate(0)
        os.pwrite(file.fileno(), json.dumps(record).encode(), 0)
        assert is_claimed(one_card) and "\x1b" not in one_card.run("who", "--claims").stdout
    assert victim.read_text() == "mine"


def test_without_claims_only_a_plain_run_goes_ahead(one_card):
    folder_of(one_card).touch()
    for need in ["--idle"], ["--min-free", "1G"], ["--idle", "--wait"]:
        result = one_card.run("run", *need, "echo", "ran", status=125)
        assert result.stdout == "" and str(folder_of(one_card)) in result.stderr
    result = one_card.run("run", "echo", "ran")
    assert result.stdout == "ran\n" and "claims do not work" in result.stderr


def test_while_a_process_keeps_the_turn_no_card_is_given_twice(cluster):
    daemon = cluster(3)
    daemon.run("run", "true")
    folder = os.open(folder_of(daemon), os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    got = collections.Counter(job.stdout.readline() for job in
                              [launch(daemon, "--idle") for _ in range(8)])
    os.close(folder)
    got.pop("")
    assert set(got.values()) == {1}
