"""How probes and the cache follow drivers that are added, removed, broken or wrong."""
import contextlib
import os
from pathlib import Path

import pytest
from fakes.vendors import H100
from harness import Server, until


@pytest.fixture
def cuda_server(server):
    return server.install_libraries()


def status(daemon, runtime="CUDA"):
    return (daemon.runtime(runtime) or {}).get("status")


def runtime_names(daemon):
    return [runtime["name"] for runtime in daemon.state()["runtimes"]]


def test_a_driver_that_binds_late_brings_an_event_and_then_capabilities(machine, start):
    card = machine.add_gpu(H100.pci, "10de:2330", pci_class="0302")
    machine.vendors.cuda([], error=100)
    daemon = start(machine)
    watcher = daemon.subscribe(types=["driver", "capability"])
    with machine.at_once():
        machine.vendors.cuda([H100])
        card.bind("nvidia", "580.65.06")
    assert watcher.event()["to"] == {"name": "nvidia", "version": "580.65.06"}
    assert watcher.event()["to"] == {"cuda": True}
    assert daemon.gpu(card)["cuda"]["multiprocessors"] == 132


def test_a_driver_that_is_not_ready_when_it_binds_is_asked_again(machine, start):
    card = machine.add_gpu(H100.pci, "10de:2330", pci_class="0302")
    machine.vendors.cuda([], error=100)
    daemon = start(machine, "--probe-interval", "off")
    watcher = daemon.subscribe(types=["capability"])
    machine.vendors.cuda([], error=100, gate=machine.root / "gate")
    with machine.at_once():
        card.bind("nvidia", "580.65.06")
    until(lambda: len(machine.vendors.log("cuda", "init")) == 2)
    machine.vendors.cuda([H100])
    (machine.root / "gate").touch()
    assert watcher.event()["to"] == {"cuda": True}


@pytest.mark.parametrize("fault, named", [("crash", "crashed"), ("hang", "timeout")])
def test_a_broken_opencl_driver_is_named_and_hides_no_other(cuda_server, start, fault, named):
    cuda_server.vendors.opencl("broken", fault=fault)
    daemon = start(cuda_server, "--probe-timeout", "2s" if fault == "hang" else "20s")
    assert status(daemon, "broken") == named
    until(lambda: status(daemon, "nvidia") == "ok")
    assert len(daemon.gpu(cuda_server.cards[0])["opencl"]) == 1


def test_two_opencl_drivers_offer_one_gpu(cuda_server, start):
    cuda_server.vendors.opencl("rusticl", cuda_server.chips, platform="rusticl")
    daemon = start(cuda_server)
    assert len(daemon.state()["gpus"]) == 3
    offers = daemon.gpu(cuda_server.cards[0])["opencl"]
    assert [offer["platform"] for offer in offers] == ["NVIDIA CUDA", "rusticl"]


def test_cuda_order_may_differ_from_pci_order(server, start):
    first, second = server.chips
    server.vendors.cuda([second.with_cuda(multiprocessors=114), first])
    daemon = start(server)
    facts = [daemon.gpu(card)["cuda"] for card in server.cards]
    assert [(cuda["index"], cuda["multiprocessors"], cuda["uuid"]) for cuda in facts] == [
        (1, 132, first.uuid), (0, 114, second.uuid)]


def test_one_of_four_gpus_answers_only_with_errors(new_machine, start):
    server = new_machine(Server, cards=4)
    server.chips[1] = server.chips[1].with_cuda(error=999)
    daemon = start(server.install_libraries())
    answers = [(daemon.gpu(card)["cuda"] or {}).get("multiprocessors") for card in server.cards]
    assert answers == [132, None, 132, 132]


def test_module_and_library_differ_after_an_upgrade(server, start):
    server.vendors.cuda(server.chips, driver="580.82.07", error=803)
    server.set_installed_module("580.82.07")
    daemon = start(server)
    assert len(daemon.state()["gpus"]) == 3
    advice = " ".join(daemon.run("doctor", status=1).stdout.lower().split())
    assert all(word in advice for word in ("580.65.06", "580.82.07", "reboot", "reload"))


def test_a_failed_cuinit_is_tried_again_in_a_fresh_process(server, start):
    server.vendors.cuda(server.chips, error=999)
    daemon = start(server)
    assert status(daemon) == "failed"
    server.vendors.cuda(server.chips)
    until(lambda: status(daemon) == "ok")
    tries = [entry.pid for entry in server.vendors.log("cuda", "init")]
    assert len(set(tries)) == len(tries) > 1


