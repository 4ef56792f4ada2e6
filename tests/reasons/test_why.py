"""whichgpu why: a scenario for each reason, and doctor's agreement with it."""
import os
import re

import pytest

from harness import Audit, until
from harness.client import Recorder
from harness.jobs import Nvidia
from harness.why import (AUDIO, codes, cure, explain, never_sleeps, only, set_nvidia_status,
                         swap_for_radeon)

ASUS_MUX = "/sys/devices/platform/asus-nb-wmi/gpu_mux_mode"


def test_a_card_that_sleeps_has_no_reason_and_since_is_the_time_of_the_event(laptop, start):
    daemon = start(laptop)
    assert explain(daemon).items() >= {"state": "asleep", "since": None, "reasons": []}.items()
    watcher = daemon.subscribe(types=["wake", "sleep"])
    for change in "wake", "sleep":
        getattr(laptop.discrete, change)()
        time = watcher.event(change)["time"]
        assert explain(daemon)["since"] == time
    assert re.search(r"asleep for \d+ s\n  Nothing is using it", daemon.run("why").stdout)


@pytest.mark.parametrize("napped", [False, True])
def test_since_outlasts_a_restart_unless_the_card_slept_meanwhile(laptop, start, napped):
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["wake"])
    laptop.discrete.wake()
    time = watcher.event("wake")["time"]
    daemon.stop()
    if napped:
        laptop.discrete.sleep()
        laptop.discrete.wake()
    assert explain(daemon.start())["since"] == (None if napped else time)


def test_display(card, start):
    daemon = start(card.machine)
    assert "eDP-1" in only(daemon, "display", "igpu")["message"]
    card.connect("HDMI-A-1")
    assert "HDMI-A-1. That port is wired to this GPU" in only(daemon, "display")["message"]


def test_a_radeon_stays_awake_for_a_display_that_is_off(laptop, start):
    swap_for_radeon(laptop).connect("DP-2", lit=False)
    assert "DP-2" in only(start(laptop), "display")["message"]


@pytest.mark.parametrize("tool, command", [
    (None, f"tee {ASUS_MUX}"), ("prime-select", f"tee {ASUS_MUX}"),
    ("supergfxctl", "supergfxctl -m Hybrid")])
def test_mux(card, laptop, start, new_folder, tool, command):
    laptop.write(ASUS_MUX, 0)
    laptop.integrated.disconnect("eDP-1")
    card.connect("eDP-2")
    installed = Recorder(new_folder(), tool or "another-program")
    mux, display = explain(start(laptop), env=installed.env)["reasons"]
    assert (mux["code"], display["code"]) == ("mux", "display")
    assert mux["command"].endswith(command) and installed.runs == []


def test_process_names_the_cuda_program_and_not_the_one_that_woke_it(laptop, program, start):
    laptop.write("/dev/nvidia-uvm", "")
    program(laptop, "firefox", laptop.discrete)
    daemon = start(laptop)
    daemon.call("who")
    files = program(laptop, "nautilus", laptop.discrete)
    laptop.discrete.wake()
    daemon.call("refresh")
    job = program(laptop, "ollama", laptop.discrete, "/dev/nvidia-uvm")
    files.exit()
    reason = only(daemon, "process")
    assert reason["process"] == {"pid": job.pid, "name": "ollama", "uid": os.getuid()}
    for text in daemon.run("why").stdout, never_sleeps(daemon)["message"]:
        assert "ollama" in text and "nautilus" not in text and "firefox" not in text


def test_process_names_the_one_whose_engine_time_grows(laptop, program, start):
    radeon = swap_for_radeon(laptop)
    game, idle = (program(laptop, name, radeon) for name in ("game", "idle"))
    daemon, busy_ns = start(laptop), 0

    def work():
        nonlocal busy_ns
        busy_ns += 10**8
        for client, (holder, ns) in enumerate([(game, busy_ns), (idle, 5)], 1):
            holder.set_fdinfo(f"drm-driver:\tamdgpu\ndrm-pdev:\t{radeon.id}\n"
                              f"drm-client-id:\t{client}\ndrm-engine-gfx:\t{ns} ns\n")
        return [reason["process"]["name"] for reason in explain(daemon)["reasons"]
                if reason["process"]]
    assert until(work) == ["game"]


