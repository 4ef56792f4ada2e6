"""A daemon of another release is running, as after an upgrade."""
import os
import sys

import pytest

from harness import TIMEOUT
from harness.scripted import PROTOCOL, Refusal, ScriptedDaemon, make_state


class OtherRelease(ScriptedDaemon):
    def __init__(self, client, protocol=1, **status):
        self.protocol = protocol
        status = {"version": "0.1.0", "protocol": protocol, "uid": os.geteuid(), "system": False,
                  "state_dir": str(client.state_dir), **status}
        super().__init__(client.socket, make_state(), status=status, stop=status, active=None)

    def _answer(self, method, params):
        if method not in self.results:
            raise Refusal(-32601, f"there is no method {method}")
        return super()._answer(method, params)

    @property
    def methods(self):
        return [request["method"] for request in self.requests]


@pytest.mark.parametrize("command", [
    "active", "list", "why", "who", "report", "run -- true", "watch --initial --count 1"])
def test_the_users_own_older_daemon_is_replaced(laptop, new_daemon, command):
    client = new_daemon(laptop)
    with OtherRelease(client) as old:
        client.run(*command.split())
    assert old.methods[-2:] == ["status", "stop"]
    assert client.call("status")["protocol"] == PROTOCOL


def test_the_new_daemon_gets_the_old_ones_state_folder(laptop, new_daemon):
    client = new_daemon(laptop)
    folder = str(client.folder / "elsewhere")
    with OtherRelease(client, state_dir=folder):
        client.run("active")
    assert client.call("status")["state_dir"] == folder


def test_clients_that_meet_it_together_all_get_the_same_new_daemon(laptop, new_daemon):
    client = new_daemon(laptop)
    with OtherRelease(client):
        runs = [client.spawn("list", "--format", "{id}") for _ in range(8)]
        outputs = {run.communicate(timeout=TIMEOUT) for run in runs}
    assert outputs == {(client.run("list", "--format", "{id}").stdout, "")}


RESTART = ("sudo launchctl kickstart -k system/org.whichgpu.daemon" if sys.platform == "darwin"
           else "sudo systemctl restart whichgpu.service")


@pytest.mark.parametrize("status, flags, words", [
    ({"system": True}, [], ["(0.1.0) is older", RESTART]),
    ({"protocol": PROTOCOL + 1, "version": "9.0"}, [], ["(9.0) is newer"]),
    ({"replay": True}, [], ["older", "replay"]),
    ({"uid": os.geteuid() + 1}, [], ["older", "another user's"]),
    ({}, ["--no-start"], ["older", "without --no-start"])])
def test_any_other_is_left_running_and_the_cure_is_named(new_daemon, status, flags, words):
    client = new_daemon()
    with OtherRelease(client, **status) as other:
        error = client.run("active", *flags, status=3).stderr
    assert [each for each in words if each not in error] == []
    assert other.methods == ["active", "status"]


@pytest.mark.parametrize("protocol", [1, PROTOCOL + 1])
def test_status_and_stop_work_with_every_release(new_daemon, protocol):
    client = new_daemon()
    with OtherRelease(client, protocol) as other:
        assert client.json("status")["protocol"] == protocol
        client.run("stop")
    assert other.methods == ["status", "stop"]
