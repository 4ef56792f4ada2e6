"""Laptops whose card sleeps by itself, and wakes when anything touches it, whichgpu included.

Their time passes only inside `wait`, so they need no thread. Every touch is noted, with the name of
what made it, and that is the truth against which reasons are judged.
"""
import heapq
import json
import math
import os
import tempfile
import time
from dataclasses import dataclass

from .audit import Audit
from .daemon import _is_alive
from .files import replace
from .gpu import Process
from .machines import Laptop
from .waiting import TIMEOUT

TICK = 0.05
WHICHGPU = "whichgpu"
FIRMWARE = "firmware"
CONNECTOR = "HDMI-A-1"
SENSOR = "hwmon/hwmon5/temp1_input"
RUN_SECONDS = 0.05  # of a tool such as nvidia-smi, on a card that is awake
RESUME_SECONDS = 0.3  # for which the call that wakes the card blocks


@dataclass
class Client:
    """A program that has the card open."""
    name: str
    process: Process
    load: int = 0
    computes: bool = False
    engine_ns: int = 0


class SleepingLaptop(Laptop):
    """With `patient`, a brief program lasts until the daemon has seen it, however slow that is."""

    def __init__(self, root, idle_seconds=5, patient=False):
        super().__init__(root)
        self.idle_seconds, self.patient = idle_seconds, patient
        self.daemon = self._audit = None
        self.clients, self.holding = [], set()
        self.touched = {}  # when each cause last did, since the card woke
        self.may_sleep = True  # a test clears this while it asks about a brief wake
        self.wakes_by_whichgpu = 0
        self._timers, self._starters = [], {}
        self._ticked = time.monotonic()
        self.fit_card()
        self.open_window("gnome-shell")

    # The card

    @property
    def awake(self):
        return bool(self.touched)

    def touch(self, cause):
        if not self.awake:
            self.wakes_by_whichgpu += cause == WHICHGPU
            self.discrete.wake()
        self.touched[cause] = time.monotonic()

    def causes(self, since):
        """What has kept it awake at some moment from `since` on. whichgpu is never an excuse."""
        others = {cause: at for cause, at in self.touched.items() if cause != WHICHGPU}
        earliest = min(since - self.idle_seconds, max(others.values(), default=0))
        return {cause for cause, at in others.items() if at >= earliest}

    def _sleep(self):
        self.touched = {}
        self.discrete.sleep()

    def _is_due(self):
        return (self.awake and self.may_sleep
                and time.monotonic() > max(self.touched.values()) + self.idle_seconds)

    def _notice_whichgpu(self):
        if self._audit and (any(map(self.wakes_it, self._audit.take())) or self.driver_is_used()):
            self.touch(WHICHGPU)

    def _open(self, process, path, fdinfo=""):
        """The daemon is paused, so that no open of its own is taken for this one."""
        with self.at_once():
            self._notice_whichgpu()
            if process:
                process.open_file(path, fdinfo)
            else:
                self.path(path).read_bytes()
            if self._audit:
                self._audit.take()

    # Time

    def begin(self, daemon, interval="1s"):
        """Starts the daemon with the card awake, to fill its cache, and lets the card sleep."""
        self.daemon = daemon
        self.touch("boot")
        daemon.start("--interval", interval)
        daemon.call("who")
        self._audit = Audit(self, under=("dev", self.discrete.path))
        self.wait(lambda: not self.driver_is_used())
        self._sleep()
        self.wait_until_seen()
        self.first_seq = daemon.call("status")["seq"]
        return self

    def wait_until_seen(self):
        """Until the daemon knows the card's state. A refresh would also probe its drivers."""
        self.wait(lambda: self.daemon.gpu(self.discrete)["state"] ==
                  ("awake" if self.awake else "asleep"))

    def close(self):
        if self._audit:
            self._audit.__exit__()
        for files in self.open_nodes.values():
            for file in files:
                file.close()

    def after(self, seconds, action, *arguments):
        heapq.heappush(self._timers,
                       (time.monotonic() + seconds, next(self.numbers), action, arguments))

    @property
    def is_quiet(self):
        return not self._timers and not self.awake

    def _tick(self):
        now = time.monotonic()
        self.count_work(now - self._ticked)
        self._ticked = now
        for cause in self.holding:
            self.touch(cause)
        while self._timers and self._timers[0][0] <= now:
            _, _, action, arguments = heapq.heappop(self._timers)
            action(*arguments)
        self._notice_whichgpu()
        if self._is_due():
            with self.at_once():
                self._notice_whichgpu()
                if self._is_due():
                    self._sleep()

    def wait(self, condition, timeout=TIMEOUT):
        """Returns the first true value of condition()."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        while True:
            self._tick()
            if value := condition():
                return value
            assert time.monotonic() < deadline, f"waited in vain; touched by {set(self.touched)}"
            time.sleep(TICK)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end, math.inf)

    def ask(self, *arguments):
        """whichgpu's answer. The laptop's life goes on meanwhile."""
        with tempfile.TemporaryFile(dir=self.daemon.folder) as output:
            client = self.daemon.spawn("--json", *arguments, stdout=output, stderr=None)
            self.wait(lambda: client.poll() is not None)
            output.seek(0)
            return json.load(output)

    # What people and programs do

    def open_window(self, name, load=0, computes=False):
        with self.at_once():
            client = Client(name, self.start_process(name), computes=computes)
            self.clients.append(client)
            self.open_card(client)
            self.set_load(client, load)
        return client

    def set_load(self, client, load):
        client.load = load
        self.touch(client.name)
        (self.holding.add if load or client.computes else self.holding.discard)(client.name)
        self.show_clients()

    def quit(self, client):
        with self.at_once():
            self.touch(client.name)
            self.holding.discard(client.name)
            self.clients.remove(client)
            self.show_clients()
            client.process.exit()

    def run_tool(self, name, starter, paths=None):
        """`starter` runs a tool that opens the card, or these files, and ends."""
        seconds = RUN_SECONDS + (0 if self.awake else RESUME_SECONDS)
        with self.at_once():
            if starter not in self._starters:
                self._starters[starter] = self.start_process(starter)
            tool = self.start_process(name, parent=self._starters[starter])
            for path in paths or self.tool_files:
                self._open(tool, path)
            self.touch(name)
        if self.patient:
            self.daemon.call("who")
            self.touch(name)
        self.after(seconds, tool.exit)

    def plug_monitor(self, plugged=True):
        with self.at_once():
            (self.discrete.connect if plugged else self.discrete.disconnect)(CONNECTOR)
            (self.holding.add if plugged else self.holding.discard)(CONNECTOR)
            self.touch(CONNECTOR)

    def set_charger(self, source):
        self.set_power(source)

    # What a kind of card has to fill in

    def driver_is_used(self):
        return False

    def count_work(self, seconds):
        pass


class GeforceLaptop(SleepingLaptop):
    """An RTX 4060 in fine-grained mode. Any process that has started its libraries touches it."""
    tool, tool_files = "nvidia-smi", ["/dev/nvidiactl", "/dev/nvidia0"]

    def fit_card(self):
        self._log_size, self._driver_users = 0, set()
        self.write(f"/proc/driver/nvidia/gpus/{self.discrete.id}/power",
                   "Runtime D3 status:          Enabled (fine-grained)")
        self.write("/proc/driver/nvidia/params", "DynamicPowerManagement: 3")
        self.install_libraries()

    def wakes_it(self, path):
        return path.startswith("/dev/nvidia") or path.endswith((self.discrete.render, "/config"))

    def driver_is_used(self):
        new = set()
        if os.path.getsize(self.root / "vendors/log") != self._log_size:
            self._log_size = os.path.getsize(self.root / "vendors/log")
            new = {entry.pid for entry in self.vendors.log(event="init")} - self._driver_users
            self._driver_users |= new
        return bool(new) or any(map(_is_alive, self._driver_users))

    def open_card(self, client):
        extra = "/dev/nvidia-uvm" if client.computes else f"/dev/dri/{self.discrete.render}"
        for path in *self.tool_files, extra:
            self._open(client.process, path)

    def show_clients(self):
        """A Vulkan program is on both of NVML's lists, and a CUDA program on one."""
        def listed(clients):
            return [dict(pid=each.process.pid, utilization_percent=each.load,
                         memory_bytes=2 << 30 if each.load else 18 << 20) for each in clients]
        everyone = listed(self.clients)
        self.vendors.nvml([self.chip.with_nvml(
            processes=everyone,
            graphics_processes=listed(each for each in self.clients if not each.computes),
            utilization_percent=min(100, sum(each.load for each in self.clients)),
            memory_used_bytes=sum(each["memory_bytes"] for each in everyone))])

    def set_charger(self, source):
        with self.at_once():
            self.set_power(source)
            self.touch(FIRMWARE)


