"""
Usage: desktop.py panel|notifications FILE [CAPABILITY...]

A part of a desktop on the session bus, which keeps what it shows in FILE as JSON. The panel reads
an item again only when a signal says so, and clicks the id on each line of its standard input.
"""
import hashlib
import json
import sys

from gi.repository import Gio, GLib

WATCHER, ITEM = "org.kde.StatusNotifierWatcher", "org.kde.StatusNotifierItem"
MENU, NOTIFICATIONS = "com.canonical.dbusmenu", "org.freedesktop.Notifications"
bus = Gio.bus_get_sync(Gio.BusType.SESSION)


def save(shown):
    GLib.file_set_contents_full(sys.argv[2], json.dumps(shown).encode(),
                                GLib.FileSetContentsFlags.CONSISTENT, 0o644)


def serve(name, path, methods, handle):
    """`methods` has the types of each one's arguments and of its results."""
    xml = "".join(f"<method name='{method}'>"
                  + "".join(f"<arg type='{each}'/>" for each in inputs)
                  + "".join(f"<arg type='{each}' direction='out'/>" for each in outputs)
                  + "</method>" for method, (inputs, outputs) in methods.items())
    node = Gio.DBusNodeInfo.new_for_xml(f"<node><interface name='{name}'>{xml}</interface></node>")

    def answer(_bus, sender, _path, _interface, method, arguments, call):
        result = handle(sender, method, *arguments.unpack())
        call.return_value(GLib.Variant(f"({''.join(methods[method][1])})", result))
    bus.register_object(path, node.interfaces[0], answer)
    save(None)
    Gio.bus_own_name_on_connection(bus, name, 0, lambda *_: save([]))


class Item:
    def __init__(self, owner, path):
        self.owner, self.path = owner, path
        self.shown = {name: self.get(name) for name in ("Id", "Category", "Status", "Menu")}
        bus.signal_subscribe(owner, None, None, None, None, 0, lambda *words: self.read(words[4]))
        GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN, self.click)
        self.read("NewIcon", "NewToolTip", "LayoutUpdated")

    def call(self, path, interface, method, *arguments):
        return bus.call_sync(self.owner, path, interface, method, GLib.Variant(*arguments), None,
                             0, -1)

    def get(self, name):
        return self.get_variant(name).unpack()

    def get_variant(self, name):
        return self.call(self.path, "org.freedesktop.DBus.Properties", "Get", "(ss)",
                         (ITEM, name)).get_child_value(0).get_variant()

    def menu(self, method, *arguments):
        return self.call(self.shown["Menu"], MENU, method, *arguments).unpack()

    def read(self, *signals):
        if "NewIcon" in signals:
            pixels = self.get_variant("IconPixmap").get_child_value(0).get_child_value(2)
            red_green_blue = zip(*(pixels.get_data_as_bytes().get_data()[i::4] for i in (1, 2, 3)))
            white = bytes(min(pixel) > 200 for pixel in red_green_blue)
            self.shown["shape"] = hashlib.sha1(white).hexdigest()
        if "NewToolTip" in signals:
            self.shown["tooltip"] = self.get("ToolTip")[2]
        if "LayoutUpdated" in signals:
            ids = [row[0] for row in self.menu("GetLayout", "(iias)", (0, -1, ["type"]))[1][2]]
            [rows] = self.menu("GetGroupProperties", "(aias)", (ids, []))
            self.shown["rows"] = [{"id": id, **properties} for id, properties in rows]
        save([self.shown])

    def click(self, *_):
        event = int(sys.stdin.readline()), "clicked", GLib.Variant("i", 0), 0
        [self.shown["unknown_ids"]] = self.menu("EventGroup", "(a(isvu))", ([event],))
        save([self.shown])
        return True


def register(sender, _method, path):
    Item(sender, path)
    return ()


def notify(_sender, method, *arguments):
    if method == "GetCapabilities":
        return (["body", *sys.argv[3:]],)
    _, replaces, _, title, body, *_ = arguments
    notifications.append({"id": replaces or len(notifications) + 1, "replaces": replaces,
                          "title": title, "body": body})
    save(notifications)
    return (notifications[-1]["id"],)


notifications = []
if sys.argv[1] == "panel":
    serve(WATCHER, "/StatusNotifierWatcher", {"RegisterStatusNotifierItem": ("s", "")}, register)
else:
    serve(NOTIFICATIONS, "/org/freedesktop/Notifications",
          {"GetCapabilities": ("", ["as"]), "Notify": ([*"susss", "as", "a{sv}", "i"], "u")},
          notify)
GLib.MainLoop().run()
