"""This module defines flags, which are the results of detection.

A flag groups *members*. Each member is one account with its own evidence, because a sanction falls
on one account. Facts about two accounts belong to a *link*. Every class here can be converted to
plain JSON and back.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import Message, message, render
from fairplay.core.policy import FlagKind, Role

# The kinds of fact that a signal can rest on. The one that is hardest to explain away comes first.
SignalCategory = Literal["cards", "behaviour", "results", "context"]

# A member with a lower probability is *weak*: the console does not select it for a sanction.
WEAK_BELOW = 0.8
# Judgement: an account's own moves are clear evidence from this many nats on, or about 55 to 1.
_CLEAR_OWN_SCORE = 4.0


@dataclass(frozen=True, slots=True)
class Threshold:
    """The score that a pair needed in one scan to be queued alone, and the scan's prior weights."""

    score: float
    pairs_tested: int
    mean_weight: float  # The mean prior weight of the tested pairs.


@dataclass(frozen=True, slots=True)
class FlagSignal:
    """One part of a score."""

    label: Message
    weight: float  # In nats. It is negative if the signal speaks for the suspects.
    basis: SignalCategory | None = None  # None if it has no category, as with an analyst's signal.


@dataclass(frozen=True, slots=True)
class Evidence:
    """A cited move or table, with a note that says what happened there."""

    table_id: str
    move: int | None  # None if the whole table is the evidence.
    note: Message


@dataclass(frozen=True, slots=True)
class Contrast:
    """The counts of a comparison again, with one of its conditions replaced by the opposite.

    A gap between the two shows that an act follows hidden cards, or that it signals the hand.
    """

    when: Message
    instead_of: Message
    together: tuple[int, int]
    elsewhere: tuple[int, int]
    typical: float | None


@dataclass(frozen=True, slots=True)
class Comparison:
    """How often an account does something with its partner, and how often with everyone else."""

    account: str
    partner: str | None  # None for a superuser. Its suspect tables then count as `together`.
    behaviour: Message
    together: tuple[int, int]  # How many times it did so, and how many times it could have.
    elsewhere: tuple[int, int]
    typical: float | None = None  # The rate that is expected of an honest player, if it is known.
    contrast: Contrast | None = None

    @property
    def sentence(self) -> Message:
        """The behaviour and all of its rates, in whole sentences."""
        form, values = "one", {"behaviour": self.behaviour, **_rates(self, "")}
        cases: list[Comparison | Contrast] = [self]
        if self.contrast:
            form, cases = "two", [self, self.contrast]
            values |= {"otherwise": self.contrast.when, **_rates(self.contrast, "second_")}
        parts = ["together"]
        if all(case.elsewhere[1] for case in cases):
            parts.append("elsewhere")
        elif self.partner is not None:
            parts.append("nowhere_else")
        if all(case.typical is not None for case in cases):
            parts.append("by_skill" if self.is_of_results else "typical")
        said = [message(f"compare_{form}.{part}", **values) for part in parts]
        return message("comparison.all", parts=said)

    @property
    def question(self) -> Message:
        """The behaviour without the condition that its contrast replaces, as a table's title."""
        values = self.behaviour["values"]
        when = message("when.all", parts=values["when"]["values"]["parts"][:-1])
        return message(self.behaviour["key"], **values | {"when": when})

    @property
    def is_of_results(self) -> bool:
        """Whether this counts lost tables. Its `typical` rate then follows from both skills."""
        return self.behaviour["key"] == "act.lose"

    @property
    def is_tally(self) -> bool:
        """Whether this counts every kind of choice that lets the partner win chips."""
        return self.behaviour["key"] in ("act.give_away", "act.play_into")

    @property
    def is_commoner_together(self) -> bool:
        """Whether the account does this more often with its partner than with others.

        If it has no such play with others, it is compared with an honest player.
        """
        (times, chances), (other_times, other_chances) = self.together, self.elsewhere
        if other_chances:
            return times * other_chances > other_times * chances
        return self.typical is not None and times > self.typical * chances


def _rates(case: Comparison | Contrast, prefix: str) -> dict[str, Any]:
    """Return the numbers of one case of a comparison, as values of a message."""
    names = "times", "chances", "other_times", "other_chances", "typical"
    numbers = *case.together, *case.elsewhere, case.typical
    return {prefix + name: number for name, number in zip(names, numbers, strict=True)}


@dataclass(frozen=True, slots=True)
class Harm:
    """The rating that each suspect gained at the suspect tables, and that each outsider lost.

    The last two fields say the same in chips, for the cash tables among those tables.
    """

    gains: dict[str, float] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    chip_gains: dict[str, float] = field(default_factory=dict)
    chip_losses: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class MoveReport:
    """The analysis of one move that a player reported. Chips are expected values."""

    account: str
    cost: float
    paid: str | None  # The account that received most of the cost, if one did.
    gain: float
    usual: float | None  # The chance that an average player does the same. None without a model.
    thrown: bool  # The player could see that the move gave chips away, and one account got them.
    note: StaffMessage


@dataclass(frozen=True, slots=True)
class Member:
    """What was found about one account of a flag."""

    account: str
    role: Role
    # The chance that this account took part. It is None if no model gives one: for an analyst's
    # finding, for automated play, and for a flag that was stored before members existed.
    probability: float | None
    signals: list[FlagSignal]
    tables: list[str]  # The flag's tables that are evidence about this account.
    evidence: list[Evidence]  # What this account did. A beneficiary may have done nothing.
    scheme: str | None  # The scheme that it played itself. None if it only gained, or if unknown.
    # The nats that its own moves show. Only a flag on partner play tells them from the others'.
    own_score: float | None = None

    @property
    def score(self) -> float:
        return math.fsum(signal.weight for signal in self.signals)

    @property
    def is_weak(self) -> bool:
        return self.probability is not None and self.probability < WEAK_BELOW

    @property
    def shows_little_itself(self) -> bool:
        return self.own_score is not None and self.own_score < _CLEAR_OWN_SCORE


