"""whichgpu split: shares that follow speed and sum to exactly N."""
import random

import pytest
from fakes.vendors import CORE_2_DUO, GEFORCE_9400M, GEFORCE_9600M_GT, H100
from harness.compute import IRIS, RADEON, RTX_4060, MachineBuilder, h100s, measure, shares

BIG, SMALL = GEFORCE_9600M_GT.pci, GEFORCE_9400M.pci


@pytest.fixture
def builder(machine):
    return MachineBuilder(machine)


@pytest.fixture
def both_chips(macbook, start):
    macbook.higher_performance()
    return start(macbook)


def largest_remainder(total, weights):
    parts = [divmod(total * weight, sum(weights)) for weight in weights]
    ranking = sorted(range(len(parts)), key=lambda i: -parts[i][1])
    lucky = ranking[:total - sum(whole for whole, _ in parts)]
    return [whole + (i in lucky) for i, (whole, _) in enumerate(parts)]


def test_the_macbook_splits_by_cores_and_clocks(both_chips):
    assert [(each["gpu"], each["first"], each["items"], each["flops"], each["estimated"])
            for each in both_chips.json("split", 1000)] == [
        (BIG, 0, 796, 32 * 780e6 * 2, True), (SMALL, 796, 204, 16 * 400e6 * 2, True)]
    assert shares(both_chips, 1000, "--api", "cuda") == {BIG: 796, SMALL: 204}
    assert both_chips.run("split", 1000).stdout == (
        "DEVICE        NAME              ITEMS         SPEED  BASIS\n"
        "0000:02:00.0  GeForce 9600M GT    796  49.9 GFLOP/s  estimated\n"
        "0000:03:00.0  GeForce 9400M       204  12.8 GFLOP/s  estimated\n")


def test_measurements_replace_estimates_on_the_same_scale(both_chips):
    measure(both_chips, BIG, 30e9)
    assert [(each["items"], each["estimated"]) for each in both_chips.json("split", 1000)] == [
        (796, False), (204, True)]
    measure(both_chips, SMALL, 10e9, busy=True)
    assert shares(both_chips, 1000) == {BIG: 796, SMALL: 204}
    measure(both_chips, SMALL, 10e9)
    assert shares(both_chips, 1000) == {BIG: 750, SMALL: 250}
    table = both_chips.run("split", 1000).stdout
    assert "estimated" not in table and "measured" in table


def test_the_cpu_takes_part_only_in_opencl(both_chips):
    big, small, cpu = both_chips.json("split", 1000, "--api", "opencl")
    assert (big["gpu"], small["gpu"], cpu["name"]) == (BIG, SMALL, CORE_2_DUO.name)
    assert (cpu["opencl"]["platform"], cpu["opencl"]["name"]) == ("Apple", CORE_2_DUO.name)
    assert shares(both_chips, 1000, "--api", "opencl", "--fp64") == {cpu["gpu"]: 1000}

    measure(both_chips, cpu["gpu"], 37.28e9, api="opencl", runtime=cpu["opencl"]["runtime"])
    assert list(shares(both_chips, 1000, "--api", "opencl").values()) == [499, 128, 373]


def test_a_device_counts_once_however_many_drivers_offer_it(builder, start):
    builder.nvidia(RTX_4060, opencl=True)
    builder.vendors.opencl("other", [RTX_4060, CORE_2_DUO, CORE_2_DUO], platform="Other")
    builder.vendors.opencl("third", [CORE_2_DUO.named("cpu")], platform="Third")
    daemon = start(builder.machine)
    assert shares(daemon, 7) == {RTX_4060.pci: 7}
    assert len(shares(daemon, 7, "--api", "opencl")) == 2


def test_compute_units_are_weighed_by_vendor(builder, start):
    builder.intel()
    builder.nvidia(RTX_4060)
    builder.rocm(builder.radeon().id)
    assert {each["gpu"]: each["flops"] for each in start(builder.machine).json("split", 1)} == {
        IRIS.pci: 768 * 1300e6 * 2, RTX_4060.pci: 3072 * 2000e6 * 2, RADEON.pci: 2560 * 2500e6 * 2}


def estimates(daemon):
    """In TFLOP/s, single then double precision, by id."""
    single = daemon.json("split", 1, "--api", "opencl")
    double = daemon.json("split", 1, "--api", "opencl", "--fp64")
    return {a["gpu"]: (a["flops"] / 1e12, b["flops"] / 1e12) for a, b in zip(single, double)}


