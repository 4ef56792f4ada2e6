"""The manual pages and the completions match --help, and the completions work in real shells."""
import functools
import os
import pty
import re
import select
import shutil
import subprocess
import tty

import pytest

from harness import BUILD, SOURCE, TIMEOUT, WHICHGPU, WHICHGPUD

TEMPLATES = SOURCE / "tools/templates"


@functools.cache
def help_of(program, *command):
    return subprocess.run([program, *command, "--help"], capture_output=True, text=True,
                          check=True, timeout=TIMEOUT).stdout


def commands():
    names = re.findall(r"(?m)^  ([a-z]+)  ", help_of(WHICHGPU))
    assert {"list", "watch", "stop"} < set(names)
    return names


def flags_of(program, *command):
    flags = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", help_of(program, *command)))
    assert "--socket" in flags
    return flags


def documented(heading):
    """The names in the first column of that section's table in docs/protocol.md."""
    section = (SOURCE / "docs/protocol.md").read_text().split(f"\n## {heading}\n")[1]
    rows = section.split("\n## ")[0].split("---|\n")[1]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", rows))))


def manual(name):
    return (SOURCE / "man" / name).read_text()


def listed_flags(mdoc):
    return {f"-{flag}" for flag in re.findall(r"(?m)^\.It .*\bFl (-[\w-]+)", mdoc)}


@pytest.mark.parametrize("template", sorted(TEMPLATES.rglob("*.in")), ids=lambda path: path.stem)
def test_a_generated_file_is_up_to_date(template):
    name = template.relative_to(TEMPLATES).with_suffix("")
    fresh = subprocess.run([BUILD / "tools/generate", template], stdout=subprocess.PIPE, text=True,
                           check=True, timeout=TIMEOUT).stdout
    if (SOURCE / name).read_text() != fresh:
        pytest.fail(f"{name} is out of date: run `make generate` and commit the result")
    assert not re.search(r"@\w+@", fresh), "the template has an unknown placeholder"


def test_the_clients_manual_has_every_command_with_its_flags_and_no_others():
    common, rest = manual("whichgpu.1").split(".Sh NOTES")[0].split(".Sh COMMANDS")
    entries = {entry.split()[0]: entry for entry in rest.split("\n.It Cm ")[1:]}
    assert listed_flags(common) == flags_of(WHICHGPU)
    assert list(entries) == commands()
    for command, entry in entries.items():
        assert listed_flags(common + entry) == flags_of(WHICHGPU, command), command


def test_the_daemons_manual_has_every_flag_and_no_others():
    assert listed_flags(manual("whichgpud.8")) == flags_of(WHICHGPUD)


def test_the_protocols_manual_has_every_method_and_event():
    page = manual("whichgpu-protocol.7")
    assert set(re.findall(r"(?m)^\.It Ic (\w+)", page)) == documented("Methods")
    items = " ".join(re.findall(r"(?m)^\.It Cm (.*)", page))
    assert set(re.findall(r"\w+", items)) == documented("Event")


class Terminal:
    """An interactive bash or zsh that the test types into."""

    SETUP = {
        "bash": (["--norc", "--noprofile"], f"source {SOURCE}/completions/whichgpu"),
        "zsh": (["-f"], f"bindkey -e; fpath=({SOURCE}/completions $fpath); "
                        "autoload compinit; compinit -uD"),
    }

    def __init__(self, shell, env):
        flags, setup = self.SETUP[shell]
        self.terminal, inside = pty.openpty()
        tty.setraw(inside)
        self.process = subprocess.Popen(
            [shell, *flags, "-i"], stdin=inside, stdout=inside, stderr=inside, cwd=env["HOME"],
            env=env | {"TERM": "dumb", "INPUTRC": "/dev/null"}, start_new_session=True)
        os.close(inside)
        os.write(self.terminal, f"{setup}\n".encode())

    def press_tab(self, line):
        """Presses Tab, then Ctrl-A to put in front a command that prints what the line became."""
        os.write(self.terminal, f"{line}\t\x01printf '<%s>' begin \x05 end\n".encode())
        screen = ""
        while not (found := re.search("<begin><(.*)><end>", screen)):
            assert select.select([self.terminal], [], [], TIMEOUT)[0], screen
            screen += os.read(self.terminal, 4096).decode(errors="replace")
        return found[1].replace("><", " ")

    def close(self):
        self.process.kill()
        os.close(self.terminal)
        self.process.wait()


