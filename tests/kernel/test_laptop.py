"""
A laptop whose card sleeps by itself, on a real kernel and with real programs. The test reads the
kernel's trace for itself, so it knows who truly woke the card.
"""
import contextlib
import json
import re
from pathlib import Path

import pytest
from harness import SOURCE, validate
from kernel.laptop import CARD, INTEL, RADEON, TRACING, Laptop

pytestmark = pytest.mark.heavy

SENSORS, CLINFO, VULKANINFO, WESTON = (
    f"/usr/bin/{name}" for name in ("sensors", "clinfo", "vulkaninfo", "weston"))
OPENCL = "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"
ANV, RADV = (f"/usr/share/vulkan/icd.d/{name}_icd.x86_64.json" for name in ("intel", "radeon"))
NODE = "/dev/dri/renderD129"


def test_laptop(laptop):
    """All steps are in one test, so that one boot is enough."""
    with daemon(laptop, "user", "su user -c 'exec whichgpud'"):
        for chapter in (asking_wakes_nothing, probes_wake_nothing, a_sensors_reader_is_named,
                        a_brief_open_is_blamed_on_no_other, a_sensors_reader_is_the_reason,
                        another_users_reads_are_told_by_their_file):
            chapter(laptop)
    sudo_leaves_nothing(laptop)

    # Loading the drivers again would only take time.
    laptop.run("export OCL_ICD_VENDORS=/run VK_DRIVER_FILES=/run WHICHGPU_SOCKET=/run/root/socket")
    start_idle_holders(laptop)
    with daemon(laptop, "root", "whichgpud"):
        for chapter in (the_trace_tells_idle_holders_apart, the_trace_clears_them_all,
                        the_trace_names_brief_openers, the_trace_costs_nothing_while_nothing_wakes):
            chapter(laptop)
    assert laptop.instances() == []
    a_killed_daemons_instance_is_removed(laptop)
    the_systems_daemon_only_reads_its_instance(laptop)
    with daemon(laptop, "root", "whichgpud"):
        a_monitor_is_plugged_in(laptop)


@contextlib.contextmanager
def daemon(laptop, user, command):
    laptop.user = user
    laptop.run(f"{command} 2>/tmp/daemon.log & daemon=$!")
    laptop.wait_for(f"su {user} -c 'whichgpu --no-start who' >/dev/null 2>&1")
    yield
    laptop.run("kill $daemon && wait $daemon")


def wake_by(laptop, command, seconds=0):
    """
    Lets the card sleep, and runs the command. Gives the true waker, and the daemon's event.
    Reasons age, so the guest asks for them by itself, that many seconds after the event.
    """
    laptop.let_sleep()
    laptop.wait(f"asleep={RADEON}")
    assert laptop.wakers() == []
    seq = laptop.ask("status")["seq"]
    laptop.run(f"{command}; su {laptop.user} -c 'whichgpu wait wake --since {seq} --timeout 60 "
               f">/dev/null && sleep {seconds} && whichgpu why {RADEON} --json' >/tmp/why")
    [waker] = laptop.wakers()
    return waker, validate("event", laptop.ask("history --type wake -n1"))


def blamed(event):
    process = event.get("process")
    return process and (process["name"], process["pid"])


def first_reason(laptop):
    """After the last wake_by."""
    return json.loads(laptop.run("cat /tmp/why"))[0]["reasons"][0]


def as_user(command):
    return f"su user -c '{command}' >/dev/null 2>&1"


def asking_wakes_nothing(laptop):
    """Nothing is cached yet, and Intel's OpenCL would open the Radeon's node too."""
    for command in ("list --live", "show", "why", "who", "doctor", "top | cat", "metrics", "report",
                    "refresh"):
        status = laptop.run(f"{as_user(f'whichgpu --no-start {command}')}; echo $?")
        assert int(status) <= (command == "doctor"), command
    state = laptop.ask("list")
    assert state["active"] == INTEL
    assert [gpu["state"] for gpu in state["gpus"]] == ["awake", "asleep"]
    assert laptop.wakers() == []


