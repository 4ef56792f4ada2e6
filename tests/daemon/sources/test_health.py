"""Each sign of a fault gives an event, a finding and a metric, and hides no other card."""
import pytest
from harness import until
from harness.doctor import findings, run_fix
from harness.jobs import Nvidia

SIGNS = [
    (dict(error=15), "lost", "failed", "fallen off the bus"),
    (dict(error=999), "lost", "failed", "cannot reach"),
    (dict(error=16), "reset-required", "failed", "reset"),
    (dict(xids=[13, 79]), "xid", "failed", "Xid 79"),
    (dict(recovery_action=1), "reset-required", "failed", "be reset"),
    (dict(recovery_action=2), "reset-required", "failed", "rebooted"),
    (dict(xids=[158]), "xid", "failed", "Xid 158"),
    (dict(xids=[145]), "xid", "degraded", "Xid 145"),
    (dict(xids=[94]), "xid", "degraded", "Xid 94"),
    (dict(uncorrected_ecc_errors=2), "ecc", "degraded", "ECC"),
    (dict(remap_pending=1), "remap", "degraded", "remap is pending"),
    (dict(remap_pending=0, remap_failed=1), "remap", "failed", "could not be remapped"),
    (dict(retirement_pending=1), "remap", "degraded", "retirement"),
    (dict(slowdowns=0x48), "thermal", "degraded", "thermal"),
    (dict(slowdowns=0x88), "power-brake", "degraded", "power brake"),
]


@pytest.fixture
def nvidia(server):
    return Nvidia(server, server.chips)


def assert_reported(daemon, event, card, code, health, words):
    assert (event["gpu"], event["from"], event["to"]) == (card.id, "ok", health)
    assert words in event["cause"] and event["cause"] == daemon.gpu(card)["health_reason"]
    [finding] = [each for each in findings(daemon) if each["severity"] != "note"]
    assert (finding["code"], finding["severity"]) == \
        (f"gpu-{code}", "error" if health == "failed" else "warning")
    assert finding["gpus"] == [card.id] and words in finding["message"]
    metrics = daemon.run("metrics").stdout
    assert f'whichgpu_gpu_health{{gpu="{card.id}",health="{health}"}} 1' in metrics
    assert f'whichgpu_gpu_fault{{gpu="{card.id}",fault="{code}"}} 1' in metrics


@pytest.mark.parametrize("facts, code, health, words", SIGNS)
def test_a_sign_from_nvml(server, nvidia, start, facts, code, health, words):
    bad, good = server.cards
    daemon = start(server)
    watcher = daemon.subscribe(types=["health"])
    until(lambda: daemon.gpu(bad)["health"] == "ok" and not nvidia.is_sampled())
    if "xids" in facts:  # only a sampler that is running hears of one
        nvidia.open_all("train")
        daemon.call("jobs")
    nvidia.set(bad, **facts)
    daemon.call("jobs")
    nvidia.open_all("train")
    assert_reported(daemon, watcher.event(), bad, code, health, words)
    [other] = daemon.json("list", "--live", good.id)["gpus"]
    assert other["health"] == "ok" and other["live"]["power_watts"]


def test_a_lost_card_that_fails_nvmls_start_hides_no_other(server, nvidia, start):
    nvidia.set(server.cards[0], error=15)
    nvidia.script(error=15)
    assert [gpu["health"] for gpu in start(server).call("jobs")["gpus"][1:]] == ["failed", "ok"]


def test_a_programs_own_errors_and_the_power_cap_are_no_faults(server, nvidia, start):
    card = server.cards[0]
    nvidia.open_all("train")
    daemon = start(server)
    daemon.call("jobs")
    nvidia.set(card, xids=[13, 31, 43, 45, 68, 109], slowdowns=0x05, power_watts=700)
    until(lambda: daemon.call("live")["gpus"][1]["live"]["power_watts"] == 700)
    assert daemon.gpu(card)["health"] == "ok" and daemon.call("history")["events"] == []


def test_a_slowdown_is_a_fault_only_while_the_card_is_hot(server, nvidia, start):
    nvidia.open_all("train")
    nvidia.set(server.cards[0], slowdowns=0x20, temperature_celsius=38)
    daemon = start(server)
    assert daemon.call("jobs")["gpus"][1]["health"] == "ok"
    watcher = daemon.subscribe(types=["health"], since=0)
    nvidia.set(server.cards[0], temperature_celsius=87)
    assert watcher.event()["to"] == "degraded"
    nvidia.set(server.cards[0], slowdowns=0)
    assert watcher.event()["to"] == "ok"


