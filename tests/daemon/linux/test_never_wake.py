"""Watching never wakes a GPU: only listed files are opened, and no vendor library is loaded."""
import re
import subprocess

import pytest
from harness import Audit, until

# Files that the kernel answers without touching the device. Add none without reading its source.
SAFE = re.compile(r"""
    /sys/devices/.*/( vendor | device | class | boot_vga | boot_display | removable | power_state
                    | power/(control | runtime_status | runtime_active_time
                            | runtime_suspended_time | autosuspend_delay_ms)
                    | d3cold_allowed | mem_info_(vram|gtt)_total | unique_id | numa_node | revision
                    | drm/card\d+/card[^/]+/(status | enabled | dpms)
                    | power_supply/[^/]+/(type | scope | online | present | status) )
  | /sys/module/[^/]+/(version | parameters/(runpm | power_save | power_save_controller))
  | /proc/driver/nvidia/(params | version)
  | /proc/(cmdline | bus/pci/devices | sys/kernel/(osrelease | random/boot_id))
  | /sys/firmware/acpi/platform_profile
  | /proc/\d+/(comm | cmdline | cgroup | status | stat)
""", re.VERBOSE)

# The rest of what a real card has. Most of these wake it.
OTHER_FILES = """
    config resource rom vpd current_link_speed current_link_width max_link_speed max_link_width
    enable irq modalias numa_node revision subsystem_device subsystem_vendor uevent d3cold_allowed
    gpu_busy_percent mem_busy_percent mem_info_vram_used gpu_metrics pp_dpm_sclk pp_dpm_mclk
    product_name serial_number vbios_version tile0/gt0/gtidle/idle_residency_ms
    tile0/gt0/freq0/act_freq hwmon/hwmon3/name hwmon/hwmon3/temp1_input hwmon/hwmon3/temp2_input
    hwmon/hwmon3/power1_average hwmon/hwmon3/power1_input hwmon/hwmon3/energy1_input
    hwmon/hwmon3/freq2_input hwmon/hwmon3/pwm1 hwmon/hwmon3/freq1_input hwmon/hwmon3/fan1_input
    hwmon/hwmon3/power1_cap hwmon/hwmon3/power1_max
""".split()

READ_ONLY_COMMANDS = [
    "awake", "why", "top", "top --json", "watch --waybar --count 1",
    "watch --swiftbar --count 1",
    "list", "list --live", "active", "show", "who", "doctor", "history", "history --timeline",
    "metrics", "status", "refresh", "pick", "pick --api cuda --fp64", "pick --prefer battery",
    "env", "env --gpu discrete", "env --gpu integrated --only", "pick --idle --count 2",
    "pick --min-free 1G", "pick --api rocm",
    "split 100", "who --claims", "record --duration 100ms",
    "watch --initial --count 1", "wait asleep=discrete", "wait wake --timeout 100ms",
    "report"]

CARDS = {"nvidia": "10de:28e0", "amdgpu": "1002:7480", "xe": "8086:5693"}


def fit_card(laptop, driver):
    """Swaps in that vendor's card, asleep, with a compositor that holds it."""
    laptop.discrete.remove()
    card = laptop.discrete = laptop.add_gpu(
        "0000:01:00.0", CARDS[driver], driver, behind=["0000:00:01.0"], ports=["HDMI-A-1"],
        files={name: 1 for name in OTHER_FILES})
    card.sleep()
    laptop.write("/proc/acpi/bbswitch", f"{card.id} OFF")
    laptop.write("/dev/kfd", "")
    if driver == "nvidia":
        laptop.install_libraries()
    else:
        laptop.vendors.opencl({"amdgpu": "amdocl64", "xe": "intel"}[driver])
    laptop.vendors.opencl("rusticl")
    own = {"nvidia": "nvidia_icd", "amdgpu": "radeon_icd", "xe": "intel_icd"}[driver]
    for name in own, "nouveau_icd", "virtio_icd", "unheard_of_icd":
        laptop.vendors.vulkan(name)
    return card.hold("compositor", 1 << 20)


def unsafe(paths, driver="nvidia"):
    """Only amdgpu's fdinfo is safe: NVIDIA has none, and xe's wakes."""
    return {path for path in paths
            if not SAFE.fullmatch(path) and not (driver == "amdgpu" and "/fdinfo/" in path)}


@pytest.mark.parametrize("driver", CARDS)
def test_no_read_only_command_wakes_the_card(laptop, start, driver):
    fit_card(laptop, driver)
    with Audit(laptop) as audit:
        daemon = start(laptop, "--probe-interval", "100ms")
        opened = audit.take()
        for command in READ_ONLY_COMMANDS:
            assert daemon.run(*command.split(), status=None).returncode in (0, 1), command
            opened += audit.take()
        for source in "ac", "battery":
            laptop.set_power(source)
            until(lambda: daemon.state()["power"]["source"] == source)
        daemon.restart()
        daemon.stop()
        opened += audit.take()

    assert any(path.endswith("0000:01:00.0/power/runtime_status") for path in opened)
    assert unsafe(opened, driver) == set()
    assert laptop.vendors.log() == []


def test_no_read_only_command_is_missing_from_the_list(new_daemon):
    listed = re.findall(r"^  ([a-z]+)  ", new_daemon().run("--help").stdout, re.MULTILINE)
    covered = {command.split()[0] for command in READ_ONLY_COMMANDS}
    assert set(listed) - covered == {"run", "bench", "replay", "stop", "cordon", "pin", "tray"}


@pytest.mark.parametrize("path", ["/sys/bus/pci/devices/0000:01:00.0/config",
                                  "/proc/driver/nvidia/gpus/0000:01:00.0/information"])
def test_the_audit_catches_a_waking_read(laptop, path):
    fit_card(laptop, "nvidia")
    with Audit(laptop) as audit:
        subprocess.run(["cat", path], env=laptop.env, check=True, capture_output=True)
        [caught] = unsafe(audit.take())
    assert caught.endswith(path.partition("0000:01:00.0")[2])


def test_the_audit_catches_the_daemon_when_it_is_told_to_wake_the_card(laptop, start):
    fit_card(laptop, "amdgpu")
    daemon = start(laptop)
    with Audit(laptop) as audit:
        daemon.call("live", wake=True)
        assert any(path.endswith("/gpu_busy_percent") for path in unsafe(audit.take()))
    daemon.run("refresh", "--wake")
    assert laptop.vendors.log("rusticl", "load") and laptop.vendors.log("radeon_icd", "load")


def test_a_card_that_is_awake_for_now_is_left_to_fall_asleep(laptop, start):
    fit_card(laptop, "amdgpu")
    laptop.discrete.wake()
    daemon = start(laptop, "--probe-interval", "50ms")
    laptop.vendors.clear_log()
    with Audit(laptop) as audit:
        opened = []
        while sum(path.endswith("02.0/power/control") for path in opened) < 10:  # ten scans
            daemon.run("list", "--live")
            opened += audit.take()
    assert unsafe(opened, "amdgpu") == set()
    assert laptop.vendors.log() == []
