"""Properties of the arithmetic of refunds."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairplay.moderation.decisions.refund_shares import in_proportion, share_refund

ACCOUNTS, TABLES = st.sampled_from("abcdef"), st.sampled_from(["t1", "t2", "t3", "t4"])
CHIPS = st.integers(-50, 50) | st.integers(-(10**18), 10**18)
WINNINGS = st.dictionaries(TABLES, st.dictionaries(ACCOUNTS, CHIPS, min_size=3), min_size=2)
# Each decision has its tables, its sanctioned accounts, and its other suspects.
DECISION = st.tuples(
    st.lists(TABLES, min_size=1, unique=True),
    st.sets(ACCOUNTS, min_size=1, max_size=2),
    st.sets(ACCOUNTS, max_size=1),
)
quick = settings(max_examples=150, deadline=None, derandomize=True)


def net(winnings, tables, *accounts):
    return sum(winnings.get(table, {}).get(name, 0) for table in tables for name in accounts)


@pytest.mark.slow
@quick
@given(CHIPS, st.dictionaries(ACCOUNTS, CHIPS.map(abs).filter(bool), min_size=1))
def test_shares_are_whole_and_within_a_chip_of_their_proportion(available, losses):
    shares, lost = in_proportion(available, losses), sum(losses.values())
    total = max(0, min(available, lost))
    assert sum(shares.values()) == total
    assert all(type(chips) is int and 0 < chips <= losses[name] for name, chips in shares.items())
    for name, loss in losses.items():
        assert abs(shares.get(name, 0) - Fraction(total * loss, lost)) < 1
    assert in_proportion(available, dict(reversed(losses.items()))) == shares


@pytest.mark.slow
@quick
@given(WINNINGS, DECISION)
def test_a_first_refund_pays_all_that_it_may(winnings, decision):
    tables, sanctioned, suspects = decision
    outsiders = set("abcdef") - sanctioned - suspects
    lost = sum(max(0, -net(winnings, tables, name)) for name in outsiders)
    paid = sum(share_refund(tables, winnings, sanctioned, suspects, []).chips.values())
    assert paid == max(0, min(lost, net(winnings, tables, *sanctioned)))


@pytest.mark.slow
@quick
@given(WINNINGS, st.lists(DECISION, min_size=2, max_size=4))
def test_no_run_of_decisions_pays_too_much_or_twice(winnings, decisions):
    earlier = []
    for tables, sanctioned, suspects in decisions:
        refund = share_refund(tables, winnings, sanctioned, suspects, earlier)
        assert set(refund.counted) <= set(tables)
        assert refund.chips.keys().isdisjoint(sanctioned | suspects)
        for these in tables, refund.counted:
            assert sum(refund.chips.values()) <= max(0, net(winnings, these, *sanctioned))
            assert all(chips <= -net(winnings, these, name) for name, chips in refund.chips.items())
        earlier.append(refund)
        if refund.chips:
            assert share_refund(tables, winnings, sanctioned, suspects, earlier).chips == {}
    counted = [table for refund in earlier for table in refund.counted]
    assert len(counted) == len(set(counted))


def test_a_win_at_a_refunded_table_still_counts_against_a_loss():
    winnings = {
        "t1": {"cheat": 100, "ann": -100},
        "t2": {"cheat": 10, "ann": 50, "bo": -60},
        "t3": {"cheat": 80, "ann": -80},
    }
    earlier = [share_refund([table], winnings, ["cheat"], [], []) for table in ("t1", "t2")]
    assert [refund.chips for refund in earlier] == [{"ann": 100}, {"bo": 10}]
    assert share_refund([*winnings], winnings, ["cheat"], [], earlier).chips == {"ann": 30}
