"""watch and wait."""
import json
import signal
import subprocess

import pytest

from harness import TIMEOUT, until
from harness.client import in_terminal, read_line, watching
from harness.scripted import ScriptedDaemon, make_event, make_gpu, make_state

CARD = make_gpu("0000:01:00.0", "GeForce", state="asleep")


def flap(daemon, gpu, times=1):
    for change in [gpu.wake, gpu.sleep] * times:
        change()
        daemon.call("refresh")


def flaps(count, first=1):
    return [make_event(*(("wake", CARD, "asleep", "awake") if seq % 2 else
                         ("sleep", CARD, "awake", "asleep")), seq=seq)
            for seq in range(first, first + count)]


def finish(client, status=0):
    output, errors = client.communicate(timeout=TIMEOUT)
    assert client.returncode == status, errors
    return output.splitlines()


def test_each_line_reaches_a_pipe_at_once(macbook, start):
    daemon = start(macbook)
    client = watching(daemon, "watch", "--type", "switch")
    macbook.higher_performance()
    line = read_line(client)
    assert "switch      GeForce 9400M → " in line and "9600M GT" in line
    assert line.endswith("(power profile changed to performance)")


def test_json_lines_are_the_daemons_events(laptop, start):
    daemon = start(laptop)
    subscriber = daemon.subscribe()
    client = watching(daemon, "watch", "--json", "--count", "4")
    flap(daemon, laptop.discrete, 2)
    assert list(map(json.loads, finish(client))) == subscriber.events()


def test_filters(laptop, start):
    daemon = start(laptop)
    flap(daemon, laptop.discrete)
    laptop.set_power("ac")
    laptop.integrated.connect("DP-1")
    flap(daemon, laptop.discrete)

    def types(count, *flags):
        return daemon.run("watch", "--since", 0, "--count", count, "--format", "{type}",
                          *flags).stdout.split()
    assert types(3, "--type", "Sleep, POWER") == ["sleep", "power", "sleep"]
    assert types(3, "--type", "sleep", "--type", "power") == ["sleep", "power", "sleep"]
    assert types(4, "--gpu", "nvidia") == ["wake", "sleep", "wake", "sleep"]
    assert types(1, "--gpu", "integrated") == ["display"]
    assert types(0) == []


def test_a_switch_is_about_both_gpus(macbook, start):
    daemon = start(macbook)
    clients = [watching(daemon, "watch", "--type=switch", "--count=1", "--format={to}", "--gpu", id)
               for id in macbook.gpus]
    macbook.higher_performance()
    assert [finish(client) for client in clients] == [[macbook.discrete.id]] * 2


def test_a_gpu_that_comes_back_at_another_address_is_still_followed(laptop, start):
    daemon = start(laptop)
    client = watching(daemon, "watch", "--gpu", "nvidia", "--format", "{type} {gpu}")
    laptop.discrete.remove()
    assert read_line(client) == "removed 0000:01:00.0"
    laptop.add_gpu("0000:05:00.0", "10de:28e0", "nvidia")
    assert read_line(client) == "added 0000:05:00.0"


def test_initial_comes_first_and_reads_as_an_event_and_as_a_state(laptop, start):
    daemon = start(laptop)
    client = daemon.spawn("watch", "--initial", "--json", "--type", "wake")
    initial = json.loads(read_line(client))
    assert initial["type"] == "initial" and initial["gpu"] == initial["to"] == laptop.integrated.id
    assert daemon.state().items() <= initial.items()
    laptop.discrete.wake()
    assert json.loads(read_line(client))["seq"] == initial["seq"] + 1


def test_a_format_may_name_fields_that_only_some_events_have(laptop, start):
    template = "{type} {error} {api|-} {platform|-} {vendor|-}"
    result = start(laptop).run("watch", "--initial", "-n1", "-f", template)
    assert result.stdout == "initial null - - -\n"


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_outlives_a_restart_and_starts_no_daemon(laptop, start, end):
    daemon = start(laptop)
    client = watching(daemon, "watch", "--json")
    flap(daemon, laptop.discrete)
    seen = [json.loads(read_line(client)) for _ in range(2)]

    getattr(daemon, end)()
    laptop.set_power("ac")
    daemon.start()
    flap(daemon, laptop.discrete)
    history = daemon.json_lines("history")
    seen += [json.loads(read_line(client)) for _ in history[2:]]
    assert seen == history and seen[-1]["type"] == "sleep"
    assert daemon.call("status")["pid"] == daemon.pid


