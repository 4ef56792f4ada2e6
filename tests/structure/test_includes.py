"""The product's includes follow the layers in docs/contributing/architecture.md."""
import graphlib
import re
from pathlib import PurePosixPath

import pytest

from harness import SOURCE

pytestmark = pytest.mark.source

SHARED = {"base", "protocol", "reasons"}
SNAPSHOT = {"daemon/capture/snapshot.h"}
HELPER = {"daemon/sources/helper.h"}
BELOW_PLATFORM = SHARED | SNAPSHOT | HELPER | {"daemon/platform.h", "daemon/load.h"}
BELOW_SOURCES = SHARED | SNAPSHOT | HELPER | {"daemon/core", "daemon/capture", "daemon/platform.h"}
BELOW_SERVER = BELOW_SOURCES | {"daemon/history", "daemon/sources", "daemon/pipeline.h"}
CLIENT_LAYERS = ["terminal", "platform", "connection", "choose", "arguments",
                 "doctor events bench environment", "metrics", "render", "glance",
                 "commands top desktop"]

# What each part may include, besides itself. A part is a folder with its subfolders, or one file.
MAY_INCLUDE = {
    "base": set(),
    "protocol": {"base"},
    "reasons": {"base", "protocol"},
    "helpers": SHARED,
    "daemon/core": SHARED,
    "daemon/platform.h": SHARED,
    "daemon/load.h": SHARED,
    "daemon/capture/snapshot.h": SHARED,
    "daemon/sources/helper.h": SHARED,
    "daemon/linux": BELOW_PLATFORM,
    "daemon/darwin": BELOW_PLATFORM,
    "daemon/capture": SHARED | SNAPSHOT | {"daemon/core", "daemon/history", "daemon/platform.h"},
    "daemon/history": SHARED | {"daemon/core"},
    "daemon/pipeline.h": SHARED | {"daemon/core", "daemon/history"},
    "daemon/sources": BELOW_SOURCES,
    "daemon/server": BELOW_SERVER,
    "daemon": BELOW_SERVER | {"daemon/server", "daemon/load.h"},
}


def client_parts():
    below = set(SHARED)
    for layer in CLIENT_LAYERS:
        folders = {f"client/{name}" for name in layer.split()}
        yield from ((folder, below) for folder in folders)
        below = below | folders
    yield "client", below


MAY_INCLUDE.update(client_parts())
TEXTS = {str(path.relative_to(SOURCE)): path.read_text()
         for top in {part.split("/")[0] for part in MAY_INCLUDE}
         for path in (SOURCE / top).rglob("*.[ch]")}
INCLUDES = {file: re.findall(r'^\s*#\s*include "(.*?)"', text, re.MULTILINE)
            for file, text in TEXTS.items()}


def part_of(file):
    path = PurePosixPath(file)
    return next(str(each) for each in (path, *path.parents) if str(each) in MAY_INCLUDE)


def with_all_it_includes(file):
    found, pending = set(), [file]
    while pending:
        found.add(name := pending.pop())
        pending += set(INCLUDES[name]) - found
    return found


def test_every_folder_has_a_rule():
    folders = {"/".join(file.split("/")[:-1][:2]) for file in TEXTS
               if file.startswith(("client/", "daemon/"))}
    assert folders - set(MAY_INCLUDE) == set()


def test_the_rules_have_no_cycle():
    graphlib.TopologicalSorter(MAY_INCLUDE).prepare()


def test_includes_name_a_file_of_the_product_by_its_whole_path():
    assert [f"{file}: {header}" for file, headers in INCLUDES.items() for header in headers
            if header not in TEXTS] == []


def test_includes_between_folders_point_one_way():
    assert [f"{file} includes {header}" for file, headers in INCLUDES.items() for header in headers
            if part_of(header) not in MAY_INCLUDE[part_of(file)] | {part_of(file)}] == []


def test_headers_have_no_include_cycle():
    graphlib.TopologicalSorter(INCLUDES).prepare()


def test_the_core_does_not_mention_cjson_or_get_it_through_a_header():
    core = [file for file in TEXTS if part_of(file) == "daemon/core"]
    with_cjson = {file for file, text in TEXTS.items() if "<cJSON.h>" in text}
    assert core and with_cjson
    assert [file for file in core
            if "cJSON" in TEXTS[file] or with_all_it_includes(file) & with_cjson] == []


def test_the_daemon_starts_processes_in_one_place():
    starts = re.compile(r"\b(v?fork|popen|system|posix_spawnp?|uv_spawn)\(")
    assert [file for file, text in TEXTS.items()
            if file.startswith(("daemon/", "base/")) and starts.search(text)] == [
                "daemon/sources/helper.c"]
