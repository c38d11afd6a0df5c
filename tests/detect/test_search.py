"""Finding schemes that nobody listed, in real situations with choices of known odds."""

import gc
import weakref
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import seotda
from fairplay._detect.comparisons import Tally, comparison
from fairplay._detect.conduct import Conduct, default_manner
from fairplay._detect.habits import default_population, habit_design
from fairplay._detect.hidden_cards import WORTH_FITTING, read_hidden_cards
from fairplay._detect.local_schemes import learn_local_schemes
from fairplay._detect.readings import BOTH, FIRST
from fairplay._detect.scheme_fit import read_local_scheme, read_scheme
from fairplay._detect.schemes import HIDDEN_CARDS, KNOWN_CARDS, LISTED, TEST_PRIOR, Scheme
from fairplay._detect.search import SEARCHED, cost_of
from fairplay._detect.seotda_game import read_spots
from fairplay._detect.situations import COMPANIES, FACTS, Act, When, acts_of, facts_of
from fairplay._detect.spots import BIG_RAISE, DIE, PASS, PLAIN_RAISE, SMALL_RAISE
from fairplay._detect.suspects import Suspect
from fairplay._detect.unlisted import read_unlisted
from fairplay._messages.catalog import render
from fairplay._records.moves import MovesRecorder
from fairplay._records.play import RuledPlay

ATTACK = ((When.GONE | When.TOP_RIVAL_IN | When.CHASING, Act.RAISE),)
GIFT = (
    (When.WITH_OUTSIDERS | When.BET_PARTNER | When.RICHER, Act.DIE),
    (When.WITH_OUTSIDERS | When.WORSE | When.RICHER, Act.RAISE),
)
CHOICES = {Act.DIE: DIE, Act.RAISE: PLAIN_RAISE, Act.RAISE_SMALL: SMALL_RAISE}
KNOTS = np.tile(np.array([-4, -2, 0], np.float32), (2, 2, 1))


@pytest.fixture(scope="module")
def spots(club):
    records = [record for record in club.records if len(record["seats"]) > 2]
    recorder = MovesRecorder()
    for record in records:
        play = RuledPlay(seotda.Rules(**record["rules"]), record["rounds"])
        recorder.replay(play, len(record["seats"]))
        recorder.keep(record["table_id"])
    tables = pd.DataFrame([record["rules"] | {"seats": len(record["seats"])} for record in records])
    return read_spots(recorder.moves(), tables.assign(cash=False))[0]


def pair(spots, seed, swaps=(), rate=0.0, tables=30, peeks=0.0):
    """Seats 0 and 1 at some tables. Seat 0 follows the swaps, or peeks at the other's cards."""
    random, conducts = np.random.default_rng(seed), []
    chosen = np.sort(random.choice(spots.table.max(), tables, replace=False))
    for seat in (0, 1):
        own = spots.take(np.isin(spots.table, chosen) & (spots.seat == seat))
        own = replace(own, table=np.searchsorted(chosen, own.table))
        partner, lean = np.full(len(own), 1 - seat), 4 * own.strength - 2.5
        logits = np.array([np.where(own.bettor < 0, -4, -1) - lean, lean - 2, lean - 2, lean - 2])
        peeked = peeks * (seat == 0) * own.surprise[:, 1] * (own.rivals >> 1 & 1)
        odds = logits + np.outer([-1, 1, 0, 0], peeked)
        dies, raises, big, small = random.random(odds.shape) < expit(odds)
        choice = np.select(
            [dies, ~(raises & own.can_raise), big, small],
            [DIE, PASS, BIG_RAISE, SMALL_RAISE],
            PLAIN_RAISE,
        )
        acts = acts_of(swaps, facts_of(own, partner)) * (random.random(len(own)) < rate)
        for act, forced in CHOICES.items() if seat == 0 else ():
            choice[(acts == act) & (own.can_raise | (act == Act.DIE))] = forced
        own = replace(own, choice=choice)
        design = habit_design(own, logits.astype(np.float32), KNOTS)
        habit = default_population()._replace(covariances=default_population().covariances / 50)
        conducts.append(Conduct(own, design, np.full(tables, 1 - seat), habit, default_manner(0.6)))
    return conducts


def unlisted(conducts):
    """The nats of a search of the pair's own play, and what it found."""
    reading = read_unlisted(conducts)
    return (reading.support[FIRST], reading.departures(FIRST)[0].swaps) if reading else (0, ())


def suspect(conducts):
    return Suspect.of(conducts, "unlisted", listed=(), found=unlisted(conducts)[1])


