"""Machines that move the display between two GPUs."""
import pytest
from harness import Audit, until

SWITCHEROO = "/sys/kernel/debug/vgaswitcheroo/switch"
ASUS_LAYOUTS = ["/sys/devices/platform/asus-nb-wmi/{}",
                "/sys/class/firmware-attributes/asus-armoury/attributes/{}/current_value"]


def cuda_order(daemon):
    gpus = [gpu for gpu in daemon.state()["gpus"] if gpu["cuda"]]
    return {gpu["cuda"]["index"]: gpu["name"] for gpu in gpus}


def cuda_changes(events):
    return [(event["gpu"], event["to"]["cuda"]) for event in events
            if event["type"] == "capability" and "cuda" in event["to"]]


def switches(events):
    return [(event["from"], event["to"], event["cause"]) for event in events
            if event["type"] == "switch"]


def test_a_macbook_goes_to_higher_performance_and_back(macbook, start):
    small, big = macbook.integrated.id, macbook.discrete.id
    daemon = start(macbook)
    watcher = daemon.subscribe()
    assert daemon.run("active").stdout == "GeForce 9400M\n"
    assert cuda_order(daemon) == {0: "GeForce 9400M"}

    macbook.higher_performance()
    until(lambda: cuda_order(daemon) == {0: "GeForce 9600M GT", 1: "GeForce 9400M"})
    events = watcher.events()
    assert switches(events) == [(small, big, "power profile changed to performance")]
    assert cuda_changes(events) == [(big, True)]
    assert daemon.run("active", "--format", "{name}, {mode}").stdout == (
        "GeForce 9600M GT, discrete\n")

    macbook.better_battery_life()
    until(lambda: cuda_order(daemon) == {0: "GeForce 9400M"})
    events = watcher.events()
    assert switches(events) == [(big, small, "power profile changed to low-power")]
    assert cuda_changes(events) == [(big, False)]


def test_a_macbooks_two_apis_are_each_shown_as_they_answered(macbook, start):
    macbook.higher_performance()
    daemon = start(macbook)
    facts = [(gpu["kind"], gpu["cuda"]["cores"], gpu["cuda"]["clock_mhz"],
              gpu["cuda"]["memory_bytes"], gpu["opencl"][0]["clock_mhz"],
              gpu["opencl"][0]["memory_bytes"]) for gpu in daemon.json("show")]
    assert facts == [("discrete", 32, 780, 536543232, 1250, 256 << 20),
                     ("integrated", 16, 400, 266010624, 1100, 256 << 20)]
    assert [device["type"] for device in daemon.runtime("apple")["devices"]] == ["cpu"]


def test_a_gmux_is_followed_without_debugfs_though_both_gpus_claim_the_panel(macbook, start):
    macbook.path("/sys/bus/pnp/drivers/apple-gmux").mkdir(parents=True)
    macbook.discrete.connect("LVDS-2", lit=False)
    daemon = start(macbook)
    watcher = daemon.subscribe(types=["switch"])
    with macbook.at_once():
        macbook.integrated.set("boot_vga", 0)
        macbook.discrete.set("boot_vga", 1)
    assert watcher.event()["to"] == macbook.discrete.id
    assert "mux" in daemon.state()["reason"]


def test_vga_switcheroo_says_which_gpu_is_active_and_which_is_off(macbook, start):
    def switcheroo(integrated, discrete):
        macbook.write(SWITCHEROO, f"0:DIS-Audio:+:Off:0000:02:00.1\n"
                                  f"1:IGD:{integrated}:0000:03:00.0\n2:DIS:{discrete}:0000:02:00.0")

    switcheroo("+:Pwr", " :Off")
    daemon = start(macbook)
    watcher = daemon.subscribe(types=["switch"])
    assert [gpu["state"] for gpu in daemon.state()["gpus"]] == ["off", "awake"]
    assert daemon.state()["mode"] == "integrated"
    switcheroo(" :Off", "+:Pwr")
    assert watcher.event()["to"] == macbook.discrete.id
    assert [gpu["state"] for gpu in daemon.state()["gpus"]] == ["awake", "off"]


