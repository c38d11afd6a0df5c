"""This module finds the gifts of chips that a report is about, and the harm of each."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fairplay.core.messages.catalog import Message
from fairplay.core.settings import RatingSettings
from fairplay.rating.single_table import changes_among_equals
from fairplay.records.record import TableRecord
from fairplay.replay.gifts import Gift, describe_gift, gifts_of
from fairplay.store.tables import read_fallback_reason
from fairplay.store.workspace import Workspace


class ReportedGift(NamedTuple):
    giver: str
    receiver: str
    moves: list[int]
    note: Message
    harm: float  # In rating points.
    harm_chips: float  # This is 0 except at a cash table.


def read_reported_gifts(
    workspace: Workspace, record: TableRecord, accounts: Collection[str], move: int | None
) -> list[ReportedGift]:
    """Return the table's gifts from or to these accounts.

    If ``move`` is given, return only the gift that includes that move.
    """
    if read_fallback_reason(workspace.db, record.table_id):
        return []
    seated = [seat.account for seat in record.seats]
    return [
        ReportedGift(
            giver=seated[gift.giver],
            receiver=seated[gift.receiver],
            moves=gift.moves,
            note=describe_gift(gift, seated),
            harm=_rating_moved(gift, workspace.settings.rating) if record.rated else 0.0,
            harm_chips=float(gift.chips) if record.cash else 0.0,
        )
        for gift in gifts_of(record)
        if move is None or move in gift.moves
        if seated[gift.giver] in accounts or seated[gift.receiver] in accounts
    ]


def _rating_moved(gift: Gift, settings: RatingSettings) -> float:
    """Return the rating that the gift won its receiver, or that it cost outsiders if that is more.

    The ratings before the table cancel out of this difference, so no scan is needed. Every seat is
    taken to have the K of an established player.
    """
    given, plain = (
        changes_among_equals(x, settings) for x in (gift.places_with, gift.places_without)
    )
    points = given - plain
    outsiders = np.delete(points, [gift.giver, gift.receiver])
    return float(max(points[gift.receiver], -outsiders[outsiders < 0].sum(), 0))
