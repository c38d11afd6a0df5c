"""A site's facts, worked out from its raw records with the rules engine alone.

Nothing here imports `fairplay`, so a fault in detection cannot hide itself by being made twice.
It reads three-card tables under the rule book, and results-only tables.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from ipaddress import ip_network
from itertools import combinations

import numpy as np

import seotda

_HANDS = list(combinations(range(len(seotda.DECK)), 3))
_MASKS = np.array([sum(1 << card for card in cards) for cards in _HANDS])


@cache
def _results():
    """Return each full hand's share of a showdown with each other one, or NaN if they overlap."""
    kinds = [seotda.hand_of(cards) for cards in _HANDS]
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    kind = np.array([numbers[each] for each in kinds])
    shares = np.full((len(_HANDS), len(_HANDS)), np.nan)
    own, rival = np.nonzero(_MASKS[:, None] & _MASKS == 0)
    matchups = kind[own] * len(numbers) + kind[rival]
    _, examples, same = np.unique(matchups, return_index=True, return_inverse=True)
    left = [seotda.showdown([_HANDS[own[i]], _HANDS[rival[i]]]) for i in examples]
    shares[own, rival] = np.array([(0 in seats) / len(seats) for seats in left])[same]
    return shares


@cache
def _completions(cards):
    mask = sum(1 << card for card in cards)
    return np.flatnonzero(_MASKS & mask == mask)


@cache
def heads_up(own, rival):
    """Return what `seotda.win_chance` gives against one rival, from a table that is faster."""
    shares = _results()[_completions(own)[:, None], _completions(rival)]
    return float(shares[shares >= 0].mean())


@dataclass(frozen=True)
class Turn:
    """The table just before one betting decision, and what the seat then did."""

    table_id: str
    round: int
    move: int
    who: str
    verb: str
    spent: int
    last_digit: int  # Of the total that a raise names, without the zeros that end every bet.
    owed: int
    pot: int
    stack: int
    can_raise: bool
    is_forced: bool
    is_late: bool
    is_last_street: bool
    is_covered: bool  # Whether a call would leave every live seat some chips.
    seated: int
    bettor: str | None
    cards: dict  # By account, for every seat that was dealt in.
    shown: dict
    live: tuple

    @property
    def rivals(self):
        return [name for name in self.live if name != self.who]

    @property
    def action(self):
        return {"timeout": "die", "check": "pass", "call": "pass"}.get(self.verb, self.verb)

    @property
    def size(self):
        """What a raise added, as a share of the pot after a call."""
        return (self.spent - self.owed) / (self.pot + self.owed)

    @property
    def strength(self):
        """The geometric mean of its chances against each rival's shown card."""
        chances = [heads_up(self.cards[self.who], self.shown[name]) for name in self.rivals]
        return math.prod(chances) ** (1 / len(chances))

    def hand(self, name):
        return seotda.hand_of(self.cards[name])

    def showdown_chance(self, name, among):
        dead = [card for other, own in self.cards.items() if other not in among for card in own]
        rivals = [self.cards[other] for other in among if other != name]
        return float(seotda.win_chance(self.cards[name], rivals, dead)) if rivals else 1.0


