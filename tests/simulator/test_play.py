"""Honest and cheating play, with the same four players at every table."""

from dataclasses import dataclass, replace
from functools import cache
from math import exp
from random import Random
from statistics import mean

import pytest

from fairplay.simulator.families import FAMILIES
from fairplay.simulator.people.clock import DAY
from fairplay.simulator.people.odds import odds
from fairplay.simulator.people.population import Population, Rapport
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.play import tactics
from fairplay.simulator.play.dealer import Dealer
from fairplay.simulator.play.plots import Plot
from fairplay.simulator.play.policy import FOLD, PASS, View, honest_choice
from seotda import DECK, Rules, Table, parse_cards, win_chance

RULES = Rules(chips=50, ante=1, rounds=8)
GAINER, DONOR = PAIR = 0, 2
TACTICS = list(dict.fromkeys(t for family in FAMILIES.values() for t in family.tactics))
TACTICS += [tactics.fold_to_everyone, tactics.misplay_on_purpose]
TACTICS.remove(tactics.play_honestly)
TACTICS.remove(tactics.throw_by_timeout)  # The rule book has no timeouts.
FACING_A_BET = View(
    chance=0.45, rivals=1, owed=4, pot=8, stack=40, fortune=1, raises=1, pressure=1, need=0,
    loosened=0, heated=0, tilt=0,
)  # fmt: skip


class UnfollowedPlot(Plot):
    """Honest play, weighed as if it might be cheating."""

    def follows_tactic(self, rng):
        return False


@dataclass
class Decision:
    verb: str
    seat: int
    round: int
    live: tuple[int, ...]
    owed: int
    bettor: int | None
    hands: dict[int, int]
    chips: list[int]  # Before the round.

    @property
    def alone(self):
        return self.live == PAIR

    @property
    def ahead(self):
        return odds().against_hand(self.hands[self.seat], self.hands[sum(PAIR) - self.seat]) > 0.5


def mask(cards):
    return sum(1 << card for card in cards)


def regulars(count):
    players = Population(Random(0), count, DAY, wildness=0).accounts
    for player in players:
        player.style = replace(draw_style(Random(0), 0, "regular"), temper=0, drift=0)
    return players


def decisions_of(dealer):
    table = Table(dealer.table.seats, RULES)
    for events in dealer.rounds:
        chips, bettor = table.chips.copy(), None
        table.start_round()
        for event in events:
            if legal := table.legal_actions():
                verb, hands = event.split()[1], {s: mask(table.cards(s)) for s in table.live}
                yield Decision(
                    verb, legal.seat, table.round, table.live, legal.owed, bettor, hands, chips
                )
                bettor = legal.seat if verb == "raise" else bettor
            table.apply(event)


@cache
def play(tactic=None, plot_type=Plot, *, tables):
    """Return the plot, the pair's decisions, and every table's final chips."""
    rng, players = Random(3), regulars(4)
    pair = [players[seat] for seat in PAIR]
    plot = plot_type("test", "kingmaking", pair, pair[0], tactic, rate=0.9)
    decisions, chips = [], []
    for number in range(tables):
        dealer = Dealer(players, RULES, 0.5, rng)
        if tactic:
            dealer.assign_plot(plot, pair, plot.begin_table(str(number), pair))
        dealer.play()
        decisions += [decision for decision in decisions_of(dealer) if decision.seat in PAIR]
        chips.append(dealer.table.chips)
    return plot, decisions, chips


def share(tactic, verb, where):
    return mean(d.verb == verb for d in play(tactic, tables=300)[1] if where(d))


def test_looked_up_chances_are_the_engines():
    rng = Random(0)
    for size in (2, 3) * 15:
        cards = rng.sample(range(len(DECK)), 2 * size)
        own, rival = cards[:size], cards[size:]
        by_shown = odds().against_shown[mask(own)]
        assert by_shown[rival[0]] == pytest.approx(win_chance(own, [rival[:1]]))
        assert odds().against_hand(mask(own), mask(rival)) == pytest.approx(
            win_chance(own, [rival])
        )


def test_every_action_has_a_chance_and_the_chances_add_up():
    rng = Random(0)
    for _ in range(2000):
        view = replace(
            FACING_A_BET,
            chance=rng.choice((0, rng.random(), 1)),
            owed=rng.choice((0, 1, 40)),
            fortune=rng.random(),
            need=rng.uniform(-1, 1),
            tilt=rng.random(),
        )
        choice = honest_choice(draw_style(rng, wildness=4), view)
        assert min(choice) > 0
        assert sum(choice) == pytest.approx(1)


@pytest.mark.parametrize(
    "change",
    [{"chance": 0.7}, {"pot": 30}, {"pressure": 0}, {"need": 1}, {"loosened": 0.1}, {"tilt": 1}],
    ids=str,
)
def test_reasons_to_stay_make_a_player_die_less(change):
    style = replace(draw_style(Random(0), 0, "regular"), temper=0.1)
    usual = honest_choice(style, FACING_A_BET)
    assert honest_choice(style, replace(FACING_A_BET, **change))[FOLD] < usual[FOLD] - 0.05