def probes_wake_nothing(laptop):
    """Each time awake is too short for a driver to load."""
    laptop.set_idle_delay(1200)
    for _ in range(3):
        laptop.run(f"{as_user(SENSORS)} && sleep 3")
        laptop.wait_for(f"grep -q suspended {CARD}/power/runtime_status")
    assert [name for name, _ in laptop.wakers()] == ["sensors"] * 3


def a_sensors_reader_is_named(laptop):
    waker, event = wake_by(laptop, as_user(SENSORS))
    assert (waker[0], blamed(event), event["certain"]) == ("sensors", waker, False)
    waker, event = wake_by(laptop, as_user(f"/lib64/ld-linux-x86-64.so.2 {SENSORS}"))
    assert (waker[0], blamed(event)) == ("ld-linux-x86-64", ("sensors", waker[1]))


def a_brief_open_is_blamed_on_no_other(laptop):
    """Intel's OpenCL closes the Radeon's node within a millisecond, so it may go unseen."""
    waker, event = wake_by(laptop, as_user(f"{CLINFO} --list"))
    assert waker[0] == "clinfo" and blamed(event) in (waker, None)


def a_sensors_reader_is_the_reason(laptop):
    bar = f"printf waybar >/proc/self/comm; while {SENSORS}; do sleep 1; done"
    wake_by(laptop, f"{as_user(bar)} & bar=$!", seconds=4)
    reason = first_reason(laptop)
    assert (reason["code"], reason["process"]["name"]) == ("polling", "sensors")
    assert "Stop waybar" in reason["fix"]
    laptop.run("kill $bar; sleep 1")


def another_users_reads_are_told_by_their_file(laptop):
    _, event = wake_by(
        laptop, f"while cat {CARD}/hwmon/*/temp2_input; do sleep 1; done >/dev/null & fan=$!",
        seconds=4)
    assert (blamed(event), "temp2_input" in event["cause"]) == (None, True)
    reason = first_reason(laptop)
    assert (reason["code"], reason["process"]) == ("polling", None)
    assert "temp2_input" in reason["message"]
    laptop.run("kill $fan; sleep 1")
    laptop.let_sleep()


def sudo_leaves_nothing(laptop):
    laptop.run("SUDO_UID=1000 SUDO_COMMAND='/bin/whichgpu why' WHICHGPU_SOCKET= "
               "OCL_ICD_VENDORS=/run VK_DRIVER_FILES=/run whichgpu why")
    laptop.run("! pidof whichgpud")
    assert (laptop.instances(), laptop.wakers()) == ([], [])


def compositor_on(card, tty):
    return (f"XDG_RUNTIME_DIR=/run/weston {WESTON} --backend=drm-backend.so --drm-device={card} "
            f"--tty={tty} --use-pixman --shell=kiosk-shell.so --continue-without-input "
            "--log=/tmp/weston.log >/dev/null 2>&1 & weston=$!")


def start_idle_holders(laptop):
    """Each makes one ioctl for each line in its pipe. No fdinfo shows that, as with NVIDIA."""
    laptop.run(f"mkdir -m 700 /run/weston; {compositor_on('card0', 1)}")
    laptop.wait_for("grep -q enabled /sys/class/drm/card0-eDP-1/enabled")
    assert laptop.wakers() == []
    for name in "idler", "worker", "sleeper":
        holder = (f"printf {name} >/proc/self/comm; exec 3<{NODE} 4<>/tmp/{name}; "
                  "while read -r _ <&4; do test -t 3; done")
        laptop.run(f"mkfifo -m 666 /tmp/{name}; {as_user(holder)} & true")
        laptop.wait_for("test -e /proc/$!/fd/4")
    assert [name for name, _ in laptop.wakers()] == ["idler"]
    laptop.let_sleep()


def the_trace_names_brief_openers(laptop):
    """The drivers give up on these GPUs, but only after they have opened them."""
    for name, command in [("clinfo", f"OCL_ICD_VENDORS=/etc/OpenCL/vendors {CLINFO} --list"),
                          ("vulkaninfo", f"VK_DRIVER_FILES={RADV} {VULKANINFO} --summary")]:
        waker, event = wake_by(laptop, f"{as_user(command)}; true")
        assert (waker[0], blamed(event), event["certain"]) == (name, waker, True)


