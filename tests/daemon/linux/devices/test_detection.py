"""Which devices are GPUs, of which kind, and which one is active."""
import pytest
from harness import Audit, until
from harness.files import link, replace

APU_BRIDGE, CARD_BRIDGE = ["0000:00:08.1"], ["0000:00:01.1"]


def kinds(daemon):
    return {gpu["id"]: gpu["kind"] for gpu in daemon.state()["gpus"]}


def verdict(daemon):
    state = daemon.state()
    return state["active"], state["mode"]


def amd_laptop(machine):
    """Both GPUs have a connector for the panel, and the APU comes last in PCI order."""
    return (machine.add_gpu("0000:c4:00.0", "1002:15bf", "amdgpu", behind=APU_BRIDGE,
                            ports=["eDP-2"]),
            machine.add_gpu("0000:03:00.0", "1002:7480", "amdgpu", behind=CARD_BRIDGE,
                            ports=["eDP-1"]))


def test_an_apu_lights_the_panel_while_the_radeon_sleeps(machine, start):
    apu, radeon = amd_laptop(machine)
    apu.connect("eDP-2")
    radeon.sleep()
    daemon = start(machine)
    assert kinds(daemon) == {apu.id: "integrated", radeon.id: "discrete"}
    assert verdict(daemon) == (apu.id, "hybrid")
    assert daemon.gpu(radeon)["state"] == "asleep"


def test_a_radeon_that_lights_the_panel_is_still_discrete(machine, start):
    apu, radeon = amd_laptop(machine)
    radeon.connect("eDP-1")
    daemon = start(machine)
    assert kinds(daemon) == {apu.id: "integrated", radeon.id: "discrete"}
    assert verdict(daemon) == (radeon.id, "discrete")


def test_of_two_panel_connectors_the_connected_one_decides_even_while_dark(machine, start):
    apu, radeon = amd_laptop(machine)
    radeon.set("boot_vga", 1)
    apu.connect("eDP-2", lit=False)
    assert verdict(start(machine)) == (apu.id, "hybrid")


def test_an_apu_that_is_not_vga_and_has_no_boot_vga(machine, start):
    apu = machine.add_gpu("0000:c5:00.0", "1002:150e", "amdgpu", pci_class="0380",
                          behind=APU_BRIDGE, displays=["eDP-1"])
    daemon = start(machine)
    assert kinds(daemon) == {apu.id: "integrated"}
    assert verdict(daemon) == (apu.id, "integrated")


def test_boot_display_outranks_a_default_boot_vga(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:28e0", "nvidia", boot=True)
    apu = machine.add_gpu("0000:c5:00.0", "1002:150e", "amdgpu", pci_class="0380",
                          behind=APU_BRIDGE)
    apu.set(f"drm/{apu.card}/boot_display", 1)
    assert start(machine).state()["active"] == apu.id


def test_a_desktop_card_with_the_monitor_beside_an_idle_igpu(machine, start):
    machine.add_gpu("0000:00:02.0", "8086:a780", "i915", ports=["HDMI-A-1"])
    card = machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", behind=CARD_BRIDGE, boot=True,
                           displays=["DP-1"])
    daemon = start(machine)
    assert verdict(daemon) == (card.id, "discrete")
    chosen = daemon.run("run", "--gpu", "discrete", "--", "printenv", "DRI_PRIME").stdout
    assert chosen.startswith("pci-0000_03_00_0")


def test_a_management_controller_that_booted_is_not_the_active_gpu(machine, start):
    bmc = machine.add_gpu("0000:02:00.0", "1a03:2000", "ast", boot=True, displays=["VGA-1"])
    radeon = machine.add_gpu("0000:43:00.0", "1002:73df", "amdgpu", displays=["DP-1", "DP-2"])
    daemon = start(machine)
    assert kinds(daemon) == {bmc.id: "bmc", radeon.id: "discrete"}
    assert verdict(daemon) == (radeon.id, "discrete")


def test_a_passed_through_card_is_listed_but_never_picked(machine, start):
    igpu = machine.add_gpu("0000:00:02.0", "8086:a780", "i915", displays=["DP-1"])
    card = machine.add_gpu("0000:01:00.0", "10de:2684", "vfio-pci", boot=True)
    daemon = start(machine)
    assert (daemon.gpu(card)["guest"], daemon.gpu(card)["usable"]) == (True, False)
    assert verdict(daemon) == (igpu.id, "integrated")
    assert daemon.json("pick")["id"] == igpu.id


