"""This module gives the current ratings with each seat's change, and remembers them.

Pages that show a rating's history need a pass over the whole ledger. Its result changes only with a
scan, a void or a decision, so a process keeps the latest one.
"""

import threading
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, func, select

from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.moderation.decisions.rerating import Rerater
from fairplay.rating.elo import Ratings, rate_ledger
from fairplay.store.cache.rating_passes import run_cached_loop
from fairplay.store.case_schema import decisions, lifted_sanctions, rating_lines, reversals
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.schema import voids
from fairplay.store.workspace import Workspace

# Rows of these tables are only added. The times are included because a restore can undo rows, and
# because the repair of a wrong clock moves the latest times.
_CHANGES = select(
    *(
        select(aggregate).scalar_subquery()
        for aggregate in (
            func.max(voids.c.id),
            func.max(voids.c.at),
            func.max(decisions.c.id),
            func.max(decisions.c.at),
            func.max(rating_lines.c.id),
            func.max(rating_lines.c.at),
            func.count(reversals.c.decision_id),
            func.count(lifted_sanctions.c.decision_id),
        )
    )
)

_latest: dict[tuple[Path, object], Ratings] = {}
_RATING = threading.Lock()  # Simultaneous requests wait for one pass, and do not each make one.


def ratings_version(tx: Connection) -> object:
    """Return a value that changes whenever a scan, a void or a decision may change a rating."""
    return published_inputs(tx), *tx.execute(_CHANGES).one()


def read_current_ratings(tx: Connection, workspace: Workspace) -> Ratings:
    """Rate the last scan's tables under every decision so far. Do not change the result."""
    key = workspace.home, ratings_version(tx)
    with _RATING:
        if key not in _latest:
            _latest.clear()
            rerater, loop = Rerater(workspace), partial(run_cached_loop, workspace.home)
            ledger, settings = rerater.rater(tx).ledger, rerater.scan_inputs(tx).rating
            _latest[key] = rate_ledger(ledger, settings, read_adjustments(tx), loop=loop)
        return _latest[key]