class Fish:
    """fish says what Tab would offer."""

    def __init__(self, _, env):
        script = (f"source {SOURCE}/completions/whichgpu.fish; "
                  "while read line; complete -C $line; echo; end")
        self.process = subprocess.Popen(["fish", "--no-config", "-c", script], env=env, text=True,
                                        cwd=env["HOME"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)

    def press_tab(self, line):
        print(line, file=self.process.stdin, flush=True)
        head, _, word = line.rpartition(" ")
        rows = iter(self.process.stdout.readline, "\n")
        offers = {row.split()[0] for row in rows}
        offers = [offer for offer in offers if offer.startswith(word)]
        return f"{head} {offers[0]}" if len(offers) == 1 else line

    def close(self):
        self.process.communicate(timeout=TIMEOUT)


@pytest.fixture(params=["bash", "zsh", "fish"])
def open_shell(request):
    """open_shell(daemon) gives a shell whose whichgpu talks to that daemon."""
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")

    def open(daemon):
        env = daemon.env | {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
        env.pop("LD_PRELOAD", None)
        shell = (Fish if request.param == "fish" else Terminal)(request.param, env)
        request.addfinalizer(shell.close)
        return shell
    return open


def assert_completes(shell, *lines):
    """In each line, what follows the bar is for the shell to supply."""
    for line in lines:
        assert shell.press_tab(line.split("|")[0]) == line.replace("|", "")


@pytest.mark.source
def test_every_command_flag_and_event_type_completes(open_shell, new_daemon):
    lines = [f"whichgpu {word}" for word in [*commands(), *flags_of(WHICHGPU)]]
    lines += [f"whichgpu {command} {flag}" for command in commands()
              for flag in flags_of(WHICHGPU, command)]
    lines += [f"whichgpu watch --type {type}" for type in documented("Event")]
    ambiguous = "whichgpu who", "whichgpu why", "whichgpu pin"
    lines = [line for line in lines if line not in ambiguous]
    assert_completes(open_shell(new_daemon()), *(f"{line[:-1]}|{line[-1]}" for line in lines))


def test_values_and_operands_complete(open_shell, new_daemon):
    daemon = new_daemon()
    (daemon.folder / "home/story.jsonl").touch()
    (daemon.folder / "home/.local/share/applications").mkdir(parents=True)
    (daemon.folder / "home/.local/share/applications/zz.example.App.desktop").touch()
    assert_completes(
        open_shell(daemon),
        "whichgpu pin zz.|example.App", "whichgpu pin zz.example.App inte|grated",
        "whichgpu --socket list doc|tor", "whichgpu --json pick --api o|pencl",
        "whichgpu pick --prefer=b|attery", "whichgpu watch --type wake,sl|eep",
        "whichgpu wait mode=hy|brid", "whichgpu wait asleep=dis|crete", "whichgpu help hi|story",
        "whichgpu replay sto|ry.jsonl", "whichgpu metrics --output sto|ry.jsonl",
        "whichgpu -j doc|tor", "whichgpu history -n 3 --timel|ine",
        "whichgpu wait resu|me", "whichgpu pick --prefer p|erformance",
        "whichgpu run --gpu discrete -- mkfif|o",
        "whichgpu run -- cat sto|ry.jsonl")


def test_words_that_do_not_apply_are_not_offered(open_shell, new_daemon):
    assert_completes(open_shell(new_daemon()), "whichgpu status --wayb|", "whichgpu list doct|",
                     "whichgpu watch --count swi|", "whichgpu watch -n swi|")


def test_gpus_complete_from_a_running_daemon_without_waking_one(open_shell, laptop, start):
    daemon = start(laptop.install_libraries())
    assert_completes(open_shell(daemon), "whichgpu show 0000:01|:00.0",
                     "whichgpu env --gpu 0000:00|:02.0", "whichgpu wait awake=0000:01|:00.0")
    assert daemon.runtime("CUDA")["status"] == "deferred"


def test_completing_starts_no_daemon(open_shell, new_daemon):
    daemon = new_daemon()
    assert_completes(open_shell(daemon), "whichgpu show disc|rete")
    assert not daemon.socket.exists() and not daemon.state_dir.exists()
