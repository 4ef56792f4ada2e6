"""Choosing on a server that others use too: jobs, free memory, health, several cards, MIG."""
import time

import pytest
from fakes.vendors import H100
from harness import Server
from harness.client import read_line
from harness.compute import GIB, launch, pick, refusals, shares
from harness.jobs import Nvidia

MIG = [f"MIG-{digit * 8}-0000-0000-0000-000000000000" for digit in "abc"]


@pytest.fixture
def four(new_machine):
    return new_machine(Server, cards=4).install_libraries()


def ids(machine, *numbers):
    return [machine.cards[number].id for number in numbers]


def with_jobs(chip, count=1, used=0):
    """Their processes are another container's, so /proc does not show them."""
    return chip.with_nvml(processes=[{"pid": 4_900_000 + n} for n in range(count)],
                          memory_used_bytes=used)


def set_jobs(machine, *counts):
    machine.vendors.nvml([with_jobs(chip, count) for chip, count in zip(machine.chips, counts)])


def test_jobs_that_only_the_driver_lists_count(four, start):
    set_jobs(four, 2, 1, 3, 2)
    daemon = start(four)
    assert pick(daemon) == four.cards[1].id
    assert refusals(daemon, "pick", "--idle")[four.cards[2].id] == "it has 3 jobs"
    waiter = launch(daemon, "--idle", "--wait")
    assert "waiting" in waiter.stderr.readline()
    set_jobs(four, 2, 1, 3, 0)
    assert read_line(waiter) == four.chips[3].uuid


def test_no_card_is_called_idle_while_nvml_fails(four, start):
    four.vendors.nvml(four.chips, error=999)
    daemon = start(four)
    assert "not known" in refusals(daemon, "pick", "--idle")[four.cards[0].id]
    assert "not known" in refusals(daemon, "pick", "--min-free", "1G")[four.cards[0].id]
    assert pick(daemon) == four.cards[0].id


def test_without_nvml_it_does_not_wait_for_what_it_cannot_learn(server, start):
    server.vendors.cuda(server.chips)
    for card in server.cards:
        card.hold("python")
    assert "not known" in refusals(start(server), "pick", "--idle", "--wait")[server.cards[0].id]


def test_free_memory(four, start):
    used = [70, 50, 30, 60]
    four.vendors.nvml([with_jobs(chip, used=size * GIB) for chip, size in zip(four.chips, used)])
    daemon = start(four)
    assert pick(daemon, "--min-free", "40G") == four.cards[2].id
    assert set(shares(daemon, 10, "--min-free", "25 gb")) == set(ids(four, 1, 2))
    assert "free" in refusals(daemon, "pick", "--min-free", "60G")[four.cards[2].id]
    waiter = launch(daemon, "--min-free", "60G", "--wait")
    assert "waiting" in waiter.stderr.readline()
    set_jobs(four, 0, 1, 1, 1)
    assert read_line(waiter) == four.chips[0].uuid


def test_a_sleeping_card_is_idle_and_empty_without_being_woken(laptop, start):
    daemon = start(laptop.install_libraries())
    assert "refresh --wake" in daemon.run("pick", "--min-free", "6G", "--wait", status=1).stderr
    daemon.run("run", "--min-free", "6G", "true")
    laptop.vendors.clear_log()
    assert pick(daemon, "--api", "cuda", "--idle", "--min-free", "6G") == laptop.discrete.id
    assert laptop.vendors.log() == []


def test_a_failed_card_is_never_chosen(four, start):
    lost, *rest = four.chips
    four.vendors.nvml([lost.with_nvml(error=15), *map(with_jobs, rest)])
    daemon = start(four)
    assert pick(daemon) == four.cards[1].id
    assert "failed" in refusals(daemon, "env", "--gpu", lost.pci, "--wait")[lost.pci]
    daemon.run("pick", "--count", 4, "--wait", status=1)
    assert pick(daemon, CUDA_VISIBLE_DEVICES="2") == four.cards[2].id, "it keeps its number"


def test_an_empty_card_goes_before_a_faster_one_in_use(four, start):
    fast, *rest = four.chips
    four.vendors.cuda([fast, *(chip.with_cuda(multiprocessors=50) for chip in rest)])
    set_jobs(four, 1, 0, 0, 0)
    daemon = start(four)
    assert {read_line(launch(daemon)) for _ in rest} == {chip.uuid for chip in rest}


