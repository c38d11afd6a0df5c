"""This module lists the codes that say why a record was refused or received a warning.

Summaries group records by these codes, and quarantine stores them. Each code has a title in the
message catalogs ``causes_en.toml`` and ``causes_ko.toml``.
"""

from typing import Final, Literal, NamedTuple, TypeAlias

import seotda

RefusalCode: TypeAlias = Literal[
    seotda.ErrorCode,
    # The record disagrees with its own moves, or with a stored table.
    "rank", "final_chips", "mixed_forms", "conflict",
    # The text cannot be split into fields.
    "encoding", "not_json", "bad_row",
    # A field is missing or wrong.
    "missing_field", "time", "future", "no_result", "rows_disagree", "seated_twice",
    "too_few_seats",
    # The rows of a site's database are inconsistent.
    "step_twice", "seat_numbers",
]  # fmt: skip
WarningCode: TypeAlias = Literal[
    "unread_ip", "unread_label", "late_start", "ignored_rule", "ignored_chips", "ignored_cash",
    "ignored_key", "not_counted", "look_alike", "source_changed",
]  # fmt: skip


class Fault(NamedTuple):
    """A fault makes a record unusable. ``reason`` describes it to a person."""

    cause: RefusalCode
    reason: str


class RecordWarning(NamedTuple):
    """A warning says that part of a record was ignored or looks doubtful."""

    cause: WarningCode
    reason: str


CONFLICT: Final = "conflict"
FUTURE = Fault(
    "future", "ended_at is more than a day in the future; check the date, and the site's clock"
)
TOO_LARGE = Fault("too_large", "the record is over 1 MiB")

# A correct log can be refused with these codes if its site has other house rules than the rule
# book. The code "game" is never raised, but quarantine may hold it from a database of schema 0003.
HOUSE_RULES = frozenset((
    "out_of_turn", "card_count", "showing", "out_of_place", "passing", "raise_size",
    "unknown_verb", "seat_count", "round_count", "cut_short", "rank", "final_chips", "rules",
    "game",
))  # fmt: skip
