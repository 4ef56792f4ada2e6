"""Several real users on one machine: `whichgpud --system`, and where clients look for a daemon."""
import contextlib
import json
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, TIMEOUT, WHICHGPUD, Connection, RpcError, until
from harness.jobs import Nvidia
from stress import Usage, frozen, line, start_replay

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0,
                                reason="acting as other users needs root, on Linux")

ROOT, OWNER, FIRST, SECOND = 0, 61000, 61001, 61002
OVER_LIMIT, NOT_PERMITTED = -32000, -32001


@pytest.fixture
def prefix(new_folder):
    """A copy of the programs, since other users may not be allowed into the build tree."""
    folder = new_folder()
    for part in "bin", "libexec":
        shutil.copytree(BUILD / part, folder / part)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


@pytest.fixture
def whichgpu(prefix):
    def run(uid, *arguments, status=0, within=()):
        result = subprocess.run(
            [*within, *as_user(uid), prefix / "bin/whichgpu", "--no-start", *arguments],
            env={"PATH": os.environ["PATH"]}, capture_output=True, text=True, timeout=TIMEOUT)
        assert result.returncode == status, result.stdout + result.stderr
        return result
    return run


def connect(uid, path, groups=()):
    """The kernel notes a peer's effective user and groups as it connects."""
    gid, own_groups = os.getegid(), os.getgroups()
    os.setgroups(groups)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        return Connection(path)
    finally:
        os.seteuid(ROOT)
        os.setegid(gid)
        os.setgroups(own_groups)


@pytest.fixture
def shared(laptop, start):
    return start(laptop, "--system")


def test_every_user_may_read(shared, laptop, whichgpu):
    for uid in FIRST, SECOND:
        active = whichgpu(uid, "--socket", shared.socket, "active", "--format", "{id}")
        assert active.stdout == f"{laptop.integrated.id}\n"


def test_a_report_counts_others_jobs_and_names_only_ones_own(server, start, whichgpu, new_daemon):
    nvidia = Nvidia(server, server.chips)
    theirs = nvidia.start_job(server.cards[0], "secret-model", uid=SECOND)
    nvidia.start_job(server.cards[1], "own-model", uid=FIRST)
    daemon = start(server, "--system")
    until(lambda: len({each["pid"] for each in daemon.call("who")["processes"]}) == 2)
    report = whichgpu(FIRST, "--socket", daemon.socket, "report").stdout
    assert "own-model" in report
    assert "secret-model" not in report and str(theirs.pid) not in report
    state = new_daemon().json("replay", "-", input=report)
    assert [gpu["jobs"] for gpu in state["gpus"][1:]] == [1, 1]


def crowd_of(uid, daemon, size):
    """Connections that the daemon has accepted."""
    crowd = [connect(uid, daemon.socket) for _ in range(size)]
    until(lambda: daemon.call("status")["clients"] > size)
    return crowd


def test_a_user_with_many_requests_waits_while_another_is_served(shared):
    with connect(SECOND, shared.socket) as other, contextlib.ExitStack() as stack:
        crowd = list(map(stack.enter_context, crowd_of(FIRST, shared, 30)))
        with frozen(shared):
            for client in crowd:
                client.send(line({"jsonrpc": "2.0", "method": "status"}) * 400)
                client.request("subscribe")
            other.request("status")
        assert other.receive()["result"]["subscribers"] < 10
        assert all("result" in client.receive() for client in crowd)


def test_the_user_who_takes_the_memory_loses_clients(new_daemon):
    daemon = start_replay(new_daemon(), 20, "--system")
    usage = Usage(daemon)
    unfinished = [{"jsonrpc": "2.0", "id": 1, "method": name} for name in ["finished", "state"]]
    with connect(SECOND, daemon.socket) as other, contextlib.ExitStack() as stack:
        other.send(unfinished + unfinished[1:] * 200)
        other.call("status")
        for client in map(stack.enter_context, crowd_of(FIRST, daemon, 120)):
            client.send(unfinished + unfinished[1:] * 50)
        usage.wait_until_idle()
        assert other.call("status")["clients"] < 120
    usage.assert_growth_below(64)


