"""Learning what is ordinary from the site's own tables, with no labels."""

from dataclasses import replace

import numpy as np

from fairplay._detect.bench import HABIT_TABLES, Bench
from fairplay._detect.conduct import OFFSETS, default_manner
from fairplay._detect.examination import examine
from fairplay._detect.habits import HABITS, default_population
from fairplay._detect.likeness import learn_sizes, profile, styles_of
from fairplay._detect.local_schemes import learn_local_schemes
from fairplay._detect.logistic import Belief
from fairplay._detect.meetings import Meetings
from fairplay._detect.model import OrdinaryPlay, fit_ordinary_play
from fairplay._detect.norms import Lab, Norms, Styles
from fairplay._detect.pair_files import PairFile, PairFiles
from fairplay._detect.quits import DEFAULT_QUITTING, learn_quitting
from fairplay._detect.seotda_game import Inputs, read_spots
from fairplay._detect.site import MovesLoader, Site, evenly
from fairplay._detect.spots import Ints, Spots
from fairplay._detect.spread import Likelihoods, Mixture, learn_mixture
from fairplay._detect.studies import bare_study
from fairplay._detect.suspects import suspect_of

MIN_DECISIONS = 3000
_TRAINING_TABLES, _TRAINING_TABLES_OF_A_KIND = 7000, 700
_STRANGERS_NEEDED = 0.25  # Of the tables. A small club is all acquaintances, and learns from all.
_SAMPLE_PLAYERS, _DECOYS = 800, 250
_SAMPLE_STRANGERS, _SAMPLE_ACQUAINTANCES = 120, 200  # Pairs.
_POPULATION_PASSES = 2
# The defaults count as this many players, and pairs.
_DEFAULT_PLAYERS, _DEFAULT_PAIRS = 4, 6
_SUSPECT_NATS = 2.0
_TABLES_TO_TEACH, _SCREENED_PAIRS = 10, 2000
_WITHOUT_SWAPS = frozenset({"quitting", "hidden_cards"})
_SLOW_TESTS = frozenset({"unlisted", "hidden_cards"})


def default_norms() -> Norms:
    """Where learning starts."""
    nothing = np.empty(0)
    return Norms(
        population=default_population().merged(),
        types=default_population(),
        strangers=default_manner(friendly_share=0.1),
        acquaintances=default_manner(friendly_share=0.6),
        quitting=DEFAULT_QUITTING,
        sizes=nothing,
        decoys=Styles([], Likelihoods(nothing, nothing), nothing),
    )


def lessons(site: Site) -> Meetings:
    """The meetings at the tables that the site learns from. Verdicts change nothing learned."""
    return Meetings(site, site.with_moves[site.with_moves < site.learned], heed_verdicts=False)


def _among_strangers(meetings: Meetings) -> Ints:
    """Whoever cheats must keep meeting, so the tables among strangers are nearly all honest."""
    for suspect in (meetings.acquainted | meetings.devoted, meetings.devoted):
        rest = np.setdiff1d(meetings.tables, meetings.table[suspect[meetings.pair]])
        if len(rest) >= _STRANGERS_NEEDED * len(meetings.tables):
            return rest
    return meetings.tables


def learn_ordinary_play(site: Site, meetings: Meetings, load: MovesLoader) -> OrdinaryPlay | None:
    """Fit the model, or return None where there are too few decisions."""
    tables = site.tables.iloc[_training_tables(site, _among_strangers(meetings))]
    parts = [
        read_spots(moves, site.tables_of(moves), site.width)
        for moves in load(tables)
        if len(moves.decisions)
    ]
    if sum(len(spots) for spots, _ in parts) < MIN_DECISIONS:
        return None
    spots = Spots.joined([spots for spots, _ in parts])
    order = np.argsort(spots.table, kind="stable")
    inputs = zip(*(inputs for _, inputs in parts), strict=True)
    return fit_ordinary_play(spots.take(order), Inputs(*(np.concatenate(x)[order] for x in inputs)))


def _training_tables(site: Site, tables: Ints) -> Ints:
    """An even sample, in which a rare kind of table still has enough."""
    sample = evenly(tables, _TRAINING_TABLES)
    for kind in np.unique(site.kind[tables]):
        if np.count_nonzero(site.kind[sample] == kind) < _TRAINING_TABLES_OF_A_KIND:
            rare = evenly(tables[site.kind[tables] == kind], _TRAINING_TABLES_OF_A_KIND)
            sample = np.union1d(sample, rare)
    return sample


