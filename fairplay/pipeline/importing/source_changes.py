"""This module reports the stored tables that a SQL source has since changed or dropped.

Fairplay corrects none of them by itself, since a mistake in a query looks just the same.
"""

import shlex
from collections.abc import Collection, Sequence

from sqlalchemy import Engine

from fairplay.records.sql.source import SqlSource
from fairplay.records.summary import Summary
from fairplay.store.bookmarks import AbsentTables, classify_absent, forget_bookmarks
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.voids import counting_among

# A warning names at most this many tables. The next import names those that are left.
_MAX_NAMED_TABLES = 20


def report_source_changes(
    db: Engine,
    source: SqlSource,
    summary: Summary,
    *,
    absent: set[str],
    refused: Collection[str],
    keep_absent: bool,
) -> int:
    """Warn of the tables that changed or vanished, and return how many there are.

    ``refused`` are the ids of the records that this import could not store. A vanished table is
    reported by every import until it is void, or until an import runs with ``keep_absent`` true.
    """
    with reading(db) as tx:
        gone = classify_absent(tx, source.key, absent) if absent else AbsentTables([], [])
        counting = counting_among(tx, [*refused, *absent])
    changed, vanished, aged_out = (
        [table_id for table_id in table_ids if table_id in counting]
        for table_ids in (sorted(refused), gone.vanished, gone.aged_out)
    )
    if vanished:
        keeping = "They are kept" if keep_absent else "To keep them, import with --restart"
        summary.warn_of_source(
            f"{source.name}: stored tables that the query no longer gives still count:"
            f" {_listed(vanished)}. If the site cancelled them, run"
            f" `{_void_command(vanished)}`. {keeping}.",
            "source_changed",
        )
    if changed:
        summary.warn_of_source(
            f"{source.name}: stored tables that the site has changed still count as they were:"
            f" {_listed(changed)}. `fairplay quarantine` has the new versions. To take those,"
            f" import with --replace. If the site cancelled them, run `{_void_command(changed)}`.",
            "source_changed",
        )
    if aged_out:
        summary.warn_of_source(
            f"{source.name}: the query no longer gives its oldest tables: {_listed(aged_out)}."
            " They still count, which is right if the query selects only recent months. If the"
            f" site cancelled them, run `{_void_command(aged_out)}`."
        )
    for table_ids in in_groups(absent if keep_absent else absent.difference(gone.vanished)):
        with writing(db) as tx:
            forget_bookmarks(tx, source.key, table_ids)
    return len(changed) + len(vanished)


def _listed(table_ids: Sequence[str]) -> str:
    others = len(table_ids) - _MAX_NAMED_TABLES
    named = ", ".join(f"table {table_id}" for table_id in table_ids[:_MAX_NAMED_TABLES])
    return f"{named} and {others:,} more" if others > 0 else named


def _void_command(table_ids: Sequence[str]) -> str:
    """Return a command that can be pasted into a shell, whatever the ids hold."""
    named, reason = table_ids[:_MAX_NAMED_TABLES], ["--reason", "Cancelled by the site"]
    looks_like_option = any(table_id.startswith("-") for table_id in named)
    words = [*reason, "--", *named] if looks_like_option else [*named, *reason]
    return shlex.join(["fairplay", "void", *words])
