"""This module prints summaries by cause, and the listings of records that follow them."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.output import Format, Row, counted, note, print_rows
from fairplay.core.messages.catalog import message, render

if TYPE_CHECKING:
    from fairplay.records.summary import Cause, DiscrepancyCause

SummaryOption: TypeAlias = Annotated[
    bool, typer.Option("--summary", help="Print only the summary; as JSON or CSV, a row a cause.")
]

_COLUMNS = (
    "kind",
    "cause",
    "title",
    "count",
    "chips",
    "file",
    "line",
    "table_id",
    "move",
    "reason",
)
# A terminal shows this many rows, which leaves room for the summary above them.
_ROWS_ON_SCREEN = 15
# A long listing is formatted in blocks of this many rows, to bound the memory.
_ROWS_PER_BLOCK = 20_000


def summary_lines(
    refusals: Sequence["Cause"] = (),
    warnings: Sequence["Cause"] = (),
    discrepancies: Sequence["DiscrepancyCause"] = (),
    *,
    refused: str = "quarantined",
) -> Iterator[str]:
    """Yield the lines of a summary for a person. ``refused`` is the word that describes the refused
    records.
    """
    from fairplay.records.summary import house_rules_hint, title_of, title_of_discrepancy

    def section(heading: str, entries: list[tuple[int, str, str]]) -> Iterator[str]:
        yield f"{heading}, by cause:"
        width = max(len(f"{count:,}") for count, _, _ in entries)
        for count, title, example in entries:
            yield f"  {count:>{width},}  {title}"
            yield f"  {'':{width}}    {example}"

    if refusals:
        entries = [
            (each.count, _titled(each.cause), f"first {refused}: {each.example}")
            for each in refusals
        ]
        yield from section(counted(_total(refusals), f"{refused} record"), entries)
        if hint := house_rules_hint(refusals):
            yield render(hint)
        yield ""
    if warnings:
        entries = [
            (each.count, render(title_of(each.cause)), f"first warning: {_warning(each)}")
            for each in warnings
        ]
        yield from section(counted(_total(warnings), "warning"), entries)
        yield ""
    if discrepancies:
        entries = [
            (
                each.count,
                render(title_of_discrepancy(each)),
                f"first at table {each.table_id}, round {each.round}, move {each.move}",
            )
            for each in discrepancies
        ]
        total = _total(discrepancies)
        yield from section(f"{total:,} discrepanc{'y' if total == 1 else 'ies'}", entries)
        yield render(message("causes.summary.discrepancies"))
        yield ""


def print_summary_rows(
    refusals: Sequence["Cause"],
    warnings: Sequence["Cause"],
    discrepancies: Sequence["DiscrepancyCause"],
    format: Format,
) -> None:
    """Print the summary as data, with one row for each cause."""
    from fairplay.records.summary import title_of, title_of_discrepancy

    rows: list[Row] = [
        {"kind": kind, "title": render(title_of(each.cause)), **asdict(each)}
        for kind, causes in (("refusal", refusals), ("warning", warnings))
        for each in causes
    ]
    for each in discrepancies:
        title = render(title_of_discrepancy(each))
        rows.append({**asdict(each), "kind": "discrepancy", "cause": each.kind, "title": title})
    print_rows(rows, _COLUMNS, format)


def print_listing(rows: Iterable[Row], count: int, columns: Sequence[str]) -> None:
    """Print rows as a table, a block at a time. On a terminal, print only the first few, so that
    the summary stays visible.
    """
    rows = iter(rows)
    if sys.stdout.isatty() and count > _ROWS_ON_SCREEN:
        print_rows(islice(rows, _ROWS_ON_SCREEN), columns, Format.TABLE)
        note(f"And {count - _ROWS_ON_SCREEN:,} more. A pipe, or --format csv, lists them all.")
        return
    while block := list(islice(rows, _ROWS_PER_BLOCK)):
        print_rows(block, columns, Format.TABLE)


def _total(causes: Iterable["Cause | DiscrepancyCause"]) -> int:
    return sum(each.count for each in causes)


def _titled(cause: str) -> str:
    from fairplay.records.summary import title_of

    title = render(title_of(cause))
    return title if title == cause else f"{title} [{cause}]"


def _warning(first: "Cause") -> str:
    if first.file is None:
        return first.reason
    return f"{first.place}: {first.reason} (table {first.table_id})"
