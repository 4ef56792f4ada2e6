"""When the NVML sampler runs, and what happens when it fails."""
import datetime
import json
import time

import pytest
from harness import TIMEOUT, Audit, until
from harness.doctor import only
from harness.jobs import Nvidia


@pytest.fixture
def nvidia(server):
    return Nvidia(server, server.chips)


@pytest.fixture
def geforce(laptop):
    return Nvidia(laptop, [laptop.chip])


def live(daemon, card):
    return next(gpu for gpu in daemon.call("live")["gpus"] if gpu["id"] == card.id)


def age(figures):
    return time.time() - datetime.datetime.fromisoformat(figures["sampled_at"]).timestamp()


def test_it_samples_once_at_start_and_a_subscription_does_not_keep_it(server, nvidia, start):
    daemon = start(server)
    watcher = daemon.subscribe()
    until(lambda: daemon.gpu(server.cards[0])["health"] == "ok" and not nvidia.is_sampled())
    assert [(gpu["busy"], gpu["jobs"]) for gpu in daemon.state()["gpus"][1:]] == [(False, 0)] * 2
    assert len(nvidia.starts) == 1 and watcher.state["seq"] == daemon.state()["seq"] == 0


def test_queries_share_one_sampler_which_then_lets_go(server, nvidia, start):
    daemon = start(server)
    until(lambda: nvidia.starts and not nvidia.is_sampled())
    times = set()
    while len(times) < 3:
        asked = time.monotonic()
        figures = live(daemon, server.cards[0])["live"]
        assert age(figures) < 1 + time.monotonic() - asked + 1  # a second's grace, for load
        times.add(figures["sampled_at"])
        daemon.run("who")
    assert len(nvidia.starts) == 2
    until(lambda: not nvidia.is_sampled())
    assert time.monotonic() - asked >= 5


def test_an_open_leads_to_a_sample_and_a_listed_job_keeps_it_up(server, nvidia, start):
    daemon = start(server)
    watcher = daemon.subscribe(types=["busy", "idle"])
    until(lambda: nvidia.starts and not nvidia.is_sampled())
    nvidia.list(server.cards[1], 4_100_000)
    server.cards[1].hold("launcher")
    event = watcher.event()
    assert (event["type"], event["gpu"], event["from"], event["to"]) == \
        ("busy", server.cards[1].id, False, True)
    assert event["process"] == {"pid": 4_100_000, "name": None, "uid": None}

    nvidia.unlist(server.cards[1], 4_100_000)
    assert watcher.event()["type"] == "idle"
    until(lambda: not nvidia.is_sampled())
    assert len(nvidia.starts) == 2


def test_a_job_with_its_own_device_files_is_noticed(server, nvidia, start):
    """A container's opens are not announced, but the kernel counts them."""
    server.write("/sys/module/nvidia/refcnt", 2)
    daemon = start(server, "--interval", "100ms")
    watcher = daemon.subscribe(types=["busy"])
    until(lambda: nvidia.starts and not nvidia.is_sampled())
    nvidia.list(server.cards[1], 4_100_000)
    server.write("/sys/module/nvidia/refcnt", 9)
    assert watcher.event()["gpu"] == server.cards[1].id


def test_an_open_of_the_render_node_leads_to_a_sample(laptop, geforce, start):
    laptop.discrete.keep_awake()
    daemon = start(laptop)
    daemon.call("state", wait=True)
    until(lambda: geforce.starts and not geforce.is_sampled())
    starts = geforce.starts
    laptop.start_process("vainfo").open_file(f"/dev/dri/{laptop.discrete.render}")
    until(lambda: geforce.starts != starts)


def test_a_holder_of_uvm_keeps_it_up_until_its_job_comes(server, nvidia, start):
    program = nvidia.open_all("notebook")
    daemon = start(server)
    watcher = daemon.subscribe(types=["busy"])
    until(nvidia.is_sampled)
    with daemon.connect() as recorder:
        recorder.call("record")
        samples = 0
        while samples < 4:
            samples += recorder.receive()["params"]["report"] == "sample"
    nvidia.list(server.cards[0], program.pid)
    assert watcher.event()["process"]["name"] == "notebook"


def test_figures_are_taken_only_while_somebody_asks(server, nvidia, start):
    nvidia.start_job(server.cards[0])
    daemon = start(server)
    with daemon.connect() as recorder:
        recorder.call("record")
        while not (report := recorder.receive()["params"]).get("brief"):
            continue
    assert report["devices"][0]["live"]["power_watts"] is None
    assert daemon.gpu(server.cards[0])["busy"]
    assert daemon.json("who", server.cards[0].id)[0]["utilization_percent"] == 97
    assert live(daemon, server.cards[0])["live"]["power_watts"] and len(nvidia.starts) == 1


