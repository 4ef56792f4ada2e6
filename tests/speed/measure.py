"""Measures each speed figure beside its baseline. Usage: measure.py [FIGURE...]"""
import contextlib
import itertools
import json
import os
import random
import resource
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from harness import BUILD, WHICHGPU, WHICHGPUD, Daemon, Laptop, Server, until  # noqa: E402
from harness.client import read_line  # noqa: E402
from harness.compute import launch, queued  # noqa: E402
from harness.history import write_wakes  # noqa: E402
from harness.jobs import Nvidia  # noqa: E402
from harness.session import Session, session_lack  # noqa: E402

ROOT = Path(tempfile.mkdtemp(prefix="wg", dir="/tmp"))
MACHINES = Path(tempfile.mkdtemp(prefix="wg", dir="/dev/shm"))  # in memory, as sysfs is
FIGURES = {}


def figure(function):
    FIGURES[function.__name__] = function
    return function


def new_folder(root=ROOT):
    return Path(tempfile.mkdtemp(dir=root))


def report(name, measured, baseline, target, met):
    print(f"{name:<31}{measured:<21}{baseline:<26}{target:<10}{'met' if met else 'MISSED'}",
          flush=True)


def stopwatch(daemon, *arguments, stderr=None):
    """Clients run without the fake machine's preloaded libraries, as they would for a user."""
    output = subprocess.check_output([BUILD / "tests/speed/stopwatch", *map(str, arguments)],
                                     env={"WHICHGPU_SOCKET": str(daemon.socket)}, stderr=stderr)
    return map(float, output.split())


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def process_status(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key + ":"))


def processor_ms(pid):
    """Of all its threads, also those that have ended. The clock is clock_getcpuclockid's."""
    return time.clock_gettime(~pid << 3 | 2) * 1000


@contextlib.contextmanager
def running(machine, *flags):
    daemon = Daemon(new_folder(), machine)
    try:
        yield daemon.start("--interval", "1s", *flags)
    finally:
        daemon.stop()


def bare(machine, daemon, *command):
    """Starts a command on the fake sysfs by a mount, since umockdev costs more than we do."""
    mount = 'mount --bind "$0" /sys && exec "$@"'
    return dict(args=["unshare", "-rm", "sh", "-c", mount, machine.path("/sys"), *command],
                env={**daemon.env, "LD_PRELOAD": ""})


@contextlib.contextmanager
def running_bare(machine, daemon=None):
    daemon = daemon or Daemon(new_folder(), machine)
    daemon.process = subprocess.Popen(**bare(machine, daemon, WHICHGPUD), stderr=subprocess.DEVNULL)
    try:
        until(daemon.socket.exists)
        daemon.call("state", wait=True)
        yield daemon
    finally:
        daemon.stop()


def laptop():
    return Laptop(new_folder(MACHINES)).install_libraries()


def server(cards=1):
    return Server(new_folder(MACHINES), cards).install_libraries()


@figure
def whole_process():
    with running_bare(server()) as daemon:
        ours, true = stopwatch(daemon, "programs", 3000, WHICHGPU, "active", "--", "/bin/true")
    report("whichgpu active", f"{ours:.0f} µs, {ours / true:.2f}×", f"/bin/true {true:.0f} µs",
           "1.5×", ours <= 1.5 * true)


@figure
def awake():
    machine = laptop()
    machine.discrete.connect("HDMI-A-1")
    machine.discrete.wake()
    with running_bare(machine) as daemon:
        ours, active = stopwatch(daemon, "programs", 3000, WHICHGPU, "awake", "--",
                                 WHICHGPU, "active")
    report("whichgpu awake", f"{ours:.0f} µs, {ours / active:.2f}×", f"active {active:.0f} µs",
           "1.3×", ours <= 1.3 * active)