def learn_norms(bench: Bench, meetings: Meetings) -> Norms:
    """``bench`` must hold the default norms."""
    site, norms = bench.site, bench.lab.norms
    ordinary = np.zeros(len(site.player), np.bool_)
    ordinary[site.seats_at(_among_strangers(meetings))] = True
    players = evenly(np.unique(site.player[ordinary]), _SAMPLE_PLAYERS).tolist()
    places = [bench.places[s[ordinary[s]][-HABIT_TABLES:]] for s in map(bench.sittings, players)]

    def under(norms: Norms) -> Bench:
        return bench.with_lab(replace(bench.lab, norms=norms, without=_SLOW_TESTS))

    for _ in range(_POPULATION_PASSES):
        before = norms
        profiles = list(under(norms).run(profile, places, len(places), "learning habits"))
        seen = Likelihoods.between([norms.population] * len(places), [p.habit for p in profiles])
        population = learn_mixture(seen, default_population(), _DEFAULT_PLAYERS).merged()
        norms = replace(norms, population=population)
    types = learn_mixture(seen, _first_guess_at_types(population), _DEFAULT_PLAYERS)
    # A spread learned from a few dozen players is too sure of itself.
    types = types._replace(covariances=types.covariances * (1 + HABITS / len(players)))
    norms = replace(
        norms, types=types, quitting=learn_quitting(np.array([p.quits for p in profiles]))
    )

    files = PairFiles(under(norms), meetings)
    by_chance = np.flatnonzero(~meetings.acquainted & (meetings.met >= 3))
    strangers = _learn_manner(files, evenly(by_chance, _SAMPLE_STRANGERS), norms.strangers)
    by_choice = evenly(np.flatnonzero(meetings.acquainted), _SAMPLE_ACQUAINTANCES)
    decoys = evenly(np.arange(len(players)), _DECOYS)
    return replace(
        norms,
        strangers=strangers,
        acquaintances=_learn_manner(files, by_choice, norms.acquaintances),
        sizes=learn_sizes(np.array([p.sizes for p in profiles])),
        decoys=styles_of(
            [players[i] for i in decoys],
            [profiles[i] for i in decoys],
            replace(before, strangers=strangers),
        ),
    )


def with_local_schemes(bench: Bench, meetings: Meetings) -> Bench:
    """The bench, with the schemes that the site's suspects have in common."""
    lab, norms = bench.lab, replace(bench.lab.norms, local_schemes=())
    screening = bench.with_lab(replace(lab, norms=norms, without=lab.without | _WITHOUT_SWAPS))
    often = np.flatnonzero(meetings.acquainted & (meetings.met >= _TABLES_TO_TEACH))
    pairs = evenly(often, _SCREENED_PAIRS).tolist()
    files = map(PairFiles(screening, meetings).of, pairs)
    found = screening.run(suspect_of, files, len(pairs), "learning the site's schemes")
    schemes = learn_local_schemes([suspect for suspect in found if suspect])
    return bench.with_lab(replace(lab, norms=replace(norms, local_schemes=schemes)))


def _first_guess_at_types(population: Belief) -> Mixture:
    """Quarter the players along the two ways in which they differ most."""
    values, vectors = np.linalg.eigh(population.covariance)
    axes = (vectors[:, -2:] * np.sqrt(values[-2:])).T
    # Each half of a normal distribution has its mean at 0.8 deviations, and 36% of the variance.
    means = population.mean + 0.8 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ axes
    within = population.covariance - 0.64 * axes.T @ axes
    return Mixture(np.full(4, 0.25), means, np.array([within] * 4))


def _learn_manner(files: PairFiles, pairs: Ints, default: Mixture) -> Mixture:
    found = files.bench.run(_manner, map(files.of, pairs), len(pairs), "learning how friends play")
    seen = [likelihoods for likelihoods in found if likelihoods]
    if not seen:
        return default
    joined = Likelihoods(*map(np.concatenate, zip(*seen, strict=True)))
    return learn_mixture(joined, default, _DEFAULT_PAIRS)


def _manner(lab: Lab, file: PairFile) -> Likelihoods | None:
    """How a pair's play strays from habit. Suspects must not teach the site what is innocent."""
    examination = examine(lab, file, most_refits=2)
    if bare_study(examination).evidence >= _SUSPECT_NATS:
        return None
    conducts, extra = examination.conducts, (0, OFFSETS - HABITS)
    habits = [conduct.habit.merged() for conduct in conducts]
    return Likelihoods.between([c.prior for c in conducts], [c.innocent for c in conducts]).less(
        np.array([np.pad(habit.mean, extra) for habit in habits]),
        np.array([np.pad(habit.covariance, extra) for habit in habits]),
    )