def test_kinds_follow_from_chip_families_places_and_files(machine, start):
    apu_sensor, card_sensor = {"hwmon/hwmon2/in1_input": 0}, {"hwmon/hwmon2/freq2_input": 0}
    devices = [
        ("0000:00:01.0", "1002:fff0", {}, "integrated"),  # before Zen, an APU is on bus 0
        ("0000:00:1e.0", "1002:7362", {}, "discrete"),  # passed into a virtual machine
        ("0000:01:05.0", "1002:9616", {}, "integrated"),  # a chipset
        ("0000:02:00.0", "1002:150e", {}, "integrated"),  # an APU passed into a virtual machine
        ("0000:04:00.0", "1002:fff1", dict(behind=APU_BRIDGE), "integrated"),
        ("0000:05:00.0", "1002:fff2", dict(files=apu_sensor), "integrated"),
        ("0000:06:00.0", "1002:73df", dict(files=card_sensor, behind=APU_BRIDGE), "discrete"),
        ("0000:07:00.0", "1002:74a5", dict(pci_class="1200", files=apu_sensor), "discrete"),
        ("0000:08:00.1", "1022:17f0", dict(pci_class="1200"), None),  # an NPU
        ("0000:00:0b.0", "8086:7d1d", dict(pci_class="1200"), None),  # another
        ("0000:00:02.0", "8086:27ae", {}, "integrated"),
        ("0000:00:02.1", "8086:27a6", dict(pci_class="0380"), None),  # its second head
        ("0000:00:10.0", "8086:56a0", {}, "discrete"),  # Arc, passed into a virtual machine
        ("0000:09:00.0", "8086:ffff", dict(behind=CARD_BRIDGE), "discrete"),
        ("0000:0a:00.0", "10de:0863", {}, "integrated"),
        ("0000:0b:00.0", "10de:2330", dict(pci_class="0302"), "discrete"),
        ("0000:0b:00.1", "10de:22ba", dict(pci_class="0403"), None),  # its audio
        ("0001:0b:00.0", "10de:2330", dict(pci_class="0302"), "discrete"),
        ("10000:0b:00.0", "10de:2330", dict(pci_class="0302"), "discrete"),
        ("0000:0c:00.0", "102b:0536", {}, "bmc"),
        ("0000:0d:00.0", "102b:2527", {}, "discrete"),  # a Matrox card on a desk
        ("0000:0e:00.0", "15ad:0405", {}, "virtual"),
    ]
    for id, ids, options, _ in devices:
        machine.add_gpu(id, ids, **options)
    daemon = start(machine)
    assert kinds(daemon) == {id: kind for id, _, _, kind in devices if kind}
    assert list(kinds(daemon))[-2:] == ["0001:0b:00.0", "10000:0b:00.0"]


def test_a_name_comes_from_the_database_or_else_from_the_ids(machine, start):
    known = machine.add_gpu("0000:01:00.0", "10de:0647")
    unknown = machine.add_gpu("0000:02:00.0", "10de:fffe")
    daemon = start(machine)
    assert daemon.gpu(known)["name"] == "GeForce 9600M GT"
    assert "fffe" in daemon.gpu(unknown)["name"]
    assert daemon.gpu(unknown)["vendor"] == "NVIDIA"


def test_virtual_functions_are_not_counted_as_gpus(machine, start):
    gpu = machine.add_gpu("0000:00:02.0", "8086:a7a0", "i915", displays=["eDP-1"])
    for number in 1, 2:
        link(machine.add_gpu(f"0000:00:02.{number}", "8086:a7a0", "i915").path / "physfn", gpu.path)
    assert list(kinds(start(machine))) == [gpu.id]


def test_software_devices_are_no_gpus_and_add_no_display(machine, start):
    gpu = machine.add_gpu("0000:01:00.0", "10de:2684", "nvidia", displays=["DP-1", "Writeback-1"])
    for name, parent in ("simple-framebuffer.0", "platform"), ("fb.1", f"pci0000:00/{gpu.id}"):
        machine.add_platform_gpu(name, "simple-framebuffer", render=False, parent=parent,
                                 displays=["Unknown-1"])
    for name in "vkms", "vgem", "amdgpu_xcp_0":
        machine.add_platform_gpu(name, "faux_driver", render=True)
    [listed] = start(machine).state()["gpus"]
    assert listed["displays"] == [{"name": "DP-1", "builtin": False}]


def test_a_virtio_node_is_found_below_its_pci_function(machine, start):
    gpu = machine.add_gpu("0000:00:01.0", "1af4:1050", "virtio-pci")
    machine.add_platform_gpu("virtio0", "virtio_gpu", render=True, displays=["Virtual-1"],
                             parent=f"pci0000:00/{gpu.id}", bus="virtio")
    daemon = start(machine)
    assert kinds(daemon) == {gpu.id: "virtual"}
    assert verdict(daemon) == (gpu.id, "virtual")


