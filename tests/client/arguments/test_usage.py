"""The command line: help, flags, and the messages for mistakes."""
import re
import subprocess

import pytest

from harness import TIMEOUT, WHICHGPU, WHICHGPUD

COMMANDS = ["list", "why", "top", "active", "awake", "show", "who", "doctor",
            "watch", "tray", "wait", "history", "metrics",
            "pick", "run", "pin", "env", "bench", "split", "cordon",
            "status", "refresh", "stop", "report", "record", "replay"]


@pytest.fixture
def cli(new_daemon):
    """Nothing here may start a daemon."""
    daemon = new_daemon()
    yield daemon
    assert not daemon.socket.exists()


def test_help_lists_every_command(cli):
    text = cli.run("--help").stdout
    assert re.findall(r"(?m)^  ([a-z]+)  +\w", text) == COMMANDS
    assert cli.run("help").stdout == cli.run("-h").stdout == text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_that_fits_a_terminal(cli, command):
    text = cli.run(command, "--help").stdout
    assert text.startswith(f"Usage: whichgpu {command} ")
    assert all(flag in text for flag in ["--json", "--socket PATH", "--no-start"])
    assert max(map(len, text.splitlines())) <= 80
    assert cli.run("help", command).stdout == cli.run("--help", command).stdout == text


def test_help_shows_the_short_flags(cli):
    assert re.findall(r"(?m)^  (-\w, --\w+)", cli.run("history", "-h").stdout) == [
        "-n, --count", "-f, --format", "-j, --json", "-h, --help", "-V, --version"]


@pytest.mark.parametrize("program", [WHICHGPU, WHICHGPUD])
@pytest.mark.parametrize("short, long", [("-h", "--help"), ("-V", "--version")])
def test_both_programs_take_short_help_and_version(program, short, long):
    first, second = (subprocess.check_output([program, flag], text=True, timeout=TIMEOUT)
                     for flag in (short, long))
    assert first == second and "whichgpu" in first
    assert max(map(len, first.splitlines())) <= 80


def test_short_flags_mean_the_same_as_long_ones(macbook, start):
    daemon = start(macbook)
    watcher = daemon.subscribe()
    macbook.higher_performance()
    watcher.event("switch")
    daemon.call("refresh")
    assert daemon.run("-j", "active").stdout == daemon.run("active", "--json").stdout
    newest = daemon.run("history", "--count", "1", "--format", "{seq}").stdout
    assert re.fullmatch(r"\d+\n", newest)
    for arguments in [["history", "-n", "1", "-f", "{seq}"], ["history", "-n1", "-f={seq}"],
                      ["-n", "1", "-f", "{seq}", "history"], ["-f", "{seq}", "-n1", "history"]]:
        assert daemon.run(*arguments).stdout == newest
    assert daemon.run("active", "--format", "-j").stdout == "-j\n"


def test_run_passes_short_flags_to_its_program(laptop, start):
    daemon = start(laptop)
    for separator in [[], ["--"]]:
        result = daemon.run("run", "--gpu", "integrated", *separator, "printf", "%s ",
                            "-j", "-h", "-V", "-n5", "-f")
        assert result.stdout == "-j -h -V -n5 -f "


def test_version(cli):
    assert re.fullmatch(r"whichgpu \d+\.\d+\.\d+\n", cli.run("--version").stdout)