@dataclass(frozen=True, slots=True)
class Habit:
    """How often each of two linked accounts does something, as counts of times and of chances."""

    behaviour: Message
    counts: tuple[tuple[int, int], tuple[int, int]]  # In the order of the link's accounts.
    typical: tuple[int, int] = (0, 0)  # The same counts for a sample of all the site's players.


@dataclass(frozen=True, slots=True)
class AccountLink:
    """The facts that suggest that two accounts are one person."""

    accounts: tuple[str, str]
    probability: float | None  # The chance that they are one person. See `Member.probability`.
    shared_devices: int
    tables_together: int
    signals: list[FlagSignal]
    habits: list[Habit]


@dataclass(frozen=True, slots=True)
class Flag:
    """Accounts that are suspected of one offence. A flag that is not queued is a lead."""

    kind: FlagKind
    scheme: str
    roles: dict[str, Role]  # The suspects. A beneficiary comes first.
    queued: bool
    moves_checked: bool
    tables: list[str]
    summary: Message
    signals: list[FlagSignal]
    evidence: list[Evidence]
    comparisons: list[Comparison]
    innocent: list[Message]
    harm: Harm
    members: list[Member]  # In the order of `accounts`.
    links: list[AccountLink]  # Only a `multi_account` flag has any.
    detector: str | None = None  # The name of the analyst's detector that made the flag.
    excused_by: str | None = None  # The label that has turned this queued flag into a lead.

    @property
    def accounts(self) -> list[str]:
        return list(self.roles)

    @property
    def beneficiary(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "beneficiary"), None)

    @property
    def score(self) -> float:
        """The sum of the signals. It is not stored, so it cannot disagree with the explanation."""
        return math.fsum(signal.weight for signal in self.signals)

    @property
    def headline(self) -> Message:
        """The summary for staff. If a label has made the flag a lead, the headline says so."""
        if self.excused_by is None:
            return self.summary
        key = "summary.house" if self.excused_by == "house" else "summary.trusted"
        return message(key, summary=self.summary)

    def with_evidence(self, revise: Callable[[list[Evidence]], list[Evidence]]) -> Self:
        """Return the flag with ``revise`` applied to its own evidence and to each member's."""
        members = [replace(each, evidence=revise(each.evidence)) for each in self.members]
        return replace(self, evidence=revise(self.evidence), members=members)

    def in_words(self, language: str = "en") -> dict[str, Any]:
        """Return the flag as the command line and the API give it."""
        wording = _JsonWording(language)
        return {
            "kind": self.kind,
            "accounts": self.accounts,
            "beneficiary": self.beneficiary,
            "score": self.score,
            "queued": self.queued,
            "tables": self.tables,
            "summary": wording.say(self.headline),
            "evidence": wording.evidence(self.evidence),
            "scheme": self.scheme,
            "detector": self.detector,
            "roles": self.roles,
            "moves_checked": self.moves_checked,
            "signals": wording.signals(self.signals),
            "comparisons": [*map(wording.comparison, self.comparisons)],
            "innocent": [*map(wording.say, self.innocent)],
            "harm": asdict(self.harm),
            "members": [*map(wording.member, self.members)],
            "links": [*map(wording.link, self.links)],
            "excused_by": self.excused_by,
        }


@dataclass(frozen=True, slots=True)
class _JsonWording:
    """Converts the parts of a flag to JSON, with their messages in one language."""

    language: str

    def say(self, said: Message) -> str:
        return render(said, self.language)

    def signals(self, signals: Iterable[FlagSignal]) -> list[dict[str, Any]]:
        return [{"label": self.say(s.label), "weight": s.weight, "basis": s.basis} for s in signals]

    def evidence(self, cited: Iterable[Evidence]) -> list[dict[str, Any]]:
        return [{"table_id": e.table_id, "move": e.move, "note": self.say(e.note)} for e in cited]

    def comparison(self, comparison: Comparison) -> dict[str, Any]:
        contrast = comparison.contrast
        return {
            "account": comparison.account,
            "partner": comparison.partner,
            "behaviour": self.say(comparison.behaviour),
            "sentence": self.say(comparison.sentence),
            **_named_rates(comparison),
            "contrast": contrast and {"when": self.say(contrast.when), **_named_rates(contrast)},
        }

    def member(self, member: Member) -> dict[str, Any]:
        return {
            "account": member.account,
            "role": member.role,
            "probability": member.probability,
            "scheme": member.scheme,
            "own_score": member.own_score,
            "signals": self.signals(member.signals),
            "tables": member.tables,
            "evidence": self.evidence(member.evidence),
        }

    def link(self, link: AccountLink) -> dict[str, Any]:
        return {
            "accounts": list(link.accounts),
            "probability": link.probability,
            "shared_devices": link.shared_devices,
            "tables_together": link.tables_together,
            "signals": self.signals(link.signals),
            "habits": [
                {
                    "behaviour": self.say(each.behaviour),
                    "counts": [*map(_named_counts, each.counts)],
                    "typical": _named_counts(each.typical),
                }
                for each in link.habits
            ],
        }


def _named_rates(case: Comparison | Contrast) -> dict[str, Any]:
    together, elsewhere = map(_named_counts, (case.together, case.elsewhere))
    return {"together": together, "elsewhere": elsewhere, "typical": case.typical}


def _named_counts(counts: Sequence[int]) -> dict[str, int]:
    times, chances = counts
    return {"times": times, "chances": chances}
