"""This module writes health problems to the log, each at its own level."""

import logging
from datetime import datetime

from fairplay.moderation.operations.health import HealthProblem, ProblemKind, find_problems
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace

_LEVELS = {"warning": logging.WARNING, "error": logging.ERROR}

_log = logging.getLogger("fairplay.health")


class ProblemLog:
    """Logs each problem when it begins, and when it ends."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, ProblemKind] = {}

    def look(self, now: datetime) -> None:
        # Problems are compared by their message keys, which differ between channels and stay the
        # same while the counts change.
        found = {problem.said["key"]: problem for problem in _problems(self._workspace, now)}
        for key, problem in found.items():
            if key not in self._known:
                fields = {"kind": problem.kind, "text": problem.told().text}
                _log.log(_LEVELS[problem.kind.level], "problem", extra={"fields": fields})
        kinds = {key: problem.kind for key, problem in found.items()}
        for kind in sorted(set(self._known.values()) - set(kinds.values())):
            _log.info("problem ended", extra={"fields": {"kind": kind}})
        self._known = kinds


def summarise_problems(workspace: Workspace, now: datetime) -> tuple[int, list[ProblemKind]]:
    """Return the log level of the worst current problem, and the kinds of all of them."""
    kinds = list(dict.fromkeys(problem.kind for problem in _problems(workspace, now)))
    return max((_LEVELS[kind.level] for kind in kinds), default=logging.INFO), kinds


def _problems(workspace: Workspace, now: datetime) -> list[HealthProblem]:
    with reading(workspace.db) as tx:
        return find_problems(tx, workspace.settings, now)
