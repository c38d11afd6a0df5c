"""Learning what is ordinary from the site's own tables, with no labels."""

from dataclasses import replace

import numpy as np

from fairplay._detect.conduct import OFFSETS, Conduct, default_manner
from fairplay._detect.examiner import Examiner, Norms
from fairplay._detect.habits import HABITS, learn_population
from fairplay._detect.model import OrdinaryPlay, fit_ordinary_play
from fairplay._detect.play import Play
from fairplay._detect.priors import TEST_PRIOR
from fairplay._detect.quits import learn_quitting
from fairplay._detect.seotda_game import read_spots
from fairplay._detect.site import Meetings, MovesLoader, Site, evenly
from fairplay._detect.spots import Ints, Spots
from fairplay._detect.spread import Likelihoods, Mixture, learn_mixture
from fairplay._detect.swaps import log_sum

MIN_DECISIONS = 3000
_TRAINING_TABLES = 8000
# A larger site learns from its oldest tables, in steps of this much growth. So the model is a
# function of the data alone, and yet most nights find it already fitted.
_GROWTH = 1.25
_STRANGERS_NEEDED = 0.25  # Of the tables. A small club is all acquaintances, and learns from all.
_SAMPLE_PLAYERS, _SAMPLE_PAIRS = 800, 200
_DEFAULT_PAIRS = 6  # The default manner counts as this many pairs.
_SUSPECT_NATS = 2.0


def _among_strangers(meetings: Meetings) -> Ints:
    """Whoever cheats must keep meeting, so the tables among strangers are nearly all honest."""
    strangers = np.setdiff1d(meetings.tables, meetings.among_acquaintances())
    return (
        strangers if len(strangers) >= _STRANGERS_NEEDED * len(meetings.tables) else meetings.tables
    )


def training_tables(site: Site) -> Ints:
    """The rows of `Site.tables` that the model is learned from."""
    tables = site.with_moves
    if len(tables) > _TRAINING_TABLES:
        steps = int(np.log(len(tables) / _TRAINING_TABLES) / np.log(_GROWTH))
        tables = tables[: int(_TRAINING_TABLES * _GROWTH**steps)]
    return evenly(_among_strangers(Meetings(site, tables)), _TRAINING_TABLES)


def learn_ordinary_play(site: Site, tables: Ints, load: MovesLoader) -> OrdinaryPlay | None:
    """Fit the model, or return None where these tables hold too few decisions."""
    parts = [read_spots(moves, site.tables_of(moves)) for moves in load(site.tables.iloc[tables])]
    if sum(len(spots) for spots, _ in parts) < MIN_DECISIONS:
        return None
    spots = Spots.joined([spots for spots, _ in parts])
    order = np.argsort(spots.table, kind="stable")
    inputs = np.concatenate([inputs for _, inputs in parts])
    return fit_ordinary_play(spots.take(order), inputs[order])


def learn_norms(site: Site, meetings: Meetings, play: Play) -> Norms:
    ordinary = np.zeros(len(site.tables), np.bool_)
    ordinary[_among_strangers(meetings)] = True
    rows = ordinary[play.spots.table]
    histories = map(play.of, evenly(np.unique(play.player[rows]), _SAMPLE_PLAYERS).tolist())
    norms = Norms(
        population=learn_population([design.take(ordinary[s.table]) for s, design in histories]),
        strangers=default_manner(friendly_share=0.1),
        acquaintances=default_manner(friendly_share=0.6),
        quitting=learn_quitting(play.spots.take(rows), play.player[rows]),
    )
    examiner = Examiner(site, meetings, play, norms, without=("unlisted", "hidden_cards"))
    strangers = np.flatnonzero(~meetings.acquainted & (meetings.met >= 3))
    return replace(
        norms,
        strangers=_learn_manner(examiner, strangers, norms.strangers),
        acquaintances=_learn_manner(
            examiner, np.flatnonzero(meetings.acquainted), norms.acquaintances
        ),
    )


def _learn_manner(examiner: Examiner, pairs: Ints, default: Mixture) -> Mixture:
    """How play in company strays from habit. Suspects must not teach the site what is innocent."""
    conducts: list[Conduct] = []
    for pair in evenly(pairs, _SAMPLE_PAIRS).tolist():
        examination = examiner.examine(pair)
        if log_sum(examination.support + np.log(TEST_PRIOR)) < _SUSPECT_NATS:
            conducts += examination.conducts
    if not conducts:
        return default
    extra = OFFSETS - HABITS
    seen = Likelihoods.between([c.prior for c in conducts], [c.innocent for c in conducts]).less(
        np.array([np.pad(c.habit.mean, (0, extra)) for c in conducts]),
        np.array([np.pad(c.habit.covariance, (0, extra)) for c in conducts]),
    )
    return learn_mixture(seen, default, _DEFAULT_PAIRS)
