"""Every decision of some tables, with the model's view of it, arranged by player."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from fairplay._detect.habits import habit_design
from fairplay._detect.logistic import Design
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.seotda_game import read_spots
from fairplay._detect.site import Site
from fairplay._detect.spots import Spots
from fairplay._records.moves import Moves

_RECENT_PLAYERS = 16


class Play:
    """The order is player, table, move: it never depends on how the tables were batched."""

    def __init__(self, site: Site, model: OrdinaryPlay, batches: Iterable[Moves]) -> None:
        parts, logits = [], []
        for moves in batches:
            spots, inputs = read_spots(moves, site.tables_of(moves))
            parts.append(spots)
            # Half precision also drops the last bits, which vary with a row's place in a batch.
            logits.append(model.logits(inputs).astype(np.float16))
        spots = Spots.joined(parts)
        player = site.player[site.first_seat[spots.table] + spots.seat]
        order = np.argsort(player * len(site.tables) + spots.table, kind="stable")
        self.spots = spots.take(order)
        self.player = player[order]
        self._logits = np.concatenate(logits)[order]
        self._starts = np.searchsorted(self.player, np.arange(len(site.accounts) + 1))
        self._knots = model.knots
        self.of = lru_cache(_RECENT_PLAYERS)(self._of)

    def rows(self, player: int) -> slice:
        return slice(self._starts[player], self._starts[player + 1])

    def _of(self, player: int) -> tuple[Spots, Design]:
        spots = self.spots.take(self.rows(player))
        logits = np.ascontiguousarray(self._logits[self.rows(player)].T, np.float32)
        return spots, habit_design(spots, logits, self._knots)
