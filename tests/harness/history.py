"""Writes history files, up to those of months of use, and reads the history back."""
import json
import time

from .scripted import timestamp
from .waiting import until

STREAM = "0123456789abcdef"


def _write(path, lines, **header):
    path.parent.mkdir(exist_ok=True)
    with open(path, "w") as file:
        print(json.dumps({"format": "whichgpu history", "version": 1, **header}), file=file)
        file.writelines(lines)


def write_journal(path, first, last):
    event = dict(stream=STREAM, seq=0, time="2026-01-01T00:00:00.000Z", type="power",
                 gpu=None, name=None, cause=None, active=None, mode="none",
                 **{side: dict(source="ac", profile=None) for side in ("from", "to")})
    line = json.dumps(event).replace('"seq": 0', '"seq": %d') + "\n"
    _write(path, (line % seq for seq in range(first, last + 1)))


def write_events(state_dir, events, kept_for):
    """A history that began `kept_for` seconds ago."""
    _write(state_dir / "history.jsonl",
           (json.dumps({**event, "stream": STREAM, "seq": seq}) + "\n"
            for seq, event in enumerate(events, 1)), time=timestamp(kept_for))


def write_wakes(state_dir, laptop, count):
    """Both files, in which the card wakes or sleeps once a minute until now. `count` is even."""
    now, process = time.time(), dict(pid=4242, name="firefox", uid=1000)
    common = dict(stream=STREAM, seq=0, time="%s", gpu=laptop.discrete.id,
                  name="NVIDIA GeForce RTX 4060", active=laptop.integrated.id, mode="hybrid")
    forms = [json.dumps({**common, **members}, separators=",:").replace('"seq":0', '"seq":%d')
             for members in (
        {"type": "sleep", "from": "awake", "to": "asleep", "cause": None,
         "held_by": [{**process, "ms": 59_000}]},
        {"type": "wake", "from": "asleep", "to": "awake", "process": process,
         "cause": "firefox (pid 4242) opened it"})]

    def stamp(seq):
        return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(now - (count - seq) * 60))
    half = count // 2
    for name, first, last in ("history.old.jsonl", 1, half), ("history.jsonl", half + 1, count):
        _write(state_dir / name, (forms[seq % 2] % (seq, stamp(seq)) + "\n"
                                  for seq in range(first, last + 1)), time=stamp(first))


def flip(laptop, watcher, times=1):
    """Wakes the card and lets it sleep again. Returns the events."""
    seen = []
    for _ in range(times):
        laptop.discrete.wake()
        seen.append(watcher.event("wake"))
        laptop.discrete.sleep()
        seen.append(watcher.event("sleep"))
    return seen


def history(daemon):
    events, page = [], {"next": 0, "more": True}
    with daemon.connect(validate=False) as connection:
        while page["more"]:
            page = connection.call("history", since=page["next"])
            events += page["events"]
    return events


def seqs(events):
    return [event["seq"] for event in events]


def marks_beside_socket(daemon):
    return list(daemon.folder.glob("socket.*.sent-*"))


def settled(daemon):
    """Waits until the journal has every event, which a slow disk may get after the clients."""
    newest = f'"seq":{daemon.state()["seq"]},'
    until(lambda: newest in (daemon.state_dir / "history.jsonl").read_text()
          and not marks_beside_socket(daemon))
    return daemon