def the_trace_tells_idle_holders_apart(laptop):
    holders = {holder["name"]: (holder["gpu"], holder["role"]) for holder in laptop.ask("who")}
    assert holders == {"weston": (INTEL, "display-server"),
                       **dict.fromkeys(["idler", "worker", "sleeper"], (RADEON, None))}
    for name in "worker", "idler":
        waker, event = wake_by(laptop, f"echo >/tmp/{name}")
        assert (waker[0], blamed(event), event["certain"]) == (name, waker, True)
        reason = first_reason(laptop)
        assert (reason["code"], reason["process"]["name"]) == ("process", name)


def the_trace_clears_them_all(laptop):
    waker, event = wake_by(laptop, "echo >/sys/module/laptop/parameters/firmware_notice")
    assert waker[0].startswith("kworker/")
    assert (blamed(event), event["certain"], "firmware" in event["cause"]) == (None, True, True)
    reason = first_reason(laptop)
    assert (reason["code"], reason["certain"]) == ("firmware", True)


def the_trace_costs_nothing_while_nothing_wakes(laptop):
    """Only the scanner's thread runs, once the daemon has finished with the last question."""
    def threads_that_run():
        text = laptop.run("for _ in 1 2; do grep ^voluntary /proc/$daemon/task/*/status; "
                          "sleep 2; done")
        counts = re.findall(r"task/(\d+)/status:\D+(\d+)", text)
        return len(set(counts)) - len(dict(counts))

    laptop.let_sleep()
    assert any(threads_that_run() == 1 for _ in range(8))


def a_monitor_is_plugged_in(laptop):
    laptop.run("kill $weston; wait $weston; echo on >/sys/class/drm/card1-HDMI-A-1/status")
    waker, event = wake_by(laptop, compositor_on("card1", 2))
    assert (waker[0], blamed(event), event["certain"]) == ("weston", waker, True)
    laptop.wait_for("grep -q enabled /sys/class/drm/card1-HDMI-A-1/enabled")
    laptop.ask("refresh")
    assert laptop.ask(f"why {RADEON}")[0]["reasons"][0]["code"] == "display"


def a_killed_daemons_instance_is_removed(laptop):
    laptop.run("whichgpud 2>/dev/null & killed=$!")
    laptop.wait_for(f"test -d {TRACING}/instances/whichgpu-$killed")
    laptop.run("kill -KILL $killed; wait $killed; true")
    with daemon(laptop, "root", "whichgpud"):
        assert laptop.instances() == [laptop.run("printf whichgpu-$daemon")]
    assert laptop.instances() == []


def the_systems_daemon_only_reads_its_instance(laptop):
    """The commands and the capabilities are the unit's."""
    unit = (SOURCE / "systemd/system/whichgpu.service.in").read_text().replace("@bindir@", "/bin")
    before, after = (re.search(f"^Exec{when}=-\\+(.*)", unit, re.M)[1]
                     for when in ("StartPre", "StopPost"))
    names = " ".join(re.findall("^AmbientCapabilities=(.*)", unit, re.M)).lower().split()
    granted = ",".join(name.replace("cap_", "+") for name in names)

    laptop.run(f"{before} && mkdir /run/system && chown 999 /run/system")
    laptop.run("export WHICHGPU_SOCKET=/run/system/socket")
    with daemon(laptop, "root", f"/usr/bin/setpriv --reuid 999 --regid 999 --clear-groups "
                f"--inh-caps {granted} --ambient-caps {granted} "
                "/bin/whichgpud --system --state-dir /run/system/state"):
        waker, event = wake_by(laptop, "echo >/tmp/sleeper")
        assert (waker[0], blamed(event), event["certain"]) == ("sleeper", waker, True)
        assert laptop.instances() == ["whichgpu"]
    laptop.run(f"PATH=/usr/bin /usr/bin/env {after}")
    laptop.run("export WHICHGPU_SOCKET=/run/root/socket")
    assert laptop.instances() == []


@pytest.fixture
def laptop(kernel, new_folder):
    for path in SENSORS, CLINFO, VULKANINFO, WESTON, OPENCL, ANV, RADV:
        if not Path(path).exists():
            pytest.skip(f"needs {path}")
    with contextlib.closing(Laptop(kernel, new_folder())) as laptop:
        laptop.set_up(OPENCL, [ANV, RADV])
        yield laptop
