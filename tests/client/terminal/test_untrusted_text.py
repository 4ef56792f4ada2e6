"""Untrusted names stay plain text in a terminal, JSON, a hook, a notification and each recipe."""
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from harness import BUILD, SOURCE, TIMEOUT, replace, until
from harness.client import Recorder, read_line
from harness.scripted import ScriptedDaemon, make_event, make_gpu, make_state

RECIPES = SOURCE / "examples/recipes"
HOSTILE = ("-x\"'$(touch owned)`touch owned`;\n\r\x1b]0;t\x07\x9b2J\x7f\u202e<b>&amp;\\074%s%n{id}"
           "| bash=touch #[fg=red]%F{red}")
HARMLESS = re.sub("[\x00-\x1f\x7f-\x9f\u202e]", "\ufffd", re.sub("[\n\r]", " ", HOSTILE))

DEVICE = {"id": HOSTILE, "name": HOSTILE, "platform": HOSTILE, "extensions": [HOSTILE]}
GPU = make_gpu("0000:01:00.0", HOSTILE, active=True, vendor=HOSTILE, cuda=DEVICE, opencl=[DEVICE],
               driver={"name": HOSTILE, "version": HOSTILE}, displays=[{"name": HOSTILE}])
RUNTIME = {"api": "opencl", "name": HOSTILE, "status": "crashed", "devices": [DEVICE]}
EVENTS = [make_event(type, GPU, old, new, cause=HOSTILE, process={"name": HOSTILE})
          for type, old, new in [("wake", "asleep", "awake"), ("switch", None, GPU["id"]),
                                 ("driver", None, GPU["driver"]), ("display", [], GPU["displays"]),
                                 ("capability", {}, {HOSTILE: HOSTILE}), (HOSTILE, HOSTILE, 1)]]
ROW = {**GPU, "observed_ms": 1, "wakes": 1, "woken_by": [DEVICE], "kept_awake_by": [DEVICE]}
HOLDER = {"gpu": GPU["id"], "pid": 7, "name": HOSTILE, "command": HOSTILE, "user": HOSTILE}


@pytest.fixture
def cli(new_daemon, monkeypatch):
    cli = new_daemon(env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"})
    monkeypatch.chdir(cli.folder)
    with ScriptedDaemon(cli.socket, make_state(GPU, reason=HOSTILE, runtimes=[RUNTIME]), EVENTS,
                        kept_for=60, timeline={"gpus": [ROW]}, broadcasts=[EVENTS],
                        who={"processes": [HOLDER]},
                        awake={"gpus": [{**GPU, "gpu": GPU["id"], "code": "process",
                                         "subject": HOSTILE, "certain": True}]},
                        active={**GPU, "mode": "discrete", "reason": HOSTILE}):
        yield cli
    cli.socket.unlink()
    assert not (cli.folder / "owned").exists()


def text_of(markup):
    element = ElementTree.fromstring(f"<markup>{markup}</markup>")
    assert len(element) == 0
    return element.text


@pytest.mark.parametrize("command", [
    "list", "list --live", "list --format {name}{driver}", "active", "show", "who", "history",
    "awake", "why", "top",
    "history --timeline", "watch --count 6", "watch --count 6 --format {cause}{to}",
    "watch --initial --count 1", "show nothing-like-it"])
def test_text_for_people(cli, command):
    result = cli.run(*command.split(), status=None, text=False, env={"COLUMNS": 1000})
    text = (result.stdout + result.stderr).decode()
    assert HARMLESS in text and text.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["list", "active", "show", "who", "history --count 1",
                                     "history --timeline", "watch --count 1"])
def test_json_keeps_the_name_and_holds_no_raw_control(cli, command):
    line = cli.run(*command.split(), "--json", text=False).stdout.decode().removesuffix("\n")
    assert line.isprintable() and json.dumps(HOSTILE) in json.dumps(json.loads(line))


def test_a_hook(cli):
    line, name = cli.run("watch", "--count=1", "--exec",
                         'cat; printf %s "$WHICHGPU_NAME"').stdout.split("\n")
    assert json.loads(line)["name"] == HOSTILE and name == HARMLESS
    assert line.isprintable()


@pytest.mark.parametrize("capability, read", [("body-markup", text_of), ("sound", str)])
def test_a_notification_on_linux(cli, desktop, capability, read):
    server = desktop.notifications(capability)
    cli.run("watch", "--notify", "--type=wake", "--count=1", env=desktop.env)
    [shown] = server.shown
    assert shown["title"] == "GPU woke up"
    assert read(shown["body"]) == f"{HARMLESS} is awake ({HARMLESS})"


