"""Finding the daemon, starting it, trusting it, and giving up on it."""
import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT, Connection, Machine, until
from harness.client import Recorder
from harness.scripted import ScriptedDaemon, make_state

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_twenty_clients_at_once_start_one_daemon(laptop, new_daemon):
    daemon = new_daemon(laptop)
    clients = [daemon.spawn("list", "--json") for _ in range(20)]
    outputs = [client.communicate(timeout=TIMEOUT) for client in clients]
    assert [errors for _, errors in outputs] == [""] * 20
    assert {json.loads(output)["stream"] for output, _ in outputs} == {daemon.state()["stream"]}

    def daemons():
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"--socket\0{daemon.socket}\0".encode() in (process / "cmdline").read_bytes():
                    yield int(process.name)
    until(lambda: list(daemons()) == [daemon.call("status")["pid"]])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("command, status", [
    (["why"], 0), (["why", "no-such-gpu"], 1), (["run", "--gpu", "igpu", "--", "true"], 0)])
def test_sudo_leaves_no_daemon(laptop, new_daemon, command, status):
    daemon = new_daemon(laptop, env={"SUDO_UID": 1000, "SUDO_COMMAND": "/usr/bin/whichgpu why"})
    daemon.run(*command, status=status)
    assert daemon.state_dir.exists() and not daemon.socket.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_shell_that_sudo_started_keeps_its_daemon(laptop, new_daemon):
    daemon = new_daemon(laptop, env={"SUDO_UID": 1000, "SUDO_COMMAND": "/bin/bash"})
    daemon.run("why")
    assert daemon.call("status")["pid"]


def test_the_daemon_inherits_no_state_from_its_caller(laptop, new_daemon):
    daemon = new_daemon(laptop)
    reader, writer = os.pipe()

    def block_signals():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    # This reads both pipes to their end.
    daemon.run("active", pass_fds=[writer], preexec_fn=block_signals)
    os.close(writer)
    assert select.select([reader], [], [], TIMEOUT)[0] and os.read(reader, 1) == b""
    os.close(reader)

    pid = daemon.call("status")["pid"]
    assert os.getsid(pid) != os.getsid(0)
    os.kill(pid, signal.SIGTERM)
    until(lambda: not daemon.socket.exists())


def test_a_caller_with_closed_descriptors_can_start_it(laptop, new_daemon):
    daemon = new_daemon(laptop)
    assert daemon.json("active", preexec_fn=lambda: (os.close(0), os.close(2)))["active"]


def test_the_socket_of_a_killed_daemon_is_no_obstacle(laptop, start):
    daemon = start(laptop)
    daemon.kill()
    assert daemon.socket.exists()
    assert daemon.json("active")["id"] == laptop.integrated.id


@pytest.mark.parametrize("arguments", [["status"], ["stop"], ["--no-start", "active"]])
def test_these_commands_never_start_a_daemon(new_daemon, arguments):
    daemon = new_daemon()
    assert f"no daemon is running at {daemon.socket}" in daemon.run(*arguments, status=3).stderr
    assert not daemon.socket.exists()


def test_after_stop_the_next_command_starts_a_new_one(laptop, new_daemon):
    daemon = new_daemon(laptop)
    pids = set()
    for _ in range(3):
        daemon.run("active")
        pids.add(daemon.json("stop")["pid"])
        daemon.run("status", status=3)
    assert len(pids) == 3


def test_a_command_that_overlaps_stop_asks_a_new_daemon(server, start):
    server.vendors.cuda(server.chips, fault="hang")
    daemon = start(server, "--probe-timeout", "1h", probed=False)
    until(lambda: server.vendors.log("cuda"))
    server.vendors.cuda(server.chips)
    client = daemon.spawn("list", "--json")
    until(lambda: daemon.call("status")["clients"] > 1)
    daemon.run("stop")
    output, errors = client.communicate(timeout=TIMEOUT)
    assert (client.returncode, errors) == (0, "")
    assert json.loads(output)["runtimes"][0]["status"] == "ok"
    assert daemon.call("status")["history"]["error"] is None


def test_a_daemon_that_cannot_start_says_why(laptop, new_daemon):
    daemon = new_daemon(laptop)
    daemon.socket.write_text("precious")
    errors = daemon.run("active", status=3).stderr
    assert str(daemon.socket) in errors and errors.count("\n") == 1
    assert daemon.socket.read_text() == "precious"


def test_a_frozen_daemon_is_given_up_on_but_a_slow_probe_is_not(laptop, macbook, start):
    gate = macbook.root / "gate"
    macbook.vendors.cuda([], gate=gate)
    busy = start(macbook, "--probe-timeout", "1h", probed=False)
    patient = busy.spawn("list")
    until(lambda: busy.call("status")["clients"] > 1)

    frozen = start(laptop)
    waiting = frozen.spawn("wait", "switch")
    until(lambda: frozen.call("status")["subscribers"])
    frozen.process.send_signal(signal.SIGSTOP)
    commands = ["active", "list", "status", "stop", "watch", "wait switch", "history", "record"]
    for client in [*(frozen.spawn(*command.split()) for command in commands), waiting]:
        assert "does not answer" in client.communicate(timeout=TIMEOUT)[1]
        assert client.returncode == 3
    frozen.kill()

    gate.touch()
    assert patient.wait(TIMEOUT) == 0