def test_a_maniac_raises_more_than_a_tight_player():
    maniac, tight = (
        sum(honest_choice(draw_style(Random(0), 0, name), FACING_A_BET)[PASS + 1 :])
        for name in ("maniac", "tight")
    )
    assert maniac > 3 * tight


def first_moves(own, rival):
    """Seat 0's first move against a friend who shows the later month, under many seeds."""
    players = regulars(2)
    rapport = Rapport(loosened=0.1, heated=0.1)
    for player in players:
        player.style, player.rapport = replace(player.style, shows_high=1), rapport
    dealt = parse_cards(f"{own} {rival}")
    deck = [card for card in range(len(DECK)) if card not in dealt] + list(reversed(dealt))
    dealers = [Dealer(players, RULES, 0.5, Random(seed)) for seed in range(200)]
    for dealer in dealers:
        dealer.play_round(deck.copy())
    return [dealer.rounds[0][4] for dealer in dealers]


def test_honest_play_follows_own_and_shown_cards_but_no_hidden_one():
    against_a_weak_hand = first_moves("1G 2T", "8G 2Y")
    assert first_moves("1G 2T", "8G 3G") == against_a_weak_hand
    assert first_moves("1G 2T", "10Y 2Y") != against_a_weak_hand
    assert first_moves("3T 7T", "8G 2Y") != against_a_weak_hand


@pytest.mark.slow
@pytest.mark.parametrize("tactic", TACTICS, ids=lambda tactic: tactic.__name__)
def test_proof_grows_with_cheating_and_falls_with_honest_play(tactic):
    cheating, honest = play(tactic, tables=40)[0], play(tactic, UnfollowedPlot, tables=40)[0]
    assert cheating.proof > 0 > honest.proof
    assert cheating.moves
    assert not honest.moves


@pytest.mark.slow
def test_proof_is_a_likelihood_ratio():
    """Under honest play a true ratio averages 1, whatever the scheme."""
    rng, players, ratios = Random(0), regulars(2), []
    for _ in range(3000):
        plot = UnfollowedPlot("test", "kingmaking", players, None, tactics.share_cards, rate=0.5)
        dealer = Dealer(players, Rules(chips=4, ante=1, rounds=1), 0.5, rng)
        dealer.assign_plot(plot, players, plot.begin_table("t", players))
        dealer.play()
        ratios.append(exp(plot.proof))
    assert mean(ratios) == pytest.approx(1, abs=0.06)


def donor_ahead(d):
    return d.seat == DONOR and d.alone and d.owed and d.ahead


def donor_ahead_on_last_street(d):
    return donor_ahead(d) and d.hands[DONOR].bit_count() == 3


def with_outsiders(d):
    return set(d.live) > set(PAIR)


def strong_gainer(d):
    return with_outsiders(d) and max(odds().against_shown[d.hands[GAINER]]) > 0.9


def leader_in_pot(d):
    return GAINER not in d.live and max((1, 3), key=d.chips.__getitem__) in d.live


def richer_and_ahead(d):
    return d.alone and d.owed and d.chips[d.seat] > 1.2 * d.chips[sum(PAIR) - d.seat] and d.ahead


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tactic", "verb", "where"),
    [
        (tactics.give_up, "die", donor_ahead),
        (tactics.throw, "die", donor_ahead),
        (tactics.throw_carefully, "die", donor_ahead),
        (tactics.dump, "die", donor_ahead),
        (tactics.dump, "raise", lambda d: d.seat == DONOR and d.alone and not d.ahead),
        (tactics.forfeit, "quit", lambda d: d.seat == DONOR and d.round > 1),
        (tactics.hand_over, "die", lambda d: donor_ahead(d) and d.round > 5),
        (tactics.share_cards, "die", lambda d: d.alone and d.owed and not d.ahead),
        (tactics.squeeze, "raise", lambda d: with_outsiders(d) and d.bettor == sum(PAIR) - d.seat),
        (tactics.shill, "raise", lambda d: d.seat == DONOR and not d.owed and strong_gainer(d)),
        (tactics.attack_rival, "raise", lambda d: d.seat == DONOR and leader_in_pot(d)),
        (tactics.prop_up, "die", richer_and_ahead),
        (tactics.lose_to_main, "die", donor_ahead),
        (tactics.build_pot_and_fold, "die", donor_ahead_on_last_street),
        (tactics.build_pot_and_fold, "raise", lambda d: d.seat == DONOR and d.bettor is None),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_tactic_shows_in_the_moves(tactic, verb, where):
    assert share(tactic, verb, where) > share(None, verb, where) + 0.15


@pytest.mark.slow
@pytest.mark.parametrize("tactic", [tactics.play_softly, tactics.check_down])
def test_soft_players_seldom_raise_each_other(tactic):
    assert share(tactic, "raise", lambda d: d.alone) < share(None, "raise", lambda d: d.alone) / 3


def test_a_handover_leaves_the_early_rounds_alone():
    assert share(tactics.hand_over, "die", lambda d: donor_ahead(d) and d.round <= 5) < 0.5


@pytest.mark.parametrize("tactic", [tactics.dump, tactics.hand_over])
def test_feeding_pays_the_gainer(tactic):
    fed, honest = (mean(chips[GAINER] for chips in play(t, tables=300)[2]) for t in (tactic, None))
    assert fed > honest + 3