class RawSite:
    def __init__(self, records):
        self.records = {record["table_id"]: record for record in records}
        self.seats = defaultdict(dict)  # By account and table, in order of time.
        for record in sorted(records, key=_time):
            for seat in record["seats"]:
                address = {"ip": _address(seat["ip"])} if seat.get("ip") else {}
                self.seats[seat["account"]][record["table_id"]] = seat | address
        self._turns, self._changes = {}, _rating_changes(records)

    def together(self, one, other):
        return [table for table in self.seats[one] if table in self.seats[other]]

    def with_moves(self, tables):
        """Keep the tables with moves, except those of two with nothing at stake."""
        records = (self.records[table] for table in tables)
        return [
            record["table_id"]
            for record in records
            if record.get("rounds") and (record.get("rated", True) or len(record["seats"]) > 2)
        ]

    def rating_change(self, account, table):
        return self._changes.get((account, table), 0)

    def used(self, account, field):
        return {seat[field] for seat in self.seats[account].values() if seat.get(field)}

    def shared(self, accounts, field):
        return set.intersection(*(self.used(account, field) for account in accounts))

    def lost_to(self, loser, winner):
        rank = lambda account, table: self.seats[account][table]["rank"]  # noqa: E731
        return [t for t in self.together(loser, winner) if rank(loser, t) > rank(winner, t)]

    def clashes(self, one, other):
        """Count the tables of one account that overlap in time with another table of the other."""

        def spans(account, without):
            tables = (self.records[t] for t in self.seats[account] if t not in self.seats[without])
            return [
                [datetime.fromisoformat(record[end]) for end in ("started_at", "ended_at")]
                for record in tables
                if "started_at" in record
            ]

        theirs = spans(other, one)
        return sum(
            any(a < end and start < b for a, b in theirs) for start, end in spans(one, other)
        )

    def turns_of(self, account, tables):
        """Return the account's decisions at these tables, without the forced ones."""
        turns = (turn for table in self.with_moves(tables) for turn in self.turns(table).values())
        return [turn for turn in turns if turn.who == account and not turn.is_forced]

    @cached_property
    def sample(self):
        """Everyone's decisions at about 150 evenly spaced tables."""
        tables = self.with_moves(sorted(self.records, key=lambda name: _time(self.records[name])))
        tables = tables[:: len(tables) // 150 + 1]
        return [t for table in tables for t in self.turns(table).values() if not t.is_forced]

    def turns(self, table_id):
        if table_id not in self._turns:
            turns = list(_replay(self.records[table_id]))
            unit, divisor = 1, math.gcd(*(turn.spent for turn in turns))
            while divisor and divisor % (10 * unit) == 0:
                unit *= 10
            self._turns[table_id] = {
                turn.move: replace(turn, last_digit=turn.last_digit // unit % 10) for turn in turns
            }
        return self._turns[table_id]


def _time(record):
    return record["ended_at"], record["table_id"]


def _address(ip):
    """The devices of one home have different IPv6 addresses within one /64 network."""
    return str(ip_network(f"{ip}/64", strict=False)) if ":" in ip else ip


def _rating_changes(records):
    """Return each seat's Elo change, by the manual's formula with the default settings."""
    ratings, finished, changes = defaultdict(lambda: 1500.0), defaultdict(int), {}
    for record in sorted(records, key=_time):
        if not record.get("rated", True):
            continue
        ranks = {seat["account"]: seat["rank"] for seat in record["seats"]}
        before = {name: ratings[name] for name in ranks}
        for name, rank in ranks.items():
            surprise = sum(
                ((rank < other_rank) + (rank <= other_rank)) / 2
                - 1 / (1 + 10 ** ((before[other] - before[name]) / 400))
                for other, other_rank in ranks.items()
            )
            k = 60 if finished[name] < 10 else 40 if finished[name] < 20 else 20
            change = k * surprise * min(len(ranks), 4) / 2 / (len(ranks) - 1)
            changes[name, record["table_id"]] = change
            ratings[name] += change
            finished[name] += 1
    return changes


def _replay(record):
    names = [seat["account"] for seat in record["seats"]]
    table = seotda.Table(len(names), seotda.Rules(**record["rules"]))
    for number, events in enumerate(record["rounds"], 1):
        table.start_round()
        bettor = None
        for event in events:
            seat, verb, *amount = event.split()
            seat, legal = int(seat), table.legal_actions()
            if verb == "deal":
                bettor = None
            if legal and legal.seat == seat:
                spent = legal.owed + (int(amount[0]) - table.bet if verb == "raise" else 0)
                spent = min(spent, table.chips[seat]) if verb in ("raise", "call") else 0
                can_answer = any(table.chips[other] for other in table.live if other != seat)
                dealt_in = [at for at in range(len(names)) if table.cards(at)]
                rounds = record["rules"]["rounds"]
                yield Turn(
                    table_id=record["table_id"],
                    round=number,
                    move=table.move + 1,
                    who=names[seat],
                    verb=verb,
                    spent=spent,
                    last_digit=int(amount[0]) if verb == "raise" else 0,
                    owed=legal.owed,
                    pot=table.pot,
                    stack=table.chips[seat],
                    can_raise="raise" in legal.verbs,
                    is_forced=verb in ("check", "call") and not spent and not can_answer,
                    is_late=number == rounds or number / rounds > 0.72,
                    is_last_street=len(table.cards(seat)) == 3,
                    is_covered=all(table.chips[at] > legal.owed for at in table.live),
                    seated=len(names),
                    bettor=bettor,
                    cards={names[at]: tuple(sorted(table.cards(at))) for at in dealt_in},
                    shown={names[at]: table.face_up(at) for at in dealt_in},
                    live=tuple(names[at] for at in table.live),
                )
                bettor = names[seat] if verb == "raise" else bettor
            table.apply(event)