def test_among_cards_in_use_the_fewest_jobs_win_and_then_the_most_room(four, start):
    four.vendors.nvml([with_jobs(chip, count, size * GIB) for chip, count, size in
                       zip(four.chips, [2, 1, 1, 1], [1, 21, 20, 79])])
    assert pick(start(four)) == four.cards[2].id


@pytest.mark.parametrize("fault", [dict(uncorrected_ecc_errors=3), dict(remap_pending=True)])
def test_a_card_with_faulty_memory_gets_a_job_only_by_name(four, start, fault):
    Nvidia(four, four.chips).set(four.cards[0], **fault)
    daemon = start(four)
    assert pick(daemon, "--idle", "--count", 3).split() == ids(four, 1, 2, 3)
    assert "--gpu" in refusals(daemon, "env", "--gpu", "nvidia", "--count", 4)[four.cards[0].id]
    assert "needs attention" in daemon.run("run", "--gpu", four.cards[0].id, "true").stderr


def test_a_card_is_idle_as_soon_as_its_job_has_ended(four, start):
    set_jobs(four, 1, 1, 1, 1)
    daemon = start(four)
    for card in range(4):
        daemon.run("pick", "--idle", "--count", card + 1, status=1)
        set_jobs(four, *[0] * (card + 1), *[1] * (3 - card))
        time.sleep(0.02)  # the least time between two samples
        daemon.run("pick", "--idle", "--count", card + 1)


def test_an_exclusive_card_takes_one_job(server, start):
    server.chips = [chip.with_cuda(compute_mode="exclusive-process") for chip in server.chips]
    server.install_libraries()
    set_jobs(server, 1, 0)
    daemon = start(server)
    assert read_line(launch(daemon)) == server.chips[1].uuid
    reasons = refusals(daemon, "run", "true", status=125)
    assert all("exclusive" in reasons[card.id] for card in server.cards)
    assert "exclusive" in daemon.run("env", "--gpu", server.cards[0].id).stderr


def test_several_cards_come_from_one_numa_node_if_they_can(new_machine, start):
    machine = new_machine(Server, cards=6).install_libraries()
    for card, node in zip(machine.cards, [0, 1, 0, 1, 1, 0]):
        card.set("numa_node", node)
    set_jobs(machine, 0, 0, 0, 0, 0, 1)
    daemon = start(machine)
    assert pick(daemon, "--count", 2).split() == ids(machine, 0, 2)
    assert pick(daemon, "--count", 3).split() == ids(machine, 1, 3, 4)
    assert sorted(pick(daemon, "--count", 5).split()) == ids(machine, 0, 1, 2, 3, 4)
    assert set(shares(daemon, 9, "--count", 3)) == set(ids(machine, 1, 3, 4))
    assert [gpu["id"] for gpu in daemon.json("pick", "--count", 1)] == ids(machine, 0)
    assert "only 5 fit" in daemon.run("pick", "--idle", "--count", 6, status=1).stderr


@pytest.mark.parametrize("flags", [["--count", "0"], ["--count", "-1"], ["--count", "two"],
                                   ["--min-free", "8"], ["--timeout", "soon"], ["--gpu", "0,1"]])
def test_a_bad_value_is_named(new_daemon, flags):
    assert flags[1][0] in new_daemon().run("env", "--no-start", *flags, status=2).stderr


def test_naming_several_cards(four, start):
    daemon = start(four)
    a, b, c, d = four.chips

    def given(*flags):
        return daemon.json("env", *flags)["CUDA_VISIBLE_DEVICES"].split(",")

    assert given("--gpu", f"{c.pci}, cuda:0,") == [c.uuid, a.uuid]
    assert given("--gpu", f"{b.pci},{b.uuid}") == [b.uuid]
    assert given("--gpu", "nvidia", "--count", 3) == [a.uuid, b.uuid, c.uuid]
    read_line(launch(daemon, "--gpu", f"{a.pci},{b.pci}"))
    assert given("--gpu", f"{a.pci},{b.pci},{d.pci}", "--count", 1) == [d.uuid]
    assert refusals(daemon, "env", "--idle", "--gpu", f"{c.pci},{b.pci}") == {
        b.pci: "it has 1 claim"}
    assert "radeon" in daemon.run("env", "--gpu", f"{a.pci},radeon", status=1).stderr


