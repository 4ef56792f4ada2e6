"""What who, why and plain whichgpu say about programs."""
import pytest
from harness import until


@pytest.fixture
def daemon(laptop, start):
    """Blender computes on the card. Firefox and the compositor only have both GPUs open."""
    laptop.write("/dev/nvidia-uvm", "")
    for name in "gnome-shell", "Xwayland", "firefox":
        laptop.integrated.hold(name).open(laptop.discrete)
    daemon = start(laptop)
    daemon.call("who")
    assert "awake by" not in daemon.run().stdout
    with laptop.at_once():
        laptop.discrete.hold("blender").open_file("/dev/nvidia-uvm")
        laptop.discrete.wake()
    until(lambda: "blender" in daemon.run("awake", status=None).stdout)
    return daemon


def test_the_list_names_who_has_the_card_awake_on_a_line_that_it_has(daemon, laptop):
    lines = daemon.run().stdout.splitlines()
    assert [line for line in lines if "kept awake by blender" in line and "nvidia" in line]
    laptop.discrete.sleep()
    until(lambda: daemon.gpu(laptop.discrete)["state"] == "asleep")
    assert len(daemon.run().stdout.splitlines()) == len(lines)


def test_who_takes_a_word_that_names_no_gpu_for_a_process(daemon):
    assert daemon.run("who", "FireFox").stdout == daemon.run("who", "--name", "firefox").stdout
    assert [holder["name"] for holder in daemon.json("who", "firefox")] == ["firefox"] * 2
    assert "no process of that name" in daemon.run("who", "chrome", status=1).stderr
    assert "process" not in daemon.run("who", "egpu", status=1).stderr


def test_why_does_too(daemon, laptop):
    blamed, = daemon.json("why", "blender")
    assert blamed["gpu"] == laptop.discrete.id
    assert [reason["process"]["name"] for reason in blamed["reasons"]] == ["blender"]
    text = " ".join(daemon.run("why", "firefox").stdout.split())
    assert "firefox has it open, but is not known to keep it awake" in text
    assert "blender" not in text
    assert "no process of that name" in daemon.run("why", "chrome", status=1).stderr


def test_who_explains_a_role_once(daemon):
    lines = daemon.run("who").stdout.splitlines()
    note = lines[next(i for i, line in enumerate(lines) if "display-server" in line) + 1].strip()
    assert "display-server" not in note and sum(note in line for line in lines) == 1
    assert sum("display-server" in line for line in lines) == 4


@pytest.mark.parametrize("contained", [False, True])
def test_a_container_is_spoken_of_only_inside_one(laptop, start, contained):
    if contained:
        laptop.set_pid_namespace(4026532999)
    else:
        laptop.path(f"/proc/{laptop.discrete.hold('theirs').pid}/fd").chmod(0)
    laptop.discrete.wake()
    daemon = start(laptop, unprivileged=True)
    for said in daemon.run("who").stderr, daemon.run("why").stdout:
        assert "ther users'" in " ".join(said.split()) and ("container" in said) == contained