@pytest.mark.parametrize("controller, render", [("sun4i-drm", False), ("exynos-drm", True)])
def test_an_arm_gpu_has_its_controllers_displays_but_no_adapters(machine, start, controller,
                                                                 render):
    machine.add_platform_gpu("display-engine", controller, render=render, displays=["DSI-1"])
    mali = machine.add_platform_gpu("ff9a0000.gpu", "panfrost", render=True)
    mali.sleep()  # between two frames
    machine.add_platform_gpu("evdi.0", "evdi", render=False, displays=["DVI-I-1"])
    machine.add_platform_gpu("1-2:1.0", "gud", render=False, parent="platform/usb1", bus="usb")
    daemon = start(machine)
    assert kinds(daemon) == {mali.id: "integrated", "evdi.0": "display", "usb-1-2:1.0": "display"}
    assert verdict(daemon) == (mali.id, "integrated")
    assert daemon.gpu(mali)["displays"] == [{"name": "DSI-1", "builtin": True}]
    assert daemon.gpu(mali)["state"] == "awake"


def test_displays_are_unknown_where_a_vga_driver_shows_no_connectors(machine, start):
    machine.add_gpu("0000:00:02.0", "8086:a780", "i915", ports=["DP-1"])
    card = machine.add_gpu("0000:01:00.0", "10de:2684", "nvidia", drm=False, boot=True)
    daemon = start(machine)
    assert [gpu["displays"] for gpu in daemon.state()["gpus"]] == [[], None]
    assert verdict(daemon) == (card.id, "discrete")


def test_a_boot_gpu_without_a_driver_is_active_while_it_shows_the_firmwares_picture(machine, start):
    igpu = machine.add_gpu("0000:00:02.0", "8086:a780", "i915", ports=["DP-1"])
    card = machine.add_gpu("0000:01:00.0", "10de:2684", boot=True)
    machine.path("/sys/bus/platform/devices/efi-framebuffer.0").mkdir(parents=True)
    daemon = start(machine)
    assert verdict(daemon) == (card.id, "discrete")
    igpu.connect("DP-1")
    until(lambda: verdict(daemon) == (igpu.id, "integrated"))


def test_unplugging_a_monitor_is_no_switch_to_a_gpu_without_a_driver(machine, start):
    machine.add_gpu("0000:00:02.0", "8086:a780", boot=True)
    card = machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", displays=["DP-1"])
    watcher = start(machine).subscribe()
    card.disconnect("DP-1")
    assert [(event["type"], event["gpu"]) for event in watcher.events()] == [
        ("display", card.id), ("mode", None)]


def test_either_of_a_connectors_files_tells_that_it_is_lit(machine, start):
    gpu = machine.add_gpu("0000:00:02.0", "8086:a780", "i915", displays=["eDP-1"])
    daemon = start(machine)
    for missing in "enabled", "dpms":
        gpu.light("eDP-1")
        (gpu.path / f"drm/card0/card0-eDP-1/{missing}").unlink()
        assert daemon.call("refresh")["reason"] == "drives the built-in display eDP-1"


def test_a_node_directly_below_its_device_is_not_a_second_gpu(machine, start):
    gpu = machine.add_gpu("0000:00:02.0", "8086:a780", "i915", drm=False)
    gpu.set("card0/card0-eDP-1/status", "connected")
    link(machine.path("/sys/class/drm/card0"), gpu.path / "card0")
    [listed] = start(machine).state()["gpus"]
    assert listed["displays"] == [{"name": "eDP-1", "builtin": True}]


def test_a_version_that_shows_after_the_driver_has_bound_is_noticed(machine, start):
    machine.add_gpu("0000:01:00.0", "10de:2684", "nvidia")
    watcher = start(machine).subscribe(types=["driver"])
    machine.write("/sys/module/nvidia/version", "580.65")
    assert watcher.event()["to"] == {"name": "nvidia", "version": "580.65"}


@pytest.mark.parametrize("lasting, passing", [("suspended", ""), ("active", "suspending\n")])
def test_a_failed_read_or_a_refused_suspend_is_no_event(laptop, start, lasting, passing):
    if lasting == "active":
        laptop.discrete.wake()
    watcher = start(laptop).subscribe()
    with Audit(laptop) as audit:
        opened = []
        replace(laptop.discrete.path / "power/runtime_status", passing)
        until(lambda: opened.extend(audit.take())
              or sum(path.endswith("/runtime_status") for path in opened) >= 8)
        laptop.discrete.set("power/runtime_status", lasting)
    assert watcher.events() == []


