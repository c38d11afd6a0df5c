"""This module lists the kinds of flag and the actions of a decision, and what each implies.

Other code asks here rather than naming a kind or an action. A new one also needs its words in the
message catalogs, and a test fails until it has them.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

Role = Literal[
    "beneficiary", "feeder", "partner", "primary", "secondary", "sandbagger", "superuser", "bot"
]

FlagKind = Literal[
    "boosting", "kingmaking", "multi_account", "sandbagging", "superuser", "automation"
]
CaseKind = Literal[FlagKind, "returned", "other"]


class KindRules(NamedTuple):
    """What a kind of flag accuses its accounts of."""

    about: Literal["partner play", "solo play", "identity"]
    # These are the beneficiary's role, the others' role, and everyone's role if none gains most.
    roles: tuple[Role, Role, Role]
    # This is true if the suspect gives rating or chips away, so that its losses are the harm.
    gives_away: bool = False


FLAG_KINDS: dict[str, KindRules] = {
    "boosting": KindRules("partner play", ("beneficiary", "feeder", "partner")),
    "kingmaking": KindRules("partner play", ("beneficiary", "feeder", "partner")),
    "multi_account": KindRules("identity", ("primary", "secondary", "secondary")),
    "sandbagging": KindRules("solo play", ("sandbagger",) * 3, gives_away=True),
    "superuser": KindRules("solo play", ("superuser",) * 3),
    "automation": KindRules("solo play", ("bot",) * 3),
}
CASE_KINDS: tuple[str, ...] = get_args(CaseKind)
# These kinds accuse several accounts of playing for each other.
PARTNER_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "partner play")
# These kinds accuse one account and implicate nobody else, so no other account joins their cases.
SOLO_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "solo play")
# These kinds accuse an account of losing on purpose to anybody.
LOSING_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.gives_away)
# These kinds accuse nobody of cheating at a table. Recording "different people" answers them.
IDENTITY_KINDS = frozenset(k for k, rules in FLAG_KINDS.items() if rules.about == "identity")
# A gift that a table's review finds has this nominal score, in nats. No statistical test weighs it.
GIFT_SCORE = 5.0


def policy_cited(kinds: Iterable[str]) -> list[str]:
    """Return the catalog keys of the paragraphs of the policy that apply to a case."""
    solo = [kind for kind in kinds if kind in SOLO_KINDS]
    return [*(solo or ("same_ip", "kingmaking", "self_play")), "appeal"]


DecisionAction = Literal["dismiss", "warn", "suspend", "remove", "reset"]


class ActionRules(NamedTuple):
    """What an action does.

    In the feed, a sanction appears under its own name, except that a reset appears as `set_rating`.
    """

    sanctions: bool = True  # The action is a sanction.
    ends: bool = False  # The action needs an end time, ``until``.
    suspends: bool = False  # The account may not play until that time.
    removes: bool = False  # The account may never play again.
    resets: bool = False  # The action resets the primary's rating, and removes the secondaries.
    undone_by: str | None = None  # This action goes into the feed when the decision is reversed.

    @property
    def is_for_self_play(self) -> bool:
        """Tell whether the policy prescribes this action only for playing against oneself."""
        return self.removes or self.resets


ACTIONS: dict[str, ActionRules] = {
    "dismiss": ActionRules(sanctions=False),
    "warn": ActionRules(undone_by="withdraw_warning"),
    "suspend": ActionRules(ends=True, suspends=True, undone_by="restore"),
    "remove": ActionRules(removes=True, undone_by="restore"),
    "reset": ActionRules(resets=True),
}
REMOVALS = tuple(name for name, rules in ACTIONS.items() if rules.removes)
# These actions keep a person from playing, for good or for a time.
BANS = tuple(name for name, rules in ACTIONS.items() if rules.removes or rules.suspends)
