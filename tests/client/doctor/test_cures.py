"""doctor offers a cure only if the machine's own files show that it can work."""
import os

import pytest

from fakes.vendors import CORE_2_DUO, MESA_SOFTWARE
from harness import until
from harness.doctor import findings, only, run_fix
from harness.files import replace
from harness.host import USER

CARD = "0000:01:00.0"
MUX = "/sys/devices/platform/asus-nb-wmi/gpu_mux_mode"
REMOVAL = 'ACTION=="add", ATTR{vendor}=="0x10de", ATTR{class}=="0x03[0-9]*", ATTR{remove}="1"'


def set_system(machine, id, packages=(), release="", kernel=None):
    """`packages` are "NAME VERSION", and go into that system's own database."""
    machine.write("/etc/os-release", f"ID={id}\n{release}")
    if kernel:
        machine.write("/proc/sys/kernel/osrelease", kernel)
    pairs = [package.split() for package in packages]
    if id == "fedora":
        machine.install_program("rpm", f"echo {' '.join(packages)}")
    elif id == "arch":
        for name, version in pairs:
            machine.write(f"/var/lib/pacman/local/{name}-{version}/desc", "")
    else:
        machine.write("/var/lib/dpkg/status", "\n".join(
            f"Package: {name}\nStatus: install ok installed\nVersion: {version}\n"
            for name, version in pairs) + "\nPackage: nvidia-kernel-common-999\n"
            "Status: deinstall ok config-files\nVersion: 580.65.06-1\n")


def set_secure_boot(machine, on, lockdown):
    variable = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    replace(machine.path(variable), bytes([6, 0, 0, 0, on]))
    machine.write("/sys/kernel/security/lockdown",
                  "none [integrity] confidentiality" if lockdown else "[none] integrity")


def set_module(machine, version, signer=""):
    machine.install_program("modinfo", f'[ "$2" = signer ] && echo {signer} || echo {version}')


def command_of(finding):
    return finding["command"] and finding["command"].replace("sudo ", "").replace("'", "")


# NVIDIA's packages

@pytest.mark.parametrize("system, packages, command", [
    ("ubuntu", ["nvidia-settings 580.65.06-0ubuntu1", "nvidia-dkms-580-server-open 580.65.06-0u2"],
     "apt install libnvidia-compute-580-server=580.65.06-0u2"),
    ("ubuntu", ["libnvidia-compute-580 580.65.06-0u1"],
     "apt reinstall libnvidia-compute-580=580.65.06-0u1"),
    ("debian", ["nvidia-open-kernel-dkms 580.65.06-2"], "apt install libcuda1=580.65.06-2"),
    ("debian", ["nvidia-tesla-580-alternative 580.65.06-2"],
     "apt install libnvidia-tesla-580-cuda1=580.65.06-2"),
    ("fedora", ["xorg-x11-drv-nvidia-580xx 580.65.06"],
     "dnf install xorg-x11-drv-nvidia-580xx-cuda-580.65.06"),
    ("arch", ["nvidia-utils 580.65.06-3"], "pacman -S nvidia-utils=580.65.06"),
    ("arch", ["nvidia-580xx-utils 580.65.06-3"], None),
    ("ubuntu", ["nvidia-driver-580 580.65.061-0u1"], None),
    ("ubuntu", [], None),
])
def test_a_library_comes_from_the_series_and_release_of_the_module(server, start, system, packages,
                                                                   command):
    set_system(server, system, packages)
    finding = only(start(server), "cuda-library-missing", "error")
    assert command_of(finding) == command
    assert command or "kernel module, 580.65.06" in finding["fix"]


def test_no_package_goes_over_a_run_file(server, start):
    set_system(server, "ubuntu", ["libnvidia-compute-580 580.65.06-0u1"])
    server.write("/usr/bin/nvidia-uninstall", "")
    finding = only(start(server), "cuda-library-missing", "error")
    assert ".run file" in finding["fix"] and finding["command"] is None


def test_a_copy_from_another_release_is_not_put_on_the_loaders_path(server, start):
    server.write("/usr/local/nvidia/lib64/libcuda.so.535.54.03", "")
    assert only(start(server), "cuda-library-missing", "error")["command"] is None


