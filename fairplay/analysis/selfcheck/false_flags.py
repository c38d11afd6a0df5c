"""This module counts false flags, by running the scan's tests on data that cannot hold cheating."""

import numpy as np
import pandas as pd
from scipy.special import expit, xlogy

from fairplay.analysis.selfcheck.alterations import Redraw, Sittings
from fairplay.analysis.selfcheck.trials import Trial, Trials
from fairplay.detection import priors
from fairplay.detection.collusion.sides import Request, nearest
from fairplay.detection.null_model.baseline import Side
from fairplay.detection.null_model.logits import FOLDS, RAISES
from fairplay.detection.null_model.store import unpack
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Ints, evenly

# A sample of this many tables has enough hidden cards to redraw from, and gives a steady measure of
# the model's fit.
_SAMPLE_TABLES = 1500
_BINS = 10  # Calibration is measured within this many equal ranges of the predicted chance.


def redrawn_cards(trials: Trials) -> list[bool]:
    """Return whether each unflagged pair would be queued if the hidden cards were drawn again."""
    runner, pairs = trials.runner, trials.unflagged.tolist()
    rows, counts = runner.fitted.play.store.fetch(_sample(runner))
    decisions = unpack(rows, counts, runner.fitted.play.network.knots).decisions
    redraw = Redraw.from_donors(Sittings(rows, decisions.table, decisions.main_rival))

    def trial(pair: int) -> Trial:
        players = trials.meetings.players(pair)
        return Trial(pair, [(trials.sides.of(Request(p, (pair,))), redraw) for p in players])

    return [each.queued for each in trials.run(map(trial, pairs), pairs, "drawing other cards")]


def stand_ins(trials: Trials) -> list[bool]:
    """Return, for each unflagged pair, whether it is queued when strangers take the partner's
    place.

    Each player is tested at as many tables as the pair shared, in the same period, with another
    stranger at each. Pairs that have met too few strangers are left out.
    """
    runner, meetings, site = trials.runner, trials.meetings, trials.runner.site
    known = meetings.regular | meetings.acquainted | meetings.devoted
    known |= np.isin(meetings.a, trials.suspects) | np.isin(meetings.b, trials.suspects)
    by_chance, stranger = ~known[meetings.pair], np.full(len(site.player), -1)
    for own, other in (meetings.row_a, meetings.row_b), (meetings.row_b, meetings.row_a):
        stranger[own[by_chance]] = other[by_chance]

    def seats(player: int, pair: int) -> tuple[Ints, Ints]:
        """Return the player's seats at the tables chosen for stand-ins, and at all the others.

        The pair's shared tables are in neither group. At most half of the rest are chosen.
        """
        shared, rest = trials.sides.seats(Request(player, (pair,)))[0], runner.sittings(player)
        rest = np.setdiff1d(rest, shared, assume_unique=True)
        chosen = nearest(rest[stranger[rest] >= 0], shared, min(len(shared), len(rest) // 2))
        return chosen, np.setdiff1d(rest, chosen, assume_unique=True)

    def side(player: int, pair: int) -> Side:
        own, rest = seats(player, pair)
        rest = nearest(rest, own, int(np.clip(len(own), *priors.ELSEWHERE_TABLES)))
        partner = site.seat_number(stranger[own])
        return Side(runner.places[own], partner, runner.places[rest], own.searchsorted(rest))

    unflagged = trials.unflagged.tolist()
    pairs = [i for i in unflagged if all(len(seats(p, i)[0]) > 1 for p in meetings.players(i))]
    made = (Trial(i, [(side(p, i), None) for p in meetings.players(i)]) for i in pairs)
    return [each.queued for each in trials.run(made, pairs, "trying stand-ins")]


def model_fit(runner: Runner) -> tuple[float, float]:
    """Return two measures of how well the network predicts folds and raises.

    The first is the share by which its log-loss is lower than that of the site's overall rates. The
    second is its calibration error: the mean gap between predicted and observed frequencies.
    """
    design = runner.fitted.play.at(_sample(runner)).design
    logit, row = np.nonzero(design.answers[[FOLDS, RAISES]])
    chance = expit(design.logits[logit, row].astype(float)).clip(priors.RAREST, 1 - priors.RAREST)
    seen = pd.DataFrame({"logit": logit, "yes": design.answers[logit, row] > 0, "chance": chance})
    bare = seen.groupby("logit")["yes"].transform("mean")
    loss, bare_loss = (
        -(xlogy(seen["yes"], each) + xlogy(~seen["yes"], 1 - each)).sum() for each in (chance, bare)
    )
    gaps = (seen["yes"] - chance).groupby([logit, (chance * _BINS).astype(int)]).sum()
    return float(1 - loss / max(bare_loss, 1)), float(gaps.abs().sum() / len(seen))


def _sample(runner: Runner) -> Ints:
    """Sample tables at regular intervals, and return where their seats' decisions are stored."""
    site = runner.site
    return runner.places[site.seats_at(evenly(site.with_moves, _SAMPLE_TABLES))]
