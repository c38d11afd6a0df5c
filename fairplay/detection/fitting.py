"""This module fits the null model to the site's own tables. It uses no labels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairplay.detection import priors
from fairplay.detection.data.decisions import Decisions, Inputs
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.seotda_game import read_decisions
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.linkage.likeness import learn_sizes, profile, styles_of
from fairplay.detection.null_model.action_values import ValueModel, fit_value_model, without_stakes
from fairplay.detection.null_model.model import FittedModel, JudgedPlay, NullModel
from fairplay.detection.null_model.network import ChoiceNetwork, fit_network
from fairplay.detection.null_model.player_effects import EFFECTS, default_population
from fairplay.detection.null_model.quits import fit_quit_hazard
from fairplay.detection.null_model.store import MemoryStore, folds_by_sitting, pack
from fairplay.detection.runner import Mapper, Progress, Runner, in_chunks
from fairplay.detection.stats.arrays import Ints, evenly
from fairplay.detection.stats.logistic import Gaussian
from fairplay.detection.stats.populations import Likelihoods, fit_population
from fairplay.records.moves import Moves
from fairplay.replay.calling import CallModel, fit_call_model
from fairplay.replay.situations import Situations, read_situations

_MOVES_PER_SAMPLE = 7  # `Situations` take much memory, so only one move in this many is sampled.
# The fractional parts of this number's multiples spread evenly from 0 to 1, with no seed.
_GOLDEN = (5**0.5 - 1) / 2


def fit_in_memory(site: SiteArrays, decisions: Decisions, inputs: Inputs) -> Runner:
    """Fit everything that a scan fits, from all of a site's decisions at once and with no files."""
    tables = training_tables(site)
    in_training = np.isin(decisions.table, _sample(site, tables))
    network = fit_network(decisions.take(in_training), inputs.take(in_training))
    table, rows = pack(decisions, inputs, network)
    sitting = site.first_seat[table] + rows["seat"]
    counts = np.bincount(sitting, minlength=len(site.player))
    places = np.stack([np.cumsum(counts) - counts, counts], 1)
    play = JudgedPlay(MemoryStore(rows[np.argsort(sitting, kind="stable")]), network)
    null = fit_null_model(site, tables, play, places, map, lambda caption, share: None)
    return Runner(
        site, FittedModel(play, null), places, folds_by_sitting(rows, sitting, len(places))
    )


def training_tables(site: SiteArrays) -> Ints:
    """Return the tables to learn from, thinned so that no pair and no account has many of them.

    Moderators' decisions change nothing that is learned.
    """
    tables = site.training_pool
    if not len(tables):
        return tables
    meetings = Meetings(site, tables, apply_decisions=False)
    played = meetings.played
    regular = np.quantile(played[played > 0], 0.75)
    most = max(2 * regular, priors.TRAINING_SHARE_OF_AN_ACCOUNT * len(tables))
    # In a club every pair meets often, so the limit for a pair rises there.
    pair_most = max(priors.TRAINING_TABLES_OF_A_PAIR, np.quantile(np.append(meetings.met, 0), 0.75))
    # The excess is the factor by which a pair, or the busier of its players, is over its limit.
    busier = np.maximum(played[meetings.a], played[meetings.b])
    excess = np.maximum(meetings.met / pair_most, busier / most)
    # An account that plays mostly one rival is used only where there is too little else.
    reach = np.bincount(np.append(meetings.a, meetings.b), np.tile(meetings.met, 2))
    devoted = meetings.met > np.maximum(np.minimum(reach[meetings.a], reach[meetings.b]) / 2, 2)
    worst, last = np.zeros((2, len(site.tables)))
    np.maximum.at(worst, meetings.table, excess[meetings.pair])
    np.maximum.at(last, meetings.table, devoted[meetings.pair])
    turn = (np.arange(len(tables)) * _GOLDEN % 1) * worst[tables] + last[tables]
    count = max(np.count_nonzero(turn < 1), priors.FEWEST_TRAINING_TABLES)
    return np.sort(tables[np.argsort(turn, kind="stable")[:count]])