def test_process_is_a_reason_only_on_the_card_where_nvml_shows_its_job(server, start):
    first, second = server.cards
    nvidia = Nvidia(server, server.chips)
    job = nvidia.start_job(second)
    daemon = start(server)
    assert (codes(daemon, first.id), codes(daemon, second.id)) == (["setting"],
                                                                   ["process", "setting"])
    assert explain(daemon, second.id)["reasons"][0]["process"]["pid"] == job.pid


def test_polling_names_the_status_bars_command_and_not_firefox(card, laptop, program, start):
    program(laptop, "firefox", card)
    daemon = start(laptop)

    def poll():
        smi = program(laptop, "nvidia-smi", "/dev/nvidiactl", card)
        until(lambda: any(opener["pid"] == smi.pid
                          for opener in daemon.call("who").get("openers", [])))
        smi.exit()
    for _ in range(3):
        poll()
    reason = only(daemon, "polling")
    assert reason["process"]["name"] == "nvidia-smi" and "started by" in reason["message"]
    finding = never_sleeps(daemon)
    assert finding["severity"] == "warning" and "firefox" not in finding["message"]


def test_a_browsers_processes_that_each_open_it_once_do_not_poll(card, laptop, program, start):
    daemon = start(laptop)
    daemon.call("who")
    for _ in range(4):
        program(laptop, "chrome", card)
        daemon.call("who")
    assert daemon.call("who")["openers"][0]["count"] >= 3
    assert "chrome" in only(daemon, "process")["message"]


def test_service(card, laptop, program, start):
    service = program(laptop, "nvidia-persistenced", card)
    reason = only(start(laptop), "service")
    assert reason["process"]["pid"] == service.pid
    assert reason["command"].endswith("systemctl mask --now nvidia-persistenced")


def test_sibling_audio_and_its_cure(card, laptop, start):
    audio = card.add_function(1, "0403", "snd_hda_intel")
    laptop.write(f"{AUDIO}/power_save", 0)
    laptop.set_power("ac")
    daemon = start(laptop)
    reason = only(daemon, "sibling")
    assert f"audio function {audio.id}" in reason["message"]
    assert never_sleeps(daemon)["command"] == reason["command"]
    cure(daemon, reason)
    assert only(daemon, "sibling")["command"] is None
    audio.sleep()
    assert codes(daemon) == ["unknown"]


def test_sibling_usb_that_may_not_sleep(card, laptop, start):
    usb = card.add_function(2, "0c03", "xhci_hcd")
    usb.keep_awake()
    reason = only(start(laptop), "sibling")
    assert "USB controller" in reason["message"] and f"{usb.id}/power/control" in reason["command"]


def test_a_bridge_keeps_the_power_on_under_a_sleeping_card(laptop, start):
    laptop.discrete.set("power_state", "D3hot")
    laptop.discrete.set("../power/control", "on")
    daemon = start(laptop)
    assert "bridge above it, 0000:00:01.0" in only(daemon, "setting")["message"]
    assert "sleeps with its power on" in never_sleeps(daemon)["message"]


def test_setting_in_sysfs_is_also_the_cause_of_the_wake(laptop, start):
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["wake"])
    laptop.discrete.keep_awake()
    reason = only(daemon, "setting")
    assert watcher.event("wake")["cause"] == reason["summary"]
    cure(daemon, reason)
    assert codes(daemon) == ["unknown"]


@pytest.mark.parametrize("status", ["Disabled", "?"])
def test_setting_in_nvidias_driver(card, laptop, start, status):
    set_nvidia_status(card, status)
    laptop.write("/proc/driver/nvidia/params", "ModifyDeviceFiles: 1\nDynamicPowerManagement: 0\n"
                 "DynamicPowerManagementVideoMemoryThreshold: 200")
    daemon = start(laptop)
    assert "Remove NVreg_DynamicPowerManagement" in only(daemon, "setting")["fix"]
    assert "0x02" not in never_sleeps(daemon)["fix"]


def test_setting_in_amdgpu(laptop, start):
    swap_for_radeon(laptop)
    laptop.write("/sys/module/amdgpu/parameters/runpm", 0)
    laptop.write("/proc/cmdline", "ro quiet amdgpu.runpm=0")
    assert "amdgpu.runpm=0" in only(start(laptop), "setting")["fix"]


