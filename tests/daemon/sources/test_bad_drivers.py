"""A driver that crashes, hangs, prints garbage or forks fails one probe, and leaves no process."""
import shutil
import signal
import subprocess
import time

import pytest

from harness import WHICHGPUD, until
from stress import Usage, is_alive, sized

HIDING = {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID", "DRI_PRIME": "1",
          "HIP_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": "0", "GPU_DEVICE_ORDINAL": "0",
          "ZE_AFFINITY_MASK": "0", "MESA_VK_DEVICE_SELECT": "10de:2330",
          "LIBGL_ALWAYS_SOFTWARE": "1", "MESA_LOADER_DRIVER_OVERRIDE": "zink",
          "__NV_PRIME_RENDER_OFFLOAD": "1", "__GLX_VENDOR_LIBRARY_NAME": "nvidia"}


@pytest.fixture
def server(server):
    return server.install_libraries()


def statuses(state):
    return {runtime["name"]: runtime["status"] for runtime in state["runtimes"]}


def wait_until_all_are_gone(vendors):
    until(lambda: not any(is_alive(entry.pid) for entry in vendors.log()))


@pytest.mark.parametrize("fault, status, words", [
    ("crash", "crashed", "signal 11"), ("exit", "failed", "empty"),
    ("garbage", "failed", "cannot be read"), ("flood", "failed", "longer than 1 MiB"),
    ("noise", "ok", ""), ("flood-stdout", "ok", ""), ("children", "ok", "")])
def test_a_fault_fails_only_its_own_probe(server, start, fault, status, words):
    daemon = start(server, "--interval", "1h")
    usage = Usage(daemon)
    known = daemon.gpu(server.cards[0])["cuda"]

    server.vendors.cuda(server.chips, fault=fault)
    for _ in range(sized(2, 200)):
        assert statuses(daemon.call("refresh")) == {"CUDA": status, "nvidia": "ok"}
    assert words in (daemon.runtime("CUDA")["error"] or "")
    gpu = daemon.gpu(server.cards[0])
    assert (gpu["cuda"], gpu["stale"]) == (known, status != "ok")
    assert "driver says hello" not in daemon.log
    wait_until_all_are_gone(server.vendors)
    usage.wait_for_descriptors()
    usage.assert_growth_below(8)

    server.vendors.cuda(server.chips)
    assert statuses(daemon.call("refresh"))["CUDA"] == "ok"


def test_a_probe_that_hangs_holds_up_no_answer(server, start):
    server.vendors.cuda(server.chips, fault="hang")
    daemon = start(server, "--probe-timeout", "1h", probed=False)
    until(lambda: statuses(daemon.state()) == {"CUDA": "pending", "nvidia": "ok"})
    watcher = daemon.subscribe()
    server.cards[1].remove()
    assert watcher.event()["type"] == "removed"
    assert daemon.json("active")["id"] == server.cards[0].id


def test_a_probe_that_hangs_is_killed_at_its_deadline(server, start):
    server.vendors.cuda(server.chips, fault="children-then-hang")
    daemon = start(server, "--probe-timeout", "300ms", probed=False)
    until(lambda: daemon.runtime("CUDA")["status"] == "timeout")
    first = until(lambda: server.vendors.log("cuda", "child"))[0]
    until(lambda: not is_alive(first.pid))
    assert daemon.runtime("CUDA")["error"] == "no answer in 0.3 s"


def test_a_probe_is_not_timed_out_because_the_daemon_was_paused(server, start, new_folder):
    gate = new_folder() / "gate"
    server.vendors.cuda(server.chips, gate=gate)
    daemon = start(server, "--probe-timeout", "2s", probed=False)
    probe = until(lambda: server.vendors.log("cuda"))[0]
    with server.at_once():
        if "CUDA: no answer" in daemon.log:
            pytest.skip("this machine is so busy that the deadline came before the standstill")
        gate.touch()
        until(lambda: not is_alive(probe.pid))
        time.sleep(2)  # past its deadline
    assert statuses(daemon.call("state", wait=True))["CUDA"] == "ok"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_probe_or_child_of_one_outlives_the_daemon(server, start, number):
    server.vendors.cuda(server.chips, fault="children-then-hang")
    server.vendors.opencl("nvidia", server.chips, fault="hang")
    server.vendors.nvml(server.chips, fault="hang")
    daemon = start(server, probed=False)
    daemon.connect().request("live")
    for library, event in ("cuda", "child"), ("nvidia", "init"), ("nvml", "init"):
        until(lambda: server.vendors.log(library, event))

    daemon.process.send_signal(number)
    assert daemon.wait() == (0 if number == signal.SIGTERM else -number)
    wait_until_all_are_gone(server.vendors)


def test_a_hung_probe_goes_when_its_driver_is_removed(server, start):
    server.vendors.opencl("nvidia", server.chips, fault="hang")
    daemon = start(server, "--probe-timeout", "1h", probed=False)
    until(lambda: server.vendors.log("nvidia", "init"))
    server.vendors.remove_opencl("nvidia")
    assert statuses(daemon.call("refresh")) == {"CUDA": "ok"}
    wait_until_all_are_gone(server.vendors)


@pytest.mark.parametrize("flapping", [False, True], ids=["still", "flapping"])
def test_a_crashing_probe_is_not_restarted_in_a_tight_loop(server, start, flapping):
    server.vendors.cuda(server.chips, fault="crash")
    begun = time.monotonic()
    daemon = start(server, "--probe-interval", "1ms" if not flapping else "off")
    tries = sized(2, 4)

    def has_tried_enough():
        if flapping:
            server.set_power("ac" if daemon.state()["power"]["source"] != "ac" else "battery")
        return len(server.vendors.log("cuda", "init")) >= tries

    until(has_tried_enough, timeout=120)
    pauses = [1, 1, 1] if flapping else [1, 4, 16]
    assert time.monotonic() - begun >= sum(pauses[:tries - 1])
    assert daemon.log.count("signal 11") == 1


def test_a_probe_that_cannot_be_run_is_named(server, new_daemon):
    daemon = new_daemon(server)
    program = shutil.copy(WHICHGPUD, daemon.folder / "home")
    probe = daemon.folder / "libexec/whichgpu/probe-cuda"
    probe.parent.mkdir(parents=True)
    probe.touch()
    daemon.process = subprocess.Popen([program], env=daemon.env)
    until(lambda: daemon.run("--no-start", "list", status=None).returncode == 0)
    assert daemon.runtime("CUDA")["error"].endswith("probe-cuda: permission denied")


def test_a_probe_sees_the_machine_and_not_the_callers_shell(server, start):
    daemon = start(server, env={**HIDING, "RUSTICL_ENABLE": "iris"})
    state = daemon.call("live")
    assert [gpu["cuda"]["index"] for gpu in state["gpus"] if gpu["cuda"]] == [0, 1]

    entries = server.vendors.log(event="init")
    assert {entry.library for entry in entries} == {"cuda", "nvidia", "nvml"}
    for entry in entries:
        assert not HIDING.keys() & entry.environment.keys()
        assert entry.environment["RUSTICL_ENABLE"] == "iris"
