"""The product, installed from the package or from a clone, works with nothing else left."""
import re
import shutil
from pathlib import Path

import pytest

import harness.daemon
from harness import SOURCE
from harness.package import clone_into, run

INSTALLED = ["share/man/man1/whichgpu.1*", "share/man/man7/whichgpu-protocol.7*",
             "share/man/man8/whichgpud.8*", "share/bash-completion/completions/whichgpu",
             "share/fish/vendor_completions.d/whichgpu.fish", "share/zsh/*/_whichgpu",
             "share/applications/whichgpu-tray.desktop", "share/icons/*/*/apps/whichgpu.svg"]


@pytest.fixture
def check_installation(macbook, new_daemon, monkeypatch):
    def check(prefix):
        assert [pattern for pattern in INSTALLED if not list(prefix.glob(pattern))] == []
        monkeypatch.setattr(harness.daemon, "WHICHGPU", prefix / "bin/whichgpu")
        daemon = new_daemon(macbook)

        before = daemon.json("list")
        program = Path(f"/proc/{daemon.json('status')['pid']}/exe").resolve()
        assert program == (prefix / "bin/whichgpud").resolve()
        assert before["active"] == macbook.integrated.id

        macbook.higher_performance()
        daemon.run("wait", f"active={macbook.discrete.id}")
        daemon.run("refresh")
        [gpu] = daemon.json("show", "active")
        assert gpu["cuda"]["cores"] == 32 and gpu["opencl"][0]["platform"] == "Apple"
        assert daemon.json_lines("history", "--type", "switch")[-1]["to"] == macbook.discrete.id

        daemon.run("stop")
        assert daemon.json_lines("replay", env={"LD_PRELOAD": None})
    return check


@pytest.mark.heavy
def test_from_a_clone(tmp_path, new_daemon, check_installation):
    clone = clone_into(tmp_path / "clone")
    daemon = new_daemon()
    assert run(clone / "scripts/run", "--version").stdout.startswith("whichgpu ")
    again = run(clone / "scripts/run", "list", "--json", env=daemon.env)
    assert again.stdout.startswith("{") and again.stderr == ""
    daemon.run("stop")

    prefix = tmp_path / "prefix"
    run("../../configure", f"--prefix={prefix}", cwd=clone / "build/run")
    run("make", "install", cwd=clone / "build/run")
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
    shutil.rmtree(clone)

    for unit in "lib/systemd/system/whichgpu.service", "share/systemd/user/whichgpu.service":
        assert f"\nExecStart={prefix}/bin/whichgpud" in (prefix / unit).read_text()
    check_installation(prefix)


@pytest.mark.heavy
def test_from_the_package(package, tmp_path, check_installation):
    run("lintian", "--fail-on=error,warning", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")

    for unit in "lib/systemd/system/whichgpu.service", "usr/lib/systemd/user/whichgpu.service":
        assert "\nExecStart=/usr/bin/whichgpud" in (tmp_path / "root" / unit).read_text()
    check_installation(tmp_path / "root/usr")


def test_the_package_has_the_programs_version(new_daemon):
    version = re.match(r"whichgpu \((.*?)\)", (SOURCE / "debian/changelog").read_text())[1]
    assert new_daemon().run("--version").stdout == f"whichgpu {version}\n"
