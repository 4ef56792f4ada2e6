"""The Macs that the scenarios run on."""
from dataclasses import replace

from fakes.vendors import CORE_2_DUO, GEFORCE_9400M, GEFORCE_9600M_GT, GT_120, GTX_285, Chip

from .mac import Gpu, Mac, word

NVIDIA, AMD, INTEL = "com.apple.GeForce", "com.apple.kext.AMDRadeonX4000", "com.apple.IntelGraphics"


def for_opencl(*chips):
    """Apple's OpenCL does not tell a device's address."""
    return [replace(chip, pci=None) for chip in chips]


def radeon(name, units, mhz):
    """As Apple's OpenCL describes one: with a vendor id of its own, and the clock of the moment."""
    return Chip(f"{name} Compute Engine", opencl=dict(
        type="gpu", vendor="AMD", vendor_id="1021c00", compute_units=units, clock_mhz=mhz))


UHD_630 = Chip("Intel(R) UHD Graphics 630", opencl=dict(
    type="gpu", vendor="Intel Inc.", vendor_id="1024500", compute_units=24, clock_mhz=1150))


class MacBookPro2008(Mac):
    """Energy Saver chooses the GPU, and the choice takes effect at logout."""

    def assemble(self):
        self.discrete = Gpu(self.bridge(), "GFX0", (2, 0, 0), "NVIDIA GeForce 9600M GT",
                            "10de:0647", NVIDIA, {"VRAM,totalsize": word(512 << 20)})
        self.integrated = Gpu(self.bridge(), "IGPU", (3, 0, 0), "NVIDIA GeForce 9400M",
                              "10de:0863", NVIDIA, {"VRAM,totalsize": word(256 << 20)})
        self.settings["GPUSwitch"] = 0
        self.log_out()

    def log_out(self):
        fast = self.settings["GPUSwitch"] == 1
        self.integrated.disconnect_all()
        self.discrete.disconnect_all()
        (self.discrete if fast else self.integrated).connect()
        chips = [GEFORCE_9600M_GT, GEFORCE_9400M] if fast else [GEFORCE_9400M]
        self.cuda(chips)
        self.opencl(for_opencl(*chips, CORE_2_DUO))


class MacBookPro2018(Mac):
    """A mux moves the display whenever something needs the Radeon."""

    def assemble(self):
        self.discrete = Gpu(self.bridge(), "GFX0", (1, 0, 0), "Radeon Pro 560X", "1002:67ef", AMD,
                            {"VRAM,totalMB": 4096})
        self.integrated = Gpu(self.pci, "IGPU", (0, 2, 0), "Intel UHD Graphics 630", "8086:3e9b",
                              INTEL)
        self.integrated.accelerator["VRAM,totalMB"] = 1536
        self.integrated.power(True)
        self.mux = self.root.add("AppleMuxControl", "AppleMuxControl", properties={
            "task-list": [], "ExternalDisplayPresent": b"\0", "RunTime-Integrated": word(44_967),
            "ActivePolicy": word(1)})
        self.mux.only_whole = ["task-list"]
        self.settings["LowPowerMode"] = 0
        self.switch_to(self.integrated)

    def switch_to(self, gpu):
        self.integrated.disconnect_all()
        self.discrete.disconnect_all()
        self.panel = gpu.connect()
        self.mux["ActiveGPU"] = gpu.device.name
        self.discrete.power(gpu is self.discrete)

    def launch_demanding(self, name, **facts):
        self.mux["task-list"].append(self.launch(name, **facts))
        self.switch_to(self.discrete)
        return self.mux["task-list"][-1]

    def add_client(self, gpu, pid, nanoseconds=0):
        """One connection of a process to a GPU's driver, as from macOS 10.15."""
        return gpu.accelerator.add("AccelCommandQueue", properties={
            "IOUserClientCreator": f"pid {pid}, x", "accumulatedGPUTime": nanoseconds})

    def plug_in_gpu(self):
        self.thunderbolt = self.bridge(IOPCITunnelled=True)
        return Gpu(self.thunderbolt.add("bridge", "IOPCIDevice"), "display", (196, 0, 0),
                   "Radeon RX 580", "1002:67df", AMD, {"VRAM,totalMB": 8192})


class MacBookPro2012Stuck(Mac):
    """On its GeForce since it started, with no task and no monitor: switching is off at the mux."""

    def assemble(self):
        self.discrete = Gpu(self.bridge(), "GFX0", (1, 0, 0), "NVIDIA GeForce GT 650M", "10de:0fd5",
                            NVIDIA, {"VRAM,totalMB": word(512)})
        self.integrated = Gpu(self.pci, "IGPU", (0, 2, 0), "Intel HD Graphics 4000", "8086:0166",
                              INTEL)
        self.mux = self.root.add("AppleMuxControl", "AppleMuxControl", properties={
            "task-list": [], "ExternalDisplayPresent": b"\0", "RunTime-Integrated": word(0),
            "ActivePolicy": word(0)})
        self.discrete.connect()


