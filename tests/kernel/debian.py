"""A guest that is a real Debian, of the host's release, with systemd as its first process."""
import platform
import re
import shutil

import pytest
from harness.package import run
from kernel.guest import Guest

# As in the laptop, the guest's clock counts instructions, so a busy host makes nothing time out.
OPTIONS = ["-m", "1024", "-icount", "shift=2"]
UNUSED = ["/usr/share/locale", "/usr/share/zoneinfo", "/usr/lib/*/gconv"]

# It takes over from the initramfs's loop over the serial port.
COMMANDS_UNIT = """
[Service]
ExecStart=/bin/sh /commands
StandardInput=tty-force
TTYPath=/dev/ttyS0
[Unit]
After=multi-user.target
Requires=multi-user.target
"""
COMMANDS = """
export TERM=dumb PAGER=cat
stty -echo -onlcr
echo "@@ 0"
while read -r line; do
    eval "$line" </dev/null 2>&1
    echo "@@ $?"
done
"""


def make_system(package, archive):
    """A tar file of a minimal system, with all that the package depends on."""
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian" or not shutil.which("mmdebstrap"):
        pytest.skip("needs Debian and its mmdebstrap")
    depends = re.findall(r"(?:^|, )([^\s,]+)", run("dpkg-deb", "-f", package, "Depends").stdout)
    run("mmdebstrap", "--variant=essential", "--dpkgopt=force-unsafe-io",
        f"--include=systemd-sysv,dbus,udev,{','.join(depends)}",
        *(f"--dpkgopt=path-exclude={folder}/*" for folder in UNUSED),
        system["VERSION_CODENAME"], archive)


class Debian(Guest):
    """Its root is in memory: `shared` has the system's tar file, and more files in `extra`."""

    PATIENCE = 600

    def __init__(self, kernel, folder, shared):
        units = shared / "extra/etc/systemd/system"
        units.mkdir(parents=True, exist_ok=True)
        (units / "commands.service").write_text(COMMANDS_UNIT)
        (shared / "extra/commands").write_text(COMMANDS)
        self._shared = shared
        super().__init__(kernel, folder, OPTIONS, shared=[shared])

    def boot(self):
        self.mount(self._shared)
        self.run("mkdir /debian && mount -t tmpfs -o mode=755 root /debian")
        self.run(f"tar -xf {self._shared}/system.tar -C /debian")
        self.run(f"cp -R {self._shared}/extra/. /debian && umount {self._shared}")
        self.run("ln -s /dev/null /debian/etc/systemd/system/serial-getty@.service")
        self.run("unset WHICHGPU_SOCKET; mount -o move /dev /debian/dev; exec switch_root /debian "
                 "/sbin/init --unit=commands.service --show-status=no")
