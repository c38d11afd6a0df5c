"""This module brings ratings and annulments up to date after tables were voided or reinstated.

An annulment repays what its tables cost. Once such a table is void it costs nothing, so the
repayment is taken back; otherwise the victims would be repaid twice.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from fairplay.moderation.cases.decided import (
    ANNULLED,
    Decision,
    decisions_listing,
    standing_decisions,
)
from fairplay.moderation.decisions import feed
from fairplay.moderation.decisions.adjustments import (
    adjustments_of,
    next_decision_time,
    read_adjustments,
    read_lines,
    standing_lines,
    write_lines,
)
from fairplay.moderation.decisions.current_ratings import ratings_version
from fairplay.moderation.decisions.rating_lines import annulling_lines
from fairplay.moderation.decisions.rerating import Rater, Rerater, rating_rows
from fairplay.rating.elo import DatedLine
from fairplay.store.database import reading
from fairplay.store.scans import RatingRow, replace_ratings
from fairplay.store.voids import ever_voided_among, void_among
from fairplay.store.workspace import Workspace

_ROUNDING_ERROR = 1e-9  # A correction of fewer rating points is not written.


class PreparedVoid(NamedTuple):
    """The ratings after a void, worked out before the write lock was taken."""

    version: object  # The `ratings_version` from which they were worked out.
    scan: int
    rows: list[RatingRow] | None  # This is None if the published ratings stay.


def prepare_void(workspace: Workspace, table_ids: Collection[str]) -> PreparedVoid | None:
    """Rate the site without these tables, so that other writers need not wait for that.

    Return None if one of them is annulled, since the ratings then depend on the corrections.
    """
    with reading(workspace.db) as tx:
        changed = set(table_ids) - void_among(tx, table_ids)
        if not changed or any(not x.reversed for x in decisions_listing(tx, changed, ANNULLED)):
            return None
        rerater, rows = Rerater(workspace), None
        inputs, ledger = rerater.scan_inputs(tx), rerater.rater(tx).ledger
        if inputs.scan and (ledger.table_ids.isin(changed).any() or ever_voided_among(tx, changed)):
            rate = Rater(ledger.without(changed).without_idle_players(), inputs.rating)
            rows = list(rating_rows(rate(read_adjustments(tx))))
        return PreparedVoid(ratings_version(tx), inputs.scan, rows)


@contextmanager
def updating_ratings(
    tx: Connection,
    workspace: Workspace,
    table_ids: Collection[str],
    now: datetime,
    prepared: PreparedVoid | None,
) -> Iterator[None]:
    """Wrap the block that voids or reinstates these tables.

    After the block, their annulments are corrected and the published ratings are replaced. The
    ``prepared`` ratings are used unless a scan, a decision or another void has come in between.
    """
    if prepared and prepared.version == ratings_version(tx):
        yield
        if prepared.rows is not None:
            replace_ratings(tx, prepared.scan, prepared.rows)
        return
    rerater, standing, changed = Rerater(workspace), standing_decisions(tx), set(table_ids)
    # Most voids are first voids of tables that no scan has rated, and those need no rating pass.
    is_first_void = not ever_voided_among(tx, changed)
    rated_before = len(rerater.rater(tx).ledger.table_ids) if is_first_void else None
    yield
    affected = [each for each in standing if not changed.isdisjoint(each.terms.annulled)]
    for decision in affected:
        rate, written = rerater.rater(tx, decision.terms.annulled), read_lines(tx)
        at = rate.today(next_decision_time(adjustments_of(standing, written), now))
        lines = [
            *annulling_lines(rate, decision, standing, written, at),
            *_withdrawals(rate, decision, standing, written, at),
        ]
        write_lines(tx, lines)
        actions = (feed.plan_adjustment(x.account, "corrected", x.game, x.delta) for x in lines)
        feed.send(tx, decision.case_id, actions, now)
    scan, rate = rerater.scan_inputs(tx).scan, rerater.rater(tx)
    if scan and (affected or len(rate.ledger.table_ids) != rated_before):
        replace_ratings(tx, scan, rating_rows(rate(read_adjustments(tx))))


def _withdrawals(
    rate: Rater,
    decision: Decision,
    standing: Sequence[Decision],
    written: Sequence[DatedLine],
    at: int,
) -> Iterator[DatedLine]:
    """Yield rating changes that undo the annulment for players whose annulled tables are all
    void."""
    own = {line for line in standing_lines(standing, written) if line.decision_id == decision.id}
    deltas: dict[tuple[str, str], list[float]] = defaultdict(list)
    for line in own:
        deltas[line.game, line.account].append(line.delta)
    current = rate(adjustments_of(standing, written)).rating
    undone = rate(adjustments_of(standing, [line for line in written if line not in own])).rating
    still_seated, paid = rate.ledger.players_at(decision.terms.annulled), sorted(deltas)
    for (game, account), player in zip(paid, rate.ledger.numbers(paid), strict=True):
        if player in still_seated:
            continue
        # A player without any table has no rating now, but its lines would count if it played.
        has_tables = player >= 0
        delta = (
            undone[player] - current[player] if has_tables else -math.fsum(deltas[game, account])
        )
        if abs(delta) > _ROUNDING_ERROR:
            yield DatedLine(
                at, "annulment", game, account, float(delta), decision.case_id, decision.id
            )