@figure
def vendor_tools():
    if not shutil.which("nvidia-smi"):
        print("against nvidia-smi and clinfo: skipped, since there is no NVIDIA driver here")
        return
    with tempfile.TemporaryDirectory() as folder:
        ours = [WHICHGPU, "--socket", f"{folder}/socket"]
        with subprocess.Popen([WHICHGPUD, *ours[1:], "--state-dir", folder]) as daemon:
            until(Path(ours[2]).exists)
            subprocess.run([*ours, "refresh"], check=True, stdout=subprocess.DEVNULL)
            tools = {"nvidia-smi --query-gpu=name --format=csv": 15, "clinfo -l": 150}
            for tool, target in tools.items():
                name, *flags = tool.split()
                mine, theirs = map(float, subprocess.check_output(
                    [BUILD / "tests/speed/stopwatch", "programs", "30", *ours, "active", "--",
                     shutil.which(name), *flags]).split())
                report("whichgpu active", f"{mine:.0f} µs, 1/{theirs / mine:.0f}",
                       f"{name} {theirs / 1000:.1f} ms", f"1/{target}", theirs >= target * mine)
            daemon.terminate()


@figure
def round_trip():
    with running_bare(server()) as daemon:
        reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": daemon.call("active")},
                           separators=(",", ":"))
        # Left to the scheduler, one server would share the client's core and the other not.
        cores = sorted(os.sched_getaffinity(0))
        for name, core in ("two cores", cores[-1]), ("one core", cores[0]):
            path = daemon.folder / name
            with subprocess.Popen([BUILD / "tests/speed/bare_server", path,
                                   str(len(reply) + 1)]) as rival:
                until(path.exists)
                for pid, its_core in (daemon.pid, core), (rival.pid, core), (0, cores[0]):
                    os.sched_setaffinity(pid, [its_core])
                ours, theirs = stopwatch(daemon, "sockets", 100_000, daemon.socket, path)
            os.sched_setaffinity(0, cores)
            report(f"round trip, {name}", f"{ours:.1f} µs, {ours / theirs:.2f}×",
                   f"bare libuv {theirs:.1f} µs", "1.25×", ours <= 1.25 * theirs)


def plug_in_turn(machine):
    """Yields after each change of a connector, which is left to the caller to announce."""
    for plugged in itertools.cycle([True, False]):
        machine.sends_uevents = False
        (machine.integrated.connect if plugged else machine.integrated.disconnect)("DP-1")
        machine.sends_uevents = True
        yield


@contextlib.contextmanager
def busy_disk():
    script = 'while dd if=/dev/zero of="$0" bs=1M count=64 conv=fsync status=none; do :; done'
    with subprocess.Popen(["sh", "-c", script, ROOT / "load"], start_new_session=True) as writer:
        try:
            yield
        finally:
            os.killpg(writer.pid, signal.SIGKILL)


@figure
def device_event():
    for name, load in (("device event to subscriber", contextlib.nullcontext()),
                       ("  with the disk busy", busy_disk())):
        machine, delays = laptop(), []
        with running(machine, "--interval", "1h") as daemon, load:
            watcher = daemon.subscribe(validate=False)
            for _ in zip(range(1000), plug_in_turn(machine)):
                delays.append(milliseconds(lambda: (machine.uevent(), watcher.event("display"))))
        delays.sort()
        report(name, f"p99 {delays[989]:.1f} ms", f"median {delays[500]:.1f} ms", "10 ms",
               delays[989] <= 10)


@figure
def silent_change():
    machine, delays = laptop(), []
    with running(machine, "--interval", "200ms") as daemon:
        watcher = daemon.subscribe(validate=False)
        for number in range(40):
            process = machine.discrete.hold(f"game{number}")
            time.sleep(random.uniform(0, 0.2))
            machine.discrete.wake()
            delays.append(milliseconds(lambda: watcher.event("wake")["process"]))
            process.exit()
            machine.discrete.sleep()
            delays.append(milliseconds(lambda: watcher.event("sleep")))
    report("silent change, with its cause", f"worst {max(delays):.0f} ms", "interval 200 ms",
           "+50 ms", max(delays) <= 250)


