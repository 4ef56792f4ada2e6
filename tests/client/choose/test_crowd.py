"""Hundreds of jobs of several users on eight cards, with kills, restarts and faults."""
import os
import random
import select
from pathlib import Path

import pytest
from harness import TIMEOUT, Server, until
from harness.compute import GIB, as_user, launch
from harness.jobs import Nvidia

JOBS = 2000 if os.environ.get("WHICHGPU_LONG") else 240
MOST_WAITING = 24


class Lab:
    """Only this ends jobs, and it forgets each one first. So `running` never has too many."""

    def __init__(self, machine, daemon, nvidia, seed):
        self.daemon, self.nvidia, self.random = daemon, nvidia, random.Random(seed)
        self.cards = {chip.uuid: card for chip, card in zip(machine.chips, machine.cards)}
        self.waiting, self.running, self.failed = [], [], set()
        self.launched = self.started = self.cancelled = 0

    def submit(self):
        gib, count = self.random.choice([(0, 1), (0, 1), (0, 1), (0, 2), (20, 1), (35, 1), (55, 1)])
        need = ["--min-free", f"{gib}G"] if gib else ["--idle"]
        user = as_user(self.daemon, self.random.randrange(61001, 61005))
        job = launch(self.daemon, *need, "--count", count, "--api", "cuda", "--wait", **user)
        job.gib, job.count, job.uses = gib, count, self.random.choice([0, gib // 2, gib]) or 2
        self.waiting.append(job)
        self.launched += 1

    def on(self, card):
        return [job for job in self.running if card in job.cards]

    def note_starts(self, timeout):
        ready = select.select([job.stdout for job in self.waiting], [], [], timeout)[0]
        for job in [job for job in self.waiting if job.stdout in ready]:
            line = job.stdout.readline()
            assert line, job.stderr.read()
            job.cards = {self.cards[uuid] for uuid in line.strip().split(",")}
            assert len(job.cards) == job.count and not job.cards & self.failed
            self.waiting.remove(job)
            self.running.append(job)
            self.started += 1
            for card in job.cards:
                assert sum(not each.gib for each in self.on(card)) <= 1
                assert sum(each.gib for each in self.on(card)) <= 80
                if self.random.random() < 0.5:
                    self.nvidia.list(card, job.pid, job.uses * GIB)
        return ready

    def end(self, job):
        self.running.remove(job)
        for card in job.cards:
            self.nvidia.unlist(card, job.pid)
        with job:
            if self.random.random() < 0.3:
                job.kill()

    def cancel(self):
        with self.waiting.pop(self.random.randrange(len(self.waiting))) as job:
            job.kill()
        self.cancelled += 1

    def are_all_asleep(self):
        return all(Path(f"/proc/{job.pid}/stat").read_text().rpartition(") ")[2][0] == "S"
                   for job in self.waiting)

    def break_card(self, **fault):
        """One that a job has to itself, so that no launch can be about to take it."""
        job = next((job for job in self.running if not job.gib and not job.cards & self.failed),
                   None)
        if not job:
            return False
        card = next(iter(job.cards))
        self.nvidia.set(card, **fault)
        self.restart_daemon()
        until(lambda: any(gpu["id"] == card.id and gpu["faults"]
                          for gpu in self.daemon.call("live")["gpus"]))
        until(lambda: self.are_all_asleep() and not self.note_starts(0.1) and self.are_all_asleep())
        self.failed.add(card)
        return True

    def restart_daemon(self):
        """Once every job has reached this one, and so has started or says that it waits."""
        for job in self.waiting:
            assert select.select([job.stdout, job.stderr], [], [], TIMEOUT)[0]
        self.random.choice([self.daemon.stop, self.daemon.kill])()
        self.daemon.start()

    def fail_a_probe(self):
        vendors, chips = self.nvidia.machine.vendors, self.nvidia.machine.chips
        for error in 2, 0:
            vendors.cuda(chips, error=error)
            self.daemon.run("refresh", status=None)


@pytest.mark.heavy
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
def test_no_card_or_memory_is_given_twice_and_every_job_runs(new_machine, start):
    machine = new_machine(Server, cards=8)
    nvidia = Nvidia(machine, machine.chips)
    daemon = start(machine, "--system", "--interval", "1s")
    daemon.run("run", "true")
    lab = Lab(machine, daemon, nvidia, seed=23)
    faults = [dict(error=15), dict(uncorrected_ecc_errors=3)]
    while lab.launched < JOBS or lab.waiting:
        while lab.launched < JOBS and len(lab.waiting) < MOST_WAITING:
            lab.submit()
        assert lab.note_starts(0.02 if lab.running else TIMEOUT) or lab.running, "nobody starts"
        if faults and lab.launched > JOBS / (1 + len(faults)) and lab.break_card(**faults[-1]):
            faults.pop()
        chance = lab.random.random()
        if chance < 0.02:
            lab.restart_daemon()
        elif chance < 0.03:
            lab.fail_a_probe()
        elif chance < 0.08 and lab.waiting:
            lab.cancel()
        elif lab.running and (len(lab.running) > 4 or chance < 0.5):
            lab.end(lab.random.choice(lab.running))
    assert lab.started + lab.cancelled == JOBS and lab.started > 200 and not faults