@pytest.mark.parametrize("arguments, words", [
    (["actve"], "unknown command 'actve'; did you mean 'active'?"),
    (["wacth"], "did you mean 'watch'?"),
    (["LIST"], "did you mean 'list'?"),
    (["ls"], "did you mean 'list'?"),
    (["hist"], "did you mean 'history'?"),
    (["frobnicate"], "see 'whichgpu --help'"),
    ([""], "unknown command ''"),
    (["--jsno"], "unknown flag '--jsno'; did you mean '--json'?"),
    (["active", "-json"], "did you mean '--json'?"),
    (["active", "--live"], "unknown flag '--live'; see 'whichgpu active --help'"),
    (["active", "extra"], "unexpected argument 'extra'"),
    (["--json=yes"], "--json takes no value"),
    (["-j5"], "--json takes no value"),
    (["history", "-n"], "--count needs a value"),
    (["active", "-n", "1"], "unknown flag '-n'"),
    (["active", "-format", "{id}"], "did you mean '--format'?"),
    (["--socket"], "--socket needs a value"),
    (["--socket="], "--socket needs a value"),
    (["active", "--socket", "--json"], "--socket needs a value"),
    (["--socket", "/" + "x" * 200], "too long"),
    (["list", "--wake"], "--wake goes with --live"),
    (["show", "0"], "numbers GPUs differently"),
    (["show", " 99 "], "numbers GPUs differently"),
    (["show", ""], "names no GPU"),
    (["show", "cuda:x"], "as in cuda:0"),
    (["who", "1"], "'1' names no GPU"),
    (["active", "--format", "{name"], "'{name': a '{' is unmatched"),
    (["active", "--format", "name}"], "a '}' is unmatched"),
    (["list", "--format", "{}"], "names no field"),
    (["list", "--format", "{cuda.}"], "names no field"),
    (["list", "--format", "{id}", "--json"], "do not go together"),
    (["watch", "--format", "{nmae}"], "no field 'nmae'"),
    (["watch", "--type", "swich"], "did you mean 'switch'?"),
    (["watch", "--type", "switch,explosion"], "'explosion'; use switch, mode,"),
    (["watch", "--type", ","], "names no event type"),
    (["watch", "--count", "many"], "--count: 'many'"),
    (["watch", "--count", "-1"], "--count: '-1'"),
    (["watch", "--since", "1.5"], "--since: '1.5'"),
    (["watch", "--since", "9" * 30], "is not a whole number"),
    (["watch", "--gpu", "2"], "'2' names no GPU"),
    (["watch", "--initial", "--since", "1"], "do not go together"),
    (["watch", "--waybar", "--exec", "true"], "do not go together"),
    (["wait"], "wait needs CONDITION"),
    (["wait", "active"], "needs a GPU"),
    (["wait", "active="], "names no GPU"),
    (["wait", "awaek=nvidia"], "did you mean 'awake'?"),
    (["wait", "mode=hybird"], "did you mean 'hybrid'?"),
    (["wait", "switch", "--timeout", "soon"], "--timeout: 'soon'"),
    (["wait", "switch", "--timeout", "-5s"], "--timeout: '-5s'"),
    (["history", "--since", "last tuesday"], "--since: 'last tuesday'"),
    (["history", "--since", "2026-02-30"], "--since: '2026-02-30'"),
    (["history", "--since", "1.5"], "--since: '1.5'"),
    (["history", "--timeline", "--type", "wake"], "do not go together"),
    (["record", "--duration", "1 fortnight"], "--duration: '1 fortnight'"),
    (["replay", "/no/such/file"], "cannot read /no/such/file"),
])
def test_a_mistake_gets_one_line_that_names_it(cli, arguments, words):
    result = cli.run(*arguments, status=2)
    assert result.stdout == ""
    assert words in result.stderr
    assert result.stderr.startswith("whichgpu: ") and result.stderr.count("\n") == 1


def test_a_mistake_is_not_echoed_raw(cli):
    assert cli.run(b"\x1b[2J\n\xff", status=2).stderr.removesuffix("\n").isprintable()


def test_flags_go_before_or_after_the_command(laptop, start):
    daemon = start(laptop)
    for arguments in [["--socket", daemon.socket, "--format", "{id}", "active"],
                      ["active", f"--socket={daemon.socket}", "--format={id}"],
                      ["--no-start", "active", "--format", "{id}", "--socket", daemon.socket]]:
        result = daemon.run(*arguments, env={"WHICHGPU_SOCKET": daemon.folder / "unused"})
        assert result.stdout == "0000:00:02.0\n"
    assert daemon.run("--format", "{kind}").stdout == "integrated\ndiscrete\n"


def test_output_that_cannot_be_written_is_an_error(laptop, start):
    with open("/dev/full", "w") as full:
        assert "No space left" in start(laptop).run("active", stdout=full, status=1).stderr
