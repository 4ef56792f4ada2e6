"""The programs under test learn nothing of the machine that runs the tests."""
import fnmatch
import re
import shutil
import subprocess

import pytest

from harness import BUILD, SOURCE, TIMEOUT, WHICHGPU

pytestmark = pytest.mark.source

COMMANDS = ["refresh --wake", "list --live", "who", "why", "doctor", "metrics", "report",
            "env --gpu integrated --only", "run -- true", "history --timeline"]

# Written apart from the harness's own list, so that a longer one there is noticed here.
ALLOWED = ["/dev/null*", "/proc/self/*", "/proc/thread-self/*", "/proc/loadavg", "/proc/[1-9]*",
           "/sys/devices/system/cpu/*", "/usr/share/zoneinfo/*", "*/locale/*", "*/gconv/*",
           "/etc/ld.so.preload", "/lib*.so*", "/usr/lib*.so*"]
FORBIDDEN = ["/proc/1/*", "*/cgroup", "*/libcuda*", "*/libnvidia*", "*/dri/*"]


def fits(path, patterns):
    return any(fnmatch.fnmatch(path, pattern) for pattern in patterns)


def paths_in(trace):
    """Leaves out the search for programs and libraries, and realpath's look at each folder."""
    for line in trace.splitlines():
        if not re.match(r'execve|readlink|.*"/etc/ld.so.cache", O_RDONLY\|O_CLOEXEC\)', line):
            yield from re.findall(r'^\w+\([^"]*"(/[^"]*)"', line)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_no_system_call_names_a_file_or_a_socket_of_the_host(laptop, new_daemon, new_folder):
    laptop.install_libraries().vendors.vulkan("nvidia", [laptop.chip])
    laptop.add_gpu("0000:05:00.0", "1002:67df", "amdgpu", files={"revision": "0xe7"})
    laptop.discrete.hold("blender")
    laptop.discrete.wake()
    daemon, traces = new_daemon(laptop), new_folder()
    # The first client starts the daemon, and the last looks for one in the default places.
    script = "".join(f"$0 {command}; " for command in COMMANDS) + \
        "$0 stop; unset WHICHGPU_SOCKET; $0 --no-start list"
    result = subprocess.run(
        ["strace", "-ff", "-o", traces / "trace", "-e", "trace=%file,connect,bind",
         *(f"-E{name}={value}" for name, value in daemon.env.items()),
         "/bin/sh", "-c", script, WHICHGPU],
        cwd=traces, capture_output=True, text=True, timeout=3 * TIMEOUT)
    if "PTRACE_TRACEME" in result.stderr:
        pytest.skip("this system forbids tracing")
    assert "blender" in result.stdout and "Radeon RX 580" in result.stdout, result.stderr

    paths = {path for trace in traces.iterdir() for path in paths_in(trace.read_text())}
    for name in "etc/os-release", "etc/passwd", "etc/udev/hwdb.bin", "run/whichgpu/socket":
        assert f"{laptop.root}/{name}" in paths
    own = str(laptop.root.parent), str(BUILD), str(SOURCE)
    paths -= set(map(str, laptop.root.parents))
    strays = sorted(path for path in paths if not path.startswith(own)
                    and (fits(path, FORBIDDEN) or not fits(path, ALLOWED)))
    assert not strays, "\n".join(strays)
