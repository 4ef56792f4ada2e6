"""The Mac that tests/darwin/fakes simulates: its registry, settings and processes.

Changes take effect at the end of a `with mac.change():` block, with the notifications that macOS
would send for them.
"""
import contextlib
import itertools
import json
import os

from fakes.vendors import Vendors
from harness import BUILD, host, replace

SETTINGS_KEY = "State:/IOKit/PowerManagement/CurrentSettings"


def word(number, size=4):
    return number.to_bytes(size, "little")


def edid(name):
    """A block whose second descriptor is the monitor's name."""
    descriptor = b"\0\0\0\xfc\0" + (name + b"\n").ljust(13)[:13]
    return (b"\0" + b"\xff" * 6).ljust(72, b"\0") + descriptor.ljust(56, b"\0")


class Entry(dict):
    """A registry entry, as a dictionary of its properties."""
    _ids = itertools.count(0x100000100)

    def __init__(self, name, classes, properties=()):
        super().__init__(properties)
        self.id, self.name, self.classes, self.children = next(self._ids), name, classes, []
        self.only_whole = []  # the properties that cannot be read alone

    def add(self, name, *classes, properties=()):
        self.children.append(Entry(name, classes, properties))
        return self.children[-1]

    def remove(self, child):
        self.children = [each for each in self.children if each is not child]

    def flatten(self, parent=None):
        yield dict(id=self.id, parent=parent, name=self.name, classes=self.classes, properties=self,
                   only_whole=self.only_whole)
        for child in self.children:
            yield from child.flatten(self.id)


class Gpu:
    """A PCI GPU: its device, its driver's accelerator, and a framebuffer for displays."""

    def __init__(self, parent, name, address, model, pci_id, driver, memory=()):
        bus, device, function = address
        vendor_id, device_id = (int(part, 16) for part in pci_id.split(":"))
        self.id = f"0000:{bus:02x}:{device:02x}.{function}"
        self.device = parent.add(name, "IOPCIDevice", properties={
            "IOName": "display", "pcidebug": f"{bus}:{device}:{function}",
            "model": model.encode() + b"\0", "vendor-id": word(vendor_id),
            "device-id": word(device_id), **dict(memory)})
        self.framebuffer = self.device.add("port").add("framebuffer", "IOFramebuffer")
        self.accelerator = self.device.add("accelerator", "IOAccelerator", properties={
            "CFBundleIdentifier": driver, "IOSourceVersion": "0.0.0.0.0"})

    def connect(self, name=b"Color LCD", builtin=True):
        return self.framebuffer.add("display0", "IODisplayConnect").add(
            "AppleDisplay", "IODisplay", properties={
                "IODisplayEDID": edid(name), "IOPowerManagement": {"CurrentPowerState": 3},
                "IODisplayConnectFlags": word(0x4984 if builtin else 0x4184)})

    def disconnect_all(self):
        self.framebuffer.children.clear()

    def power(self, on):
        self.accelerator["AGCInfo"] = {"poweredOffByAGC": not on}


class Mac:
    def __init__(self, folder):
        self.folder = folder
        self.root = Entry("Root", [])
        self.pci = self.root.add("PCI0")
        self.pci.add("XHC1", "IOPCIDevice", properties={"IOName": "pci8086,a36d"})
        self.power_source, self.build = "AC Power", "18G84"
        self.awake_ms, self.slept_ms = 60_000, 0  # its clocks move only when a test moves them
        self.settings = {"GPUSwitch": 2}
        self.processes, self.failing, self.launchd_sockets = [], [], None
        self.watchers = []
        self.vendors = Vendors(folder / "vendors", BUILD)
        self.env = {**host.isolate(folder), "FAKE_MAC": folder, "DYLD_LIBRARY_PATH": folder,
                    "DYLD_FRAMEWORK_PATH": folder}

        (folder / "T").mkdir(mode=0o700)
        (folder / "reads").touch()
        os.mkfifo(folder / "notifications")
        self._fifo = os.open(folder / "notifications", os.O_RDWR)
        self.opencl([])
        self.assemble()
        self._write()

    def assemble(self):
        """Each model adds its own parts."""

    def close(self):
        os.close(self._fifo)

    def bridge(self, **properties):
        return self.pci.add("bridge", "IOPCIDevice", properties={
            "IOName": "pci-bridge", **properties})

    def launch(self, name, uid=501, **facts):
        pid = 5_000_000 + len(self.processes)  # above any real one
        path = f"/Applications/{name}.app/Contents/MacOS/{name}"
        self.processes.append({"pid": pid, "uid": uid, "name": name, "path": path, **facts})
        return pid

    def cuda(self, chips):
        self._install("libcuda.dylib", self.vendors.cuda(chips, version="2.3"))

    def opencl(self, chips):
        self._install("OpenCL.framework/OpenCL",
                      self.vendors.opencl("apple", chips, platform="Apple"))

    def _install(self, name, library):
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(library)

    def sampled(self):
        """The names of the entries whose statistics have been read."""
        return set((self.folder / "reads").read_text().splitlines())

    @contextlib.contextmanager
    def change(self):
        before = self._notifiable()
        yield
        self._write()
        after = self._notifiable()
        lines = {notification for notification, _ in after - before}
        lines |= {line.replace("FirstMatch", "Terminate") for line, _ in before - after
                  if "FirstMatch" in line}
        os.write(self._fifo, "".join(f"{line}\n" for line in sorted(lines)).encode())

    def _notifiable(self):
        """Facts, each with the notification that announces it."""
        return {("com.apple.system.powersources.source", self.power_source),
                ("com.apple.system.powermanagement.prefschange", str(self.settings)),
                ("com.apple.powermanagement.systempowerstate", self.slept_ms),
                *((f"IOServiceFirstMatch {name}", entry["id"])
                  for entry in self.root.flatten() for name in entry["classes"])}

    def _write(self):
        replace(self.folder / "mac.json", json.dumps({
            "entries": list(self.root.flatten()), "power_source": self.power_source,
            "store": {SETTINGS_KEY: self.settings}, "build": self.build, "slept_ms": self.slept_ms,
            "awake_ms": self.awake_ms, "memory_bytes": 16 << 30,
            "pages": {"vm.page_free_count": 1 << 30, "vm.page_pageable_external_count": 4 << 30},
            "processes": self.processes, "failing": self.failing,
            "launchd_sockets": self.launchd_sockets, "logged": ["PerformanceStatistics"],
        }, default=lambda data: {"data": list(data)}))