def test_a_new_stream_begins_with_a_gap_whatever_the_filter(laptop, start):
    daemon = start(laptop)
    client = watching(daemon, "watch", "--type=wake", "--gpu=nvidia", "--format={type}")
    daemon.stop()
    daemon.start("--state-dir", daemon.folder / "other")
    assert read_line(client) == "gap"
    laptop.discrete.wake()
    assert read_line(client) == "wake"


def test_a_slow_reader_that_is_cut_off_in_mid_line_resumes_where_it_was(new_daemon):
    cli = new_daemon()
    broadcasts = [[*flaps(3), b'{"jsonrpc":"2.0","method":"ev', None], [None], flaps(2, first=4)]
    with ScriptedDaemon(cli.socket, make_state(CARD), broadcasts=broadcasts) as daemon:
        result = cli.run("watch", "--count", 5, "--exec", 'echo "$WHICHGPU_SEQ"')
    assert result.stdout.split() == ["1", "2", "3", "4", "5"]
    assert [each["params"] for each in daemon.requests] == [{}, *[{"since": 3, "stream": "a1"}] * 2]


@pytest.mark.parametrize("command", ["watch", "history"])
def test_types_and_members_from_a_later_release_are_passed_on(new_daemon, command):
    cli = new_daemon()
    events = [make_event("thermal", CARD, {"level": "cool"}, {"level": "hot"}, celsius=91),
              make_event("wake", CARD, "asleep", "dozing", seq=2, process={"level": 3})]
    with ScriptedDaemon(cli.socket, make_state(CARD), events, broadcasts=[events] * 4):
        def lines(*flags):
            return cli.run(command, "--count", 2, *flags).stdout.splitlines()
        assert list(map(json.loads, lines("--json"))) == events
        assert lines("--format", "{type} {to.level|-} {process.level|-}") == ["thermal hot -",
                                                                              "wake - 3"]
        first, second = lines()
        assert "thermal" in first and "hot" in first and second.endswith("GeForce is dozing")
        if command == "watch":
            hooked = lines("--exec", 'echo "$WHICHGPU_TYPE"; cat')
            assert hooked[::2] == ["thermal", "wake"]
            assert list(map(json.loads, hooked[1::2])) == events


@pytest.mark.parametrize("arguments", [["watch"], ["watch", "--waybar"], ["record"]])
def test_it_ends_quietly_when_its_pipe_closes_though_no_event_comes(laptop, start, arguments):
    daemon = start(laptop)
    client = daemon.spawn(*arguments)
    until(lambda: daemon.call("status")["clients"] > 1)
    client.stdout.close()
    assert client.wait(TIMEOUT) in (0, -signal.SIGPIPE) and client.stderr.read() == ""


def test_it_ends_when_its_pipe_closes_while_the_daemon_is_away(laptop, start):
    daemon = start(laptop)
    client = watching(daemon, "watch")
    daemon.stop()
    client.stdout.close()
    assert client.wait(TIMEOUT) == 0


def test_a_hook_gets_the_event_on_its_input_and_in_variables(laptop, start):
    daemon = start(laptop)
    flap(daemon, laptop.discrete)
    line, *variables = daemon.run("watch", "--since=0", "--count=1", "--exec",
                                  "cat; env | grep ^WHICHGPU_").stdout.splitlines()
    event = json.loads(line)
    assert event == daemon.json_lines("history")[0]
    for key in "stream seq time type gpu name from to cause active mode".split():
        assert f"WHICHGPU_{key.upper()}={event[key] or ''}" in variables


def test_hooks_run_one_at_a_time_and_a_failing_one_loses_nothing(laptop, start):
    daemon = start(laptop)
    gate = daemon.folder / "gate"
    client = watching(daemon, "watch", "--count=4", "--exec",
                      f"echo begin $WHICHGPU_SEQ; until [ -e {gate} ]; do sleep 0.02; done; "
                      "echo end $WHICHGPU_SEQ; [ $WHICHGPU_SEQ = 2 ] && kill -9 $$; exit 7")
    flap(daemon, laptop.discrete, 2)
    daemon.restart()
    gate.touch()
    output, errors = client.communicate(timeout=TIMEOUT)
    assert output.splitlines() == [f"{edge} {seq}" for seq in (1, 2, 3, 4)
                                   for edge in ("begin", "end")]
    assert "status 7 on event 1" in errors and "status 137 on event 2" in errors
    assert client.returncode == 0


