"""This module copies a scanned home, and fills the copy with made-up cases, labels and decisions.

The rows are inserted directly, because making thousands of them through the API takes minutes.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from random import Random

import msgspec
from sqlalchemy import Connection, Table, func, insert, select

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access import sign_ins, staff, tokens, users
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.cases.decided import Terms
from fairplay.store import case_schema as schema
from fairplay.store.database import reading, writing
from fairplay.store.schema import seats
from fairplay.store.workspace import Workspace, open_workspace

BACKLOG = 5000  # The number of open cases, and also that of labels.
OPEN_PER_DECIDED = 5  # One decided case is added for this many open ones.
LABELS = ("watched", "trusted", "separated", "house")


@dataclass(frozen=True)
class Credentials:
    """What a client sends to the API, and to the console."""

    token: str
    sign_in: str


@contextmanager
def copy_of(home: Path, copy: Path) -> Iterator[Workspace]:
    """Open a copy of a home that uses SQLite. The original is not changed.

    Cache files are never rewritten in place, so the copy has hard links to them.
    """
    copy.mkdir(mode=0o700)
    original = f"{home.absolute().as_uri()}/fairplay.db?mode=ro"
    with (
        closing(sqlite3.connect(original, uri=True)) as old,
        closing(sqlite3.connect(copy / "fairplay.db")) as new,
    ):
        old.backup(new)
        new.execute("DELETE FROM journals")  # The copy must not write to the original's journal.
        new.commit()
    shutil.copytree(home / "cache", copy / "cache", copy_function=os.link)
    with open_workspace(Environment(copy, None, Settings())) as workspace:
        yield workspace


def add_admin(workspace: Workspace, name: str, plays_as: str | None = None) -> Credentials:
    """Add an admin who has a token and is signed in to the console."""
    db, now, password = workspace.db, datetime.now(UTC), users.new_password()
    users.add_user(db, name, Role.ADMIN, password, by=OPERATOR, now=now)
    if plays_as:
        staff.link_account(db, name, plays_as, by=OPERATOR, now=now)
    token = tokens.create_token(db, name, Role.ADMIN, by=OPERATOR, now=now)
    return Credentials(token, sign_ins.sign_in(db, name, password, "benchmark", now))


def every_account(workspace: Workspace) -> list[str]:
    with reading(workspace.db) as tx:
        return list(tx.scalars(select(seats.c.account).distinct().order_by(seats.c.account)))


def add_backlog(workspace: Workspace, accounts: Sequence[str], count: int = BACKLOG) -> None:
    """Add ``count`` open cases, labels and pairs of different people, and some dismissed cases.

    Each is about two of the ``accounts``. A case has the evidence of one of the site's own cases,
    so that its row has a real size.
    """
    random, at = Random(0), datetime.now(UTC) - timedelta(days=30)
    pairs = [sorted(random.sample(accounts, 2)) for _ in range(count + count // OPEN_PER_DECIDED)]
    with writing(workspace.db) as tx:
        _add_cases(tx, pairs, count, at)
        random.shuffle(pairs)
        _add_labels(tx, pairs[:count], at)
        random.shuffle(pairs)
        different = [{"one": a, "other": b, "different": True} for a, b in pairs[:count]]
        tx.execute(insert(schema.different_people), different)


def _add_cases(tx: Connection, pairs: list[list[str]], still_open: int, at: datetime) -> None:
    """Add a case on each pair, and dismiss all but the first ``still_open``."""
    models = tx.execute(select(schema.cases).limit(100)).mappings().all()
    state = tx.scalar(select(schema.case_versions.c.state).limit(1))
    cases = [
        {**model, "accounts": pair, "beneficiary": pair[0], "opened_at": at, "version": 1}
        | {"status": "open" if number < still_open else "decided"}
        | {"score": model["score"] * number / len(pairs)}
        for number, (pair, model) in enumerate(zip(pairs, cycle(models)))
    ]
    numbered = list(zip(_insert(tx, schema.cases, cases), pairs, strict=True))
    named = [{"case_id": case, "account": name} for case, pair in numbered for name in pair]
    tx.execute(insert(schema.case_accounts), named)
    versions = [{"case_id": case, "version": 1, "at": at, "state": state} for case, _ in numbered]
    tx.execute(insert(schema.case_versions), versions)
    history = [
        {"case_id": case, "at": at, "action": "opened", "details": {"accounts": pair}}
        for case, pair in numbered
    ]
    tx.execute(insert(schema.audit), history)
    made = {"at": at, "actor": "benchmark", "reason": "Made up.", "flags": []}
    dismissals = [
        made | {"case_id": case, "terms": _dismissal(pair)} for case, pair in numbered[still_open:]
    ]
    tx.execute(insert(schema.decisions), dismissals)


def _dismissal(suspects: list[str]) -> object:
    covered = [f"{suspects[0]}-{number}" for number in range(50)]
    terms = Terms(
        "dismiss", suspects, ["other"], {}, None, [], covered, [], [], {}, 1, {}, "", None
    )
    return msgspec.to_builtins(terms)


def _add_labels(tx: Connection, pairs: list[list[str]], at: datetime) -> None:
    made = {"at": at, "actor": "benchmark", "reason": "Made up."}
    rows = [made | {"label": name, "accounts": pair} for pair, name in zip(pairs, cycle(LABELS))]
    numbered = zip(_insert(tx, schema.labels, rows), pairs, strict=True)
    named = [{"label_id": label, "account": name} for label, pair in numbered for name in pair]
    tx.execute(insert(schema.label_accounts), named)


def _insert(tx: Connection, table: Table, rows: list[dict[str, object]]) -> Sequence[int]:
    """Insert rows under new ids, and return those ids."""
    last = tx.scalar(select(func.max(table.c.id))) or 0
    tx.execute(insert(table), [{k: v for k, v in row.items() if k != "id"} for row in rows])
    return tx.scalars(select(table.c.id).where(table.c.id > last).order_by(table.c.id)).all()