def test_a_card_that_is_slow_to_suspend_is_not_probed_meanwhile(laptop, start):
    laptop.install_libraries().discrete.wake()
    daemon = start(laptop)
    laptop.discrete.set("power/runtime_status", "suspending")
    laptop.vendors.clear_log()
    daemon.call("refresh")
    assert daemon.gpu(laptop.discrete)["state"] == "asleep"
    assert laptop.vendors.log("cuda", "init") == []


def test_without_a_runtime_status_the_power_state_tells_of_sleep(laptop, start):
    (laptop.discrete.path / "power/runtime_status").unlink()
    assert start(laptop).gpu(laptop.discrete)["state"] == "asleep"


def test_an_external_gpu_comes_back_at_another_address(laptop, start):
    def plug(address):
        with laptop.at_once():
            gpu = laptop.add_gpu(address, "1002:73df", "amdgpu",
                                 behind=["0000:00:07.0", "0000:20:00.0"])
            gpu.set("../removable", "removable")
        return gpu

    first = plug("0000:22:00.0")
    daemon = start(laptop)
    watcher = daemon.subscribe(types=["added", "removed"])
    assert daemon.gpu(first)["kind"] == "external"
    first.remove()
    second = plug("0000:52:00.0")
    assert [(event["type"], event["gpu"]) for event in watcher.events()] == [
        ("removed", first.id), ("added", second.id)]
    assert list(kinds(daemon)) == [laptop.integrated.id, laptop.discrete.id, second.id]


def test_a_screen_that_blanks_is_no_switch_but_a_closed_lid_is(laptop, start):
    laptop.discrete.wake()
    laptop.discrete.connect("HDMI-A-1")
    watcher = start(laptop).subscribe(types=["switch"])
    laptop.integrated.light("eDP-1", False)
    assert watcher.event()["to"] == laptop.discrete.id
    laptop.discrete.light("HDMI-A-1", False)
    assert watcher.events() == []


@pytest.mark.parametrize("supplies, source", [
    ({}, "ac"),
    ({"hid-mouse": dict(type="Battery", scope="Device")}, "ac"),
    ({"BAT0": dict(type="Battery"), "AC": dict(type="Mains", online=0),
      "ucsi": dict(type="USB", online=1)}, "ac"),
    ({"BAT0": dict(type="Battery"), "AC": dict(type="Mains", online=0),
      "phone": dict(type="USB", online=1, scope="Device")}, "battery"),
    ({"BAT0": dict(status="Discharging"), "ADP0": dict(online=0)}, "battery"),
    ({"BAT0": dict(type="Battery", status="Discharging")}, "battery"),
    ({"BAT0": dict(type="Battery", status="Unknown")}, None),
    ({"wacom_battery_0": dict(type="Battery", status="Discharging")}, "ac"),
    ({"BAT0": dict(type="Battery", present=0), "ucsi": dict(type="USB", online=0)}, "ac"),
    # A charger that the kernel does not know.
    ({"BAT0": dict(type="Battery", status="Charging"), "AC": dict(type="Mains", online=0)}, "ac"),
    ({"BAT0": dict(type="Battery", status="Full"), "ucsi": dict(type="USB", online=0)}, "ac"),
    ({"BAT0": dict(type="Battery", status="Full"), "AC": dict(type="Mains", online=0)}, "battery"),
    ({"BAT0": dict(type="Battery", status="Charging"), "AC": dict(type="Mains", online=0),
      "BAT1": dict(type="Battery", status="Discharging")}, "battery"),
    # A charger that is too weak.
    ({"BAT0": dict(type="Battery", status="Discharging", power_now=9000000),
      "AC": dict(type="Mains", online=1)}, "ac"),
    # A port that stays online; a full battery; a port that charges a phone.
    ({"BAT0": dict(type="Battery", status="Discharging", current_now=-334000),
      "AC": dict(type="Mains", online=0), "port": dict(type="USB", online=1)}, "battery"),
    ({"BAT0": dict(type="Battery", status="Discharging", power_now=0),
      "port": dict(type="USB", online=1)}, "ac"),
    ({"BAT0": dict(type="Battery"), "AC": dict(type="Mains", online=0),
      "port": {"type": "USB", "online": 1, "device/typec/port0/power_role": "[source] sink"}},
     "battery"),
])
def test_the_power_source(machine, start, supplies, source):
    for name, files in supplies.items():
        machine.set_supply(name, **files)
    assert start(machine).state()["power"] == {"source": source, "profile": None}


def test_every_platform_profile_is_one_of_three_or_unknown(laptop, start):
    daemon = start(laptop)
    for word, profile in [("quiet", "low-power"), ("balanced-performance", "performance"),
                          ("cool", "low-power"), ("max-power", "performance"), ("custom", None)]:
        laptop.set_profile(word)
        until(lambda: daemon.state()["power"]["profile"] == profile)