def test_the_search_for_openers_ends_while_a_job_runs(server, nvidia, start):
    daemon = start(server, "--interval", "1h")
    watcher = daemon.subscribe(types=["busy"])
    nvidia.start_job(server.cards[0])
    watcher.event()

    def a_quiet_moment():
        with Audit(server, folders=True) as audit:
            audit.take()  # its own walk
            daemon.run("wait", "switch", "--timeout", "200ms", status=1)
            return not audit.take()

    until(a_quiet_moment)


def test_a_service_that_holds_uvm_does_not_keep_it_up(server, nvidia, start):
    nvidia.open_all("nvidia-persistenced")
    daemon = start(server)
    assert daemon.json("who")
    until(lambda: not nvidia.is_sampled())


def test_nvidia_smi_has_the_driver_to_itself(server, nvidia, start):
    """Else `nvidia-smi --gpu-reset` would start the very client that makes it fail."""
    daemon = start(server)
    until(lambda: nvidia.starts and not nvidia.is_sampled())
    tool = server.cards[0].hold("nvidia-smi")
    daemon.run("wait", "switch", "--timeout", "1500ms", status=1)
    assert len(nvidia.starts) == 1
    tool.exit()
    until(lambda: len(nvidia.starts) == 2)


@pytest.mark.parametrize("options, status, words", [
    (dict(fault="hang"), "timeout", "no answer"), (dict(fault="crash"), "crashed", "signal 11"),
    (dict(error=18), "failed", "differ in version")])
def test_a_failing_sampler_is_reported_and_recovers(server, nvidia, start, options, status, words):
    daemon = start(server, "--probe-timeout", "2s")
    until(lambda: daemon.state()["sampler"]["status"] == "ok" and not nvidia.is_sampled())
    nvidia.script(**options)
    assert words in daemon.run("list", "--live").stderr
    state = daemon.state()
    assert state["sampler"]["status"] == status
    assert [(gpu["busy"], gpu["health"]) for gpu in state["gpus"][1:]] == [(None, None)] * 2
    assert words in only(daemon, "sampler-failed", "warning")["message"]
    assert "whichgpu_sampler_failing 1" in daemon.run("metrics").stdout
    assert words in daemon.log

    nvidia.script()
    until(lambda: live(daemon, server.cards[0])["live"])
    assert daemon.call("history")["events"] == []


def test_a_sampler_that_hangs_during_a_job_is_replaced_without_a_false_idle(server, nvidia, start):
    job = nvidia.start_job(server.cards[0])
    daemon = start(server, "--probe-timeout", "2s")
    watcher = daemon.subscribe()
    until(lambda: daemon.gpu(server.cards[0])["busy"])
    nvidia.script(fault="hang")
    until(lambda: daemon.state()["sampler"]["status"] == "timeout")
    assert not daemon.call("history")["events"]
    nvidia.end_job(server.cards[0], job)
    assert watcher.event()["type"] == "idle"


def test_a_missing_nvml_is_named(server, start):
    server.vendors.cuda(server.chips)
    assert "not installed" in start(server).run("list", "--live").stderr


def test_a_card_that_may_sleep_is_sampled_only_during_its_job(laptop, geforce, start):
    laptop.discrete.wake()
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["busy", "idle"])
    assert live(daemon, laptop.discrete)["live"] is None and not geforce.starts

    job = geforce.start_job(laptop.discrete, "blender")
    assert watcher.event()["process"]["name"] == "blender"
    assert "97%" in daemon.run("list", "--live").stdout
    geforce.end_job(laptop.discrete, job)
    assert watcher.event()["type"] == "idle"
    until(lambda: not live(daemon, laptop.discrete)["live"] and not geforce.is_sampled())
    starts = geforce.starts
    for command in "who", "metrics", "doctor":
        daemon.run(command, status=None)
    assert geforce.starts == starts
    assert daemon.gpu(laptop.discrete)["health"] == "ok"


def test_an_idle_cuda_program_and_a_status_bar_do_not_keep_a_card_awake(laptop, geforce, start):
    laptop.discrete.wake()
    daemon = start(laptop)
    geforce.open_all("browser")
    until(lambda: geforce.starts)
    until(lambda: not live(daemon, laptop.discrete)["live"] and not geforce.is_sampled())
    assert [process["job"] for process in daemon.json("who", "dgpu")] == [False]
    assert daemon.gpu(laptop.discrete)["busy"] is False and len(geforce.starts) == 1


