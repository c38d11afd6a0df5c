"""This module holds the MkDocs hooks that complete the manual's pages when it is built.

The pages are plain Markdown that also reads well on a git host. The hooks add what only the built
site needs: the generated reference, the files at the top of the repository, and typeset formulas.
"""

import html
import re
from pathlib import Path

from generated import GENERATORS
from latex2mathml.converter import convert
from mkdocs.structure.files import File

_ROOT = Path(__file__).parents[1]
_TOP_PAGES = ("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md")
_MARKER = re.compile(r"<!-- generated: (\w+) ?(.*?) -->")
# This paragraph tells a reader on a git host what the built page has in its place.
_POINTER_TO_BUILT_PAGE = re.compile(r"^The built manual \(`make docs`\).*\n", re.MULTILINE)
_LINK_TO_TOP_PAGE = re.compile(rf"\]\(\.\./((?:\.\./)?(?:{'|'.join(_TOP_PAGES)}))")
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_files(files, config):
    """Add the changelog and the other pages that lie at the top of the repository."""
    for name in _TOP_PAGES:
        text = (_ROOT / name).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown, **_):
    """Fill in the generated reference, and point links at the added pages."""
    markdown = _POINTER_TO_BUILT_PAGE.sub("", markdown)
    markdown = _LINK_TO_TOP_PAGE.sub(r"](\1", markdown)
    return _MARKER.sub(lambda found: "\n".join(GENERATORS[found[1]](*found[2].split())), markdown)


def on_page_content(content, **_):
    """Turn TeX into MathML, which a browser draws without a script or a downloaded font."""

    def as_mathml(found):
        return convert(html.unescape(found[2]), display="block" if found[1] == "div" else "inline")

    return _FORMULA.sub(as_mathml, content)
