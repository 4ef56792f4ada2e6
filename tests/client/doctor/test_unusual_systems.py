"""doctor in containers, under WSL, on boards and on images: true causes, and cures that work."""
import shutil

import pytest

from fakes.vendors import H100, Vendors
from harness import BUILD, until
from harness.doctor import RADEON, findings, only, only_if, run_fix

CONTAINER = {"container": "podman"}
ROCM = "AMD Accelerated Parallel Processing"


def remove_device_files(machine):
    for file in machine.path("/dev").glob("nvidia*"):
        file.unlink()
    shutil.rmtree(machine.path("/dev/dri"))


def add_radeon(machine, kfd):
    card = machine.add_gpu(RADEON.pci, "1002:73bf", "amdgpu", displays=["DP-1"])
    if kfd:
        machine.path("/sys/devices/virtual/kfd/kfd").mkdir(parents=True)
    return card


# Containers

@pytest.mark.parametrize("sign", ["variable", "namespace", "control group"])
def test_a_container_without_the_gpu_is_not_told_to_install(server, start, sign):
    remove_device_files(server)
    if sign == "namespace":
        server.set_pid_namespace(4026532999)
    if sign == "control group":
        server.write("/proc/1/cgroup", "0::/kubepods/burstable/pod1")
    daemon = start(server, env=CONTAINER if sign == "variable" else {})
    assert daemon.call("inspect")["container"]
    [finding] = [each for each in findings(daemon) if each["code"] == "cuda-library-missing"]
    assert "not passed in" in finding["message"] and "--gpus all" in finding["fix"]
    assert finding["command"] is None


def test_a_host_is_no_container(server, start):
    assert not start(server).call("inspect").get("container")


def test_a_container_that_sees_no_gpu_says_so(machine, start):
    assert "container" in only(start(machine, env=CONTAINER), "no-usable-gpu", "note")["message"]


@pytest.mark.parametrize("error", [999, 802, 803, 3])
def test_a_container_gets_no_command_for_the_kernel(server, start, error):
    server.vendors.cuda(error=error)
    [finding] = findings(start(server, env=CONTAINER))
    assert "on the host" in finding["fix"] and finding["command"] is None


