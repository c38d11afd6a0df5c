"""``fairplay selfcheck`` estimates the false flags and the misses on a site's own tables."""

import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairplay.cli.exits import stoppable
from fairplay.cli.output import Format, FormatOption, note, print_rows, progress_bar, say
from fairplay.core.errors import FairplayError

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("part", "by", "family", "group", "of", "count", "share", "low", "high", "promised")


def selfcheck(
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the share caught, as PNG or SVG.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Estimate how often detection is wrong on your own tables, and what it misses.

    It changes nothing, and can take several times as long as a first scan.
    """
    from fairplay.analysis.selfcheck.running import run_selfcheck
    from fairplay.core.settings_loading import load_environment
    from fairplay.store.database import open_read_only
    from fairplay.store.workspace import Workspace

    if chart and chart.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("name a .png, .svg or .pdf file", param_hint="--chart")
    if chart and not find_spec("matplotlib"):
        raise FairplayError("the chart needs Matplotlib: install Fairplay's `notebooks` extra")
    found = load_environment()
    workspace = Workspace(
        found.home, found.settings, open_read_only(found.home, found.database_url)
    )
    with stoppable("Nothing was changed."), progress_bar("Checking") as show:
        check = run_selfcheck(workspace, show)
    workspace.db.dispose()

    tell = say if format is Format.TABLE else note
    for paragraph in repr(check).split("\n\n"):
        for line in (*textwrap.wrap(paragraph, 100), ""):
            tell(line)
    if format is Format.TABLE:
        _print_shares("Planted cheats caught", check.misses)
        _print_shares("Flags upheld", check.verdicts.assign(family="flags"))
    else:
        parts = {
            "false_flags": check.false_flags.rename(
                columns={"test": "group", "pairs": "of", "queued": "count"}
            ),
            "misses": check.misses.rename(columns={"caught": "count"}),
            "verdicts": check.verdicts.rename(columns={"upheld": "count"}),
        }
        rows: list[Any] = [{"part": "problems", "group": problem} for problem in check.problems]
        rows += [
            {"part": name} | row for name, part in parts.items() for row in part.to_dict("records")
        ]
        print_rows((dict.fromkeys(_COLUMNS) | row for row in rows), _COLUMNS, format)
    if chart:
        from fairplay import charts

        charts.selfcheck(check).figure.savefig(chart)  # type: ignore[union-attr]


def _print_shares(title: str, shares: "pd.DataFrame") -> None:
    """Print shares with their intervals, as a table with a column for each family."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    families = list(dict.fromkeys(shares["family"]))
    for each in shares.to_dict("records"):
        row = rows.setdefault((each["by"], each["group"]), dict.fromkeys(families, ""))
        row[each["family"]] = (
            f"{each['share']:.0%} ({each['low']:.0%}-{each['high']:.0%}) of {each['of']}"
        )
    if rows:
        say(f"{title}, with 95% intervals:")
        listed = ({"by": by, "group": group} | row for (by, group), row in rows.items())
        print_rows(listed, ("by", "group", *families), Format.TABLE)
        say()
