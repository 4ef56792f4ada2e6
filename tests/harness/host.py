"""All that a program under test may see of the machine that runs the tests."""
import glob
import os
import shutil
import struct
import tempfile
from pathlib import Path

from .files import BUILD, SOURCE, replace

VARIABLES = ["PATH", "TMPDIR", "GCOV_PREFIX", "LLVM_PROFILE_FILE"]

# The real loaders, and the real drivers that some tests register. No driver of a GPU is here.
LIBRARIES = ["libOpenCL.so*", "libvulkan.so*", "libpocl.so*", "libvulkan_lvp.so"]

# Patterns for isolate.c. Real processes, such as probes and a test's programs, are real in /proc.
PATHS = [
    "!/tmp/whichgpu-[0-9]*", "!/tmp/.whichgpu-*", "/tmp",
    *(glob.escape(str(path)) for path in (SOURCE, BUILD, Path(tempfile.gettempdir()).resolve())),
    *(f"/dev/{name}" for name in ("null", "zero", "full", "*random", "std*", "fd", "tty", "pts")),
    "!/proc/1", "!/proc/*/cgroup", "/proc/[0-9]*", "/proc/self", "/proc/thread-self",
    "/proc/loadavg", "/proc/meminfo",
    "/usr/share/vulkan/icd.d/lvp_icd*",
    *(f"{top}/terminfo" for top in ("/lib", "/usr/lib", "/usr/share")),
    *(f"{folder}/{name}" for folder in ("/lib*", "/lib/*", "/usr/lib*", "/usr/lib/*")
      for name in LIBRARIES)]

DATABASES = Path(__file__).with_name("databases")
HOST_NAME = "fake-host"  # as in isolate.c
USER = "root" if os.getuid() == 0 else "alice"


def isolate(root):
    """Installs a small system in `root`. Returns the variables that make it a program's own."""
    passwd = {0: "root", 65534: "nobody", os.getuid(): USER}
    groups = {0: "root", 65534: "nogroup"} | ({os.getgid(): USER} if os.getgid() else {})
    for name, content in {
        "passwd": "".join(f"{user}:x:{uid}:{uid}::/:/bin/sh\n" for uid, user in passwd.items()),
        "group": "".join(f"{group}:x:{gid}:\n" for gid, group in groups.items()),
        "os-release": 'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nID=debian\n',
        "machine-id": "0123456789abcdef0123456789abcdef\n",
        "ld.so.cache": struct.pack("20s28x", b"glibc-ld.so.cache1.1"),
    }.items():
        replace(root / "etc" / name, content)
    for name in "misc/pci.ids", "libdrm/amdgpu.ids":
        copy = root / "usr/share" / name
        copy.parent.mkdir(parents=True)
        shutil.copyfile(DATABASES / copy.name, copy)
    # A copy, since a program that runs as another user may not reach the build tree.
    library = shutil.copyfile(BUILD / "tests/harness/isolate.so", root / "isolate.so")
    return {"UMOCKDEV_DIR": str(root), "HOST_PATHS": ":".join(PATHS), "LD_PRELOAD": str(library)}
