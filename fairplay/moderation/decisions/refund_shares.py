"""This module works out the refund of chips to the victims of a cash game. It reads no database."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from fairplay.moderation.cases.decided import Refund

# This maps the id of a table to the chips that each account won there. A loss is negative.
Winnings: TypeAlias = Mapping[str, Mapping[str, int]]


def share_refund(
    tables: Sequence[str],
    winnings: Winnings,
    sanctioned: Collection[str],
    suspects: Collection[str],
    earlier: Iterable[Refund],
) -> Refund:
    """Share the sanctioned accounts' net winnings at ``tables`` among the outsiders who lost there.

    Outsiders are the accounts that are neither ``sanctioned`` nor ``suspects``. A table counts only
    if it is in ``winnings``, and if no ``earlier`` refund has counted it. ``winnings`` should also
    hold the tables of the earlier refunds.

    >>> table = {"cheat": 90, "ann": -100, "bo": -50, "cy": 60}
    >>> share_refund(["t1"], {"t1": table}, ["cheat"], [], []).chips
    {'ann': 60, 'bo': 30}
    """
    asked = set(tables)
    overlapping = [refund for refund in earlier if not asked.isdisjoint(refund.counted)]
    spent = {table for refund in overlapping for table in refund.counted}
    counted = sorted(asked.intersection(winnings) - spent)
    # Leaving out the tables that were refunded before must not raise an amount, as it would for an
    # account that won at one of them. Each amount is therefore also limited by the result with
    # those tables included.
    at_counted, at_asked = _net(winnings, counted), _net(winnings, asked)
    after_refunds = _net(winnings, asked | spent)
    for refund in overlapping:
        after_refunds.update(refund.chips)
    won = min(sum(net[account] for account in set(sanctioned)) for net in (at_counted, at_asked))
    losses = {
        account: min(-net[account] for net in (at_counted, at_asked, after_refunds))
        for account in at_counted
        if account not in sanctioned and account not in suspects
    }
    chips = in_proportion(won, {account: loss for account, loss in losses.items() if loss > 0})
    return Refund(list(tables), counted if chips else [], chips)


def in_proportion(available: int, losses: Mapping[str, int]) -> dict[str, int]:
    """Divide whole chips in proportion to the losses, and give nobody more than its loss.

    This is the method of largest remainders: each share is rounded down, and the chips that are
    left go to the shares that lost most in rounding. A tie goes to the account that sorts first.

    >>> in_proportion(10, {"bo": 20, "ann": 20, "cy": 20})
    {'ann': 4, 'bo': 3, 'cy': 3}
    """
    lost = sum(losses.values())
    total = min(available, lost)
    if total <= 0:
        return {}
    shares = {account: total * losses[account] // lost for account in sorted(losses)}
    by_remainder = sorted(shares, key=lambda account: -(total * losses[account] % lost))
    for account in by_remainder[: total - sum(shares.values())]:
        shares[account] += 1
    return {account: chips for account, chips in shares.items() if chips}


def _net(winnings: Winnings, tables: Iterable[str]) -> Counter[str]:
    """Return each account's net winnings over these tables."""
    net = Counter[str]()
    for table in tables:
        net.update(winnings.get(table, {}))
    return net
