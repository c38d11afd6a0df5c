"""This module writes a simulated site to a folder, as its records and the truth about them."""

import gzip
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from fairplay.core.errors import FairplayError
from fairplay.simulator.plan import PRESETS, SitePlan
from fairplay.simulator.world import Record, World

__all__ = ["PRESETS", "SitePlan", "SiteSummary", "write_site"]

_TABLES_FILE = "tables.jsonl.gz"
_TRUTH_FILE = "truth.json"
_BATCH = 200  # The number of records that are written between two reports of progress.
_COMPRESSION = 4  # Higher levels cost more time than they save space.


@dataclass(frozen=True, slots=True)
class SiteSummary:
    """The files of a simulated site, and how much they hold."""

    tables_path: Path
    truth_path: Path
    tables: int
    accounts: int  # The accounts that played at least one table.
    cheats: int  # The cheating groups.
    people: int  # The people who have several accounts.


def write_site(
    plan: SitePlan,
    folder: Path,
    progress: Callable[[int], object] | None = None,
    *,
    force: bool = False,
) -> SiteSummary:
    """Simulate a site into ``folder``. ``progress`` is told how many more tables are done.

    An earlier simulation there is replaced, once the new one is complete. Other files of the same
    names are replaced only with ``force``. Raises `FairplayError` if the plan cannot be met or the
    folder cannot be written.
    """
    tables_path, truth_path = folder / _TABLES_FILE, folder / _TRUTH_FILE
    try:
        if not force:
            _refuse_foreign_files(tables_path, truth_path)
        world = World(plan)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".simulating-", dir=folder) as scratch:
            new_tables, new_truth = Path(scratch, _TABLES_FILE), Path(scratch, _TRUTH_FILE)
            _write_records(world.records(), new_tables, progress)
            truth = world.truth()
            truth["simulated"] = {"plan": plan.as_record(), "sha256": _digest(new_tables)}
            new_truth.write_bytes(msgspec.json.encode(truth) + b"\n")
            new_tables.replace(tables_path)
            new_truth.replace(truth_path)
    except OSError as error:
        raise FairplayError(f"cannot write a site to {folder}: {error.strerror}") from error
    counts = (len(truth[part]) for part in ("accounts", "cheats", "people"))
    return SiteSummary(tables_path, truth_path, plan.tables, *counts)


def _write_records(
    records: Iterator[Record], path: Path, progress: Callable[[int], object] | None
) -> None:
    encoder = msgspec.json.Encoder()
    # With no time in its header, the same records make the same file.
    with gzip.GzipFile(path, "wb", _COMPRESSION, mtime=0) as file:
        while batch := list(islice(records, _BATCH)):
            file.write(encoder.encode_lines(batch))
            if progress:
                progress(len(batch))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_foreign_files(tables_path: Path, truth_path: Path) -> None:
    """Raise `FairplayError` if either file exists and is not from an earlier simulation.

    A simulation's truth file holds the digest of the records beside it, which identifies both.
    """
    try:
        digest = msgspec.json.decode(truth_path.read_bytes())["simulated"]["sha256"]
    except (FileNotFoundError, ValueError, msgspec.DecodeError, LookupError, TypeError):
        digest = None
    if tables_path.exists() and _digest(tables_path) != digest:
        foreign = tables_path
    elif truth_path.exists() and digest is None:
        foreign = truth_path
    else:
        return
    raise FairplayError(
        f"{foreign} is not from an earlier simulation; "
        "choose another folder, or replace it with --force"
    )
