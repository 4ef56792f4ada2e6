"""A desktop session of a test's own: a real bus, and a fake panel and notification server."""
import importlib.util
import json
import shutil
import subprocess
import sys

from .files import BUILD, SOURCE
from .waiting import until

# It can start no service of the host's.
CONFIG = """<busconfig><type>session</type><listen>unix:path={}/bus</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""


def session_lack():
    """What is missing for one, or None."""
    if not (BUILD / "libexec/whichgpu/desktop").exists():
        return "this build has no GIO"
    if not shutil.which("dbus-daemon") or not importlib.util.find_spec("gi"):
        return "dbus-daemon or PyGObject is not installed"


class Part:
    def __init__(self, session, name, *words):
        self.file = session.folder / f"{name}{len(session.processes)}.json"
        self.process = session.start(sys.executable, SOURCE / "tests/fakes/desktop.py", name,
                                     self.file, *words, stdin=subprocess.PIPE)
        until(lambda: self.file.exists() and self.shown is not None)

    @property
    def shown(self):
        return json.loads(self.file.read_text())

    def stop(self):
        self.process.kill()
        self.process.wait()


class Panel(Part):
    def item_with(self, *texts):
        """Waits until the menu has each text, and gives the item. Its `menu` is one line."""
        def item():
            for item in self.shown:
                item["menu"] = " ".join(row.get("label", "").strip() for row in item["rows"])
                return all(text in item["menu"] for text in texts) and item
        try:
            return until(item)
        except AssertionError:
            raise AssertionError(f"the menu never had {texts}: {self.shown}") from None

    def id_of(self, label):
        return next(row["id"] for row in self.item_with(label)["rows"]
                    if label in row.get("label", ""))

    def click(self, id):
        print(id, file=self.process.stdin, flush=True)


class Session:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/bus"}
        (folder / "bus.conf").write_text(CONFIG.format(folder))
        self.bus = self.start(shutil.which("dbus-daemon"), f"--config-file={folder}/bus.conf",
                              "--print-address", stdout=subprocess.PIPE)
        self.bus.stdout.readline()

    def start(self, *command, env=None, **options):
        self.processes.append(subprocess.Popen(command, env=self.env | (env or {}), text=True,
                                               **options))
        return self.processes[-1]

    def panel(self):
        return Panel(self, "panel")

    def notifications(self, *capabilities):
        return Part(self, "notifications", *capabilities)

    def close(self):
        for process in reversed(self.processes):
            with process:
                process.terminate()