def test_an_xid_outlasts_the_sampler_until_the_cure(server, nvidia, start):
    card = server.cards[0]
    program = nvidia.open_all("train")
    daemon = start(server)
    watcher = daemon.subscribe(types=["health"])
    daemon.call("jobs")
    nvidia.set(card, xids=[48])
    assert watcher.event()["to"] == "failed"
    program.exit()
    until(lambda: not nvidia.is_sampled())
    [finding] = findings(daemon)
    server.write("/bin/nvidia-smi", "#!/bin/sh")
    server.path("/bin/nvidia-smi").chmod(0o755)
    run_fix(daemon, finding["command"])
    assert watcher.event()["to"] == "ok"


@pytest.mark.parametrize("driver, ids, uevent, words", [
    ("xe", "8086:e20b", dict(WEDGED="rebind,bus-reset"), "wedged"),
    ("amdgpu", "1002:744c", dict(WEDGED="unknown"), "wedged"),
    ("amdgpu", "1002:744c", dict(ERROR_EVENT="FAILED_RECOVERY"), "PCI bus")])
def test_a_wedged_card_fails_until_its_driver_is_bound_again(machine, start, driver, ids, uevent,
                                                             words):
    card, other = (machine.add_gpu(f"0000:0{bus}:00.0", ids, driver) for bus in (3, 4))
    daemon = start(machine)
    watcher = daemon.subscribe(types=["health"])
    machine.uevent("change", other.path / "drm" / other.card, WEDGED="none")  # a reset that worked
    machine.uevent("change", card.path / "drm" / card.card, **uevent)
    assert_reported(daemon, watcher.event(), card, "wedged", "failed", words)
    assert daemon.gpu(other)["health"] == "ok"
    with machine.at_once():
        card.unbind()
        card.bind(driver)
    assert watcher.event()["from"] == "failed"
    until(lambda: daemon.gpu(card)["health"] == "ok")


def test_a_card_that_does_not_wake_has_failed(laptop, start):
    laptop.discrete.remove()
    card = laptop.add_gpu("0000:01:00.0", "1002:7480", "amdgpu", behind=["0000:00:01.0"])
    card.sleep()
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["health"])
    card.set("power/runtime_status", "error")
    assert_reported(daemon, watcher.event(), card, "wake-failed", "failed", "")


def test_a_card_lost_during_a_job_is_no_longer_busy_usable_or_active(server, nvidia, start):
    bad, good = server.cards
    nvidia.start_job(bad)
    daemon = start(server)
    assert daemon.call("jobs")["active"] == bad.id and daemon.gpu(bad)["busy"]
    watcher = daemon.subscribe(types=["health", "switch", "idle", "busy"])
    waiter = daemon.spawn("wait", f"idle={bad.id}")
    nvidia.set(bad, error=15)
    events = [watcher.event() for _ in range(3)]
    assert [(event["type"], event["gpu"]) for event in events] == [
        ("health", bad.id), ("switch", good.id), ("idle", bad.id)]
    assert events[2]["cause"] == "it has failed"
    assert [daemon.gpu(bad)[key] for key in ("usable", "active", "busy", "jobs")] == [
        False, False, None, None]
    assert daemon.call("timeline")["gpus"][1]["busy_ms"] == \
        daemon.call("timeline")["gpus"][1]["busy_ms"] > 0
    assert "CUDA_VISIBLE_DEVICES=1" in daemon.run("env", "--index").stdout.replace("'", "")

    nvidia.set(bad, error=0)
    assert [watcher.event()["type"] for _ in range(3)] == ["health", "switch", "busy"]
    assert daemon.gpu(bad)["usable"] and waiter.poll() is None


def test_a_failed_card_that_still_lights_the_display_stays_active(machine, start):
    machine.add_gpu("0000:03:00.0", "1002:744c", "amdgpu")
    card = machine.add_gpu("0000:04:00.0", "1002:744c", "amdgpu", displays=["DP-1"])
    daemon = start(machine)
    watcher = daemon.subscribe(types=["health"])
    machine.uevent("change", card.path / "drm" / card.card, WEDGED="unknown")
    assert watcher.event()["active"] == card.id and not daemon.gpu(card)["usable"]
