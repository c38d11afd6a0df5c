"""Running detection on a workspace, with the models and caches that it keeps in the home."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from fairplay.core.errors import FairplayError
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.fitting import fit_null_model, learn_ordinary_play, training_tables
from fairplay.detection.null_model.model import FittedModel, JudgedPlay, NullModel
from fairplay.detection.runner import Mapper, Progress, Runner
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.detectors.running import Detection, run_detectors
from fairplay.pipeline.detectors.site_data import Run, SiteData
from fairplay.pipeline.move_cache import load_batches, tidy_batches
from fairplay.pipeline.scan.report import ScanReport
from fairplay.pipeline.scan.shown_moves import citing_shown_cards
from fairplay.pipeline.workers.mappers import open_mapper
from fairplay.store.cache.decision_store import FileStore, fill_store
from fairplay.store.cache.files import (
    DamagedCacheError,
    cache_folder,
    read_value,
    sweep,
    sweep_drafts,
    write_value,
)
from fairplay.store.cache.ledgers import sweep_ledgers
from fairplay.store.cache.models import ResultCache, model_folder, model_name, stored_model
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.workspace import Workspace

__all__ = ["Progress", "run_detection", "tidy_detection", "with_runner"]

_Result = TypeVar("_Result")

_REMAKINGS = 2  # Of one file. An inquiry may lose it to a scan that is tidying up.


def run_detection(
    workspace: Workspace,
    site: SiteArrays,
    basis: ScanInputs | None,
    progress: Progress,
    without: Collection[str] = (),
    mapper: Mapper | None = None,
    detectors: Sequence[Detector] = (),
) -> tuple[Detection, str | None]:
    """What was found, and the name of the model if there was enough play for one.

    Without the ``basis`` of a scan it is a trial: it may fill caches, but takes nothing out of
    them. A trial may switch some families of tests off, and add ``detectors``.
    """
    if basis:  # First, or scans that keep being killed would fill the disk.
        sweep_drafts(workspace.home)
        tidy_batches(workspace)
    name, settings = model_name(site), workspace.settings.detect
    results = ResultCache(model_folder(workspace.home, name) / "results")

    def find(runner: Runner | None, load: MovesLoader) -> Detection:
        if runner:
            fitted = replace(runner.fitted, without=frozenset(without))
            runner = replace(runner, fitted=fitted, cache={} if without else results)
        run = Run(site, runner, load, settings.false_flag_share)
        detection = run_detectors(
            run, SiteData(workspace, run, basis), [*settings.detectors, *detectors]
        )
        if runner and basis and isinstance(store := runner.fitted.play.store, FileStore):
            results.save()
            sweep(store.folder, sparing=set(store.names))
        return replace(detection, flags=[citing_shown_cards(workspace, f) for f in detection.flags])

    detection = with_runner(workspace, site, find, progress, mapper)
    return detection, name if detection.threshold else None


def with_runner(
    workspace: Workspace,
    site: SiteArrays,
    work: Callable[[Runner | None, MovesLoader], _Result],
    progress: Progress = lambda caption, share: None,
    mapper: Mapper | None = None,
) -> _Result:
    """Learn and store whatever is missing, and do the work. The runner is None if there is too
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
            except DamagedCacheError as error:
                path = Path(error.args[0])
                if damaged[path] == _REMAKINGS:
                    raise FairplayError(
                        f"{path} cannot be read back. Is the disk failing, or does a worker"
                        " not see the same home folder under the same path?"
                    ) from None
                damaged[path] += 1
                path.unlink(missing_ok=True)


def _runner(
    home: Path, site: SiteArrays, load: MovesLoader, mapper: Mapper, progress: Progress
) -> Runner | None:
    name = model_name(site)
    folder, tables = model_folder(home, name), cache(partial(training_tables, site))
    model = stored_model(home, name)
    if model is None:
        progress("learning ordinary play", None)
        model = learn_ordinary_play(site, tables(), load, mapper)
        if model is None:
            return None
        write_value(folder / "model", model)
    progress("reading the moves", None)
    store, places, deaths = fill_store(folder / "decisions", site, model, load, mapper)
    play = JudgedPlay(store, model.knots)
    null = read_value(folder / "null", NullModel)
    if null is None:
        null = fit_null_model(site, tables(), play, places, mapper, progress)
        write_value(folder / "null", null)
    return Runner(site, FittedModel(play, null), places, deaths, mapper, progress=progress)


def tidy_detection(home: Path, report: ScanReport) -> None:
    """Delete what only earlier scans needed."""
    sweep(cache_folder(home, "models"), sparing={report.model or ""})
    sweep_ledgers(home, report.files)
