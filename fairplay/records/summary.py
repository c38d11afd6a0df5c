"""Refusals, warnings and discrepancies, counted by cause with the first of each as its example."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import seotda
from fairplay.core.addresses import hide_addresses
from fairplay.core.messages.catalog import Message, catalog, message
from fairplay.records.causes import HOUSE_RULES, Fault, RecordWarning
from fairplay.records.fields import storable

_SOURCE = "source"
# Each of these texts says something new, such as which key or file was passed over.
_TOLD_APART = frozenset(("ignored_rule", "ignored_key", "look_alike", "source_changed", _SOURCE))
_MOST_TOLD_APART = 10


@dataclass(frozen=True, slots=True)
class Cause:
    """`count` refusals or warnings have this `cause`. The other fields are the first one's."""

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
    """`count` rounds, with `chips` at stake in all. The last three fields say where the first is.

    `kind` is `showdown`, where our ranking `favoured` one sort of hand and the site `paid`
    another; `unpaid`; `undecided`; or `dead_seat`.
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
    """It grows with the causes, and not with the records. Each list has the commonest first."""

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
        """The warning is about no record, and names its file itself."""
        self._warnings.add(Cause(cause, 1, None, None, None, None, warning))

    def note(self, table_id: str, discrepancies: Iterable[seotda.Discrepancy]) -> None:
        for round, move, kind, chips, favoured, paid in discrepancies:
            first = DiscrepancyCause(kind, favoured, paid, 0, 0, table_id, round, move)
            so_far = self._discrepancies.get((kind, favoured, paid), first)
            counted = replace(so_far, count=so_far.count + 1, chips=so_far.chips + chips)
            self._discrepancies[kind, favoured, paid] = counted


def merged(causes: Iterable[Cause]) -> list[Cause]:
    """Add up several summaries' refusals, or their warnings."""
    tally = _Tally()
    for cause in causes:
        tally.add(cause)
    return tally.causes()


def house_rules_hint(refusals: Iterable[Cause]) -> Message | None:
    """None unless some of the refusals look like other house rules."""
    count = sum(each.count for each in refusals if each.cause in HOUSE_RULES)
    return message("causes.summary.house_rules", count=count) if count else None


def title_of(cause: str) -> Message:
    if f"causes.cause.{cause}" in catalog("en"):
        return message(f"causes.cause.{cause}")
    return message("causes.summary.unnamed", text=cause)


def title_of_discrepancy(found: DiscrepancyCause | seotda.Discrepancy) -> Message:
    """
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
    def __init__(self) -> None:
        self._examples: dict[tuple[str, str], Cause] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._texts: dict[str, list[str]] = {}

    def add(self, found: Cause) -> None:
        key = found.cause, self._variety(found) if found.cause in _TOLD_APART else ""
        self._examples.setdefault(key, found)
        self._counts[key] += found.count

    def causes(self) -> list[Cause]:
        return [_fit_to_keep(self._examples[key], n) for key, n in self._counts.most_common()]

    def _variety(self, found: Cause) -> str:
        """Past the first few texts, the rest are counted together."""
        texts = self._texts.setdefault(found.cause, [])
        if found.reason not in texts and len(texts) < _MOST_TOLD_APART - 1:
            texts.append(found.reason)
        return found.reason if found.reason in texts else ""


def _fit_to_keep(example: Cause, count: int) -> Cause:
    """A scan's report holds these, and no erasure reaches it."""
    reason = example.reason if example.file is None else hide_addresses(example.reason)
    cause, file = storable(example.cause), example.file and storable(example.file)
    return replace(example, cause=cause, count=count, file=file, reason=storable(reason))


@dataclass(frozen=True, slots=True)
class Imported:
    """What a night imported first. ``failures`` names the sources that could not be read."""

    stored: int
    unchanged: int
    quarantined: int
    failures: list[str]
    causes: list[Cause] = field(default_factory=list)  # Of the quarantined.
    warnings: list[Cause] = field(default_factory=list)
    released: int = 0
