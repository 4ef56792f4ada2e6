"""Cures that work and last: each is pasted into a shell where it can be, and checked."""
import pytest

from harness import until
from harness.client import Recorder
from harness.doctor import findings
from harness.jobs import Nvidia
from harness.why import AUDIO, codes, cure, explain, only, set_nvidia_status, swap_for_radeon

FINE = "Enabled (fine-grained)"
TLP_DEFAULTS = ('TLP_ENABLE="1"\nAHCI_RUNTIME_PM_ON_AC="auto"\nRUNTIME_PM_ON_AC="on"\n'
                'RUNTIME_PM_ON_BAT="auto"\nRUNTIME_PM_DRIVER_DENYLIST="mei_me nouveau radeon"\n')


def written(machine, folder):
    """The text of each file that a cure has left there."""
    return [path.read_text() for path in sorted(machine.path(folder).glob("[9z]*"))]


def may_sleep(daemon, gpu):
    return next(each for each in daemon.state()["gpus"] if each["id"] == gpu.id)["may_sleep"]


def make_turing(laptop, module, status):
    laptop.discrete.set("device", "0x1f10")
    laptop.write("/proc/driver/nvidia/version",
                 f"NVRM version: NVIDIA UNIX {module} Module  550.78")
    set_nvidia_status(laptop.discrete, status)


def test_a_setting_in_sysfs_gets_a_udev_rule(card, laptop, start):
    card.keep_awake()
    daemon = start(laptop)
    cure(daemon, only(daemon, "setting"))
    assert written(laptop, "/etc/udev/rules.d") == [
        f'ACTION=="add|bind", SUBSYSTEM=="pci", KERNEL=="{card.id}", '
        'ATTR{power/control}="auto"\n']


@pytest.mark.parametrize("source, settings, blamed", [
    ("ac", "", True), ("battery", "", False),
    ("battery", 'RUNTIME_PM_DISABLE="00:1f.3 01:00.0"', True),
    ("ac", 'RUNTIME_PM_DENYLIST="01:00.0"', False), ("ac", 'RUNTIME_PM_ENABLE="01:00.0"', False)])
def test_tlp_would_undo_a_udev_rule(card, laptop, start, new_folder, source, settings, blamed):
    card.keep_awake()
    laptop.set_power(source)
    laptop.write("/run/tlp/run.conf", TLP_DEFAULTS + settings)
    daemon = start(laptop)
    tlp = Recorder(new_folder(), "tlp")
    reason = only(daemon, "setting", env=tlp.env)
    assert ("TLP" in reason["message"] + reason["fix"]) == blamed
    if blamed:
        cure(daemon, reason, env=tlp.env)
        assert laptop.path("/etc/tlp.conf").read_text() == 'RUNTIME_PM_ENABLE+="01:00.0"\n'
        assert tlp.runs == [["start"]]


def test_an_option_goes_under_debians_name_and_into_the_initramfs(card, laptop, start):
    set_nvidia_status(card, "Disabled")
    laptop.write("/proc/driver/nvidia/params", "DynamicPowerManagement: 0")
    laptop.write("/etc/modprobe.d/nvidia.conf",
                 "install nvidia modprobe -i nvidia-current $CMDLINE_OPTS")
    laptop.write("/usr/sbin/update-initramfs", "")
    card.keep_awake()
    write, rebuild = only(start(laptop), "setting")["command"].split(" && ")
    assert write.startswith("echo 'options nvidia-current NVreg_DynamicPowerManagement=0x03' |")
    assert rebuild.endswith("update-initramfs -u")


@pytest.mark.parametrize("module, status, code", [
    ("Open Kernel", "Not supported", "unsupported"),
    ("x86_64 Kernel", "Not supported", "unsupported"),
    ("Open Kernel", "Disabled by default", "setting")])
def test_turing_needs_the_closed_module_without_gsp(card, laptop, start, module, status, code):
    make_turing(laptop, module, status)
    daemon = start(laptop)
    reason = only(daemon, code)
    assert ("closed" in reason["fix"]) == (module == "Open Kernel")
    cure(daemon, reason)
    assert written(laptop, "/etc/modprobe.d") == [
        "options nvidia NVreg_DynamicPowerManagement=0x02 NVreg_EnableGpuFirmware=0\n"]
    assert len(written(laptop, "/etc/udev/rules.d")) == 1