@pytest.mark.parametrize("system, kernel, command", [
    ("arch", "6.17.1-arch1-1", "pacman -S nvidia-open nvidia-utils"),
    ("arch", "6.17.1-zen1-1-zen", "pacman -S linux-zen-headers nvidia-open-dkms nvidia-utils"),
    ("arch", "6.17.1-mine", None),
    ("debian", "6.12.43+deb13-cloud-amd64",
     "apt install linux-headers-cloud-amd64 nvidia-driver libcuda1"),
    ("debian", "6.8.12-4-pve", None),
])
def test_the_driver_fits_the_running_kernel(machine, start, system, kernel, command):
    machine.add_gpu(CARD, "10de:2684")
    set_system(machine, system, kernel=kernel)
    assert command_of(only(start(machine), "no-driver", "error")) == command


def test_a_driver_without_a_module_for_this_kernel_is_built_and_not_replaced(machine, start):
    machine.add_gpu(CARD, "10de:2684")
    set_system(machine, "ubuntu", ["nvidia-dkms-535-server 535.1-1"], kernel="6.8.0-50-generic")
    machine.write("/lib/modules/6.8.0-51-generic/modules.dep", "")
    daemon = start(machine)
    assert only(daemon, "no-driver", "error")["fix"] == "Reboot into the new kernel."
    machine.write("/lib/modules/6.8.0-50-generic/modules.dep", "")
    finding = only(daemon, "no-driver", "error")
    assert "headers" in finding["fix"] and finding["command"] is None
    machine.write("/lib/modules/6.8.0-50-generic/build/Makefile", "")
    assert command_of(only(daemon, "no-driver", "error")) == "dkms autoinstall"


def test_no_command_takes_nouveaus_place(machine, start):
    machine.add_gpu(CARD, "10de:2684", "nouveau", displays=["DP-1"])
    daemon = start(machine)

    def cure():
        finding = only(daemon, "nouveau-no-cuda", "warning")
        assert finding["command"] is None
        return finding["fix"]

    assert "nvidia-driver" in cure()
    set_module(machine, "580.65.06")
    assert '"blacklist nouveau"' in cure()
    machine.write("/usr/lib/modprobe.d/nvidia.conf", "blacklist nouveau")
    assert "blacklisted already" in cure()
    set_secure_boot(machine, on=True, lockdown=True)
    assert "mokutil" in cure() and "blacklist" not in cure()


# The distribution's release

@pytest.mark.parametrize("ids, driver, system, release, command", [
    ("8086:a7a0", "i915", "debian", "VERSION_CODENAME=bookworm", "apt install intel-opencl-icd"),
    ("8086:a7a0", "i915", "debian", 'VERSION_ID="13"', "apt install mesa-opencl-icd && export"),
    ("8086:3e9b", "i915", "arch", "", "pacman -S opencl-mesa && export"),
    ("8086:3e9b", "i915", "linuxmint\nID_LIKE=ubuntu",
     "VERSION_CODENAME=wilma\nUBUNTU_CODENAME=noble", "apt install intel-opencl-icd"),
    ("8086:7d55", "i915", "debian", "VERSION_CODENAME=bookworm", None),
    ("8086:9a49", "i915", "ubuntu", "VERSION_CODENAME=focal", "apt install intel-opencl-icd"),
    ("8086:a7a0", "i915", "ubuntu", "VERSION_CODENAME=focal", None),
    ("1002:73df", "amdgpu", "debian", "VERSION_CODENAME=bookworm", "apt install mesa-opencl-icd"),
])
def test_an_opencl_package_is_in_this_release_and_has_this_chip(machine, start, ids, driver, system,
                                                                release, command):
    machine.add_gpu("0000:00:02.0", ids, driver, displays=["DP-1"])
    machine.vendors.opencl("pocl", [CORE_2_DUO])
    set_system(machine, system, release=release)
    got = command_of(only(start(machine), "opencl-gpu-missing", "warning"))
    assert (got and got.partition(" RUSTICL")[0]) == command


def test_a_variable_that_is_set_already_is_no_cure(machine, start):
    machine.add_gpu(CARD, "1002:73df", "amdgpu", displays=["DP-1"])
    machine.vendors.opencl("rusticl", platform="rusticl")
    daemon = start(machine, env={"RUSTICL_ENABLE": "radeonsi"})
    assert only(daemon, "opencl-gpu-missing", "note")["command"] is None


