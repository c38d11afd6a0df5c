"""This module writes the analysts' frames to a folder of Parquet files, for a data warehouse.

A warehouse keeps its copy after Fairplay has erased an address, so the files hold no address, not
even as a keyed hash.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairplay.analysis.parquet_columns import nested_column
from fairplay.analysis.site import Site
from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError
from fairplay.store.private_files import PRIVATE_FOLDER, open_private

# These frames have rows for each table, so they are read for a few thousand tables at a time.
_FRAMES_IN_PARTS = ("seats", "decisions", "chips")
# These frames are about tables too, but each is read at once.
_OTHER_FRAMES_OF_PLAY = ("tables", "pairs", "flows", "history")
# These frames are always whole, because their old rows change: a case is decided, a label ends.
_WHOLE_FRAMES = (
    *("ratings", "flags", "cases", "verdicts", "reports"),
    *("appeals", "labels", "scans", "audit"),
)
FRAMES = (*_FRAMES_IN_PARTS, *_OTHER_FRAMES_OF_PLAY, *_WHOLE_FRAMES)

_TABLES_IN_A_PART = 5000  # So many tables have about a million betting decisions.


def write_frames(
    site: Site,
    folder: Path,
    names: Sequence[str] = FRAMES,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    progress: Callable[[str, float | None], None] = lambda caption, share: None,
) -> dict[str, int]:
    """Write each named frame to ``NAME.parquet``, and return the number of rows in each.

    ``since`` and ``until`` select the tables. The folder's earlier files are replaced only after
    every new file is complete.
    """
    if unknown := [name for name in names if name not in FRAMES]:
        raise FairplayError(f"there is no frame {unknown[0]!r}; the frames: {', '.join(FRAMES)}")
    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    scanned_at, rows = site.scanned_at, {}
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as drafts:
        for done, name in enumerate(dict.fromkeys(names)):
            progress(name, done / len(names))
            parts = map(_as_arrow, _parts_of(site, name, since, until))
            rows[name] = _write(Path(drafts, f"{name}.parquet"), parts)
        if site.scanned_at != scanned_at:
            raise FairplayError(
                "a scan finished while the frames were being written, so they would disagree;"
                " nothing was replaced. Run the command again."
            )
        for draft in Path(drafts).iterdir():
            draft.replace(folder / draft.name)
    return rows


def _parts_of(
    site: Site, name: str, since: datetime | None, until: datetime | None
) -> Iterator[pd.DataFrame]:
    """Yield a frame's rows in one part or more."""
    read = getattr(site, name)
    if name in _FRAMES_IN_PARTS:
        ends = site.tables(since=since, until=until)["ended_at"]
        cuts = ends.iloc[_TABLES_IN_A_PART::_TABLES_IN_A_PART].drop_duplicates()
        for start, end in pairwise([since, *cuts, until]):
            yield read(since=start, until=end)
    elif name in _OTHER_FRAMES_OF_PLAY:
        yield read(since=since, until=until)
    else:
        yield read(leads=True) if name == "flags" else read()


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    frame = frame.drop(columns="address", errors="ignore")
    # Reasons and reports lose their addresses before they are stored, but nicknames do not.
    if "name" in frame:
        frame["name"] = frame["name"].map(hide_addresses, "ignore").astype(frame["name"].dtype)
    return pa.table({str(name): _column(str(name), frame[name]) for name in frame})


def _column(name: str, values: pd.Series) -> pa.Array:
    if values.dtype == object:
        return nested_column(name, values.tolist())
    return pa.array(values)


def _write(path: Path, parts: Iterable[pa.Table]) -> int:
    """Write a file that only its owner can read, and return its number of rows."""
    parts = iter(parts)
    first, rows = next(parts), 0
    with open(path, "wb", opener=open_private) as file:
        with pq.ParquetWriter(file, first.schema, write_page_checksum=True) as writer:
            for part in chain([first], parts):
                writer.write_table(part)
                rows += len(part)
        file.flush()
        os.fsync(file.fileno())
    return rows
