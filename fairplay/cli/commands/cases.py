"""This module has the commands ``fairplay cases`` and ``fairplay export``."""

from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fairplay.cli.listing import AccountOption, LimitOption, open_for_listing, time_option
from fairplay.cli.output import (
    Format,
    FormatOption,
    keep_output_private,
    note,
    print_rows,
    printable,
)
from fairplay.core.policy import CaseKind

if TYPE_CHECKING:
    from fairplay.moderation.cases.queue import Case


_COLUMNS = ("id", "status", "score", "kinds", "opened_at", "claimed_by", "notes", "summary")


def cases(
    status: Annotated[
        Literal["open", "decided", "merged", "all"],
        typer.Option(help="Only cases with this status."),
    ] = "open",
    kind: Annotated[CaseKind | None, typer.Option(help="Only this kind.")] = None,
    account: AccountOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only cases opened then or later.")
    ] = None,
    limit: LimitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the cases, in the order of the queue."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.cases.queue import CaseFilter, every_case

    environment = load_environment()
    zone = environment.settings.site.zone
    start = time_option("--since", since, zone)
    wanted = CaseFilter(None if status == "all" else status, account, kind, since=start)
    with open_for_listing() as workspace:
        found = every_case(workspace, wanted, by=OPERATOR, now=datetime.now(UTC))
        rows = (
            _row(case) | {"opened_at": case.opened_at.astimezone(zone).isoformat("T", "seconds")}
            for case in islice(found, limit)
        )
        columns = _COLUMNS if format is Format.TABLE else (*_COLUMNS, "accounts")
        print_rows(rows, columns, format, empty="No case matches.")


def export(
    case: Annotated[int, typer.Argument(metavar="CASE", min=1, max=2**53, help="The case's id.")],
    lang: Annotated[
        Literal["en", "ko"] | None, typer.Option(help="The language (default: the site's).")
    ] = None,
    audience: Annotated[
        Literal["staff", "player"], typer.Option(help="A player's copy is for one account.")
    ] = "staff",
    account: Annotated[
        str | None, typer.Option(help="Whom a player's copy is for, if several could be meant.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The file to write (default: standard output)."
        ),
    ] = None,
) -> None:
    """Write a case's evidence file: one page of HTML, to print or to send."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.store.private_files import open_private
    from fairplay.store.workspace import open_workspace
    from fairplay.web.export import export_case

    with open_workspace(load_environment(), create=False) as workspace:
        now = datetime.now(UTC)
        page = export_case(workspace, case, lang, audience, account, by=OPERATOR, now=now)
    # Escaping for HTML leaves control characters in, and the page may be shown on a terminal.
    content = "\n".join(map(printable, page.split("\n"))).encode()
    if output is None:
        keep_output_private()
        typer.get_binary_stream("stdout").write(content)
    else:
        with open(output, "wb", opener=open_private) as file:
            file.write(content)
        note(f"Wrote {output}.")


def _row(case: "Case") -> dict[str, Any]:
    from fairplay.core.messages.catalog import render

    names = "id version status kinds accounts beneficiary score harm harm_chips claimed_by"
    labels = sorted({label.label for label in case.labels})
    notes = ["unsupported"] * case.unsupported + ["different people"] * bool(case.different_people)
    return {name: getattr(case, name) for name in names.split()} | {
        "unsupported": case.unsupported,
        "different_people": case.different_people,
        "labels": labels,
        "trusted": case.trusted,
        "notes": [*notes, *sorted(case.label_names)],
        "summary": render(case.summary),
    }