def test_turing_is_not_told_what_it_has_tried(card, laptop, start):
    make_turing(laptop, "x86_64 Kernel", "Not supported")
    laptop.write("/proc/driver/nvidia/params", "EnableGpuFirmware: 0\nEnableGpuFirmwareLogs: 2")
    assert "NVreg" not in only(start(laptop), "unsupported")["fix"]


@pytest.mark.parametrize("self_refresh, mib, option", [
    ("Not Supported", 400, True), ("Not Supported", 3000, False), ("Not Supported", 100, None),
    ("Supported", 400, None)])
def test_the_video_memory_threshold(card, laptop, start, self_refresh, mib, option):
    set_nvidia_status(card, f"{FINE}\n\nGPU Hardware Support:\n"
                            f" Video Memory Self Refresh: {self_refresh}")
    laptop.write("/proc/driver/nvidia/params",
                 "DynamicPowerManagement: 3\nDynamicPowerManagementVideoMemoryThreshold: 200")
    Nvidia(laptop, [laptop.chip]).set(card, memory_used_bytes=mib << 20, utilization_percent=0)
    daemon = start(laptop)
    daemon.run("list", "--live", "--wake")
    found = [each for each in explain(daemon)["reasons"] if each["code"] == "setting"]
    assert ["Threshold=1024" in each["fix"] for each in found] == [option] * (option is not None)


@pytest.mark.parametrize("codec, cured_by", [("auto", None), ("on", "power_save=1")])
def test_power_save_counts_only_where_the_codec_obeys_it(card, laptop, start, codec, cured_by):
    card.add_function(1, "0403", "snd_hda_intel").set("hdaudioC1D0/power/control", codec)
    laptop.write(f"{AUDIO}/power_save", 0)
    daemon = start(laptop)
    reason = only(daemon, "sibling")
    assert ("power_save" in reason["message"] + reason["fix"]) == bool(cured_by)
    if cured_by:
        cure(daemon, reason)
        assert written(laptop, "/etc/modprobe.d") == [f"options snd_hda_intel {cured_by}\n"]


def test_audio_that_only_woke_with_the_card_is_no_reason(laptop, start):
    audio = laptop.discrete.add_function(1, "0403", "snd_hda_intel")
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["wake"])
    laptop.discrete.wake()
    watcher.event()
    assert "sibling" not in codes(daemon)
    audio.keep_awake()
    assert "sibling" in codes(daemon)


def test_the_root_port_above_a_cards_own_bridges(laptop, start):
    laptop.discrete.remove()
    bridges = ["0000:00:01.1", "0000:01:00.0", "0000:02:00.0"]
    radeon = laptop.add_gpu("0000:03:00.0", "1002:73ef", "amdgpu", behind=bridges)
    radeon.sleep()
    radeon.set("power_state", "D3hot")
    radeon.set("../../../power/control", "on")
    assert f"{bridges[0]}/power/control" in only(start(laptop), "setting")["command"]


@pytest.mark.parametrize("files, code", [
    ({"removable": "removable"}, "unsupported"), ({}, "unsupported"),
    ({"power/autosuspend_delay_ms": 5000}, "setting")])
def test_amdgpu_allows_sleep_itself_wherever_it_can(laptop, start, files, code):
    laptop.discrete.remove()
    radeon = laptop.add_gpu("0000:03:00.0", "1002:73bf", "amdgpu", behind=["0000:00:07.0"],
                            files=files)
    radeon.keep_awake()
    daemon = start(laptop)
    only(daemon, code, radeon.id)
    assert may_sleep(daemon, radeon) is False


def test_auto_does_not_let_a_card_sleep_under_runpm_0(laptop, start):
    laptop.discrete.remove()
    radeon = laptop.add_gpu("0000:03:00.0", "1002:73bf", "amdgpu", behind=["0000:00:01.1"])
    radeon.wake()
    laptop.write("/sys/module/amdgpu/parameters/runpm", 0)
    daemon = start(laptop)
    cure(daemon, only(daemon, "setting"))
    assert written(laptop, "/etc/modprobe.d") == ["options amdgpu runpm=-1\n"]
    assert may_sleep(daemon, radeon) is False


@pytest.mark.parametrize("system, mode", [
    ("opensuse-tumbleweed", "offload"), ("ubuntu", "on-demand")])
