"""What detection hands over. Everything here turns into plain JSON and back."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import Message, render
from fairplay.core.policy import FlagKind, Role

# What a signal rests on, the hardest to explain away first.
SignalCategory = Literal["cards", "behaviour", "results", "context"]


@dataclass(frozen=True, slots=True)
class Threshold:
    """What a pair had to reach in one scan, and the mean prior weight of the pairs tested."""

    score: float
    pairs_tested: int
    mean_weight: float


@dataclass(frozen=True, slots=True)
class FlagSignal:
    label: Message
    weight: float  # Nats. Negative where it speaks for the suspects.
    basis: SignalCategory | None = (
        None  # None for a signal without a category, such as an analyst's.
    )


@dataclass(frozen=True, slots=True)
class Evidence:
    table_id: str
    move: int | None  # None where the whole table is the evidence.
    note: Message


@dataclass(frozen=True, slots=True)
class Comparison:
    """How often an account does something: with its partner, and with everyone else."""

    account: str
    partner: str
    behaviour: Message
    together: tuple[int, int]  # Times, and chances.
    elsewhere: tuple[int, int]


@dataclass(frozen=True, slots=True)
class Harm:
    """Rating at the suspect tables: what each suspect gained, and what each outsider lost.

    The last two say the same in chips, for those of the tables that are cash ones.
    """

    gains: dict[str, float] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    chip_gains: dict[str, float] = field(default_factory=dict)
    chip_losses: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class MoveReport:
    """The reading of one move that a player reported. Chips are expected values."""

    account: str
    cost: float
    paid: str | None  # The seat that got most of it, if one did.
    gain: float
    usual: float | None  # The chance that an average player does the like, given a model.
    thrown: bool  # It plainly cost its maker, and paid that one seat.
    note: StaffMessage


@dataclass(frozen=True, slots=True)
class Flag:
    kind: FlagKind
    scheme: str
    roles: dict[str, Role]  # The suspects; any beneficiary first.
    queued: bool
    moves_checked: bool
    tables: list[str]
    summary: Message
    signals: list[FlagSignal]
    evidence: list[Evidence]
    comparisons: list[Comparison]
    innocent: list[Message]
    harm: Harm
    detector: str | None = None  # The name of an analyst's own.
    excused_by: str | None = None  # The label that has turned this queued flag into a lead.

    @property
    def accounts(self) -> list[str]:
        return list(self.roles)

    @property
    def beneficiary(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "beneficiary"), None)

    @property
    def score(self) -> float:
        """Worked out from its parts, so the number and the explanation cannot disagree."""
        return math.fsum(signal.weight for signal in self.signals)

    def in_words(self, language: str = "en") -> dict[str, Any]:
        """The flag as the command line and the API give it."""

        def say(said: Message) -> str:
            return render(said, language)

        def counts(times: int, chances: int) -> dict[str, int]:
            return {"times": times, "chances": chances}

        return {
            "kind": self.kind,
            "accounts": self.accounts,
            "beneficiary": self.beneficiary,
            "score": self.score,
            "queued": self.queued,
            "tables": self.tables,
            "summary": say(self.summary),
            "evidence": [
                {"table_id": e.table_id, "move": e.move, "note": say(e.note)} for e in self.evidence
            ],
            "scheme": self.scheme,
            "detector": self.detector,
            "roles": self.roles,
            "moves_checked": self.moves_checked,
            "signals": [
                {"label": say(s.label), "weight": s.weight, "basis": s.basis} for s in self.signals
            ],
            "comparisons": [
                {"account": c.account, "partner": c.partner, "behaviour": say(c.behaviour)}
                | {"together": counts(*c.together), "elsewhere": counts(*c.elsewhere)}
                for c in self.comparisons
            ],
            "innocent": [say(reading) for reading in self.innocent],
            "harm": asdict(self.harm),
        }
