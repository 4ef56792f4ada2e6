"""whichgpu pick: the best usable GPU for the needs."""
import pytest
from fakes.vendors import GEFORCE_9400M, GEFORCE_9600M_GT, GT_120, GTX_285, H100
from harness import SOURCE
from harness.compute import GIB, IRIS, RTX_4060, MachineBuilder, h100s, measure, pick, refusals


@pytest.fixture
def builder(machine):
    return MachineBuilder(machine)


def test_on_the_macbook_cuda_follows_the_mode(macbook, start):
    daemon = start(macbook)
    assert pick(daemon, "--api", "cuda") == GEFORCE_9400M.pci
    macbook.higher_performance()
    daemon.call("refresh")
    assert pick(daemon, "--api", "cuda") == GEFORCE_9600M_GT.pci
    macbook.better_battery_life()
    daemon.call("refresh")
    assert pick(daemon, "--api", "cuda") == GEFORCE_9400M.pci


def test_neither_macbook_chip_has_double_precision(macbook, start):
    macbook.higher_performance()
    reasons = refusals(start(macbook), "pick", "--api", "cuda", "--fp64")
    assert reasons.keys() == {GEFORCE_9400M.pci, GEFORCE_9600M_GT.pci}
    assert all("double precision" in reason and "1.3" in reason for reason in reasons.values())


def test_a_mac_pro_works_on_the_big_card(builder, start):
    builder.nvidia(GT_120, GTX_285)
    daemon = start(builder.machine)
    assert pick(daemon, "--api", "cuda", "--fp64") == GTX_285.pci
    assert daemon.json("pick") == daemon.gpu(GTX_285.pci)
    assert pick(daemon, "--format", "{name} {cuda.compute_capability}") == "GeForce GTX 285 1.3"
    assert "nmae" in daemon.run("pick", "--format", "{nmae}", status=2).stderr


def test_needs_are_read_as_people_type_them(builder, start):
    builder.nvidia(RTX_4060)
    daemon = start(builder.machine)
    for size in "8G", "8g", "8gb", "8 GiB", " 8GB\r\n", "8192M", "7.5G", "8589934592", "0", "1k":
        assert pick(daemon, "--min-memory", size) == RTX_4060.pci
    for size in "8.001G", "8193 mib", "8589934593", "1T":
        assert "8 GiB" in refusals(daemon, "pick", "--min-memory", size)[RTX_4060.pci]
    for capability in "8.9", "8", "1.3", "sm_89", "SM89", "compute_80", " 8.9 ":
        assert pick(daemon, "--min-cc", capability) == RTX_4060.pci
    for capability in "9", "9.0", "10.0", "sm_120":
        assert "8.9" in refusals(daemon, "pick", "--min-cc", capability)[RTX_4060.pci]
    assert pick(daemon, "--api=CUDA", "--prefer", "Battery") == RTX_4060.pci


@pytest.mark.parametrize("flag, values", [
    ("--min-memory", ["G", "-1G", "8X", "8GG", "8,5G", "1e3G", "nan", "inf", "0x10", "8",
                      "8192", "9" * 400]),
    ("--min-cc", ["86", "8,6", "8.", "8.66", "-1", "0", "sm_", "new"]),
    ("--api", ["metal"]),
    ("--prefer", ["speed"])])
def test_a_bad_need_is_named_in_one_line(new_daemon, flag, values):
    for value in values:
        message = new_daemon().run("pick", "--no-start", flag, value, status=2).stderr
        assert message.count("\n") == 1 and f"'{value}'" in message


def test_memory_is_what_the_api_offers(macbook, start):
    macbook.higher_performance()
    daemon = start(macbook)
    assert pick(daemon, "--api", "cuda", "--min-memory", "500M") == GEFORCE_9600M_GT.pci
    reasons = refusals(daemon, "pick", "--api", "opencl", "--min-memory", "500M")
    assert "256 MiB" in reasons[GEFORCE_9600M_GT.pci]


