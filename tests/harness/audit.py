"""Records which files of a fake machine are opened, by any process and any system call."""
import contextlib
import ctypes
import os
import struct

IN_OPEN, IN_Q_OVERFLOW, IN_ISDIR = 0x20, 0x4000, 0x40000000
EVENT = struct.Struct("iIII")


class Audit:
    def __init__(self, machine, folders=False, under=("sys", "dev", "proc")):
        self._with_folders = folders
        libc = ctypes.CDLL(None)
        self._fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders = {}
        for top in under:
            for folder, _, _ in os.walk(machine.root / top):
                watch = libc.inotify_add_watch(self._fd, os.fsencode(folder), IN_OPEN)
                assert watch >= 0, f"cannot watch {folder}"
                self._folders[watch] = folder.removeprefix(str(machine.root))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._fd)

    def take(self):
        """The paths opened since the last call, one for each time, as the machine names them."""
        events = b""
        with contextlib.suppress(BlockingIOError):
            while True:
                events += os.read(self._fd, 1 << 16)
        paths, at = [], 0
        while at < len(events):
            watch, mask, _, length = EVENT.unpack_from(events, at)
            at += EVENT.size + length
            assert not mask & IN_Q_OVERFLOW, "the audit lost count"
            name = os.fsdecode(events[at - length:at].rstrip(b"\0"))
            is_our_draft = name.startswith(".")
            is_wanted = self._with_folders or not mask & IN_ISDIR
            if mask & IN_OPEN and is_wanted and not is_our_draft:
                paths.append(f"{self._folders[watch]}/{name}")
        return paths
