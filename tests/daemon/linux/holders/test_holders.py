"""Who holds each GPU, who woke it, and how busy it is."""

import pytest
from harness import Audit, until
from harness.host import USER

pytestmark = pytest.mark.threads


def holders(daemon):
    return sorted((process["name"], process["gpu"]) for process in daemon.call("who")["processes"])


@pytest.fixture
def radeon(machine):
    return machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", displays=["DP-1"])


def test_who_gives_the_command_the_user_and_the_memory(machine, radeon, start):
    blender = radeon.hold("blender", 50 << 20, command=["blender", "a b.blend"])
    machine.start_process("idle").open_file("/dev/null")
    daemon = start(machine)
    [found] = daemon.json("who")
    assert found.items() >= {
        "gpu": radeon.id, "pid": blender.pid, "name": "blender", "command": "blender a b.blend",
        "user": USER, "memory_bytes": 50 << 20}.items()
    assert "blender" in daemon.run("who").stdout
    assert daemon.call("who")["hidden"] is False


def test_duplicates_of_a_descriptor_count_once(machine, radeon, start):
    game = machine.start_process("game")
    for client in 7, 7, 8:
        game.open(radeon, 1 << 20, client)
    [found] = start(machine).call("who")["processes"]
    assert found["memory_bytes"] == 2 << 20


def test_an_awake_gpu_that_nobody_holds_is_not_in_use(laptop, start):
    laptop.discrete.wake()
    laptop.start_process("nvidia-smi").open_file("/dev/nvidiactl")
    laptop.start_process("Xorg").open_file("/dev/nvidia-modeset")
    daemon = start(laptop)
    assert daemon.gpu(laptop.discrete)["state"] == "awake"
    assert daemon.json("who") == []


def test_nvidia_minors_need_not_follow_pci_order(server, start):
    for card in server.cards:
        card.unbind()
    for card in reversed(server.cards):
        card.bind("nvidia", drm=False)
    server.cards[0].hold("train")
    assert server.cards[0].minor == 1
    assert holders(start(server)) == [("train", server.cards[0].id)]


@pytest.mark.parametrize("sleepers, version, told", [(1, "580.65.06", True),
                                                     (2, "580.65.06", False),
                                                     (2, "590.44.01", True)])
def test_a_sleeping_cards_minor_is_told_only_without_waking_it(server, start, sleepers, version,
                                                               told):
    server.write("/sys/module/nvidia/version", version)
    for card in server.cards[:sleepers]:
        card.sleep()
    card = server.cards[0]
    card.hold("compositor")
    with Audit(server) as audit:
        assert holders(start(server)) == [("compositor", card.id if told else None)]
        asked = f"/proc/driver/nvidia/gpus/{card.id}/information" in audit.take()
    assert asked == version.startswith("590")


def test_kfd_names_a_radeon_only_if_there_is_no_doubt(machine, radeon, start):
    machine.start_process("bare").open_file("/dev/kfd")
    daemon = start(machine)
    assert holders(daemon) == [("bare", radeon.id)]
    second = machine.add_gpu("0000:06:00.0", "1002:73df", "amdgpu")
    second.hold("rocm").open_file("/dev/kfd")
    until(lambda: holders(daemon) == [("bare", None), ("rocm", second.id)])


def test_who_says_when_it_may_not_see_a_process(machine, radeon, start):
    radeon.hold("mine")
    descriptors = radeon.hold("theirs").path / "fd"
    descriptors.chmod(0)
    daemon = start(machine, unprivileged=True)
    assert holders(daemon) == [("mine", radeon.id)]
    assert daemon.call("who")["hidden"] is True
    descriptors.chmod(0o700)
    until(lambda: daemon.call("who")["hidden"] is False)


def test_a_container_cannot_see_every_process(machine, radeon, start):
    machine.set_pid_namespace(4026532999)
    assert start(machine).call("who").items() >= {"processes": [], "hidden": True}.items()


def test_a_wake_names_the_new_process_not_the_compositor(laptop, start):
    laptop.discrete.hold("compositor")
    watcher = start(laptop).subscribe(types=["wake", "sleep"])
    watcher.call("who")  # the first look at the processes comes after the first answer
    with laptop.at_once():
        blender = laptop.discrete.hold("blender")
        laptop.discrete.wake()
    wake = watcher.event("wake")
    assert "blender" in wake["cause"] and wake["process"]["pid"] == blender.pid

    with laptop.at_once():
        blender.exit()
        laptop.discrete.sleep()
    watcher.event("sleep")
    laptop.discrete.wake()
    assert watcher.event("wake")["cause"] is None


def test_a_wake_between_two_scans_is_not_lost(laptop, start):
    watcher = start(laptop).subscribe()
    laptop.discrete.wake_briefly()
    assert [event["type"] for event in watcher.events()] == ["wake", "sleep"]


def test_a_name_of_any_bytes_stays_text(machine, radeon, start):
    radeon.hold(b"a\x1b[2J\n\xff) b")
    daemon = start(machine)
    assert holders(daemon) == [("a\x1b[2J\n\ufffd) b", radeon.id)]
    assert "\x1b" not in daemon.run("who").stdout


@pytest.mark.parametrize("idle_ms, percent", [(5000, 100), (0, None)])
def test_an_intel_gpu_is_busy_while_its_idle_time_stands_still(laptop, start, idle_ms, percent):
    laptop.integrated.set(f"drm/{laptop.integrated.card}/power/rc6_residency_ms", idle_ms)
    live = start(laptop).call("live")["gpus"][0]["live"]
    assert (live["utilization_percent"], live["power_watts"]) == (percent, None)


def test_a_node_that_is_a_link_is_held_through_its_target(laptop, start, tmp_path):
    target = tmp_path / "passed-in"
    node = laptop.path(f"/dev/dri/{laptop.integrated.render}")
    node.unlink()
    target.touch()
    node.symlink_to(target)
    laptop.start_process("encoder").open_file(target)
    assert [(holder["gpu"], holder["name"]) for holder in start(laptop).json("who")] == [
        (laptop.integrated.id, "encoder")]


@pytest.mark.parametrize("options", [[], ["--inhibit-cache", "--library-path", "/opt/a b"]])
def test_a_program_started_through_the_loader_is_named_as_itself(laptop, start, options):
    smi = laptop.discrete.hold("ld-linux-x86-64.so.2", command=[
        "/lib64/ld-linux-x86-64.so.2", *options, "/opt/my tools/nvidia-smi", "--loop=1"])
    [found] = start(laptop).call("who")["processes"]
    assert (found["pid"], found["name"], found["role"]) == (smi.pid, "nvidia-smi", "monitor")
