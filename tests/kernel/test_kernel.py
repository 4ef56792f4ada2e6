"""
Fakes share our assumptions, so this runs on a real kernel. The daemon polls once an hour, so
it learns of every change from the kernel's notifications.
"""
import contextlib
import time

import pytest
from harness import until
from kernel.guest import Guest

pytestmark = pytest.mark.heavy

BOOT, PLUGGED = "0000:00:02.0", "0000:00:05.0"
DRIVER = "/sys/bus/pci/drivers/bochs-drm"


def test_real_kernel(guest):
    """All steps are in one test, so that one boot is enough."""
    for chapter in (the_boot_gpu_is_active, a_gpu_is_plugged_in, the_display_moves_and_comes_back,
                    a_holder_is_named, uevents_overflow, the_driver_can_be_unloaded,
                    a_setting_is_announced, the_gpu_is_unplugged,
                    the_machine_sleeps):
        chapter(guest)
    guest.run("kill $daemon && wait $daemon")


def of_type(events, type):
    return [(event["from"], event["to"]) for event in events if event["type"] == type]


def the_boot_gpu_is_active(guest):
    state = guest.ask("list")
    [gpu] = state["gpus"]
    assert (state["active"], state["mode"], gpu["state"]) == (BOOT, "virtual", "awake")
    assert gpu["driver"]["name"] == "bochs-drm"
    assert gpu["displays"] == [{"name": "Virtual-1", "builtin": False}]
    assert guest.events() == []


def a_gpu_is_plugged_in(guest):
    guest.monitor("device_add", driver="secondary-vga", id="plugged", addr="05.0")
    until(lambda: any(gpu["displays"] for gpu in guest.ask("list")["gpus"][1:]), 60)
    events = guest.events()
    assert of_type(events, "added") == [(None, PLUGGED)]
    assert of_type(events, "switch") == []


def the_display_moves_and_comes_back(guest):
    guest.run(f"echo {BOOT} > {DRIVER}/unbind")
    guest.wait(f"active={PLUGGED}")
    guest.wait("driver")
    events = guest.events()
    assert of_type(events, "switch") == [(BOOT, PLUGGED)]
    assert of_type(events, "driver") == [({"name": "bochs-drm", "version": None}, None)]

    guest.run(f"echo {BOOT} > {DRIVER}/bind")
    guest.wait(f"active={BOOT}")
    events = guest.events()
    assert of_type(events, "switch") == [(PLUGGED, BOOT)]
    assert of_type(events, "driver") == [(None, {"name": "bochs-drm", "version": None})]


def a_holder_is_named(guest):
    card = guest.run(f"basename /sys/bus/pci/devices/{PLUGGED}/drm/card*").strip()
    guest.run(f"chmod 666 /dev/dri/{card}")
    pid = guest.start(f"sleep 600 </dev/dri/{card}")
    until(lambda: guest.run(f"cat /proc/{pid}/comm") == "sleep\n")
    [holder] = guest.ask("who")
    assert (holder["gpu"], holder["pid"], holder["command"]) == (PLUGGED, pid, "sleep 600")
    assert holder["user"] == "user"
    guest.run(f"kill {pid}; wait {pid}; true")
    assert guest.ask("who") == []


def uevents_overflow(guest):
    """The socket fills with events of other devices, so the GPU's event is dropped."""
    guest.run("kill -STOP $daemon")
    guest.run("for _ in $(seq 2000); do echo change > /sys/class/mem/null/uevent; done")
    guest.run(f"echo {BOOT} > {DRIVER}/unbind")
    assert int(guest.run("awk '$2 == 15 { drops += $9 } END { print drops }' /proc/net/netlink"))
    guest.run("kill -CONT $daemon")
    guest.wait(f"active={PLUGGED}")
    guest.run(f"echo {BOOT} > {DRIVER}/bind")
    guest.wait(f"active={BOOT}")
    assert of_type(guest.events(), "switch") == [(BOOT, PLUGGED), (PLUGGED, BOOT)]


def the_driver_can_be_unloaded(guest):
    guest.run("rmmod bochs")
    until(lambda: not any(gpu["driver"] for gpu in guest.ask("list")["gpus"]), 60)
    guest.run("modprobe bochs")
    until(lambda: all(gpu["displays"] for gpu in guest.ask("list")["gpus"]), 60)
    assert len(of_type(guest.events(), "driver")) == 4


def a_setting_is_announced(guest):
    """Runtime PM sends no event, so only the POLLPRI of a console switch makes the daemon look."""
    device = f"/sys/bus/pci/devices/{PLUGGED}"
    guest.run(f"echo {PLUGGED} > {DRIVER}/unbind")
    guest.wait("driver")
    for control, status, console in ("auto", "suspended", 2), ("on", "active", 1):
        guest.run("sleep 3")  # past the second scan after a notification, which would find it too
        guest.run(f"echo {control} > {device}/power/control")
        until(lambda: guest.run(f"cat {device}/power/runtime_status").strip() == status)
        guest.run(f"chvt {console}")
        until(lambda: guest.ask(f"show {PLUGGED}")[0]["sleep_allowed"] == (control == "auto"))
        # Without a driver the kernel calls it suspended, but leaves its power on.
        assert guest.run(f"cat {device}/power_state").strip() in ("D0", "unknown")
        assert guest.ask(f"show {PLUGGED}")[0]["state"] == "awake"
    events = guest.events()
    assert of_type(events, "sleep") + of_type(events, "wake") == []


def the_gpu_is_unplugged(guest):
    guest.monitor("device_del", id="plugged")
    guest.wait("removed")
    assert of_type(guest.events(), "removed") == [(PLUGGED, None)]
    assert [gpu["id"] for gpu in guest.ask("list")["gpus"]] == [BOOT]


def the_machine_sleeps(guest):
    guest.send("echo mem > /sys/power/state")
    until(lambda: guest.monitor("query-status")["status"] == "suspended", 60)
    time.sleep(3)  # the sleep itself; the guest measures it in whole seconds
    guest.monitor("system_wakeup")
    assert guest.wait("resume")["active"] == BOOT
    assert [event["cause"] for event in guest.events() if event["type"] == "resume"] == [
        "the machine slept"]


@pytest.fixture
def guest(kernel, new_folder):
    with contextlib.closing(Guest(kernel, new_folder(), ["-vga", "std"])) as guest:
        guest.run("modprobe bochs")
        # QEMU has no platform profile. This file announces its changes in the same way.
        guest.run("mount -t tmpfs none /sys/firmware/acpi")
        guest.run("ln -s /sys/class/tty/tty0/active /sys/firmware/acpi/platform_profile")
        guest.run(f"daemon={guest.start('whichgpud --interval 1h')}")
        guest.run("while [ ! -S $WHICHGPU_SOCKET ] && kill -0 $daemon; do sleep 0.1; done")
        guest.run("cat /tmp/log; kill -0 $daemon")
        yield guest
