"""This module translates the console's English text with gettext.

English is written where it is used, inside ``_("...")``. Where one English text needs two
translations, ``pgettext("context", "...")`` tells them apart. `make translations` brings the
catalogs in ``locale/`` up to date, and a test fails if one has a missing or an unused entry.

Stored evidence is not translated here. It keeps a key and values: see `core.messages`.
"""

import gettext
import io
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po


class Text(NamedTuple):
    """English text that is translated when a page is rendered in its reader's language."""

    english: str
    context: str | None = None

    def in_language(self, language: str) -> str:
        translations = _load_translations(language)
        if self.context:
            return translations.pgettext(self.context, self.english)
        return translations.gettext(self.english)


def _(english: str) -> Text:
    """Mark text in Python code, so that Babel extracts it."""
    return Text(english)


def pgettext(context: str, english: str) -> Text:
    """Mark text whose translation depends on where it is used."""
    return Text(english, context)


@cache
def _load_translations(language: str) -> gettext.NullTranslations:
    """Compile a catalog in memory, so that neither a checkout nor a wheel needs a build step."""
    if language == "en":
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with files(__package__).joinpath("locale", f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