def test_the_user_who_takes_the_descriptors_loses_clients(laptop, new_daemon):
    daemon = new_daemon(laptop)
    daemon.process = subprocess.Popen(
        [WHICHGPUD, "--system"], env=daemon.env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
    until(lambda: daemon.run("--no-start", "active", status=None).returncode == 0)
    with connect(SECOND, daemon.socket) as idle_longest, contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(connect(FIRST, daemon.socket))
        assert daemon.call("status")["clients"] < 200
        assert idle_longest.call("active")


@pytest.mark.parametrize("method, each", [("finished", 64), ("record", 1)])
def test_a_users_waiting_calls_and_recordings_are_limited(new_daemon, method, each):
    daemon = start_replay(new_daemon(), 2, "--system")
    with contextlib.ExitStack() as stack:
        *crowd, last = map(stack.enter_context, crowd_of(FIRST, daemon, 17))
        for client in crowd:
            client.send(line({"jsonrpc": "2.0", "method": method}) * each)
            client.call("status")
        with pytest.raises(RpcError) as refusal:
            last.call(method)
        assert refusal.value.code == OVER_LIMIT and "this user" in refusal.value.message
        assert stack.enter_context(connect(SECOND, daemon.socket)).call("record")


def test_who_shows_each_user_their_own_processes_and_root_all(shared, laptop, whichgpu):
    laptop.discrete.wake()
    laptop.discrete.hold("blender", uid=FIRST)
    laptop.discrete.hold("darktable", uid=SECOND)
    for uid, names in (FIRST, ["blender"]), (SECOND, ["darktable"]), \
            (ROOT, ["blender", "darktable"]):
        holders = json.loads(whichgpu(uid, "--socket", shared.socket, "who", "--json").stdout)
        assert sorted(holder["name"] for holder in holders) == names
        with connect(uid, shared.socket) as connection:
            assert connection.call("who")["hidden"] == (uid != ROOT)


def test_the_timeline_names_a_process_to_its_user_alone(shared, laptop):
    def names_blender(uid):
        with connect(uid, shared.socket) as connection:
            card = connection.call("timeline")["gpus"][1]
        return ["blender" in str(card[member]) for member in ("woken_by", "kept_awake_by")]

    shared.call("who")
    with laptop.at_once():
        laptop.discrete.hold("blender", uid=FIRST)
        laptop.discrete.wake()
    for change in laptop.discrete.wake, laptop.discrete.sleep:
        change()
        shared.call("refresh")
        until(lambda: all(names_blender(FIRST)))
        assert not any(names_blender(SECOND))


def test_awake_names_a_process_to_its_user_alone(shared, laptop, whichgpu):
    laptop.write("/dev/nvidia-uvm", "")
    with laptop.at_once():
        laptop.discrete.wake()
        laptop.discrete.hold("blender", uid=FIRST).open_file("/dev/nvidia-uvm")
    shared.call("refresh")

    def awake(uid, *flags):
        return whichgpu(uid, "--socket", shared.socket, "awake", *flags).stdout
    until(lambda: "blender" in awake(FIRST))
    assert awake(SECOND) == "dGPU: process\n" and "blender" not in awake(SECOND, "--json")


def test_why_and_top_name_a_process_to_its_user_alone(shared, laptop, whichgpu):
    laptop.write("/dev/nvidia-uvm", "")
    with laptop.at_once():
        laptop.discrete.wake()
        laptop.discrete.hold("blender", uid=FIRST).open_file("/dev/nvidia-uvm")
    for command in ["why"], ["why", "--json"], ["top"], ["watch", "--waybar", "--count=1"]:
        for uid in ROOT, FIRST, SECOND:
            output = whichgpu(uid, "--socket", shared.socket, *command).stdout
            assert ("blender" in output) == (uid != SECOND), command
    [card] = json.loads(whichgpu(SECOND, "--socket", shared.socket, "why", "-j", "dgpu").stdout)
    [reason] = card["reasons"]
    assert reason["code"] == "unknown" and "Other users' processes" in reason["message"]


def test_anothers_job_shows_as_in_ps_and_not_under_hidepid(server, start, whichgpu):
    nvidia = Nvidia(server, server.chips)
    job = nvidia.start_job(server.cards[0], "train", command=["train", "--key=secret"], uid=FIRST)
    nvidia.open_all("secret", uid=FIRST)
    daemon = start(server, "--system")
    until(lambda: any(each["job"] for each in daemon.call("who")["processes"]))

    def seen(groups=()):
        with connect(SECOND, daemon.socket, groups) as connection:
            who = connection.call("who")
        assert "secret" not in str(who)
        return [(each["pid"], each["name"], each["uid"]) for each in who["processes"]]

    assert seen() == [(job.pid, "train", FIRST)]
    assert str(FIRST) in whichgpu(SECOND, "--socket", daemon.socket, "list").stdout
    server.mount_proc("rw,gid=77,hidepid=invisible", pids=[1])
    assert (seen(), len(seen([77]))) == ([], 1)
    output = whichgpu(SECOND, "--socket", daemon.socket, "why", "-j").stdout
    assert output.count("A job that cannot be seen") == 1 and "train" not in output


def test_gpu_hours_name_a_user_to_that_user_alone(server, start):
    def history_for(uid):
        with connect(uid, daemon.socket) as connection:
            card = connection.call("timeline")["gpus"][1]
            return str([[each["user"] for each in card["used_by"]],
                        [(event.get("process"), [each["uid"] for each in event.get("used_by", [])])
                         for event in connection.call("history")["events"]]])

    nvidia = Nvidia(server, server.chips)
    job = nvidia.start_job(server.cards[0], uid=FIRST)
    daemon = start(server, "--system")
    watcher = daemon.subscribe(types=["idle"])
    until(lambda: str(FIRST) in history_for(FIRST))
    assert str(FIRST) not in history_for(SECOND)
    nvidia.end_job(server.cards[0], job)
    watcher.event()
    assert str(FIRST) in history_for(FIRST) and str(FIRST) not in history_for(SECOND)


def test_events_name_a_process_to_its_user_alone(shared, laptop):
    with connect(FIRST, shared.socket) as first, connect(SECOND, shared.socket) as second:
        for connection in first, second:
            connection.call("subscribe")
        with laptop.at_once():
            laptop.discrete.hold("blender", uid=FIRST)
            laptop.discrete.wake()
        assert "blender" in first.event("wake")["cause"]
        assert "blender" not in str(second.event("wake"))

        assert "blender" in str(first.call("history"))
        assert "blender" not in str(second.call("history"))
        second.call("subscribe", since=0)
        assert "blender" not in str(second.event("wake"))


def test_who_held_a_gpu_is_told_to_that_user_alone(shared, laptop):
    with connect(FIRST, shared.socket) as first, connect(SECOND, shared.socket) as second:
        for connection in first, second:
            connection.call("subscribe")
            connection.call("who")
        with laptop.at_once():
            laptop.discrete.hold("blender", uid=FIRST)
            laptop.discrete.wake()
        first.event("wake")
        who = first.call("who")
        assert "blender" in str(who["openers"]) and "blender" in str(who["awake"])
        assert "blender" not in str(second.call("who"))

        laptop.discrete.sleep()
        assert [held["name"] for held in first.event("sleep")["held_by"]] == ["blender"]
        assert second.event("sleep")["held_by"] == []
        assert "blender" not in str(second.call("history"))


def test_recordings_name_a_process_to_its_user_alone(shared, laptop):
    with connect(FIRST, shared.socket) as first, connect(SECOND, shared.socket) as second:
        for connection in first, second:
            connection.call("record")
        with laptop.at_once():
            laptop.discrete.hold("blender", uid=FIRST)
            laptop.discrete.wake()
        for connection in first, second:
            connection.call("refresh")
            connection.call("status")  # reports may follow the reply to the refresh
        assert "blender" in str(first.notifications)
        assert second.notifications and "blender" not in str(second.notifications)


@pytest.mark.parametrize("method, params", [
    ("stop", {}), ("refresh", {"wake": True}), ("live", {"wake": True}),
    ("measured", {"results": []}), ("cordon", {"gpu": "0000:01:00.0"}),
    ("cordon", {"gpu": "0000:01:00.0", "clear": True})])
def test_other_users_may_not_stop_wake_or_store(shared, method, params):
    with connect(FIRST, shared.socket) as connection:
        with pytest.raises(RpcError) as refusal:
            connection.call(method, **params)
        assert refusal.value.code == NOT_PERMITTED
        connection.call("refresh")


def test_whoever_may_open_a_card_may_have_it_woken(shared, laptop):
    def may_wake(uid, groups=()):
        with connect(uid, shared.socket, groups) as connection, contextlib.suppress(RpcError):
            return bool(connection.call("refresh", wake=True))
        return False

    file = laptop.path(shared.gpu(laptop.discrete)["device_files"][0])
    os.chown(file, ROOT, 44)
    file.chmod(0o660)
    assert may_wake(FIRST, [44]) and not may_wake(FIRST)
    file.chmod(0o666)
    assert may_wake(FIRST)

    owner, user, group, mask, others = 1, 2, 4, 16, 32
    acl = [(owner, 6, -1), (user, 6, SECOND), (group, 0, -1), (mask, 6, -1), (others, 0, -1)]
    try:
        os.setxattr(file, "system.posix_acl_access",
                    struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in acl))
    except OSError:
        pytest.skip("the rest needs a file system with ACLs")
    assert may_wake(SECOND) and not may_wake(FIRST, [44])


