"""Running the built-in detectors, and then the site's own."""

import logging
import pkgutil
import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairplay.detection.flags import Flag, Threshold
from fairplay.moderation.texts import as_prose
from fairplay.pipeline.detectors.built_in import BUILT_IN, Explained
from fairplay.pipeline.detectors.checking import flag_of
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.detectors.site_data import Run, SiteData

_MOST_FINDINGS = 10_000

_log = logging.getLogger("fairplay.scan")


@dataclass(frozen=True, slots=True)
class Detection:
    flags: list[Flag]  # The queued ones first, and then the strongest first.
    threshold: Threshold | None  # None where no moves were checked.
    failures: dict[str, str]  # The error of each of the site's own detectors that failed.


def run_detectors(run: Run, data: SiteData, own: Sequence[Detector | str]) -> Detection:
    """One of the site's ``own``, given or named, fails alone and leaves no findings."""
    failures = {}
    for detector in BUILT_IN:
        run.flags += _flags(detector, run, data, None)
    for given in own:
        name = given if isinstance(given, str) else getattr(given, "name", type(given).__name__)
        try:
            detector = _load(given) if isinstance(given, str) else given
            detector = detector() if isinstance(detector, type) else detector
            name = detector.name
            run.flags += _flags(detector, run, data, _MOST_FINDINGS)
        except (Exception, SystemExit) as error:
            failures[as_prose(str(name))] = as_prose(f"{type(error).__name__}: {error}"[:500])
            _log.info("a detector failed", exc_info=error)
    flags = sorted(run.flags, key=lambda flag: (not flag.queued, -flag.score))
    return Detection(flags, run.threshold, failures)


def _flags(detector: Detector, run: Run, data: SiteData, most: int | None) -> list[Flag]:
    found = list(islice(detector.find(data), most and most + 1))
    if most and len(found) > most:
        raise ValueError(f"it has over {most:,} findings")
    return [f.flag if isinstance(f, Explained) else flag_of(f, detector, run.site) for f in found]


def _load(name: str) -> Detector:
    place, _, attribute = name.rpartition(":")
    is_file = place.endswith(".py")
    found: Detector = (
        runpy.run_path(str(Path(place).expanduser()))[attribute]
        if is_file
        else pkgutil.resolve_name(name)
    )
    return found
