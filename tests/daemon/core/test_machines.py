"""What State says of machines whose drivers tell little."""
import pytest

from harness import until


def add_cards(machine, count, boot):
    """Of class 0300, and with no connectors, as under NVIDIA's driver without nvidia_drm."""
    for number in range(count):
        machine.add_gpu(f"0000:{0x10 + number:02x}:00.0", "10de:26b1", "nvidia", "580.65.06",
                        boot=boot and not number, drm=False)


@pytest.mark.parametrize("count, boot, kind", [(1, False, "server"), (2, True, "server"),
                                               (1, True, None)])
def test_cards_whose_displays_are_unknown(machine, start, count, boot, kind):
    add_cards(machine, count, boot)
    assert start(machine).state().get("machine") == kind


@pytest.mark.parametrize("ids, driver, kind", [
    ("1a03:2000", "ast", "server"), ("1234:1111", "bochs-drm", "server"),
    ("10de:2684", "nvidia", "desktop")])
def test_a_console_is_no_desktops_display(machine, start, ids, driver, kind):
    add_cards(machine, 1, boot=False)
    machine.add_gpu("0000:04:00.0", ids, driver, boot=True, displays=["VGA-1"], drm=True)
    assert start(machine).state()["machine"] == kind


def test_a_gpu_that_only_nvml_sees_has_its_memory(server, start):
    server.vendors.nvml([chip.with_nvml(memory_total_bytes=80 << 30) for chip in server.chips])
    daemon = start(server)
    until(lambda: daemon.gpu(server.cards[0])["memory_bytes"] == 80 << 30)
    daemon.stop()
    server.vendors.nvml(error=9)
    assert daemon.start().gpu(server.cards[0])["memory_bytes"] == 80 << 30
