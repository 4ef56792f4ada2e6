"""A fake daemon, for replies that the real one cannot be made to give: any time, any bytes."""
import contextlib
import datetime
import json
import socket
import threading
import time

PAGE = 1000
PROTOCOL = 2


def timestamp(seconds_ago):
    moment = datetime.datetime.fromtimestamp(time.time() - seconds_ago, datetime.timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def make_gpu(id, name, **members):
    return {"id": id, "name": name, "vendor": "NVIDIA", "kind": "discrete", "active": False,
            "state": "awake", "driver": None, "displays": [], "cuda": None, "opencl": [],
            "supports": {"cuda": False, "opencl": False, "vulkan": False}, **members}


def make_state(*gpus, **members):
    active = next((gpu["id"] for gpu in gpus if gpu["active"]), None)
    return {"stream": "a1", "seq": 0, "active": active, "reason": "it exists", "mode": "hybrid",
            "power": {"source": "ac", "profile": None}, "gpus": gpus, "runtimes": [], **members}


def make_event(type, gpu=None, old=None, new=None, *, seconds_ago=0, **members):
    return {"stream": "a1", "seq": 1, "time": timestamp(seconds_ago), "type": type,
            "gpu": gpu and gpu["id"], "name": gpu and gpu["name"], "from": old, "to": new,
            "cause": None, "active": None, "mode": "hybrid", **members}


HOUR = 3600
PANEL = make_gpu("0000:00:02.0", "Iris Xe", kind="integrated", vendor="Intel", active=True)
CARD = make_gpu("0000:01:00.0", "GeForce", state="asleep")
DOCK = make_gpu("0000:05:00.0", "Radeon")
BATTERY, AC = ({"source": source, "profile": None} for source in ["battery", "ac"])


def awake(from_hours, to_hours, program=None):
    process = program and {"pid": 1, "name": program, "uid": 0}
    return [make_event("wake", CARD, "asleep", "awake", seconds_ago=from_hours * HOUR,
                       process=process),
            make_event("sleep", CARD, "awake", "asleep", seconds_ago=to_hours * HOUR)]


def unobserved(from_hours, to_hours):
    times = [make_event("", seconds_ago=hours * HOUR)["time"] for hours in (from_hours, to_hours)]
    return make_event("resume", None, *times, seconds_ago=to_hours * HOUR)


def day_of_events():
    """Ten hours: four on battery, two with the lid closed, and four on the mains."""
    return [
        *awake(9, 8, "blender"), *awake(7.3, 7.29, "firefox"), *awake(7.2, 7.19, "firefox"),
        unobserved(6, 4), make_event("power", None, BATTERY, AC, seconds_ago=4 * HOUR),
        make_event("added", DOCK, None, DOCK["id"], seconds_ago=3 * HOUR, state="awake"),
        make_event("switch", DOCK, PANEL["id"], DOCK["id"], seconds_ago=3 * HOUR),
        make_event("removed", DOCK, DOCK["id"], None, seconds_ago=2 * HOUR, state="awake"),
        make_event("switch", PANEL, DOCK["id"], PANEL["id"], seconds_ago=2 * HOUR),
        *awake(1, 0.5)]


class Refusal(Exception):
    """Refusal(code, message), raised by `_answer`, is sent as the error."""


class ScriptedDaemon:
    """
    Answers from `state`, `results` and `history`, less its first `dropped` events. Each subscriber
    in turn is sent the next item of `broadcasts`: a list of events, bytes, and None to hang up.
    """

    protocol = PROTOCOL

    def __init__(self, path, state, history=(), kept_for=0, broadcasts=(), dropped=0,
                 **results):
        self.history = [{**event, "seq": seq} for seq, event in enumerate(history, 1)]
        self.state = {**state, "seq": len(self.history)}
        self.results = {"state": self.state, "subscribe": self.state, "live": self.state,
                        "sleep_facts": {"gpus": []}, "who": {"processes": [], "hidden": False},
                        "status": {"history": {"since": timestamp(kept_for)}}, **results}
        self.broadcasts, self.dropped, self.requests = list(broadcasts), dropped, []
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                peer, _ = self.listener.accept()
                threading.Thread(target=self._serve, args=[peer], daemon=True).start()

    def _serve(self, peer):
        def send(message):
            if not isinstance(message, bytes):
                numbered = "id" in message and self.protocol > 1
                number = {"protocol": self.protocol} if numbered else {}
                message = json.dumps({"jsonrpc": "2.0", **number, **message}).encode() + b"\n"
            peer.sendall(message)

        with contextlib.suppress(OSError), peer, peer.makefile("rb") as lines:
            for request in map(json.loads, lines):
                self.requests.append(request)
                try:
                    result = self._answer(request["method"], request.get("params", {}))
                except Refusal as refusal:
                    code, message = refusal.args
                    send({"id": request["id"], "error": {"code": code, "message": message}})
                    continue
                send(result if isinstance(result, bytes) else
                     {"id": request["id"], "result": result})
                if request["method"] == "stop":
                    self.__exit__()
                    return
                subscribed = request["method"] == "subscribe" and self.broadcasts
                for item in self.broadcasts.pop(0) if subscribed else []:
                    if item is None:
                        return
                    send(item if isinstance(item, bytes) else {"method": "event", "params": item})

    def _answer(self, method, params):
        if method == "query":
            return {"state": self.state, **{part: self.results[part] for part in params["parts"]
                                            if part in ("who", "sleep_facts", "status")}}
        if method != "history":
            return self.results[method]
        since = max(params.get("since", 0), self.dropped)
        page = self.history[since:since + PAGE]
        return {"events": [event for event in page
                           if event["type"] in params.get("types", [event["type"]])],
                "next": since + len(page), "more": since + len(page) < len(self.history)}