def test_an_old_mesa_has_no_vulkan_for_nouveau(machine, start):
    machine.add_gpu(CARD, "10de:2684", "nouveau", displays=["DP-1"])
    machine.vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    set_system(machine, "debian", release="VERSION_ID=12")
    [finding] = [each for each in findings(start(machine)) if each["code"].startswith("vulkan")]
    assert "backports" in finding["fix"] and finding["command"] is None


# What keeps a module from loading

@pytest.mark.parametrize("ids, file, text, cause", [
    ("1002:73df", "/proc/cmdline", "quiet nomodeset splash", '"nomodeset"'),
    ("8086:a7a0", "/proc/cmdline", "i915.modeset=0", '"i915.modeset=0"'),
    ("10de:2684", "/proc/cmdline", "module_blacklist=nouveau,nvidia", "module_blacklist="),
    ("1002:73df", "/etc/modprobe.d/a.conf", "# why\r\nblacklist  amdgpu\r", "modprobe.d/a.conf"),
    ("10de:2684", "/lib/modprobe.d/a.conf", "alias nvidia off", "alias nvidia off"),
    ("1002:73df", "/proc/cmdline", "quiet nouveau.modeset=0", None),
    ("1002:73df", "/etc/modprobe.d/a.conf", "blacklist radeonfb\n#blacklist amdgpu", None),
    ("10de:2684", "/proc/cmdline", "nomodeset modprobe.blacklist=nvidiafb", None),
])
def test_a_setting_that_blocks_the_driver_is_read_and_not_guessed(machine, start, ids, file, text,
                                                                  cause):
    machine.add_gpu(CARD, ids)
    set_module(machine, "580.65.06")
    machine.write(file, text)
    finding = only(start(machine), "no-driver", "error")
    if cause:
        assert cause in finding["message"] and finding["command"] is None
    else:
        assert "kept from" not in finding["message"] and "nomodeset" not in finding["fix"]


@pytest.mark.parametrize("on, lockdown, signer, mentioned, loads", [
    (False, False, "", False, True), (True, False, "", False, True),
    (True, True, "", True, False), (True, True, "DKMS key", True, True)])
def test_secure_boot_is_read(machine, start, on, lockdown, signer, mentioned, loads):
    machine.add_gpu(CARD, "10de:2684")
    set_secure_boot(machine, on, lockdown)
    set_module(machine, "580.65.06", signer)
    finding = only(start(machine), "no-driver", "error")
    assert ("Secure Boot" in finding["message"] + finding["fix"]) == mentioned
    assert command_of(finding) == ("modprobe nvidia" if loads else None)


@pytest.mark.parametrize("chip, version", [("1b80", "590.44.01"), ("1180", "535.54.03")])
def test_a_module_that_has_dropped_the_chip_is_not_loaded(machine, start, chip, version):
    machine.add_gpu(CARD, f"10de:{chip}")
    set_module(machine, version)
    assert only(start(machine), "nvidia-module-unfit", "error")["command"] is None


# Reboots and reloads

def test_an_update_that_would_not_load_is_no_reason_to_reboot(server, start):
    set_secure_boot(server, on=True, lockdown=True)
    set_module(server, "590.44.01")
    finding = only(start(server.install_libraries()), "reboot-pending", "warning")
    assert finding["fix"].startswith("Before you reboot, sign it")


def test_a_module_is_unloaded_only_if_another_can_take_its_place(server, start):
    server.vendors.cuda(error=803, driver="590.44.01")
    daemon = start(server)
    assert only(daemon, "cuda-version-mismatch", "error")["command"] is None
    set_module(server, "590.44.01")
    assert "modprobe -r" in only(daemon, "cuda-version-mismatch", "error")["command"]
    server.add_gpu(CARD, "10de:2684", "nvidia", displays=["DP-1"])
    daemon.run("refresh")
    assert only(daemon, "cuda-version-mismatch", "error")["fix"] == "Reboot."


def test_nvidia_uvm_is_not_reloaded_from_another_release(server, start):
    server.install_libraries().vendors.cuda(error=999)
    set_module(server, "590.44.01")
    finding = findings(start(server))[0]
    assert (finding["code"], finding["fix"]) == ("cuda-failed", "Reboot.")


@pytest.mark.parametrize("file, text", [
    ("/etc/udev/rules.d/50-remove.rules", REMOVAL), ("/lib/udev/rules.d/50-remove.rules", REMOVAL),
    ("/sys/devices/platform/asus-nb-wmi/dgpu_disable", 1)])
