"""The table of holders follows real processes, and says what each is doing."""
import datetime
import errno
import os
import time

import pytest
from faults.injector import Fault, Injector
from harness import Audit, until
from stress.obstacles import Hang

AMDGPU = ("drm-driver:\tamdgpu\ndrm-client-id:\t{client}\ndrm-memory-vram:\t1024 KiB\n"
          "drm-memory-gtt:\t2048 KiB\ndrm-engine-gfx:\t{ns} ns\n")


@pytest.fixture
def radeon(machine):
    return machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu")


def who(daemon):
    return {process["pid"]: process for process in daemon.call("who")["processes"]}


def seconds(stamp):
    return datetime.datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()


def record(daemon):
    """A connection that gets each fact from now on, and asks for nothing."""
    recorder = daemon.connect()
    recorder.call("record")
    return recorder


def facts_until(recorder, condition):
    """The holder source's facts, up to the first for which the condition holds."""
    facts = []
    while not (facts and condition(facts[-1])):
        if "processes" in (fact := recorder.receive()["params"]):
            facts.append({"opens": [], "error": None} | fact)
    return facts


def pids(fact):
    return {process["pid"] for process in fact["processes"]}


def test_it_follows_an_open_and_a_close(machine, radeon, program, start):
    editor = program(machine, "editor")
    daemon = start(machine)
    assert who(daemon) == {}
    before = time.time()
    editor.open(radeon)
    found = who(daemon)[editor.pid]
    assert found["files"] == ["/dev/dri/renderD128"]
    assert before - 0.1 <= seconds(found["since"]) <= time.time()
    assert who(daemon)[editor.pid]["since"] == found["since"]
    editor.let_go()
    assert who(daemon) == {}


def test_an_ordinary_file_with_a_devices_name_is_no_gpu(laptop, program, start):
    laptop.write("/home/dev/nvidia0", "")
    program(laptop, "editor", "/home/dev/nvidia0")
    assert who(start(laptop)) == {}


def test_since_is_unknown_for_a_process_that_is_older_than_the_watch(machine, radeon, start):
    old = radeon.hold("old")
    (old.path / "stat").write_text(f"{old.pid} (old) S" + " 1" * 30)
    assert who(start(machine))[old.pid]["since"] is None


def test_a_fork_and_a_passed_descriptor_give_no_open(machine, radeon, program, start):
    parent, receiver = program(machine, "parent", radeon), program(machine, "receiver")
    daemon = start(machine)
    assert set(who(daemon)) == {parent.pid}
    child = parent.fork()
    assert set(who(daemon)) == {parent.pid, child}
    parent.hand_over(receiver)
    until(lambda: receiver.pid in who(daemon))
    parent.let_go()
    assert set(who(daemon)) == {child, receiver.pid}


def test_a_descriptor_that_moves_to_another_number_is_still_held(machine, radeon, program, start):
    shell = program(machine, "shell", radeon)
    daemon = start(machine)
    since = who(daemon)[shell.pid]["since"]
    shell.do(f"os.dup2({shell.descriptors[0]}, 40)")
    shell.let_go()
    assert who(daemon)[shell.pid]["since"] == since


def test_a_copy_in_logind_counts_for_the_compositor(machine, radeon, program, start):
    logind = program(machine, "systemd-logind", radeon)
    holders = [logind, program(machine, "systemd"), program(machine, "kwin_wayland")]
    for each in holders:
        if each is not logind:
            logind.hand_over(each)
        each.set_fdinfo(AMDGPU.format(client=4, ns=0))
    daemon = start(machine)
    found = who(daemon)
    assert [(found[each.pid]["role"], found[each.pid]["memory_bytes"], found[each.pid]["job"])
            for each in holders] == [("seat-manager", None, False), ("init", None, False),
                                     ("display-server", 1 << 20, False)]
    assert "opens the GPU for the display server" in daemon.run("who").stdout


def test_an_apus_memory_includes_gtt(machine, program, start):
    apu = machine.add_gpu("0000:c1:00.0", "1002:15bf", "amdgpu", behind=["0000:00:08.1"])
    game = program(machine, "game", apu)
    game.set_fdinfo(AMDGPU.format(client=4, ns=0))
    assert who(start(machine))[game.pid]["memory_bytes"] == 3 << 20