def test_the_client_reports_a_refusal(shared, whichgpu):
    for command in ["stop"], ["refresh", "--wake"]:
        assert "root" in whichgpu(FIRST, "--socket", shared.socket, *command, status=3).stderr


def test_a_daemon_without_the_flag_is_private(laptop, start, whichgpu):
    whichgpu(FIRST, "--socket", start(laptop).socket, "active", status=3)


def test_history_is_not_left_for_others_to_read(shared):
    assert list(shared.state_dir.iterdir())
    listing = subprocess.run([*as_user(FIRST), "find", shared.state_dir, "-type", "f", "-readable"],
                             cwd="/", capture_output=True, text=True)
    assert listing.stdout == ""


@pytest.fixture
def start_as(prefix, new_daemon):
    """Starts a daemon on an empty machine under another uid, listening at `path`."""
    def start(uid, path, *flags, within=()):
        daemon = new_daemon()
        daemon.socket = path
        os.chown(daemon.folder, uid, uid)
        env = {name: value for name, value in daemon.env.items() if name != "WHICHGPU_SOCKET"}
        if within:  # its /run is the test's own
            env["HOST_PATHS"] += ":/run"
        daemon.process = subprocess.Popen(
            [*within, *as_user(uid), prefix / "bin/whichgpud", *flags], env=env)

        def answers():
            assert daemon.process.poll() is None
            with contextlib.suppress(ConnectionError, FileNotFoundError):
                return connect(uid, path)
        until(answers).close()
        return daemon
    return start