def test_a_command_that_waits_earns_one_sample(laptop, geforce, start):
    laptop.discrete.wake()
    daemon = start(laptop)

    def busy(connection):
        state = connection.call("query", parts=["jobs"], must_know=True)["state"]
        return next(gpu["busy"] for gpu in state["gpus"] if gpu["id"] == laptop.discrete.id)

    with daemon.connect() as waiting, daemon.connect() as newcomer:
        assert busy(waiting) is False
        until(lambda: busy(waiting) is None or len(geforce.starts) > 1)
        assert len(geforce.starts) == 1
        assert busy(newcomer) is False


def test_a_failure_is_told_until_the_card_sleeps_and_stops_no_later_sample(laptop, geforce, start):
    laptop.discrete.wake()
    geforce.script(error=18)
    daemon = start(laptop)
    assert "differ in version" in daemon.run("list", "--live", "--wake").stderr
    assert daemon.state()["sampler"]["status"] == "failed"
    laptop.discrete.sleep()
    until(lambda: daemon.state()["sampler"]["status"] == "deferred")
    daemon.run("wait", "switch", "--timeout", "5s", status=1)  # the question no longer counts
    geforce.script()
    laptop.discrete.keep_awake()
    until(lambda: daemon.state()["sampler"]["status"] == "ok")


def test_a_reports_sample_does_not_grow_old(laptop, geforce, start, new_daemon):
    laptop.discrete.wake()
    daemon = start(laptop)
    daemon.call("query", parts=["jobs"], must_know=True)
    report = daemon.folder / "report"
    lines = daemon.call("report")
    for line in lines:
        for account in line.get("memory", {}).get("accounts", []):
            account.update(sampled_at="2020-01-01T00:00:00.000Z", stale=False)
    report.write_text("".join(json.dumps(line) + "\n" for line in lines))
    replayed = new_daemon().start("--replay", report)
    replayed.run("wait", "switch", "--timeout", "100ms", status=1)
    assert replayed.gpu(laptop.discrete)["busy"] is False


def test_waking_gives_one_sample(laptop, geforce, start):
    daemon = start(laptop)
    assert daemon.json("list", "--live", "--wake", "dgpu")["gpus"][0]["live"]["power_watts"] == 71.5
    until(lambda: not geforce.is_sampled())
    assert live(daemon, laptop.discrete)["live"] is None and len(geforce.starts) == 1


def test_a_servers_card_is_sampled_although_sleep_is_allowed(server, nvidia, start):
    for card in server.cards:
        card.wake()
    assert live(start(server), server.cards[0])["live"]


@pytest.fixture
def radeon(laptop):
    laptop.discrete.remove()
    card = laptop.add_gpu("0000:01:00.0", "1002:7480", "amdgpu", behind=["0000:00:01.0"],
                          files={"gpu_busy_percent": 97})
    card.wake()
    return card


def test_a_card_that_has_not_slept_yet_is_left_alone(laptop, radeon, start):
    daemon = start(laptop)
    with Audit(laptop) as audit:
        assert "--wake" in daemon.run("list", "--live").stderr
        daemon.run("metrics")
        assert not any(path.endswith("gpu_busy_percent") for path in audit.take())


def test_a_card_that_may_no_longer_sleep_is_sampled(laptop, radeon, start):
    radeon.sleep()
    daemon = start(laptop)
    radeon.keep_awake()
    assert live(daemon, radeon)["live"]["utilization_percent"] == 97


def test_a_card_whose_engine_time_grows_is_sampled(laptop, radeon, start):
    game = radeon.hold("game")
    daemon = start(laptop)
    waiter = daemon.spawn("wait", "busy=dgpu")
    started, text = time.monotonic(), (game.path / "fdinfo/3").read_text()

    def figures_after_more_work():
        nanoseconds = int((time.monotonic() - started) * 1e9)
        laptop.write(f"/proc/{game.pid}/fdinfo/3", f"{text}drm-engine-gfx:\t{nanoseconds} ns")
        return waiter.poll() is not None and live(daemon, radeon)["live"]

    assert until(figures_after_more_work)["utilization_percent"] == 97
    assert waiter.wait(TIMEOUT) == 0


def test_a_choice_does_not_wait_long_for_a_sampler_that_hangs(server, nvidia, start):
    daemon = start(server)
    until(lambda: daemon.state()["sampler"]["status"] == "ok" and not nvidia.is_sampled())
    nvidia.script(fault="hang")
    result = daemon.run("pick")
    assert result.stdout == server.cards[0].id + "\n" and "may be in use" in result.stderr
    assert daemon.state()["sampler"]["status"] == "ok"  # the sampler's own deadline is yet to come


def test_who_and_pick_say_that_the_sampler_failed(server, nvidia, start):
    daemon = start(server)
    until(lambda: daemon.state()["sampler"]["status"] == "ok" and not nvidia.is_sampled())
    nvidia.script(error=18)
    assert "could not be sampled" in daemon.run("who").stderr
    assert "may be in use" in daemon.run("pick").stderr
