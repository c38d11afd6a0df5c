import re
from pathlib import Path

import pytest
from typer.main import get_command

from fairplay.cli.app import app
from fairplay.store.schema import metadata

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES += [ROOT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md")]


def test_every_command_is_in_the_manual():
    listed = set(
        re.findall(r"`fairplay ([a-z]+)", (ROOT / "docs/reference/commands.md").read_text("utf-8"))
    )
    assert listed == set(get_command(app).commands)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not heading or heading in anchors(target), (name, heading)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_table_of_the_database_is_described():
    page = (ROOT / "docs/reference/storage.md").read_text("utf-8")
    assert [name for name in metadata.tables if f"`{name}`" not in page] == []
