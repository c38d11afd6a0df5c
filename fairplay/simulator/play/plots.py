"""This module runs a cheating group's *plot*, which changes the members' moves.

The *gainer* is the member who is meant to win a table, and a *donor* is any other member at that
table. *Outsiders* are the seats that are not in the group. A plot's *proof* is the log-likelihood
ratio of its members' moves under the plot against honest play. It measures how detectable the group
is to an observer who knows both policies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import log
from random import Random
from statistics import fmean
from typing import Literal, TypeAlias

from fairplay.simulator.people.odds import odds_at
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.people.styles import Style
from fairplay.simulator.play.house import HouseTable
from fairplay.simulator.play.policy import Choice, View, pick
from seotda import Card, Table

Kind: TypeAlias = Literal[
    "boosting", "kingmaking", "sandbagging", "superuser", "automation", "returned"
]
GROUP_KINDS = ("boosting", "kingmaking")  # These kinds need several accounts at one table.
LONE_KINDS = ("sandbagging", "superuser", "automation")

# The honest chance that the proof assumes for a move outside the honest policy, such as a timeout
# or an unusual sum. It is the rate at which attentive players time out.
_RAREST_MOVE = 0.002


@dataclass(frozen=True, slots=True)
class Turn:
    """What a cheat decides from: the honest view, and the partners' seats and cards."""

    table: Table | HouseTable
    seat: int
    style: Style
    view: View
    honest: Choice
    partners: Sequence[int]  # The group's other seats that are live.
    gainer: int  # The seat that is meant to win this table.
    hands: Sequence[int]  # Only a superuser's tactic may read the hands of other seats.
    bettor: int  # The last seat to raise in this round, or -1.
    # The summed size of each seat's raises in this round. A pot-sized raise counts as 1.
    pressure: Sequence[float]

    @property
    def outsiders(self) -> list[int]:
        """The live seats that are not in the group."""
        return [s for s in self.table.live if s != self.seat and s not in self.partners]

    @property
    def can_feed(self) -> bool:
        """Whether this seat is a donor, and the gainer is still in the pot."""
        return self.gainer in self.partners

    @property
    def is_last_street(self) -> bool:
        """Whether every card has been dealt. A rematch has only one street."""
        return bool(self.table.street or self.table.rematches)

    def chance_against(self, partner: int) -> float:
        """Return this seat's chance against another seat's actual cards."""
        return odds_at(self.table).against_hand(self.hands[self.seat], self.hands[partner])

    def chance_against_outsiders(self, member: int) -> float:
        """Return a member's chance against the outsiders, going by their shown cards."""
        shown = [self.table.shown(seat) for seat in self.outsiders]
        return odds_at(self.table).against_rivals(self.hands[member], shown)

    def chance_against_anyone(self, member: int) -> float:
        """Return how good a member's hand looks to a spectator: its chance against a random one."""
        hand = self.hands[member]
        by_shown = odds_at(self.table).against_shown[hand]
        return fmean(chance for card, chance in enumerate(by_shown) if not hand >> card & 1)

    def holding(self, seat: int) -> int:
        """Return the chips that a seat had before this round."""
        return self.table.chips[seat] + self.table.paid[seat]


# A tactic returns what the scheme calls for at a turn: a chance for each action, or one exact move
# in the engine's notation. It returns None where it leaves the player to play honestly.
Tactic: TypeAlias = Callable[[Turn], Choice | str | None]
# A signal returns which of the first two cards to show, or None where either will do.
Signal: TypeAlias = Callable[[Card, Card], Card | None]


@dataclass(slots=True, eq=False)
class Plot:
    """One cheating group, with the record of what it has done so far."""

    family: str
    kind: Kind
    members: list[SimulatedAccount]
    beneficiary: SimulatedAccount | None
    tactic: Tactic
    rate: float  # The chance of following the tactic, where it calls for a move.
    signal: Signal | None = None
    first_host_gains: bool = False  # Whether each sitting's first host is its gainer.
    gainers: set[str] = field(default_factory=set)  # The ids of those first hosts.
    took_part: set[str] = field(default_factory=set)  # The ids of the members who have played.
    tables: list[str] = field(default_factory=list)
    moves: list[tuple[str, int]] = field(default_factory=list)
    proof: float = 0.0

    def begin_table(self, table_id: str, hosts: Sequence[SimulatedAccount]) -> SimulatedAccount:
        """Note a table, and return its gainer. Without a beneficiary, the members take turns."""
        self.tables.append(table_id)
        self.took_part.update(host.id for host in hosts)
        if self.first_host_gains:
            self.gainers.add(hosts[0].id)
            return hosts[0]
        in_order = [member for member in self.members if member in hosts]
        return self.beneficiary or in_order[len(self.tables) % len(in_order)]

    def follows_tactic(self, rng: Random) -> bool:
        return rng.random() < self.rate

    def decide(self, turn: Turn, moves: Sequence[str], rng: Random) -> str:
        """Choose among ``moves``, one for each action, and add the choice to the proof."""
        # The honest move and the cheating move use the same random number, so they differ only
        # where the scheme changes the chances.
        draw = rng.random()
        move = honest_move = moves[pick(turn.honest, draw)]
        intent = self.tactic(turn)
        if intent is None:
            return move
        if self.follows_tactic(rng):
            move = intent if isinstance(intent, str) else moves[pick(intent, draw)]
        if move != honest_move:
            self.moves.append((self.tables[-1], turn.table.move + 1))
        # Several actions can come to one move, and an observer sees only the move.
        alike = [action for action, other in enumerate(moves) if other == move]
        honest = sum(turn.honest[action] for action in alike)
        if isinstance(intent, str):
            self._weigh(move == intent, honest or _RAREST_MOVE)
        else:
            self._weigh(sum(intent[action] for action in alike), honest)
        return move

    def show(
        self, cards: tuple[Card, Card], honest: Card, chance: float, move: int, rng: Random
    ) -> Card:
        """Return the card that a member shows.

        ``honest`` is the card that it would show without the plot, and ``chance`` is the
        probability of that honest choice.
        """
        intent = self.signal(*cards) if self.signal else None
        if intent is None:
            return honest
        shown = intent if self.follows_tactic(rng) else honest
        if shown != honest:
            self.moves.append((self.tables[-1], move))
        self._weigh(shown == intent, chance if shown == honest else 1 - chance)
        return shown

    def _weigh(self, intended: float, honest: float) -> None:
        """Add a move to the proof, from its chances under the tactic and under honest play."""
        self.proof += log(1 - self.rate + self.rate * intended / honest)
