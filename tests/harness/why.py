"""Asks why a GPU is awake, and applies the cures."""
from .doctor import findings, run_fix

AUDIO = "/sys/module/snd_hda_intel/parameters"


def explain(daemon, gpu="dgpu", **options):
    """Also checks what holds for every reason."""
    [explanation] = daemon.json("why", gpu, **options)
    assert explanation["reasons"] or explanation["state"] != "awake"
    for reason in explanation["reasons"]:
        assert reason["message"].endswith(".") and reason["fix"].endswith(reason["command"] or ".")
        assert (reason["process"] is not None) == (
            reason["code"] in ("process", "polling", "service"))
    return explanation


def codes(daemon, gpu="dgpu"):
    return [reason["code"] for reason in explain(daemon, gpu)["reasons"]]


def only(daemon, code, gpu="dgpu", **options):
    reasons = explain(daemon, gpu, **options)["reasons"]
    assert [reason["code"] for reason in reasons] == [code], reasons
    return reasons[0]


def never_sleeps(daemon):
    [finding] = [each for each in findings(daemon) if each["code"] == "never-sleeps"]
    return finding


def cure(daemon, reason, env=None):
    for folder in "/etc/udev/rules.d", "/etc/modprobe.d":
        daemon.machine.path(folder).mkdir(parents=True, exist_ok=True)
    run_fix(daemon, reason["command"].replace("/sys/", f"{daemon.machine.root}/sys/"), env=env)


def set_nvidia_status(card, status):
    card.machine.write(f"/proc/driver/nvidia/gpus/{card.id}/power",
                       f"Runtime D3 status:          {status}\nVideo Memory:               Active")


def swap_for_radeon(laptop, **files):
    laptop.discrete.remove()
    radeon = laptop.add_gpu("0000:03:00.0", "1002:7480", "amdgpu", behind=["0000:00:01.1"],
                            ports=["DP-2"], files=files)
    radeon.sleep()
    radeon.wake()
    return radeon
