"""Builds from a clone of the last commit. They are not optimised, to save time."""
import fcntl
import os
import shutil
import subprocess

import pytest

from .files import SOURCE
from .waiting import TIMEOUT

BUILD_TIMEOUT = 30 * TIMEOUT


def run(*command, **options):
    env = os.environ | {"CFLAGS": "-O0", "DEB_BUILD_OPTIONS": "noopt"} | options.pop("env", {})
    result = subprocess.run(command, env=env, capture_output=True, text=True,
                            timeout=BUILD_TIMEOUT, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def clone_into(folder):
    if not (SOURCE / ".git").exists():
        pytest.skip("needs a git checkout")
    run("git", "clone", "--depth=1", SOURCE.as_uri(), folder)
    return folder


def build_package(folder):
    """Builds it once, however many workers ask. Its source is deleted afterwards."""
    if not shutil.which("dpkg-buildpackage"):
        pytest.skip("needs Debian's packaging tools")
    package = folder / "whichgpu.deb"
    with open(folder / "package.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not package.exists():
            clone = clone_into(folder / "package")
            try:
                os.rename(run(clone / "scripts/build-deb").stdout.strip(), package)
            finally:
                shutil.rmtree(clone)
    return package
