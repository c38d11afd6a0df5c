"""This module has the functions through which a template puts text into its reader's language."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

from fairplay.core.messages.catalog import catalog, fill_in
from fairplay.web.console.phrases import PHRASES
from fairplay.web.console.translations import Text


class Phrase(NamedTuple):
    """The name of one of a group's phrases, with the values to insert into it."""

    name: str
    values: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Translator:
    """Translates text for one language, and writes its times in one time zone."""

    language: str
    zone: tzinfo

    def gettext(self, english: str, /, **values: Any) -> str:
        return self._fill_in(Text(english).in_language(self.language), values)

    def pgettext(self, context: str, english: str, /, **values: Any) -> str:
        return self._fill_in(Text(english, context).in_language(self.language), values)

    def phrase(self, group: str, name: str, /, **values: Any) -> str:
        """Return the words for a name from our own data. An unknown name is a bug."""
        template = self.find_phrase(group, name)
        if template is None:
            raise KeyError(f"the console has no words for {name!r} among {group!r}")
        return self._fill_in(template, values)

    def label(self, name: str, group: str) -> str:
        """Return the words for a name, or the name itself if it is a site's or an analyst's own."""
        return self.find_phrase(group, name) or name

    def find_phrase(self, group: str, name: str) -> str | None:
        """Look among the console's phrases, and then among those that it shares with the API."""
        if text := PHRASES.get(group, {}).get(name):
            return text.in_language(self.language)
        return catalog(self.language).get(f"{group}.{name}")

    def _fill_in(self, template: str, values: dict[str, Any]) -> str:
        return fill_in(template, values, self.language, self.zone)
