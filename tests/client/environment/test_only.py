"""--only, with the real loaders: a program never loads the other GPUs' drivers."""
import json
import os
import subprocess
from pathlib import Path

import pytest
from fakes.vendors import CORE_2_DUO, MESA_INTEL, MESA_RADEON, MESA_SOFTWARE
from harness import TIMEOUT, WHICHGPU, replace
from harness.compute import LOADERS, RADEON, RTX_4060, MachineBuilder, h100s

NVIDIA = {"nvidia_icd", "10_nvidia", "nvidia"}
INTEL = {"intel_icd.x86_64", "50_mesa", "intel"}
SOFTWARE = {"lvp_icd", "cpu"}


@pytest.fixture
def builder(machine):
    return MachineBuilder(machine)


@pytest.fixture
def hybrid(builder, start):
    builder.intel()
    card, = builder.nvidia(RTX_4060, opencl=True)
    card.wake()
    vendors = builder.vendors
    vendors.opencl("cpu", [CORE_2_DUO])
    vendors.vulkan("nvidia_icd", [RTX_4060])
    vendors.vulkan("intel_icd.x86_64", [MESA_INTEL])
    vendors.vulkan("lvp_icd", [MESA_SOFTWARE])
    vendors.egl("10_nvidia")
    vendors.egl("50_mesa")
    return start(builder.machine)


def loaded(daemon, *flags, **env):
    """The drivers that a program loads when it starts Vulkan, EGL and OpenCL."""
    client = daemon.spawn("run", *flags, "--", *LOADERS, "vulkan", "egl", "opencl", env=env)
    errors = client.communicate(timeout=TIMEOUT)[1]
    assert client.returncode == 0, errors
    return {entry.library for entry in daemon.machine.vendors.log(event="load")
            if entry.pid == client.pid}


def test_the_other_vendors_drivers_are_loaded_only_without_it(hybrid):
    for gpu, own in ("integrated", INTEL), ("discrete", NVIDIA):
        assert loaded(hybrid, "--gpu", gpu) == NVIDIA | INTEL | SOFTWARE
        assert loaded(hybrid, "--gpu", gpu, "--only") == own | SOFTWARE
    assert loaded(hybrid, "--gpu", "igpu,dgpu", "--only") == NVIDIA | INTEL | SOFTWARE


def test_a_card_that_was_never_probed_stays_asleep(builder, start):
    builder.laptop()
    builder.vendors.vulkan("nvidia_icd", [RTX_4060])
    builder.vendors.vulkan("nouveau_icd")
    builder.vendors.vulkan("intel_icd.x86_64", [MESA_INTEL])
    builder.vendors.egl("10_nvidia")
    builder.vendors.egl("50_mesa")
    assert loaded(start(builder.machine), "--gpu", "integrated", "--only") == INTEL
    assert {entry.library for entry in builder.vendors.log()} == INTEL


def test_a_driver_with_a_strange_name_is_known_by_its_devices(builder, start):
    builder.intel(opencl=False)
    builder.radeon()
    builder.vendors.vulkan("first", [MESA_INTEL])
    builder.vendors.vulkan("second", [MESA_RADEON])
    builder.vendors.opencl("third", [RADEON])
    daemon = start(builder.machine)
    assert loaded(daemon, "--gpu", "intel", "--only") == {"first"}
    assert loaded(daemon, "--gpu", "amd", "--only") == {"second", "third"}


def test_inherited_lists_are_narrowed_and_never_bring_a_driver_back(hybrid):
    vendors = hybrid.machine.vendors
    egl_files = ":".join(map(str, vendors.egl_vendors.iterdir()))
    inherited = {"VK_LOADER_DRIVERS_SELECT": "*intel*,*nvidia*",
                 "VK_LOADER_DRIVERS_DISABLE": "*lvp*",
                 "OCL_ICD_FILENAMES": "libnvidia-opencl.so.1:libpocl.so.2",
                 "__EGL_VENDOR_LIBRARY_FILENAMES": egl_files}
    assert loaded(hybrid, "--gpu", "intel", "--only", **inherited) == INTEL | {"cpu"}
    assert hybrid.json("env", "--gpu", "intel", "--only", env=inherited)[
        "OCL_ICD_FILENAMES"] == "libpocl.so.2"
    assert "nvidia_icd" in loaded(hybrid, "--gpu", "nvidia", VK_LOADER_DRIVERS_DISABLE="*nvidia*")


