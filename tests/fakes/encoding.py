"""Turns a Chip into the bytes that each API answers with. It shares no table with the probes."""

import struct
import uuid
from collections.abc import Callable
from typing import Any

from .chips import MIB, Chip, Facts

Encoder = Callable[[Any], bytes]
NVML_RESERVED_BYTES = 480 * MIB


def text(value: str) -> bytes:
    """A lone surrogate such as \\udcff stands for a byte that is not UTF-8."""
    return value.encode(errors="surrogateescape") + b"\0"


def _packed(layout: str, scale: int = 1) -> Encoder:
    return lambda value: struct.pack(layout, round(value * scale))


def _uuid(value: str) -> bytes:
    return uuid.UUID(value[-36:]).bytes


def _address(pci: str) -> list[int]:
    return [int(part, 16) for part in pci.replace(".", ":").split(":")]


def _known(chip: Chip, facts: Facts) -> Facts:
    defaults = {"name": chip.name, "pci": chip.pci, "uuid": chip.uuid}
    return {key: value for key, value in {**defaults, **facts}.items() if value is not None}


def _encode(facts: Facts, table: dict[str, tuple[int | str, Encoder]]) -> dict[int | str, bytes]:
    return {query: encode(facts[key]) for key, (query, encode) in table.items() if key in facts}


def script(answers: dict[int | str, bytes], **plain: Any) -> Facts:
    return {**{str(query): answer.hex() for query, answer in answers.items()}, **plain}


_INT, _UINT, _ULONG = _packed("i"), _packed("I"), _packed("Q")
_COMPUTE_MODES = ["default", "exclusive-thread", "prohibited", "exclusive-process"]
_CUDA: dict[str, tuple[int | str, Encoder]] = {
    "name": ("name", text),
    "pci": ("pci", lambda pci: text(pci.upper())),
    "uuid": ("uuid", _uuid),
    "instance_uuid": ("instance_uuid", _uuid),
    "memory_bytes": ("memory", _packed("N")),
    "max_threads_per_block": (1, _INT),
    "shared_memory_per_block_bytes": (8, _INT),
    "constant_memory_bytes": (9, _INT),
    "warp_size": (10, _INT),
    "max_pitch_bytes": (11, _INT),
    "registers_per_block": (12, _INT),
    "clock_mhz": (13, _packed("i", 1000)),
    "texture_alignment_bytes": (14, _INT),
    "concurrent_copy": (15, _INT),
    "multiprocessors": (16, _INT),
    "kernel_timeout": (17, _INT),
    "integrated": (18, _INT),
    "maps_host_memory": (19, _INT),
    "compute_mode": (20, lambda mode: _INT(_COMPUTE_MODES.index(mode))),
    "ecc": (32, _INT),
    "memory_clock_mhz": (36, _packed("i", 1000)),
    "memory_bus_bits": (37, _INT),
    "l2_cache_bytes": (38, _INT),
}


def cuda_device(chip: Chip, version: int) -> Facts:
    facts = _known(chip, chip.cuda)
    answers = _encode(facts, _CUDA)
    answers.update(zip((2, 3, 4), map(_INT, facts.get("max_block_size", []))))
    answers.update(zip((5, 6, 7), map(_INT, facts.get("max_grid_size", []))))
    if "pci" in facts:
        answers.update(zip((50, 33, 34), map(_INT, _address(facts["pci"]))))
    if "compute_capability" in facts:
        major, minor = (_INT(int(part)) for part in facts["compute_capability"].split("."))
        answers.update({"major": major, "minor": minor})
        if version >= 5000:
            answers.update({75: major, 76: minor})
    return script(answers, id=facts.get("instance_uuid", facts.get("uuid")),
                  error=facts.get("error"))


_DEVICE_TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8, "custom": 16}
_OPENCL: dict[str, tuple[int | str, Encoder]] = {
    "type": (0x1000, lambda name: _ULONG(_DEVICE_TYPES[name])),
    "vendor_id": (0x1001, lambda digits: _UINT(int(digits, 16))),
    "compute_units": (0x1002, _UINT),
    "max_work_group_size": (0x1004, _packed("N")),
    "clock_mhz": (0x100C, _UINT),
    "cache_line_bytes": (0x101D, _UINT),
    "cache_bytes": (0x101E, _ULONG),
    "memory_bytes": (0x101F, _ULONG),
    "local_memory_bytes": (0x1023, _ULONG),
    "available": (0x1027, _UINT),
    "name": (0x102B, text),
    "vendor": (0x102C, text),
    "driver_version": (0x102D, text),
    "profile": (0x102E, text),
    "version": (0x102F, text),
    "extensions": (0x1030, lambda names: text(" ".join(names) + " ")),
    "fp64": (0x1032, _packed("Q", 0x3F)),
    "unified_memory": (0x1035, _UINT),
    "uuid": (0x106A, _uuid),
    "board_name": (0x4038, text),
}


def opencl_device(chip: Chip) -> Facts:
    """The fact `pci_query` says how the address is told: khr (the default), nvidia or amd."""
    facts = _known(chip, chip.opencl)
    if "cl_khr_device_uuid" not in facts.get("extensions", []) and "uuid" not in chip.opencl:
        del facts["uuid"]
    answers = _encode(facts, _OPENCL)
    if "pci" in facts:
        domain, bus, slot, function = _address(facts["pci"])
        queries: dict[str, dict[int | str, bytes]] = {
            "khr": {0x410F: struct.pack("4I", domain, bus, slot, function)},
            "nvidia": {0x4008: _UINT(bus), 0x4009: _UINT(slot), 0x400A: _UINT(domain)},
            "amd": {0x4037: struct.pack("I17x3B", 1, bus, slot, function)},
        }
        answers.update(queries[facts.get("pci_query", "khr")])
    return script(answers, error=facts.get("error"))