def test_nothing_is_held_that_would_keep_a_driver_from_unloading(cuda_server, start):
    daemon = start(cuda_server, "--interval", "1h")
    daemon.call("who")
    process = Path(f"/proc/{daemon.pid}")
    assert str(cuda_server.vendors.libraries) not in (process / "maps").read_text()

    def holds_nothing():
        with contextlib.suppress(FileNotFoundError):  # a descriptor was closed meanwhile
            return not any(str(cuda_server.root) in os.readlink(descriptor)
                           for descriptor in (process / "fd").iterdir())

    until(holds_nothing)

    with cuda_server.at_once():
        cuda_server.cards[0].unbind()
        cuda_server.cards[0].bind("vfio-pci")
        cuda_server.vendors.cuda(cuda_server.chips[1:])
    until(lambda: daemon.gpu(cuda_server.cards[0])["cuda"] is None)
    assert daemon.gpu(cuda_server.cards[0])["guest"]


def test_a_gpu_that_only_cuda_can_see_is_a_gpu(machine, start):
    machine.vendors.cuda([H100])
    assert start(machine).run("active").stdout == f"{H100.name}\n"


@pytest.mark.parametrize("address, usable", [(H100.pci, True), (None, False)])
def test_a_card_with_no_visible_driver_is_usable_if_cuda_gives_its_address(machine, start, address,
                                                                           usable):
    """CUDA's emulator gives neither an address nor a UUID."""
    card = machine.add_gpu(H100.pci, "10de:2330", None)
    machine.vendors.cuda([H100.with_cuda(pci=address, uuid=None)])
    daemon = start(machine)
    assert (daemon.gpu(card)["driver"], daemon.gpu(card)["usable"]) == (None, usable)
    picked = daemon.run("pick", status=0 if usable else 1).stdout
    assert picked == (f"{card.id}\n" if usable else "")


def test_probes_wait_until_the_card_wakes_for_someone_else(laptop, start):
    daemon = start(laptop.install_libraries())
    assert (status(daemon), status(daemon, "nvidia")) == ("deferred", "deferred")
    assert daemon.gpu(laptop.discrete)["supports"] == {
        "cuda": None, "opencl": None, "vulkan": False}
    assert laptop.vendors.log() == []

    laptop.discrete.wake()
    until(lambda: daemon.gpu(laptop.discrete)["supports"] == {
        "cuda": True, "opencl": True, "vulkan": False})


def test_the_cache_answers_for_a_sleeping_card_after_a_restart(laptop, start):
    laptop.install_libraries().discrete.wake()
    daemon = start(laptop)
    before = daemon.gpu(laptop.discrete)
    daemon.stop()
    laptop.discrete.sleep()
    laptop.vendors.clear_log()

    after = daemon.start().gpu(laptop.discrete)
    assert (after["state"], after["cuda"]["multiprocessors"]) == ("asleep", 24)
    assert all(after[key] == before[key] for key in ("cuda", "opencl", "probed_at"))

    laptop.discrete.wake()
    until(lambda: daemon.gpu(laptop.discrete)["state"] == "awake")
    daemon.call("state", wait=True)
    assert laptop.vendors.log() == [], "a wake alone is no reason to probe"


def test_an_update_while_the_card_sleeps_leaves_the_cache_stale_until_it_wakes(laptop, start):
    laptop.install_libraries().discrete.wake()
    daemon = start(laptop)
    laptop.discrete.sleep()
    until(lambda: daemon.gpu(laptop.discrete)["state"] == "asleep")
    laptop.vendors.clear_log()
    laptop.vendors.cuda([laptop.chip.with_cuda(clock_mhz=2100)], driver="590.44.01")
    until(lambda: daemon.gpu(laptop.discrete)["stale"])
    assert laptop.vendors.log() == []

    laptop.discrete.wake()
    until(lambda: daemon.gpu(laptop.discrete)["cuda"]["clock_mhz"] == 2100)
    assert not daemon.gpu(laptop.discrete)["stale"]


def test_a_driver_update_is_noticed_without_a_restart_or_a_uevent(cuda_server, start):
    watcher = start(cuda_server).subscribe(types=["driver", "capability"])
    with cuda_server.at_once():
        cuda_server.write("/sys/module/nvidia/version", "590.44.01")
        cuda_server.vendors.cuda([chip.with_cuda(clock_mhz=2000) for chip in cuda_server.chips],
                                 driver="590.44.01")
    assert watcher.event("driver")["cause"] == "driver updated from 580.65.06 to 590.44.01"
    assert watcher.event("capability")["to"] == {"cuda.clock_mhz": 2000}