def test_each_gpu_that_does_not_fit_has_its_reason(builder, start):
    add = builder.machine.add_gpu
    builder.intel()
    builder.nvidia(RTX_4060.with_cuda(compute_mode="prohibited"), GT_120.at("0000:02:00.0"))
    add("0000:04:00.0", "1a03:2000", "ast")
    add("0000:05:00.0", "10de:2330", "vfio-pci")
    add("0000:06:00.0", "1002:73df")
    off = builder.radeon("0000:07:00.0")
    builder.machine.write("/sys/kernel/debug/vgaswitcheroo/switch",
                          f"0:IGD:+:Pwr:{IRIS.pci}\n1:DIS: :Off:{off.id}")
    daemon = start(builder.machine)

    assert refusals(daemon, "pick", "--min-cc", "2") == {
        "0000:00:02.0": "it has no CUDA",
        "0000:01:00.0": "its compute mode is prohibited",
        "0000:02:00.0": "its compute capability is 1.1, less than 2.0",
        "0000:04:00.0": "it only shows a picture, and cannot render",
        "0000:05:00.0": "it is passed to a virtual machine",
        "0000:06:00.0": "it has no driver",
        "0000:07:00.0": "it is switched off"}
    assert pick(daemon) == IRIS.pci  # the fastest of the two that can be used


def test_a_machine_without_a_gpu(machine, start):
    daemon = start(machine)
    for arguments in ["pick"], ["pick", "--json"], ["env"], ["split", 10]:
        result = daemon.run(*arguments, status=1)
        assert result.stdout == "" and "no GPU" in result.stderr


def test_measured_speed_beats_capability(builder, start):
    big, small = H100, RTX_4060
    builder.nvidia(big, small, opencl=True)
    daemon = start(builder.machine)
    assert pick(daemon) == big.pci
    measure(daemon, big.pci, fp32=5e12, fp64=2e12)
    assert pick(daemon) == big.pci, "a measured GPU does not lose to another's mere peak"
    measure(daemon, small.pci, fp32=11e12, fp64=2e11)
    assert pick(daemon) == small.pci
    assert pick(daemon, "--fp64") == big.pci
    measure(daemon, small.pci, fp32=1e12, api="opencl", runtime="nvidia")
    assert pick(daemon, "--api", "opencl") == big.pci
    assert pick(daemon, "--api", "cuda") == small.pci


def test_double_precision_is_estimated_as_such(builder, start):
    gaming = RTX_4060.with_cuda(multiprocessors=128)
    a100 = H100.with_cuda(compute_capability="8.0", multiprocessors=108, clock_mhz=1410)
    builder.nvidia(gaming, a100)
    daemon = start(builder.machine)
    assert (pick(daemon), pick(daemon, "--fp64")) == (gaming.pci, a100.pci)


def test_a_card_that_no_api_describes_beats_the_integrated_gpu(builder, start):
    builder.intel()
    card = builder.radeon()
    daemon = start(builder.machine)
    assert (pick(daemon), pick(daemon, "--api", "opencl")) == (card.id, IRIS.pci)
    assert pick(daemon, "--min-memory", 12 * GIB) == card.id


def test_a_small_card_of_unknown_speed_does_not_change_the_ranking(builder, start):
    roomy = RTX_4060.at("0000:02:00.0").with_cuda(multiprocessors=8, memory_bytes=24 * GIB)
    builder.nvidia(roomy, RTX_4060)
    builder.radeon(files={"mem_info_vram_total": 2 * GIB})
    assert pick(start(builder.machine)) == RTX_4060.pci


def test_among_equal_gpus_the_one_with_fewest_processes_wins(builder, start):
    first, second, third, weak = builder.nvidia(*h100s(3), RTX_4060)
    daemon = start(builder.machine)
    assert pick(daemon) == first.id
    for card, holders in (first, 2), (second, 1), (third, 3):
        for _ in range(holders):
            card.hold("train")
    assert pick(daemon) == second.id

    for card, speed in (first, 61e12), (second, 60e12), (third, 62e12):
        measure(daemon, card.id, speed)
    assert pick(daemon) == second.id, "a benchmark's noise does not make twins unequal"
    measure(daemon, second.id, 40e12)
    assert pick(daemon) == first.id


