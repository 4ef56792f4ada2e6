"""What commands ask of the daemon, and what they make of an answer that is incomplete."""
import pytest

from harness import TIMEOUT, until
from harness.scripted import ScriptedDaemon, make_gpu, make_state

NO_INOTIFY = "cannot use inotify: Too many open files"


def card(id="0000:10:00.0", **members):
    return make_gpu(id, "H100", **{"usable": True, "vendor_id": "10de", "busy": False, "jobs": 0,
                                   "driver": {"name": "nvidia"}, **members})


class Server(ScriptedDaemon):
    def __init__(self, client, *cards, stuck=None, **results):
        self.stuck, self.connections = stuck, 0
        state = make_state(*cards, mode="headless", machine="server", sampler={"status": "ok"})
        super().__init__(client.socket, state, **results)

    def _serve(self, peer):
        self.connections += 1
        super()._serve(peer)

    def _answer(self, method, params):
        if self.stuck and params.get("parts"):
            return {"state": self.state, "stuck": self.stuck}
        return super()._answer(method, params)

    @property
    def samples(self):
        return [request["params"] for request in self.requests
                if request["method"] == "query" and request["params"]["parts"]]


@pytest.mark.parametrize("command, calls", [
    ("why", 1), ("who nvidia", 1), ("metrics", 1), ("list --live", 1), ("show", 1), ("list", 2),
    ("doctor", 2), ("pick", 2), ("run --idle -- true", 2), ("env --count 2", 2)])
def test_a_command_makes_one_or_two_calls(new_daemon, command, calls):
    client = new_daemon()
    with Server(client, card(), card("0000:11:00.0")) as server:
        assert client.run(*command.split(), status=None).returncode in (0, 1)
    assert len([each for each in server.requests if each["id"] != "ping"]) == calls


@pytest.mark.parametrize("command, must_know", [
    ("pick", False), ("pick --idle", True), ("pick --min-free 1G", True),
    ("wait idle=nvidia", True), ("wait busy=nvidia --timeout 0", False)])
def test_only_a_need_for_a_free_gpu_has_a_card_that_may_sleep_sampled(new_daemon, command,
                                                                      must_know):
    client = new_daemon()
    with Server(client, card()) as server:
        client.run(*command.split(), status=None)
    assert {sample["must_know"] for sample in server.samples} == {must_know}


def test_a_waiting_command_keeps_its_connection(new_daemon):
    client = new_daemon()
    gpu = card(busy=True, jobs=1)
    with Server(client, gpu) as server:
        waiting = client.spawn("pick", "--idle", "--wait")
        until(lambda: len(server.samples) > 1)
        gpu.update(busy=False, jobs=0)
        assert waiting.communicate(timeout=TIMEOUT)[0] == gpu["id"] + "\n"
    assert server.connections == 1


def test_a_card_that_is_not_known_to_be_idle_is_not_idle(new_daemon):
    client = new_daemon()
    with Server(client, card(busy=None, jobs=0)):
        assert "not known whether it has a job" in client.run("pick", "--idle", status=1).stderr


def test_jobs_that_can_never_be_known_are_not_waited_for(new_daemon):
    client = new_daemon()
    with Server(client, card(busy=None, jobs=None, driver=None)) as server:
        server.state["sampler"] = {"status": "absent"}
        errors = client.run("run", "--idle", "--wait", "--", "true", status=125).stderr
    assert "no GPU fits" in errors and "not known whether it has a job" in errors


@pytest.mark.parametrize("command", ["why", "who", "list", "doctor", "metrics", "top",
                                     "wait idle=nvidia"])
def test_an_incomplete_answer_is_not_shown_as_whole(new_daemon, command):
    client = new_daemon()
    with Server(client, card(), stuck="listing the processes"):
        output = client.run(*command.split(), status=3)
    assert "stuck in listing the processes" in output.stderr and not output.stdout


def test_without_a_sample_a_job_runs_with_a_warning_but_no_card_is_idle(new_daemon):
    client = new_daemon()
    with Server(client, card(), stuck="sampling"):
        assert "could not be checked" in client.run("run", "--", "true").stderr
        client.run("pick", "--idle", status=1)


def test_a_failing_source_of_holders_is_told_of(new_daemon):
    client = new_daemon()
    with Server(client, card(), status={"holders_error": NO_INOTIFY},
                who={"processes": [], "error": NO_INOTIFY}):
        assert NO_INOTIFY in " ".join(client.run("status").stdout.split())
        assert NO_INOTIFY in client.run("who").stderr
        findings = {each["code"]: each for each in client.json("doctor", status=None)}
    assert NO_INOTIFY in findings["holders-not-watched"]["message"]
