"""scripts/test never calls a failure or a skip a pass; scripts/setup starts no server."""
import os
import shutil
import subprocess

import pytest

from harness import SOURCE, TIMEOUT

pytestmark = pytest.mark.source


def run_stages(logs, *bodies, then=""):
    """Runs each body as a stage. Returns the exit status and the lines printed."""
    script = f'logs=$0; . "{SOURCE}/scripts/stages.sh"; begin_stages\n'
    for number, body in enumerate(bodies):
        script += f"s{number}() {{ {body}; }}; stage s{number} s{number}\n"
    result = subprocess.run(["sh", "-c", f"{script}{then}\nend_stages", logs],
                            capture_output=True, text=True, timeout=TIMEOUT)
    return result.returncode, result.stdout.splitlines()


@pytest.mark.parametrize("body, passed, failed, skipped", [
    ("true", 1, 0, 0),
    ("false", 0, 1, 0),
    ("skip no tool", 0, 0, 1),
    ("echo 7 passed, 2 skipped, 1 deselected in 3.20s", 7, 0, 2),
    ("echo 2 failed, 7 passed, 1 error in 3.20s; false", 7, 3, 0),
    ("echo 7 passed, 0 failed; false", 7, 1, 0),
    ("echo 7 passed, 1 failed", 7, 1, 0),
    ("echo 0 passed, 0 failed", 0, 0, 1),
    ("echo 3 skipped in 0.10s", 0, 0, 3),
    ("echo no tests ran in 0.01s; exit 5", 0, 1, 0),
    ("sh -c 'kill -9 $$'", 0, 1, 0),
])
def test_a_stage_is_counted_as_passed_failed_or_skipped(tmp_path, body, passed, failed, skipped):
    status, lines = run_stages(tmp_path, body)
    assert lines[-1] == f"{passed} passed, {failed} failed, {skipped} skipped"
    assert lines[0].split()[0] == ("FAILED" if failed else "ok" if passed else "SKIPPED")
    assert (status != 0) == (failed > 0)


def test_one_failure_fails_the_run_and_reasons_are_shown(tmp_path):
    status, lines = run_stages(tmp_path, "echo it broke; false", "skip needs zig", "true")
    assert status != 0
    assert "it broke" in lines and "        skipped: needs zig" in lines
    assert lines[-1] == "1 passed, 1 failed, 1 skipped"


def test_a_stage_that_is_left_out_says_so_and_counts_as_skipped(tmp_path):
    status, lines = run_stages(tmp_path, "true", then="leave_out fuzz 'is slow'")
    assert status == 0 and lines[1].split() == ["SKIPPED", "fuzz", "is", "slow"]
    assert lines[-1] == "1 passed, 0 failed, 1 skipped"


@pytest.mark.skipif(not os.path.exists("/etc/debian_version"), reason="needs Debian or Ubuntu")
def test_setup_installs_what_is_missing_and_only_unpacks_servers(tmp_path):
    shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts/packages.txt").write_text(
        "test present\ntest missing\ntest offered?\ntest withdrawn?\nlint other\nservers server\n")
    fakes = {"dpkg-query": 'case $* in *present) echo installed ;; esac',
             "apt-cache": 'case $* in *offered) echo Package ;; esac',
             "apt-get": f'echo "$*" >>{tmp_path}/calls',
             "sudo": '"$@"'}
    for name, body in fakes.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    subprocess.run([tmp_path / "scripts/setup", "test", "servers"], check=True, timeout=TIMEOUT,
                   env={"PATH": f"{tmp_path}:/usr/bin:/bin"})

    update, install, download = (tmp_path / "calls").read_text().splitlines()
    assert update.endswith(" update")
    assert install.endswith(" install -y --no-install-recommends missing offered")
    assert download == "download server"