def test_estimates_from_cuda_are_the_published_peaks(builder, start):
    published = [  # name, capability, multiprocessors, MHz, TFLOP/s
        ("GeForce GTX 285", "1.3", 30, 1476, (0.708, 0.0886)),
        ("GeForce GTX 580", "2.0", 16, 1544, (1.581, 0.198)),
        ("Tesla M2090", "2.0", 16, 1300, (1.331, 0.666)),
        ("GeForce GTX 680", "3.0", 8, 1006, (3.09, 0.129)),
        ("GeForce GTX 780", "3.5", 12, 863, (3.977, 0.166)),
        ("Tesla K40", "3.5", 15, 745, (4.29, 1.43)),
        ("GeForce GTX 1080", "6.1", 20, 1733, (8.87, 0.277)),
        ("Tesla T4", "7.5", 40, 1590, (8.14, 0.254)),
        ("NVIDIA A100", "8.0", 108, 1410, (19.5, 9.7)),
        ("NVIDIA GeForce RTX 4090", "8.9", 128, 2520, (82.6, 1.29))]
    chips = [chip.named(name).with_cuda(compute_capability=level, multiprocessors=units,
                                        clock_mhz=clock)
             for chip, (name, level, units, clock, _) in zip(h100s(len(published)), published)]
    builder.nvidia(*chips, opencl=True)
    assert estimates(start(builder.machine)) == {
        chip.pci: pytest.approx(row[-1], rel=0.01) for chip, row in zip(chips, published)}


def test_estimates_from_opencl_are_the_published_peaks(machine, start):
    published = [  # ids, OpenCL's name, its compute units, MHz, TFLOP/s
        ("1002:66af", "gfx906:sramecc+:xnack-", 60, 1750, (13.44, 3.36)),  # Radeon VII
        ("1002:73bf", "gfx1030", 40, 2250, (23.04, 1.44)),  # RX 6900 XT
        ("1002:744c", "gfx1100", 48, 2500, (61.4, 0.96)),  # RX 7900 XTX
        ("1002:740f", "gfx90a", 104, 1700, (22.6, 22.6)),  # MI210
        ("1002:74a1", "gfx942", 304, 2100, (163.4, 81.7)),  # MI300X
        ("1002:75a3", "gfx950", 256, 2400, (157.3, 78.6)),  # MI355X
        ("8086:0bd5", "Intel(R) Data Center GPU Max 1550", 1024, 1600, (52.4, 52.4)),
        ("8086:e20b", "Intel(R) Arc(TM) B580 Graphics", 160, 2850, (14.59, 0.91))]
    chips = []
    for bus, (ids, name, units, clock, _) in enumerate(published, 0x10):
        model, driver = (RADEON, "amdgpu") if ids.startswith("1002") else (IRIS, "xe")
        chips.append(model.named(name).at(f"0000:{bus:02x}:00.0")
                     .with_opencl(compute_units=units, clock_mhz=clock, fp64=True))
        machine.add_gpu(chips[-1].pci, ids, driver)
    machine.vendors.opencl("any", chips)
    assert estimates(start(machine)) == {
        chip.pci: pytest.approx(row[-1], rel=0.01) for chip, row in zip(chips, published)}


def test_shares_are_exact_up_to_64_bits(builder, start):
    chips = h100s(5)
    builder.nvidia(*chips)
    daemon = start(builder.machine)
    assert list(shares(daemon, 7).values()) == [2, 2, 1, 1, 1]

    dice = random.Random(1)
    speeds = [dice.randrange(10**9, 10**14) for _ in chips]
    for chip, speed in zip(chips, speeds):
        measure(daemon, chip.pci, speed)
    for total in [0, 1, 4, 10**15 + 1, 2**53 + 1, 2**63, 2**64 - 1,
                  *(dice.getrandbits(bits) for bits in range(4, 65, 6))]:
        parts = daemon.json("split", total)
        items = largest_remainder(total, speeds)
        assert [part["items"] for part in parts] == items
        assert [part["first"] for part in parts] == [sum(items[:i]) for i in range(len(chips))]


def test_n_is_read_as_people_type_it(both_chips):
    for text in "1000000", "1,000,000", "1_000_000", "1e6", "10E5", " 1000000\r\n", "01000000":
        assert sum(shares(both_chips, text).values()) == 10**6
    for text in "", "1.5", "1,5", "1,0000", "many", "1e", "1e20", "0x10", "1 000", str(2**64):
        assert f"'{text}'" in both_chips.run("split", text, status=2).stderr
    for words in [], ["-5"], ["1", "2"]:
        both_chips.run("split", *words, status=2)


def test_a_gpu_of_unknown_speed_is_named_and_gets_no_share(builder, start):
    builder.laptop()
    daemon = start(builder.machine)
    result = daemon.run("split", 100)
    assert RTX_4060.pci not in result.stdout
    assert RTX_4060.pci in result.stderr and "refresh --wake" in result.stderr

    daemon.call("refresh", wake=True)
    assert shares(daemon, 100) == {IRIS.pci: 14, RTX_4060.pci: 86}
    assert shares(daemon, 100, "--prefer", "battery") == {IRIS.pci: 100}


def test_a_gpu_without_a_compute_api_is_left_out(builder, start):
    builder.intel(opencl=False)
    builder.nvidia(H100)
    daemon = start(builder.machine)
    assert shares(daemon, 100) == {H100.pci: 100}
    assert daemon.run("split", 100).stderr == ""
