"""Every program builds and links for both kinds of Mac."""
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, SOURCE

MACH_O_64, EXECUTABLE = 0xfeedfacf, 2
CPU_TYPES = {"aarch64": 0x0100000c, "x86_64": 0x01000007}
LINUX_ONLY = {Path("libexec/whichgpu/probe-vulkan"), Path("libexec/whichgpu/desktop")}


def programs(tree):
    return {path.relative_to(tree) for pattern in ("bin/whichgpu*", "libexec/whichgpu/[!.]*")
            for path in tree.glob(pattern)}


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="a Mac builds with its own SDK")
def test_cross_build(tmp_path):
    result = subprocess.run([SOURCE / "scripts/cross-build-macos", tmp_path], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1200)
    if result.returncode == 77:
        pytest.skip(result.stdout.strip())
    assert result.returncode == 0, result.stdout

    for architecture, cpu_type in CPU_TYPES.items():
        tree = tmp_path / architecture
        assert programs(tree) == programs(BUILD) - LINUX_ONLY != set()
        for program in programs(tree):
            magic, cpu, _, kind = struct.unpack_from("<4I", (tree / program).read_bytes())
            assert (magic, cpu, kind) == (MACH_O_64, cpu_type, EXECUTABLE), program

        daemon = (tree / "bin/whichgpud").read_bytes()
        linked = set(re.findall(rb"(\w+)\.framework/Versions", daemon))
        assert linked == {b"CoreFoundation", b"IOKit", b"SystemConfiguration"}