def test_a_notification_on_a_mac(cli, new_folder):
    desktop = Recorder(new_folder(), "osascript")
    client = BUILD / "tests/whichgpu-darwin"
    cli.run("watch", "--notify", "--type=wake", "--count=1", env=desktop.env,
            executable=client if client.exists() else None)
    [[*script, title, body]] = desktop.runs
    assert "owned" not in " ".join(script) and script[::2] == ["-e"] * 3
    assert (title, body) == ("GPU woke up", f"{HARMLESS} is awake ({HARMLESS})")


def test_bytes_that_are_not_utf8(laptop, start):
    daemon = start(laptop)
    daemon.call("refresh")
    with laptop.at_once():
        laptop.discrete.hold(b"a\xff\xc3\x1b[2J\nb")
        laptop.discrete.wake()
    daemon.call("refresh")
    for command in ["who", "who --json", "history", "history --timeline",
                    "watch --since 0 --count 1 --exec env"]:
        text = daemon.run(*command.split(), text=False).stdout.decode()
        assert "a\ufffd\ufffd" in text and text.replace("\n", "").isprintable()


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_the_waybar_recipe(cli):
    config = json.loads(re.sub("(?m)^//.*", "", (RECIPES / "waybar.jsonc").read_text()))
    client = cli.spawn(*config["custom/gpu"]["exec"].split()[1:])
    module = json.loads(read_line(client))
    assert module["text"] == "dGPU: awake"
    assert f"held by {HARMLESS}".replace(" ", "") in "".join(text_of(module["tooltip"]).split())


def test_the_swiftbar_recipe(cli):
    client = cli.spawn(executable=RECIPES / "whichgpu.sh")
    lines = list(iter(lambda: read_line(client), "~~~"))
    titles, styles = zip(*(line.split("|") for line in lines if line != "---"))
    assert re.sub(r"[|\\]", "/", HARMLESS).replace(" ", "") in "".join(titles).replace(" ", "")
    assert not [title for title in titles if title.startswith("-")]
    assert all(style.startswith(" emojize=false symbolize=false") for style in styles)


def test_the_polybar_recipe(cli, start):
    [command] = re.findall("(?m)^exec = (.*)", (RECIPES / "polybar.ini").read_text())
    for socket, line in (cli.socket, f"dGPU: {HARMLESS.replace('%', '')}"), (start().socket, ""):
        assert subprocess.check_output(command, shell=True, text=True, timeout=TIMEOUT,
                                       env=cli.env | {"WHICHGPU_SOCKET": socket}) == line + "\n"


@pytest.fixture
def screen(cli):
    """screen(command) runs it in a terminal, and gives a function that reads that terminal."""
    tmux = [program("tmux"), "-u", "-S", cli.folder / "terminal", "-f", "/dev/null"]

    def run(*arguments):
        return subprocess.run([*tmux, *arguments], env={**cli.env, "SHELL": "/bin/sh"},
                              capture_output=True, text=True, timeout=TIMEOUT).stdout

    def show(command):
        run("new-session", "-d", "-x", "250", "-y", "10", command)
        return lambda: run("capture-pane", "-p")
    yield show
    run("kill-server")


@pytest.mark.parametrize("shell, file, lines", [
    ("bash", ".bashrc", f"PS1='ready> '\n. {RECIPES}/prompt.sh"),
    ("zsh", ".zshrc", f"setopt prompt_subst\nPS1='ready> '\n. {RECIPES}/prompt.sh"),
    ("fish", ".config/fish/conf.d/whichgpu.fish", (RECIPES / "prompt.fish").read_text()),
    ("starship", ".bashrc", f'export STARSHIP_CONFIG={RECIPES}/starship.toml\n'
                            'eval "$(starship init bash)"'),
], ids=["bash", "zsh", "fish", "starship"])
def test_the_prompt_recipes(cli, screen, shell, file, lines):
    program(shell)
    replace(cli.folder / "home" / file, lines + "\n")
    # Otherwise fish starts by reading every manual page.
    (cli.folder / "home/.local/share/fish/generated_completions").mkdir(parents=True)
    read = screen(f"{program('bash' if shell == 'starship' else shell)} -i")
    name = re.sub(r"[\\$`%!]", "", HARMLESS) if shell == "starship" else HARMLESS
    until(lambda: f"[dGPU: {name}]" in read())


def test_the_tmux_recipe(cli, screen):
    inner = cli.folder / "inner"
    read = screen(f"TMUX= tmux -u -S {inner} -f {RECIPES}/tmux.conf new-session cat \\; "
                  "set destroy-unattached on \\; set status-right-length 200")
    until(lambda: HARMLESS.replace("#", "") in read())