@pytest.mark.parametrize("uid", [OWNER, ROOT])
def test_root_and_its_own_user_may_stop_it(uid, start_as, new_folder):
    path = new_folder() / "socket"
    os.chown(path.parent, OWNER, OWNER)
    daemon = start_as(OWNER, path, "--system", "--socket", path)
    with connect(FIRST, path) as other, pytest.raises(RpcError):
        other.call("stop")
    with connect(uid, path) as connection:
        connection.call("stop")
    assert daemon.wait() == 0


class PrivateRun:
    """A folder that commands started `within` it see as /run, in place of the machine's."""

    def __init__(self, folder):
        self.folder = folder
        self.within = ["unshare", "--mount", "sh", "-c", 'mount -n --bind "$0" /run && exec "$@"',
                       folder]
        (folder / f"user/{FIRST}").mkdir(parents=True)
        os.chown(folder / f"user/{FIRST}", FIRST, FIRST)

    def unit_socket(self, scope):
        """Where that socket unit listens for FIRST, as seen from outside."""
        unit = (SOURCE / "systemd" / scope / "whichgpu.socket").read_text()
        path = re.search("(?m)^ListenStream=(.*)", unit)[1].replace("%t", f"/run/user/{FIRST}")
        return self.folder / Path(path).relative_to("/run")


@pytest.fixture
def run(new_folder):
    run = PrivateRun(new_folder())
    if subprocess.run([*run.within, "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    return run


def test_the_systems_daemon_comes_first_but_stop_ends_ones_own(start_as, whichgpu, run):
    def pid_for(command, uid):
        return json.loads(whichgpu(uid, command, "--json", within=run.within).stdout)["pid"]

    own = start_as(FIRST, run.unit_socket("user"), within=run.within)
    assert pid_for("status", FIRST) == own.pid
    system = start_as(ROOT, run.unit_socket("system"), "--system", within=run.within)
    assert pid_for("status", FIRST) == pid_for("status", SECOND) == system.pid
    assert pid_for("stop", FIRST) == own.pid and own.wait() == 0


@pytest.mark.parametrize("mapping", [["--map-root-user"], []])
def test_a_rootless_container_trusts_the_systems_socket_alone(start_as, prefix, run, mapping):
    def status(*flags):
        return subprocess.run(
            [*run.within, *as_user(FIRST), "unshare", "--user", *mapping, prefix / "bin/whichgpu",
             "status", *flags], env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)

    if subprocess.run([*as_user(FIRST), "unshare", "--user", *mapping, "true"]).returncode != 0:
        pytest.skip("needs user namespaces")
    strangers = run.folder / "stranger/socket"
    strangers.parent.mkdir()
    os.chown(strangers.parent, SECOND, SECOND)
    start_as(SECOND, strangers, "--system", "--socket", strangers)
    assert "not trusted" in status("--socket", strangers).stderr

    start_as(ROOT, run.unit_socket("system"), "--system", within=run.within)
    assert "for all users" in status().stdout
    run.unit_socket("system").parent.chmod(0o777)
    assert status().returncode == 3
