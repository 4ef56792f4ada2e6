"""tray, with a fake panel on a real bus."""
import configparser
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT, WHICHGPU, replace, until
from harness.scripted import CARD, PANEL, ScriptedDaemon, make_event, make_state

PIN = "Keep it on the integrated GPU"


def compute(laptop, name, **process):
    laptop.write("/dev/nvidia-uvm", "")
    with laptop.at_once():
        laptop.discrete.wake()
        holder = laptop.discrete.hold(name, **process)
        holder.open_file("/dev/nvidia-uvm")
    return holder


def test_each_state_has_a_shape_of_its_own(laptop, start, desktop):
    daemon, panel, card = start(laptop), desktop.panel(), laptop.discrete
    daemon.spawn("tray", env=desktop.env)
    asleep = panel.item_with("Active: Iris Xe", "GPU asleep")
    assert (asleep["Id"], asleep["Status"], asleep["tooltip"]) == ("whichgpu", "Active", "iGPU")
    shapes = [asleep["shape"]]

    def has_a_new_shape(*texts):
        shapes.append(until(lambda: (shape := panel.item_with(*texts)["shape"]) not in shapes
                            and shape))
    card.wake()
    has_a_new_shape("GPU awake since ")
    card.connect("HDMI-A-1")
    has_a_new_shape("it drives the display HDMI-A-1", "Unplug the display")
    with laptop.at_once():
        card.disconnect("HDMI-A-1")
        card.set("power/runtime_status", "error")
    has_a_new_shape("GPU failed", "whichgpu doctor")
    card.remove()
    until(lambda: "4060" not in panel.item_with()["menu"])
    has_a_new_shape("integrated mode")
    daemon.stop()
    has_a_new_shape("not running")


def test_the_reasons_are_renewed_while_the_card_is_awake(laptop, start, desktop):
    laptop.discrete.wake()
    panel = desktop.panel()
    start(laptop).spawn("tray", env=desktop.env)
    before = panel.item_with("GPU awake")
    holder = compute(laptop, b"my_<game>\xd0")
    after = panel.item_with(f"my__<game>\ufffd (pid {holder.pid})", "Quit it", PIN)
    until(lambda: panel.item_with()["tooltip"].startswith("dGPU: my_?game?\ufffd"))
    labels = {row["id"]: row.get("label") for row in before["rows"]}
    assert all(labels.get(row["id"], row.get("label")) == row.get("label") for row in after["rows"])
    assert before["rows"][0] == after["rows"][0]


def test_a_click_pins_the_program_or_says_why_not(laptop, start, desktop):
    compute(laptop, "game")
    daemon, panel, server = start(laptop), desktop.panel(), desktop.notifications()
    system = daemon.folder / "system"
    env = desktop.env | {"XDG_DATA_DIRS": system}
    daemon.spawn("tray", env=env)
    assert "whichgpu pin" not in panel.item_with(PIN)["menu"]
    panel.click(panel.id_of(PIN))
    [refusal] = until(lambda: server.shown)
    assert refusal["title"] == "That did not work" and "game" in refusal["body"]

    replace(system / "applications/game.desktop",
            f"[Desktop Entry]\nType=Application\nName=Game\nExec={WHICHGPU}d\n")
    panel.click(panel.id_of(PIN))
    assert until(lambda: server.shown[1:])[0]["title"] == "Pinned to the integrated GPU"
    assert {"game", "integrated"} <= set(daemon.run("pin", env=env).stdout.split())


def test_another_users_program_is_not_offered_a_pin(laptop, start, desktop):
    if os.getuid() != 0:
        pytest.skip("only root sees another user's programs")
    compute(laptop, "train", uid=1234)
    panel = desktop.panel()
    start(laptop).spawn("tray", env=desktop.env)
    assert PIN not in panel.item_with("train")["menu"]