@figure
def first_answer():
    machine = server()
    machine.vendors.cuda(machine.chips, fault="hang")
    daemon = Daemon(new_folder(), machine)
    script = ('for _ in $(seq 50); do started=$EPOCHREALTIME; "$0" active >/dev/null || exit; '
              'echo $started $EPOCHREALTIME; "$0" stop >/dev/null; done')
    lines = subprocess.check_output(**bare(machine, daemon, "bash", "-c", script, WHICHGPU))
    delays = [(float(end) - float(start)) * 1000
              for start, end in map(bytes.split, lines.splitlines())]
    report("first answer, CUDA hanging", f"median {statistics.median(delays):.1f} ms",
           f"worst of 50 {max(delays):.1f} ms", "25 ms", max(delays) <= 25)


def usage(pid):
    """Nanoseconds on a core, wake-ups and writes, of all threads."""
    threads = [path.name for path in Path(f"/proc/{pid}/task").iterdir()]
    stats = [Path(f"/proc/{pid}/task/{thread}/schedstat").read_text().split() for thread in threads]
    io = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return (sum(int(stat[0]) for stat in stats),
            sum(process_status(thread, "voluntary_ctxt_switches") for thread in threads),
            int(io["syscw"]))


@figure
def idle(seconds=30):
    machine = laptop()
    machine.discrete.wake()
    with running_bare(machine) as daemon:
        machine.discrete.sleep()
        daemon.call("refresh")
        time.sleep(1.5)
        before = usage(daemon.pid)
        time.sleep(seconds)
        nanoseconds, wakeups, writes = (b - a for a, b in zip(before, usage(daemon.pid)))
        resident, private = (process_status(daemon.pid, key) / 1000 for key in ("VmRSS", "RssAnon"))
    share = nanoseconds / seconds / 1e7
    report("idle: share of a core", f"{share:.3f}%", f"over {seconds} s", "0.05%", share <= 0.05)
    report("idle: wake-ups", str(wakeups), f"{seconds} intervals", "1 each", wakeups <= seconds + 1)
    report("idle: writes", str(writes), "", "0", writes == 0)
    report("idle: resident", f"{resident:.2f} MB", f"its own {private:.2f} MB", "4 MB",
           resident <= 4)


@figure
def tray(seconds=70):
    """After a wake and a sleep, and for longer than other clients wait between pings."""
    if session_lack():
        print(f"tray: skipped, since {session_lack()}")
        return
    machine = laptop()
    with running(machine) as daemon, contextlib.closing(Session(new_folder())) as session:
        panel = session.panel()
        icon = session.start(WHICHGPU, "--socket", daemon.socket, "tray")
        for change, state in (machine.discrete.wake, "awake"), (machine.discrete.sleep, "asleep"):
            change()
            panel.item_with(f"GPU {state}")
        time.sleep(5)
        before = usage(icon.pid)[1]
        time.sleep(seconds)
        wakeups = usage(icon.pid)[1] - before
        peak, private = (process_status(icon.pid, key) / 1000 for key in ("VmHWM", "RssAnon"))
    report("tray: wake-ups, card asleep", str(wakeups), f"over {seconds} s", "0", wakeups == 0)
    report("tray: peak resident", f"{peak:.2f} MB", f"its own {private:.2f} MB", "10 MB", peak < 10)


