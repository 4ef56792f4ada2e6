"""Debian's kernel under QEMU's software emulation, with our programs in its initramfs."""
import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

from harness import BUILD, until, validate

HERE = Path(__file__).parent
PROGRAMS = ["bin/whichgpu", "bin/whichgpud",
            *(f"libexec/whichgpu/{name}"
              for name in ("probe-cuda", "probe-opencl", "probe-vulkan", "top"))]
PATIENCE = 600  # seconds; emulation on a loaded machine is slow


def _copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def _install(program, root, name):
    _copy(program, root / name)
    needs = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for library in re.findall(r"(/\S+) \(0x", needs):
        _copy(library, root / library.lstrip("/"))


def _make_initramfs(kernel, folder, modules):
    root = folder / "root"
    for name in "proc", "sys", "dev", "tmp", "etc":
        (root / name).mkdir(parents=True)
    _copy(HERE / "init", root / "init")
    _install(shutil.which("busybox"), root, "bin/busybox")
    for name in PROGRAMS:
        _install(BUILD / name, root, name)
    shutil.copytree(kernel / "modules", root / "modules")
    for module in modules:
        shutil.copy(module, root / "modules")
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs", shell=True, cwd=root,
                   check=True)
    return folder / "initramfs"


class Guest:
    """It has no network. Commands go in by its serial port, and devices by QEMU's monitor."""

    PATIENCE = PATIENCE  # for one command

    def __init__(self, kernel, folder, options, modules=(), shared=()):
        """options: more for QEMU. modules: more for modprobe. shared: folders for mount()."""
        for path in shared:
            options = [*options, "-virtfs", f"local,path={path},mount_tag={Path(path).name},"
                       "security_model=none,readonly=on,multidevs=remap"]
        self._folder = folder
        self._console = folder / "console"
        self._commands = 0
        self._seq = 0
        self.user = "user"  # who runs whichgpu
        with self._console.open("wb") as console:
            self._qemu = subprocess.Popen(
                ["qemu-system-x86_64", "-accel", "tcg", "-m", "512", "-nodefaults", "-nic", "none",
                 *options, "-display", "none", "-no-reboot", "-serial", "stdio",
                 "-qmp", f"unix:{folder}/monitor,server=on,wait=off",
                 "-kernel", kernel / "vmlinuz", "-initrd", _make_initramfs(kernel, folder, modules),
                 "-append", "console=ttyS0 loglevel=1 panic=-1 no_timer_check"],
                stdin=subprocess.PIPE, stdout=console, stderr=console)

    def close(self):
        with self._qemu:
            self._qemu.kill()

    def send(self, command):
        self._outcome(self._commands)  # the boot counts as one
        self._qemu.stdin.write(f"{command}\n".encode())
        self._qemu.stdin.flush()
        self._commands += 1

    def run(self, command):
        """The output of a shell command, which must succeed."""
        self.send(command)
        output, status = self._outcome(self._commands)
        assert status == "0", f"`{command}` exited with {status}:\n{output}"
        return output

    def mount(self, path):
        """Shows one of the host's shared folders, read-only, at the same path."""
        self.run(f"modprobe 9pnet_virtio && modprobe 9p && mkdir -p {path} && "
                 f"mount -t 9p -o ro,cache=loose,msize=262144 {Path(path).name} {path}")

    def start(self, command):
        """Starts a program as an ordinary user, and returns its pid."""
        return int(self.run(f"{{ su user -c 'exec {command}' & }} 2>/tmp/log; echo $!"))

    def whichgpu(self, arguments):
        return self.run(f"su {self.user} -c 'whichgpu --no-start {arguments}'")

    def ask(self, arguments):
        return json.loads(self.whichgpu(f"--json {arguments} 2>/dev/null"))

    def wait(self, condition):
        """An event type counts from the last call of events()."""
        since = "" if "=" in condition else f"--since {self._seq}"
        return validate("state", self.ask(f"wait {condition} {since} --timeout {PATIENCE // 2}"))

    def events(self):
        """Those since the last call."""
        lines = self.whichgpu(f"--json history --since {self._seq} 2>/dev/null").splitlines()
        events = [validate("event", json.loads(line)) for line in lines]
        self._seq += len(events)
        return events

    def monitor(self, command, **arguments):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.settimeout(PATIENCE)
            monitor.connect(str(self._folder / "monitor"))
            replies = (reply for reply in map(json.loads, monitor.makefile())
                       if "return" in reply or "error" in reply)
            for name, given in ("qmp_capabilities", {}), (command, arguments):
                monitor.sendall(json.dumps({"execute": name, "arguments": given}).encode())
                reply = next(replies)
                assert "return" in reply, reply
            return reply["return"]

    def _outcome(self, index):
        def printed():
            text = self._console.read_text(errors="replace")
            assert self._qemu.poll() is None, f"QEMU ended:\n{text}"
            return re.findall(r"(.*?)@@ (\d+)\n", text, re.DOTALL)[index:]

        return until(printed, self.PATIENCE)[0]
