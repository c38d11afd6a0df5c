"""This module counts refusals, warnings and discrepancies by cause, and keeps an example of
each."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import seotda
from fairplay.core.addresses import hide_addresses
from fairplay.core.messages.catalog import Message, catalog, message
from fairplay.records.causes import HOUSE_RULES, Fault, RecordWarning
from fairplay.records.fields import storable

_SOURCE = "source"
# Warnings with these causes are listed separately by text, because each text names a different key
# or file.
_LISTED_BY_TEXT = frozenset(
    ("ignored_rule", "ignored_key", "look_alike", "source_changed", _SOURCE)
)
_MAX_TEXTS_PER_CAUSE = 10


@dataclass(frozen=True, slots=True)
class Cause:
    """`count` refusals or warnings have this `cause`. The other fields describe the first of
    them."""

    cause: str
    count: int
    file: str | None
    line: int | None
    table_id: str | None
    move: int | None
    reason: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else str(self.file)

    @property
    def example(self) -> str:
        table = f", table {self.table_id}" if self.table_id else ""
        move = f", move {self.move}" if self.move else ""
        return f"{self.place}{table}{move}: {self.reason}"


@dataclass(frozen=True, slots=True)
class DiscrepancyCause:
    """`count` rounds have this discrepancy, and `chips` were at stake in all of them together.

    `kind` is `unpaid`, `undecided`, `dead_seat` or `showdown`. In a showdown, Fairplay's ranking
    `favoured` one kind of hand and the site `paid` another. The last three fields locate the first
    such round.
    """

    kind: str
    favoured: str
    paid: str
    count: int
    chips: int
    table_id: str
    round: int
    move: int


class Summary:
    """This class counts causes, using memory for each cause but not for each record. Its lists
    start with the most common cause.
    """

    def __init__(self) -> None:
        self._refusals, self._warnings = _Tally(), _Tally()
        self._discrepancies: dict[tuple[str, str, str], DiscrepancyCause] = {}

    @property
    def refusals(self) -> list[Cause]:
        return self._refusals.causes()

    @property
    def warnings(self) -> list[Cause]:
        return self._warnings.causes()

    @property
    def discrepancies(self) -> list[DiscrepancyCause]:
        return sorted(self._discrepancies.values(), key=lambda each: -each.count)

    def refuse(
        self, file: str, line: int | None, table_id: str | None, move: int | None, fault: Fault
    ) -> None:
        self._refusals.add(Cause(fault.cause, 1, file, line, table_id, move, fault.reason))

    def warn(self, file: str, line: int | None, table_id: str, warning: RecordWarning) -> None:
        self._warnings.add(Cause(warning.cause, 1, file, line, table_id, None, warning.reason))

    def warn_of_source(self, warning: str, cause: str = _SOURCE) -> None:
        """Add a warning about a whole file or database. The text must name the source."""
        self._warnings.add(Cause(cause, 1, None, None, None, None, warning))

    def note(self, table_id: str, discrepancies: Iterable[seotda.Discrepancy]) -> None:
        """Add the discrepancies of one table."""
        for round, move, kind, chips, favoured, paid in discrepancies:
            first = DiscrepancyCause(kind, favoured, paid, 0, 0, table_id, round, move)
            so_far = self._discrepancies.get((kind, favoured, paid), first)
            counted = replace(so_far, count=so_far.count + 1, chips=so_far.chips + chips)
            self._discrepancies[kind, favoured, paid] = counted


def merged(causes: Iterable[Cause]) -> list[Cause]:
    """Add up the refusals, or the warnings, of several summaries."""
    tally = _Tally()
    for cause in causes:
        tally.add(cause)
    return tally.causes()


def house_rules_hint(refusals: Iterable[Cause]) -> Message | None:
    """Return a hint about logged rounds if some refusals suggest other house rules."""
    count = sum(each.count for each in refusals if each.cause in HOUSE_RULES)
    return message("causes.summary.house_rules", count=count) if count else None


def title_of(cause: str) -> Message:
    """Return the title of a cause. A stored scan report may hold a cause that has no title."""
    if f"causes.cause.{cause}" in catalog("en"):
        return message(f"causes.cause.{cause}")
    return message("causes.summary.unnamed", text=cause)


def title_of_discrepancy(found: DiscrepancyCause | seotda.Discrepancy) -> Message:
    """Return the title of a discrepancy.

    >>> from fairplay.core.messages.catalog import render
    >>> render(title_of_discrepancy(DiscrepancyCause("showdown", "4+9", "ali", 2, 9, "t", 1, 8)))
    '4+9 against ali: paid the ali'
    """
    favoured, paid = (
        message(f"causes.hand.{sort}") if f"causes.hand.{sort}" in catalog("en") else sort
        for sort in (found.favoured, found.paid)
    )
    kind = "same_sort" if found.kind == "showdown" and favoured == paid else found.kind
    return message(f"causes.discrepancy.{kind}", favoured=favoured, paid=paid, chips=found.chips)


class _Tally:
    """This class counts refusals or warnings by cause, and keeps the first of each."""

    def __init__(self) -> None:
        self._examples: dict[tuple[str, str], Cause] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._texts: dict[str, list[str]] = {}

    def add(self, found: Cause) -> None:
        key = found.cause, self._text_key(found) if found.cause in _LISTED_BY_TEXT else ""
        self._examples.setdefault(key, found)
        self._counts[key] += found.count

    def causes(self) -> list[Cause]:
        return [_without_addresses(self._examples[key], n) for key, n in self._counts.most_common()]

    def _text_key(self, found: Cause) -> str:
        """Return the text by which a warning is counted. After the first few texts, the rest are
        counted together.
        """
        texts = self._texts.setdefault(found.cause, [])
        if found.reason not in texts and len(texts) < _MAX_TEXTS_PER_CAUSE - 1:
            texts.append(found.reason)
        return found.reason if found.reason in texts else ""


def _without_addresses(example: Cause, count: int) -> Cause:
    """Return the example without addresses, because a scan's report stores it and is never
    erased."""
    reason = example.reason if example.file is None else hide_addresses(example.reason)
    cause, file = storable(example.cause), example.file and storable(example.file)
    return replace(example, cause=cause, count=count, file=file, reason=storable(reason))


@dataclass(frozen=True, slots=True)
class Imported:
    """The result of a night's import. ``failures`` names the sources that could not be read."""

    stored: int
    unchanged: int
    quarantined: int
    failures: list[str]
    causes: list[Cause] = field(default_factory=list)  # Why records were quarantined.
    warnings: list[Cause] = field(default_factory=list)
    released: int = 0
