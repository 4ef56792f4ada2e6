"""whichgpu pin, with GLib's own launcher and a real session bus."""
import configparser
import os
import shlex
import shutil
import stat
import subprocess

import pytest
from fakes.vendors import MESA_INTEL
from harness import BUILD, TIMEOUT, replace, until
from harness.client import Recorder

pytestmark = pytest.mark.skipif(not (BUILD / "libexec/whichgpu/desktop").exists(),
                                reason="whichgpu was built without GIO")

FILES = "org.example.Files"


class Desktop:
    """A user's folders and the system's, and programs that note how they were started."""

    def __init__(self, daemon, home="data"):
        self.daemon, self.folder = daemon, daemon.folder
        self.own, self.system = self.folder / home, self.folder / "share"
        self.env = {"XDG_DATA_HOME": str(self.own), "XDG_DATA_DIRS": str(self.system),
                    "XDG_CONFIG_HOME": str(self.folder / "config"),
                    "PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.files = self.program("files")
        (self.folder / "env").symlink_to(shutil.which("env"))  # whichgpu sees no /usr/bin

    def program(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return Recorder(self.folder, name, then='env > "$0.new"; mv "$0.new" "$0.env"')

    def install(self, id=FILES, more="", name="Files", command="files %U", where=None):
        path = (where or self.system) / f"applications/{id}.desktop"
        replace(path, f"[Desktop Entry]\nType=Application\nName={name}\nExec={command}\n{more}")
        return path

    def service(self, name, command):
        replace(self.system / f"dbus-1/services/{name}.service",
                f"[D-BUS Service]\nName={name}\nExec={command}\nSystemdService=absent.service\n")

    def launcher(self, id=FILES):
        return self.own / f"applications/{id}.desktop"

    def pin(self, *words, **options):
        return self.daemon.run("pin", *words, env=self.env, **options)

    def pins(self):
        return self.daemon.json("pin", env=self.env)

    def pinned(self, name):
        return self.daemon.json("pin", name, "igpu", env=self.env)

    def call(self, *words, check=True):
        return subprocess.run(words, env=self.daemon.env | self.env, text=True, timeout=TIMEOUT,
                              stdout=subprocess.PIPE, check=check).stdout

    def started(self, program, *words):
        """The arguments that `words` make it start with, and whether it is kept off the card."""
        noted = self.folder / f"{program.log.stem}.env"
        noted.unlink(missing_ok=True)
        self.call(*words, check=False)
        until(noted.exists)
        return program.runs[-1], "VK_LOADER_DRIVERS_DISABLE=*nvidia*" in noted.read_text()

    def launch(self, *files, program=None):
        return self.started(program or self.files, "gio", "launch", self.launcher(), *files)

    def tree(self):
        """All but folders, and a time only where the file is not a cache."""
        return {path: (path.readlink() if path.is_symlink() else path.read_bytes(),
                       path.suffix != ".cache" and (path.lstat().st_mode, path.lstat().st_mtime_ns))
                for top in (self.own, self.system) for path in top.rglob("*") if not path.is_dir()}


@pytest.fixture
def desktop(laptop, start):
    return Desktop(start(laptop))


@pytest.mark.parametrize("home", ["data", 'my "data" 100% $HOME \\ é'])
def test_a_pinned_program_starts_off_the_card_with_its_files(laptop, start, home):
    desktop = Desktop(start(laptop), home)
    desktop.install(more="DBusActivatable=true\nPrefersNonDefaultGPU=true\n",
                    command='files "--say=a \\\\"b\\\\"" %F')
    before = desktop.tree()
    assert f"({FILES}) is pinned to integrated" in desktop.pin("files", "integrated").stdout
    assert desktop.launch("/tmp/a b", "/tmp/$c") == (['--say=a "b"', "/tmp/a b", "/tmp/$c"], True)
    assert not any(line.startswith(("DBusActivatable", "PrefersNonDefaultGPU"))
                   for line in desktop.launcher().read_text().splitlines())
    assert desktop.pins() == [{"app": FILES, "name": "Files", "gpu": "integrated", "problem": None}]
    assert FILES in desktop.pin().stdout
    desktop.pin("files", "discrete")
    assert desktop.launch()[1] is False
    assert "__NV_PRIME_RENDER_OFFLOAD=1" in (desktop.folder / "files.env").read_text()
    desktop.pin("--remove", "FILES")
    assert desktop.tree() == before and desktop.pins() == []


def test_actions_are_pinned_too_and_the_entry_stays_valid(desktop):
    desktop.install(more="Actions=new;\n\n[Desktop Action new]\nName=New\nExec=files --new\n")
    desktop.pinned("files")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(desktop.launcher())
    action = shlex.split(entry["Desktop Action new"]["Exec"])
    assert desktop.started(desktop.files, *action) == (["--new"], True)
    assert desktop.call("desktop-file-validate", desktop.launcher()) == ""


def test_it_still_opens_its_types_of_file(desktop):
    desktop.install(more="MimeType=x-scheme-handler/example;text/plain;\n")
    replace(desktop.own / "applications/mimeinfo.cache", "[MIME Cache]\ntext/plain=mine.desktop;\n")
    desktop.call("update-desktop-database", desktop.system / "applications")
    before = desktop.tree()
    desktop.pinned("files")
    assert desktop.started(desktop.files, "gio", "open", "example://a") == (["example://a"], True)
    desktop.pin("--remove", "files")
    assert desktop.tree() == before


def test_d_bus_activation_is_pinned_on_a_bus_that_is_running(desktop):
    desktop.install(more="DBusActivatable=true\n")
    names = FILES, "org.freedesktop.FileManager1", "org.example.Other"
    for name, option in zip(names, ("--service", "--service", "--other")):
        desktop.service(name, f"{desktop.folder}/files {option}")
    # A service that fails ends the call at once.
    with open(desktop.folder / "files", "a") as script:
        script.write("exit 1\n")
    replace(desktop.folder / "bus.conf", f"""<busconfig><type>session</type>
        <listen>unix:dir={desktop.folder}</listen><standard_session_servicedirs/>
        <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/></policy>
        </busconfig>""")
    before = desktop.tree()

    def activate(name):
        return desktop.started(desktop.files, "gdbus", "call", "--session", "--dest", name,
                               "--object-path", "/", "--method", "org.freedesktop.DBus.Peer.Ping")

    with subprocess.Popen(["dbus-daemon", f"--config-file={desktop.folder}/bus.conf",
                           "--print-address"], env=desktop.daemon.env | desktop.env, text=True,
                          stdout=subprocess.PIPE) as bus:
        try:
            desktop.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
            assert activate(FILES) == (["--service"], False)
            desktop.pinned("files")
            assert [activate(name)[1] for name in names] == [True, True, False]
            desktop.pin("--remove", "files")
            assert activate(FILES) == (["--service"], False) and desktop.tree() == before
            desktop.pinned("files")
            desktop.service(FILES, f"{desktop.folder}/files --updated")
            assert activate(FILES) == (["--updated"], True)
        finally:
            bus.terminate()


@pytest.mark.parametrize("old, new, expected", [
    ("files %U", "moved --new %U", ["--new", "example://a"]),
    ("files --uri=%u", "moved @@u %u @@", ["@@u", "example://a", "@@"]),
    ("files %u", "moved -t %c %i --at=100%% %u", ["-t", "Renamed", "--at=100%", "example://a"])])
def test_it_keeps_up_with_an_update_from_the_first_start(desktop, old, new, expected):
    desktop.install(command=old, more="TryExec=files\n")
    desktop.pinned("files")
    (desktop.folder / "files").unlink()
    moved = desktop.program("moved")
    desktop.install(name="Renamed", command=new)
    for _ in range(2):
        assert desktop.launch("example://a", program=moved) == (expected, True)
        assert "Name=Renamed" in desktop.launcher().read_text()


def test_a_program_that_was_uninstalled_is_said_to_be_and_leaves_the_menu(desktop):
    source = desktop.install()
    desktop.pinned("files")
    elsewhere = desktop.env | {"XDG_DATA_DIRS": str(desktop.folder / "none")}
    assert desktop.daemon.json("pin", env=elsewhere)[0]["problem"] is None
    source.unlink()
    assert "no longer installed" in desktop.pin().stdout
    desktop.launch()
    assert desktop.tree() == {}


@pytest.mark.parametrize("linked", [False, True])
def test_a_launcher_of_ones_own_comes_back_exactly(desktop, linked):
    desktop.install(command="false")
    text = b"# mine\r\n[Desktop Entry]\r\nType = Application\nName[de]=\xe4\nExec=files -m"
    path = desktop.own / "dotfiles/files" if linked else desktop.launcher()
    for each in path, desktop.launcher():
        each.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    path.chmod(0o700)
    if linked:
        desktop.launcher().symlink_to("../dotfiles/files")
    before = desktop.tree()
    for _ in range(2):
        desktop.pinned("files")
    assert desktop.launch() == (["-m"], True)
    assert stat.S_IMODE(desktop.launcher().stat().st_mode) == 0o700
    desktop.pin("--remove", "files")
    assert desktop.tree() == before


def test_a_launcher_that_its_program_writes_again_is_pinned_again(desktop):
    desktop.install(where=desktop.own)
    desktop.pinned("files")
    newer = desktop.install(where=desktop.own, command="files --newer").read_text()
    desktop.pin()
    assert desktop.launch() == (["--newer"], True)
    desktop.pin("--remove", "files")
    assert desktop.launcher().read_text() == newer


@pytest.mark.parametrize("starts", [False, True])
def test_what_a_menu_editor_changes_is_kept(desktop, starts):
    desktop.install(more="DBusActivatable=true\n")
    desktop.pinned("files")
    path = desktop.launcher()
    path.write_text(path.read_text().replace("files %U", "files --edited %U"))
    if starts:
        assert desktop.launch() == (["--edited"], True)
    desktop.pin("--remove", "files")
    assert "\nExec=files --edited %U\n" in path.read_text()
    assert "\nDBusActivatable=true" in path.read_text() and "hichgpu" not in path.read_text()
    assert list(path.parent.iterdir()) == [path]


def test_a_copy_of_a_pinned_launcher_outlives_the_pin(desktop):
    desktop.install()
    desktop.pinned("files")
    copy = desktop.folder / "config/autostart/copy.desktop"
    replace(copy, desktop.launcher().read_text())
    assert desktop.started(desktop.files, "gio", "launch", copy) == ([], True)
    desktop.pin("--remove", "files")
    assert desktop.started(desktop.files, "gio", "launch", copy) == ([], False)


def test_it_starts_without_its_gpu_a_daemon_its_record_or_whichgpu(desktop):
    desktop.install()
    assert "no such GPU" in desktop.pin("files", "egpu").stdout
    assert desktop.launch() == ([], False)
    desktop.pinned("files")
    nowhere = "env", "WHICHGPU_SOCKET=/dev/null/socket", "gio", "launch", desktop.launcher()
    assert desktop.started(desktop.files, *nowhere) == ([], False)

    record = desktop.own / f"whichgpu/pins/{FILES}.pin"
    record.write_text(record.read_text().replace("Format=1", "Format=2"))
    assert desktop.launch() == ([], False)
    assert "later release" in desktop.pin("--remove", "files", status=1).stderr
    record.write_text("\0")
    assert desktop.launch() == ([], False) and "damaged" in desktop.pin().stdout
    desktop.pin("--remove", "files")

    for name in "bin/whichgpu", "libexec/whichgpu/desktop":
        (desktop.folder / "prefix" / name).parent.mkdir(parents=True)
        shutil.copy(BUILD / name, desktop.folder / "prefix" / name)
    desktop.call(desktop.folder / "prefix/bin/whichgpu", "pin", "files", "igpu")
    assert desktop.launch() == ([], True)
    shutil.rmtree(desktop.folder / "prefix")
    assert desktop.launch("/tmp/a") == (["/tmp/a"], False)


def test_how_a_program_may_be_named(desktop):
    desktop.program("gnome-text-editor-two")
    desktop.install("org.example.Editor", name="Écrire", command="gnome-text-editor-two")
    desktop.install("org.telegram.desktop", name="Telegram")
    desktop.install("wine/My Game", name="A game", command="files --game")
    desktop.install("deleted", name="Écrire", more="Hidden=true\n")
    desktop.install("helper", name="Telegram", more="NoDisplay=true\n")
    for id, names in {
        "org.example.Editor": ["org.example.Editor.desktop", " EDITOR ", "éCRI", "gnome-text-edit"],
        "org.telegram.desktop": ["org.telegram.desktop", "telegram", "files"],
        "wine-My Game": ["my game"],
    }.items():
        assert [desktop.pinned(name)["app"] for name in names] == [id] * len(names)
    assert desktop.started(desktop.files, "gio", "launch", desktop.launcher("wine/My Game")) == (
        ["--game"], True)
    listed = desktop.pin("org.", "igpu", status=2).stderr
    assert "org.example.Editor  Écrire" in listed and "org.telegram.desktop  Telegram" in listed
    assert "whichgpu run --gpu igpu" in desktop.pin("absent", "igpu", status=1).stderr
    assert "no GPU matches" in desktop.pin("editor", "voodoo", status=1).stderr
    assert "no pin matches" in desktop.pin("--remove", "absent", status=1).stderr
    assert "APP and GPU" in desktop.pin("editor", status=2).stderr


def test_a_running_process_leads_to_its_launcher(desktop):
    def runs(pid, name, program):
        desktop.daemon.machine.write(f"/proc/{pid}/comm", name)
        replace(desktop.folder / program, "")
        desktop.daemon.machine.path(f"/proc/{pid}/exe").symlink_to(desktop.folder / program)

    for name in "opt/surf/start", "snap/bin/firefox", "flatpak", "games/steam":
        desktop.program(name)
    desktop.install("browser", command=f"{desktop.folder}/opt/surf/start %U")
    desktop.install("web-app", command=f"{desktop.folder}/opt/surf/start --app-id=1")
    desktop.install("firefox_firefox", command=f"env A=b {desktop.folder}/snap/bin/firefox %u")
    desktop.install("org.example.Chat", "X-Flatpak=org.example.Chat\n", command="flatpak run x")
    desktop.install("steam", command=f"{desktop.folder}/games/steam %U")
    runs(9000001, "renderer", "opt/surf/helpers/renderer")
    runs(9000002, "RDD Process", "snap/firefox/5/usr/lib/firefox/firefox")
    runs(9000003, "electron", "app/bin/electron")
    desktop.daemon.machine.write("/proc/9000003/root/.flatpak-info",
                                 "[Application]\nname=org.example.Chat\n")
    runs(9000004, "steamwebhelper", "home/.steam/steamwebhelper")
    runs(9000005, "train", "usr/bin/python3")
    assert [desktop.pinned(name)["app"]
            for name in ("renderer", "RDD Process", "electron", "steamwebhelper")] == [
        "browser", "firefox_firefox", "org.example.Chat", "steam"]
    desktop.pin("train", "igpu", status=1)


@pytest.mark.parametrize("text, cause", [
    ("Exec=files\n", "does not start with a group"),
    ("[Desktop Entry]\nType=Link\nURL=x\n", "Type=Application"),
    ("[Desktop Entry]\nType=Application\n", "no command"),
    ("[Desktop Entry]\nType=Application\nDBusActivatable=true\n", "no D-Bus service"),
    ('[Desktop Entry]\nType=Application\nExec=files "a\n', "quote"),
    ("[Desktop Entry]\nType=Application\nExec=absent\n", "absent, is not installed"),
    (None, "not a file")])
def test_a_broken_entry_is_refused_with_the_cause(desktop, text, cause):
    path = desktop.install()
    path.unlink()
    os.mkfifo(path) if text is None else path.write_text(text)
    message = desktop.pin("files", "igpu", status=1).stderr
    assert str(path) in message and cause in message and not desktop.own.exists()


def test_a_folder_that_cannot_be_written_leaves_no_pin(desktop):
    desktop.install()
    replace(desktop.own / "applications", "a file")
    before = desktop.tree()
    assert "applications" in desktop.pin("files", "igpu", status=1).stderr
    assert desktop.tree() == before


def test_it_says_what_the_pin_cannot_do(desktop):
    def limits(*entry, **keys):
        return " ".join(desktop.pinned(desktop.install(*entry, **keys).stem)["limits"])

    assert limits() == ""
    assert "Launch Options" in limits("steam", name="Steam")
    assert "Steam starts this game" in limits("game", command="files steam://rungameid/1")
    assert "DRI_PRIME=1" in limits(command="env DRI_PRIME=1 files")
    replace(desktop.folder / f"config/autostart/{FILES}.desktop", "[Desktop Entry]\nExec=files\n")
    assert "at login" in limits()


def test_it_says_when_one_driver_opens_both_gpus(machine, start):
    machine.add_gpu("0000:00:02.0", "8086:a7a0", "i915", boot=True, displays=["eDP-1"])
    machine.add_gpu("0000:03:00.0", "1002:73df", "amdgpu", behind=["0000:00:01.0"]).sleep()
    machine.vendors.egl("50_mesa")
    machine.vendors.vulkan("intel_icd", [MESA_INTEL])
    desktop = Desktop(start(machine))
    desktop.install()
    said = desktop.pin("files", "igpu").stdout
    assert "cannot keep" in said and "Radeon" in said and "EGL" in said
