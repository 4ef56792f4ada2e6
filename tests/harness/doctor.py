"""Helpers for the tests of whichgpu doctor."""
import contextlib
import json
import socketserver
import subprocess
import threading

from fakes.vendors import H100, Chip
from .waiting import TIMEOUT

RADEON = Chip("Radeon RX 6700 XT", "0000:03:00.0", opencl=dict(
    H100.opencl, vendor="Advanced Micro Devices, Inc.", vendor_id="1002", compute_units=20,
    memory_bytes=12 << 30, version="OpenCL 2.0", driver_version="3602.0"))
IRIS = Chip("Intel(R) Iris(R) Xe Graphics", "0000:00:02.0", opencl=dict(
    RADEON.opencl, vendor="Intel(R) Corporation", vendor_id="8086"))


def findings(daemon, *flags, vulkan_notes=False, **options):
    """Also checks what holds for every finding, and for the exit status. Most fake machines have
    no Vulkan, so the note that says so is left out unless it is asked for."""
    result = daemon.run("doctor", "--json", *flags, status=None, **options)
    found = json.loads(result.stdout)
    assert result.returncode == any(finding["severity"] == "error" for finding in found)
    for finding in found:
        assert finding["severity"] in ("error", "warning", "note")
        assert finding["gpu"] == next(iter(finding["gpus"]), None)
        assert finding["message"].endswith(".")
        assert finding["fix"].endswith(finding["command"] or ".")
        assert "(null)" not in finding["message"] + finding["fix"]
    return [finding for finding in found if vulkan_notes
            or (finding["code"], finding["severity"]) != ("vulkan-gpu-missing", "note")]


def only(daemon, code, severity, *flags, **options):
    """The one finding that one cause gives."""
    found = findings(daemon, *flags, **options)
    assert [(finding["code"], finding["severity"]) for finding in found] == [(code, severity)], \
        json.dumps(found, indent=1)
    return found[0]


def run_fix(daemon, command, shell="sh", env=None):
    """Runs a suggested fix as the daemon's user would, in a shell whose sudo grants nothing."""
    sudo = daemon.folder / "bin/sudo"
    sudo.parent.mkdir(exist_ok=True)
    sudo.write_text('#!/bin/sh\nexec "$@"\n')
    sudo.chmod(0o755)
    env = {name: value for name, value in {**daemon.env, **(env or {})}.items()
           if value is not None}
    env["PATH"] = f"{sudo.parent}:{env['PATH']}"
    return subprocess.run([shell, "-c", command], env=env, cwd=daemon.folder, check=True, text=True,
                          stdout=subprocess.PIPE, timeout=TIMEOUT).stdout


@contextlib.contextmanager
def patched_answers(daemon, **changes):
    """
    A socket that answers as the daemon does, but with members of the parts of a query changed.
    It stands for what a fake machine cannot hold: another system, or files outside /sys and /dev.
    """
    class Relay(socketserver.StreamRequestHandler):
        def handle(self):
            for call in map(json.loads, self.rfile):
                result = daemon.call(call["method"], **call.get("params", {}))
                for part in changes.keys() & result.keys():
                    result[part].update(changes[part])
                reply = {"jsonrpc": "2.0", "id": call["id"], "protocol": 2, "result": result}
                self.wfile.write(json.dumps(reply).encode() + b"\n")

    path = daemon.folder / "relay"
    with socketserver.UnixStreamServer(str(path), Relay) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield {"WHICHGPU_SOCKET": path}
        finally:
            server.shutdown()
            path.unlink()


def only_if(daemon, code, severity, env=None, **changes):
    """The one finding when the daemon's answers have these changes."""
    with patched_answers(daemon, **changes) as relay:
        return only(daemon, code, severity, env={**relay, **(env or {})})
