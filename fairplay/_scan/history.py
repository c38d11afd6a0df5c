"""Rating histories: too bulky for the database, so each scan keeps them as Parquet in the home."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairplay._errors import FairplayError
from fairplay._scan.files import whole_file

_ROWS_IN_GROUP = 20_000  # Sorted by account, so reading one account skips nearly all groups.


def write_history(home: Path, name: str, tables: pd.DataFrame, seats: pd.DataFrame) -> None:
    """``seats`` are the rated ones, with ``before``, ``k`` and ``change``."""
    of_table = tables[["game", "table_id", "ended_at"]].take(seats["table"].to_numpy())
    lines = seats[["account", "rank", "k", "before", "change"]].assign(
        **{str(column): of_table[column].array for column in of_table}
    )
    lines = lines.sort_values(["account", "game"], kind="stable")
    with whole_file(history_path(home, name)) as file:
        pq.write_table(pa.Table.from_pandas(lines, preserve_index=False), file, _ROWS_IN_GROUP)


def read_history(home: Path, name: str, account: str) -> list[dict[str, Any]]:
    """One account's lines, by game and then in order of play."""
    try:
        lines = pq.read_table(
            history_path(home, name), filters=[("account", "==", account)]
        ).to_pylist()
    except (OSError, pa.ArrowException):
        raise FairplayError(
            f"the last scan's rating history is not in {home}; run `fairplay scan` to make it again"
        ) from None
    return [line | {"rating": line["before"] + line["change"]} for line in lines]


def history_path(home: Path, name: str) -> Path:
    return home / "history" / f"{name}.parquet"
