"""`whichgpu bench`: for real on PoCL, and on a fake CUDA device that can be made to go wrong."""
import os
import pty
import shutil
import signal
import subprocess

import pytest

from fakes.pocl import use_pocl
from fakes.vendors import CORE_2_DUO, GEFORCE_9400M, GTX_285, H100
from harness import TIMEOUT, WHICHGPU, until

QUICKLY = ["bench", "--duration", "1ms"]
FIGURES = ["host_to_device", "device_to_host", "on_device", "fp32", "fp64"]
NOBODY = 65534
SMALL = GTX_285.with_cuda(memory_bytes=4 << 20, multiprocessors=2)


@pytest.fixture
def chips(server):
    """Two small cards, which CUDA numbers in the reverse order of their addresses."""
    chips = [SMALL.at(card.id) for card in server.cards]
    server.vendors.cuda(chips[::-1])
    return chips


def is_running(pid):
    return os.path.exists(f"/proc/{pid}")


def test_a_real_driver_is_measured_and_the_result_kept(machine, start):
    daemon = start(machine, env=use_pocl(machine.vendors))
    [result] = daemon.json(*QUICKLY, "cpu", "--timeout", 4 * TIMEOUT, timeout=5 * TIMEOUT)
    assert (result["gpu"], result["api"], result["runtime"]) == ("opencl:pocl:0", "opencl", "pocl")
    for figure in (result[name] for name in FIGURES):
        assert 0 < figure["min"] <= figure["median"] <= figure["max"] and figure["runs"] >= 5
    assert daemon.runtime("pocl")["devices"][0]["measured"] == [result]


def test_results_outlive_a_restart_but_not_a_driver(server, chips, start):
    daemon = start(server)
    results = daemon.json(*QUICKLY)
    assert [result["gpu"] for result in results] == [card.id for card in server.cards]
    assert daemon.restart().gpu(server.cards[0])["measured"] == results[:1]

    server.vendors.cuda(chips, driver="590.44.01")
    daemon.call("refresh")
    assert daemon.gpu(server.cards[0])["measured"] == []


def test_a_256_mb_card_without_doubles(macbook, start):
    [result] = start(macbook).json(*QUICKLY, "9400M", "--api", "CUDA")
    assert result["fp32"]["median"] > 0 and result["fp64"] is None


def test_the_chart_compares_devices(server, chips, start):
    old = GEFORCE_9400M.at(chips[1].pci).named("Old\033[2J").with_cuda(memory_bytes=4 << 20)
    server.vendors.cuda([chips[0], old])
    chart = start(server).run(*QUICKLY).stdout
    lines = chart.splitlines()
    assert lines[::3] == ["Host to device", "Device to host", "On the device", "Single precision",
                          "Double precision"]
    assert "GeForce GTX 285" in lines[-2] and "█" * 20 in lines[-2] and "FLOP/s" in lines[-2]
    assert "Old" in lines[-1] and "not supported" in lines[-1]
    assert "\033" not in chart and max(map(len, lines)) <= 80


