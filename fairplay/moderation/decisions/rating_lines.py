"""The dated lines by which an annulment repays, and a reversal undoes.

A line moves one rating on one date, so nobody moves whom the preview does not name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np

from fairplay.moderation.cases.decided import Decision
from fairplay.moderation.decisions.adjustments import (
    adjustments_of,
    reset_of,
    standing_lines,
    without_reversed,
)
from fairplay.moderation.decisions.refolding import Rater
from fairplay.rating.elo import DatedLine

_ROUNDING = 1e-9
_WORTH_TELLING = 0.05  # Points. A decision ripples on to everybody, by less than this.


def annulling_lines(
    rate: Rater,
    decision: Decision,
    standing: Sequence[Decision],
    lines: Sequence[DatedLine],
    at: int,
) -> list[DatedLine]:
    """What one of the ``standing`` decisions still owes to those who sat at its annulled tables.

    An outsider gets what it would have more had they not counted, and the sanctioned lose what
    they would have less. Tables for which an account has had a line before are left out as well,
    with that line, so nothing is paid twice.
    """
    tables, ledger = frozenset(decision.terms.annulled), rate.ledger
    valid = standing_lines(standing, lines)
    annulled = {each.id: each.terms.annulled for each in standing}

    def lines_but(*left_out: int) -> list[DatedLine]:
        gone = {line for line in valid if line.decision_id in left_out}
        return [line for line in lines if line not in gone]

    groups: dict[tuple[frozenset[str], tuple[int, ...]], list[int]] = defaultdict(list)
    for player in sorted(ledger.players_at(tables)):
        game, account, own = ledger.games[player], ledger.accounts[player], tables
        if account in (*decision.lifted, decision.terms.primary):
            continue
        if account not in decision.sanctions:  # Whoever threw a table is not its victim.
            own = own.difference(*(d.terms.annulled for d in standing if account in d.sanctions))
            if own != tables and player not in ledger.players_at(own):
                continue
        earlier = {x.decision_id for x in valid if (x.game, x.account) == (game, account)}
        earlier.discard(decision.id)
        groups[own.union(*map(annulled.__getitem__, earlier)), (*sorted(earlier),)].append(player)

    found: list[DatedLine] = []
    for (skipped, paid_by), players in groups.items():
        current = rate(adjustments_of(standing, lines)).rating
        base = rate(adjustments_of(standing, lines_but(decision.id))).rating
        without = rate.without(skipped, adjustments_of(standing, lines_but(decision.id, *paid_by)))
        for player in players:
            clip = min if ledger.accounts[player] in decision.sanctions else max
            delta = clip(without[player], base[player]) - current[player]
            found += _line(rate, "annulment", decision, player, delta, at)
    return found


def reversing_lines(
    rate: Rater,
    decision: Decision,
    accounts: Collection[str] | None,
    standing: Sequence[Decision],
    lines: Sequence[DatedLine],
    at: int,
) -> list[DatedLine]:
    """Put those whom it moved where they would be without it: all of them, or just ``accounts``.

    ``standing`` are the decisions as the reversal leaves them.
    """
    ledger, terms, new = rate.ledger, decision.terms, list[DatedLine]()
    players = players_moved(rate, decision, accounts, lines)
    if (primary := terms.primary) in decision.sanctions and primary in (accounts or [primary]):
        assert primary is not None
        reset, rest = reset_of(decision, primary), adjustments_of(standing, lines)
        for step in rate(rest._replace(resets=rest.resets | {reset})).steps:
            if step.cause == reset:
                new += _line(
                    rate, "reset", decision, step.player, step.rating - step.before, reset.at
                )
    target = rate(without_reversed(standing, lines)).rating
    current = rate(adjustments_of(standing, [*lines, *new])).rating
    # Those who have played them since are repaid what that cost them, and keep what it brought.
    owed_back = target - current > _WORTH_TELLING
    owed_back &= accounts is None or terms.dated_lines or not terms.annulled
    for player in sorted(players.union(np.flatnonzero(owed_back).tolist())):
        new += _line(rate, "reversal", decision, player, target[player] - current[player], at)

    # Another annulment paid nothing where this decision had seen to it already.
    seated = ledger.players_at(terms.annulled) | players if accounts is None else players
    named = {(ledger.games[player], ledger.accounts[player]) for player in seated}
    reset_players = set(ledger.players_of(primary)) if primary else set()
    for later in standing:
        tables = set(later.terms.annulled)
        overlaps = later.id > decision.id and tables.intersection(terms.annulled)
        was_hidden = later.id != decision.id and reset_players & ledger.players_at(tables)
        if later.terms.dated_lines and (overlaps or was_hidden):
            owed = annulling_lines(rate, later, standing, [*lines, *new], at)
            new += [line for line in owed if (line.game, line.account) in named]
    return new


def players_moved(
    rate: Rater, decision: Decision, accounts: Collection[str] | None, lines: Sequence[DatedLine]
) -> set[int]:
    """Those whose ratings the decision has moved, or those of them that are ``accounts``."""
    ledger, terms = rate.ledger, decision.terms
    own = [(line.game, line.account) for line in lines if line.decision_id == decision.id]
    players = set(ledger.numbers(own)) - {-1}
    if not terms.dated_lines:
        players |= ledger.players_at(terms.annulled)
    if terms.primary and terms.primary in decision.sanctions:
        players.update(ledger.players_of(terms.primary))
    return {p for p in players if accounts is None or ledger.accounts[p] in accounts}


def _line(
    rate: Rater,
    kind: Literal["annulment", "reset", "reversal"],
    decision: Decision,
    player: int,
    delta: float,
    at: int,
) -> Iterator[DatedLine]:
    if abs(delta) > _ROUNDING:
        who = rate.ledger.games[player], rate.ledger.accounts[player]
        yield DatedLine(at, kind, *who, float(delta), decision.case_id, decision.id)
