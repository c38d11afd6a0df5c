"""This module holds the two stages of a scan that fit the null model and run statistical tests.

Their caches are in the home folder. Backtests, the self-check and `fairplay explain` use the same
stages, and publish nothing.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from fairplay.core.errors import FairplayError
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.fitting import fit_null_model, learn_network, training_tables
from fairplay.detection.null_model.model import FittedModel, JudgedPlay, NullModel
from fairplay.detection.runner import Mapper, Progress, Runner
from fairplay.detection.stats.arrays import Ints
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.detectors.running import Detection, run_detectors
from fairplay.pipeline.detectors.site_data import SiteData
from fairplay.pipeline.move_cache import load_batches
from fairplay.pipeline.scan.shown_moves import citing_shown_cards
from fairplay.pipeline.workers.mappers import open_mapper
from fairplay.store.cache.decision_store import FileStore, fill_store
from fairplay.store.cache.files import DamagedCacheError, read_value, sweep, write_value
from fairplay.store.cache.models import ResultCache, model_folder, model_name, stored_model
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.workspace import Workspace

_Result = TypeVar("_Result")

# How often one cache file is rebuilt. Once is not enough, because a scan that is cleaning up may
# delete a file that `fairplay explain` has just rebuilt.
_MAX_REBUILDS = 2


def ignore_progress(caption: str, share: float | None) -> None:
    """Discard a progress report, for work that nobody watches."""


@dataclass(frozen=True, slots=True)
class SiteFit:
    """The result of the fit stage: the null model, and the site's decisions as it scores them."""

    model: FittedModel
    places: Ints  # For each seat, the position of its decisions in the decision store.
    folds: Ints  # For each seat, its fold counts.

    def runner(self, site: SiteArrays, mapper: Mapper, progress: Progress) -> Runner:
        return Runner(site, self.model, self.places, self.folds, mapper, progress=progress)


def fit_site(
    workspace: Workspace, site: SiteArrays, mapper: Mapper, progress: Progress
) -> SiteFit | None:
    """Fit the null model, or read it from the cache, and score the decisions that are new.

    Return None if the site has too little play to fit a model.
    """
    name, load = model_name(site), partial(load_batches, workspace)
    folder, tables = model_folder(workspace.home, name), cache(partial(training_tables, site))
    with _one_thread():
        model = stored_model(workspace.home, name)
        if model is None:
            progress("fitting the null model", None)
            model = learn_network(site, tables(), load, mapper)
            if model is None:
                return None
            write_value(folder / "model", model)
        progress("reading the moves", None)
        store, places, folds = fill_store(folder / "decisions", site, model, load, mapper)
        play = JudgedPlay(store, model)
        null = read_value(folder / "null", NullModel)
        if null is None:
            null = fit_null_model(site, tables(), play, places, mapper, progress)
            write_value(folder / "null", null)
    return SiteFit(FittedModel(play, null), places, folds)


def run_tests(
    workspace: Workspace,
    site: SiteArrays,
    fit: SiteFit | None,
    inputs: ScanInputs | None,
    mapper: Mapper,
    progress: Progress,
    without: Collection[str] = (),
    detectors: Sequence[Detector] = (),
) -> Detection:
    """Run the built-in detectors and the site's own. Without a ``fit``, no moves are tested.

    ``inputs`` is None for a trial, which neither saves its test results nor deletes cache files.
    A trial may switch off the families of tests named in ``without``, and add ``detectors``.
    """
    settings, runner = workspace.settings.detect, None
    results = ResultCache(model_folder(workspace.home, model_name(site)) / "results")
    if fit:
        runner = replace(
            fit.runner(site, mapper, progress),
            fitted=replace(fit.model, without=frozenset(without)),
            cache={} if without else results,
        )
    load, data = partial(load_batches, workspace), SiteData(workspace, site, inputs)
    with _one_thread():
        detection = run_detectors(
            site, runner, load, settings.false_flag_share, data, [*settings.detectors, *detectors]
        )
    if fit and inputs and isinstance(store := fit.model.play.store, FileStore):
        results.save()
        sweep(store.folder, sparing=set(store.names))
    return replace(detection, flags=[citing_shown_cards(workspace, f) for f in detection.flags])


def run_trial(
    workspace: Workspace,
    site: SiteArrays,
    progress: Progress = ignore_progress,
    without: Collection[str] = (),
    detectors: Sequence[Detector] = (),
) -> Detection:
    """Fit the null model and run the detectors outside a scan, with separate workers.

    Nothing is published. ``without`` names the families of tests to switch off, and ``detectors``
    are run in addition to the site's own.
    """
    with open_mapper(workspace.settings.scan, workspace.home, len(site.with_moves)) as mapper:

        @repairing_caches
        def fit_and_test() -> Detection:
            fit = fit_site(workspace, site, mapper, progress)
            return run_tests(workspace, site, fit, None, mapper, progress, without, detectors)

        return fit_and_test()


def with_runner(
    workspace: Workspace,
    site: SiteArrays,
    work: Callable[[Runner | None, MovesLoader], _Result],
    progress: Progress = ignore_progress,
) -> _Result:
    """Fit the site's null model, and return the result of calling ``work``.

    ``work`` receives a `Runner`, or None if the site has too little play to fit a model.
    """
    with open_mapper(workspace.settings.scan, workspace.home, len(site.with_moves)) as mapper:

        @repairing_caches
        def fit_and_work() -> _Result:
            fit = fit_site(workspace, site, mapper, progress)
            runner = fit.runner(site, mapper, progress) if fit else None
            with _one_thread():
                return work(runner, partial(load_batches, workspace))

        return fit_and_work()


def repairing_caches(work: Callable[[], _Result]) -> Callable[[], _Result]:
    """Decorate ``work`` so that a damaged cache file is deleted and the work starts again."""

    def retrying() -> _Result:
        rebuilds = Counter[Path]()
        while True:
            try:
                return work()
            except DamagedCacheError as error:
                path = Path(error.args[0])
                if rebuilds[path] == _MAX_REBUILDS:
                    raise FairplayError(
                        f"{path} cannot be read back. Is the disk failing, or does a worker"
                        " not see the same home folder under the same path?"
                    ) from None
                rebuilds[path] += 1
                path.unlink(missing_ok=True)

    return retrying


def _one_thread() -> threadpool_limits:
    """Limit the numerical libraries to one thread, for the length of a ``with`` block.

    The matrices are small, and a sum that is split over threads would vary with the machine.
    """
    return threadpool_limits(1)
