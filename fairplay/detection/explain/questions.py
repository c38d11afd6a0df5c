"""This module counts how often a player does something in some kind of spot.

A *question* names an act and the conditions under which it is counted. The names of both are the
last parts of message keys, so each count can be put into words and checked against the records.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import FOLD, PASS, QUIT, Decisions, has_seat
from fairplay.detection.null_model.logits import FOLDS, RAISES
from fairplay.detection.stats.arrays import Bools, Floats, Ints

# The properties of a raise that could carry a signal. The three classes of size end at 32%, 52% and
# 86% of the pot.
BET_SIGNS: dict[str, Callable[[Decisions], Bools]] = {
    "raise_odd": lambda d: d.last_digit % 2 == 1,
    "raise_round": lambda d: d.last_digit % 5 == 0,
    "raise_high_digit": lambda d: d.last_digit >= 5,
    "raise_over_third": lambda d: d.size_class > 3,
    "raise_over_half": lambda d: d.size_class > 6,
    "raise_near_pot": lambda d: d.size_class > 9,
}
# A *tally* adds up several acts, each under its own conditions, and no decision meets two of them.
# A cheat who gives a little in many kinds of spot stands out in a tally, and in no single kind.
TALLIES = {
    "give_away": (("die", "ahead"), ("raise", "behind")),
    "play_into": (
        ("die", "ahead", "bet_any"),
        ("die_or_pass", "ahead", "bet_none"),
        ("stay", "behind", "bet_any"),
        ("raise", "behind", "bet_none"),
    ),
}
_CHOICES = "die", "stay", "raise", "no_raise", "die_or_pass"
# The null model gives an average player's chance of these acts.
MODELLED_ACTS = *_CHOICES, *TALLIES


class Question(NamedTuple):
    """An act, and the conditions that must all hold for a decision to count.

    If ``otherwise`` is given, the act is counted a second time, with that condition in place of the
    last one.
    """

    act: str
    when: tuple[str, ...] = ()
    otherwise: str | None = None

    @property
    def cases(self) -> list[tuple[str, ...]]:
        """The conditions of the first count, and those of the second if there is one."""
        return [self.when, (*self.when[:-1], self.otherwise)] if self.otherwise else [self.when]


class Answer(NamedTuple):
    """How many times an act was done, and how many times it could have been."""

    times: int
    chances: int
    # How many times the model expects it in the same spots. None for an act that it does not cover.
    expected: float | None


class Spots:
    """One player's decisions, with the seat of a partner and a model's log-odds at each.

    Where there is no partner, the bettor or else the first rival in the round stands in for one.
    """

    def __init__(self, decisions: Decisions, logits: Floats, partner: Ints | None = None) -> None:
        self.decisions, self._logits, self._has_partner = decisions, logits, partner is not None
        self._partner = decisions.main_rival if partner is None else partner
        self._known: dict[str, Bools] = {}

    def against_partner(self, by_seat: Floats) -> Floats:
        """Return the partner's column of a field of `Decisions` that has one for each seat."""
        return np.asarray(by_seat[np.arange(len(by_seat)), self._partner])

    def where(self, *conditions: str) -> Bools:
        """Return whether all of the conditions hold at each decision."""
        rows = np.ones(len(self.decisions), np.bool_)
        for name in conditions:
            if name not in self._known:
                self._known[name] = np.asarray(self._holds(name))
            rows &= self._known[name]
        return rows

    def acts(self, act: str) -> tuple[Bools, Bools]:
        """Return whether each decision was the act, and whether it could have been."""
        d = self.decisions
        # A signal at a table of two would deceive nobody, so signs count only at larger tables.
        if act in BET_SIGNS:
            return BET_SIGNS[act](d), (d.last_digit >= 0) & (d.seated > 2)
        if act == "show_low":
            return d.shown_class % 2 == 0, (d.shown_class > 0) & (d.seated > 2)
        plays = d.choice != QUIT
        if act in ("die", "stay"):
            return (d.choice == FOLD) == (act == "die"), plays
        did = {"raise": np.greater, "no_raise": np.equal, "die_or_pass": np.less_equal}[act]
        return did(d.choice, PASS), plays & d.can_raise

    def answer(self, act: str, conditions: Iterable[str]) -> Answer:
        """Count the act under the conditions. Quits are counted by table, and not by decision."""
        if act == "quit":
            return Answer(int(self.decisions.leaves.sum()), len({*self.decisions.table}), None)
        if act in TALLIES:
            parts = [self.answer(each, (*conditions, *own)) for each, *own in TALLIES[act]]
            return Answer(*map(sum, zip(*parts, strict=True)))
        did, could = self.acts(act)
        rows = could & self.where(*conditions)
        expected = float(self._chances(act, rows).sum()) if act in MODELLED_ACTS else None
        return Answer(int(np.sum(did & rows)), int(rows.sum()), expected)

    def surprise(self, question: Question) -> float:
        """Return how far the act's rate is above the model's, in standard errors.

        For a question with two cases, it is how far the gap between their rates is above the
        model's gap. An act that the model does not cover is expected at one rate in both cases.
        """
        answers = [self.answer(question.act, case) for case in question.cases]
        if not all(each.chances for each in answers):
            return -np.inf
        pooled = sum(each.times for each in answers) / sum(each.chances for each in answers)
        excess, variance = 0.0, 0.0
        for sign, (times, chances, expected) in zip((1, -1), answers, strict=False):
            rate = pooled if expected is None else expected / chances
            excess += sign * (times / chances - rate)
            # The added term keeps a few spots with an extreme rate from looking certain.
            variance += (rate * (1 - rate) + 1 / chances) / chances
        return float(excess / np.sqrt(variance))

    def _chances(self, act: str, rows: Bools) -> Floats:
        folds, raises = expit(self._logits[[FOLDS, RAISES]][:, rows])
        raised = (1 - folds) * raises
        by_act = folds, 1 - folds, raised, 1 - folds - raised, 1 - raised
        return np.asarray(by_act[_CHOICES.index(act)])

    def _holds(self, name: str) -> Any:
        d, partner = self.decisions, self._partner
        match name:
            case "in_round":
                return has_seat(d.rivals, partner)
            case "duel":
                return d.seated == 2
            case "alone":
                return self.where("in_round") & (d.seated > 2) & (np.bitwise_count(d.rivals) == 1)
            case "crowd":
                return self.where("in_round") & (np.bitwise_count(d.rivals) > 1)
            case "bet_none":
                return d.bettor < 0
            case "bet_any":
                return d.bettor >= 0
            case "bet_partner":
                return d.bettor == partner
            case "bet_outsider":
                # A stand-in is the bettor, so any raise then counts as an outsider's too.
                return (d.bettor >= 0) & ((d.bettor != partner) | (not self._has_partner))
            case "late":
                return d.is_late
            case "early":
                return ~d.last_street
            case "poor" | "playable":
                return (d.strength < priors.OWN_CLASSES[0]) == (name == "poor")
            case "strong" | "not_strong":
                return (d.strength >= priors.OWN_CLASSES[1]) == (name == "strong")
            case "good":
                return d.strength > priors.GOOD
            case "bad":
                return d.strength < priors.BAD
            case "bottom_third" | "top_third":
                own = d.holding[np.arange(len(d)), d.seat]
                return _outside(own, priors.THIRDS_OF_HANDS, high=name == "top_third")
            case "behind" | "ahead":
                ahead = self.against_partner(d.ahead)
                is_clear = _outside(ahead, priors.AHEAD_CLASSES, high=name == "ahead")
                return self.where("in_round") & is_clear
            case "partner_poor" | "partner_strong":
                holding = self.against_partner(d.holding)
                is_clear = _outside(holding, priors.PARTNER_CLASSES, high=name == "partner_strong")
                return self.where("in_round") & is_clear
            case "beaten" | "best":
                in_round = has_seat(d.rivals[:, None], np.arange(d.ahead.shape[1], dtype=np.int16))
                worst = np.where(in_round, d.ahead, 1).min(1, initial=1)
                return _outside(worst, priors.AHEAD_CLASSES, high=name == "best")
        raise ValueError(f"there is no condition {name!r}")


def _outside(chances: Floats, limits: tuple[float, float], *, high: bool) -> Bools:
    return np.asarray(np.digitize(chances, limits) == (2 if high else 0))


def either_way(act: str, when: tuple[str, ...], one: str, other: str) -> list[Question]:
    """Return the two questions that set two conditions against each other, one in each order."""
    return [Question(act, (*when, one), other), Question(act, (*when, other), one)]


def card_contrasts(
    spots: Spots, hidden: Iterable[tuple[tuple[str, ...], str, str]]
) -> list[Question]:
    """Return the question about folds and the one about raises that follow hidden cards most.

    Each item of ``hidden`` has some conditions, and two opposite facts about hidden cards. The
    player's own hand is held to one class, so that it explains little of the difference. The more
    surprising question comes first.
    """
    choices = list(product(hidden, ("playable", "not_strong")))
    best = [
        max(
            (
                question
                for (when, one, other), hand in choices
                for question in either_way(act, (*when, *bet, hand), one, other)
            ),
            key=spots.surprise,
        )
        for act, bet in (("die", ("bet_any",)), ("raise", ()))
    ]
    return sorted(best, key=spots.surprise, reverse=True)