def test_on_battery_an_awake_gpu_that_meets_the_needs_wins(builder, start):
    integrated, discrete = builder.laptop()
    daemon = start(builder.machine)
    daemon.call("refresh", wake=True)
    assert pick(daemon) == pick(daemon, "--api", "opencl") == integrated.id
    assert pick(daemon, "--api", "cuda") == pick(daemon, "--prefer", "performance") == discrete.id

    builder.machine.set_power("ac")
    daemon.call("refresh")
    assert (pick(daemon), pick(daemon, "--prefer", "battery")) == (discrete.id, integrated.id)

    discrete.wake()
    daemon.call("refresh")
    assert pick(daemon, "--prefer", "battery") == integrated.id
    assert pick(daemon, "--prefer", "battery", "--api", "cuda") == discrete.id
    builder.machine.set_power("battery")
    daemon.call("refresh")
    assert pick(daemon) == discrete.id, "unasked, a card that is awake anyway is used"


def test_it_wakes_nothing_and_says_when_that_leaves_it_unsure(builder, start):
    integrated, discrete = builder.laptop("ac")
    daemon = start(builder.machine)
    for command in ["pick"], ["env"], ["split", 10]:
        for need in ["--api", "cuda"], ["--fp64"], ["--min-cc", "8"], ["--min-memory", "16G"]:
            assert "refresh --wake" in daemon.run(*command, *need, status=1).stderr
    settled = daemon.run("pick", "--api", "opencl")
    assert settled.stdout == f"{integrated.id}\n" and "refresh --wake" in settled.stderr
    assert daemon.run("pick", "--api", "opencl", "--prefer", "battery").stderr == ""
    assert pick(daemon) == discrete.id
    assert builder.vendors.log("cuda") == builder.vendors.log("nvidia") == []

    daemon.run("refresh", "--wake")
    assert pick(daemon, "--api", "cuda") == discrete.id


def test_a_broken_driver_is_no_reason_to_wake(builder, start):
    builder.nvidia(H100)
    builder.vendors.cuda([H100], fault="crash")
    message = start(builder.machine).run("pick", "--api", "cuda", status=1).stderr
    assert "not known" in message and "doctor" in message and "--wake" not in message


def test_failing_cuda_refuses_a_job_that_asks_for_it_and_warns_any_other(builder, start):
    builder.nvidia(H100)
    daemon = start(builder.machine)
    assert daemon.run("pick", "--api", "cuda").stderr == ""
    builder.vendors.cuda([H100], fault="crash")
    daemon.call("refresh")
    for need in ["--api", "cuda"], ["--min-cc", "8"], ["--api", "cuda", "--timeout", "100ms"]:
        assert "CUDA is failing" in refusals(daemon, "run", *need, "true", status=125)[H100.pci]
    result = daemon.run("pick")
    assert result.stdout == f"{H100.pci}\n" and "CUDA is failing" in result.stderr


def test_eighty_gpus(builder, start):
    *busy, idle = builder.nvidia(*h100s(80), drm=False)
    for card in busy:
        card.hold("train")
    backwards = ",".join(map(str, reversed(range(80))))
    assert pick(start(builder.machine), CUDA_VISIBLE_DEVICES=backwards) == idle.id


def test_a_name_with_control_characters_stays_one_line(builder, start):
    builder.nvidia(GT_120.named("GT\x1b[2J\n120"))
    message = start(builder.machine).run("pick", "--fp64", status=1).stderr
    assert "\x1b" not in message and message.count("\n") == 2


def test_a_card_that_cuda_does_not_list_loses_to_one_that_it_lists(macbook, start):
    daemon = start(macbook)
    assert pick(daemon) == pick(daemon, "--prefer", "battery") == GEFORCE_9400M.pci


def test_an_answer_from_a_replay_is_marked(start):
    daemon = start(None, "--replay", SOURCE / "share/whichgpu/macbook.jsonl")
    for command in ["pick"], ["env"], ["run", "true"], ["split", 10], ["doctor", "--json"]:
        assert "replay" in daemon.run(*command).stderr
