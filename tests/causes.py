"""Logged rounds that are valid, and yet are not paid as we would pay them."""

from datetime import UTC, datetime

from tests.support import Record, played_table


def logged_round(*events: str) -> Record:
    return {"variant": "two-card", "stacks": [50, 50], "events": ["0 ante 5", "1 ante 5", *events]}


UPSET = logged_round(
    "0 deal 4Y 9Y", "1 deal 1G 2Y", "1 win 10"
)  # A gusa voids it, and the ali is paid.
UNPAID = logged_round("0 deal 2Y 6Y", "1 deal 2T 5Y", "0 win 7")


def logged_table(table_id: str, *rounds: Record) -> Record:
    return played_table(table_id, rules=None, rounds=list(rounds))


def now() -> datetime:
    return datetime.now(UTC)