@pytest.mark.parametrize("reply, words", [
    (b"HTTP/1.1 400 Bad Request\r\n", "does not speak JSON-RPC"),
    (b'{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"too busy"}}\n', "too busy"),
])
def test_an_unusable_reply_is_the_daemons_failure(new_daemon, reply, words):
    cli = new_daemon()
    with ScriptedDaemon(cli.socket, make_state(), active=reply):
        assert words in cli.run("active", status=3).stderr


@linux_only
@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_nothing_is_sent_to_another_users_socket(new_daemon):
    cli = new_daemon()
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.bind(str(cli.socket))
        os.seteuid(61003)
        try:
            stranger.listen()  # the kernel notes the owner here
        finally:
            os.seteuid(0)
        assert "another user's" in cli.run("active", status=3).stderr
        with stranger.accept()[0] as peer:
            assert peer.recv(1) == b""
    cli.socket.unlink()


class Sandbox:
    """A /run and a /tmp of its own, so that the default sockets can be tried."""

    def __init__(self, folder):
        self.folder = folder
        self.login_socket = folder / "run/user/0/whichgpu/socket"
        self.cron_socket = folder / "tmp/whichgpu-0/socket"
        for name in "run/bin", "run/user", "run/home", "tmp":
            (folder / name).mkdir(parents=True)
        for program in "bin/whichgpu", "bin/whichgpud", "tests/whichgpu-darwin":
            shutil.copy(BUILD / program, folder / "run/bin")
        env = Machine(folder / "run/machine").env
        env["HOST_PATHS"] = f"/run:/tmp:{env['HOST_PATHS']}"
        self._isolation = [f"{name}={value.replace(str(folder), '')}"
                           for name, value in env.items() if name != "PATH"]

    def log_in(self):
        (self.folder / "run/user/0").mkdir(mode=0o700)

    def install(self, name):
        path = self.folder / "run/home" / name
        path.parent.mkdir(parents=True)
        path.touch()

    def manager(self, name, works=True):
        start = '[ "$XDG_RUNTIME_DIR" = /run/user/0 -o "$1" = kickstart ] && { whichgpud & }'
        return Recorder(self.folder / "run/bin", name, start if works else "exit 1")

    def run(self, *command, **env):
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c",
             'mount -n --bind run /run && mount -n --bind tmp /tmp && cd / && exec "$@"', "sh",
             "env", *self._isolation, *command],
            cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT,
            env={"PATH": f"/run/bin:{os.environ['PATH']}", "HOME": "/run/home",
                 "ASAN_OPTIONS": "verify_asan_link_order=0", **env})

    def status(self):
        return json.loads(self.run("whichgpu", "status", "--json").stdout)


@pytest.fixture
def sandbox(new_folder):
    if sys.platform != "linux" or (sandbox := Sandbox(new_folder())).run("true").returncode:
        pytest.skip("needs a mount namespace")
    yield sandbox
    for path in sandbox.login_socket, sandbox.cron_socket:
        with contextlib.suppress(OSError), Connection(path, validate=False) as connection:
            connection.call("stop")
            assert connection.receive() is None


def test_a_daemon_that_cron_started_is_still_found_after_login(sandbox):
    assert sandbox.run("whichgpu").returncode == 0
    first = sandbox.status()
    assert first["socket"] == "/tmp/whichgpu-0/socket"
    sandbox.log_in()
    assert sandbox.run("whichgpu").returncode == 0
    assert sandbox.status()["pid"] == first["pid"]


@pytest.mark.parametrize("works", [True, False])
@pytest.mark.parametrize("client, service, manager, arguments", [
    ("whichgpu", ".config/systemd/user/whichgpu.service", "systemctl",
     ["--user", "start", "whichgpu.service"]),
    ("whichgpu-darwin", "Library/LaunchAgents/org.whichgpu.agent.plist", "launchctl",
     ["kickstart", "gui/0/org.whichgpu.agent"]),
])
def test_an_installed_service_is_tried_first(sandbox, client, service, manager, arguments, works):
    sandbox.log_in()
    sandbox.install(service)
    manager = sandbox.manager(manager, works)
    assert sandbox.run(client).returncode == 0
    assert manager.runs == [arguments]
    command_line = Path(f"/proc/{sandbox.status()['pid']}/cmdline").read_text()
    assert ("--background" not in command_line) == works


def test_the_service_is_not_used_for_a_named_state_folder(sandbox):
    sandbox.log_in()
    sandbox.install(".config/systemd/user/whichgpu.service")
    systemctl = sandbox.manager("systemctl")
    assert sandbox.run("whichgpu", WHICHGPU_STATE_DIR="/run/home/state").returncode == 0
    assert systemctl.runs == []
    assert sandbox.status()["state_dir"] == "/run/home/state"
