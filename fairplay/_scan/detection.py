"""Running detection on a workspace, with the models and caches that it keeps in the home."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from fairplay._detect.bench import Bench, Mapper, Progress
from fairplay._detect.detector import Detection, detect
from fairplay._detect.learning import (
    default_norms,
    learn_norms,
    learn_ordinary_play,
    lessons,
    with_local_schemes,
)
from fairplay._detect.norms import Lab, Norms
from fairplay._detect.site import MovesLoader, Site
from fairplay._errors import FairplayError
from fairplay._scan.batches import load_batches, tidy_batches
from fairplay._scan.files import clear, clear_drafts, keep_only
from fairplay._scan.mappers import open_mapper
from fairplay._scan.models import Memory, keep, model_folder, model_name, read, stored_model
from fairplay._scan.report import ScanReport
from fairplay._scan.shelves import DamagedShelfError, FileShelf, stock_shelf
from fairplay._scan.workspace import Workspace

__all__ = ["Progress", "run_detection", "tidy_detection", "with_bench"]

_Result = TypeVar("_Result")

_REMAKINGS = 2  # Of one file. An inquiry may lose it to a scan that is tidying up.


def run_detection(
    workspace: Workspace,
    site: Site,
    files: str | None,
    progress: Progress,
    without: Collection[str] = (),
    mapper: Mapper | None = None,
) -> tuple[Detection, str | None]:
    """What was found, and the name of the model if there was enough play for one.

    With ``files`` None it is a trial: it may fill caches, but takes nothing out of them.
    ``without`` names families of tests to switch off in a trial.
    """
    if files:  # First, or scans that keep being killed would fill the disk.
        clear_drafts(workspace.home / "cache")
        tidy_batches(workspace)
    name = model_name(site)
    folder = model_folder(workspace.home, name)
    memory = Memory(folder / "memory")

    def find(bench: Bench | None, load: MovesLoader) -> Detection:
        if bench:
            lab = replace(bench.lab, without=frozenset(without))
            bench = bench.with_lab(lab, memory={} if without else memory)
        if bench and without:  # The stored ones were grown from the tests that are now off.
            bench = with_local_schemes(bench, lessons(site))
        detection = detect(site, bench, load, workspace.settings.detect.false_flag_share)
        if bench and files and isinstance(shelf := bench.lab.shelf, FileShelf):
            memory.save()
            clear(shelf.folder, sparing=set(shelf.names))
        return detection

    detection = with_bench(workspace, site, find, progress, mapper)
    return detection, name if detection.bar else None


def with_bench(
    workspace: Workspace,
    site: Site,
    work: Callable[[Bench | None, MovesLoader], _Result],
    progress: Progress = lambda caption, share: None,
    mapper: Mapper | None = None,
) -> _Result:
    """Learn and shelve whatever is missing, and do the work. The bench is None if there is too
    little play to learn from. A damaged file is made again, and the work starts over.

    Without a ``mapper``, it starts workers of its own.
    """
    load, damaged = partial(load_batches, workspace), Counter[Path]()
    home, settings = workspace.home, workspace.settings.scan
    workers = nullcontext(mapper) if mapper else open_mapper(settings, home, len(site.with_moves))
    # The matrices are small, and sums split over threads would vary with the machine.
    with threadpool_limits(1), workers as mapper:
        while True:
            try:
                return work(_bench(home, site, load, mapper, progress), load)
            except DamagedShelfError as error:
                path = Path(error.args[0])
                if damaged[path] == _REMAKINGS:
                    raise FairplayError(
                        f"{path} cannot be read back. Is the disk failing, or does a worker"
                        " not see the same home folder under the same path?"
                    ) from None
                damaged[path] += 1
                path.unlink(missing_ok=True)


def _bench(
    home: Path, site: Site, load: MovesLoader, mapper: Mapper, progress: Progress
) -> Bench | None:
    name = model_name(site)
    folder, meetings = model_folder(home, name), cache(partial(lessons, site))
    model = stored_model(home, name)
    if model is None:
        progress("learning ordinary play", None)
        model = learn_ordinary_play(site, meetings(), load)
        if model is None:
            return None
        keep(folder / "model", model)
    progress("reading the moves", None)
    shelf, places = stock_shelf(folder / "shelf", site, model, load, mapper)
    bench = Bench(site, Lab(shelf, model.knots, default_norms()), places, mapper, progress=progress)
    norms = read(folder / "norms", Norms)
    if norms is None:
        bench = bench.with_lab(replace(bench.lab, norms=learn_norms(bench, meetings())))
        norms = with_local_schemes(bench, meetings()).lab.norms
        keep(folder / "norms", norms)
    return bench.with_lab(replace(bench.lab, norms=norms))


def tidy_detection(home: Path, report: ScanReport) -> None:
    """Delete what only earlier scans needed."""
    keep_only(model_folder(home, report.model or "none"))