def test_the_priors_over_tests_and_over_swaps_add_up_to_no_more_than_one():
    assert TEST_PRIOR.sum() == pytest.approx(1)
    details = [sum(c) for size in range(3) for c in combinations(FACTS[len(COMPANIES) :], size)]
    situations = [When(company + detail) for company, detail in product(COMPANIES, details)]
    total = len([*Act][SEARCHED]) * sum(np.exp(-cost_of([(s, Act.DIE)])) for s in situations)
    assert 0.35 < total < 0.4  # Half the lists are longer, and a fifth of the swaps.


def test_a_playbook_does_what_each_of_its_schemes_does():
    facts = np.random.default_rng(0).integers(1 << len(FACTS), size=(2, 2000))
    facts = facts[0] | facts[1]
    expected = [acts_of(scheme.swaps, facts) for scheme in LISTED.schemes]
    np.testing.assert_array_equal(LISTED.acts(facts), expected)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_fact_has_words_of_its_own(language):
    tallies = (Tally((fact, Act.DIE), (1, 2), (1, 9)) for fact in FACTS)
    said = {render(comparison(tally, "ann", "bo").behaviour, language) for tally in tallies}
    assert len(said) == len(FACTS)
    assert not any("when." in words for words in said)


@pytest.mark.parametrize("swaps", [ATTACK, GIFT])
def test_a_search_finds_the_scheme_that_was_played(spots, swaps):
    conducts = pair(spots, 1, swaps, 0.8, tables=80)
    nats, found = unlisted(conducts)
    said, played = (read_scheme(conducts, Scheme("any", s)).support[FIRST] for s in (found, swaps))
    assert nats > 15
    assert said > 0.75 * played  # The search is greedy, and may stop at a narrower scheme.
    assert {act for _, act in found} <= {act for _, act in swaps}


def test_a_search_of_honest_play_finds_no_evidence(spots):
    assert max(unlisted(pair(spots, seed))[0] for seed in range(40)) < 3


@pytest.mark.parametrize(
    "swap",
    [
        (When.IN_ROUND | When.BET_NONE | When.WEAK, Act.RAISE),
        (When.ALONE | When.RAISED, Act.RAISE_SMALL),
    ],
)
def test_boldness_that_ignores_the_partners_cards_and_chips_is_no_scheme(spots, swap):
    conducts = pair(spots, 2, [swap], 0.9, tables=150)
    assert read_scheme(conducts, Scheme("unlisted", (swap,), found=True)).support[FIRST] > 20
    assert unlisted(conducts)[0] < 3


def test_a_scheme_learned_from_some_pairs_exposes_others_too_faint_alone(spots):
    teachers = [suspect(pair(spots, seed, GIFT, 0.7, tables=40)) for seed in range(4)]
    (local,) = learn_local_schemes(teachers + [suspect(pair(spots, seed)) for seed in (5, 6, 7)])
    faint = [pair(spots, seed, GIFT, 0.35, tables=16) for seed in range(10, 20)]
    assert np.median([unlisted(each)[0] for each in faint]) < 2
    assert np.median([read_local_scheme(each, local).support[FIRST] for each in faint]) > 6
    honest = (pair(spots, seed) for seed in range(20, 40))
    assert max(read_local_scheme(each, local).support.max() for each in honest) < 3


def test_one_pair_alone_teaches_no_scheme(spots):
    lone = suspect(pair(spots, 1, GIFT, 0.8, tables=80))
    assert lone.found
    assert learn_local_schemes([lone, *(suspect(pair(spots, seed)) for seed in range(5))]) == ()
    assert learn_local_schemes([]) == ()


def test_a_pair_cannot_gain_more_from_a_learned_scheme_than_the_site_showed_for_it(spots):
    (local,) = learn_local_schemes([suspect(pair(spots, seed, GIFT, 0.8, 40)) for seed in range(3)])
    conducts = pair(spots, 1, GIFT, 0.8, tables=40)
    assert read_local_scheme(conducts, local).support[FIRST] > 15
    assert read_local_scheme(conducts, replace(local, backing=6)).support[FIRST] <= 6


def test_playing_ones_own_game_with_the_partners_cards_in_view_is_found(spots):
    readings = read_hidden_cards(pair(spots, 3, tables=50, peeks=3), WORTH_FITTING)
    assert readings[KNOWN_CARDS].support[FIRST] > readings[HIDDEN_CARDS].support[FIRST] + 2 > 7


def test_a_reading_leaves_no_cycle_to_keep_a_pairs_arrays_alive(spots):
    """Scans seldom collect garbage, so cycles would pile up in the workers."""
    gc.disable()
    try:
        conducts = pair(spots, 1, GIFT, 0.8)
        alive = weakref.ref(conducts[0])
        for reading in (read_unlisted(conducts), *read_hidden_cards(conducts, 0).values()):
            assert reading.departures(BOTH)
        del conducts, reading
        assert alive() is None
    finally:
        gc.enable()
