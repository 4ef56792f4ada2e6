"""Measures jobs, queries and their cost on a real NVIDIA GPU. Usage: nvidia.py [FIGURE...]

Run it with a Python that has PyTorch, while nothing else uses the GPU. It changes no setting.
"""
import contextlib
import importlib.util
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ["WHICHGPU_BUILD"]).resolve()
WHICHGPU = BUILD / "bin/whichgpu"
MIB = 1 << 20
GPU_QUERY = "--query-gpu=uuid,utilization.gpu,memory.used,memory.free,temperature.gpu,power.draw"
JOB_QUERY = "--query-compute-apps=pid,process_name,used_memory"
FIGURES = {}


def figure(function):
    FIGURES[function.__name__] = function
    return function


def report(name, measured, baseline="", target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{name:<32}{measured:<27}{baseline:<27}{target:<9}{verdict}", flush=True)


def output(*command):
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def smi(query):
    lines = output("nvidia-smi", query, "--format=csv,noheader,nounits").splitlines()
    return [line.split(", ") for line in lines]


class Job:
    """tests/speed/torch_job.py, which answers each line with one."""

    def __init__(self):
        self.process = subprocess.Popen([sys.executable, Path(__file__).with_name("torch_job.py")],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def close(self):
        self.process.kill()
        self.process.communicate()


class Daemon:
    def __init__(self, folder):
        self.socket = os.environ["WHICHGPU_SOCKET"] = f"{folder}/socket"
        self.process = subprocess.Popen([BUILD / "bin/whichgpud", "--state-dir", folder],
                                        stderr=subprocess.DEVNULL)
        while subprocess.run([WHICHGPU, "--no-start", "list"], capture_output=True).returncode:
            time.sleep(0.05)

    def ask(self, method, **params):
        """Yields the result, and then each event."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(30)
            connection.connect(self.socket)
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            connection.sendall(json.dumps(request).encode() + b"\n")
            for message in map(json.loads, connection.makefile()):
                yield message.get("params") or message["result"]

    def pids(self):
        """Its own, and its helpers'."""
        found = [self.process.pid]
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(stat.read_text().rpartition(") ")[2].split()[1]) == self.process.pid:
                    found.append(int(stat.parent.name))
        return found

    def close(self):
        self.process.terminate()
        self.process.wait()


@contextlib.contextmanager
def daemon():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Daemon(folder)) as running:
        yield running


@contextlib.contextmanager
def running_job():
    with contextlib.closing(Job()) as job:
        job.tell("start")
        yield job


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid makes it


def share_of_a_core(running, each_second):
    """Per GPU, in percent: that of the daemon and its helpers, and that of the helpers alone."""
    seconds = 9  # ten samples, and the slow figures once
    pids = running.pids()
    before = list(map(cpu_seconds, pids))
    for _ in range(seconds):
        each_second()
        time.sleep(1)
    used = [cpu_seconds(pid) - old for pid, old in zip(pids, before)]
    scale = 100 / seconds / len(smi(GPU_QUERY))
    return sum(used) * scale, sum(used[1:]) * scale


@figure
def events():
    jobs = [Job() for _ in range(6)]
    delays = {"busy": [], "idle": []}
    with contextlib.ExitStack() as stack, daemon() as running:
        for job in jobs:
            stack.callback(job.close)
            job.tell("rate")  # PyTorch has been imported
        time.sleep(6)  # so that the first job finds the sampler down
        stream = running.ask("subscribe", types=list(delays))
        next(stream)
        for number, job in enumerate(jobs):
            started = job.tell("start")
            event = next(stream)
            delays["busy"].append(time.time() - started)
            assert event["type"] == "busy", event
            time.sleep(number * 0.15)  # ends at each point of the sampler's period
            job.process.kill()
            job.process.wait()
            ended = time.time()
            assert next(stream)["type"] == "idle"
            delays["idle"].append(time.time() - ended)
        for name, seconds in delays.items():
            report(f"{name} event, worst of {len(jobs)}", f"{max(seconds):.2f} s",
                   f"median {statistics.median(seconds):.2f} s", "2 s", max(seconds) <= 2)
        report("the last busy event names", str(event["process"]["name"]), "", "the job",
               event["process"]["pid"] == jobs[-1].process.pid)

        output(WHICHGPU, "list", "--live")
        time.sleep(7)
        held = [fd for pid in running.pids() for fd in Path(f"/proc/{pid}/fd").iterdir()
                if "nvidia" in os.readlink(fd)]
        report("NVIDIA files, 7 s after a query", str(len(held)), "", "0", not held)
        if held:
            print(output(WHICHGPU, "who", "--json"))


def compare_times(ours, theirs, runs, target=None):
    times = output(BUILD / "tests/speed/stopwatch", "programs", str(runs), WHICHGPU, *ours.split(),
                   "--", shutil.which(theirs[0]), *theirs[1:])
    mine, other = (float(each) / 1000 for each in times.split())
    name = theirs[2] if theirs[1] == "-m" else theirs[0]
    report(f"whichgpu {ours}", f"{mine:.2f} ms, 1/{other / mine:.1f}", f"{name} {other:.1f} ms",
           f"1/{target}" if target else "", other >= target * mine if target else None)


def compare_figures():
    jobs = {int(row[0]): row for row in smi(JOB_QUERY)}
    uuid, load, used, free, celsius, watts = smi(GPU_QUERY)[0]
    gpus = json.loads(output(WHICHGPU, "list", "--live", "--json", uuid))["gpus"]
    [ours] = [each for each in json.loads(output(WHICHGPU, "who", "--json")) if each["job"]]
    metrics = {line.partition("{")[0]: line.rpartition(" ")[2]
               for line in output(WHICHGPU, "metrics").splitlines() if gpus[0]["id"] in line}
    pmon = [line.split() for line in output("nvidia-smi", "pmon", "-c", "2").splitlines()]
    share = [row[3] for row in pmon if row[1] == str(ours["pid"])][-1]
    live = gpus[0]["live"]
    for name, mine, theirs, tolerance in [
            ("load, %", live["utilization_percent"], load, 15),
            ("memory used, MiB", live["memory_used_bytes"] / MIB, used, 1),
            ("memory free, MiB", live["memory_free_bytes"] / MIB, free, 1),
            ("the metric, MiB", float(metrics["whichgpu_gpu_memory_used_bytes"]) / MIB, used, 1),
            ("temperature, °C", live["temperature_celsius"], celsius, 5),
            ("power, W", live["power_watts"], watts, float(watts) / 10),
            ("the job's memory, MiB", ours["memory_bytes"] / MIB, jobs[ours["pid"]][2], 1),
            ("the job's load, %", ours["utilization_percent"], share.replace("-", "0"), 15)]:
        report(f"  {name}", f"{mine:.0f}", f"nvidia-smi {float(theirs):.0f}", f"±{tolerance:.0f}",
               abs(mine - float(theirs)) <= tolerance)


@figure
def cost():
    with daemon() as running, running_job() as job:
        time.sleep(6)
        share, sampler = share_of_a_core(running, lambda: None)
        report("share of a core per GPU", f"{share:.3f}%", f"the sampler's {sampler:.3f}%", "0.3%",
               share < 0.3)
        began = time.perf_counter()
        output(WHICHGPU, "list", "--live")
        report("a first list --live", f"{(time.perf_counter() - began) * 1000:.1f} ms")
        share, sampler = share_of_a_core(running, lambda: next(running.ask("live")))
        report("  while asked once a second", f"{share:.3f}%", f"the sampler's {sampler:.3f}%")
        others = sum(each["count"] for each in next(running.ask("who")).get("openers", [])
                     if each["pid"] != job.process.pid)
        report("  other programs' opens, in all", str(others))


@figure
def queries():
    with daemon(), running_job() as job:
        time.sleep(2)
        csv = "--format=csv"
        compare_times("list --live", ["nvidia-smi", GPU_QUERY, csv], 50, 10)
        compare_times("who", ["nvidia-smi", JOB_QUERY, csv], 50, 10)
        compare_times("metrics", ["nvidia-smi", GPU_QUERY, csv], 50, 10)
        for module, *flags in ["gpustat"], ["nvitop", "--once"]:
            if importlib.util.find_spec(module):
                compare_times("list --live", [sys.executable, "-m", module, *flags], 10)

        print("at full load")
        compare_figures()
        print("with 4 GiB more, and working half of the time")
        job.tell("allocate 4")
        job.tell("work 0.5")
        time.sleep(4)
        compare_figures()


@figure
def first_query(runs=5):
    """With no job, and after a pause that is long enough for the sampler to exit."""
    def after_a_pause(*command):
        time.sleep(7)
        began = time.perf_counter()
        output(*command)
        return (time.perf_counter() - began) * 1000

    with daemon():
        times = [(after_a_pause(WHICHGPU, "list", "--live"),
                  after_a_pause("nvidia-smi", GPU_QUERY, "--format=csv")) for _ in range(runs)]
    mine, theirs = map(statistics.median, zip(*times))
    report("first list --live, no job", f"{mine:.1f} ms", f"nvidia-smi {theirs:.1f} ms",
           "faster", mine < theirs)


@figure
def throughput():
    def rate():
        time.sleep(0.5)
        job.tell("rate")
        time.sleep(2)
        return job.tell("rate")

    alone, watched = [], []
    with running_job() as job:
        rate()
        for _ in range(4):
            alone.append(rate())
            with daemon():
                watched.append(rate())
    mine, theirs = statistics.median(watched), statistics.median(alone)
    noise = max(max(each) - min(each) for each in (alone, watched))
    report("the job's products per second", f"{mine:.1f}, {mine / theirs - 1:+.2%}",
           f"with no daemon {theirs:.1f}", f"±{noise / theirs:.1%}", theirs - mine <= noise)


@figure
def openers():
    named = 0
    with daemon() as running:
        for _ in range(20):
            with subprocess.Popen(["nvidia-smi", "-L"], stdout=subprocess.DEVNULL) as tool:
                pass
            time.sleep(0.3)
            named += any(each["pid"] == tool.pid
                         for each in next(running.ask("who")).get("openers", []))
    report("a passing nvidia-smi is named", f"{named} of 20", "", "19", named >= 19)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(FIGURES):
        sys.exit(f"no figure {', '.join(unknown)}; there are {', '.join(FIGURES)}")
    if not shutil.which("nvidia-smi") or not importlib.util.find_spec("torch"):
        sys.exit("this needs NVIDIA's driver, and a Python with PyTorch")
    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # so that the job is on nvidia-smi's first GPU
    print(*smi("--query-gpu=name,driver_version")[0], sep=", driver ")
    report("figure", "measured", "for comparison", "target")
    for name in sys.argv[1:] or FIGURES:
        FIGURES[name]()