@figure
def many_subscribers(count=10_000):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    machine, delays = laptop(), []
    with running(machine, "--interval", "1h") as daemon, contextlib.ExitStack() as sockets:
        before = process_status(daemon.pid, "RssAnon")
        clients = [sockets.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
        for client in clients:
            client.connect(str(daemon.socket))
            client.sendall(b'{"jsonrpc":"2.0","id":1,"method":"subscribe"}\n')
            assert client.recv(1 << 16).endswith(b"\n")
        for _ in zip(range(10), plug_in_turn(machine)):
            delays.append(milliseconds(
                lambda: (machine.uevent(), clients[-1].recv(1, socket.MSG_PEEK))))
            assert all(b'"display"' in client.recv(4096) for client in clients)
        each = (process_status(daemon.pid, "RssAnon") - before) / count
    report(f"one event to {count:,}", f"median {statistics.median(delays):.0f} ms",
           f"worst of 10 {max(delays):.0f} ms", "100 ms", max(delays) <= 100)
    report("  memory for each", f"{each:.2f} KB", "", "2 KB", each <= 2)


def compare_sizes(name, usual, large, *command):
    """Runs the command on two daemons in turn. The fastest run is the one least disturbed."""
    with usual as one, large as other:
        runs = [[milliseconds(lambda: daemon.run(*command)) for daemon in (one, other)]
                for _ in range(9)]
        peaks = [process_status(daemon.pid, "VmHWM") for daemon in (one, other)]
    for what, (tenth, whole), unit in (name, map(min, zip(*runs)), "ms"), ("  memory", peaks, "KB"):
        report(what, f"{whole:.0f} {unit}, {whole / tenth:.1f}×", f"a tenth: {tenth:.0f} {unit}",
               "10×", whole <= 10 * tenth)


@figure
def many_gpus():
    compare_sizes("refresh, 80 GPUs", running_bare(server(8)), running_bare(server(80)),
                  "refresh", "--json")


def with_events(count):
    machine = laptop()
    daemon = Daemon(new_folder(), machine)
    write_wakes(daemon.state_dir, machine, count - 4)
    return running_bare(machine, daemon)


@figure
def full_journal():
    compare_sizes("timeline, 200,000 events", with_events(20_000), with_events(200_000),
                  "history", "--timeline")


@figure
def recent_history():
    targets = {"--count 1": 20, "--since 1h": 20, "--timeline --since 24h": 20, "--timeline": 1000}
    with with_events(200_000) as daemon:
        for flags, target in targets.items():
            runs = sorted(milliseconds(lambda: daemon.run("history", *flags.split(),
                                                          env={"LD_PRELOAD": None}))
                          for _ in range(9))
            report(f"history {flags}", f"median {runs[4]:.1f} ms", f"fastest {runs[0]:.1f} ms",
                   f"{target} ms", runs[4] <= target)


def with_real_processes(machine):
    for entry in machine.path("/proc").iterdir():
        if entry.name != "driver":
            shutil.rmtree(entry)
    machine.env["LD_PRELOAD"] = "libumockdev-preload.so.0"  # alone, it lets the host show through
    return machine


@contextlib.contextmanager
def crowd_holding(count, *paths):
    """That many real processes, which have these files open."""
    with contextlib.ExitStack() as files:
        fds = [files.enter_context(open(path)).fileno() for path in paths]
        crowd = subprocess.Popen([BUILD / "tests/speed/crowd", str(count - 1)], pass_fds=fds,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with crowd:
        assert crowd.stdout.readline()
        yield


@contextlib.contextmanager
def crowded(processes=10_000, holders=20):
    """A laptop with the real /proc, to which that many real processes are added."""
    machine = with_real_processes(laptop())
    node = machine.path(f"/dev/dri/{machine.integrated.render}")
    with crowd_holding(holders, node), crowd_holding(processes - holders, "/dev/null"), \
            running(machine) as daemon:
        assert until(lambda: len(daemon.call("who")["processes"]) == holders)
        yield daemon, node


@figure
def many_processes():
    with crowded() as (daemon, _):
        ours, true = stopwatch(daemon, "programs", 300, WHICHGPU, "who", "--", "/bin/true",
                               stderr=subprocess.DEVNULL)
        peak = process_status(daemon.pid, "VmHWM")
    report("who, 10,000 processes", f"{ours / 1000:.1f} ms", f"/bin/true {true / 1000:.1f} ms",
           "10 ms", ours <= 10_000)
    print(f"{'  peak memory, under umockdev':<31}{peak / 1000:.1f} MB")


@figure
def open_storm(seconds=20):
    with crowded() as (daemon, node):
        before, end, opens = processor_ms(daemon.pid), time.monotonic() + seconds, 0
        while time.monotonic() < end:
            os.close(os.open(node, os.O_RDONLY))
            opens += 1
        share = (processor_ms(daemon.pid) - before) / seconds / 10
    report("open storm, 10,000 processes", f"{share:.1f}% of a core",
           f"{opens / seconds:,.0f} opens a second", "20%", share <= 20)


@figure
def browser_opens(seconds=20):
    """A desktop of 300 processes, of which 25 draw windows; the browser is this process."""
    machine = with_real_processes(laptop())
    node = machine.path(f"/dev/dri/{machine.integrated.render}")

    def browse(seconds):
        for _ in range(20 * seconds):
            with open(node):
                time.sleep(0.0002)
            time.sleep(0.05)
    with crowd_holding(275, *["/dev/null"] * 30), crowd_holding(25, node), open(node), \
            running(machine) as daemon:
        browse(8)  # until the budget's burst is spent
        before = processor_ms(daemon.pid)
        wall_ms = milliseconds(lambda: browse(seconds))
        share = 100 * (processor_ms(daemon.pid) - before) / wall_ms
        assert len(daemon.call("who")["processes"]) == 26
    report("20 opens a second of the iGPU", f"{share:.2f}% of a core", "300 processes", "1%",
           share <= 1)


@figure
def new_holders():
    """Workers that inherit the files of eight cards, up to the first `who`."""
    machine = with_real_processes(server(8))
    nodes = [machine.path(f"/dev/nvidia{card.minor}") for card in machine.cards]

    def cost(count):
        before = processor_ms(daemon.pid)
        with crowd_holding(count, *nodes):
            listed = daemon.connect(validate=False).call("who")["processes"]
            spent = processor_ms(daemon.pid) - before
        assert len(listed) == 8 * count
        until(lambda: not daemon.call("who")["processes"])
        return spent
    with running(machine) as daemon:
        few, many = map(min, zip(*[(cost(100), cost(1000)) for _ in range(5)]))
    report("1,000 new holders of 8 cards", f"{many:.0f} ms, {many / few:.1f}×",
           f"a tenth: {few:.0f} ms", "12×", many <= 12 * few)


@figure
def waiting_jobs():
    machine = server(8)
    nvidia = Nvidia(machine, machine.chips)
    cards = {chip.uuid: card for chip, card in zip(machine.chips, machine.cards)}
    with running_bare(machine) as daemon, contextlib.ExitStack() as stack:
        def submit():
            job = stack.enter_context(launch(daemon, "--idle", "--wait", env={"LD_PRELOAD": None}))
            stack.callback(job.kill)
            return job

        def start(job):
            job.card = cards[read_line(job)]
            return job

        def next_start_ms(job):
            time.sleep(random.uniform(1, 2))
            nvidia.unlist(job.card, job.pid)
            elapsed = milliseconds(lambda: (job.kill(), holders.append(start(waiters.pop(0)))))
            nvidia.list(holders[-1].card, holders[-1].pid)
            return elapsed

        holders = [start(submit()) for _ in cards]
        for job in holders:
            nvidia.list(job.card, job.pid)
        waiters = [queued(submit()) for _ in range(300)]
        time.sleep(15)
        pids = [daemon.pid, nvidia.starts[-1], *(job.pid for job in waiters)]
        before = list(map(processor_ms, pids))
        time.sleep(30)
        shares = [(processor_ms(pid) - ms) / 300 for pid, ms in zip(pids, before)]
        report("300 waiting jobs, in all", f"{sum(shares):.2f}% of a core",
               f"daemon, sampler {sum(shares[:2]):.2f}%", "2%", sum(shares) <= 2)

        def outlive_claim(job):
            """Another process, which has no claim, takes over the card."""
            heir = stack.enter_context(subprocess.Popen(["sleep", "100"]))
            heir.card = job.card
            nvidia.list(heir.card, heir.pid)
            nvidia.unlist(job.card, job.pid)
            job.kill()
            return heir

        for name, prepare in ("next start", lambda job: job), ("after no claim", outlive_claim):
            times = [next_start_ms(prepare(holders.pop(0))) for _ in range(10)]
            report(f"  {name}, worst of 10", f"{max(times):.0f} ms",
                   f"median {statistics.median(times):.0f} ms", "200 ms", max(times) <= 200)


try:
    print(f"{'Figure':<31}{'Measured':<21}{'Beside':<26}Target")
    for name in sys.argv[1:] or FIGURES:
        FIGURES[name]()
finally:
    shutil.rmtree(ROOT, ignore_errors=True)  # keepers may still be removing claims
    shutil.rmtree(MACHINES)
