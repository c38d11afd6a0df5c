"""This module builds the frames of the current ratings, and of the changes that led to them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.pipeline.frames.columns import NUMBER, TEXT, TIME, WHOLE, frame_of, read_frame
from fairplay.pipeline.frames.filters import CheckedFilters, one_of
from fairplay.rating.elo import Ratings, rate_ledger
from fairplay.store.cache.ledgers import read_ledger
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.schema import ratings, site

_RATINGS = {"game": TEXT, "account": TEXT, "rating": NUMBER, "tables": WHOLE}
_LINES = {
    "game": TEXT,
    "account": TEXT,
    "ended_at": TIME,
    "kind": TEXT,
    "table_id": TEXT,
    "rank": WHOLE,
    "before": NUMBER,
    "change": NUMBER,
    "rating": NUMBER,
}
_KINDS = pd.Index(["table", "reset", "annulment", "reversal"])


def read_ratings(tx: Connection, checked: CheckedFilters) -> pd.DataFrame:
    query = select(*(ratings.c[name] for name in _RATINGS), ratings.c.position).where(
        ratings.c.scan == select(site.c.published_scan).scalar_subquery(),
        *one_of(tx, ratings.c.game, checked.games),
        *one_of(tx, ratings.c.account, checked.accounts),
    )
    return read_frame(tx, query, _RATINGS | {"position": WHOLE}, "position")[list(_RATINGS)]


def folded_under(tx: Connection, home: Path, inputs: ScanInputs) -> Ratings:
    """Compute the ratings of a scan's tables under the decisions that stand now.

    Every table is rated, because a rating depends on all the tables before it.
    """
    return rate_ledger(read_ledger(tx, home, inputs), inputs.rating, read_adjustments(tx))


def read_history(
    tx: Connection, home: Path, inputs: ScanInputs | None, checked: CheckedFilters
) -> pd.DataFrame:
    empty = frame_of([], _LINES).astype({"rank": "Int64"})
    if inputs is None:
        return empty
    folded = folded_under(tx, home, inputs)
    ledger, lines = folded.ledger, _lines(folded)
    player, table = lines["player"].to_numpy(), lines["table"].to_numpy()
    keep = np.ones(len(lines), np.bool_)
    if checked.games is not None:
        keep &= ledger.games.isin(checked.games)[player]
    if checked.accounts is not None:
        keep &= ledger.accounts.isin(checked.accounts)[player]
    if checked.table_ids is not None:
        keep &= np.isin(table, np.flatnonzero(ledger.table_ids.isin(checked.table_ids)))
    if checked.hidden_tables:
        keep &= ~np.isin(table, np.flatnonzero(ledger.table_ids.isin(checked.hidden_tables)))
    if checked.since is not None:
        keep &= lines["at"].to_numpy() >= checked.since
    if checked.until is not None:
        keep &= lines["at"].to_numpy() < checked.until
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
    """Return every change of rating as a row of numbers, in the order in which they apply.

    ``table`` is -1 for a change that a decision made.
    """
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
    }
    places = ledger.first_seat[[each.table for each in steps]]
    return pd.DataFrame(
        {name: np.insert(own, places, more) for name, (own, more) in of_seats_and_steps.items()}
    )