def opencl_platform(name: str, version: str) -> Facts:
    return script({0x0900: text("FULL_PROFILE"), 0x0901: text(version), 0x0902: text(name),
                   0x0903: text(name), 0x0904: text("cl_khr_icd"), 0x0920: text("FAKE")})


def _version(dotted: str) -> int:
    """NVIDIA's driver has four numbers."""
    numbers = [int(part) for part in dotted.split(".")]
    shifts = (22, 14, 6, 0) if len(numbers) == 4 else (22, 12, 0)
    return sum(number << shift for number, shift in zip(numbers, shifts))


_VULKAN_TYPES = {("gpu", True): 1, ("gpu", False): 2, ("gpu", None): 3, ("cpu", None): 4}
_VULKAN_DRIVERS = {"radv": 3, "NVIDIA": 4, "Intel open-source Mesa driver": 6, "llvmpipe": 13,
                   "NVK": 24}


def vulkan_device(chip: Chip) -> Facts:
    """The fact `render_minor` gives its DRM node. As on real cards, its memory is not the only
    heap."""
    facts = _known(chip, chip.vulkan)
    extensions = [name for name in facts["extensions"]
                  if "pci" in facts or name != "VK_EXT_pci_bus_info"]
    answers: dict[int | str, bytes] = {
        "properties": struct.pack(
            "5I256s", _version(facts["api_version"]), _version(facts["driver_version"]),
            int(facts["vendor_id"], 16), int(facts["device_id"], 16),
            _VULKAN_TYPES[facts["type"], facts.get("integrated")], text(facts["name"])),
        "extensions": b"".join(struct.pack("256sI", text(name), 1) for name in extensions),
        "heaps": struct.pack("=" + 3 * "QI4x", 246 * MIB, 1, facts["memory_bytes"], 1, 1 << 40, 0),
        1000196000: struct.pack("I256s256s", _VULKAN_DRIVERS.get(facts["driver_name"], 0),
                                text(facts["driver_name"]), text(facts["driver_info"])),
    }
    if "uuid" in facts:
        answers[1000071004] = _uuid(facts["uuid"])
    if "pci" in facts:
        answers[1000212000] = struct.pack("4I", *_address(facts["pci"]))
    if "render_minor" in facts:
        answers[1000353000] = struct.pack("2I4q", 0, 1, 0, 0, 226, facts["render_minor"])
    return script(answers, fp64=facts["fp64"])


def _processes(layout: str, *instance: int) -> Encoder:
    unknown = (1 << 64) - 1
    return lambda processes: b"".join(
        struct.pack(layout, process["pid"], process.get("memory_bytes") or unknown, *instance)
        for process in processes)


_NVML: dict[str, tuple[int | str, Encoder]] = {
    "pci": ("pci", lambda pci: struct.pack("16s3I", pci.encode(), *_address(pci)[:3])),
    "uuid": ("uuid", text),
    "utilization_percent": ("utilization", lambda percent: struct.pack("2I", percent, 1)),
    "temperature_celsius": ("temperature", _UINT),
    "power_watts": ("power", _packed("I", 1000)),
    "power_limit_watts": ("power_limit", _packed("I", 1000)),
    "clock_mhz": ("clock", _UINT),
    "fan_percent": ("fan", _UINT),
    "name": ("name", text),
    "energy_joules": ("energy", _packed("Q", 1000)),
    "slowdowns": ("slowdowns", _ULONG),
    "uncorrected_ecc_errors": ("ecc", _ULONG),
    "recovery_action": ("recovery_action", _UINT),
    "remap_pending": ("remap_pending", _UINT),
    "remap_failed": ("remap_failed", _UINT),
    "retirement_pending": ("retirement", _UINT),
    "processes": ("compute", _processes("IQ")),
    "mps_processes": ("mps", _processes("IQ")),
    "graphics_processes": ("graphics", _processes("IQ")),
}


def nvml_device(chip: Chip) -> Facts:
    """`partitions` are Chips. `xids` is every Xid error so far, so a test appends to it."""
    facts = _known(chip, chip.nvml)
    answers = _encode(facts, _NVML)
    if "processes" in facts:
        answers["compute_v2"] = _processes("IQII", 2**32 - 1, 2**32 - 1)(facts["processes"])
        answers["loads"] = b"".join(
            struct.pack("IQ4I", process["pid"], 1, process["utilization_percent"], 0, 0, 0)
            for process in facts["processes"] + facts.get("graphics_processes", [])
            if process.get("utilization_percent"))
    if "memory_total_bytes" in facts:
        total, used = facts["memory_total_bytes"], facts.get("memory_used_bytes", 0)
        free = max(0, total - used - NVML_RESERVED_BYTES)
        answers["memory"] = struct.pack("3Q", total, free, total - free)
        answers["memory_v2"] = struct.pack("I4Q", 0, total, NVML_RESERVED_BYTES, free, used)
    partitions = [nvml_device(each) for each in facts.get("partitions", [])]
    return script(answers, error=facts.get("error"), address=chip.pci, xids=facts.get("xids"),
                  partitions=partitions if "partitions" in facts else None)