@pytest.mark.parametrize("name, displays, share, job", [
    ("encoder", [], 0.02, True), ("browser", ["DP-1"], 0.02, False), ("game", ["DP-1"], 0.6, True),
    ("sway", ["DP-1"], 0.6, False)])
def test_load_and_jobs_come_from_engine_time(machine, program, start, name, displays, share, job):
    radeon = machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", displays=displays)
    worker, idler = program(machine, name, radeon), program(machine, "idler", radeon)
    idler.set_fdinfo(AMDGPU.format(client=5, ns=777))
    daemon = start(machine)

    def measured():
        worker.set_fdinfo(AMDGPU.format(client=4, ns=int(time.monotonic_ns() * share)))
        found = who(daemon)
        percent = found[worker.pid]["utilization_percent"] or 0
        return (abs(percent - 100 * share) <= 10 * share and found[worker.pid]["job"] is job
                and found)
    idle = until(measured)[idler.pid]
    assert (idle["job"], idle["utilization_percent"]) == (False, 0)


def test_the_command_waits_for_a_first_measurement(machine, radeon, program, start):
    daemon = start(machine)
    program(machine, "idler", radeon).set_fdinfo(AMDGPU.format(client=5, ns=777))
    assert [each["utilization_percent"] for each in daemon.json("who")] == [0]


@pytest.mark.parametrize("state, asked", [("sleep", False), ("wake", False), ("keep_awake", True),
                                          ("display", True)])
def test_xe_is_asked_only_while_it_cannot_sleep(machine, program, start, state, asked):
    displays = ["DP-1"] if state == "display" else []
    arc = machine.add_gpu("0000:03:00.0", "8086:56a0", "xe", displays=displays)
    getattr(arc, "wake" if state == "display" else state)()
    holder = program(machine, "player", arc)
    holder.set_fdinfo("drm-client-id:\t1\ndrm-resident-vram0:\t4 MiB\ndrm-cycles-rcs:\t1\n"
                      "drm-total-cycles-rcs:\t9\n")
    with Audit(machine) as audit:
        [found] = start(machine).json("who")
        assert any("/fdinfo/" in path for path in audit.take()) == asked
    assert (found["memory_bytes"], found["utilization_percent"]) == (
        (4 << 20, 0) if asked else (None, None))


def test_files_that_appear_later_are_watched(laptop, program, start):
    """The module nvidia-uvm loads on first use, and the card's audio has a driver of its own."""
    cuda, player, speaker = (program(laptop, name) for name in ("cuda", "player", "speaker"))
    daemon = start(laptop)
    recorder = daemon.connect()
    recorder.call("record")
    (laptop.discrete.path.with_name("0000:01:00.1") / "sound/card1").mkdir(parents=True)
    for holder, path in (speaker, "/dev/snd/pcmC0D0p"), (cuda, "/dev/nvidia-uvm"), \
            (player, "/dev/snd/pcmC1D3p"):
        laptop.write(path, "")
        holder.open(path)
    until(lambda: len(recorder.receive()["params"].get("processes", [])) == 2)
    assert [(each["name"], each["gpu"], each["files"]) for each in who(daemon).values()] == [
        ("cuda", laptop.discrete.id, ["/dev/nvidia-uvm"]),
        ("player", laptop.discrete.id, ["/dev/snd/pcmC1D3p"])]


def test_name_keeps_the_processes_that_match(laptop, start):
    laptop.discrete.hold("nvidia-persistenced", command=["/usr/bin/nvidia-persistenced", "-v"])
    laptop.integrated.hold("Blender", command=["Blender", "persistenced.blend"])
    daemon = start(laptop)
    assert [each["name"] for each in daemon.json("who", "--name", "blend")] == ["Blender"]
    assert [each["role"] for each in daemon.json("who", "--name", "persistenced")] == ["service"]
    assert daemon.json("who", "discrete", "--name", "blend", status=1) == []
    assert "no process of that name" in daemon.run("who", "--name", "zzz", status=1).stdout
    assert "--name" in daemon.run("who", "--name", "", status=2).stderr


