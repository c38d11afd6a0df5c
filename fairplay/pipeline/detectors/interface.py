"""This module defines a detector and its findings. `fairplay.detect` exports these names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from fairplay.pipeline.detectors.site_data import SiteData


@dataclass(frozen=True, slots=True)
class Signal:
    """One reason for a finding, and the weight that it adds to the score.

    The weight is in nats (natural-log units). A negative weight speaks for the suspects.
    """

    label: str
    weight: float


@dataclass(frozen=True, slots=True)
class Citation:
    """A table or a move for a moderator to look at. Moves are numbered as in `SiteData`."""

    table_id: str
    move: int | None = None
    note: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """An accusation. ``tables`` are the suspect tables, which a decision can annul.

    Without ``evidence``, the first ten suspect tables are cited.
    """

    accounts: Sequence[str]
    summary: str
    signals: Sequence[Signal]
    tables: Iterable[str] = ()
    beneficiary: str | None = None
    evidence: Sequence[Citation] = ()

    @property
    def score(self) -> float:
        return sum(signal.weight for signal in self.signals)


class Detector(Protocol):
    """An analyst's detector. ``kind`` is boosting, kingmaking, multi_account or sandbagging.

    Its findings are leads, unless it also has a ``threshold`` attribute. A finding whose score
    reaches the threshold is queued.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int: ...

    @property
    def kind(self) -> str: ...

    def find(self, site: SiteData) -> Iterable[Finding]: ...
