"""This module sets what a suspect does beside a partner against what it and others do elsewhere."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.detection.collusion.sides import Request, Sides
from fairplay.detection.explain.questions import MODELLED_ACTS, Answer, Question, Spots
from fairplay.detection.flags import Comparison, Contrast
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.arrays import Ints

# A suspect's play against other players is counted at its latest tables, up to this many.
_OTHER_TABLES = 120
# The site's own rates are counted at about this many tables, spread evenly over its history.
_SAMPLED_TABLES = 150

_NO_ANSWER = Answer(0, 0, None)


class Subject(NamedTuple):
    """One player of a pair, and the questions to ask about its play."""

    pair: int
    player: int
    suspects: Collection[int]  # Tables with any of these are not play against other players.
    questions: Sequence[Question]


class _Survey(NamedTuple):
    """Some seats, and what to count there."""

    seats: Ints
    partner_seats: Ints | None
    questions: Sequence[Question]


class _Answers(NamedTuple):
    """The cached result of a survey, by question and case."""

    by_question: list[list[Answer]]


def site_sample(runner: Runner) -> Ints:
    """Return the seats of evenly spaced tables with moves, which stand for the site's players."""
    tables = runner.site.with_moves
    return runner.site.seats_at(tables[:: len(tables) // _SAMPLED_TABLES + 1])


def compare(sides: Sides, subjects: Sequence[Subject]) -> list[list[Comparison]]:
    """Return the comparisons of each subject.

    Every undecided table with the partner is counted, because picking the suspect ones would
    flatter the comparison.
    """
    runner, site = sides.runner, sides.runner.site
    surveys = []
    for pair, player, suspects, questions in subjects:
        own, partners = sides.seats(sides.at_open_tables(Request(player, (pair,))))
        surveys.append(_Survey(own, site.seat_number(partners), questions))
        surveys.append(_Survey(_among_others(runner, player, suspects), None, questions))
    answers = _answer(runner, surveys)
    asked = {question for each in subjects for question in each.questions}
    unmodelled = sorted(question for question in asked if question.act not in MODELLED_ACTS)
    [sampled] = _answer(runner, [_Survey(site_sample(runner), None, unmodelled)])
    on_site = dict(zip(unmodelled, sampled, strict=True))

    found = []
    for subject, together, elsewhere in zip(subjects, answers[::2], answers[1::2], strict=True):
        partner = sum(sides.meetings.players(subject.pair)) - subject.player
        names = site.accounts[subject.player], site.accounts[partner]
        found.append(
            [
                comparison(question, *names, here, there, on_site.get(question))
                for question, here, there in zip(
                    subject.questions, together, elsewhere, strict=True
                )
                if all(each.chances for each in here)
            ]
        )
    return found


def comparison(
    question: Question,
    who: str,
    partner: str | None,
    together: Sequence[Answer],
    elsewhere: Sequence[Answer] = (_NO_ANSWER, _NO_ANSWER),
    on_site: Sequence[Answer] | None = None,
) -> Comparison:
    """Put a question and its answers into words. There is an answer for each of its cases.

    ``on_site`` are the answers of the site's players, for an act that the model does not cover.
    """

    def condition(name: str) -> Message:
        return message(f"when.{name}", partner=partner)

    def rates(case: int) -> tuple[tuple[int, int], tuple[int, int], float | None]:
        here, there = together[case], elsewhere[case]
        times, chances = on_site[case][:2] if on_site else (here.expected, here.chances)
        typical = round(times / chances, 2) if times is not None and chances else None
        return (here.times, here.chances), (there.times, there.chances), typical

    when = message("when.all", parts=[*map(condition, question.when)])
    behaviour = message(f"act.{question.act}", who=who, partner=partner, when=when)
    contrast = None
    if question.otherwise:
        contrast = Contrast(condition(question.otherwise), condition(question.when[-1]), *rates(1))
    return Comparison(who, partner, behaviour, *rates(0), contrast)


def _among_others(runner: Runner, player: int, suspects: Collection[int]) -> Ints:
    """Return the player's latest seats at tables with moves where no other suspect sat."""
    site, own = runner.site, runner.sittings(player)
    seats = site.seats_at(site.table[own])
    seats = seats[site.player[seats] != player]
    with_suspects = site.table[seats[np.isin(site.player[seats], [*suspects])]]
    return own[~np.isin(site.table[own], with_suspects)][-_OTHER_TABLES:]


def _answer(runner: Runner, surveys: Sequence[_Survey]) -> list[list[list[Answer]]]:
    """Return the answers of each survey, from the cache where possible."""
    site = runner.site
    keys = [
        cache_key(site.digest[site.table[seats]], site.seat_number(seats), partners, questions)
        for seats, partners, questions in surveys
    ]

    def task(i: int) -> tuple[Ints, Ints | None, Sequence[Question]]:
        return runner.places[surveys[i].seats], surveys[i].partner_seats, surveys[i].questions

    found = runner.results(_Answers, _count, keys, task, "writing up the findings")
    return [each.by_question for each in found]


def _count(fitted: FittedModel, task: tuple[Ints, Ints | None, Sequence[Question]]) -> _Answers:
    """Answer the questions at the stored sittings. This runs in a worker."""
    places, partner_seats, questions = task
    if not questions:
        return _Answers([])
    decisions, design = fitted.play.at(places)
    partner = None if partner_seats is None else partner_seats[decisions.table]
    spots = Spots(decisions, design.logits, partner)
    return _Answers([[spots.answer(each.act, case) for case in each.cases] for each in questions])