def test_each_prime_select_has_its_own_words(card, laptop, start, system, mode):
    laptop.write("/etc/os-release", f"ID={system}")
    laptop.write("/usr/sbin/prime-select", "")
    laptop.path("/usr/sbin/prime-select").chmod(0o755)
    laptop.integrated.disconnect("eDP-1")
    card.connect("eDP-2")
    reason = only(start(laptop), "display")
    assert "firmware" in reason["fix"] and reason["command"].endswith(f"prime-select {mode}")


@pytest.mark.parametrize("evidence", ["/proc/bus/pci/devices", "/var/lib/cardwire/mode.json"])
def test_a_card_that_cardwire_blocks_has_not_left_the_bus(laptop, start, evidence):
    laptop.write("/var/lib/cardwire/gpu_state.json", "{}")
    functions = list(laptop.path("/sys/bus/pci/devices").iterdir())
    laptop.write(evidence, "\n".join(["0010\t80860000"] * len(functions)) if "proc" in evidence
                 else '{\n  "mode": "integrated"\n}')
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["removed"])
    assert "gpu-removed" not in [finding["code"] for finding in findings(daemon)]
    laptop.discrete.remove()
    assert "cardwire" in watcher.event()["cause"]
    [finding] = [each for each in findings(daemon) if each["code"] == "gpu-removed"]
    assert finding["command"] == "cardwire set hybrid" and "bus" not in finding["message"]


@pytest.mark.parametrize("name, value, counts", [
    ("__NV_PRIME_RENDER_OFFLOAD", "1", True), ("__NV_PRIME_RENDER_OFFLOAD", "0", False),
    ("__VK_LAYER_NV_optimus", "non_NVIDIA_only", False), ("LIBVA_DRIVER_NAME", "nvidia", True),
    ("VK_ICD_FILENAMES", "/a/nvidia_icd.json:/a/intel_icd.json", False),
    ("DRI_PRIME", "1!", True), ("DRI_PRIME", "pci-0000_00_02_0", False),
    ("MESA_VK_DEVICE_SELECT", "10DE:28E0", True)])
def test_variables_that_send_every_program_to_the_card(card, laptop, start, name, value, counts):
    card.hold("firefox")
    reasons = explain(start(laptop), env={name: value})["reasons"]
    found = [each["message"] for each in reasons if each["code"] == "environment"]
    assert [name in text and "firefox" in text for text in found] == [True] * counts


def test_the_compositor_tells_the_sessions_variables_to_a_caller_that_lacks_them(laptop, start):
    radeon = swap_for_radeon(laptop)
    compositor = laptop.integrated.hold("sway")
    (compositor.path / "environ").write_bytes(b"HOME=/home/a\0DRI_PRIME=1\0")
    daemon = start(laptop)
    assert "environment" not in codes(daemon)
    radeon.hold("firefox")
    assert "environment" in codes(daemon)


def draw(laptop, daemon, compositor, shares, gpu):
    """The reasons for `gpu` that speak of copying, once its engine times have grown by these."""
    ns = 0

    def work():
        nonlocal ns
        ns += 10**7
        for descriptor, (each, share) in enumerate(shares.items(), 3):
            laptop.write(f"/proc/{compositor.pid}/fdinfo/{descriptor}",
                         f"drm-driver:\t{each.driver}\ndrm-pdev:\t{each.id}\n"
                         f"drm-client-id:\t{descriptor}\ndrm-engine-gfx:\t{ns * share} ns")
        return [each for each in explain(daemon, gpu.id)["reasons"] if "copies" in each["message"]]
    return until(work)


@pytest.mark.parametrize("has_monitor", [True, False])
def test_a_compositor_that_draws_on_one_gpu_for_anothers_display(laptop, start, has_monitor):
    radeon, intel = swap_for_radeon(laptop, removable="removable"), laptop.integrated
    if has_monitor:
        radeon.connect("DP-2")
    compositor = laptop.start_process("sway")
    for gpu in intel, radeon:
        compositor.open_file(f"/dev/dri/{gpu.card}")
    shares = {intel: 30, radeon: 1} if has_monitor else {intel: 1, radeon: 30}
    [reason] = draw(laptop, start(laptop), compositor, shares, radeon)
    first, second = (radeon, intel) if has_monitor else (intel, radeon)
    assert reason["code"] == ("display" if has_monitor else "environment")
    assert f"WLR_DRM_DEVICES=/dev/dri/{first.card}:/dev/dri/{second.card}" in reason["fix"]
