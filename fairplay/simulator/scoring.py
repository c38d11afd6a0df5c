"""This module scores a scan's flags against the truth of a simulated site."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# A group is provable if its `Plot.proof`, a log-likelihood ratio, reaches this many nats. With
# less, not even someone who knew every policy could pick the group out.
PROVABLE = 10
_FIRST_CITATIONS = 3  # The measure `evidence` looks at this many cited moves of each flag.
_GROUP_KINDS = ("boosting", "kingmaking")
_LONE_ACCUSATIONS = ("sandbagging", "superuser")
# The measure of recall for each kind of lone account.
_LONE_RECALL = {
    "sandbagging": "sandbag_recall",
    "superuser": "superuser_recall",
    "automation": "bot_recall",
}
_KIND_OF_LONE_FAMILY = {"superuser": "superuser", "bot": "automation"}  # Others are sandbaggers.

_Json = Mapping[str, Any]


@dataclass(slots=True)
class ScoreSheet:
    """The score sheet. For each measure, it counts the trials and how many of them were right."""

    right: Counter[str] = field(default_factory=Counter)
    of: Counter[str] = field(default_factory=Counter)

    def count(self, measure: str, right: int, of: int = 1) -> None:
        self.right[measure] += right
        self.of[measure] += of

    def add(self, other: "ScoreSheet") -> None:
        """Add the counts of another site to these."""
        self.right.update(other.right)
        self.of.update(other.of)

    def wrong(self, measure: str) -> int:
        return self.of[measure] - self.right[measure]

    def share(self, measure: str) -> float | None:
        """Return the share of trials that were right, or None if there were no trials."""
        return self.right[measure] / self.of[measure] if self.of[measure] else None

    @property
    def caught(self) -> int:
        """The number of provable groups that were caught."""
        return self.right["recall"]

    @property
    def groups(self) -> int:
        """The number of provable groups."""
        return self.of["recall"]

    @property
    def innocent(self) -> int:
        """The number of honest accounts that were accused."""
        return self.wrong("precision")


def judge(flags: Sequence[_Json], truth: _Json) -> ScoreSheet:
    """Score one scan's flags and leads. Each family's recall is the measure ``family:NAME``."""
    queued = [flag for flag in flags if flag["queued"]]
    marks = ScoreSheet()
    accused = _mark_accusations(marks, queued, truth)
    for group in truth["cheats"]:
        if group["proof"] >= PROVABLE:
            _mark_group(marks, group, _of_kind(flags, _GROUP_KINDS), accused)
    _mark_loners(marks, flags, truth)
    _mark_links(marks, queued, truth)
    return marks


def judge_nights(flags: Sequence[_Json], truth: _Json) -> ScoreSheet:
    """Score every night's flags together, as ``ever_precision`` and ``ever_flag_precision``."""
    marks = ScoreSheet()
    _mark_accusations(marks, [flag for flag in flags if flag["queued"]], truth, "ever_")
    return marks


def _mark_accusations(
    marks: ScoreSheet, flags: Sequence[_Json], truth: _Json, prefix: str = ""
) -> set[str]:
    """Count the accused accounts that cheat and the flags that are true. Return the accused.

    A flag on a group is true if it names only cheats, and at least two of one group.
    """
    cheats = _accounts_in(truth["cheats"])
    groups = [set(group["accounts"]) for group in truth["cheats"]]
    group_flags = _of_kind(flags, _GROUP_KINDS)
    rightly_alone: set[str] = set()
    wronged: set[str] = set()
    for kind in _LONE_ACCUSATIONS:
        flagged = _accounts_in(_of_kind(flags, [kind]))
        # A member of a cheating group does lose on purpose or know hidden cards, so such a flag on
        # it does not count as false.
        guilty = cheats | _accounts_in(_loners(truth, kind))
        rightly_alone |= flagged & guilty
        wronged |= flagged - guilty
    accused = _accounts_in(group_flags) | wronged
    marks.count(f"{prefix}precision", len(accused & cheats), len(accused))

    rings = {frozenset(flag["accounts"]) for flag in group_flags}
    true = {ring for ring in rings if ring <= cheats and any(len(ring & g) > 1 for g in groups)}
    right = _count_widest(true) + len(rightly_alone)
    wrong = _count_widest(rings - true) + len(wronged)
    marks.count(f"{prefix}flag_precision", right, right + wrong)
    return accused


