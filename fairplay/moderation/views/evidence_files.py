"""This module gathers the staff copy of a case's evidence file, and records exports."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from fairplay.detection.flags import Evidence
from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.views.case_files import CaseFile, read_case
from fairplay.moderation.views.shown_moves import CitedMove, read_stored_move
from fairplay.store.database import writing
from fairplay.store.workspace import Workspace

Audience = Literal["staff", "player"]


@dataclass(frozen=True, slots=True)
class StaffCopy:
    file: CaseFile
    cited: list[CitedMove]


def read_staff_copy(workspace: Workspace, case_id: int, *, by: Actor, now: datetime) -> StaffCopy:
    """Gather the staff copy, and record the export in the audit log.

    No scan changes a decided case, so its file shows the evidence on which it was decided.
    """
    file = read_case(workspace, case_id, by=by, now=now)
    as_of = file.decision.at if file.decision else now
    cited = []
    for each in _citations(file):
        stored = read_stored_move(workspace, each.table_id, each.move, as_of)
        shown = (stored.ended_at, stored.round, stored.hands()) if stored else (None, None, [])
        cited.append(CitedMove(each.table_id, each.move, each.note, *shown))
    record_export(workspace, case_id, by, now, audience="staff")
    return StaffCopy(file, cited)


def record_export(
    workspace: Workspace, case_id: int, by: Actor, now: datetime, **details: Any
) -> None:
    """Add an export to the audit log, unless it repeats the actor's last entry."""
    with writing(workspace.db) as tx:
        if not audit.was_just_done(tx, "exported", case_id, by, now, **details):
            audit.log(tx, "exported", case_id, by, now, **details)


def _citations(file: CaseFile) -> Iterator[Evidence]:
    for flag in file.flags:
        yield from flag.evidence
    yield from filter(None, (reason.reported_move for reason in file.grounds))
