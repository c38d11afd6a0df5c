"""Ratings as the last scan and the verdicts since have left them, and how they came about."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.pipeline.frames.columns import NUMBER, TEXT, TIME, WHOLE, frame_of, read_frame
from fairplay.pipeline.frames.filters import Choice, one_of
from fairplay.rating.elo import Ratings, fold
from fairplay.store.cache.ledgers import read_ledger
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.schema import ratings, site

_RATINGS = {"game": TEXT, "account": TEXT, "rating": NUMBER, "tables": WHOLE}
_LINES = (
    {"game": TEXT, "account": TEXT, "ended_at": TIME, "kind": TEXT, "table_id": TEXT}
    | {"rank": WHOLE}
    | dict.fromkeys(("before", "change", "rating", "annulled"), NUMBER)
)
_KINDS = pd.Index(["table", "reset", "annulment", "reversal"])


def read_ratings(tx: Connection, choice: Choice) -> pd.DataFrame:
    query = select(*(ratings.c[name] for name in _RATINGS), ratings.c.position).where(
        ratings.c.scan == select(site.c.published_scan).scalar_subquery(),
        *one_of(tx, ratings.c.game, choice.games),
        *one_of(tx, ratings.c.account, choice.accounts),
    )
    return read_frame(tx, query, _RATINGS | {"position": WHOLE}, "position")[list(_RATINGS)]


def folded_under(tx: Connection, home: Path, basis: ScanInputs) -> Ratings:
    """A rating depends on every table before it, so all are folded. That is only arrays."""
    return fold(read_ledger(tx, home, basis), basis.rating, read_adjustments(tx))


def read_history(
    tx: Connection, home: Path, basis: ScanInputs | None, choice: Choice
) -> pd.DataFrame:
    empty = frame_of([], _LINES).astype({"rank": "Int64"})
    if basis is None:
        return empty
    folded = folded_under(tx, home, basis)
    ledger, lines = folded.ledger, _lines(folded)
    player, table = lines["player"].to_numpy(), lines["table"].to_numpy()
    keep = np.ones(len(lines), np.bool_)
    if choice.games is not None:
        keep &= ledger.games.isin(choice.games)[player]
    if choice.accounts is not None:
        keep &= ledger.accounts.isin(choice.accounts)[player]
    if choice.table_ids is not None:
        keep &= np.isin(table, np.flatnonzero(ledger.table_ids.isin(choice.table_ids)))
    if choice.hidden_tables:
        keep &= ~np.isin(table, np.flatnonzero(ledger.table_ids.isin(choice.hidden_tables)))
    if choice.since is not None:
        keep &= lines["at"].to_numpy() >= choice.since
    if choice.until is not None:
        keep &= lines["at"].to_numpy() < choice.until
    lines, player, table = lines[keep].reset_index(drop=True), player[keep], table[keep]
    named = lines.assign(
        game=ledger.games.take(player),
        account=ledger.accounts.take(player),
        ended_at=pd.to_datetime(lines["at"], unit="us", utc=True),
        kind=_KINDS[lines["kind"]],
        table_id=pd.Series(ledger.table_ids.take(table)).where(table >= 0),
        rank=lines["rank"].where(table >= 0),
        rating=lines["before"] + lines["change"],
    )
    return named[empty.columns].astype(empty.dtypes.to_dict())


def _lines(folded: Ratings) -> pd.DataFrame:
    """As numbers, in the order in which they count. The ``table`` of a decision's line is -1."""
    ledger, steps = folded.ledger, folded.steps
    table = np.repeat(np.arange(len(ledger.table_ids)), np.diff(ledger.first_seat))
    of_seats_and_steps: dict[str, tuple[Any, Any]] = {
        "player": (ledger.player, [each.player for each in steps]),
        "table": (table, -1),
        "kind": (np.zeros(len(table), np.int8), [_KINDS.get_loc(s.cause.kind) for s in steps]),
        "at": (ledger.ended_at[table], [each.cause.at for each in steps]),
        "rank": (ledger.rank, 0),
        "before": (folded.before, [each.before for each in steps]),
        "change": (folded.change, [each.rating - each.before for each in steps]),
        "annulled": (folded.earned - folded.change, 0),
    }
    places = ledger.first_seat[[each.table for each in steps]]
    return pd.DataFrame(
        {name: np.insert(own, places, more) for name, (own, more) in of_seats_and_steps.items()}
    )
