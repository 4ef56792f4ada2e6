"""Fixtures for the scenario tests, which run the real programs from $WHICHGPU_BUILD."""
import contextlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import BUILD, Daemon, Laptop, MacBook, Machine, Program, Server, host  # noqa: E402
from harness.package import build_package  # noqa: E402
from harness.session import Session, session_lack  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--heavy", action="store_true", help="also run the tests marked heavy")


def pytest_runtest_setup(item):
    if item.get_closest_marker("heavy") and not item.config.getoption("--heavy"):
        pytest.skip("heavy: runs under --heavy")


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def plain_environment(request, monkeypatch, empty_home):
    """Hides the user's settings from every tool. Heavy tests need them, to download and build."""
    umask = os.umask(0o022)
    if not request.node.get_closest_marker("heavy"):
        for name in set(os.environ) - set(host.VARIABLES):
            if not name.startswith(("PYTEST_", "WHICHGPU_BUILD", "WHICHGPU_LONG")):
                monkeypatch.delenv(name)
        for name, value in dict(HOME=str(empty_home), LANG="C.UTF-8", TZ="UTC").items():
            monkeypatch.setenv(name, value)
    time.tzset()
    yield
    os.umask(umask)


@pytest.fixture
def new_folder():
    """Makes folders with paths short enough for a socket, unlike tmp_path's."""
    parent = tempfile.gettempdir()
    root = Path(tempfile.mkdtemp(prefix="wg", dir=parent if len(parent) < 16 else "/tmp")).resolve()
    root.chmod(0o755)

    def make():
        folder = root / str(len(list(root.iterdir())))
        folder.mkdir()
        return folder

    yield make
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def new_machine(new_folder):
    """new_machine(Server, cards=8)"""
    if sys.platform != "linux":
        pytest.skip("a fake machine needs umockdev, which needs Linux")
    assert (BUILD / "tests/harness/isolate.so").exists(), f"run `make check` in {BUILD} first"
    return lambda model=Machine, **options: model(new_folder(), **options)


@pytest.fixture
def machine(new_machine):
    """A machine with nothing in it yet."""
    return new_machine()


@pytest.fixture
def macbook(new_machine):
    return new_machine(MacBook)


@pytest.fixture
def laptop(new_machine):
    return new_machine(Laptop)


@pytest.fixture
def server(new_machine):
    return new_machine(Server)


@pytest.fixture
def program():
    """program(laptop, "blender", laptop.discrete) is a real process that holds that GPU."""
    with contextlib.ExitStack() as programs:
        yield lambda *arguments: programs.enter_context(contextlib.closing(Program(*arguments)))


@pytest.fixture
def desktop(new_folder):
    """A session bus with nothing on it yet. Give its `env` to a client."""
    if session_lack():
        pytest.skip(session_lack())
    with contextlib.closing(Session(new_folder())) as session:
        yield session


@pytest.fixture
def new_daemon(new_folder):
    """new_daemon(machine) is not started yet. By default the machine is empty; a Mac is itself."""
    def make(machine=None, **options):
        if machine is None and sys.platform == "linux":
            machine = Machine(new_folder())
        return daemons.enter_context(contextlib.closing(Daemon(new_folder(), machine, **options)))

    with contextlib.ExitStack() as daemons:
        yield make


@pytest.fixture
def start(new_daemon):
    """start(laptop, "--interval", "1h") gives a daemon that answers, its first probes done."""
    return lambda machine=None, *flags, probed=True, **options: new_daemon(
        machine, **options).start(*flags, probed=probed)


@pytest.fixture
def package(request, tmp_path_factory):
    """The Debian package. Workers have their folders side by side, and share it."""
    folder = tmp_path_factory.getbasetemp()
    return build_package(folder.parent if hasattr(request.config, "workerinput") else folder)