def test_a_query_does_not_walk_the_processes(machine, radeon, start):
    bystanders = [machine.start_process("idle") for _ in range(20)]
    daemon = start(machine)
    who(daemon)
    with Audit(machine, folders=True) as audit:
        started = time.monotonic()
        for _ in range(100):
            who(daemon)
        walks = audit.take().count(f"/proc/{bystanders[0].pid}/fd")
        assert walks <= time.monotonic() - started + 1


def test_a_storm_of_opens_hides_no_holder_and_opens_no_device(laptop, program, start):
    daemon = start(laptop)
    stormy, quiet = program(laptop, "stormy"), program(laptop, "quiet")
    who(daemon)
    node = laptop.path("/dev/nvidia0")
    with laptop.at_once():  # more notices than the kernel keeps, so the last open is lost
        stormy.do(f"any(os.close(os.open('{node}', os.O_RDONLY)) for _ in range(20_000))")
        quiet.open(laptop.discrete)
    with Audit(laptop) as audit:
        assert set(who(daemon)) == {quiet.pid}
        assert not [path for path in audit.take() if path.startswith("/dev/")]


@pytest.mark.parametrize("file, unknown", [("cmdline", "command"), ("comm", "name")])
def test_a_stuck_process_is_listed_and_hides_no_other(laptop, program, start, file, unknown):
    stuck = program(laptop, "stuck", laptop.discrete)
    with Hang(laptop).on(f"/proc/{stuck.pid}/{file}"):
        daemon = start(laptop)
        assert until(lambda: who(daemon))[stuck.pid][unknown] is None
        watcher = daemon.subscribe()
        with laptop.at_once():
            game = program(laptop, "game", laptop.discrete)
            laptop.discrete.wake()
        assert watcher.event("wake")["process"]["pid"] == game.pid
        assert who(daemon)[game.pid]["command"]
    until(lambda: who(daemon)[stuck.pid][unknown])


def test_a_slow_user_lookup_costs_only_the_name(laptop, program, start):
    game = program(laptop, "game", laptop.discrete)
    with Hang(laptop).on("/etc/passwd"):
        daemon = start(laptop)
        found = who(daemon)[game.pid]
        assert (found["uid"], found["user"]) == (os.getuid(), None)
    until(lambda: who(daemon)[game.pid]["user"])


def test_a_walk_that_hangs_delays_no_event_and_who_says_so(laptop, program, start):
    stuck = program(laptop, "stuck", laptop.discrete)
    with Hang(laptop).on(f"/proc/{stuck.pid}/fd"):
        daemon = start(laptop)
        watcher = daemon.subscribe()
        laptop.discrete.wake()
        watcher.event("wake")
        assert daemon.call("who")["hidden"]
        daemon.restart()
        assert [event["type"] for event in daemon.call("history")["events"]] == ["wake", "resume"]
    until(lambda: stuck.pid in who(daemon))


@pytest.mark.parametrize("call, error, words", [
    ("inotify_init1 ", errno.EMFILE, "max_user_instances"),
    ("inotify_add_watch {node}", errno.ENOSPC, "max_user_watches"),
    ("opendir /dev/dri", errno.EMFILE, "cannot list the device files")])
def test_without_notices_it_says_so_looks_regularly_and_tries_again(machine, radeon, start, call,
                                                                    error, words):
    old = machine.start_process("old")
    (old.path / "stat").write_text(f"{old.pid} (old) S" + " 1" * 30)
    injector = Injector(machine)
    with injector.inject(Fault(call.format(node=f"/dev/dri/{radeon.render}"), error)):
        daemon = start(machine, "--interval", "1h")
        assert words in daemon.call("who")["error"]
        recorder = record(daemon)
        old.open(radeon)
        found = facts_until(recorder, pids)[-1]
        assert [open["pid"] for open in found["opens"]] == [old.pid]
        old.exit()
        facts_until(recorder, lambda fact: not pids(fact))
    facts_until(recorder, lambda fact: not fact["error"])
    machine.path(f"/dev/dri/{radeon.render}").read_text()  # only a notice can tell of this
    facts_until(recorder, lambda fact: fact["opens"])


