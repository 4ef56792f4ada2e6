"""A daemon with a socket and a state folder of its own, and clients that talk to it."""
import contextlib
import ctypes
import json
import os
import signal
import subprocess
from pathlib import Path

from . import host
from .connection import Connection
from .files import SOURCE, WHICHGPU, WHICHGPUD
from .waiting import TIMEOUT, until

TSAN_OPTIONS = ("handle_segv=0:atexit_sleep_ms=0:io_sync=0:"
                f"suppressions='{SOURCE}/tests/harness/tsan.supp'")


def _obey_file_modes():
    """Gives up root's right to ignore permissions. For other users it changes nothing."""
    pr_capbset_drop, cap_dac_override, cap_dac_read_search = 24, 1, 2
    for capability in cap_dac_override, cap_dac_read_search:
        ctypes.CDLL(None).prctl(pr_capbset_drop, capability, 0, 0, 0)


class Daemon:
    def __init__(self, folder, machine=None, env=None, unprivileged=False):
        self.folder, self.machine = folder, machine
        self.socket, self.state_dir = folder / "socket", folder / "state"
        self.process, self.flags = None, ()
        self._preexec = _obey_file_modes if unprivileged else None
        self._connections, self._clients = [], []
        self._extra_env = dict(env or {})
        for name in "home", "no-vendors":
            (folder / name).mkdir()

    @property
    def env(self):
        """The environment of the daemon and its clients. Almost none of it is the caller's."""
        reports = f"log_path={self.folder}/sanitizer"
        env = {**{name: os.environ[name] for name in host.VARIABLES if name in os.environ},
               "HOME": self.folder / "home", "LANG": "C.UTF-8", "TZ": "UTC",
               "WHICHGPU_SOCKET": self.socket, "WHICHGPU_STATE_DIR": self.state_dir,
               "WHICHGPU_CLAIM_DIR": self.folder / "claims",
               "OCL_ICD_VENDORS": self.folder / "no-vendors",
               "VK_DRIVER_FILES": self.folder / "no-vendors",
               "ASAN_OPTIONS": f"verify_asan_link_order=0:handle_segv=0:{reports}",
               "TSAN_OPTIONS": f"{TSAN_OPTIONS}:{reports}",
               "UBSAN_OPTIONS": f"print_stacktrace=1:{reports}",
               **(self.machine.env if self.machine else {}), **self._extra_env}
        return {name: str(value) for name, value in env.items() if value is not None}

    @property
    def log(self):
        """All that it has written to standard error, across restarts."""
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def pid(self):
        return self.process.pid

    def launch(self, *flags):
        """Returns at once."""
        self.flags = flags or self.flags
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [WHICHGPUD, "--interval", "50ms", *map(str, self.flags)], env=self.env,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, preexec_fn=self._preexec)

    def start(self, *flags, probed=True):
        """Returns once it answers and, if `probed`, once its first probes are done."""
        self.launch(*flags)
        with until(self._try_connect) as connection:
            connection.call("state", wait=probed)
        if self.machine:
            self.machine.watchers.append(self.process)
        return self

    def stop(self):
        """Sends SIGTERM, and asserts exit status 0."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        status = self.wait()
        assert status == 0, f"whichgpud exited with {status}"

    def kill(self):
        self.process.kill()
        self.wait()

    def wait(self):
        """The exit status of a daemon that is expected to end."""
        process, self.process = self.process, None
        try:
            return process.wait(TIMEOUT)
        finally:
            process.kill()

    def restart(self, *flags, probed=True):
        self.stop()
        return self.start(*flags, probed=probed)

    def connect(self, validate=True):
        self._connections.append(Connection(self.socket, validate))
        return self._connections[-1]

    def subscribe(self, validate=True, **params):
        """A subscribed connection. Its `state` is the reply."""
        connection = self.connect(validate)
        connection.state = connection.call("subscribe", **params)
        return connection

    def call(self, method, **params):
        with Connection(self.socket) as connection:
            return connection.call(method, **params)

    def state(self):
        return self.call("state")

    def gpu(self, gpu):
        """The cached Gpu for an id or a fake GPU; None if there is none."""
        id = getattr(gpu, "id", gpu)
        return next((gpu for gpu in self.state()["gpus"] if gpu["id"] == id), None)

    def runtime(self, name):
        return next((each for each in self.state()["runtimes"] if each["name"] == name), None)

    def spawn(self, *arguments, env=None, **options):
        """Starts whichgpu with pipes, as text. It is killed at the end of the test."""
        env = {name: str(value) for name, value in {**self.env, **(env or {})}.items()
               if value is not None}
        defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        text=True, preexec_fn=self._preexec)
        words = [word if isinstance(word, bytes) else str(word) for word in arguments]
        self._clients.append(subprocess.Popen([WHICHGPU, *words], env=env, **defaults | options))
        return self._clients[-1]

    def run(self, *arguments, status=0, input=None, timeout=TIMEOUT, **options):
        """Runs whichgpu, and asserts that exit status unless it is None."""
        __tracebackhide__ = True
        if input is not None:
            options["stdin"] = subprocess.PIPE
        client = self.spawn(*arguments, **options)
        stdout, stderr = client.communicate(input, timeout)
        self._clients.remove(client)
        assert status in (None, client.returncode), \
            f"whichgpu {arguments} exited with {client.returncode}:\n{stdout}{stderr}"
        return subprocess.CompletedProcess(client.args, client.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)

    def json_lines(self, *arguments, **options):
        output = self.run("--json", *arguments, **options).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def close(self):
        """Ends all that the test started, and fails if anything ended badly."""
        for client in self._clients:
            with client:
                client.kill()
        for connection in self._connections:
            connection.close()
        try:
            if self.process:
                self.stop()
            self._stop_if_a_client_started_one()
        finally:
            print(self.log, end="")
            reports = [path.read_text() for path in self.folder.glob("sanitizer.*")]
            assert not reports, "\n".join(reports)

    def _try_connect(self):
        assert self.process.poll() is None, f"whichgpud exited with {self.wait()}:\n{self.log}"
        with contextlib.suppress(ConnectionError, FileNotFoundError):
            return Connection(self.socket, validate=False)

    def _stop_if_a_client_started_one(self):
        with contextlib.suppress(OSError), Connection(self.socket, validate=False) as connection:
            pid = connection.call("stop")["pid"]
            until(lambda: not _is_alive(pid))


def _is_alive(pid):
    """An orphan stays a zombie where nothing reaps it, as in many containers."""
    try:
        os.kill(pid, 0)
        stat = Path(f"/proc/{pid}/stat")
        return not stat.exists() or stat.read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
