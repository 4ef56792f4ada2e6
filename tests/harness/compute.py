"""A machine put together card by card, for the tests of pick, run, env and split."""
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fakes.vendors import H100, Chip

from .files import WHICHGPU

GIB = 1 << 30
LOADERS = sys.executable, "-IS", Path(__file__).with_name("loaders.py")


def _opencl_only(name, pci, vendor, **facts):
    return Chip(name, pci, opencl=dict(type="gpu", vendor=vendor, available=True, **facts))


IRIS = _opencl_only("Intel(R) Iris(R) Xe Graphics", "0000:00:02.0", "Intel(R) Corporation",
                    compute_units=96, clock_mhz=1300, memory_bytes=12 * GIB)
RADEON = _opencl_only("gfx1031", "0000:03:00.0", "Advanced Micro Devices, Inc.", compute_units=20,
                      clock_mhz=2500, memory_bytes=12 * GIB, fp64=True)
RTX_4060 = (H100.named("NVIDIA GeForce RTX 4060").at("0000:01:00.0")
            .with_cuda(compute_capability="8.9", multiprocessors=24, clock_mhz=2000,
                       memory_bytes=8 * GIB)
            .with_opencl(compute_units=24, clock_mhz=2000, memory_bytes=8 * GIB))


def h100s(count):
    return [H100.at(f"0000:{0x10 + number:02x}:00.0") for number in range(count)]


class MachineBuilder:
    def __init__(self, machine):
        self.machine, self.vendors = machine, machine.vendors

    def intel(self, displays=("eDP-1",), opencl=True):
        if opencl:
            self.vendors.opencl("intel", [IRIS], platform="Intel(R) OpenCL Graphics")
        return self.machine.add_gpu(IRIS.pci, "8086:a7a0", "i915", displays=displays)

    def nvidia(self, *chips, opencl=False, **options):
        """`chips` are in CUDA's order."""
        self.vendors.cuda(chips)
        if opencl:
            self.vendors.opencl("nvidia", chips)
        addresses = {chip.pci: chip.device_id for chip in chips}
        return [self.machine.add_gpu(pci, f"10de:{device_id}", "nvidia", "580.65.06", **options)
                for pci, device_id in addresses.items()]

    def radeon(self, pci=RADEON.pci, files=None, **options):
        files = {"mem_info_vram_total": 12 * GIB, "hwmon/hwmon0/freq2_input": 0, **(files or {})}
        return self.machine.add_gpu(pci, "1002:73df", "amdgpu", files=files, **options)

    def rocm(self, *addresses):
        """AMD's OpenCL, with Radeons in this order."""
        self.vendors.opencl("amdocl64", [RADEON.at(pci) for pci in addresses],
                            platform="AMD Accelerated Parallel Processing")

    def kfd(self, *gpus, partitions=1):
        """ROCm's kernel driver, with nodes in this order. Returns each node's DRM device."""
        machine, owners = self.machine, []
        nodes = "/sys/class/kfd/kfd/topology/nodes"
        with machine.at_once():
            machine.write("/dev/kfd", "")
            machine.path("/sys/class/kfd/kfd/proc").mkdir(parents=True)
            machine.write(f"{nodes}/0/gpu_id", 0)
            machine.write(f"{nodes}/0/properties", "cpu_cores_count 16\nsimd_count 0")
            for gpu, partition in itertools.product(gpus, range(partitions)):
                owners.append(gpu if not partition else machine.add_platform_gpu(
                    f"amdgpu_xcp_{len(owners)}", "amdgpu_xcp", render=True))
                domain, bus, slot = (int(part, 16) for part in gpu.id[:-2].split(":"))
                serial = gpu.path / "unique_id"
                properties = dict(
                    simd_count=304, location_id=bus << 8 | slot << 3 | partition, domain=domain,
                    drm_render_minor=owners[-1].render.removeprefix("renderD"),
                    unique_id=int(serial.read_text(), 16) if serial.exists() else 0)
                machine.write(f"{nodes}/{len(owners)}/gpu_id", 40000 + len(owners))
                machine.write(f"{nodes}/{len(owners)}/properties",
                              "\n".join(f"{key} {value}" for key, value in properties.items()))
        return owners

    def laptop(self, power="battery"):
        """Returns the Intel GPU, and a GeForce that sleeps."""
        integrated = self.intel()
        discrete, = self.nvidia(RTX_4060, opencl=True)
        discrete.sleep()
        self.machine.set_power(power)
        return integrated, discrete


def measure(daemon, gpu, fp32, fp64=None, api="cuda", runtime="CUDA", busy=False):
    """Gives the daemon a benchmark result to store."""
    def figure(value):
        return value and {"median": value, "min": value, "max": value, "runs": 5}

    daemon.call("measured", results=[{
        "gpu": gpu, "name": gpu, "api": api, "runtime": runtime, "busy": busy,
        "time": "2026-01-01T00:00:00.000Z", "host_to_device": None, "device_to_host": None,
        "on_device": None, "fp32": figure(fp32), "fp64": figure(fp64)}])


def launch(daemon, *flags, **options):
    """Starts a job that prints its CUDA_VISIBLE_DEVICES, and runs until its input is closed."""
    return daemon.spawn("run", *flags, "sh", "-c", 'echo "$CUDA_VISIBLE_DEVICES"; exec cat',
                        stdin=subprocess.PIPE, **options)


def confined(machine, *allowed):
    """The environment of an unprivileged client that may open only these files under /dev."""
    root = Path(tempfile.mkdtemp(dir=machine.root))
    (root / "dev/dri").mkdir(parents=True)
    for file in machine.path("/dev").rglob("*"):
        name = str(file.relative_to(machine.path("/dev")))
        if file.is_file():
            (root / "dev" / name).touch(0o666 if name in allowed else 0)
    return {"UMOCKDEV_DIR": root}


def pick(daemon, *needs, **env):
    return daemon.run("pick", *needs, env=env).stdout.removesuffix("\n")


def refusals(daemon, *arguments, status=1, **env):
    """The reason given for each device, by id."""
    result = daemon.run(*arguments, status=status, env=env)
    assert result.stdout == ""
    lines = [line.strip() for line in result.stderr.splitlines() if line.startswith(" ")]
    return {line.split()[0]: line.split(": ", 1)[1] for line in lines}


def shares(daemon, total, *needs, **env):
    return {share["gpu"]: share["items"] for share in daemon.json("split", total, *needs, env=env)}


def claims(daemon, **env):
    """The rows of `who --claims`, with the real pids of the real /proc."""
    return daemon.json("who", "--claims", env={"LD_PRELOAD": None, **env})


def is_claimed(daemon, **env):
    return daemon.run("pick", "--idle", status=None, env=env).returncode == 1


def queued(job):
    """Returns the job once it says that it waits, by when it has its place."""
    assert "waiting for" in job.stderr.readline()
    return job


def as_user(daemon, uid):
    """The options that start a client as that user, who may not reach the build tree."""
    program = daemon.folder / "whichgpu"
    if not program.exists():
        shutil.copy(WHICHGPU, program)
    return dict(executable=program, user=uid, group=uid, env={"LD_PRELOAD": None})
