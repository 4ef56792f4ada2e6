"""A fake Linux machine: a folder that programs see in place of the host's files."""
import contextlib
import fnmatch
import itertools
import os
import signal
import socket
import uuid
from pathlib import Path

from fakes.vendors import Vendors

from . import host
from .files import BUILD, link, replace
from .gpu import Gpu, Process
from .waiting import TIMEOUT, until

FIRST_PID_NAMESPACE = 4026531836
FOLDERS = ["/sys/bus/pci/devices", "/sys/class/drm", "/sys/class/power_supply", "/dev/dri",
           "/proc/driver/nvidia/gpus"]


class Machine:
    def __init__(self, root):
        self.root = root
        self.gpus = {}
        self.vendors = Vendors(root / "vendors", BUILD)
        self.env = {**host.isolate(root), **self.vendors.environment,
                    "PATH": f"{root}/bin:{os.environ['PATH']}"}
        self.env["LD_PRELOAD"] += ":libumockdev-preload.so.0"
        self.sends_uevents = True  # a container gets none
        self.watchers = []  # the daemon processes that look at it
        self.numbers = itertools.count(5_000_000)  # above every real pid
        self.open_nodes = {}  # by pid: the files that this process keeps open for a fake one
        self._held_uevents = None
        for folder in FOLDERS:
            self.path(folder).mkdir(parents=True)
        self.start_process("init", uid=0, pid=1)
        self.set_pid_namespace(FIRST_PID_NAMESPACE)
        self.set_installed_module(None)
        self.write("/proc/sys/kernel/osrelease", "6.1.0-18-amd64")
        self.boot()
        self.mount_proc("rw,nosuid")
        self.write("/proc/1/cgroup", "0::/init.scope")

    def path(self, name):
        """Where a file of the fake machine, such as /dev/kfd, really is."""
        return self.root / name.lstrip("/")

    def write(self, name, value):
        replace(f"{self.root}/{name.lstrip('/')}", f"{value}\n")

    def add_gpu(self, id, ids, driver=None, version=None, *, pci_class="0300", behind=(),
                boot=False, displays=(), ports=(), files=None, drm=None):
        """
        Plugs in a PCI device, as in add_gpu("0000:01:00.0", "10de:2330", "nvidia", "580.65").
        `behind` lists the bridges above it, `displays` its lit connectors, `ports` its empty
        ones, and `files` further sysfs files.
        """
        path = self.path(f"/sys/devices/pci{id.split(':')[0]}:00")
        for bridge in behind:
            path /= bridge
            if not path.exists():
                vendor = "1022" if bridge.endswith(":00:08.1") else "8086"
                self._add_pci(Gpu(self, bridge, path, "pci"), f"{vendor}:1901", "0604")
                replace(path / "power/control", "auto\n")
        gpu = self.gpus[id] = Gpu(self, id, path / id, "pci")
        with self.at_once():
            self._add_pci(gpu, ids, pci_class)
            if pci_class == "0300":
                gpu.set("boot_vga", int(boot))
            for name, value in (files or {}).items():
                gpu.set(name, value)
            gpu.connectors += ports
            if driver:
                gpu.bind(driver, version, drm)
            for name in displays:
                gpu.connect(name)
        return gpu

    def add_platform_gpu(self, name, driver, *, render, displays=(), parent="platform",
                         bus="platform"):
        """Adds a DRM device that is not on PCI. `parent` is a folder under /sys/devices."""
        gpu = self.gpus[name] = Gpu(self, name, self.path("/sys/devices") / parent / name, bus)
        with self.at_once():
            self._register(gpu)
            gpu.bind(driver, drm=True, render=render)
            for display in displays:
                gpu.connect(display)
        return gpu

    def add_soc_device(self, name, driver, *compatibles, render=None, displays=()):
        """Adds a device of the device tree. It has a DRM node only if `render` is given."""
        device = self.gpus[name] = Gpu(self, name, self.path(f"/sys/devices/platform/{name}"),
                                       "platform")
        with self.at_once():
            device.set("modalias", "C".join([f"of:N{name.split('.')[-1]}T(null)", *compatibles]))
            self._register(device)
            if driver:
                device.bind(driver, drm=render is not None, render=render)
            for display in displays:
                device.connect(display)
        return device

    def set_supply(self, name, **files):
        folder = self.path(f"/sys/devices/platform/power_supply/{name}")
        with self.at_once():
            for file, value in files.items():
                replace(folder / file, f"{value}\n")
            if not (entry := self.path(f"/sys/class/power_supply/{name}")).is_symlink():
                link(entry, folder)
            self.uevent("change", folder, "power_supply")

    def set_power(self, source):
        """Makes it a machine with a battery, running on "ac" or "battery"."""
        with self.at_once():
            self.set_supply("BAT0", type="Battery")
            self.set_supply("AC", type="Mains", online=int(source == "ac"))

    def set_profile(self, profile):
        self.write("/sys/firmware/acpi/platform_profile", profile)

    def install_nvidia_libraries(self, chips):
        self.vendors.cuda(chips)
        self.vendors.nvml(chips)
        self.vendors.opencl("nvidia", chips, version="OpenCL 3.0 CUDA")

    def mount_proc(self, options, pids=("self", 1)):
        for pid in pids:
            self.write(f"/proc/{pid}/mounts",
                       f"/dev/vda / ext4 rw 0 0\nproc /proc proc {options} 0 0")

    def boot(self):
        """To a daemon that starts afterwards, the machine has been restarted."""
        self.write("/proc/sys/kernel/random/boot_id", str(uuid.uuid4()))

    def set_installed_module(self, version):
        """The version that modinfo finds in NVIDIA's kernel module on disk."""
        self.install_program("modinfo", f"echo {version}" if version else "exit 1")

    def install_program(self, name, script=""):
        self.write(f"/bin/{name}", f"#!/bin/sh\n{script}")
        self.path(f"/bin/{name}").chmod(0o755)

    def set_pid_namespace(self, inode):
        """Any but the first is a container's."""
        namespace = self.path(f"/proc/self/ns/pid:[{inode}]")
        replace(namespace, "")
        self.path("/proc/self/ns/pid").unlink(missing_ok=True)
        link(self.path("/proc/self/ns/pid"), namespace)

    def start_process(self, name, *, command=None, uid=None, pid=None, parent=None):
        uid = os.getuid() if uid is None else uid
        return Process(self, pid or next(self.numbers), name, command, uid, parent)

    def uevent(self, action="change", path=None, subsystem="drm", **properties):
        """Sends a uevent in the kernel's format to every program that listens."""
        if not self.sends_uevents:
            return
        devpath = f"/{path.relative_to(self.path('/sys'))}" if path else "/devices/virtual/drm/x"
        message = (f"{action}@{devpath}\0ACTION={action}\0DEVPATH={devpath}\0"
                   f"SUBSYSTEM={subsystem}\0SEQNUM={next(self.numbers)}\0"
                   + "".join(f"{key}={value}\0" for key, value in properties.items())).encode()
        if self._held_uevents is None:
            self._send(message)
        else:
            self._held_uevents.append(message)

    @contextlib.contextmanager
    def at_once(self):
        """Makes several changes one: daemons are paused meanwhile, and uevents come after."""
        if self._held_uevents is not None:
            yield
            return
        self._held_uevents = []
        running = [watcher for watcher in self.watchers if _is_running(watcher)]
        for watcher in running:
            watcher.send_signal(signal.SIGSTOP)
            until(lambda: not _is_running(watcher))
        try:
            yield
        finally:
            for watcher in running:
                watcher.send_signal(signal.SIGCONT)
            messages, self._held_uevents = self._held_uevents, None
        for message in messages:
            self._send(message)

    def _send(self, message):
        for listener in fnmatch.filter(os.listdir(self.root), "event*"):
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(TIMEOUT)
                with contextlib.suppress(ConnectionError, FileNotFoundError):
                    sender.connect(f"{self.root}/{listener}")
                    sender.send(message)

    def _register(self, device):
        link(device.path / "subsystem", self.path(f"/sys/bus/{device.bus}"))
        link(self.path(f"/sys/bus/{device.bus}/devices/{device.id}"), device.path)
        device.announce("add")

    def _add_pci(self, device, ids, pci_class):
        vendor_id, device_id = ids.split(":")
        device.set("vendor", f"0x{vendor_id}")
        device.set("device", f"0x{device_id}")
        device.set("class", f"0x{pci_class}00")
        device.keep_awake()
        self._register(device)


def _is_running(process):
    """Whether any of its threads is neither stopped nor dead."""
    if process.poll() is not None:
        return False
    for thread in Path(f"/proc/{process.pid}/task").glob("*"):
        with contextlib.suppress(OSError):
            if (thread / "stat").read_text().rpartition(") ")[2][0] not in "TtZX":
                return True
    return False
