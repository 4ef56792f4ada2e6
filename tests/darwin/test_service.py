"""launchd's files, and the paths that they and the programs must agree on."""
import fcntl
import plistlib
import re
import socket
import subprocess
from pathlib import Path

from darwin.models import M1
from harness import BUILD, SOURCE, TIMEOUT, Connection
from harness.client import Recorder


def plist(label):
    job = plistlib.loads((BUILD / f"launchd/{label}.plist").read_bytes())
    assert job["Label"] == label
    return job


def configured_bindir():
    prefix = re.search(r"^prefix = (.*)$", (BUILD / "Makefile").read_text(), re.MULTILINE)[1]
    return f"{prefix}/bin"


def test_the_agent_runs_the_installed_daemon_under_the_label_that_others_use():
    agent = plist("org.whichgpu.agent")
    assert agent["ProgramArguments"] == [f"{configured_bindir()}/whichgpud"]
    assert agent["RunAtLoad"] and agent["KeepAlive"] == {"Crashed": True}
    for user in ("client/platform/service_darwin.c", "packaging/homebrew/whichgpu.rb.in",
                 "docs/macos.md"):
        assert agent["Label"] in (SOURCE / user).read_text()


def test_the_system_daemon_listens_where_clients_look():
    daemon = plist("org.whichgpu.daemon")
    assert daemon["ProgramArguments"] == [f"{configured_bindir()}/whichgpud", "--system"]
    listener, = daemon["Sockets"].values()
    assert listener["SockPathMode"] == 0o666
    assert f'"{listener["SockPathName"]}"' in (SOURCE / "protocol/os_darwin.c").read_text()


def add_user(folder, directory):
    """Runs add-user on fakes of the programs that it calls. `directory` is dscl's shell code."""
    dscl, install, chown = (Recorder(folder, *each) for each in (
        ("dscl", directory), ("install",), ("chown",)))
    Recorder(folder, "id", "echo 0")
    result = subprocess.run([SOURCE / "launchd/add-user"], env=dscl.env, capture_output=True)
    made = {tuple(run[2:4]): run[4] for run in dscl.runs if run[1] == "-create"}
    return result, made, install.runs, chown.runs


def test_the_system_daemon_has_a_user_of_its_own_who_owns_its_folders(new_folder):
    daemon = plist("org.whichgpu.daemon")
    user, group = f"/Users/{daemon['UserName']}", f"/Groups/{daemon['GroupName']}"
    result, made, installed, given = add_user(new_folder(), """case "$2 $3" in
        -read*) exit 56 ;; "-list /Users") printf 'root 0\\n_other 499\\n' ;; esac""")
    assert result.returncode == 0
    assert (made[user, "UniqueID"], made[user, "UserShell"]) == ("498", "/usr/bin/false")
    assert made[user, "PrimaryGroupID"] == made[group, "PrimaryGroupID"] == "499"

    state, log = (run[-1] for run in installed)
    assert f'"{state}"' in (SOURCE / "daemon/darwin/apple/service.c").read_text()
    assert Path(daemon["StandardErrorPath"]).parent == Path(log)
    assert [run[-2:] for run in given] == [["498:499", state], ["498:499", log]]


def test_add_user_rewrites_nothing_and_stops_if_no_id_is_free(new_folder):
    result, made, _, given = add_user(new_folder(), '[ "$2" = -read ] && echo "$4: 450" || exit 40')
    assert (result.returncode, made, given[0][-2]) == (0, {}, "450:450")
    _, made, _, _ = add_user(new_folder(), """case "$2 $4" in
        "-read IsHidden") echo "No such key: $4" ;; -read*) echo "$4: 450" ;; esac""")
    assert made == {("/Users/_whichgpu", "IsHidden"): "1"}
    result, made, _, _ = add_user(new_folder(), '[ "$2" != -list ] || seq 400 499')
    assert (result.returncode, made) == (1, {}) and b"is free" in result.stderr


def test_a_daemon_whose_queue_is_full_is_waited_for_and_not_replaced(new_daemon):
    """On macOS such a socket refuses, as one does here between bind and listen."""
    daemon = new_daemon()
    with socket.socket(socket.AF_UNIX) as listener, open(f"{daemon.socket}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        listener.bind(str(daemon.socket))
        assert "does not answer" in daemon.run("status", status=3).stderr

        client = daemon.spawn("stop")
        listener.listen()
        listener.settimeout(TIMEOUT)
        with listener.accept()[0] as connection:
            assert b'"stop"' in connection.recv(4096)
        client.kill()
        daemon.socket.unlink()


def test_no_code_for_a_mac_uses_dirfd_whose_macro_warns_there():
    sources = [path for folder in ("base", "protocol", "reasons", "client", "daemon", "helpers")
               for path in (SOURCE / folder).rglob("*.c") if "linux" not in str(
                   path.relative_to(SOURCE))]
    assert sources and [path for path in sources if "dirfd(" in path.read_text()] == []


def test_with_no_flags_it_uses_the_folders_of_a_mac(new_mac, new_daemon):
    mac = new_mac(M1)
    daemon = new_daemon(mac, env={"WHICHGPU_SOCKET": None, "WHICHGPU_STATE_DIR": None})
    daemon.socket = mac.folder / "T/whichgpu/socket"
    status = daemon.start().call("status")
    assert status["socket"] == str(daemon.socket)
    assert status["state_dir"] == (f"{daemon.folder}/home/Library/Application Support/whichgpu/"
                                   "00010203-0405-0607-0809-0a0b0c0d0e0f")


def test_it_answers_on_the_socket_that_launchd_passes(new_mac, new_daemon):
    mac = new_mac(M1)
    daemon = new_daemon(mac)
    name, = plist("org.whichgpu.daemon")["Sockets"]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(daemon.socket))
        listener.listen()
        with mac.change():
            mac.launchd_sockets = {name: listener.fileno()}
        daemon.process = subprocess.Popen([BUILD / "simulated-mac/whichgpud", "--system"],
                                          env=daemon.env, pass_fds=[listener.fileno()])
        with Connection(daemon.socket) as early_client:
            assert early_client.call("active")["name"] == "Apple M1"
        daemon.stop()
    assert daemon.socket.is_socket(), "the socket is launchd's to remove"