def test_no_driver(card, laptop, start):
    card.unbind()
    only(start(laptop), "no-driver")


def test_unsupported_names_the_tool_that_switches_it_off(card, laptop, start, new_folder):
    set_nvidia_status(card, "Not supported")
    tool = Recorder(new_folder(), "envycontrol")
    assert only(start(laptop), "unsupported", env=tool.env)["command"].endswith("-s integrated")


def test_every_gpu_of_a_server_has_a_reason(server, start):
    daemon = start(server)
    assert [codes(daemon, gpu) for gpu in server.gpus] == [
        ["unsupported"], ["setting"], ["setting"]]


def test_unknown_never_says_to_quit_the_desktop(card, laptop, program, start):
    for name in "systemd-logind", "gnome-shell":
        program(laptop, name, card)
    daemon = start(laptop)
    for found in only(daemon, "unknown"), never_sleeps(daemon):
        assert "gnome-shell" in found["message"] and "logind" not in found["message"]
        assert not re.search("quit|close|kill", found["fix"], re.IGNORECASE)


def test_unknown_names_suspects_in_three_lines(card, laptop, program, start):
    for letter in "abcde":
        program(laptop, letter * 15, card, f"/dev/dri/{card.render}")
    daemon = start(laptop)
    assert re.search("Suspects: a+ .* and 3 more", only(daemon, "unknown")["message"])
    assert len(daemon.run("why", "dgpu").stdout.splitlines()[1:]) == 3


def test_in_coarse_mode_any_holder_is_a_reason(card, laptop, program, start):
    set_nvidia_status(card, "Enabled (coarse-grained)")
    program(laptop, "firefox", card)
    assert only(start(laptop), "process")["process"]["name"] == "firefox"


def test_whether_an_external_gpu_is_safe_to_unplug(laptop, program, start):
    egpu = swap_for_radeon(laptop, removable="removable")
    egpu.connect("DP-2")
    editor = program(laptop, "editor", egpu)
    daemon = start(laptop)
    assert f"not safe to unplug: it drives DP-2 and it is held by editor (pid {editor.pid})" in \
        explain(daemon, "egpu")["unplugging"]
    egpu.disconnect("DP-2")
    assert explain(daemon, "egpu")["safe_to_unplug"] is False
    editor.exit()
    assert explain(daemon, "egpu")["safe_to_unplug"] is True
    assert "It is safe to unplug" in daemon.run("why").stdout


def test_an_external_gpu_is_not_safe_once_its_descriptor_has_been_passed_on(laptop, program, start):
    """An X server opens the GPU for its clients, and the kernel announces no such handing over."""
    egpu = swap_for_radeon(laptop, removable="removable")
    server, game = program(laptop, "server", egpu), program(laptop, "game")
    daemon = start(laptop)
    assert f"(pid {server.pid})" in explain(daemon, "egpu")["unplugging"]
    server.hand_over(game)
    server.let_go()
    assert f"held by game (pid {game.pid})" in explain(daemon, "egpu")["unplugging"]


def test_the_text_fits_a_terminal_and_keeps_the_command_whole(card, laptop, start):
    card.keep_awake()
    daemon = start(laptop)
    *prose, command = daemon.run("why", "dgpu").stdout.splitlines()
    assert max(map(len, prose)) <= 80 and command.strip() == only(daemon, "setting")["command"]


def test_a_card_that_is_only_held_is_left_to_fall_asleep(card, laptop, program, start):
    program(laptop, "firefox", card)
    daemon = start(laptop.install_libraries())
    laptop.vendors.clear_log()
    for command in ["why"], ["doctor"], ["top"], ["watch", "--waybar", "--count=1"]:
        assert "firefox" in daemon.run(*command).stdout
    assert laptop.vendors.log() == []


def test_nvidias_power_file_is_left_alone_while_the_card_sleeps(laptop, start):
    set_nvidia_status(laptop.discrete, "Enabled (fine-grained)")
    daemon = start(laptop)
    for state in "asleep", "awake":
        with Audit(laptop) as audit:
            assert explain(daemon)["state"] == state
            assert any(path.endswith("/power") for path in audit.take()) == (state == "awake")
        laptop.discrete.wake()
