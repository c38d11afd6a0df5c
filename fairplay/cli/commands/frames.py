"""This module defines ``fairplay frames``."""

from pathlib import Path
from typing import Annotated

import typer

from fairplay.cli.exits import stoppable
from fairplay.cli.listing import time_option
from fairplay.cli.output import Format, FormatOption, print_rows, progress_bar


def frames(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", file_okay=False, help="It is made if it is missing.")
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this frame, such as seats. May be repeated."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only the tables that ended at or after this time."),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only the tables that ended before this time."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Write the analysts' frames to a folder as Parquet files, for a data warehouse.

    The files hold no addresses. A file of the same name is replaced.
    """
    from fairplay.analysis.opening import open as open_site
    from fairplay.analysis.warehouse import FRAMES, write_frames
    from fairplay.core.settings_loading import load_environment

    zone = load_environment().settings.site.zone
    start, end = time_option("--since", since, zone), time_option("--until", until, zone)
    with (
        open_site() as site,
        stoppable("The folder still holds its earlier files."),
        progress_bar("Writing") as show,
    ):
        written = write_frames(site, folder, only or FRAMES, since=start, until=end, progress=show)
    rows = [
        {"frame": name, "rows": count, "file": str(folder / f"{name}.parquet")}
        for name, count in written.items()
    ]
    print_rows(rows, ("frame", "rows", "file"), format)
