"""Where things are, and how to change a file that a daemon may be reading."""
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHICHGPU_BUILD", SOURCE / "build")).resolve()
WHICHGPU = BUILD / "bin/whichgpu"
WHICHGPUD = BUILD / "bin/whichgpud"


def replace(path, content):
    """A reader sees the old content or the new, never a part."""
    folder, name = os.path.split(path)
    draft = f"{folder}/.{name}.new"
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    with open(draft, "wb", buffering=0) as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    os.replace(draft, path)


def link(path, target):
    """A relative link, as in sysfs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))
