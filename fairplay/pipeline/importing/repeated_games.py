"""This module warns when a game in a sheet without ids was already imported from another sheet."""

import os
from collections.abc import Mapping
from datetime import time

from fairplay.records.summary import Summary
from fairplay.records.times import from_microseconds
from fairplay.store.sheet_sources import record_source
from fairplay.store.workspace import Workspace


def warn_of_repeated_games(
    workspace: Workspace, sheet: str, tables: Mapping[str, tuple[str, int]], summary: Summary
) -> None:
    """Add a warning to ``summary`` if another sheet already gave some of this sheet's games.

    ``tables`` maps each derived id of the sheet to its game and its end in microseconds.
    """
    zone = workspace.settings.site.zone
    # Two identical games with the same time of day are certainly one game.
    dated_only = [
        table_id
        for table_id, (_, ended_at) in tables.items()
        if from_microseconds(ended_at).astimezone(zone).time() == time()
    ]
    if repeated := record_source(workspace.db, dated_only, os.path.realpath(sheet)):
        table_id = min(repeated)
        summary.warn_of_source(
            f"{sheet}: games with the same date, players and result as a game in another sheet"
            f" are counted once: {len(repeated):,}, such as {table_id} from {repeated[table_id]}."
            " If they are further games, give them a time of day or move them to that sheet"
        )