class IMac2019(Mac):
    """Its Intel GPU has a driver but no framebuffer, and is not in OpenCL."""

    def assemble(self):
        self.discrete = Gpu(self.bridge(), "GFX0", (1, 0, 0), "Radeon Pro 570X", "1002:67df", AMD)
        self.integrated = Gpu(self.pci, "IGPU", (0, 2, 0), "Intel HD Graphics CFL", "8086:3e92",
                              INTEL)
        self.integrated.framebuffer.classes = ["AppleIntelFramebufferController"]
        self.discrete.connect()
        self.opencl([radeon("ATI Radeon Pro 570X", 28, 300), CORE_2_DUO])


class MacPro2013(Mac):
    """Twin cards, which OpenCL describes alike but for their clocks."""

    CHIPS = [radeon("ATI Radeon HD - FirePro D700", 32, mhz) for mhz in (850, 150)]

    def assemble(self):
        self.cards = [Gpu(self.bridge(), name, (bus, 0, 0), "AMD FirePro D700", "1002:6798", AMD,
                          {"VRAM,totalMB": 6144}) for name, bus in (("GFX1", 2), ("GFX2", 6))]
        self.cards[1].connect(b"Cinema HD", builtin=False)
        self.opencl(self.CHIPS)


class MacBookPro2012(Mac):
    """One GPU, an HD 4000, for which its system has no OpenCL driver."""

    def assemble(self):
        self.gpu = Gpu(self.pci, "IGPU", (0, 2, 0), "Intel HD Graphics 4000", "8086:0166", INTEL)
        self.gpu.connect()
        self.opencl([CORE_2_DUO])


class MacPro(Mac):
    """A small card for the display and a big one for work, both named after their slots."""

    def assemble(self):
        self.small = Gpu(self.bridge(), "PXS1", (5, 0, 0), "NVIDIA GeForce GT 120", "10de:0655",
                         NVIDIA, {"VRAM,totalMB": word(512)})
        self.big = Gpu(self.bridge(), "PXS1", (4, 0, 0), "NVIDIA GeForce GTX 285", "10de:05e3",
                       NVIDIA, {"VRAM,totalsize": word(1 << 30, 8)})
        self.small.connect(b"Cinema HD", builtin=False)
        self.small.framebuffer["AAPL,boot-display"] = True
        self.cuda([replace(GTX_285, pci=self.big.id), replace(GT_120, pci=self.small.id)])


class M1(Mac):
    """Its "Device Utilization %" is 0 whatever the load, as when another program reads it."""

    def assemble(self):
        self.accelerator = self.root.add("AGXAcceleratorG13G", "IOAccelerator", properties={
            "CFBundleIdentifier": "com.apple.AGXG13G", "IOSourceVersion": "173.13",
            "model": "Apple M1", "vendor-id": word(0x106b), "AGCInfo": {"fBusyCount": 0},
            "gpu-core-count": 8, "PerformanceStatistics": {
                "Device Utilization %": 0, "In use system memory": 649_658_368,
                "Alloc system memory": 11_101_880_320}})
        lit = {"IOPowerManagement": {"CurrentPowerState": 1}}
        self.panel = self.root.add("AppleCLCD2", "IOMobileFramebuffer", properties={
            "DisplayAttributes": {"ProductAttributes": {}}, **lit})
        self.port = self.root.add("AppleCLCD2", "IOMobileFramebuffer", properties={
            "external": True, **lit})
        self.settings = {"LowPowerMode": 0}

    def connect(self, name):
        self.port["DisplayAttributes"] = {"ProductAttributes": {"ProductName": name}}
        self.root.add("DCPAVServiceProxy", "DCPAVServiceProxy")

    def add_client(self, pid, nanoseconds=0):
        """One connection of a process to the GPU's driver."""
        usage = [{"API": "Metal", "accumulatedGPUTime": nanoseconds}] if nanoseconds else []
        return self.accelerator.add("AGXDeviceUserClient", properties={
            "IOUserClientCreator": f"pid {pid}, x", "API": "Metal", "AppUsage": usage})

    def work(self, ms, *shares):
        """Lets time pass, in which each (client, percent) keeps the GPU busy for that share."""
        with self.change():
            self.awake_ms += ms
            for client, percent in shares:
                client["AppUsage"][0]["accumulatedGPUTime"] += ms * percent * 10_000