def test_a_late_click_does_nothing_and_quit_ends_it(laptop, start, desktop):
    holder, panel = compute(laptop, "game"), desktop.panel()
    tray = start(laptop).spawn("tray", env=desktop.env)
    gone = panel.id_of(PIN)
    holder.exit()
    laptop.discrete.sleep()
    panel.item_with("asleep")
    panel.click(gone)
    assert until(lambda: panel.item_with().get("unknown_ids")) == [gone]
    panel.click(panel.id_of("Quit"))
    assert tray.wait(TIMEOUT) == 0


def sleeps_without_a_timer(pid):
    """Whether none of its threads runs for longer than a renewal would take to come."""
    def runs():
        return [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    before = runs()
    time.sleep(2.5)
    return before and runs() == before


def test_it_asks_nothing_while_the_card_sleeps(new_daemon, desktop):
    cli, panel, server = new_daemon(), desktop.panel(), desktop.notifications()
    switch = make_event("switch", PANEL, CARD["id"], PANEL["id"])
    with ScriptedDaemon(cli.socket, make_state(PANEL, CARD), broadcasts=[[switch]],
                        awake={"gpus": []}) as daemon:
        tray = cli.spawn("--no-start", "tray", env=desktop.env)
        panel.item_with("asleep")
        assert until(lambda: server.shown)[0]["title"] == "GPU switched"
        until(lambda: sleeps_without_a_timer(tray.pid))
        assert not [each for each in daemon.requests if "who" in str(each)]


def test_it_outlasts_the_panel_and_the_daemon(laptop, start, desktop):
    daemon = start(laptop)
    tray = daemon.spawn("tray", env=desktop.env)
    assert "no tray" in tray.stderr.readline() and "AppIndicator" in tray.stderr.readline()
    first = desktop.panel()
    first.item_with("asleep")
    first.stop()
    daemon.kill()
    panel = desktop.panel()
    panel.item_with("not running")
    laptop.discrete.wake()
    daemon.start()
    panel.item_with("GPU awake")


def test_its_menu_starts_the_daemon(laptop, new_daemon, desktop):
    daemon, panel = new_daemon(laptop), desktop.panel()
    daemon.spawn("--no-start", "tray", env=desktop.env)
    panel.click(panel.id_of("Start it"))
    panel.item_with("asleep")


def test_with_no_tray_a_notification_says_what_to_install(laptop, start, desktop):
    server = desktop.notifications()
    start(laptop).spawn("tray", env=desktop.env)
    assert "gnome-shell-extension-appindicator" in until(lambda: server.shown)[0]["body"]


def test_there_is_one_for_each_session_and_it_ends_with_that(laptop, start, desktop):
    daemon, panel = start(laptop), desktop.panel()
    tray = daemon.spawn("tray", env=desktop.env)
    panel.item_with("asleep")
    assert "already" in daemon.run("tray", env=desktop.env).stderr
    desktop.bus.kill()
    assert tray.wait(TIMEOUT) == 0
    assert "needs a desktop session" in daemon.run("tray", env=desktop.env, status=1).stderr


def test_autostart_adds_and_removes_an_entry(new_daemon, new_folder, desktop):
    cli, prefix = new_daemon(), new_folder() / 'a "b" $c'
    for name in "bin/whichgpu", "libexec/whichgpu/desktop":
        (prefix / name).parent.mkdir(parents=True)
        shutil.copy(BUILD / name, prefix / name)
    path = cli.folder / "home/.config/autostart/whichgpu-tray.desktop"
    cli.run("tray", "--autostart", executable=prefix / "bin/whichgpu")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(path)
    command = entry["Desktop Entry"]["Exec"].replace("\\\\", "\\")
    assert subprocess.check_output(f"printf '%s\n' {command}", shell=True, text=True) == \
        f"{prefix}/bin/whichgpu\ntray\n"
    for _ in range(2):
        cli.run("tray", "--no-autostart")
        assert not path.exists() and not cli.socket.exists()


def test_the_launcher_is_valid(desktop):
    validate = shutil.which("desktop-file-validate") or pytest.skip("it cannot be validated here")
    launcher = BUILD / "share/applications/whichgpu-tray.desktop"
    assert subprocess.check_output([validate, launcher]) == b""
    assert f'/{WHICHGPU.name}" tray\n' in launcher.read_text()
