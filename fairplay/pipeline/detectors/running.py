"""This module runs the built-in detectors, and then those of the site's analysts."""

import logging
import pkgutil
import runpy
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairplay.detection import stages
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.flags import Flag, Threshold
from fairplay.detection.runner import Runner
from fairplay.moderation.texts import as_prose
from fairplay.pipeline.detectors.checking import flag_from_finding
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.detectors.site_data import SiteData

# If an analyst's detector gives more findings than this, it is treated as failed.
_MAX_FINDINGS = 10_000
# The scan's report keeps this many characters of a failed detector's error.
_MAX_ERROR_LENGTH = 500

_log = logging.getLogger("fairplay.scan")


@dataclass(frozen=True, slots=True)
class Detection:
    """The result of running every detector."""

    flags: list[Flag]  # Queued flags come before leads, and each group is sorted by score.
    threshold: Threshold | None  # None if no moves were tested.
    failures: dict[str, str]  # The error of each analyst's detector that failed, by its name.


def run_detectors(
    site: SiteArrays,
    runner: Runner | None,
    load: MovesLoader,
    false_share: float,
    data: SiteData,
    analysts_detectors: Sequence[Detector | str],
) -> Detection:
    """Run every detector. ``runner`` is None if there is too little play to fit a null model.

    An analyst's detector is given as an object, a class or an import path. If one fails, it
    contributes no findings, and the others still run.
    """
    flags, threshold = _built_in_flags(site, runner, load, false_share)
    failures = {}
    for given in analysts_detectors:
        name = given if isinstance(given, str) else getattr(given, "name", type(given).__name__)
        try:
            detector = _import_detector(given) if isinstance(given, str) else given
            detector = detector() if isinstance(detector, type) else detector
            name = detector.name
            flags += _analysts_flags(detector, site, data)
        except (Exception, SystemExit) as error:
            description = f"{type(error).__name__}: {error}"[:_MAX_ERROR_LENGTH]
            failures[as_prose(str(name))] = as_prose(description)
            _log.info("a detector failed", exc_info=error)
    flags.sort(key=lambda flag: (not flag.queued, -flag.score))
    return Detection(flags, threshold, failures)


def _built_in_flags(
    site: SiteArrays, runner: Runner | None, load: MovesLoader, false_share: float
) -> tuple[list[Flag], Threshold | None]:
    """Run the stages of `detection`. Each stage receives the flags of the earlier stages."""
    flags, superusers, threshold = list[Flag](), set[int](), None
    sandbaggers = set[int]()
    if runner:
        flags, superusers = stages.on_hidden_cards(runner, load, false_share)
        on_moves, threshold, sandbaggers = stages.on_moves(runner, load, false_share, superusers)
        flags += on_moves
    flags += stages.on_results(site, flags, bool(runner), false_share, superusers, sandbaggers)
    flags += stages.on_links(site, runner, flags, false_share)
    flags += stages.on_automation(site, runner, load)
    return flags, threshold


def _analysts_flags(detector: Detector, site: SiteArrays, data: SiteData) -> list[Flag]:
    """Run an analyst's detector so that no decided table counts against its suspects again.

    A finding's score is opaque, so the share of the decided tables cannot be subtracted from it.
    The detector therefore runs a second time with those tables hidden, and findings about
    accounts with decided tables come from that run. The tables remain evidence against everyone
    else, so all other findings come from the run on the whole site.
    """
    # For each player, the pairs of a decision's number and a table that it settled for the player.
    settled: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for decision, seats in enumerate(site.settled_seats):
        for player, row in zip(
            site.player[seats].tolist(), site.table[seats].tolist(), strict=True
        ):
            settled[player].add((decision, row))

    def decided_tables_of(flag: Flag) -> set[str]:
        """Return the tables settled for any two of the flag's accounts, or for its only one."""
        counts = Counter(each for name in flag.accounts for each in settled[site.player_of[name]])
        needed = min(len(flag.accounts), 2)
        return {site.table_ids[row] for (_, row), count in counts.items() if count >= needed}

    flags = [flag for flag in _run(detector, site, data) if not decided_tables_of(flag)]
    if hidden := {site.table_ids[row] for own in settled.values() for _, row in own}:
        for flag in _run(detector, site, data._without(hidden)):
            decided = decided_tables_of(flag)
            cited = {*flag.tables, *(each.table_id for each in flag.evidence)}
            # A detector that reads data of its own may still rely on a hidden table.
            if decided and decided.isdisjoint(cited):
                flags.append(flag)
    return flags


def _run(detector: Detector, site: SiteArrays, data: SiteData) -> list[Flag]:
    findings = list(islice(detector.find(data), _MAX_FINDINGS + 1))
    if len(findings) > _MAX_FINDINGS:
        raise ValueError(f"the detector gave over {_MAX_FINDINGS:,} findings")
    return [flag_from_finding(finding, detector, site) for finding in findings]


def _import_detector(path: str) -> Detector:
    """Import ``file.py:Name`` or ``package.module:Name``."""
    module, _, attribute = path.rpartition(":")
    detector: Detector = (
        runpy.run_path(str(Path(module).expanduser()))[attribute]
        if module.endswith(".py")
        else pkgutil.resolve_name(path)
    )
    return detector
