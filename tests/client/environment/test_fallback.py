"""run --fallback: a launcher's program starts in every mode."""
import pytest
from harness import WHICHGPU

LAUNCHER = "run", "--gpu", "discrete", "--only", "--fallback", "--"


def unchanged(daemon):
    return {f"{name}={value}" for name, value in daemon.env.items()}


def test_with_no_daemon(new_daemon):
    daemon = new_daemon()
    result = daemon.run("--no-start", *LAUNCHER, "env")
    assert set(result.stdout.splitlines()) == unchanged(daemon)
    assert "no daemon" in result.stderr and "running env unchanged" in result.stderr


def test_with_no_card_then_an_external_one_then_both(machine, start):
    machine.add_gpu("0000:00:02.0", "8086:a7a0", "i915", boot=True, displays=["eDP-1"])
    daemon = start(machine)
    assert set(daemon.run(*LAUNCHER, "env").stdout.splitlines()) == unchanged(daemon)
    machine.add_gpu("0000:06:00.0", "1002:73df", "amdgpu", behind=["0000:00:07.0"],
                    files={"removable": "removable"})
    daemon.run("refresh")
    assert daemon.gpu("0000:06:00.0")["kind"] == "external"
    assert "DRI_PRIME=pci-0000_06_00_0" in daemon.run(*LAUNCHER, "env").stdout
    machine.add_gpu("0000:08:00.0", "1002:73df", "amdgpu", behind=["0000:00:01.0"])
    daemon.run("refresh")
    assert "DRI_PRIME=pci-0000_08_00_0" in daemon.run(*LAUNCHER, "env").stdout


def test_inside_another_run_it_changes_nothing_either(laptop, start):
    daemon = start(laptop)
    outer = "run", "--gpu", "integrated", "--only", "--"
    inner = WHICHGPU, "run", "--min-memory", "900G", "--fallback", "--"
    both = daemon.run(*outer, "sh", "-c", 'env; echo; "$@" env', "sh", *inner).stdout
    outside, inside = (set(half.splitlines()) for half in both.split("\n\n"))
    assert inside == outside and "CUDA_VISIBLE_DEVICES=" in inside


@pytest.mark.parametrize("words, status", [
    (["--min-memory", "much", "--", "true"], 125), (["--gpu", "0", "--", "true"], 125),
    (["--gpu", "absent", "--", "no-such-program"], 127), (["--", "no-such-program"], 127),
    (["--gpu", "absent", "--", "sh", "-c", "exit 2"], 2)])
def test_bad_flags_still_fail_and_the_status_is_the_programs(laptop, start, words, status):
    start(laptop).run("run", "--fallback", *words, status=status)
