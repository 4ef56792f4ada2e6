"""Live figures from sysfs."""
import pytest

SENSORS = "hwmon/hwmon4/"


def live_of(machine, start, ids, driver, files):
    machine.add_gpu("0000:03:00.0", ids, driver, behind=["0000:00:01.0"], displays=["DP-1"],
                    files=files)
    daemon = start(machine)
    [gpu] = daemon.json("list", "--live")["gpus"]
    return gpu["live"], daemon


def test_a_radeon_gives_every_figure(machine, start):
    live, daemon = live_of(machine, start, "1002:73df", "amdgpu", {
        "gpu_busy_percent": 42, "mem_info_vram_used": 1 << 30, "mem_info_vram_total": 12 << 30,
        SENSORS + "temp1_input": 61000, SENSORS + "power1_average": 87500000,
        SENSORS + "power1_cap": 211000000, SENSORS + "freq1_input": 2450000000,
        SENSORS + "fan1_input": 1210, SENSORS + "pwm1": 102})
    assert live.pop("sampled_at")
    assert live == {"utilization_percent": 42, "memory_used_bytes": 1 << 30,
                    "memory_total_bytes": 12 << 30, "temperature_celsius": 61, "power_watts": 87.5,
                    "memory_free_bytes": 11 << 30, "energy_joules": None, "partitions": [],
                    "clock_mhz": 2450, "fan_rpm": 1210, "fan_percent": 40, "power_limit_watts": 211}
    metrics = dict(line.rsplit(" ", 1) for line in daemon.run("metrics").stdout.splitlines())
    values = {name.split("{")[0]: value for name, value in metrics.items()}
    assert [float(values["whichgpu_gpu_" + name]) for name in
            ("clock_hertz", "fan_rpm", "fan_ratio", "power_limit_watts")] \
        == [2.45e9, 1210, 0.4, 211]


@pytest.mark.parametrize("rpm, duty", [(1400, 0), (0, 76)])
def test_a_duty_cycle_that_the_fan_contradicts_is_unknown(machine, start, rpm, duty):
    live, _ = live_of(machine, start, "1002:73df", "amdgpu",
                      {SENSORS + "fan1_input": rpm, SENSORS + "pwm1": duty})
    assert (live["fan_rpm"], live["fan_percent"]) == (rpm, None)


def test_an_arc_card_whose_first_counter_and_limit_stay_zero(machine, start):
    live, _ = live_of(machine, start, "8086:e20b", "xe", {
        SENSORS + "energy1_input": 0, SENSORS + "energy2_input": 9000000,
        SENSORS + "power1_max": 0, SENSORS + "power2_max": 150000000,
        "tile0/gt0/freq0/act_freq": 400})
    assert (live["energy_joules"], live["power_limit_watts"], live["clock_mhz"]) == (9, 150, 400)
