"""awake, the line for a prompt."""
from harness import until


def line(daemon, *arguments):
    return daemon.run("awake", *arguments, status=None).stdout


def compute(laptop, name):
    laptop.write("/dev/nvidia-uvm", "")
    with laptop.at_once():
        process = laptop.discrete.hold(name)
        process.open_file("/dev/nvidia-uvm")
        laptop.discrete.wake()
    return process


def test_it_prints_nothing_while_the_card_sleeps(laptop, start):
    daemon = start(laptop)
    for flags in [], ["--format", "[{name}]"], ["nvidia"]:
        result = daemon.run("awake", *flags, status=1)
        assert result.stdout + result.stderr == ""
    card = daemon.json("awake", status=1)
    assert (card["gpu"], card["state"], card["code"]) == (laptop.discrete.id, "asleep", None)


def test_it_names_the_program_though_the_driver_hangs(laptop, start):
    laptop.install_libraries().vendors.cuda([laptop.chip], fault="hang")
    daemon = start(laptop, "--probe-timeout", "1h", probed=False)
    process = compute(laptop, "train")
    until(lambda: line(daemon).startswith("dGPU: train"))
    card = daemon.json("awake")
    assert (card["state"], card["code"]) == ("awake", "process")
    assert card["process"]["pid"] == process.pid
    assert card["since"] and card["summary"].startswith(f"train (pid {process.pid}) ")
    assert line(daemon, "--format", "{process.name} on {name}") == f"train on {card['name']}\n"
    assert daemon.call("awake")["power_source"] == "battery"

    process.exit()
    laptop.discrete.sleep()
    until(lambda: line(daemon) == "")


def test_a_likely_cause_is_given_as_likely(laptop, start):
    daemon = start(laptop)
    daemon.call("who")
    with laptop.at_once():
        laptop.discrete.hold("game")
        laptop.discrete.wake()
    until(lambda: line(daemon) == "dGPU: game?\n")


def test_it_shows_a_switch(macbook, start):
    daemon = start(macbook)
    assert "active" not in line(daemon)
    macbook.higher_performance()
    until(lambda: line(daemon) == "dGPU (active): LVDS-2\n")


def test_of_two_cards_it_shows_the_one_that_is_awake(laptop, start):
    dock = laptop.add_gpu("0000:05:00.0", "1002:73df", "amdgpu", behind=["0000:00:07.0"],
                          displays=["DP-5"])
    daemon = start(laptop)
    assert daemon.json("awake")["gpu"] == dock.id and line(daemon).endswith("GPU: DP-5\n")
    assert line(daemon, "nvidia") == "" and line(daemon, "igpu") == "iGPU: eDP-1\n"
    assert "no GPU matches" in daemon.run("awake", "matrox", status=1).stderr


def test_a_machine_without_a_card(start):
    daemon = start()
    result = daemon.run("awake", status=1)
    assert result.stdout + result.stderr == "" and daemon.json("awake", status=1) is None
