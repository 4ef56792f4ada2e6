"""One graphics device of a fake machine, laid out as the kernel does."""
import itertools
import shutil

from .files import link, replace

DRM_DRIVERS = {"amdgpu", "radeon", "i915", "xe", "nouveau", "nvidia", "ast", "mgag200"}
NO_RENDER_NODE = {"ast", "mgag200"}


class Gpu:
    def __init__(self, machine, id, path, bus):
        self.machine, self.id, self.path, self.bus = machine, id, path, bus
        self.driver = self.card = self.render = self.minor = None
        self.connectors = []
        self.awake_ms, self.asleep_ms = 1000, 0

    def set(self, name, value):
        """Writes one of its sysfs files, such as power/control."""
        replace(f"{self.path}/{name}", f"{value}\n")

    def announce(self, action):
        self.machine.uevent(action, self.path, self.bus)

    def bind(self, driver, version=None, drm=None, render=None):
        """Binds a driver. Unless told, it makes the DRM nodes that the real one does."""
        machine = self.machine
        with machine.at_once():
            self.driver = driver
            if version:
                machine.write(f"/sys/module/{driver}/version", version)
            folder = machine.path(f"/sys/bus/{self.bus}/drivers/{driver}")
            if not folder.exists():
                link(folder / "module", machine.path(f"/sys/module/{driver}"))
            link(self.path / "driver", folder)
            if driver == "nvidia":
                self._add_nvidia_node()
            if driver in DRM_DRIVERS if drm is None else drm:
                self._add_drm_nodes(driver not in NO_RENDER_NODE if render is None else render)
            self.announce("bind")

    def unbind(self):
        machine = self.machine
        with machine.at_once():
            for node in filter(None, [self.card, self.render]):
                machine.path(f"/dev/dri/{node}").unlink()
                for entry in [node, *(f"{node}-{name}" for name in self.connectors)]:
                    machine.path(f"/sys/class/drm/{entry}").unlink(missing_ok=True)
            shutil.rmtree(self.path / "drm", ignore_errors=True)
            if self.minor is not None:
                machine.path(f"/dev/nvidia{self.minor}").unlink()
                shutil.rmtree(machine.path(f"/proc/driver/nvidia/gpus/{self.id}"))
            (self.path / "driver").unlink()
            self.driver = self.card = self.render = self.minor = None
            self.announce("unbind")

    def remove(self):
        with self.machine.at_once():
            if self.driver:
                self.unbind()
            self.machine.path(f"/sys/bus/{self.bus}/devices/{self.path.name}").unlink()
            shutil.rmtree(self.path)
            del self.machine.gpus[self.id]
            self.announce("remove")

    def add_function(self, number, pci_class, driver=None):
        """Adds another PCI function of its card, such as 1 for the audio. It is awake."""
        function = self.machine.add_gpu(f"{self.id[:-1]}{number}", "10de:22be", driver,
                                        pci_class=pci_class, behind=[self.path.parent.name])
        function.wake()
        return function

    def connect(self, name, lit=True):
        """Plugs a display into a connector such as eDP-1 or DP-1, which is added if need be."""
        self._set_connector(name, True, lit)
        self.machine.uevent("change", self.path / "drm" / self.card, "drm")

    def disconnect(self, name):
        self._set_connector(name, False, False)
        self.machine.uevent("change", self.path / "drm" / self.card, "drm")

    def light(self, name, lit=True):
        """Turns a connected display on or off. The kernel sends no event."""
        self._set_connector(name, True, lit)

    def sleep(self):
        self.asleep_ms += 1000
        self._set_power("auto", "suspended", "D3cold")

    def wake(self):
        self.awake_ms += 1000
        self._set_power("auto", "active", "D0")

    def wake_briefly(self):
        """Wakes and goes back to sleep between two scans."""
        self.awake_ms += 100
        self.set("power/runtime_active_time", self.awake_ms)

    def keep_awake(self):
        """Forbids runtime power management, as on most desktops and servers."""
        self._set_power("on", "active", "D0")

    def hold(self, name, memory_bytes=None, **process):
        """Starts a process that holds this GPU. Returns it."""
        with self.machine.at_once():
            holder = self.machine.start_process(name, **process)
            holder.open(self, memory_bytes)
        return holder

    def _set_power(self, control, status, state):
        with self.machine.at_once():
            self.set("power/control", control)
            self.set("power/runtime_active_time", self.awake_ms)
            self.set("power/runtime_suspended_time", self.asleep_ms)
            self.set("power_state", state)
            self.set("power/runtime_status", status)

    def _set_connector(self, name, connected, lit):
        folder = f"drm/{self.card}/{self.card}-{name}"
        with self.machine.at_once():
            self.set(f"{folder}/enabled", "enabled" if lit else "disabled")
            self.set(f"{folder}/dpms", "On" if lit else "Off")
            self.set(f"{folder}/status", "connected" if connected else "disconnected")
            entry = self.machine.path(f"/sys/class/drm/{self.card}-{name}")
            if not entry.is_symlink():
                link(entry, self.path / folder)
            if name not in self.connectors:
                self.connectors.append(name)

    def _free_number(self, pattern, first):
        return next(number for number in itertools.count(first)
                    if not self.machine.path(pattern.format(number)).exists())

    def _add_drm_node(self, prefix, first):
        minor = self._free_number(f"/dev/dri/{prefix}{{}}", first)
        node = f"{prefix}{minor}"
        self.set(f"drm/{node}/dev", f"226:{minor}")
        link(self.path / "drm" / node / "device", self.path)
        link(self.machine.path(f"/sys/class/drm/{node}"), self.path / "drm" / node)
        self.machine.write(f"/dev/dri/{node}", "")
        return node

    def _add_drm_nodes(self, render):
        self.card = self._add_drm_node("card", 0)
        self.render = self._add_drm_node("renderD", 128) if render else None
        for name in self.connectors:
            self._set_connector(name, False, False)

    def _add_nvidia_node(self):
        self.minor = self._free_number("/dev/nvidia{}", 0)
        self.machine.write(f"/dev/nvidia{self.minor}", "")
        for name in "/dev/nvidiactl", "/dev/nvidia-uvm":
            if not self.machine.path(name).exists():
                self.machine.write(name, "")
        self.machine.write(f"/proc/driver/nvidia/gpus/{self.id}/information",
                           f"Bus Location: \t {self.id}\nDevice Minor: \t {self.minor}")


