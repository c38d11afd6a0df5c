"""This module computes the dated lines by which decisions and reversals change ratings.

A dated line adds an amount to one rating on one date. No other rating changes at that moment, so
a game server can follow every line from the action feed.

Each function compares today's ratings with the ratings of a counterfactual history, and returns
the lines that close the gap. Calling a function again after its lines are stored returns nothing.
In every function, ``standing`` are the decisions that stand, oldest first, ``lines`` are all the
lines so far, and ``at`` is the date of the new lines, in microseconds.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from fairplay.moderation.cases.decided import Decision
from fairplay.moderation.decisions.adjustments import adjustments_of, reset_of, standing_lines
from fairplay.moderation.decisions.rerating import Rater
from fairplay.rating.elo import DatedLine, Floats

# A difference of fewer rating points than this is a rounding error, and gets no line.
_ROUNDING_ERROR = 1e-9
# A reversal does not repay fewer rating points than this to a player whom the decision affected
# only through later games. Such small effects reach almost everyone.
_LEAST_REPAYMENT = 0.05


class _Counterfactual(NamedTuple):
    """A history to compare a player's rating with. Players who share one are rated together."""

    counted_tables: frozenset[str]  # The tables of this annulment that count for the player.
    other_tables: frozenset[str]  # The tables for which other decisions gave the player lines.
    other_decisions: tuple[int, ...]  # The ids of those other decisions.


def annulling_lines(
    rate: Rater,
    decision: Decision,
    standing: Sequence[Decision],
    lines: Sequence[DatedLine],
    at: int,
    accounts: Collection[str] | None = None,
) -> list[DatedLine]:
    """Return the rating changes that a standing annulment has yet to make.

    If ``accounts`` is given, only their changes are returned. A victim rises to the rating that it
    would have without the annulled tables, and a sanctioned account falls to that rating. Tables
    for which other decisions gave an account lines are left out together with those lines, so that
    nothing is paid twice.
    """
    tables, ledger = frozenset(decision.terms.annulled), rate.ledger
    valid = standing_lines(standing, lines)
    by_id = {each.id: each for each in standing} | {decision.id: decision}

    def rating_without(tables: frozenset[str], *decision_ids: int) -> Floats:
        dropped = {line for line in valid if line.decision_id in decision_ids}
        adjustments = adjustments_of(standing, [line for line in lines if line not in dropped])
        return rate.without(tables, adjustments) if tables else rate(adjustments).rating

    @cache  # The members of a large farm all get the same answer.
    def tables_without(decision_id: int, barring: tuple[int, ...]) -> frozenset[str]:
        barred = (by_id[each].terms.offence_tables for each in barring)
        return frozenset(by_id[decision_id].terms.annulled).difference(*barred)

    def counted_tables(of: Decision, account: str) -> frozenset[str]:
        """Return the annulled tables for which a decision may change this account's rating."""
        return tables_without(of.id, _barring(of, account, standing))

    groups: dict[_Counterfactual, list[int]] = defaultdict(list)
    forfeiting = []
    for player in sorted(ledger.players_at(tables)):
        game, account = ledger.games[player], ledger.accounts[player]
        is_wanted = accounts is None or account in accounts
        if not is_wanted or account in (*decision.lifted, decision.terms.primary):
            continue
        moved_by = {x.decision_id for x in valid if (x.game, x.account) == (game, account)}
        counted = counted_tables(decision, account)
        if len(counted) == len(tables) or player in ledger.players_at(counted):
            others = tuple(sorted(moved_by - {decision.id}))
            of_others = (counted_tables(by_id[each], account) for each in others)
            groups[_Counterfactual(counted, frozenset().union(*of_others), others)].append(player)
        elif decision.id in moved_by:
            forfeiting.append(player)
    if not groups and not forfeiting:
        return []

    current, undecided = rating_without(frozenset()), rating_without(frozenset(), decision.id)
    targets = {player: undecided[player] for player in forfeiting}
    for (counted, other_tables, others), players in groups.items():
        without_counted = rating_without(counted | other_tables, decision.id, *others)
        without_all = rating_without(tables | other_tables, decision.id, *others)
        for player in players:
            # An account may be barred from repayment at some tables. What it won at those tables
            # still reduces what it is repaid.
            fair = min(without_counted[player], without_all[player])
            limit = min if decision.punishes(ledger.accounts[player]) else max
            targets[player] = limit(fair, undecided[player])
    return [
        line
        for player, target in targets.items()
        for line in _line(rate, "annulment", decision, player, target - current[player], at)
    ]


def _barring(decision: Decision, account: str, standing: Sequence[Decision]) -> tuple[int, ...]:
    """Return the ids of the decisions whose tables this annulment leaves out for the account.

    All tables count for an account that this decision sanctions. For any other account, a table is
    left out if some decision sanctioned the account for it. A table is also left out if this or an
    earlier decision listed the account as an unpaid suspect there, unless this decision repays the
    account explicitly.
    """
    terms = decision.terms
    if decision.punishes(account):
        return ()
    barring = [each for each in standing if each.punishes(account)]
    if account in terms.unpaid or account not in terms.suspects:
        so_far = standing[: [each.id for each in standing].index(decision.id) + 1]
        barring += [each for each in so_far if account in each.terms.unpaid]
    return tuple(each.id for each in barring)


