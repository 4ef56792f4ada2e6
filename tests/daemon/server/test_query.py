"""The method `query`, and the deadline that each stage of a call has."""
import pytest

from faults import Fault, Injector
from harness import RpcError, until
from harness.jobs import Nvidia

GIB = 1 << 30


def card_in(result, card):
    return next(gpu for gpu in result["state"]["gpus"] if gpu["id"] == card.id)


def test_one_reply_has_the_parts_that_were_asked_for(server, start):
    job = Nvidia(server, server.chips).start_job(server.cards[0])
    daemon = start(server)
    assert list(daemon.call("query")) == ["state"]
    result = daemon.call("query", parts=["live", "who_brief", "sleep_facts", "inspect", "status"])
    assert set(result) == {"state", "who", "sleep_facts", "inspect", "status"}
    assert card_in(result, server.cards[0])["live"]["utilization_percent"] == 97
    assert [each["pid"] for each in result["who"]["processes"]] == [job.pid]
    with pytest.raises(RpcError, match="lunch is no part"):
        daemon.call("query", parts=["lunch"])


def test_a_slow_inspection_is_named_and_does_not_fail_a_query(laptop, start):
    injector = Injector(laptop)
    daemon = start(laptop)
    [call] = [call for call in injector.trace(lambda: daemon.call("inspect"))
              if call.startswith("open") and "os-release" in call][:1]
    with injector.inject(Fault(call)):
        result = daemon.call("query", parts=["inspect", "status"], timeout_ms=2000)
        assert set(result) == {"state", "status", "stuck"}
        assert result["stuck"]
        with pytest.raises(RpcError, match="stuck in inspecting the system"):
            daemon.call("inspect")
    assert "inspect" in daemon.call("query", parts=["inspect"])


def test_a_card_that_may_sleep_is_sampled_once_for_who_must_know(laptop, start):
    card = laptop.discrete
    nvidia = Nvidia(laptop, [laptop.chip])
    daemon = start(laptop)
    assert card_in(daemon.call("query", parts=["live"], must_know=True), card).get("live") is None
    assert nvidia.starts == []

    nvidia.set(card, memory_used_bytes=46 * GIB)
    card.wake()
    until(lambda: daemon.gpu(card)["state"] == "awake")
    assert card_in(daemon.call("query", parts=["jobs"]), card)["busy"] is None
    found = card_in(daemon.call("query", parts=["live"], must_know=True), card)
    assert found["busy"] and found["live"]["memory_used_bytes"] == 46 * GIB
    until(lambda: not nvidia.is_sampled())
    assert len(nvidia.starts) == 1


def test_a_job_that_cannot_be_identified_is_found_by_its_open(laptop, start):
    card = laptop.discrete
    nvidia = Nvidia(laptop, [laptop.chip])
    daemon = start(laptop)
    card.wake()
    until(lambda: daemon.gpu(card)["state"] == "awake")
    daemon.call("who")
    nvidia.list(card, 987654)
    laptop.path("/dev/nvidia-uvm").open().close()
    until(lambda: daemon.gpu(card)["busy"])


def test_energy_comes_to_those_who_ask_for_it_though_the_first_sample_lacks_it(server, start):
    nvidia = Nvidia(server, server.chips)
    nvidia.set(server.cards[0], energy_joules=12.5)
    daemon = start(server)
    until(lambda: not nvidia.is_sampled())
    with daemon.connect() as recorder:
        recorder.call("record")
        assert card_in(daemon.call("query", parts=["live"]), server.cards[0])["live"]["power_watts"]
        until(lambda: recorder.receive()["params"].get("lacks_energy"))
    result = daemon.call("query", parts=["live", "energy"])
    assert card_in(result, server.cards[0])["live"]["energy_joules"] == 12.5


def test_a_card_that_was_allowed_to_sleep_since_the_last_scan_is_not_sampled(server, start):
    nvidia = Nvidia(server, server.chips)
    daemon = start(server, "--interval", "1h")
    until(lambda: not nvidia.is_sampled())
    before = server.vendors.log("nvml", "init")
    assert before
    server.cards[0].sleep()
    assert card_in(daemon.call("query", parts=["live"]), server.cards[0])["state"] == "asleep"
    until(lambda: not nvidia.is_sampled())
    assert server.vendors.log("nvml", "init") == before


def test_why_does_not_wait_for_the_probe_that_a_wake_starts(laptop, start):
    laptop.install_libraries().vendors.cuda([laptop.chip], fault="hang")
    daemon = start(laptop, "--probe-timeout", "10m")
    laptop.discrete.hold("game")
    laptop.discrete.wake()
    until(lambda: daemon.runtime("CUDA")["status"] == "pending")
    assert daemon.json("why", "dgpu")[0]["state"] == "awake"
