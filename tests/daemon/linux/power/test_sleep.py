"""Asleep, awake, off or failed; and how seldom the firmware is asked."""
import pytest
from harness import Audit, until


def changes(watcher):
    return [(event["type"], event["from"], event["to"]) for event in watcher.events()
            if event["type"] in ("wake", "sleep")]


def fail_to_wake(card, status, level):
    with card.machine.at_once():
        card.set("power/runtime_status", status)
        card.set("power_state", level)


def test_a_nap_between_two_scans_gives_a_sleep_and_a_wake(laptop, start):
    laptop.discrete.wake()
    watcher = start(laptop).subscribe()
    laptop.discrete.set("power/runtime_suspended_time", laptop.discrete.asleep_ms + 300)
    assert changes(watcher) == [("sleep", "awake", "asleep"), ("wake", "asleep", "awake")]
    assert changes(watcher) == []


def test_an_arm_gpu_that_suspends_between_frames_takes_no_naps(machine, start):
    mali = machine.add_platform_gpu("ff9a0000.gpu", "panfrost", render=True, displays=["DSI-1"])
    mali.wake()
    watcher = start(machine).subscribe()
    mali.set("power/runtime_suspended_time", 5000)
    assert watcher.events() == []


@pytest.mark.parametrize("status, level", [("error", "D3cold"), ("error", "D0"),
                                           ("active", "D3cold")])
def test_a_card_that_failed_to_wake_is_neither_awake_nor_off(laptop, start, status, level):
    daemon = start(laptop)
    watcher = daemon.subscribe()
    fail_to_wake(laptop.discrete, status, level)
    assert changes(watcher) == [("sleep", "asleep", None)]
    card = daemon.gpu(laptop.discrete)
    assert (card["state"], card["usable"]) == (None, False)
    assert card["health"] == "failed"
    assert "failed to wake" in daemon.run("doctor", "--json", status=1).stdout
    assert daemon.json("pick")["id"] == laptop.integrated.id
    laptop.discrete.wake()
    assert changes(watcher) == [("wake", None, "awake")]


def test_a_servers_card_in_d3cold_has_failed_though_it_may_not_sleep(server, start):
    fail_to_wake(server.cards[0], "active", "D3cold")
    daemon = start(server)
    assert [daemon.gpu(card)["state"] for card in server.cards] == [None, "awake"]


def test_a_card_on_its_way_up_has_not_failed(laptop, start):
    fail_to_wake(laptop.discrete, "resuming", "D3cold")
    assert start(laptop).gpu(laptop.discrete)["state"] == "awake"


@pytest.mark.parametrize("level, state", [("D0", "awake"), ("unknown", "awake"),
                                          ("D3cold", "asleep")])
def test_a_suspended_card_without_a_driver_sleeps_only_in_d3(laptop, start, level, state):
    laptop.discrete.unbind()
    laptop.discrete.set("power_state", level)
    daemon = start(laptop)
    watcher = daemon.subscribe()
    card = daemon.gpu(laptop.discrete)
    assert (card["state"], card["can_sleep"]) == (state, state == "asleep")
    laptop.discrete.set("power/runtime_suspended_time", 9000)
    assert watcher.events() == []


def test_the_firmware_is_asked_at_every_tenth_scan_and_not_for_other_events(laptop, start):
    start(laptop, "--interval", "5ms")
    opened = []

    def count(ending):
        return sum(path.endswith(ending) for path in opened)

    with Audit(laptop) as audit:
        until(lambda: laptop.uevent() or opened.extend(audit.take())
              or count("02.0/power/control") >= 100)
    for file in "AC/online", "platform_profile":
        assert 0 < count(file) <= count("02.0/power/control") / 10 + 2


def test_the_firmware_is_asked_on_its_event_and_on_refresh(laptop, start):
    daemon = start(laptop, "--interval", "1h")
    laptop.set_profile("performance")
    assert daemon.call("refresh")["power"]["profile"] == "performance"
    watcher = daemon.subscribe()
    laptop.set_power("ac")
    assert watcher.event()["to"]["source"] == "ac"


@pytest.mark.parametrize("control, status, pci, acpi, firmware, bbswitch, state", [
    ("on", "active", None, "D3cold", None, True, "off"),  # before Linux 5.11
    ("auto", "suspended", None, "D3cold", None, True, "off"),
    ("auto", "suspended", "D3cold", None, None, True, "off"),
    ("on", "active", None, "D0", None, True, "awake"),
    ("on", "active", "unknown", "D3cold", None, False, "off"),
    ("on", "active", "D0", "D0", "D3cold", False, "off"),  # acpi_call
    ("on", "active", "D0", "D3cold", "D0", False, "awake"),
    ("auto", "suspended", None, "D3cold", None, False, "asleep"),
    ("auto", "suspended", None, "D0", None, False, "awake"),
])
def test_a_card_without_a_driver_is_judged_by_all_the_evidence(laptop, start, control, status, pci,
                                                               acpi, firmware, bbswitch, state):
    card = laptop.discrete
    card.unbind()
    (card.path / "power_state").unlink()
    for name, value in [("power/control", control), ("power/runtime_status", status),
                        ("power_state", pci), ("firmware_node/power_state", acpi),
                        ("firmware_node/real_power_state", firmware)]:
        if value:
            card.set(name, value)
    if bbswitch:
        laptop.write("/sys/module/bbswitch/version", "0.8")
    assert start(laptop).gpu(card)["state"] == state
