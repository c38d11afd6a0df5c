"""Running detection on a workspace, with the models and caches that it keeps in the home."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from fairplay._detect.data.site import MovesLoader, Site
from fairplay._detect.fitting import fit_null_model, learn_ordinary_play, training_tables
from fairplay._detect.honest.null_model import FittedModel, JudgedPlay, NullModel
from fairplay._detect.pipeline import Detection, detect
from fairplay._detect.runner import Mapper, Progress, Runner
from fairplay._errors import FairplayError
from fairplay._scan.batches import load_batches, tidy_batches
from fairplay._scan.files import clear, clear_drafts, keep_only
from fairplay._scan.mappers import open_mapper
from fairplay._scan.models import Memory, keep, model_folder, model_name, read, stored_model
from fairplay._scan.report import ScanReport
from fairplay._scan.shelves import DamagedShelfError, FileShelf, stock_shelf
from fairplay._scan.shown_moves import citing_shown_cards
from fairplay._scan.workspace import Workspace

__all__ = ["Progress", "run_detection", "tidy_detection", "with_runner"]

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

    def find(runner: Runner | None, load: MovesLoader) -> Detection:
        if runner:
            fitted = replace(runner.fitted, without=frozenset(without))
            runner = replace(runner, fitted=fitted, memory={} if without else memory)
        detection = detect(site, runner, load, workspace.settings.detect.false_flag_share)
        if runner and files and isinstance(shelf := runner.fitted.play.store, FileShelf):
            memory.save()
            clear(shelf.folder, sparing=set(shelf.names))
        return replace(detection, flags=[citing_shown_cards(workspace, f) for f in detection.flags])

    detection = with_runner(workspace, site, find, progress, mapper)
    return detection, name if detection.threshold else None


def with_runner(
    workspace: Workspace,
    site: Site,
    work: Callable[[Runner | None, MovesLoader], _Result],
    progress: Progress = lambda caption, share: None,
    mapper: Mapper | None = None,
) -> _Result:
    """Learn and shelve whatever is missing, and do the work. The runner is None if there is too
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
                return work(_runner(home, site, load, mapper, progress), load)
            except DamagedShelfError as error:
                path = Path(error.args[0])
                if damaged[path] == _REMAKINGS:
                    raise FairplayError(
                        f"{path} cannot be read back. Is the disk failing, or does a worker"
                        " not see the same home folder under the same path?"
                    ) from None
                damaged[path] += 1
                path.unlink(missing_ok=True)


def _runner(
    home: Path, site: Site, load: MovesLoader, mapper: Mapper, progress: Progress
) -> Runner | None:
    name = model_name(site)
    folder, tables = model_folder(home, name), cache(partial(training_tables, site))
    model = stored_model(home, name)
    if model is None:
        progress("learning ordinary play", None)
        model = learn_ordinary_play(site, tables(), load)
        if model is None:
            return None
        keep(folder / "model", model)
    progress("reading the moves", None)
    shelf, places = stock_shelf(folder / "shelf", site, model, load, mapper)
    play = JudgedPlay(shelf, model.knots)
    null = read(folder / "null", NullModel)
    if null is None:
        null = fit_null_model(site, tables(), play, places, mapper, progress)
        keep(folder / "null", null)
    return Runner(site, FittedModel(play, null), places, mapper, progress=progress)


def tidy_detection(home: Path, report: ScanReport) -> None:
    """Delete what only earlier scans needed."""
    keep_only(model_folder(home, report.model or "none"))