def test_progress_shows_on_a_terminal_and_is_erased(server, chips, start):
    daemon = start(server)
    screen, terminal = pty.openpty()
    daemon.run(*QUICKLY, chips[0].pci, stderr=terminal)
    os.write(terminal, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(screen, 4096)
    os.close(terminal), os.close(screen)
    assert b"[1/1] GeForce GTX 285, CUDA: Single precision" in shown
    assert shown.endswith(b"\r\033[KEND")
    assert daemon.run(*QUICKLY, chips[0].pci).stderr == ""


def test_it_finds_the_gpu_by_identity_within_the_callers_allocation(server, chips, start):
    server.vendors.cuda([chips[1], chips[0].with_cuda(compute_capability="1.1")])
    daemon = start(server)
    [result] = daemon.json(*QUICKLY, env={"CUDA_VISIBLE_DEVICES": "1"})
    assert (result["gpu"], result["fp64"]) == (chips[0].pci, None)

    server.vendors.clear_log()
    refusal = daemon.run(*QUICKLY, chips[1].pci, env={"CUDA_VISIBLE_DEVICES": "1"}, status=1)
    assert "outside CUDA_VISIBLE_DEVICES" in refusal.stderr
    assert server.vendors.log("cuda", "context") == []


def test_it_wakes_the_gpu_that_it_is_to_measure_and_no_other(laptop, start):
    laptop.vendors.cuda([SMALL.at(laptop.discrete.id)])
    daemon = start(laptop)
    assert "nothing to measure" in daemon.run(*QUICKLY, "integrated", status=1).stderr
    assert laptop.vendors.log() == []
    assert daemon.json(*QUICKLY, "discrete")[0]["gpu"] == laptop.discrete.id


def test_a_cpu_is_no_reason_to_wake_a_gpu(laptop, start):
    laptop.vendors.opencl("pocl", [CORE_2_DUO])
    assert "refresh --wake" in start(laptop).run(*QUICKLY, "cpu", status=1).stderr
    assert laptop.vendors.log() == []


@pytest.mark.parametrize("busy", [True, False])
def test_a_result_is_busy_if_the_gpu_has_a_job(server, chips, start, busy):
    trainer = server.cards[0].hold("trainer")
    jobs = [{"pid": trainer.pid, "memory_bytes": 1 << 28}] if busy else []
    server.vendors.nvml([chip.with_nvml(processes=processes, utilization_percent=0)
                         for chip, processes in zip(chips, [jobs, []])])
    daemon = start(server)
    output = daemon.run(*QUICKLY, "nvidia")
    assert (f"busy with trainer ({trainer.pid})" in output.stderr) == busy
    assert [daemon.gpu(card)["measured"][0]["busy"] for card in server.cards] == [busy, False]


def test_a_mig_partition_is_shown_but_not_kept_as_its_gpu(server, chips, start):
    server.vendors.cuda([chips[0].with_cuda(instance_uuid="MIG" + H100.uuid[3:])])
    daemon = start(server)
    output = daemon.run(*QUICKLY, chips[0].pci)
    assert "FLOP/s" in output.stdout and "not kept: a MIG partition" in output.stderr
    assert daemon.gpu(server.cards[0])["measured"] == []


@pytest.mark.parametrize("trouble, words", [
    ({"flaw": "short-copy"}, "the data came back changed"),
    ({"flaw": "lost-step"}, "the fp32 kernel computed"),
    ({"flaw": "no-compiler"}, "could not compile"),
    ({"omit": ["cuLaunchKernel"]}, "has no cuLaunchKernel"),
    ({"error": 999}, "cuInit gave error 999"),
    ({"fault": "crash"}, "crashed"),
    ({"fault": "exit"}, "no result"),
    ({"fault": "flood"}, "flooded"),
    ({"fault": "hang"}, "hung")])
def test_a_failure_is_named_and_nothing_is_kept(server, chips, start, trouble, words):
    daemon = start(server, "--interval", "1h")
    server.vendors.cuda(chips, **trouble)
    patience = "200ms" if words == "hung" else TIMEOUT
    output = daemon.run(*QUICKLY, chips[0].pci, "--timeout", patience, status=1)
    assert words in output.stderr and output.stdout == ""
    assert daemon.gpu(server.cards[0])["measured"] == []
    assert not any(is_running(entry.pid) for entry in server.vendors.log())


def test_one_failure_does_not_stop_the_rest(server, chips, start):
    server.vendors.opencl("nvidia", chips)  # which can create no context
    server.vendors.cuda(chips, fault="noise")
    results = start(server).json(*QUICKLY, status=1)
    assert [(result["gpu"], result["api"]) for result in results] == [
        (chip.pci, "cuda") for chip in chips]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_helper_and_loses_no_result(server, chips, start, number):
    server.vendors.opencl("nvidia", chips)
    daemon = start(server, "--interval", "1h")
    server.vendors.opencl("nvidia", chips, fault="hang")
    server.vendors.clear_log()

    bench = daemon.spawn(*QUICKLY, chips[0].pci,
                         preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    [helper] = until(lambda: server.vendors.log("nvidia", "init"))
    bench.send_signal(number)
    chart, complaints = bench.communicate(timeout=TIMEOUT)
    assert (bench.returncode, complaints) == (-number, "") and "FLOP/s" in chart
    assert not is_running(helper.pid)
    assert [result["api"] for result in daemon.gpu(server.cards[0])["measured"]] == ["cuda"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_the_systems_daemon_keeps_no_ordinary_users_results(server, chips, start):
    if subprocess.run(["test", "-x", WHICHGPU], user=NOBODY).returncode:
        pytest.skip("other users cannot reach the build tree")
    daemon = start(server, "--system")
    output = daemon.run(*QUICKLY, chips[0].pci, user=NOBODY)
    assert "FLOP/s" in output.stdout and "not kept: the system's daemon" in output.stderr
    assert daemon.gpu(server.cards[0])["measured"] == []


def test_results_are_shown_even_if_the_daemon_has_gone(server, chips, start, tmp_path):
    daemon = start(server, "--interval", "1h")
    server.vendors.cuda(chips, gate=tmp_path / "go")
    server.vendors.clear_log()
    bench = daemon.spawn(*QUICKLY, chips[0].pci)
    until(lambda: server.vendors.log("cuda", "init"))
    daemon.stop()
    (tmp_path / "go").touch()
    chart, complaints = bench.communicate(timeout=TIMEOUT)
    assert "FLOP/s" in chart and "not kept" in complaints and bench.returncode == 0


@pytest.mark.parametrize("arguments, status, words", [
    (["--api", "vulkan"], 2, "vulkan"), (["--duration", "soon"], 2, "soon"), (["0"], 2, "cuda:N"),
    (["radeon"], 1, "GeForce GTX 285"), (["bmc"], 1, "not usable"),
    (["--api", "opencl"], 1, "OpenCL does not offer it")])
def test_bad_input_is_named(server, chips, start, arguments, status, words):
    assert words in start(server).run("bench", *arguments, status=status).stderr


@pytest.mark.parametrize("capability", ["1.1", "1.3", "5.2", "9.0"])
def test_nvidias_assembler_accepts_the_kernels(server, start, capability):
    ptxas = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    if not ptxas:
        pytest.skip("the CUDA toolkit's ptxas is not installed")
    server.vendors.cuda([SMALL.at(server.cards[0].id).with_cuda(compute_capability=capability)])
    start(server).run(*QUICKLY)
    subprocess.run([ptxas, "-arch=sm_80", "-o", os.devnull, server.vendors.ptx], check=True)