def test_a_hook_need_not_read_its_input(new_daemon):
    cli = new_daemon()
    with ScriptedDaemon(cli.socket, make_state(make_gpu("a", "x", padding="x" * 200_000))):
        assert cli.run("watch", "--initial", "--count=1", "--exec", "echo ran").stdout == "ran\n"


def test_a_terminal_gets_a_switch_as_a_headline_and_a_pipe_gets_equal_lines(macbook, start):
    daemon = start(macbook)
    macbook.higher_performance()
    daemon.call("refresh")
    macbook.set_power("battery")
    count = daemon.call("refresh")["seq"]
    arguments = "watch", "--since=0", f"--count={count}"
    piped = daemon.run(*arguments).stdout.splitlines()
    assert [int(line.split()[2]) for line in piped] == list(range(1, count + 1))

    headline, *effects, last = in_terminal(daemon, *arguments, env={"NO_COLOR": 1}).splitlines()
    assert headline in piped and headline.split()[3] == "switch"
    assert last == piped[-1] and "battery" in last
    assert len(effects) == count - 2 and all(line.startswith(" " * 28) for line in effects)
    assert {"mode", "display", "capability"} <= {line.split()[0] for line in effects}


def test_the_initial_event_is_about_the_gpu_that_was_named(laptop, start):
    daemon = start(laptop)
    arguments = "watch", "--initial", "--count=1", "--gpu"
    event = daemon.json(*arguments, "discrete")
    assert (event["gpu"], event["name"], event["to"], event["cause"]) == (
        laptop.discrete.id, daemon.gpu(laptop.discrete)["name"], "asleep", None)
    assert event.items() >= daemon.state().items()
    assert " is asleep, mode hybrid" in daemon.run(*arguments, "discrete").stdout
    assert daemon.json(*arguments, "integrated")["to"] == laptop.integrated.id


def test_a_condition_that_holds_returns_at_once(laptop, start):
    daemon = start(laptop)
    for condition in ["active=intel", "mode=hybrid", "Mode = HYBRID", "awake=active",
                      "asleep=01:00.0", "present=discrete"]:
        assert daemon.run("wait", condition, "--timeout", "0").stdout == ""
    assert daemon.json("wait", "mode=hybrid") == daemon.state()


def test_a_condition_that_never_holds_times_out(laptop, start):
    daemon = start(laptop)
    for condition in "switch", "active=nvidia", "mode=none", "awake=nvidia", "present=radeon":
        result = daemon.run("wait", condition, "--timeout", "20ms", "--json", status=1)
        assert result.stdout == "" and "timed out" in result.stderr


def test_wait_returns_when_it_happens(macbook, start):
    daemon = start(macbook)
    clients = [watching(daemon, "wait", condition, "--json")
               for condition in ["switch", "active=02:00.0", "mode=discrete", "present=cuda:1"]]
    assert [client.poll() for client in clients] == [None] * 4
    macbook.higher_performance()
    assert [json.loads(finish(client)[0])["mode"] for client in clients] == ["discrete"] * 4


@pytest.mark.parametrize("condition", ["awake=nvidia", "present=amd"])
def test_a_condition_that_held_only_briefly_is_not_missed(laptop, start, condition):
    daemon = start(laptop)
    client = watching(daemon, "wait", condition, stdout=subprocess.DEVNULL)
    client.send_signal(signal.SIGSTOP)
    flap(daemon, laptop.discrete)
    radeon = laptop.add_gpu("0000:05:00.0", "1002:73df", "amdgpu")
    daemon.call("refresh")
    radeon.remove()
    daemon.call("refresh")
    client.send_signal(signal.SIGCONT)
    assert client.wait(TIMEOUT) == 0


def test_since_closes_the_race_between_an_action_and_the_wait(laptop, start):
    daemon = start(laptop)
    flap(daemon, laptop.discrete)
    daemon.run("wait", "sleep", "--since", 0, "--timeout", 0)
    daemon.run("wait", "awake=nvidia", "--since", 0)
    daemon.run("wait", "wake", "--since", 1, "--timeout", "50ms", status=1)


def test_wait_fails_if_its_daemon_does_not_come_back(laptop, start):
    daemon = start(laptop)
    client = watching(daemon, "wait", "switch")
    daemon.stop()
    finish(client, status=3)
