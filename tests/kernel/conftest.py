import platform
import shutil
import subprocess

import pytest
from harness import BUILD
from kernel.guest import HERE


@pytest.fixture
def kernel():
    """The folder that `fetch` fills."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("the guest runs this build's programs, so they must be for x86-64 Linux")
    for tool in "qemu-system-x86_64", "busybox", "cpio":
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    folder = BUILD / "tests/kernel/debian"
    fetch = subprocess.run([HERE / "fetch", folder], stderr=subprocess.PIPE, text=True)
    if fetch.returncode == 77:
        pytest.skip(fetch.stderr)
    assert fetch.returncode == 0, fetch.stderr
    return folder
