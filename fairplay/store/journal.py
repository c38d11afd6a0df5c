"""The journal records revocations and erasures outside the database, for a restore to repeat.

Each home has one journal, a file with one JSON object on each line. The database lists the
journals of all the homes that use it, so every backup says where its own later changes are.
"""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec
from sqlalchemy import Connection, Engine, delete, insert, select

from fairplay.store.database import home_of, reading, writing
from fairplay.store.private_files import open_private
from fairplay.store.schema import journals

JOURNAL_FILE = "journal.jsonl"


class _Entry(msgspec.Struct, frozen=True, tag=True):
    """An entry is one line of a journal. Its class name is stored."""


class JournalBegan(_Entry, frozen=True):
    """This first line tells a journal from a later one that was made at the same path."""

    id: str


class OtherJournal(_Entry, frozen=True):
    """Another home began to use the database, or a restored copy, and records its own changes."""

    id: str
    path: str


class BackupMade(_Entry, frozen=True):
    digest: str  # The SHA-256 of the backup's file.


class BackupRestored(_Entry, frozen=True):
    ids_above: int


class TokensRevoked(_Entry, frozen=True):
    ids: list[int]


class UserChanged(_Entry, frozen=True):
    """A user got these values in `USER_COLUMNS`, or was removed if the role is None.

    ``audit_id`` is the id of the change in the audit log.
    """

    audit_id: int
    name: str
    role: str | None
    password_hash: str | None
    disabled: bool = False
    issuer: str | None = None
    subject: str | None = None
    totp_secret: str | None = None
    recovery_digests: list[str] | None = None


# These columns of `users` decide who may sign in, so a restore must bring them up to date.
USER_COLUMNS = UserChanged.__struct_fields__[2:]


class ErasureMade(_Entry, frozen=True):
    """An operator erased the addresses and devices at the tables that ended before a time.

    The erasure covers one ``account``, or every account if that field is None.
    """

    account: str | None
    ended_before: datetime
    erased_at: datetime
    sanctioned_since: datetime | None


class AddressesExpired(_Entry, frozen=True):
    ended_before: datetime
    sanctioned_since: datetime | None


JournalEntry: TypeAlias = (
    JournalBegan
    | OtherJournal
    | BackupMade
    | BackupRestored
    | TokensRevoked
    | UserChanged
    | ErasureMade
    | AddressesExpired
)


class JournalContents(NamedTuple):
    """``missing`` has the paths of the journals that are lost or damaged."""

    entries: list[JournalEntry]
    found: list[Path]
    missing: list[Path]

    @property
    def is_complete(self) -> bool:
        return bool(self.found) and not self.missing


def record(tx: Connection, entry: JournalEntry) -> None:
    """Write an entry to disk before the write transaction that makes its change commits."""
    _append(register_journal(tx).path, entry)


def record_backup(db: Engine, digest: str) -> None:
    """Note a backup in the home's journal, if there is one. The database is not touched."""
    path = _path_of(db)
    if _id_of(path):
        with suppress(OSError):  # Without the note, a restore is only more cautious.
            _append(str(path), BackupMade(digest))


def ensure_journal(db: Engine) -> None:
    """Make sure that the home has a journal and that the database lists it."""
    path = _path_of(db)
    with reading(db) as tx:
        listed = listed_journals(tx)
    if OtherJournal(_id_of(path) or "", str(path)) not in listed:
        with writing(db) as tx:
            register_journal(tx)


def register_journal(tx: Connection) -> OtherJournal:
    """Do the work of `ensure_journal` in a write transaction, and return the home's journal."""
    path = _path_of(tx.engine)
    if (id := _id_of(path)) is None:
        id = secrets.token_hex(16)
        _append(str(path), JournalBegan(id), mode="wb")
    own, listed = OtherJournal(id, str(path)), listed_journals(tx)
    if own not in listed:
        # Earlier backups do not list this journal, so the journals that they list must lead here.
        for other in listed:
            if _id_of(Path(other.path)) == other.id:
                link_journal(Path(other.path), own)
        tx.execute(delete(journals).where(journals.c.id == id))  # The home may have moved.
        tx.execute(insert(journals).values(id=id, path=own.path))
    return own


def link_journal(path: Path, other: OtherJournal) -> None:
    """Tell the journal at ``path`` that later changes may be in another one."""
    if str(path) != other.path:
        with suppress(OSError):  # The home may be another user's, or on a read-only disk.
            _append(str(path), other)


def listed_journals(tx: Connection) -> list[OtherJournal]:
    return [OtherJournal(*row) for row in tx.execute(select(journals))]


def read_journals(listed: list[OtherJournal], home: Path, backup_digest: str) -> JournalContents:
    """Read the journals that a backup lists, and all the journals that those lead to.

    Each is looked for at its recorded path, and in ``home``, to which it may have been copied.
    """
    contents = JournalContents([], [], [])
    pending, seen = list(listed), set[OtherJournal]()
    while pending:
        journal = pending.pop()
        if journal in seen:
            continue
        seen.add(journal)
        places = dict.fromkeys((Path(journal.path), home / JOURNAL_FILE))
        copies = [path for path in places if _id_of(path) == journal.id]
        if not copies:
            contents.missing.append(Path(journal.path))
        for path in copies:
            lines = list(_read(path))
            entries = _relevant_to(BackupMade(backup_digest), filter(None, lines))
            contents.entries.extend(entries)
            contents.found.append(path)
            if None in lines:
                contents.missing.append(path)
            pending += [entry for entry in entries if isinstance(entry, OtherJournal)]
    return contents


def _relevant_to(backup: BackupMade, entries: Iterable[JournalEntry]) -> list[JournalEntry]:
    """Return the entries that matter when this backup is restored.

    If the journal notes the backup, the `OtherJournal` and `AddressesExpired` entries before that
    note are dropped. A home that was linked earlier is either listed in the backup or held a trial
    restore. An earlier expiry is in the backup already, and its cutoff may have come from a wrong
    clock.
    """
    kept: list[JournalEntry] = []
    is_after_backup = False
    for entry in entries:
        if entry == backup and not is_after_backup:
            is_after_backup = True
            kept = [each for each in kept if not isinstance(each, OtherJournal | AddressesExpired)]
        kept.append(entry)
    return kept


def _path_of(db: Engine) -> Path:
    return home_of(db) / JOURNAL_FILE


def _id_of(path: Path) -> str | None:
    """Return a journal's id, or None if the file is missing or does not begin as a journal."""
    with suppress(OSError, msgspec.DecodeError), path.open("rb") as file:
        return msgspec.json.decode(file.readline(), type=JournalBegan).id
    return None


def _read(path: Path) -> Iterator[JournalEntry | None]:
    """Yield each entry, and None for each damaged line."""
    decoder: msgspec.json.Decoder[JournalEntry] = msgspec.json.Decoder(JournalEntry)
    for line in path.read_bytes().splitlines():
        try:
            yield decoder.decode(line)
        except (msgspec.DecodeError, UnicodeError):
            yield None


def _append(path: str, entry: JournalEntry, mode: str = "ab") -> None:
    with open(path, mode, opener=open_private) as file:
        file.write(msgspec.json.encode(entry) + b"\n")
        file.flush()
        os.fsync(file.fileno())
