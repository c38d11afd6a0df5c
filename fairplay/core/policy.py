"""The kinds of flag and the actions of a decision. Code elsewhere asks here what each implies.

A new one also needs its words in the message catalogs, and a test fails until it has them.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

Role = Literal["beneficiary", "feeder", "partner", "primary", "secondary", "sandbagger"]

FlagKind = Literal["boosting", "kingmaking", "multi_account", "sandbagging"]
CaseKind = Literal[FlagKind, "returned", "other"]


class KindRules(NamedTuple):
    """``roles`` are of the beneficiary, of the others beside one, and of all without one."""

    about: Literal["partner play", "solo play", "identity"]
    roles: tuple[Role, Role, Role]


FLAG_KINDS: dict[str, KindRules] = {
    "boosting": KindRules("partner play", ("beneficiary", "feeder", "partner")),
    "kingmaking": KindRules("partner play", ("beneficiary", "feeder", "partner")),
    "multi_account": KindRules("identity", ("primary", "secondary", "secondary")),
    "sandbagging": KindRules("solo play", ("sandbagger", "sandbagger", "sandbagger")),
}
CASE_KINDS: tuple[str, ...] = get_args(CaseKind)
PARTNER_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "partner play")
# These accuse one account of giving games away to anybody, and share a case with no other.
SOLO_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "solo play")
# These accuse nobody of cheating at a table, and "different people" answers them.
IDENTITY_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "identity")


def policy_cited(kinds: Iterable[str]) -> list[str]:
    """The paragraphs of the policy that go with a case, as their keys in the catalogs."""
    solo = [kind for kind in kinds if kind in SOLO_KINDS]
    return [*(solo or ("same_ip", "kingmaking", "self_play")), "appeal"]


DecisionAction = Literal["dismiss", "warn", "suspend", "remove", "reset"]


class ActionRules(NamedTuple):
    """A sanction reaches the feed under its own name, but a reset as `set_rating`."""

    sanctions: bool = True
    ends: bool = False  # It takes an ``until``.
    suspends: bool = False
    removes: bool = False
    resets: bool = False  # It takes a primary, and removes the secondaries.
    undone_by: str | None = None  # The feed's action for its reversal.

    @property
    def is_for_self_play(self) -> bool:
        return self.removes or self.resets


ACTIONS: dict[str, ActionRules] = {
    "dismiss": ActionRules(sanctions=False),
    "warn": ActionRules(undone_by="withdraw_warning"),
    "suspend": ActionRules(ends=True, suspends=True, undone_by="restore"),
    "remove": ActionRules(removes=True, undone_by="restore"),
    "reset": ActionRules(resets=True),
}
REMOVALS = tuple(name for name, rules in ACTIONS.items() if rules.removes)
