"""The package on a real Debian under systemd, with two users. Only CUDA and NVML are fake."""
import contextlib
import json
import shutil
from pathlib import Path

import pytest
from fakes.vendors import H100, Vendors
from harness import BUILD
from kernel.debian import Debian, make_system

pytestmark = pytest.mark.heavy

CARDS = GOOD, BAD = "0000:10:00.0", "0000:11:00.0"
FAKES = Path("/opt/fakes")
CLAIMS = "/run/whichgpu-claims"


def test_the_package_under_systemd(guest):
    """All steps are in one test, so that one boot is enough."""
    for chapter in (installing_starts_nothing, the_daemon_works_in_its_sandbox,
                    an_xid_in_the_kernels_log_fails_a_card, a_claim_holds_for_another_user,
                    a_job_waits_through_an_upgrade, a_purge_leaves_nothing):
        chapter(guest)


def as_user(name):
    return f"setpriv --reuid={name} --regid={name} --init-groups --reset-env"


def ask(guest, user, arguments):
    return json.loads(guest.run(f"{as_user(user)} whichgpu --json {arguments} 2>/dev/null"))


def wait_for(guest, condition):
    """Until a shell command succeeds, for about a minute by the guest's clock."""
    guest.run(f"for _ in $(seq 200); do {condition} && break; sleep 0.3; done; {condition}")


def healths(guest):
    gpus = {gpu["id"]: gpu for gpu in ask(guest, "bo", "list --live")["gpus"]}
    return [gpus[card]["health"] for card in CARDS]


def installing_starts_nothing(guest):
    guest.run("useradd -m ana && useradd -m bo && dpkg -i /whichgpu.deb")
    guest.run("! systemctl is-active whichgpu.service whichgpu.socket")
    assert guest.run(f"stat -c '%U %a' {CLAIMS}") == "root 1777\n"


def the_daemon_works_in_its_sandbox(guest):
    guest.run("systemctl enable --now whichgpu.service")
    status = ask(guest, "ana", "status")
    assert status["system"] and status["uid"] != 0 and status["history"]["error"] is None
    assert "Seccomp:\t2" in guest.run(f"cat /proc/{status['pid']}/status")
    assert healths(guest) == ["ok", "ok"]
    guest.run("test -d /sys/kernel/tracing/instances/whichgpu")
    guest.run(f"{as_user('ana')} whichgpu cordon {GOOD}; test $? = 3")


def an_xid_in_the_kernels_log_fails_a_card(guest):
    guest.run(f"echo 'NVRM: Xid (PCI:{BAD[:-2]}): 119, Timeout waiting for RPC' >/dev/kmsg")
    wait_for(guest, f"journalctl -u whichgpu | grep -q 'health of {BAD}.*Xid 119'")
    assert healths(guest) == ["ok", "failed"]


def a_claim_holds_for_another_user(guest):
    job = "whichgpu run --idle --wait -- sh -c"
    guest.run(f"{as_user('ana')} {job} 'touch ~/ran; exec sleep 1d' >/dev/null & first=$!")
    wait_for(guest, "test -e /home/ana/ran")
    guest.run(f"{as_user('bo')} {job} 'printenv CUDA_VISIBLE_DEVICES >~/ran' 2>/tmp/log &")
    guest.run("second=$!")
    wait_for(guest, "whichgpu who --claims | grep -qw bo")
    guest.run(f"! {as_user('bo')} sh -c 'find {CLAIMS} -mindepth 1 -user ana | xargs rm -r'")
    assert [(claim["user"], claim["gpu"]) for claim in ask(guest, "bo", "who --claims")] == [
        ("ana", GOOD), ("bo", None)]


def a_job_waits_through_an_upgrade(guest):
    socket = "stat -c %i /run/whichgpu/socket"
    old_pid, old_socket = ask(guest, "bo", "status")["pid"], guest.run(socket)
    guest.run("dpkg -i /whichgpu.deb")
    assert ask(guest, "bo", "status")["pid"] != old_pid and guest.run(socket) == old_socket
    assert healths(guest) == ["ok", "failed"]
    guest.run("kill -0 $second && test ! -e /home/bo/ran")

    guest.run("kill $first && wait $second || { cat /tmp/log; false; }")
    [good] = ask(guest, "bo", f"show {GOOD}")
    assert guest.run("cat /home/bo/ran").strip() == good["cuda"]["uuid"]
    assert guest.run("whichgpu history --type health --format '{to}'") == "failed\n"
    guest.run("test ! -e /tmp/whichgpu-$(id -u bo)")


def a_purge_leaves_nothing(guest):
    guest.run("dpkg --purge whichgpu")
    guest.run("! grep -sx whichgpud /proc/[0-9]*/comm")
    guest.run("test ! -e /run/whichgpu/socket")
    assert guest.run("find /usr /var/lib /var/cache /etc /sys/kernel/tracing/instances "
                     "-name '*whichgpu*' ! -name whichgpu.service.d") == ""


def add_fake_cards(extra):
    """No NVIDIA driver is in the guest's kernel, so CUDA and NVML alone tell of the cards."""
    folder = extra / FAKES.relative_to("/")
    vendors = Vendors(folder, BUILD)
    chips = [H100.at(card) for card in CARDS]
    vendors.cuda(chips)
    vendors.nvml(chips)
    for script in vendors.libraries.glob("*.json"):
        script.write_text(json.dumps(json.loads(script.read_text()) | {"log": "/dev/null"}))
    drop_in = extra / "etc/systemd/system/whichgpu.service.d/fakes.conf"
    drop_in.parent.mkdir(parents=True)
    drop_in.write_text(f"[Service]\nEnvironment=LD_LIBRARY_PATH={FAKES}/lib\n")


@pytest.fixture
def guest(kernel, package, new_folder, tmp_path):
    shared = tmp_path / "shared"
    add_fake_cards(shared / "extra")
    shutil.copy(package, shared / "extra/whichgpu.deb")
    make_system(package, shared / "system.tar")
    with contextlib.closing(Debian(kernel, new_folder(), shared)) as guest:
        guest.boot()
        yield guest
    shutil.rmtree(shared)
