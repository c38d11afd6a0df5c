"""Marking flags against the truth of a simulated site."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# Nats. With less, not even someone who knew every policy could pick the group out of a site.
PROVABLE = 10
_FIRST_CITATIONS = 3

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
        return self.of["precision"] - self.right["precision"]


def judge(flags: Sequence[_Json], truth: _Json) -> Marks:
    """Mark the queued flags. Each family's recall is the measure ``family:NAME``.

    ``false_flags`` counts the flags on play that name an innocent, or no two of one group.
    """
    queued = [flag for flag in flags if flag["queued"]]
    on_play = [flag for flag in queued if flag["kind"] in ("boosting", "kingmaking")]
    alone = _named([flag for flag in queued if flag["kind"] == "sandbagging"])
    groups = [set(group["accounts"]) for group in truth["cheats"]]
    cheats, loners = _named(truth["cheats"]), _named(truth.get("loners", ()))
    # A donor does lose on purpose, so a sandbagging flag on one wrongs nobody.
    wronged = alone - loners - cheats
    accused = _named(on_play) | wronged
    marks = Marks()
    marks.count("precision", len(accused & cheats), len(accused))
    marks.count("sandbag_recall", len(alone & loners), len(loners))
    marks.count("false_flags", len(wronged), len(alone))
    for flag in on_play:
        named = set(flag["accounts"])
        founded = named <= cheats and any(len(named & group) > 1 for group in groups)
        marks.count("false_flags", not founded)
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
