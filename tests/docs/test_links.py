"""The documentation's links and paths lead somewhere, in the source tree and when installed."""
import re
import subprocess

import pytest
from harness import BUILD, SOURCE

PAGES = ["README.md", "CHANGELOG.md",
         *(str(page.relative_to(SOURCE)) for page in SOURCE.glob("docs/**/*.md"))]
SOURCE_FOLDERS = "base|client|daemon|docs|helpers|man|protocol|scripts|tests"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Each relative link, as the file that it leads to and its anchor."""
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doc")
    subprocess.run(["make", "-C", BUILD, "-o", "Makefile", f"docdir={folder}",
                    "install-dist_docDATA", "install-nobase_dist_docDATA",
                    "install-dist_examplesDATA", "install-dist_recipesDATA",
                    "install-dist_recipesSCRIPTS"],
                   check=True, stdout=subprocess.DEVNULL)
    return folder


def test_every_link_works_when_installed(installed):
    broken = [(page, target.name, anchor)
              for page in PAGES for target, anchor in links(installed / page)
              if not target.exists() or (anchor and anchor not in anchors(target))]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(SOURCE / "README.md")}
    assert [page for page in PAGES[1:] if (SOURCE / page).resolve() not in linked] == []


def test_every_source_path_in_a_page_exists():
    pattern = rf"`((?:{SOURCE_FOLDERS})/[a-z0-9_./-]*)`"
    made_by_the_build = {"tests/fuzz/found/"}
    missing = [(page, path) for page in PAGES for path in re.findall(pattern, prose(SOURCE / page))
               if not (SOURCE / path).exists() and path not in made_by_the_build]
    assert missing == []