class RadeonLaptop(SleepingLaptop):
    """An RX 7600S under Linux 6.12, where reading a sensor wakes it."""
    tool, tool_files = "radeontop", ["/dev/dri/renderD129"]
    sensors = {"gpu_busy_percent": 0, SENSOR: 41000, "hwmon/hwmon5/power1_average": 9000000}

    def fit_card(self):
        self.discrete.remove()
        self.discrete = self.add_gpu("0000:01:00.0", "1002:7480", "amdgpu", files=self.sensors,
                                     behind=["0000:00:01.0"], ports=[CONNECTOR])
        self.discrete.sleep()

    def wakes_it(self, path):
        return path.endswith((*self.sensors, self.discrete.render, "/config"))

    def open_card(self, client):
        self._open(client.process, self.tool_files[0], self._fdinfo(client))

    def show_clients(self):
        self.discrete.set("gpu_busy_percent", min(100, sum(each.load for each in self.clients)))

    def count_work(self, seconds):
        for client in self.clients:
            if client.load:
                client.engine_ns += int(seconds * client.load * 1e7)
                replace(client.process.path / "fdinfo/3", self._fdinfo(client))

    def _fdinfo(self, client):
        engine = f"drm-engine-gfx:\t{client.engine_ns} ns\n" if client.engine_ns else ""
        return (f"drm-driver:\tamdgpu\ndrm-pdev:\t{self.discrete.id}\n"
                f"drm-client-id:\t{client.process.pid}\ndrm-memory-vram:\t4096 KiB\n{engine}")

    def read_sensor(self, name, starter):
        """The read that wakes the card blocks. Any other is over before anyone can look."""
        path = f"/{self.discrete.path.relative_to(self.root)}/{SENSOR}"
        if self.awake:
            self._open(None, path)
            self.touch(name)
        else:
            self.run_tool(name, starter, [path])
