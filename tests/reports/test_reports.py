"""Every other file in this folder is a bug report, whose replay must give its `showed` line."""
import json
from pathlib import Path

import pytest

REPORTS = sorted(path for path in Path(__file__).parent.iterdir()
                 if path.is_file() and path.suffix != ".py")


def cut_to(shape, value):
    """Only those members of `value` that `shape` has."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {key: cut_to(part, value.get(key)) for key, part in shape.items()}
    if isinstance(shape, list) and isinstance(value, list) and len(shape) == len(value):
        return [cut_to(*pair) for pair in zip(shape, value)]
    return value


def test_the_samples_are_here():
    assert {"laptop", "server"} <= {path.stem for path in REPORTS}


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)
def test_a_report_replays_to_what_it_says_was_shown(new_daemon, path):
    lines = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    showed, = (line["showed"] for line in lines if "showed" in line)
    replay = new_daemon().run("replay", "--json", path, status=None)
    if "this build lacks" in replay.stderr and lines[0]["os"] == "linux":
        pytest.skip("a report from Linux replays only on Linux")
    assert replay.returncode == 0, replay.stderr
    assert cut_to(showed, json.loads(replay.stdout)) == showed