class Process:
    """An entry in the fake machine's /proc."""

    def __init__(self, machine, pid, name, command, uid, parent=None):
        self.machine, self.pid = machine, pid
        self.path = machine.path(f"/proc/{pid}")
        self._descriptors = itertools.count(3)
        self._open_nodes = machine.open_nodes[pid] = []
        name = name if isinstance(name, bytes) else name.encode()
        words = [word.encode() for word in command] if command else [name]
        replace(self.path / "comm", name[:15] + b"\n")
        replace(self.path / "cmdline", b"".join(word + b"\0" for word in words))
        replace(self.path / "status", f"Pid:\t{pid}\nPPid:\t{parent.pid if parent else 1}\n"
                                      f"Uid:\t{uid}\t{uid}\t{uid}\t{uid}\n")
        (self.path / "fd").mkdir()

    def open_file(self, target, fdinfo=""):
        descriptor = next(self._descriptors)
        replace(self.path / f"fdinfo/{descriptor}", f"pos:\t0\nflags:\t02100002\n{fdinfo}")
        node = self.machine.path(str(target))
        with self.machine.at_once():
            (self.path / f"fd/{descriptor}").symlink_to(target)
            if node.is_file():  # so that inotify announces the open, and later the close
                self._open_nodes.append(open(node, "rb"))

    def open(self, gpu, memory_bytes=None, client=None):
        """Opens the GPU's device file. Descriptors with the same client are duplicates."""
        if gpu.driver == "nvidia":
            self.open_file("/dev/nvidiactl")
            self.open_file(f"/dev/nvidia{gpu.minor}")
            return
        fdinfo = (f"drm-driver:\t{gpu.driver}\ndrm-pdev:\t{gpu.id}\n"
                  f"drm-client-id:\t{client or next(self.machine.numbers)}\n")
        if memory_bytes is not None:
            fdinfo += f"drm-resident-vram:\t{memory_bytes // 1024} KiB\n"
        self.open_file(f"/dev/dri/{gpu.render or gpu.card}", fdinfo)

    def exit(self):
        with self.machine.at_once():
            shutil.rmtree(self.path)
            for node in self._open_nodes:
                node.close()
