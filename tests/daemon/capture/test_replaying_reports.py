"""A report is only data: the real scan runs on it, and whatever it holds, it reaches nothing."""
import pytest

from harness import SOURCE
from harness.audit import Audit
from harness.reports import lines_of, text_of

SAMPLE = (SOURCE / "tests/reports/laptop.jsonl").read_text()
HEADER, *BODY, MEMORY = lines_of(SAMPLE)
DEVICES = "/sys/bus/pci/devices"


def report(*lines):
    return text_of([HEADER, *lines, {"memory": {}}])


def card(folder):
    return [{"file": f"{folder}/{name}", "text": f"{text}\n"}
            for name, text in {"class": "0x030000", "vendor": "0x10de", "device": "0x28e0"}.items()]


@pytest.fixture
def replay(new_daemon, laptop, new_folder):
    """On a machine with GPUs of its own. Gives the State, or else the refusal."""
    client = new_daemon(laptop)

    def replay(content, status=0):
        path = new_folder() / "report"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if status:
            return client.run("replay", path, status=status).stderr
        return {**client.json("replay", path), "stream": None}
    return replay


def test_the_scan_runs_on_the_files_in_it(replay):
    assert replay(SAMPLE)["power"]["source"] == "battery"
    plugged_in = [{**line, "text": "1\n"} if line.get("file", "").endswith("/AC/online") else line
                  for line in BODY]
    assert replay(text_of([HEADER, *plugged_in, MEMORY]))["power"]["source"] == "ac"


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
    lambda text: text.rstrip(),
    lambda text: f"```json\n{text}```\n",
    lambda text: text_of([HEADER, *reversed(BODY), MEMORY]),
], ids=["crlf", "byte-order-mark", "blank-lines", "no-last-newline", "fenced", "other-order"])
def test_however_it_was_saved_it_replays_the_same(replay, save):
    assert replay(save(SAMPLE)) == replay(SAMPLE)


def test_no_path_in_it_reaches_the_machine(replay, laptop):
    real = laptop.discrete.path
    targets = [real, f"{'../' * 40}{real}", f"/{real.relative_to(laptop.root)}", "."]
    with Audit(laptop, folders=True) as audit:
        audit.take()  # its own walk
        state = replay(report(
            *({"link": f"{DEVICES}/0000:0{number}:00.0", "to": str(target)}
              for number, target in enumerate(targets)),
            {"ask": "variable", "about": "OCL_ICD_VENDORS", "answer": f"{real}/vendor.icd"},
            {"ask": "variable", "about": "VK_DRIVER_FILES", "answer": f"{real}:relative"},
            {"ask": "working folder", "answer": str(real)}))
        assert audit.take() == []
    assert state["gpus"] == [] and [each["name"] for each in state["runtimes"]] == ["CUDA"]


def test_links_resolve_as_in_the_kernel(replay):
    state = replay(report(
        *card("/card"), {"link": "/chain", "to": "sys/../card/"},
        {"link": f"{DEVICES}/0000:01:00.0", "to": f"{'../' * 9}chain"},
        {"link": f"{DEVICES}/0000:02:00.0", "to": "0000:03:00.0"},
        {"link": f"{DEVICES}/0000:03:00.0", "to": "0000:02:00.0/0000:02:00.0"},
        {"link": f"{DEVICES}/0000:04:00.0", "to": "/card/class/.."}))
    assert [gpu["id"] for gpu in state["gpus"]] == ["0000:01:00.0"]


def many_cards(count, target):
    return [{"link": f"{DEVICES}/{number:04x}:01:00.0", "to": target} for number in range(count)]


@pytest.mark.parametrize("content, words", [
    (SAMPLE.replace('"version":1', '"version":2', 1), "version 2, from a newer whichgpu"),
    (SAMPLE.replace('"linux"', '"plan9"', 1), 'its "os" is plan9'),
    (SAMPLE + " " * (4 << 20), "larger than 4 MiB"),
    (SAMPLE.encode("utf-16"), "save it as UTF-8"),
    (text_of([HEADER, *BODY]), "cut short"),
    (SAMPLE[:-20], f"line {len(BODY) + 2}: malformed JSON"),
    (SAMPLE + SAMPLE, "must be the last line"),
    (report({"file": "/sys/../../etc/passwd"}), "line 2: no part of a path may be"),
    (report({"file": "etc/passwd"}), "must start with /"),
    (report({"folder": "/a" * 3000}), "4,095 bytes"),
    (report({"link": "/sys", "to": "/tmp"}, {"file": "/sys/a"}), "line 3: the path is below"),
    (report({"file": "/a"}, {"folder": "/a"}), "has this path already"),
    (report({"link": "/a"}), "needs a target"),
    (report({"file": "/a", "text": 1}), "must be a string"),
    (report({"file": "/a", "read_error": "oops"}), '"read_error" must be EIO, EACCES'),
    (report([]), "must have one of"),
    (report(*({"folder": f"/{top}{'/a' * 2000}"} for top in range(60))), "100,000 files"),
    (report(*card("/card"), *many_cards(9000, "/card")), "30,000 reads"),
    (report(*card("/card"), {"link": "/far", "to": "./" * 2000 + "card"},
            {"link": "/farther", "to": "far/../" * 30 + "far"}, *many_cards(500, "/farther")),
     "32 MiB"),
    (text_of([HEADER, {"memory": {"runtimes": [{"devices": [{}] * 600}]}}]), "256 devices"),
    (report(*card("/card"), *many_cards(129, "/card")), "128 GPUs"),
    (text_of([HEADER, *card("/card"), *many_cards(64, "/card"),
              {"memory": {"runtimes": [{"devices": [{}] * 64}]}}]), "over 4,096"),
    (text_of([HEADER, {"memory": {"learned": [0] * 40000}}]), "32,768 objects"),
    (report({"folder": DEVICES, "read_error": "EIO"}), f"cannot read {DEVICES}"),
], ids=lambda value: value if len(value) < 50 else "")
def test_a_bad_report_is_refused_with_the_cause(replay, content, words):
    assert words in replay(content, status=2)
