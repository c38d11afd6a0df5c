"""``fairplay flags`` lists the last scan's flags, leads and same-IP notices."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fairplay.cli.listing import NO_SCAN, AccountOption, LimitOption, last_scan
from fairplay.cli.output import Format, FormatOption, print_rows
from fairplay.core.policy import FlagKind

if TYPE_CHECKING:
    from fairplay.store.scans import FlagRow
    from fairplay.store.workspace import Workspace

_COLUMNS = ("kind", "score", "queued", "accounts", "beneficiary", "summary", "evidence", "tables")


def flags(
    leads: Annotated[bool, typer.Option("--all", help="Add the weaker leads.")] = False,
    kind: Annotated[
        Literal[FlagKind, "same_ip"] | None,
        typer.Option(help="Only this kind. same_ip lists the notices of shared addresses."),
    ] = None,
    account: AccountOption = None,
    limit: LimitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the flags that go to moderators, strongest first, and the leads on watched accounts."""
    with last_scan() as (workspace, last):
        empty = NO_SCAN if last is None else "Nothing is flagged."
        if kind == "same_ip":
            rows = islice(_notices(workspace, account), limit)
            print_rows(rows, ("kind", "table_id", "accounts", "ended_at"), format, empty=empty)
        else:
            now = datetime.now(UTC)
            found = (
                last.flags(kind=kind, account=account, leads=leads, watched_at=now) if last else ()
            )
            print_flags(found, format, limit, empty)


def _notices(workspace: "Workspace", account: str | None) -> Iterator[dict[str, Any]]:
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.pages import EVERYTHING
    from fairplay.moderation.views.findings import list_notices

    for notice in list_notices(workspace, EVERYTHING, by=OPERATOR, account=account).items:
        ended_at = notice.ended_at.astimezone(workspace.settings.site.zone)
        yield {
            "kind": "same_ip",
            **notice._asdict(),
            "ended_at": ended_at.isoformat("T", "seconds"),
        }


def print_flags(
    rows: Iterable["FlagRow"], format: Format, limit: int | None = None, empty: str = ""
) -> None:
    from fairplay.pipeline.scan.report import flag_of

    worded = (flag_of(row).in_words() for row in islice(rows, limit))
    if format is Format.TABLE:
        print_rows(map(_line, worded), ("score", "kind", "look at", "summary"), format, empty=empty)
    elif format is Format.CSV:
        print_rows((flag | {"evidence": _cited(flag)} for flag in worded), _COLUMNS, format)
    else:
        print_rows(worded, _COLUMNS, format)


def _cited(flag: dict[str, Any]) -> list[str]:
    return [e["table_id"] + (f" move {e['move']}" if e["move"] else "") for e in flag["evidence"]]


def _line(flag: dict[str, Any]) -> dict[str, Any]:
    kind = flag["kind"] + ("" if flag["queued"] else " (lead)")
    return {**flag, "kind": kind, "look at": _cited(flag)[:1]}
