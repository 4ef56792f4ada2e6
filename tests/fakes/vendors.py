"""Installs fake vendor libraries in a folder, and scripts what they answer.

    vendors = Vendors(tmp_path / "vendors", build_dir)
    vendors.cuda([GEFORCE_9600M_GT, GEFORCE_9400M], version="2.3")
    vendors.opencl("apple", [GEFORCE_9400M, CORE_2_DUO], platform="Apple")
    start_daemon(env=vendors.environment)
    vendors.cuda([GEFORCE_9400M], version="2.3")  # what the next probe will find

Each call replaces that library's whole script. The library's own file, and so its fingerprint,
changes only with `driver` or `omit`.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import encoding
from .chips import (CORE_2_DUO, GEFORCE_9400M, GEFORCE_9600M_GT, GT_120, GTX_285, H100, MESA_INTEL,
                    MESA_RADEON, MESA_SOFTWARE, Chip)

__all__ = ["CORE_2_DUO", "GEFORCE_9400M", "GEFORCE_9600M_GT", "GT_120", "GTX_285", "H100",
           "MESA_INTEL", "MESA_RADEON", "MESA_SOFTWARE", "Chip", "Fault", "LogEntry", "Vendors"]

# What a library does when it is initialised. After the last five it goes on to answer.
Fault = Literal[
    "crash",         # dies of SIGSEGV
    "hang",          # never returns, and ignores SIGTERM
    "children-then-hang",
    "exit",          # exits 0 without a word
    "noise",         # prints garbage on standard output and error
    "garbage",       # prints garbage on descriptor 3
    "flood",         # prints 4 GiB on descriptor 3
    "flood-stdout",  # prints 4 GiB on standard output
    "children",      # leaves a hanging child, logged as the event "child"
]

# How the fake CUDA device makes a benchmark fail.
Flaw = Literal["short-copy", "lost-step", "no-compiler"]

DRIVER = "580.65.06"


@dataclass(frozen=True)
class LogEntry:
    library: str  # cuda, nvml, or an OpenCL or Vulkan driver's name
    event: str  # load, init, context or child
    pid: int
    environment: dict[str, str]


def _replace(path: Path, content: bytes) -> None:
    """Atomically, since a probe may be reading it."""
    draft = path.with_name(".draft")
    draft.write_bytes(content)
    draft.replace(path)


class Vendors:
    """Common arguments: `error` is what initialising returns; `gate` is a file that initialising
    waits for; `omit` names symbols that the library lacks; `driver` is in its file's name."""

    def __init__(self, folder: Path, build_dir: Path) -> None:
        self._fake = build_dir / "tests/fakes/vendor.so"
        self._log = folder / "log"
        self.ptx = folder / "log.ptx"  # the last module that CUDA was given
        self.libraries = folder / "lib"
        self.icds = folder / "icd"
        self.manifests = folder / "vulkan/icd.d"
        self.egl_vendors = folder / "egl"
        self.libraries.mkdir(parents=True, exist_ok=True)
        self.icds.mkdir(exist_ok=True)
        self.manifests.mkdir(parents=True, exist_ok=True)
        self._log.touch()
        self._log.chmod(0o666)  # for daemons of other users

    @property
    def environment(self) -> dict[str, str]:
        """What makes a process find these libraries, and no other OpenCL or Vulkan driver."""
        return {"LD_LIBRARY_PATH": str(self.libraries), "OCL_ICD_VENDORS": str(self.icds),
                "OCL_ICD_FILENAMES": "", "VK_DRIVER_FILES": str(self.manifests),
                "XDG_DATA_DIRS": str(self.manifests.parents[1]),
                "__EGL_VENDOR_LIBRARY_DIRS": str(self.egl_vendors)}

    def cuda(self, chips: Sequence[Chip] = (), *, version: str = "13.0", driver: str = DRIVER,
             error: int = 0, fault: Fault | None = None, gate: Path | None = None,
             omit: Sequence[str] = (), flaw: Flaw | None = None) -> Path:
        """libcuda.so.1, with `chips` in CUDA's order. It obeys CUDA_VISIBLE_DEVICES."""
        major, minor = map(int, version.split("."))
        number = major * 1000 + minor * 10
        return self._install(
            "cuda", "libcuda", driver, omit, error=error, fault=fault, gate=gate, version=number,
            flaw=flaw, devices=[encoding.cuda_device(chip, number) for chip in chips])

    def nvml(self, chips: Sequence[Chip] = (), *, driver: str = DRIVER, error: int = 0,
             fault: Fault | None = None, gate: Path | None = None,
             omit: Sequence[str] = ()) -> Path:
        """Unlike the others, it follows a new script while it is loaded, faults included."""
        return self._install(
            "nvml", "libnvidia-ml", driver, omit, error=error, fault=fault, gate=gate,
            devices=[encoding.nvml_device(chip) for chip in chips])

    def opencl(self, name: str, chips: Sequence[Chip] = (), *, platform: str = "NVIDIA CUDA",
               version: str = "OpenCL 1.0", driver: str = "1.0", error: int = 0,
               fault: Fault | None = None, gate: Path | None = None,
               omit: Sequence[str] = (), opens: Sequence[Path] = ()) -> Path:
        """libNAME-opencl.so.1, registered as NAME.icd. `error` is what listing its devices gives,
        except that with -1001 it has no platform. Initialising tries to open each of `opens`."""
        library = self._install(
            name, f"lib{name}-opencl", driver, omit, error=error, fault=fault, gate=gate,
            opens=opens, platform=encoding.opencl_platform(platform, version),
            devices=[encoding.opencl_device(chip) for chip in chips])
        self.register_opencl(name, str(library))
        return library

    def register_opencl(self, name: str, library: str) -> None:
        """Writes NAME.icd, for a real driver such as libpocl.so.2, or for a missing one."""
        path, content = self.icds / f"{name}.icd", f"{library}\n".encode()
        if not path.exists() or path.read_bytes() != content:
            _replace(path, content)

    def vulkan(self, name: str, chips: Sequence[Chip] = (), *, driver: str = "1.0", error: int = 0,
               fault: Fault | None = None, gate: Path | None = None,
               omit: Sequence[str] = ()) -> Path:
        """libNAME.so.1, registered as NAME.json, which it returns. `error` is what listing its
        devices gives, except that with -9 it creates no instance."""
        library = self._install(name, f"lib{name}", driver, omit, error=error, fault=fault,
                                gate=gate, devices=[encoding.vulkan_device(chip) for chip in chips])
        return self.register_vulkan(name, str(library))

    def register_vulkan(self, name: str, library: str, **members: str) -> Path:
        """Writes NAME.json, for a real driver or a missing one, and returns it."""
        path = self.manifests / f"{name}.json"
        content = json.dumps({"file_format_version": "1.0.1", "ICD": {
            "library_path": library, "api_version": "1.3.0", **members}}).encode()
        if not path.exists() or path.read_bytes() != content:
            _replace(path, content)
        return path

    def egl(self, name: str) -> None:
        """A library that libglvnd loads and then rejects, registered as NAME.json."""
        library = self._install(name, f"libEGL_{name}", "1.0", (), devices=[])
        self.egl_vendors.mkdir(exist_ok=True)
        _replace(self.egl_vendors / f"{name}.json", json.dumps(
            {"file_format_version": "1.0.0", "ICD": {"library_path": str(library)}}).encode())

    def remove_opencl(self, name: str) -> None:
        """Removes NAME.icd. The library stays on disk."""
        (self.icds / f"{name}.icd").unlink()

    def remove_cuda(self) -> None:
        (self.libraries / "libcuda.so.1").unlink()

    def log(self, library: str | None = None, event: str | None = None) -> list[LogEntry]:
        """The libraries' log entries, oldest first."""
        entries = [json.loads(line) for line in self._log.read_bytes().split(b"\n")[:-1]]
        return [LogEntry(entry["library"], entry["event"], entry["pid"],
                         dict(pair.partition("=")[::2] for pair in entry["environment"]))
                for entry in entries
                if library in (None, entry["library"]) and event in (None, entry["event"])]

    def clear_log(self) -> None:
        self._log.write_bytes(b"")

    def _install(self, name: str, stem: str, driver: str, omit: Sequence[str],
                 **script: Any) -> Path:
        library = self.libraries / f"{stem}.so.{driver}"
        script.update(name=name, log=self._log)
        _replace(Path(f"{library}.json"), json.dumps(script, default=str).encode())

        code = self._fake.read_bytes()
        for symbol in omit:  # a symbol whose name is misspelt is not found
            spelling = symbol.encode() + b"\0"
            assert spelling in code, f"the fake has no {symbol}"
            code = code.replace(spelling, b"_" + spelling[1:])
        if not library.exists() or library.read_bytes() != code:
            _replace(library, code)

        link = self.libraries / f"{stem}.so.1"
        if link.resolve() != library.resolve():
            draft = self.libraries / ".link"
            draft.symlink_to(library.name)
            draft.replace(link)
        return link