def test_a_card_under_dynamic_power_control_is_asleep_not_off(laptop, start):
    laptop.discrete.wake()
    laptop.write(SWITCHEROO, "0:IGD:+:Pwr:0000:00:02.0\n1:DIS: :DynOff:0000:01:00.0")
    assert start(laptop).gpu(laptop.discrete)["state"] == "asleep"


def test_without_debugfs_a_card_that_was_powered_down_is_off(macbook, start):
    macbook.discrete.set("power_state", "D3cold")
    assert start(macbook).gpu(macbook.discrete)["state"] == "off"


@pytest.mark.parametrize("layout", ASUS_LAYOUTS)
def test_an_asus_setting_counts_only_after_the_reboot(laptop, start, layout):
    def summary(state):
        return state["active"], state["mode"], state["pending_mode"]

    laptop.write(layout.format("gpu_mux_mode"), 1)
    daemon = start(laptop)
    assert summary(daemon.state()) == (laptop.integrated.id, "hybrid", None)
    laptop.write(layout.format("gpu_mux_mode"), 0)
    assert summary(daemon.call("refresh")) == (laptop.integrated.id, "hybrid", "discrete")

    daemon.stop()
    laptop.integrated.disconnect("eDP-1")
    laptop.discrete.wake()
    laptop.discrete.connect("eDP-2")
    assert summary(daemon.start().state()) == (laptop.discrete.id, "discrete", None)
    laptop.write(layout.format("gpu_mux_mode"), 1)
    assert summary(daemon.call("refresh")) == (laptop.discrete.id, "discrete", "hybrid")


def test_a_disabled_asus_card_is_off_and_the_firmware_is_not_asked_at_every_scan(laptop, start):
    laptop.write(ASUS_LAYOUTS[0].format("dgpu_disable"), 1)
    daemon = start(laptop)
    assert (daemon.gpu(laptop.discrete)["state"], daemon.state()["mode"]) == ("off", "integrated")
    with Audit(laptop) as audit:
        opened = []
        until(lambda: opened.extend(audit.take())
              or sum(path.endswith("02.0/power/control") for path in opened) >= 8)
    assert sum("asus" in path for path in opened) <= 2


@pytest.mark.parametrize("lit", [True, False])
def test_the_plus_of_a_laptop_without_a_mux_does_not_outrank_a_monitor(laptop, start, lit):
    laptop.write(SWITCHEROO, "0:IGD:+:Pwr:0000:00:02.0\n1:DIS: :DynPwr:0000:01:00.0")
    laptop.discrete.wake()
    laptop.discrete.connect("HDMI-A-1")
    daemon = start(laptop)
    assert daemon.state()["reason"] == "drives the built-in display eDP-1"
    laptop.integrated.light("eDP-1", False)
    daemon.call("refresh")
    laptop.discrete.light("HDMI-A-1", lit)
    assert daemon.call("refresh")["active"] == laptop.discrete.id


def test_nvidias_disabled_connector_counts_as_lit_only_when_no_other_is_in_use(laptop, start):
    def active():
        return daemon.call("refresh")["active"]

    laptop.discrete.wake()
    laptop.discrete.connect("HDMI-A-1", lit=False)
    daemon = start(laptop)
    assert active() == laptop.integrated.id
    laptop.integrated.set("drm/card0/card0-eDP-1/dpms", "Off")  # blanked
    assert active() == laptop.integrated.id
    laptop.integrated.light("eDP-1", False)  # the lid is shut
    assert active() == laptop.discrete.id
    assert daemon.state()["reason"] == "drives the external display HDMI-A-1"


@pytest.mark.parametrize("driver, awake", [("nvidia", False), ("nouveau", True)])
def test_a_sleeping_cards_or_another_drivers_disabled_connector_is_dark(laptop, start, driver,
                                                                        awake):
    laptop.discrete.unbind()
    laptop.discrete.bind(driver)
    laptop.discrete.connect("HDMI-A-1", lit=False)
    laptop.integrated.light("eDP-1", False)
    if awake:
        laptop.discrete.wake()
    assert start(laptop).state()["active"] == laptop.integrated.id
