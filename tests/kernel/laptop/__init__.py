"""A guest with an Intel GPU that has the panel, and a Radeon that sleeps by itself."""
import re
import shutil
import subprocess
from pathlib import Path

from kernel.guest import Guest

HERE = Path(__file__).parent
INTEL, RADEON = "0000:00:02.0", "0000:01:00.0"
CARD = f"/sys/bus/pci/devices/{RADEON}"
TRACING = "/sys/kernel/tracing"

# The guest's clock counts instructions, 4 ns each, so a busy host does not make its programs slow.
# The Radeon is an e1000e because that has PCI power management.
OPTIONS = ["-machine", "q35", "-cpu", "max", "-m", "1024", "-icount", "shift=2",
           "-device", "VGA,addr=2", "-device", "pcie-root-port,id=bridge,addr=1",
           "-device", "e1000e,bus=bridge,romfile="]


def build_module(kernel, folder):
    for name in "Kbuild", "laptop.c":
        shutil.copy(HERE / name, folder)
    [common] = kernel.glob("headers/usr/src/*-common")
    [amd64] = kernel.glob("headers/usr/src/*-amd64")
    subprocess.run(["make", "-s", "-C", amd64, "-f", common / "Makefile", f"M={folder}",
                    "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"],
                   env={"PATH": "/usr/bin:/bin"}, check=True)
    return folder / "laptop.ko"


class Laptop(Guest):
    """It has the host's /usr, so the programs and drivers there are real."""

    def __init__(self, kernel, folder):
        super().__init__(kernel, folder, OPTIONS, [build_module(kernel, folder)], ["/usr"])

    def set_up(self, opencl_driver, vulkan_manifests):
        self.mount("/usr")
        self.run("modprobe laptop && chmod 666 /dev/dri/* && mkdir -p /run /etc/OpenCL/vendors")
        self.run(f"echo {opencl_driver} >/etc/OpenCL/vendors/intel.icd")
        self.run(f"export VK_DRIVER_FILES={':'.join(vulkan_manifests)}")
        self.run("echo root:x:0:0::/root:/bin/sh >>/etc/passwd")
        self.run(f"mount -t tracefs tracefs {TRACING}")
        self.run(f"""echo 'name == "{RADEON}"' >{TRACING}/events/rpm/rpm_status/filter""")
        self.run(f"echo 1 >{TRACING}/events/rpm/rpm_status/enable")
        self.let_sleep()

    def wait_for(self, condition):
        """Until a shell command succeeds, for at most a minute by the guest's clock."""
        self.run(f"for _ in $(seq 300); do {condition} && break; sleep 0.2; done; {condition}")

    def set_idle_delay(self, milliseconds):
        self.run(f"echo {milliseconds} >{CARD}/power/autosuspend_delay_ms")

    def let_sleep(self):
        """Ends the card's idle delay. After its next wake it stays awake until this is called."""
        self.set_idle_delay(0)
        self.wait_for(f"grep -q suspended {CARD}/power/runtime_status")
        self.set_idle_delay(3600_000)

    def wakers(self):
        """The truth: the (name, id) of the thread behind each wake since the last call."""
        trace = self.run(f"cat {TRACING}/trace && : >{TRACING}/trace")
        return [(name, int(thread))
                for name, thread in re.findall(r"(\S+)-(\d+) +\[.*RPM_RESUMING", trace)]

    def instances(self):
        return self.run(f"ls {TRACING}/instances").split()
