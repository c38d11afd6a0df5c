"""What a detector is, and what it hands back. `fairplay.detect` publishes these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from fairplay.pipeline.detectors.site_data import SiteData


@dataclass(frozen=True, slots=True)
class Signal:
    """One reason, and the nats that it adds to the score. A negative one is in their favour."""

    label: str
    weight: float


@dataclass(frozen=True, slots=True)
class Citation:
    """A table to look at, or one move of it, numbered as `SiteData.decisions` does."""

    table_id: str
    move: int | None = None
    note: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """An accusation. ``tables`` are the suspect ones, which an annulment would take.

    Without ``evidence``, the first ten of them are cited.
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
    """``kind`` is boosting, kingmaking, multi_account or sandbagging.

    Its findings are leads, unless it also has a ``threshold``: the score from which one is queued.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int: ...

    @property
    def kind(self) -> str: ...

    def find(self, site: SiteData) -> Iterable[Finding]: ...
