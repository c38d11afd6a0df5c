"""Marking flags against the truth of a simulated site."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# Nats. With less, not even someone who knew every policy could pick the group out of a site.
PROVABLE = 10
_FIRST_CITATIONS = 3
_ON_PLAY, _ALONE = ("boosting", "kingmaking"), "sandbagging"

_Json = Mapping[str, Any]


@dataclass(slots=True)
class Marks:
    """For each measure, how many of how many were right. Sites add up with `add`."""

    right: Counter[str] = field(default_factory=Counter)
    of: Counter[str] = field(default_factory=Counter)

    def count(self, measure: str, right: int, of: int = 1) -> None:
        self.right[measure] += right
        self.of[measure] += of

    def add(self, other: "Marks") -> None:
        self.right.update(other.right)
        self.of.update(other.of)

    def wrong(self, measure: str) -> int:
        return self.of[measure] - self.right[measure]

    def share(self, measure: str) -> float | None:
        return self.right[measure] / self.of[measure] if self.of[measure] else None

    @property
    def caught(self) -> int:
        return self.right["recall"]

    @property
    def groups(self) -> int:
        return self.of["recall"]

    @property
    def innocent(self) -> int:
        return self.wrong("precision")


def judge(flags: Sequence[_Json], truth: _Json) -> Marks:
    """Mark the queued flags. Each family's recall is the measure ``family:NAME``."""
    queued = [flag for flag in flags if flag["queued"]]
    on_play = [flag for flag in queued if flag["kind"] in _ON_PLAY]
    groups = [set(group["accounts"]) for group in truth["cheats"]]
    marks = Marks()
    accused = _mark_accusations(marks, queued, truth)
    alone = _named([flag for flag in queued if flag["kind"] == _ALONE])
    loners = _named(truth.get("loners", ()))
    marks.count("sandbag_recall", len(alone & loners), len(loners))
    for group in truth["cheats"]:
        if group["proof"] >= PROVABLE:
            _mark_group(marks, group, on_play, accused)

    links = [set(flag["accounts"]) for flag in queued if flag["kind"] == "multi_account"]
    people = [set(person) for person in truth["people"]]
    for person in people:
        marks.count("link_recall", any(len(person & link) > 1 for link in links))
    for link in links:
        # To link two who cheat together accuses nobody who is innocent.
        marks.count("link_precision", any(link <= guilty for guilty in people + groups))
    return marks


def judge_nights(flags: Sequence[_Json], truth: _Json) -> Marks:
    """Mark every night's flags together, as ``ever_precision`` and ``ever_flag_precision``."""
    marks = Marks()
    _mark_accusations(marks, [flag for flag in flags if flag["queued"]], truth, "ever_")
    return marks


def _mark_accusations(
    marks: Marks, flags: Sequence[_Json], truth: _Json, prefix: str = ""
) -> set[str]:
    """Count the accused who cheat, and the flags that are true. Give the accused.

    A flag on play is true if it names only cheats, and two of one group.
    """
    cheats, loners = _named(truth["cheats"]), _named(truth.get("loners", ()))
    groups = [set(group["accounts"]) for group in truth["cheats"]]
    on_play = [flag for flag in flags if flag["kind"] in _ON_PLAY]
    alone = _named([flag for flag in flags if flag["kind"] == _ALONE])
    # A donor does lose on purpose, so a sandbagging flag on one wrongs nobody.
    wronged = alone - loners - cheats
    accused = _named(on_play) | wronged
    marks.count(f"{prefix}precision", len(accused & cheats), len(accused))

    rings = {frozenset(flag["accounts"]) for flag in on_play}
    true = {ring for ring in rings if ring <= cheats and any(len(ring & g) > 1 for g in groups)}
    right = _count_widest(true) + len(alone - wronged)
    marks.count(
        f"{prefix}flag_precision", right, right + _count_widest(rings - true) + len(wronged)
    )
    return accused


def _count_widest(rings: set[frozenset[str]]) -> int:
    """A ring that grows from night to night is one case to a moderator."""
    return sum(not any(ring < other for other in rings) for ring in rings)


def _named(entries: Sequence[_Json]) -> set[str]:
    return {account for entry in entries for account in entry["accounts"]}


def _mark_group(marks: Marks, group: _Json, flags: Sequence[_Json], accused: set[str]) -> None:
    members = set(group["accounts"])
    about = [flag for flag in flags if len(members.intersection(flag["accounts"])) > 1]
    marks.count("recall", bool(about))
    marks.count(f"family:{group['family']}", bool(about))
    if not about:
        return
    flag = max(about, key=lambda flag: flag["score"])
    marks.count("one_case", len(about) == 1)
    marks.count("ring_named", len(members & accused), len(members))
    if group["beneficiary"]:
        marks.count("beneficiary", flag["beneficiary"] == group["beneficiary"])
    cited = [[each["table_id"], each["move"]] for each in flag["evidence"][:_FIRST_CITATIONS]]
    telling = (c in group["moves"] if group["moves"] else c[0] in group["tables"] for c in cited)
    marks.count("evidence", sum(telling), _FIRST_CITATIONS)
