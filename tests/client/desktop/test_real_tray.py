"""The icon and its menu in Xfce's panel, on an X server and a bus of the test's own."""
import re
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import TIMEOUT, replace, until

pytestmark = pytest.mark.heavy

WIDTH, HEIGHT = 720, 400
ASLEEP, AWAKE = "2a9d55", "e07b00"
SETTINGS_SERVICE = Path("/usr/share/dbus-1/services/org.xfce.Xfconf.service")
PANEL = """<channel name="xfce4-panel" version="1.0">
<property name="configver" type="int" value="2"/>
<property name="panels" type="array"><value type="int" value="1"/>
  <property name="panel-1" type="empty">
    <property name="position" type="string" value="p=6;x=0;y=0"/>
    <property name="size" type="uint" value="32"/>
    <property name="length" type="double" value="100"/>
    <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
  </property>
</property>
<property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray"/>
</property></channel>"""


class Xfce:
    def __init__(self, session, theme="Adwaita"):
        home = self.folder = session.folder
        server = session.start(shutil.which("Xvfb"), "-displayfd", "1", "-nolisten", "tcp",
                               "-noreset", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", home,
                               env={"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE)
        self.env = {"DISPLAY": f":{server.stdout.readline().strip()}", "HOME": str(home),
                    "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "NO_AT_BRIDGE": "1",
                    "GTK_THEME": theme}
        replace(home / ".config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", PANEL)
        session.start(re.search("(?m)^Exec=(.*)", SETTINGS_SERVICE.read_text())[1], env=self.env)
        assert session.start("gdbus", "wait", "--session", "org.xfce.Xfconf").wait(TIMEOUT) == 0
        session.start("xfce4-panel", "--disable-wm-check", "--sm-client-disable", env=self.env)

    def find(self, colour):
        """Where the screen first has that colour, or None. The file is in xwd's format."""
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header_bytes, colours = struct.unpack_from(">I72xI", dump)
        at = dump.find(bytes.fromhex(colour)[::-1], header_bytes + 12 * colours)
        row, column = divmod((at - header_bytes - 12 * colours) // 4, WIDTH)
        return (column, row) if at >= 0 else None

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], env=self.env, text=True,
                              stdout=subprocess.PIPE, timeout=TIMEOUT).stdout

    def menu_height(self):
        """Only a menu is taller than the panel."""
        geometry = self.xdotool("search", "--onlyvisible", "--class", "wrapper",
                                "getwindowgeometry", "%@")
        return max((height for height in map(int, re.findall(r"\dx(\d+)", geometry))
                    if height > 50), default=0)

    def open_menu(self, colour):
        """Gives its height. It is 0 if the panel was not ready, so callers try again."""
        if not (place := self.find(colour)):
            return 0
        column, row = place
        self.xdotool("key", "Escape", "mousemove", column + 4, row + 8, "click", 1)
        deadline = time.monotonic() + 3
        until(lambda: self.menu_height() or time.monotonic() > deadline)
        return self.menu_height()


def test_xfce_shows_the_icon_and_its_menu(laptop, start, desktop):
    for program in "Xvfb", "xfce4-panel", "xdotool", "gdbus":
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    xfce = Xfce(desktop)
    tray = start(laptop).spawn("tray", env=desktop.env)
    height = until(lambda: xfce.open_menu(ASLEEP))

    laptop.write("/dev/nvidia-uvm", "")
    with laptop.at_once():
        laptop.discrete.wake()
        laptop.discrete.hold("game").open_file("/dev/nvidia-uvm")
    until(lambda: xfce.find(AWAKE) and not xfce.find(ASLEEP))
    until(lambda: xfce.open_menu(AWAKE) > height)

    def choose_last_row():
        xfce.xdotool("key", "End", "Return", "sleep", 1)
        if tray.poll() is None:
            xfce.open_menu(AWAKE)
        return tray.poll() is not None
    until(choose_last_row)
    assert tray.returncode == 0
    until(lambda: not xfce.find(AWAKE))