def test_indexes_are_by_address_whatever_order_cuda_has(four, start):
    four.vendors.cuda(four.chips[::-1])
    variables = start(four).json("env", "--index", "--gpu", ",".join(ids(four, 3, 1)))
    assert (variables["CUDA_VISIBLE_DEVICES"], variables["CUDA_DEVICE_ORDER"]) == (
        "3,1", "PCI_BUS_ID")


@pytest.fixture
def partitioned(new_machine, start):
    """One card in three equal parts. CUDA lists two of them, and the second has a job."""
    machine = new_machine(Server, cards=1)
    chip, = machine.chips
    machine.vendors.cuda([chip.with_cuda(instance_uuid=uuid, multiprocessors=32,
                                         memory_bytes=20 * GIB) for uuid in MIG[:2]])
    parts = [H100.with_nvml(uuid=uuid, memory_total_bytes=20 * GIB) for uuid in MIG]
    parts[1] = with_jobs(parts[1], used=15 * GIB)
    machine.vendors.nvml([chip.with_nvml(partitions=parts)])
    return start(machine)


def test_a_mig_selector_gives_that_partition(partitioned):
    for selector, expected in [*zip(MIG, MIG), (" mig-BBBB", MIG[1]), ("cuda:1", MIG[1])]:
        assert partitioned.json("env", "--gpu", selector)["CUDA_VISIBLE_DEVICES"] == expected
    partitioned.run("env", "--gpu", "MIG-dddd", status=1)
    job = {"CUDA_VISIBLE_DEVICES": MIG[1]}
    assert "outside" in partitioned.run("env", "--gpu", MIG[0], env=job, status=1).stderr
    by_index = partitioned.run("env", "--gpu", MIG[2], "--index")
    assert MIG[2] in by_index.stdout and "no number" in by_index.stderr


def test_each_mig_partition_has_its_own_jobs_memory_and_claims(partitioned):
    partitioned.run("env", "--gpu", MIG[1], "--min-free", "10G", status=1)
    assert {read_line(launch(partitioned, "--idle")) for _ in range(2)} == {MIG[0], MIG[2]}
    message = partitioned.run("pick", "--idle", status=1).stderr
    assert f"{MIG[1]}: it has 1 job" in message and f"{MIG[2]}: it has 1 claim" in message


def test_a_number_that_follows_a_lost_card_comes_with_a_warning(four, start):
    Nvidia(four, four.chips).set(four.cards[1], error=15)
    daemon = start(four)
    before, lost, after = ids(four, 0, 1, 2)
    assert f"{lost} is lost" in daemon.run("env", "--index", "--gpu", after).stderr
    assert "lost" not in daemon.run("env", "--index", "--gpu", before).stderr
    assert "lost" not in daemon.run("env", "--gpu", after).stderr


def test_who_and_top_list_a_job_only_under_the_card_that_it_uses(four, start):
    Nvidia(four, four.chips).start_job(four.cards[1], "train")
    daemon = start(four)
    sections = daemon.run("who").stdout.split("\n\n")[-4:]
    assert ["train" in section for section in sections] == [False, True, False, False]
    assert "1 job on another GPU has it open" in sections[0]
    assert "train" in daemon.run("who", four.cards[0].id).stdout
    assert len(daemon.json("who")) == 4
    assert daemon.run("top").stdout.split("PROCESS")[1].count("train") == 1


def test_a_job_keeps_a_partition_that_only_nvml_lists(server, start):
    first, second = server.chips
    server.vendors.cuda(server.chips)
    server.vendors.nvml([first, second.with_nvml(partitions=[H100.with_nvml(uuid=MIG[0])])])
    job = {"CUDA_VISIBLE_DEVICES": MIG[0]}
    assert start(server).json("env", env=job)["CUDA_VISIBLE_DEVICES"] == MIG[0]


def test_list_shows_a_claim_that_has_no_job_yet(four, start):
    daemon = start(four)
    assert read_line(launch(daemon, "--gpu", four.cards[2].id)) == four.chips[2].uuid
    lines = daemon.run("list").stdout.splitlines()[1:5]
    assert ["claimed" in line for line in lines] == [False, False, True, False]