def learn_network(
    site: SiteArrays, tables: Ints, load: MovesLoader, mapper: Mapper = map
) -> ChoiceNetwork | None:
    """Fit the network and the values of actions. Return None if there are too few decisions."""
    batches = load(site.tables.iloc[_sample(site, tables)])
    tasks = ((moves, site.tables_of(moves)) for moves in batches if len(moves.decisions))
    parts = list(mapper(partial(_read, site.width), tasks))
    if sum(len(decisions) for decisions, *_ in parts) < priors.MIN_DECISIONS:
        return None
    decisions, inputs, some_decisions, situations = zip(*parts, strict=True)
    some = Decisions.joined(some_decisions)
    rows = evenly(np.argsort(some.table, kind="stable"), priors.VALUED_DECISIONS)
    # A worker values the actions while this process trains the network.
    valuing = mapper(_value, [(some.take(rows), Situations.joined(situations).take(rows))])
    network = fit_network(Decisions.joined(decisions), Inputs.joined(inputs))
    [(calls, values)] = valuing
    return replace(network, calls=calls, values=values)


def _value(sample: tuple[Decisions, Situations]) -> tuple[CallModel, ValueModel]:
    """Fit the model of calling, and the values of actions, to a sample of decisions."""
    decisions, situations = sample[0], without_stakes(sample[1])
    calls = fit_call_model(situations)
    return calls, fit_value_model(decisions, situations, calls)


def _read(
    width: int, task: tuple[Moves, pd.DataFrame]
) -> tuple[Decisions, Inputs, Decisions, Situations]:
    """Return a batch's decisions and inputs, and a sample of both decisions and situations."""
    decisions, inputs = read_decisions(*task, width)
    sampled = decisions.move % _MOVES_PER_SAMPLE == 0
    situations = read_situations(task[0], width).take(sampled)
    # Training picks rows, so the inputs are laid out by row before they are joined.
    inputs = replace(inputs, values=np.ascontiguousarray(inputs.values))
    return decisions, inputs, decisions.take(sampled), situations


def _sample(site: SiteArrays, tables: Ints) -> Ints:
    """Return an evenly spaced sample of the tables, with extra tables of any rare kind."""
    sample, enough = evenly(tables, priors.TRAINING_TABLES), priors.TRAINING_TABLES_OF_A_KIND
    for kind in np.unique(site.kind[tables]):
        if np.count_nonzero(site.kind[sample] == kind) < enough:
            sample = np.union1d(sample, evenly(tables[site.kind[tables] == kind], enough))
    return sample


def fit_null_model(
    site: SiteArrays,
    tables: Ints,
    play: JudgedPlay,
    places: Ints,
    mapper: Mapper,
    progress: Progress,
) -> NullModel:
    """Learn how players differ, from their play at these tables. Each player counts once."""
    in_training = np.zeros(len(site.player), np.bool_)
    in_training[site.seats_at(tables)] = True
    pooled = pd.unique(site.player[site.seats_at(site.training_pool)])
    trained = _with_several_rivals(site, pooled[np.isin(pooled, site.player[in_training])])
    players = evenly(trained, priors.SAMPLE_PLAYERS).tolist()
    sittings = map(site.history.sittings, players)
    own = [places[seats[in_training[seats]][-priors.STYLE_TABLES :]] for seats in sittings]

    default, report = default_population(), partial(progress, "learning how players differ")
    profiles = list(in_chunks(mapper, partial(profile, play, default), own, len(own), report))
    seen = Likelihoods.between([default] * len(own), [each.effects for each in profiles])
    mean, precision = fit_population(seen, default, priors.DEFAULT_PLAYERS)
    some = evenly(np.arange(len(own)), priors.REFERENCE_PLAYERS)
    return NullModel(
        # A spread learned from a few dozen players is too sure of itself.
        population=Gaussian(mean, precision / (1 + EFFECTS / len(own))),
        quits=fit_quit_hazard(np.array([each.quits for each in profiles])),
        sizes=learn_sizes(np.array([each.sizes for each in profiles])),
        reference=styles_of(site.key[players][some].tolist(), [profiles[i] for i in some], default),
    )


def _with_several_rivals(site: SiteArrays, players: Ints) -> Ints:
    """Leave out the players who have met only one rival, unless that leaves too few.

    An account with no history is compared with the players who remain. A farm's throwaways must not
    be among them, or a larger farm would make throwing look more like a beginner's style.
    """
    meetings = Meetings(site, site.training_pool, apply_decisions=False)
    rivals = np.bincount(np.append(meetings.a, meetings.b), minlength=len(site.accounts))
    others = players[rivals[players] > 1]
    return others if len(others) >= priors.FEWEST_SAMPLE_PLAYERS else players