def test_libraries_that_come_and_go_are_noticed_without_a_restart(server, start):
    daemon = start(server)
    assert (runtime_names(daemon), status(daemon)) == (["CUDA"], "absent")
    server.install_libraries()
    until(lambda: daemon.gpu(server.cards[0])["supports"] == {
        "cuda": True, "opencl": True, "vulkan": False})
    server.vendors.remove_opencl("nvidia")
    server.vendors.remove_cuda()
    until(lambda: daemon.gpu(server.cards[0])["supports"] == {
        "cuda": False, "opencl": False, "vulkan": False})
    assert runtime_names(daemon) == ["CUDA"]


def test_one_library_is_one_runtime_however_it_is_registered(server, start):
    library = server.vendors.opencl("nvidia", server.chips)
    (server.vendors.icds / "nvidia.icd").write_text(f"\ufeff  {library.name} \r\n\r\n")
    (server.vendors.icds / "same.icd").write_text(str(library.resolve()))
    (server.vendors.icds / "empty.icd").write_text("\n")
    (server.vendors.icds / "old.icd.dpkg-old").write_text("libold.so\n")
    daemon = start(server, env={"OCL_ICD_FILENAMES": f":{library}:"})
    assert (runtime_names(daemon), status(daemon, "nvidia")) == (["CUDA", "nvidia"], "ok")


@pytest.mark.parametrize("variables, name", [
    ({"OCL_ICD_VENDORS": "{icds}/one.icd"}, "one"),
    ({"OCL_ICD_VENDORS": "one.icd", "OPENCL_VENDOR_PATH": "{icds}"}, "one"),
    ({"OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": "{icds}"}, "one"),
    ({"OCL_ICD_VENDORS": "libone-opencl.so.1"}, "one-opencl"),
    ({"OCL_ICD_VENDORS": "/nonexistent", "OCL_ICD_FILENAMES": "libone-opencl.so.1"}, "one-opencl"),
])
def test_drivers_are_found_where_either_loader_would(server, start, variables, name):
    server.vendors.opencl("one", server.chips)
    env = {key: value.format(icds=server.vendors.icds) for key, value in variables.items()}
    daemon = start(server, env=env)
    assert (runtime_names(daemon), status(daemon, name)) == (["CUDA", name], "ok")
    from_environment = [name] if "OCL_ICD_FILENAMES" in env else []
    assert daemon.call("inspect")["opencl_from_environment"] == from_environment


def test_inspection_finds_libraries_that_nothing_uses(cuda_server, start):
    libraries = cuda_server.vendors.libraries

    def ours(daemon):
        evidence = daemon.call("inspect")
        return [Path(found["path"]).name
                for found in evidence["cuda_copies"] + evidence["opencl_libraries"]
                if Path(found["path"]).parent == libraries]

    daemon = start(cuda_server)
    assert ours(daemon) == []
    cuda_server.vendors.remove_cuda()
    cuda_server.vendors.remove_opencl("nvidia")
    assert ours(daemon) == ["libcuda.so.580.65.06", "libnvidia-opencl.so.1"]


def test_inspection_names_the_device_files_that_compute_is_denied(laptop, start):
    card = laptop.discrete
    for node in f"dri/{card.card}", f"dri/{card.render}", "nvidia0":
        laptop.path(f"/dev/{node}").chmod(0)
    denied = start(laptop, unprivileged=True).call("inspect")["denied_nodes"]
    assert [(node["path"], node["gpu"]) for node in denied] == [
        ("/dev/nvidia0", card.id), (f"/dev/dri/{card.render}", card.id)]


@pytest.mark.parametrize("state_home", [".local/state", "elsewhere"])
def test_the_cache_has_a_folder_for_this_machine_in_the_home(server, start, new_folder, state_home):
    home = new_folder()
    daemon = start(server, env={
        "WHICHGPU_STATE_DIR": None, "HOME": home,
        "XDG_STATE_HOME": home / state_home if state_home == "elsewhere" else None})
    folder = daemon.call("status")["state_dir"]
    assert Path(folder).parent == home / state_home / "whichgpu"
    assert daemon.restart().call("status")["state_dir"] == folder
