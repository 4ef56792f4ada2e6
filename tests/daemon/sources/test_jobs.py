"""Jobs from the drivers' own lists: `who`, `busy`, `wait`, `list` and metrics on a server."""
import os

import pytest
from fakes.vendors import H100
from harness import TIMEOUT, Connection, Server, until
from harness.jobs import Nvidia

GIB = 1 << 30
NOBODY, STRANGER = 65534, 61001


@pytest.fixture
def nvidia(server):
    return Nvidia(server, server.chips)


def rows(text):
    return [line.split("  ") for line in text.splitlines()]


def cells(row):
    return [cell.strip() for cell in row if cell]


def test_a_cuda_program_is_a_job_only_on_the_card_that_it_uses(server, nvidia, start):
    first, second = server.cards
    job = nvidia.start_job(second, "python", 30 * GIB)
    daemon = start(server)
    assert [(each["gpu"], each["pid"], each["job"], each["memory_bytes"],
             each["utilization_percent"]) for each in daemon.json("who")] == [
        (first.id, job.pid, False, None, None), (second.id, job.pid, True, 30 * GIB, 97)]
    assert [daemon.gpu(card)["busy"] for card in server.cards] == [False, True]
    assert daemon.call("history")["events"] == []


def test_a_job_that_has_ended_is_gone_before_the_next_sample(server, nvidia, start):
    job = nvidia.start_job(server.cards[0])
    daemon = start(server)
    assert daemon.json("who")
    nvidia.end_job(server.cards[0], job)
    assert daemon.json("who") == []


def test_a_colleagues_job_is_named_although_its_files_are_hidden(server, nvidia, start):
    job = server.start_process("train", command=["python", "train.py"], uid=NOBODY)
    nvidia.list(server.cards[0], job.pid)
    [found] = start(server).json("who")
    assert (found["name"], found["command"], found["user"], found["job"]) == \
        ("train", "python train.py", "nobody", True)


def test_in_a_container_a_hosts_pid_blames_nobody(server, nvidia, start):
    server.set_pid_namespace(4026532999)
    bystander = server.start_process("bash")
    ours = nvidia.open_all("python")
    nvidia.list(server.cards[0], bystander.pid)
    found = start(server).json("who", server.cards[0].id)
    assert [(each["pid"], each["name"], each["job"]) for each in found] == \
        [(bystander.pid, None, True), (ours.pid, "python", None)]


def test_a_display_server_is_no_job_and_a_renderer_is(server, nvidia, start):
    desktop, game = server.start_process("gnome-shell"), server.start_process("render")
    on_both_lists = [{"pid": desktop.pid, "memory_bytes": 200 << 20, "utilization_percent": 40}]
    nvidia.set(server.cards[0], processes=on_both_lists, graphics_processes=on_both_lists)
    nvidia.set(server.cards[1], graphics_processes=[{"pid": game.pid, "utilization_percent": 60}])
    assert [gpu["busy"] for gpu in start(server).call("jobs")["gpus"][1:]] == [False, True]


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_other_users_jobs_count_and_are_recorded_without_a_name(server, nvidia, start):
    job = nvidia.start_job(server.cards[0], "secret", uid=NOBODY)
    daemon = start(server, "--system")
    os.seteuid(STRANGER)
    try:
        stranger = Connection(daemon.socket)
    finally:
        os.seteuid(0)
    with stranger:
        assert stranger.call("jobs")["gpus"][1]["jobs"] == 1
        assert [each["command"] for each in stranger.call("who")["processes"]] == [None]
        stranger.call("record")
        while (report := stranger.receive()["params"])["report"] != "sample":
            continue
    assert [each["job"] for each in report["devices"][0]["processes"]] == [True]
    assert "secret" not in str(report) and str(job.pid) not in str(report)