def test_a_container_is_not_told_to_install_a_kernel_driver(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:2330")
    finding = only(start(machine, env=CONTAINER), "no-driver", "error")
    assert "on the host" in finding["fix"] and finding["command"] is None
    assert "No NVIDIA module" not in finding["message"]


def test_an_empty_library_that_an_image_kept(server, start):
    remove_device_files(server)
    (server.vendors.libraries / "libcuda.so.1").touch()
    assert "not passed in" in only(start(server, env=CONTAINER), "cuda-failed", "error")["message"]


# Device files

@pytest.mark.parametrize("name, error, code", [("nvidiactl", 100, "cuda-gpu-missing"),
                                               ("nvidia-uvm", 999, "cuda-failed")])
def test_a_missing_file_of_nvidias(server, start, name, error, code):
    server.path(f"/dev/{name}").unlink()
    server.vendors.cuda(error=error)
    daemon = start(server)
    assert "nvidia-modprobe" not in only(daemon, code, "error")["command"], "it is not installed"
    server.install_program("nvidia-modprobe")
    finding = only(daemon, code, "error")
    assert f"/dev/{name} does not" in finding["message"] and "nvidia-modprobe" in finding["command"]


@pytest.mark.parametrize("kfd, cure", [(False, "CONFIG_HSA_AMD"), (True, "--device /dev/kfd")])
def test_rocm_without_kfd(machine, start, kfd, cure):
    add_radeon(machine, kfd)
    machine.vendors.opencl("amdocl64", platform=ROCM)
    finding = only(start(machine), "device-file-missing", "error")
    assert "/dev/kfd" in finding["message"] and cure in finding["fix"]


def test_kfd_is_a_note_where_rocm_may_come_with_a_program(machine, start):
    add_radeon(machine, kfd=True)
    machine.vendors.opencl("rusticl", [RADEON])
    only(start(machine), "device-file-missing", "note")


def test_a_missing_render_node(machine, start):
    add_radeon(machine, kfd=True)
    machine.write("/dev/kfd", "")
    remove_device_files(machine)
    machine.vendors.opencl("amdocl64", platform=ROCM)
    assert "/dev/dri/renderD128" in only(start(machine), "device-file-missing", "error")["message"]


def test_a_vendors_file_that_is_missing_or_forbidden(machine, start):
    machine.add_soc_device("fb000000.gpu", "mali")
    daemon = start(machine, unprivileged=True)
    assert "/dev/mali0" in only(daemon, "device-file-missing", "error")["message"]
    machine.write("/dev/mali0", "")
    machine.path("/dev/mali0").chmod(0)
    assert "/dev/mali0" in only(daemon, "no-permission", "error")["message"]


# The wrong library

def test_a_compatibility_copy_beside_the_hosts_and_a_fix_that_works(server, start):
    server.install_libraries()
    server.vendors.cuda(error=804, driver="590.44.01")
    daemon = start(server, env=CONTAINER)
    finding = only(daemon, "cuda-version-mismatch", "error")
    assert "libcuda.so.580.65.06" in finding["command"] and "modprobe" not in finding["fix"]
    run_fix(daemon, finding["command"])
    assert findings(daemon) == []


def test_a_compatibility_folder_on_the_library_path(server, start, new_folder):
    compat = Vendors(new_folder() / "compat", BUILD)
    compat.cuda(error=803, driver="590.44.01")
    finding = only(start(server, env={"LD_LIBRARY_PATH": compat.libraries}),
                   "cuda-version-mismatch", "error")
    assert finding["command"].startswith("unset LD_LIBRARY_PATH") and "eboot" not in finding["fix"]


def test_an_older_copy_that_finds_no_device(server, start):
    server.install_libraries()
    server.vendors.cuda(error=100, driver="470.82.01")
    daemon = start(server)
    run_fix(daemon, only(daemon, "cuda-gpu-missing", "error")["command"])
    assert findings(daemon) == []


def test_a_card_that_cuda_did_not_find_is_still_missed_once_it_sleeps(laptop, start):
    laptop.discrete.wake()
    laptop.vendors.cuda(error=100)
    daemon = start(laptop)
    laptop.discrete.sleep()
    until(lambda: daemon.gpu(laptop.discrete)["state"] == "asleep")
    assert "cuda-gpu-missing" in [finding["code"] for finding in findings(daemon)]


@pytest.fixture
def wsl(machine):
    machine.add_gpu("c4e5:00:00.0", "1414:008e", "dxgkrnl", pci_class="0302")
    machine.write("/dev/dxg", "")
    return machine


def test_a_linux_library_that_hides_the_one_from_windows(wsl, start):
    wsl.vendors.cuda(error=100)
    copies = [dict(path="/usr/lib/wsl/lib/libcuda.so.1", stub=False)]
    finding = only_if(start(wsl), "cuda-wrong-library", "error", {"LD_LIBRARY_PATH": None},
                      inspect=dict(cuda_copies=copies))
    assert finding["command"].startswith("export LD_LIBRARY_PATH=/usr/lib/wsl/lib ")


def test_wsl_without_the_library_on_its_path_or_without_its_file(wsl, start):
    daemon = start(wsl)
    assert findings(daemon) == [], "its GPU need not be NVIDIA's"
    copies = [dict(path="/usr/lib/wsl/lib/libcuda.so.1", stub=False)]
    finding = only_if(daemon, "cuda-library-missing", "error", inspect=dict(cuda_copies=copies))
    assert "ldconfig" in finding["command"]
    wsl.path("/dev/dxg").unlink()
    assert "/dev/dxg" in only(daemon, "device-file-missing", "error")["message"]


def test_a_sandbox_that_hides_the_driver_gets_no_package_either(machine, start):
    machine.vendors.cuda([H100])
    daemon = start(machine)
    assert "not visible" in daemon.run("show").stdout
    assert only(daemon, "opencl-gpu-missing", "note", vulkan_notes=True)["command"] is None


def test_a_gpu_that_only_cuda_sees_has_a_driver_and_gets_no_linux_package(wsl, start):
    wsl.vendors.cuda([H100], driver="1.1")
    daemon = start(wsl)
    assert "no driver" not in daemon.run("list").stdout
    assert "nvidia" not in (only(daemon, "opencl-gpu-missing", "note")["command"] or "")
    wsl.vendors.cuda(error=999, driver="1.1")
    daemon.call("refresh")
    assert "Windows" in only(daemon, "cuda-failed", "error")["fix"]


# Kernel modules

@pytest.mark.parametrize("chip, driver, version, banner, cure", [
    ("2b85", "nvidia", "570.144", "x86_64 Kernel Module", "open kernel module"),
    ("2342", None, "570.144", "x86_64 Kernel Module", "open kernel module"),
    ("2b85", None, "550.120", "Open Kernel Module for x86_64", "570 or later"),
    ("1b80", None, "570.144", "Open Kernel Module for x86_64", "closed kernel module"),
    ("1b80", None, "590.44.01", "x86_64 Kernel Module", "580 or earlier"),
])
def test_a_module_that_cannot_drive_the_chip(machine, start, chip, driver, version, banner, cure):
    machine.add_gpu("0000:01:00.0", f"10de:{chip}", driver)
    machine.write("/sys/module/nvidia/version", version)
    machine.write("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX {banner}  {version}")
    machine.vendors.cuda(error=100, driver=version)
    assert cure in only(start(machine), "nvidia-module-unfit", "error")["fix"]


def test_a_modinfo_that_hangs_proves_nothing(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:2330")
    machine.install_program("modinfo", "sleep 600")
    finding = only(start(machine), "no-driver", "error")
    assert "modinfo gave no answer" in finding["message"] and finding["command"] is None


@pytest.mark.parametrize("inspect", [dict(distribution=["fedora"], immutable=True),
                                     dict(distribution=["rocky", "rhel", "fedora"]),
                                     dict(distribution=["gentoo"])])
def test_no_package_command_where_it_would_fail(machine, start, inspect):
    machine.add_gpu("0000:01:00.0", "10de:2330")
    assert only_if(start(machine), "no-driver", "error", inspect=inspect)["command"] is None


def test_a_board_is_not_given_a_desktops_packages(machine, start):
    gpu = machine.add_soc_device("17000000.gpu", None, "nvidia,ga10b")
    machine.write("/dev/nvgpu/igpu0/ctrl", "")
    daemon = start(machine)
    assert "install" not in only(daemon, "no-driver", "error")["fix"]
    gpu.bind("gk20a")
    daemon.call("refresh")
    finding = only(daemon, "cuda-library-missing", "error")
    assert "JetPack" in finding["fix"] and finding["command"] is None


def test_a_loader_that_does_not_load_is_not_the_drivers_fault(machine, start):
    add_radeon(machine, kfd=False)
    machine.vendors.opencl("rusticl", [RADEON])
    (machine.vendors.libraries / "libOpenCL.so.1").touch()
    finding = only(start(machine), "opencl-loader-missing", "warning")
    assert "libOpenCL.so.1" in finding["message"] and ".icd" not in finding["fix"]


# GPUs that are gone, or not for this host

def test_a_card_that_left_the_bus_is_missed_until_another_comes(laptop, start):
    daemon = start(laptop)
    daemon.stop()
    laptop.discrete.remove()
    daemon.start()
    assert f"({laptop.discrete.id}) is no longer" in only(daemon, "gpu-removed", "note")["message"]
    laptop.add_gpu("0000:02:00.0", "1002:7480", "amdgpu").sleep()
    daemon.call("refresh")
    assert "gpu-removed" not in [finding["code"] for finding in findings(daemon)]


def test_a_card_that_the_firmware_hides_is_missed_unseen(laptop, start):
    laptop.discrete.remove()
    laptop.write("/sys/devices/platform/asus-nb-wmi/dgpu_disable", 1)
    assert "dgpu_disable" in only(start(laptop), "gpu-removed", "note")["message"]


def test_an_external_gpu_may_leave(laptop, start):
    laptop.discrete.set("removable", "removable")
    daemon = start(laptop)
    laptop.discrete.remove()
    daemon.call("refresh")
    assert findings(daemon) == []


def test_a_gpu_that_cannot_be_used_is_never_no_problem(server, start):
    server.cards[1].unbind()
    server.cards[1].bind("vfio-pci")
    server.install_nvidia_libraries(server.chips[:1])
    daemon = start(server)
    text = daemon.run("doctor").stdout
    assert "passed to a virtual machine" in text and "No problems" not in text
    server.cards[0].unbind()
    server.cards[0].bind("vfio-pci")
    daemon.call("refresh")
    only(daemon, "no-usable-gpu", "note")