@pytest.mark.parametrize("call", ["opendir /proc", "opendir /proc/{pid}/fd",
                                  "open /proc/{pid}/comm", "open /proc/{pid}/status"])
def test_a_process_that_could_not_be_read_is_told_of_and_found_later(machine, radeon, start, call):
    injector = Injector(machine)
    daemon = start(machine, "--interval", "1h")
    who(daemon)
    recorder = record(daemon)
    with injector.inject(Fault(call.format(pid=4_900_000), errno.EMFILE)):
        radeon.hold("game", pid=4_900_000)
        failed = facts_until(recorder, lambda fact: fact["error"])[-1]
        assert failed["error"] == "cannot examine the processes: Too many open files"
        assert failed["hidden"]
    last = facts_until(recorder, lambda fact: not fact["error"])[-1]
    assert [each["name"] for each in last["processes"]] == ["game"] and not last["hidden"]
    assert who(daemon)[4_900_000]["uid"] == os.getuid()


def test_lost_notices_are_told_of_and_made_up_for(laptop, program, start):
    stormy, quiet = program(laptop, "stormy"), program(laptop, "quiet")
    daemon = start(laptop)
    who(daemon)
    recorder = record(daemon)
    with open("/proc/sys/fs/inotify/max_queued_events") as limit, laptop.at_once():
        stormy.do(f"any(os.close(os.open('{laptop.path('/dev/nvidia0')}', os.O_RDONLY))"
                  f" for _ in range({int(limit.read())}))")
        quiet.open(laptop.integrated)
    facts = facts_until(recorder, lambda fact: "overflowed" in (fact["error"] or ""))
    facts += facts_until(recorder, lambda fact: not fact["error"])
    assert pids(facts[-1]) == {quiet.pid}
    assert quiet.pid in [open["pid"] for fact in facts for open in fact["opens"]]


def test_a_reused_pid_keeps_nothing_of_the_last_process(machine, radeon, start):
    def launch(name, uid, start_ticks):
        process = radeon.hold(name, uid=uid, pid=4_900_000)
        (process.path / "stat").write_text(f"4900000 ({name}) S" + f" {start_ticks}" * 30)
        return process

    first = launch("first", 0, 1)
    daemon = start(machine)
    assert [(each["user"], each["since"]) for each in who(daemon).values()] == [("root", None)]
    with machine.at_once():
        first.path.rename(machine.root / "gone")  # kept, so that the new folder has a new inode
        launch("second", 54321, int(time.clock_gettime(time.CLOCK_BOOTTIME) * 100))
    [found] = who(daemon).values()
    assert (found["name"], found["uid"], found["user"]) == ("second", 54321, None)
    assert found["since"]


@pytest.mark.parametrize("beside_another", [False, True])
def test_an_unknown_programs_open_of_uvm_is_a_fact_of_its_own(laptop, program, start,
                                                              beside_another):
    laptop.write("/dev/nvidia-uvm", "")
    daemon = start(laptop)
    who(daemon)
    recorder = record(daemon)
    with laptop.at_once():
        files = [laptop.path(f"/dev/nvidia{name}").open() for name in ("ctl", "0", "-uvm")]
        if beside_another:
            laptop.discrete.hold("viewer")
    facts_until(recorder, lambda fact: ("/dev/nvidia-uvm", 0) in [
        (open["file"], open["pid"]) for open in fact["opens"]])
    for file in files:
        file.close()


def test_a_crowd_of_new_holders_is_listed_whole_and_told_in_few_facts(server, start):
    daemon = start(server, "--interval", "1h")
    who(daemon)
    recorder = record(daemon)
    with server.at_once():
        workers = [server.start_process("worker") for _ in range(300)]
        for worker in workers:
            for card in server.cards:
                (worker.path / f"fd/{3 + card.minor}").symlink_to(f"/dev/nvidia{card.minor}")
    assert set(who(daemon)) == {worker.pid for worker in workers}
    facts = facts_until(recorder, lambda fact: len(pids(fact)) == len(workers))
    assert len(facts) < len(workers) / 10
