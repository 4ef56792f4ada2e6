"""watch --waybar and watch --swiftbar."""
import json
import signal

from harness.client import read_line


def module_with(client, text):
    return next(module for module in map(json.loads, iter(lambda: read_line(client), None))
                if module["text"] in (text, f"{text}?"))


def frame(client):
    return [line.split(" | ")[0] for line in iter(lambda: read_line(client), "~~~")]


def test_waybar_follows_the_state_and_admits_when_it_is_unknown(laptop, start):
    daemon = start(laptop)
    client = daemon.spawn("watch", "--waybar")
    assert module_with(client, "iGPU")["class"] == ["hybrid", "dgpu-asleep"]
    laptop.discrete.wake()
    assert module_with(client, "dGPU: awake")["class"][:3] == ["hybrid", "dgpu-awake", "awake"]
    daemon.stop()
    assert module_with(client, "GPU?")["class"] == ["offline"]
    laptop.discrete.sleep()
    daemon.start()
    assert module_with(client, "iGPU")["alt"] == "hybrid"
    laptop.discrete.set("power/runtime_status", "error")
    assert "failed" in module_with(client, "dGPU failed")["class"]
    assert daemon.json("watch", "--waybar", "--count=1")["text"] == "dGPU failed"
    assert '"text":"Intel"' in daemon.run("watch", "--waybar", "-n1", "--format={vendor}").stdout


def test_waybar_names_the_culprit_though_no_event_comes(laptop, start):
    laptop.discrete.wake()
    laptop.write("/dev/nvidia-uvm", "")
    laptop.discrete.hold("firefox")
    client = start(laptop).spawn("watch", "--waybar")
    assert "firefox" in json.loads(read_line(client))["tooltip"]
    with laptop.at_once():
        job = laptop.discrete.hold("a<b")
        job.open_file("/dev/nvidia-uvm")
    module = module_with(client, "dGPU: a&lt;b")
    assert f" a&lt;b (pid {job.pid}) " in module["tooltip"] and "reason-process" in module["class"]


def test_swiftbar_streams_a_menu_for_each_change(macbook, start):
    client = start(macbook).spawn("watch", "--swiftbar")
    assert frame(client)[1:3] == ["---", "Active: GeForce 9400M"]
    macbook.higher_performance()
    menu = next(menu for menu in iter(lambda: frame(client), None) if "active" in menu[0])
    assert menu[0] == "dGPU (active): LVDS-2" and "9600M GT" in menu[2]
    assert "   it drives the built-in display LVDS-2" in menu


def test_the_stream_outlasts_a_frozen_daemon(laptop, start):
    laptop.discrete.wake()
    daemon = start(laptop)
    client = daemon.spawn("watch", "--swiftbar")
    frame(client)
    daemon.process.send_signal(signal.SIGSTOP)
    menu = next(menu for menu in iter(lambda: frame(client), None) if menu[0] == "GPU?")
    assert "does not answer" in " ".join(menu)
    daemon.process.send_signal(signal.SIGCONT)
    assert any(menu[0].startswith("dGPU") for menu in iter(lambda: frame(client), None))