def test_waiting_keeps_the_sampler_up_and_ends_with_the_change(server, nvidia, start):
    card = server.cards[1]
    daemon = start(server)
    daemon.run("wait", f"idle={card.id}", "--timeout", "0")
    daemon.run("wait", "busy=cuda:1", "--timeout", "0", status=1)
    waiters = [daemon.spawn("wait", condition) for condition in ("busy=cuda:1", "busy")]
    until(lambda: daemon.call("status")["subscribers"] == 2)
    nvidia.list(card, 4_100_000)
    assert [waiter.wait(TIMEOUT) for waiter in waiters] == [0, 0]

    waiter = daemon.spawn("wait", f"idle={card.id}")
    daemon.run("wait", f"idle={card.id}", "--timeout", "100ms", status=1)
    daemon.restart()
    nvidia.unlist(card, 4_100_000)
    assert waiter.wait(TIMEOUT) == 0


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_job_that_ends_during_a_restart_gives_idle(server, nvidia, start, end):
    ended, running = server.cards
    nvidia.list(ended, 4_100_000)
    nvidia.list(running, 4_100_001)
    daemon = start(server)
    daemon.call("jobs")
    getattr(daemon, end)()
    nvidia.unlist(ended, 4_100_000)
    daemon.start().call("jobs")
    assert [(event["type"], event["gpu"]) for event in daemon.call("history")["events"]] == [
        ("resume", None), ("idle", ended.id)]
    daemon.restart().call("jobs")
    assert len(daemon.call("history", types=["idle", "busy"])["events"]) == 1


def test_a_recording_replays_jobs(server, nvidia, start, new_daemon):
    nvidia.start_job(server.cards[0])
    daemon = start(server)
    recording = daemon.folder / "recording"
    recording.write_text(daemon.run("record", "--duration", "100ms").stdout)
    replayed = new_daemon().start("--replay", recording)
    assert [gpu["busy"] for gpu in replayed.call("finished")["gpus"][1:]] == [True, False]


def test_list_on_a_server_is_a_line_per_card(new_machine, start):
    server = new_machine(Server, cards=3)
    nvidia = Nvidia(server, server.chips)
    nvidia.start_job(server.cards[0], memory_bytes=60 * GIB, uid=NOBODY)
    nvidia.list(server.cards[0], 4_100_000, 10 * GIB)
    nvidia.set(server.cards[2], error=15)
    daemon = start(server)
    text = daemon.run("list").stdout
    assert [cells(row) for row in rows(text)[:4]] == [
        ["CUDA", "ID", "NAME", "FREE", "LOAD", "USERS", "HEALTH"],
        ["0", "0000:10:00.0", H100.name, "9.18 GiB", "97%", "nobody +1", "ok"],
        ["1", "0000:11:00.0", H100.name, "79.2 GiB", "0%", "-", "ok"],
        ["2", "0000:12:00.0", H100.name, "-", "-", "?", "failed"]]
    assert "Management controller" in text and "0000:12:00.0 has failed: it has fallen" in text
    assert max(map(len, text.splitlines())) <= 80

    assert len(daemon.run("list", "cuda:1").stdout.splitlines()) == 2
    assert [gpu["id"] for gpu in daemon.json("list", "cuda:1")["gpus"]] == ["0000:11:00.0"]
    assert daemon.run("show", "dgpu", "--format", "{jobs}").stdout.split() == ["2", "0", "null"]
    daemon.run("list", "igpu", status=1)


def test_mig_partitions_show_in_list_and_who(server, nvidia, start):
    """Without privilege the whole card lists no processes."""
    job = server.start_process("train", uid=NOBODY)
    used, free = (H100.named(f"{H100.name} MIG 3g.40gb").with_nvml(
        uuid=f"MIG-{digit * 8}-0000", memory_total_bytes=40 * GIB) for digit in "12")
    used = used.with_nvml(memory_used_bytes=30 * GIB, processes=[{"pid": job.pid}])
    nvidia.set(server.cards[0], partitions=[used, free], processes=None, utilization_percent=None)
    daemon = start(server)
    assert [cells(row)[1:] for row in rows(daemon.run("list").stdout)[2:4]] == [
        ["MIG-11111111", "└ MIG 3g.40gb", "9.53 GiB", "-", "nobody"],
        ["MIG-22222222", "└ MIG 3g.40gb", "39.5 GiB", "-", "-"]]
    assert [(each["pid"], each["partition"]) for each in daemon.json("who")] == \
        [(job.pid, "MIG-11111111-0000")]
    assert "MIG-11111111" in daemon.run("who").stdout
    assert daemon.gpu(server.cards[0])["busy"]


