"""whichgpu run and env: the environment that sends a program to one GPU."""
import json
import signal
import subprocess
import sys

import pytest
from fakes.vendors import H100
from harness import BUILD, TIMEOUT
from harness.compute import RTX_4060, MachineBuilder, h100s

NVIDIA_GRAPHICS = {"__NV_PRIME_RENDER_OFFLOAD": "1", "__GLX_VENDOR_LIBRARY_NAME": "nvidia",
                   "__VK_LAYER_NV_optimus": "NVIDIA_only"}


def only_vulkan_device(ids):
    return {"MESA_VK_DEVICE_SELECT": ids, "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE": "1"}


@pytest.fixture
def builder(machine):
    return MachineBuilder(machine)


@pytest.fixture
def hybrid(builder, start):
    builder.intel()
    builder.nvidia(RTX_4060)
    return start(builder.machine)


def read_environment(output):
    return dict(pair.split("=", 1) for pair in output.split("\0") if pair)


def under_run(daemon, *flags, **inherited):
    """What a program finds in its environment, beyond what every client is given."""
    found = read_environment(daemon.run("run", *flags, "--", "env", "-0", env=inherited).stdout)
    del found["WHICHGPU_CLAIM"]
    return {name: value for name, value in found.items() if daemon.env.get(name) != value}


def test_an_nvidia_gpu_is_named_by_uuid(hybrid):
    expected = {**NVIDIA_GRAPHICS, "CUDA_VISIBLE_DEVICES": RTX_4060.uuid}
    assert under_run(hybrid) == hybrid.json("env") == expected


def test_a_cuda_program_sees_only_that_gpu(builder, start):
    first, second = h100s(2)
    builder.nvidia(first, second)
    daemon = start(builder.machine)
    program = BUILD / "libexec/whichgpu/probe-cuda", "libcuda.so.1"
    report = json.loads(daemon.run("run", "--gpu", second.pci, "--", *program).stdout)
    assert [device["pci"] for device in report["devices"]] == [second.pci]
    assert daemon.json("env", "--gpu", second.pci)["DRI_PRIME"] == "pci-0000_11_00_0"


def test_a_desktops_card_is_selected_by_its_address(builder, start):
    builder.intel(displays=[])
    builder.radeon(boot=True, displays=["DP-1"])
    daemon = start(builder.machine)
    assert under_run(daemon, "--gpu", "discrete", DRI_PRIME="1") == {
        "DRI_PRIME": "pci-0000_03_00_0", **only_vulkan_device("1002:73df"),
        "ROCR_VISIBLE_DEVICES": "0"}


def test_from_a_desktop_on_nvidia_glx_is_sent_to_mesa(builder, start):
    builder.intel(displays=[])
    builder.nvidia(RTX_4060, displays=["DP-1"])
    variables = under_run(start(builder.machine), "--gpu", "intel")
    assert variables["__GLX_VENDOR_LIBRARY_NAME"] == "mesa"


def test_nouveau_gets_mesas_variables(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:0647", "nouveau")
    assert under_run(start(machine), **NVIDIA_GRAPHICS) == {
        "DRI_PRIME": "pci-0000_01_00_0", **only_vulkan_device("10de:0647")}


def test_a_gpu_that_only_cuda_sees_gets_only_cudas_variable(machine, start):
    machine.vendors.cuda([RTX_4060])
    assert under_run(start(machine), GALLIUM_DRIVER="d3d12") == {
        "CUDA_VISIBLE_DEVICES": RTX_4060.uuid, "GALLIUM_DRIVER": "d3d12"}


def test_contradicting_settings_are_cleared_and_the_rest_stay(hybrid):
    for_nvidia = {"VK_ICD_FILENAMES": "/home/intel/nvidia_icd.json",
                  "__EGL_VENDOR_LIBRARY_FILENAMES": "/usr/share/glvnd/10_nvidia.json"}
    for_intel = {"VK_DRIVER_FILES": "/a/intel_icd.x86_64.json:/a/intel_icd.i686.json",
                 "MESA_LOADER_DRIVER_OVERRIDE": "iris"}
    for_neither = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "llvmpipe",
                   "MESA_VK_DEVICE_SELECT": "1002:73df", "DRI_PRIME": "1",
                   "__NV_PRIME_RENDER_OFFLOAD_PROVIDER": "NVIDIA-G1"}
    for_both = {"VK_LOADER_DRIVERS_SELECT": "*intel*,*nvidia*", "MANGOHUD": "1",
                "CUDA_VISIBLE_DEVICES": RTX_4060.uuid}
    inherited = {**for_nvidia, **for_intel, **for_neither, **for_both, **NVIDIA_GRAPHICS,
                 **only_vulkan_device("1002:73df")}
    assert under_run(hybrid, "--gpu", "nvidia", **inherited) == {
        **for_nvidia, **for_both, **NVIDIA_GRAPHICS}
    assert under_run(hybrid, "--gpu", "intel", **inherited) == {
        **for_intel, **for_both, "DRI_PRIME": "pci-0000_00_02_0",
        **only_vulkan_device("8086:a7a0")}


def test_arguments_pass_untouched(hybrid):
    words = ["", "a b", "$HOME", "*", "`id`;", "'\"\n", "--json", "--help", "--", "--gpu", "é"]
    expected = "".join(f"{word}\0" for word in words)
    assert hybrid.run("run", "--", "printf", "%s\\0", *words).stdout == expected
    assert hybrid.run("run", "printf", "%s\\0", *words).stdout == expected


