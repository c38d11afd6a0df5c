"""The manual's pages. `make docs` also checks their links, as the built site has them."""

import json
import re
from pathlib import Path

import pytest
from typer.main import get_command

from fairplay.cli.app import app
from fairplay.core.settings import Settings
from fairplay.store.schema import metadata

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
# The changelog also speaks of what no longer exists.
CURRENT_PAGES = [page for page in PAGES if page.name != "CHANGELOG.md"]


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/index.md"
    linked = {index, *(index.parent / name for name, _ in links(index))}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_on_a_git_host(page):
    for name, heading in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not heading or heading in anchors(target), (name, heading)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_commands_and_options_that_the_pages_show_exist():
    root = get_command(app)
    for page in CURRENT_PAGES:
        for line in re.findall(r"(?:^|`)fairplay ([a-z][^`#|\n]*)", page.read_text("utf-8"), re.M):
            command, words = root, line.split()
            while words and hasattr(command, "commands"):
                assert words[0] in command.commands, (page.name, line)
                command = command.commands[words.pop(0)]
            known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert set(re.findall(r"--[a-z-]+", line)) <= {*known, "--help"}, (page.name, line)


def test_the_settings_that_the_pages_name_exist():
    sections = {name: type(section).model_fields for name, section in Settings()}
    for page in CURRENT_PAGES:
        for section, key in re.findall(r"`(\w+)\.(?!py`)(\w+)(?:`| =)", page.read_text("utf-8")):
            if section in sections:
                assert key in sections[section], (page.name, section, key)


@pytest.mark.parametrize(
    ("guide", "language"),
    [("tutorial.md", "en"), ("how-to/moderator.md", "en"), ("how-to/moderator.ko.md", "ko")],
)
def test_bold_words_in_a_guide_are_the_consoles_own(guide, language):
    # The Korean catalog of the console also holds every English original.
    catalogs = ("web/console/locale/ko.po", f"core/messages/{language}.toml")
    words = "".join((ROOT / "fairplay" / name).read_text("utf-8") for name in catalogs)
    bold = re.findall(r"\*\*(.+?)\*\*", (ROOT / "docs" / guide).read_text("utf-8"))
    assert [name for name in bold if f'"{name}' not in words] == []


def test_every_table_of_the_database_is_described():
    page = (ROOT / "docs/reference/storage.md").read_text("utf-8")
    assert [name for name in metadata.tables if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_the_tutorials_club_has_the_cheats_that_the_page_names(fairplay, tmp_path):
    """`docs/pictures.py` follows the rest of the tutorial, which costs a scan and a browser."""
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    done = fairplay(*re.search(r"^fairplay (simulate .*)", tutorial, re.M)[1].split())
    assert re.search(r"^Simulated .*", tutorial, re.M)[0] in done.stdout + done.stderr
    main = re.search(r"^fairplay explain (\w+)", tutorial, re.M)[1]
    truth = json.loads((tmp_path / "club/truth.json").read_bytes())
    assert [len(accounts) for accounts in truth["people"] if main in accounts] == [4]