def test_a_partition_that_only_nvml_lists_names_its_card(server, nvidia, start):
    card = server.cards[1]
    job = server.start_process("train")
    nvidia.set(card, partitions=[
        H100.with_nvml(uuid="MIG-22222222-0000", processes=[{"pid": job.pid}])], processes=None)
    daemon = start(server)
    assert [gpu["id"] for gpu in daemon.json("list", "mig-2222")["gpus"]] == [card.id]
    assert [gpu["id"] for gpu in daemon.json("show", "MIG-2222")] == [card.id]
    for command in "who", "why":
        assert [each["gpu"] for each in daemon.json(command, "MIG-22222222-0000")] == [card.id]
    for condition in "busy", "present":
        daemon.run("wait", f"{condition}=MIG-2222")
    assert "no GPU matches" in daemon.run("who", "MIG-3333", status=1).stderr


def test_metrics_count_jobs_memory_energy_and_claims(server, nvidia, start):
    card = server.cards[0]
    for size in 2, 3:
        nvidia.start_job(card, memory_bytes=size * GIB, uid=NOBODY)
    nvidia.set(card, energy_joules=1234.5)
    lines = start(server).run("metrics").stdout.splitlines()
    for name, labels, value in [("busy", "", 1), ("jobs", "", 2), ("claims", "", 0),
                                ("energy_joules_total", "", 1234.5),
                                ("user_jobs", ',user="nobody"', 2),
                                ("user_memory_bytes", ',user="nobody"', 5 * GIB)]:
        assert f'whichgpu_gpu_{name}{{gpu="{card.id}"{labels}}} {value}' in lines


def test_rocm_jobs_come_from_the_kernels_list(machine, start):
    kfd = "/sys/class/kfd/kfd"
    machine.write(f"{kfd}/topology/nodes/0/gpu_id", 0)
    cards = [machine.add_gpu(f"0000:{bus:02x}:00.0", "1002:740f", "amdgpu", pci_class="0380")
             for bus in (0x21, 0x41)]
    for node, card in enumerate(cards, 1):
        machine.write(f"{kfd}/topology/nodes/{node}/gpu_id", 1000 + node)
        machine.write(f"{kfd}/topology/nodes/{node}/properties",
                      f"location_id {int(card.id[5:7], 16) << 8}\ndomain 0\n"
                      f"drm_render_minor {card.render[7:]}")
    daemon = start(machine)
    watcher = daemon.subscribe(types=["busy", "idle"])
    job = machine.start_process("train", uid=NOBODY)
    with machine.at_once():
        machine.write(f"{kfd}/proc/{job.pid}/vram_1001", 0)
        machine.write(f"{kfd}/proc/{job.pid}/vram_1002", 8 * GIB)
    event = watcher.event()
    assert (event["type"], event["gpu"], event["process"]["name"]) == ("busy", cards[1].id, "train")
    assert [(each["gpu"], each["user"], each["memory_bytes"], each["job"])
            for each in daemon.json("who")] == [(cards[1].id, "nobody", 8 * GIB, True)]

    machine.path(f"{kfd}/proc/{job.pid}").rename(machine.path("/ended"))
    assert watcher.event()["type"] == "idle"
    assert [gpu["busy"] for gpu in daemon.state()["gpus"]] == [False, False]
    unused, used = daemon.json("history", "--timeline")["gpus"]
    assert 0 == unused["busy_ms"] < used["busy_ms"] < used["awake_ms"]


def test_a_job_keeps_awake_only_the_card_that_it_uses(server, nvidia, start):
    nvidia.start_job(server.cards[1], "train")
    daemon = start(server)
    daemon.call("who")
    held = {period["gpu"]: [each["name"] for each in period["held_by"]]
            for period in daemon.call("who")["awake"]}
    assert [held[card.id] for card in server.cards] == [[], ["train"]]


def test_a_wait_that_times_out_says_when_jobs_are_unknown(server, nvidia, start):
    lost = server.cards[0]
    nvidia.set(lost, error=15)
    result = start(server).run("wait", f"idle={lost.id}", "--timeout", "0", status=1)
    assert f"not known whether {lost.id} has a job" in result.stderr


def test_who_counts_the_jobs_that_it_cannot_name(server, nvidia, start):
    for _ in range(2):
        nvidia.list(server.cards[0], 0)
    text = start(server).run("who", server.cards[0].id).stdout
    assert "2 jobs of another user\n" in text and "holds it" not in text