def _mark_group(marks: ScoreSheet, group: _Json, flags: Sequence[_Json], accused: set[str]) -> None:
    """Score one provable group against the flags and leads on groups."""
    members = set(group["accounts"])
    listed = [flag for flag in flags if len(members.intersection(flag["accounts"])) > 1]
    queued = [flag for flag in listed if flag["queued"]]
    marks.count("recall", bool(queued))
    marks.count("recall_with_leads", bool(listed))
    marks.count(f"family:{group['family']}", bool(queued))
    if not queued:
        return
    best = max(queued, key=lambda flag: flag["score"])
    marks.count("one_case", len(queued) == 1)
    marks.count("ring_named", len(members & accused), len(members))
    if group["beneficiary"]:
        marks.count("beneficiary", best["beneficiary"] == group["beneficiary"])
    cited = [[each["table_id"], each["move"]] for each in best["evidence"][:_FIRST_CITATIONS]]
    if group["moves"]:
        true_citations = sum(citation in group["moves"] for citation in cited)
    else:
        true_citations = sum(table_id in group["tables"] for table_id, _ in cited)
    marks.count("evidence", true_citations, _FIRST_CITATIONS)


def _mark_loners(marks: ScoreSheet, flags: Sequence[_Json], truth: _Json) -> None:
    """Score the lone accounts. A bot is never queued, so a lead is enough to catch one."""
    for kind, measure in _LONE_RECALL.items():
        counted = [flag for flag in flags if flag["queued"] or kind == "automation"]
        flagged = _accounts_in(_of_kind(counted, [kind]))
        for loner in _loners(truth, kind):
            is_caught = not flagged.isdisjoint(loner["accounts"])
            marks.count(measure, is_caught)
            if "scheme" in loner:
                marks.count(f"family:{loner['scheme']}", is_caught)
    suspected = _accounts_in(_of_kind(flags, ["automation"]))
    bots = _accounts_in(_loners(truth, "automation"))
    marks.count("bot_precision", len(suspected & bots), len(suspected))


def _mark_links(marks: ScoreSheet, flags: Sequence[_Json], truth: _Json) -> None:
    """Score the flags that say that several accounts are one person."""
    links = [set(flag["accounts"]) for flag in _of_kind(flags, ["multi_account"])]
    people = [set(person) for person in truth["people"]]
    groups = [set(group["accounts"]) for group in truth["cheats"]]
    for person in people:
        marks.count("link_recall", any(len(person & link) > 1 for link in links))
    for link in links:
        # A link between two accounts that cheat together accuses nobody who is innocent.
        marks.count("link_precision", any(link <= guilty for guilty in people + groups))
    # A simulated site has no sanctions, so the most that a scan can do is to link the two accounts.
    for each in truth.get("returns", ()):
        both = {each["account"], each["returns_as"]}
        marks.count("family:returner", any(both <= link for link in links))


def _count_widest(rings: set[frozenset[str]]) -> int:
    """Count the rings that lie within no other. A ring that grows each night is still one case."""
    return sum(not any(ring < other for other in rings) for ring in rings)


def _of_kind(flags: Sequence[_Json], kinds: Collection[str]) -> list[_Json]:
    return [flag for flag in flags if flag["kind"] in kinds]


def _loners(truth: _Json, kind: str) -> list[_Json]:
    """Return the lone accounts that deserve a flag of this kind."""
    return [
        loner
        for loner in truth.get("loners", ())
        if _KIND_OF_LONE_FAMILY.get(loner.get("family"), "sandbagging") == kind
    ]


def _accounts_in(entries: Sequence[_Json]) -> set[str]:
    return {account for entry in entries for account in entry["accounts"]}