@pytest.mark.parametrize("card_is_there", [True, False])
def test_a_reboot_into_a_black_screen(laptop, start, file, text, card_is_there):
    laptop.install_libraries()
    if not card_is_there:
        laptop.discrete.remove()
    laptop.write(file, text)
    laptop.write(MUX, 0)
    daemon = start(laptop)
    first, *others = findings(daemon)
    assert first["code"] == "reboot-black-screen"
    assert "reboot-pending" not in [finding["code"] for finding in others]
    run_fix(daemon, first["command"].replace(MUX, str(laptop.path(MUX))))
    assert "reboot-black-screen" not in [finding["code"] for finding in findings(daemon)]


@pytest.mark.parametrize("rule", [f"# {REMOVAL}", REMOVAL.replace("0x10de", "0x1002"),
                                  REMOVAL.replace("0x03[0-9]*", "0x040300")])
def test_a_rule_that_leaves_the_card_gives_no_black_screen(laptop, start, rule):
    laptop.write("/etc/udev/rules.d/50-remove.rules", rule)
    laptop.write(MUX, 0)
    only(start(laptop.install_libraries()), "reboot-pending", "note")


# Permissions

def test_the_files_mode_and_the_accounts_groups_are_read(server, start):
    server.write("/etc/group", f"video:x:{os.getgid()}:{USER}")
    server.path("/dev/nvidiactl").chmod(0)
    server.vendors.cuda(error=100)
    daemon = start(server, unprivileged=True)
    assert "NVreg_DeviceFileMode" in only(daemon, "no-permission", "error")["fix"]
    server.path("/dev/nvidiactl").chmod(0o060)  # which refuses its owner
    assert "You have joined" in only(daemon, "no-permission", "error")["fix"]
    server.write("/etc/group", f"video:x:{os.getgid()}:")
    assert "usermod -aG video" in only(daemon, "no-permission", "error")["command"]


# Servers

@pytest.mark.parametrize("version, cure", [(None, "Install its version 580.65.06"),
                                           ("570.86.15", "manager's version 580.65.06")])
def test_a_fabric_manager_that_cannot_start_is_not_started(server, start, version, cure):
    server.vendors.cuda(error=802)
    if version:
        server.install_program("nv-fabricmanager", f"echo Fabric Manager version is : {version}")
    finding = only(start(server), "cuda-failed", "error")
    assert (version or "not installed") in finding["message"]
    assert cure in finding["fix"] and finding["command"] is None


def test_mig_without_a_partition(server, start):
    server.vendors.cuda(error=3)
    server.vendors.nvml([chip.with_nvml(partitions=[]) for chip in server.chips])
    daemon = start(server)
    finding = only(daemon, "mig-no-partition", "error")
    assert f"nvidia-smi -i {','.join(finding['gpus'])} -mig 0" in finding["command"]
    assert "MIG is on" in daemon.run("pick", status=1).stderr
    server.install_libraries()
    daemon.run("refresh")
    until(lambda: findings(daemon) == [])


# Flatpak

@pytest.mark.parametrize("runtimes, missing", [
    (["GL.nvidia-580-65-06", "GL.nvidia-570-144", "GL.default"], None),
    (["GL.nvidia-570-144"], "GL.nvidia-580-65-06"),
    (["GL.default"], "GL.nvidia-580-65-06"),
    (["GL.nvidia-580-65-06", "GL32.nvidia-570-144"], "GL32.nvidia-580-65-06"),
    ([], None)])
def test_flatpak_needs_the_runtime_of_the_loaded_module(laptop, start, runtimes, missing):
    laptop.install_program("flatpak")
    daemon = start(laptop.install_libraries())
    for name in runtimes:
        runtime = f"/var/lib/flatpak/runtime/org.freedesktop.Platform.{name}"
        laptop.write(f"{runtime}/x86_64/1.4/active", "")
    assert findings(daemon) == [], "no program needs it"
    (daemon.folder / "flatpak/app/org.example.Game/x86_64/stable/active").mkdir(parents=True)
    env = {"XDG_DATA_HOME": daemon.folder}
    if missing:
        finding = only(daemon, "flatpak-driver-missing", "warning", env=env)
        assert missing in finding["message"] and finding["command"] == "flatpak update"
    else:
        assert findings(daemon, env=env) == []
