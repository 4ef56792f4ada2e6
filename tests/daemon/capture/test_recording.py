"""Recordings: what goes into one, and how one plays."""
import json
import subprocess

import pytest

from harness import SOURCE, WHICHGPUD, validate

SHIPPED = (SOURCE / "share/whichgpu/macbook.jsonl").read_text()


def sped_up(text):
    """The same recording, a hundred times as fast."""
    lines = [json.loads(line) for line in text.splitlines()]
    return "".join(json.dumps({**line, "at": line["at"] / 100} if "at" in line else line) + "\n"
                   for line in lines)


def event_summaries(events):
    return [{key: event[key] for key in ("type", "gpu", "name", "from", "to", "cause")}
            for event in events]


@pytest.fixture
def play(start, new_folder):
    """Returns the daemon and all its events, once it has played these bytes."""
    def play(content):
        path = new_folder() / "recording"
        path.write_bytes(content)
        daemon = start(None, "--replay", path)
        daemon.call("finished")
        return daemon, daemon.call("history")["events"]
    return play


def test_the_shipped_recording_switches_there_and_back_and_stores_no_history(play):
    daemon, events = play(sped_up(SHIPPED).encode())
    switches = [event for event in events if event["type"] == "switch"]
    assert [event["name"] for event in switches] == ["GeForce 9600M GT", "GeForce 9400M"]
    assert "higher performance" in switches[0]["cause"]
    assert all(event["replay"] for event in events) and daemon.state()["replay"]
    assert daemon.json("active")["cuda"]["cores"] == 16
    brief = daemon.connect(validate=False).call("active", brief=True)
    validate("active_brief", brief)
    assert brief["name"] == "GeForce 9400M" and "cuda" not in brief
    assert daemon.call("refresh")["seq"] == len(events)
    daemon.stop()
    assert not daemon.state_dir.exists()


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
    lambda text: text.rstrip(),
    lambda text: f"```json\n{text}```\n",
    lambda text: text.replace("0000:02:00.0", "00000000:02:00.0"),
], ids=["crlf", "byte-order-mark", "blank-lines", "no-last-newline", "fenced",
        "long-addresses"])
def test_however_it_was_saved_it_plays_the_same(play, save):
    text = sped_up(SHIPPED)
    assert event_summaries(play(save(text).encode())[1]) == event_summaries(play(text.encode())[1])


def with_line(number, line):
    lines = SHIPPED.splitlines()
    lines[number - 1] = line
    return "\n".join(lines).encode()


@pytest.mark.parametrize("content, complaint", [
    (b"", "line 1: it is empty"),
    (SHIPPED.encode("utf-16"), "UTF-16"),
    (SHIPPED.encode()[:-40], "line 10: malformed JSON"),
    (SHIPPED.partition("\n")[2].encode(), "line 1: other JSON"),
    (SHIPPED.partition("\n")[0].encode(), "before its first scan"),
    (with_line(1, '{"format":"whichgpu recording","version":3}'), "version 3, from a newer"),
    (with_line(2, '{"at":0,"report":"resume"}'),
     "line 2: the first line after the header must be a scan"),
    (with_line(3, '{"at":0,"report":"rumour"}'), 'line 3: "report"'),
    (with_line(4, '{"report":"resume"}'), 'line 4: "at"'),
    (with_line(6, '{"at":1,"report":"resume"}'), "line 6: \"at\" is earlier"),
    (with_line(5, '{"at":9,"report":"scan","gpus":[{}]}'), "line 5: every GPU"),
    (SHIPPED.replace('"off"', '"Off"').encode(), 'line 2: "state" must be awake'),
    (SHIPPED.replace('"ok"', '"OK"').encode(), 'line 3: "status" must be ok'),
    (with_line(4, '{"at":0,"report":"resume","from":"noon"}'), 'line 4: "from"'),
], ids=range(14))
def test_a_broken_recording_is_refused_by_its_line(new_daemon, content, complaint):
    daemon = new_daemon()
    path = daemon.folder / "broken"
    path.write_bytes(content)
    result = subprocess.run([WHICHGPUD, "--replay", path], env=daemon.env, capture_output=True,
                            text=True, timeout=60)
    assert result.returncode == 1 and complaint in result.stderr and str(path) in result.stderr
    assert path.read_bytes() == content and not daemon.socket.exists()


def test_where_old_events_are_dropped_the_history_says_from_when_it_is_whole(play):
    def scan(number):
        gpus = [{"id": f"gpu{each}", "name": "x" * 2000, "state": ["awake", "asleep"][number % 2]}
                for each in range(10)]
        return json.dumps({"at": number, "report": "scan", "gpus": gpus}) + "\n"

    daemon, events = play("".join([SHIPPED.splitlines(True)[0], *map(scan, range(250))]).encode())
    last_dropped = events[0]["seq"] - 1
    assert last_dropped % 10, "it must be of the same scan as the first that is kept"
    assert daemon.call("status")["history"]["since"] == events[0]["time"]


def record(daemon, act):
    """Returns the recording of what `act` does, and the events that it made."""
    recorder, watcher = daemon.connect(), daemon.subscribe()
    header = recorder.call("record")
    act(watcher)
    events = watcher.events()
    recorder.call("status")
    lines = [header, *(message["params"] for message in recorder.notifications)]
    return "".join(json.dumps(line) + "\n" for line in lines), events


@pytest.mark.threads
def test_a_recording_plays_as_it_happened(macbook, start, play):
    def switch(watcher):
        macbook.higher_performance()
        watcher.call("refresh")

    daemon = start(macbook)
    text, events = record(daemon, switch)
    replayed, replayed_events = play(text.encode())
    assert "switch" in [event["type"] for event in events]
    assert event_summaries(replayed_events) == event_summaries(events)
    assert [gpu["opencl"] for gpu in replayed.state()["gpus"]] == [
        gpu["opencl"] for gpu in daemon.state()["gpus"]]


def test_a_recording_does_not_tell_whose_machine_it_is(laptop, start, play):
    def use_the_card(watcher):
        with laptop.at_once():
            laptop.discrete.hold("blender")
            laptop.discrete.wake()
        watcher.call("refresh")

    daemon = start(laptop.install_libraries())
    text, _ = record(daemon, use_the_card)
    for secret in laptop.chip.uuid[4:], '"user"', '"uid"', '"command"', str(daemon.folder.parent):
        assert secret not in text
    card = play(text.encode())[0].gpu(laptop.discrete)
    assert card["cuda"]["uuid"] == "GPU-" + card["opencl"][0]["uuid"]


@pytest.mark.parametrize("library, shown", [
    ("/usr/local/ana/lib/libx.so", "libx.so"), ("/dev/shm/bo/libx.so", "libx.so"),
    ("/data/a project/libx.so", "libx.so"), ("../bo/libx.so", "libx.so"),
    ("/usr/lib/ana/libx.so", "/usr/lib/hidden-1/libx.so"),
    ("/usr/lib/libx.so", "/usr/lib/libx.so")])
def test_a_recording_keeps_only_the_systems_folders_and_no_name_in_them(server, new_folder, start,
                                                                        library, shown):
    vendors = new_folder()
    (vendors / "x.icd").write_text(library + "\n")
    daemon = start(server, env={"OCL_ICD_VENDORS": vendors, "USER": "ana"})
    text, _ = record(daemon, lambda watcher: watcher.call("refresh"))
    assert json.loads(text.splitlines()[1])["runtimes"][1]["library"] == shown
    assert library == shown or library.rpartition("/")[0] not in text