def test_the_apis_without_a_list_of_drivers(builder, start):
    builder.intel()
    builder.nvidia(RTX_4060)
    builder.kfd(builder.radeon())
    daemon = start(builder.machine)
    names = ("CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES "
             "__GLX_VENDOR_LIBRARY_NAME LIBVA_DRIVER_NAME VDPAU_DRIVER").split()
    for gpu, expected in [("amd", ["", "0", "0", "mesa", "radeonsi", "radeonsi"]),
                          ("nvidia", [RTX_4060.uuid, "", None, "nvidia", "nvidia", "nvidia"])]:
        assert list(map(daemon.json("env", "--gpu", gpu, "--only").get, names)) == expected


def test_it_warns_only_of_what_the_user_can_change(hybrid):
    assert hybrid.run("env", "--gpu", "intel", "--only").stderr == ""
    homeless = hybrid.run("env", "--gpu", "intel", "--only", env={"HOME": None})
    assert "OpenCL may still" in homeless.stderr and "OCL_ICD_VENDORS" not in homeless.stdout


def test_a_driver_that_serves_both_gpus_stays(builder, start):
    chips = h100s(4)
    builder.nvidia(*chips, opencl=True)
    builder.vendors.vulkan("nvidia_icd", chips)
    builder.vendors.egl("10_nvidia")
    daemon = start(builder.machine)
    assert loaded(daemon, "--only") == NVIDIA
    assert daemon.run("env", "--only").stderr == ""


def test_a_known_driver_for_no_gpu_here_is_left_out_since_it_may_open_every_node(builder, start):
    builder.radeon()
    builder.nvidia(RTX_4060)
    builder.vendors.vulkan("radeon_icd", [MESA_RADEON])
    builder.vendors.vulkan("freedreno_icd")
    builder.vendors.opencl("intel", [])
    daemon = start(builder.machine)
    assert loaded(daemon, "--gpu", "amd") == {"radeon_icd", "freedreno_icd", "intel"}
    assert loaded(daemon, "--gpu", "amd", "--only") == {"radeon_icd"}


def test_with_one_gpu_it_changes_nothing(builder, start):
    builder.nvidia(RTX_4060)
    daemon = start(builder.machine)
    result = daemon.run("env", "--only")
    assert (result.stdout, result.stderr) == (daemon.run("env").stdout, "")


def variables(daemon, *words, **env):
    """Those of the program that these words of whichgpu run, which is env or ends in it."""
    return dict(line.split("=", 1) for line in daemon.run(*words, env=env).stdout.splitlines()
                if not line.startswith("WHICHGPU_CLAIM="))


ON_INTEL = "run", "--gpu", "integrated", "--only", "--"


@pytest.mark.parametrize("flags", [["--only"], []])
def test_a_game_under_a_steam_that_is_kept_off_the_card_gets_the_card(hybrid, flags):
    game = "run", "--gpu", "discrete", *flags, "--", "env"
    own = {"VK_LOADER_DRIVERS_DISABLE": "*lvp*", "LIBVA_DRIVER_NAME": "mine"}
    assert variables(hybrid, *ON_INTEL, WHICHGPU, *game, **own) == variables(hybrid, *game, **own)


def test_env_takes_back_what_an_earlier_env_hid(hybrid):
    def after(*flags):
        script = "".join(f'eval "$("$0" env {each})"; ' for each in flags) + "env"
        return set(subprocess.check_output(["sh", "-c", script, WHICHGPU], env=hybrid.env).split())

    assert after("--gpu intel --only", "--gpu nvidia") == after("--gpu nvidia")


def test_a_real_allocation_holds_whether_it_came_before_or_after(builder, start):
    chips = h100s(3)
    builder.nvidia(*chips)
    daemon = start(builder.machine)
    outer = "run", "--gpu", chips[0].pci, "--only", "--"
    job = {"CUDA_VISIBLE_DEVICES": f"{chips[0].uuid},{chips[1].uuid}"}
    inner = [(WHICHGPU, "run", "--gpu", chip.pci, "--", "env") for chip in chips]
    assert variables(daemon, *outer, *inner[1], **job)["CUDA_VISIBLE_DEVICES"] == chips[1].uuid
    assert "outside" in daemon.run(*outer, *inner[2], env=job, status=125).stderr
    step = "env", f"CUDA_VISIBLE_DEVICES={chips[2].uuid}"
    assert "outside" in daemon.run(*outer, *step, *inner[1], status=125).stderr


