"""Running detection on a workspace, with the models and caches that it keeps in the home."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from fairplay._detect.detector import Detection, detect
from fairplay._detect.site import Site
from fairplay._scan.batches import load_batches
from fairplay._scan.files import keep_only
from fairplay._scan.models import model_path, norms_path, site_model, store_norms
from fairplay._scan.report import ScanReport
from fairplay._scan.workspace import Workspace

# Told what the scan is doing, and the share of that done, or None if that is unknown.
Progress = Callable[[str, float | None], None]


def run_detection(
    workspace: Workspace, site: Site, files: str | None, progress: Progress
) -> tuple[Detection, str | None]:
    """What was found, and the name of the model if there was enough play for one.

    The site's norms are kept under the name ``files``; a trial run gives None.
    """

    def track(pairs: list[int]) -> Iterator[int]:
        for done, pair in enumerate(pairs):
            progress("testing pairs", done / len(pairs))
            yield pair
        progress("writing up the findings", None)

    progress("learning what is ordinary", None)
    load = partial(load_batches, workspace)
    # The matrices are small, and sums split over threads would vary with the machine.
    with threadpool_limits(1):
        name, model = site_model(workspace.home, site, load)
        share = workspace.settings.detect.false_flag_share
        detection = detect(site, load, model, share, track=track)
    if detection.norms and files:
        store_norms(workspace.home, files, detection.norms)
    return detection, name if model else None


def tidy_detection(home: Path, report: ScanReport) -> None:
    """Delete what only earlier scans needed."""
    keep_only(norms_path(home, report.files))
    keep_only(model_path(home, report.model or ""))