def test_run_replaces_itself_with_the_program(hybrid):
    client = hybrid.spawn("run", "--", "sh", "-c", "echo $$; cat; exit 3", stdin=subprocess.PIPE)
    assert client.communicate("input", TIMEOUT) == (f"{client.pid}\ninput", "")
    assert client.returncode == 3
    hybrid.run("run", "--", "sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)


def test_the_low_descriptors_are_left_to_the_program(hybrid):
    lowest_free = "import os; print(os.dup(0), os.dup(0), os.dup(0))"
    assert hybrid.run("run", "--", sys.executable, "-Sc", lowest_free).stdout == "3 4 5\n"


def test_its_own_failures_are_125_to_127(hybrid):
    for flags in (["--gpu", "radeon"], ["--gpu", "0"], ["--bogus"], ["--min-cc", "9"],
                  ["--min-memory", "lots"], ["--gpu", "intel", "--api", "cuda"],
                  ["--no-start", "--socket", hybrid.folder / "nobody"]):
        result = hybrid.run("run", *flags, "--", "echo", "ran", status=125)
        assert result.stdout == "" and result.stderr
    for incomplete in ["run"], ["run", "--"], ["run", "--gpu"]:
        hybrid.run(*incomplete, status=125)
    for program, status in (hybrid.folder, 126), (hybrid.folder / "log", 126), ("no-such", 127):
        assert str(program) in hybrid.run("run", "--", program, status=status).stderr


def test_several_matches_are_listed(builder, start):
    cards = builder.nvidia(*h100s(2))
    daemon = start(builder.machine)
    for message in (daemon.run("run", "--gpu", "nvidia", "true", status=125).stderr,
                    daemon.run("env", "--gpu", "nvidia", status=2).stderr):
        assert all(card.id in message for card in cards)


def test_a_passed_through_card_is_refused_even_by_name(machine, start):
    card = machine.add_gpu("0000:01:00.0", "10de:2330", "vfio-pci")
    result = start(machine).run("run", "--gpu", card.id, "true", status=125)
    assert "virtual machine" in result.stderr


def test_a_card_that_may_not_compute_can_still_draw(builder, start):
    builder.nvidia(RTX_4060.with_cuda(compute_mode="prohibited"))
    daemon = start(builder.machine)
    daemon.run("run", "--gpu", "nvidia", "true")
    daemon.run("run", "--gpu", "nvidia", "--api", "cuda", "true", status=125)


def test_run_wakes_a_gpu_only_if_it_must_to_judge_it(builder, start):
    builder.laptop()
    daemon = start(builder.machine)
    assert "DRI_PRIME" in under_run(daemon, "--api", "opencl")
    assert under_run(daemon, "--gpu", "discrete") == {
        **NVIDIA_GRAPHICS, "CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "0"}
    assert builder.vendors.log("cuda") == []
    assert under_run(daemon, "--api", "cuda")["CUDA_VISIBLE_DEVICES"] == RTX_4060.uuid


@pytest.mark.parametrize("selector", ["cuda:0", RTX_4060.uuid])
def test_a_selector_that_only_cuda_can_answer(builder, start, selector):
    builder.laptop()
    daemon = start(builder.machine)
    assert "refresh --wake" in daemon.run("env", "--gpu", selector, status=1).stderr
    daemon.run("run", "--gpu", "radeon", "true", status=125)
    assert builder.vendors.log("cuda") == []
    assert under_run(daemon, "--gpu", selector)["CUDA_VISIBLE_DEVICES"] == RTX_4060.uuid


@pytest.mark.parametrize("ids, driver", [("1002:6663", "fglrx_pci"), ("1234:1111", "bochs-drm"),
                                         ("1002:67ef", "com.apple.kext.AMDRadeonX4000")])
def test_a_driver_without_a_selection_variable_gets_a_warning(builder, start, ids, driver):
    card = builder.machine.add_gpu("0000:01:00.0", ids, driver)
    daemon = start(builder.machine)
    alone = daemon.run("env")
    assert (alone.stdout, alone.stderr) == ("", "")
    builder.intel()
    daemon.call("refresh")
    result = daemon.run("env", "--gpu", card.id)
    assert result.stdout == "" and "no variable" in result.stderr


def evaluate(daemon, script, inherited, text):
    shell = subprocess.run(["sh", "-c", f"{script}\nenv -0", "sh", text], cwd=daemon.folder,
                           env=inherited, capture_output=True, text=True, check=True)
    found = read_environment(shell.stdout)
    return {name: found[name] for name in found.keys() - {"PWD", "SHLVL", "_"}}


def test_env_evaluates_to_what_run_gives(hybrid):
    text = hybrid.run("env", "--gpu", "intel", env=NVIDIA_GRAPHICS).stdout
    expected = under_run(hybrid, "--gpu", "intel", **NVIDIA_GRAPHICS)
    for script in 'eval "$1"', "eval $1":
        assert evaluate(hybrid, script, NVIDIA_GRAPHICS, text) == expected
    assert hybrid.json("env", "--gpu", "intel", env=NVIDIA_GRAPHICS) == {
        **dict.fromkeys(NVIDIA_GRAPHICS), **expected}


def test_env_quotes_whatever_it_passes_on(builder, start):
    builder.nvidia(H100)
    daemon = start(builder.machine)
    value = f"MIG-{H100.uuid}/'; echo ran; '$(echo ran) `echo ran`\n\\\"/0"
    text = daemon.run("env", env={"CUDA_VISIBLE_DEVICES": value}).stdout
    assert evaluate(daemon, 'eval "$1"', {}, text) == {
        **NVIDIA_GRAPHICS, "CUDA_VISIBLE_DEVICES": value}
