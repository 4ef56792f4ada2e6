"""A GPU has the name that it was sold under, with no probe and no wake."""
import shutil
import subprocess
from dataclasses import replace

import pytest
from fakes.vendors import H100
from harness import Audit

CARD = "0000:01:00.0"
INFORMATION = f"/proc/driver/nvidia/gpus/{CARD}/information"


@pytest.mark.parametrize("revision, name", [
    ("0xe7", "Radeon RX 580"), ("0xcf", "Radeon RX 470"), ("0x7b", "Radeon RX 400/500"),
    (None, "Radeon RX 400/500")])
def test_a_radeon_is_named_by_its_revision(machine, start, revision, name):
    card = machine.add_gpu(CARD, "1002:67df", "amdgpu", files=revision and {"revision": revision})
    gpu = start(machine).gpu(card)
    assert gpu["name"] == name
    assert gpu["pci_name"].startswith("Ellesmere [")


@pytest.mark.skipif(not shutil.which("systemd-hwdb"), reason="needs udev")
def test_udevs_database_goes_before_pci_ids(machine, start):
    machine.write("/etc/udev/hwdb.d/gpu.hwdb", "pci:v000010DEd00002330*\n"
                  " ID_VENDOR_FROM_DATABASE=NVIDIA Corporation\n ID_MODEL_FROM_DATABASE=GH100 [H1]")
    subprocess.run(["systemd-hwdb", "--root", machine.root, "--strict", "update"], check=True)
    card = machine.add_gpu(CARD, "10de:2330")
    assert start(machine).gpu(card)["pci_name"] == "GH100 [H1]"


def test_an_apu_is_named_by_its_processor_and_a_card_is_not(machine, start):
    machine.write("/proc/cpuinfo", "processor\t: 0\nmodel name\t: AMD Ryzen 7 7840U w/ Radeon  "
                                   "780M Graphics\nstepping\t: 1")
    apu = machine.add_gpu("0000:c4:00.0", "1002:15bf", "amdgpu")
    card = machine.add_gpu(CARD, "1002:744c", "amdgpu")
    daemon = start(machine)
    assert daemon.gpu(apu)["name"] == "Radeon 780M"
    assert daemon.gpu(card)["name"].startswith("Radeon RX 7900")


@pytest.mark.parametrize("control, asked", [("on", True), ("auto", False)])
def test_nvidia_is_asked_only_if_the_card_cannot_sleep(machine, start, control, asked):
    card = machine.add_gpu(CARD, "10de:2ffe", "nvidia", files={"power/control": control})
    machine.write(INFORMATION, "Model: \t\t NVIDIA RTX 9000\nDevice Minor: \t 0")
    if not asked:
        card.sleep()
    with Audit(machine) as audit:
        name = start(machine).gpu(card)["name"]
        assert (INFORMATION in audit.take()) == asked
    assert name == ("NVIDIA RTX 9000" if asked else "NVIDIA 10de:2ffe")


@pytest.mark.parametrize("ids, offered, before, after", [
    ("8086:3e9b", "Intel(R) UHD Graphics 630", "UHD Graphics 630", "UHD Graphics 630"),
    ("8086:9a49", "Intel(R) Iris(R) Xe Graphics [0x9a49]", "Iris Xe Graphics", "Iris Xe Graphics"),
    ("8086:64a0", "Intel(R) Arc(TM) 140V GPU (16GB)", "Arc 130V/140V", "Intel Arc 140V GPU"),
    ("1002:67df", "AMD Radeon RX 580 Compute Engine", "Radeon RX 400/500", "AMD Radeon RX 580"),
    ("1002:67df", "Ellesmere", "Radeon RX 400/500", "Radeon RX 400/500"),
    ("10de:2520", "NVIDIA GeForce RTX 3060 Laptop GPU",
     *["NVIDIA GeForce RTX 3060 Laptop GPU"] * 2),
    ("10de:1f91", "GeForce GTX 1650 with Max-Q Design", *["NVIDIA GeForce GTX 1650 Mobile"] * 2),
    ("10de:25b6", "NVIDIA A16", "NVIDIA A2/A16", "NVIDIA A16"),
])
def test_a_probe_changes_only_a_name_that_was_not_one_model(machine, start, ids, offered, before,
                                                            after):
    card = machine.add_gpu(CARD, ids, "driver")
    daemon = start(machine)
    assert daemon.gpu(card)["name"] == before
    chip = replace(H100, name=offered, pci=CARD)
    machine.vendors.opencl("vendor", [chip])
    daemon.call("refresh")
    assert daemon.gpu(card)["opencl"][0]["name"] == offered
    assert daemon.gpu(card)["name"] == after
    for selector in offered, daemon.gpu(card)["pci_name"] or ids, ids:
        assert daemon.json("show", selector)[0]["id"] == CARD


@pytest.mark.parametrize("ids", ["1002:5a61", "1002:7942", "1002:796e", "1002:4337", "1022:2081"])
def test_the_graphics_of_an_old_chipset_is_integrated(machine, start, ids):
    chipset = machine.add_gpu("0000:01:05.0", ids)
    assert start(machine).gpu(chipset)["kind"] == "integrated"


@pytest.mark.parametrize("ids", ["10de:2e03", "10de:2e12", "10de:2e2a"])
def test_every_gb20b_is_integrated(machine, start, ids):
    chip = machine.add_gpu("000f:01:00.0", ids)
    assert start(machine).gpu(chip)["kind"] == "integrated"