def overlapping_annulments(decision: Decision, standing: Sequence[Decision]) -> list[Decision]:
    """Return the other standing decisions that annul a table of this decision's offence."""
    tables = set(decision.terms.offence_tables)
    others = (each for each in standing if each.id != decision.id)
    return [each for each in others if not tables.isdisjoint(each.terms.annulled)]


def withdrawing_lines(
    rate: Rater,
    decision: Decision,
    standing: Sequence[Decision],
    lines: Sequence[DatedLine],
    at: int,
) -> list[DatedLine]:
    """Take back what other annulments repaid to the accounts that a new decision sanctions.

    Each line belongs to the annulment that it corrects, so it ends when that is reversed.
    """
    paid = {(line.decision_id, line.account) for line in standing_lines(standing, lines)}
    new: list[DatedLine] = []
    # One annulment allows for what the others paid, so a withdrawal from one can change another.
    for annulment in 2 * overlapping_annulments(decision, standing):
        repaid = decision.sanctions.keys() - annulment.sanctions.keys()
        if repaid := {account for account in repaid if (annulment.id, account) in paid}:
            new += annulling_lines(rate, annulment, standing, [*lines, *new], at, repaid)
    net: dict[tuple[str, str], float] = defaultdict(float)
    for line in new:
        net[line.game, line.account] += line.delta
    # A sanction never raises a rating, even if later play has made the repayment look too small.
    return [x._replace(case_id=decision.case_id) for x in new if net[x.game, x.account] < 0]


def reversing_lines(
    rate: Rater,
    decision: Decision,
    accounts: Collection[str] | None,
    standing: Sequence[Decision],
    lines: Sequence[DatedLine],
    at: int,
) -> list[DatedLine]:
    """Return the lines that put players' ratings where they would be without a decision.

    If ``accounts`` is given, the decision is reversed only for those accounts. ``standing`` are the
    decisions as the reversal leaves them.
    """
    ledger, terms, new = rate.ledger, decision.terms, list[DatedLine]()
    players = players_moved(rate, decision, accounts, lines)
    primary = terms.primary
    if primary and decision.punishes(primary) and (accounts is None or primary in accounts):
        # The reset stays in the history as a line that adds an amount. An earlier table that is
        # imported late then changes the rating again.
        reset, rest = reset_of(decision, primary), adjustments_of(standing, lines)
        for step in rate(rest._replace(resets=rest.resets | {reset})).steps:
            if step.cause == reset:
                change = step.rating - step.before
                new += _line(rate, "reset", decision, step.player, change, reset.at)
    never_decided = rate(adjustments_of(standing, standing_lines(standing, lines))).rating
    shortfall = never_decided - rate(adjustments_of(standing, [*lines, *new])).rating
    # Later opponents are repaid what the decision cost them, and keep what it brought them.
    bystanders = np.flatnonzero(shortfall > _LEAST_REPAYMENT).tolist()
    for player in sorted(players.union(bystanders)):
        new += _line(rate, "reversal", decision, player, shortfall[player], at)

    # Other annulments may have paid or docked less because this decision stood.
    freed = {*decision.sanctions, *terms.unpaid} if accounts is None else set(accounts)
    seated = players | ledger.players_at(terms.annulled) if accounts is None else players
    affected = freed.union(ledger.accounts[player] for player in seated)
    reset_players = set(ledger.players_of(primary)) if primary else set()
    for other in standing:
        if other.id == decision.id:
            continue
        tables = set(other.terms.annulled)
        allowed_for_it = other.id > decision.id and not tables.isdisjoint(terms.annulled)
        if allowed_for_it or reset_players & ledger.players_at(tables):
            new += annulling_lines(rate, other, standing, [*lines, *new], at, affected)
        elif not tables.isdisjoint(terms.offence_tables):
            new += annulling_lines(rate, other, standing, [*lines, *new], at, freed)
    return new


def players_moved(
    rate: Rater, decision: Decision, accounts: Collection[str] | None, lines: Sequence[DatedLine]
) -> set[int]:
    """Return the players whose ratings the decision moved. ``accounts`` narrows the result."""
    ledger, primary = rate.ledger, decision.terms.primary
    players = players_named(rate, [line for line in lines if line.decision_id == decision.id])
    if primary and decision.punishes(primary):
        players.update(ledger.players_of(primary))
    return {p for p in players if accounts is None or ledger.accounts[p] in accounts}


def players_named(rate: Rater, lines: Sequence[DatedLine]) -> set[int]:
    """Return the players that these lines are for, without those that have no rated table."""
    return set(rate.ledger.numbers([(line.game, line.account) for line in lines])) - {-1}


def _line(
    rate: Rater,
    kind: Literal["annulment", "reset", "reversal"],
    decision: Decision,
    player: int,
    delta: float,
    at: int,
) -> Iterator[DatedLine]:
    """Yield one line, or none if the amount is only a rounding error."""
    if abs(delta) > _ROUNDING_ERROR:
        game, account = rate.ledger.games[player], rate.ledger.accounts[player]
        yield DatedLine(at, kind, game, account, float(delta), decision.case_id, decision.id)