@pytest.mark.parametrize("note", ["", "[1]", '{"a;b": {"was": "x"}}', '{"HOME": 3}'])
def test_a_damaged_note_is_dropped(hybrid, note):
    assert hybrid.json("env", env={"WHICHGPU_ONLY": note}) == {
        **hybrid.json("env"), "WHICHGPU_ONLY": None}


@pytest.fixture
def programs(hybrid):
    """Stand-ins that print their variables. /usr/bin/firefox is a script, as on Ubuntu."""
    snap, usr = hybrid.folder / "snap/bin", hybrid.folder / "usr/bin"
    for path, line in {snap / "firefox": "env", snap / "blender.app": "env", usr / "snap": "env",
                       usr / "flatpak": "env", usr / "firefox": f'exec {snap}/firefox "$@"',
                       usr / "org.example.App": 'exec flatpak run org.example.App "$@"'}.items():
        replace(path, f"#!/bin/sh\n{line}\n")
        path.chmod(0o755)
    return f"{usr}:{snap}:{os.environ['PATH']}"


def egl_libraries_in_snap(daemon, snap, found):
    """Those that the files name which a snap can read: the ones in its own folder."""
    files = map(Path, found["__EGL_VENDOR_LIBRARY_FILENAMES"].split(":"))
    return [json.loads(file.read_text())["ICD"]["library_path"] for file in files
            if file.is_relative_to(daemon.folder / "home/snap" / snap)]


@pytest.mark.parametrize("snap, command", [
    ("firefox", "firefox"), ("blender", "blender.app"), ("blender", "snap run blender"),
    ("blender", "env -u A BAMF_DESKTOP_FILE_HINT=x blender.app")])
def test_a_snap_is_given_no_file_that_it_cannot_read(hybrid, programs, snap, command):
    found = variables(hybrid, *ON_INTEL, *command.split(), PATH=programs)
    assert "*nvidia*" in found["VK_LOADER_DRIVERS_DISABLE"]
    assert "__EGL_VENDOR_LIBRARY_FILENAMES" not in found
    assert found.get("OCL_ICD_VENDORS") == hybrid.env.get("OCL_ICD_VENDORS")

    (hybrid.folder / "home/snap" / snap / "common").mkdir(parents=True)  # as its first run does
    found = variables(hybrid, *ON_INTEL, *command.split(), PATH=programs)
    library, = egl_libraries_in_snap(hybrid, snap, found)
    assert "50_mesa" in library and "/" not in library


def test_a_snap_of_a_browser_that_another_program_opens_keeps_its_driver(hybrid):
    (hybrid.folder / "home/snap/firefox/common").mkdir(parents=True)
    found = variables(hybrid, *ON_INTEL, "env")
    assert egl_libraries_in_snap(hybrid, "firefox", found)
    inside = found["__EGL_VENDOR_LIBRARY_FILENAMES"].replace("50_mesa.json", "missing.json", 1)
    assert "50_mesa" in loaded(hybrid, "--gpu", "intel", __EGL_VENDOR_LIBRARY_FILENAMES=inside)


@pytest.mark.parametrize("command", ["flatpak run org.example.App", "org.example.App"])
def test_a_flatpak_is_given_none_of_nvidias_libraries_and_no_path(hybrid, programs, command):
    found = variables(hybrid, *ON_INTEL, *command.split(), PATH=programs)
    assert found["FLATPAK_GL_DRIVERS"] == "default:host"
    assert "__EGL_VENDOR_LIBRARY_FILENAMES" not in found
    assert found.get("OCL_ICD_VENDORS") == hybrid.env.get("OCL_ICD_VENDORS")


def test_the_users_choice_of_flatpaks_drivers_is_only_narrowed(hybrid):
    own = {"FLATPAK_GL_DRIVERS": "nvidia-580-65-06:mesa-git"}
    assert variables(hybrid, *ON_INTEL, "env", **own)["FLATPAK_GL_DRIVERS"] == "mesa-git"
    assert "FLATPAK_GL_DRIVERS" not in hybrid.json("env", "--gpu", "nvidia", "--only")
