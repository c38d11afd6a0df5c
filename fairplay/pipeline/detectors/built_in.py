"""Fairplay's own detectors, in the order in which they run. Each heeds those before it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fairplay.core.messages.catalog import render
from fairplay.detection import stages
from fairplay.detection.flags import Flag
from fairplay.pipeline.detectors.interface import Citation, Detector, Finding, Signal
from fairplay.pipeline.detectors.site_data import SiteData
from fairplay.store.cache.keys import DETECTION


@dataclass(frozen=True, slots=True, kw_only=True)
class Explained(Finding):
    """Its flag also has roles, comparisons and Korean, and was queued by a false discovery rate."""

    flag: Flag


class MovesDetector:
    """Partner play and sandbagging. A flag's own kind says which."""

    name, version, kind = "moves", DETECTION, "kingmaking"

    def find(self, site: SiteData) -> Iterator[Finding]:
        run = site._run
        if run.runner:
            flags, run.threshold = stages.on_moves(run.runner, run.load, run.false_share)
            yield from _findings(flags)


class ResultsDetector:
    name, version, kind = "results", DETECTION, "boosting"

    def find(self, site: SiteData) -> Iterator[Finding]:
        run = site._run
        return _findings(stages.on_results(run.site, run.flags, bool(run.runner), run.false_share))


class Links:
    name, version, kind = "links", DETECTION, "multi_account"

    def find(self, site: SiteData) -> Iterator[Finding]:
        run = site._run
        return _findings(stages.on_links(run.site, run.runner, run.flags, run.false_share))


BUILT_IN: tuple[Detector, ...] = (MovesDetector(), ResultsDetector(), Links())


def _findings(flags: Iterable[Flag]) -> Iterator[Finding]:
    for flag in flags:
        yield Explained(
            accounts=flag.accounts,
            summary=render(flag.summary),
            signals=[Signal(render(each.label), each.weight) for each in flag.signals],
            tables=flag.tables,
            beneficiary=flag.beneficiary,
            evidence=[Citation(e.table_id, e.move, render(e.note)) for e in flag.evidence],
            flag=flag,
        )
