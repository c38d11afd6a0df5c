"""The replay viewer. Every move of every table has an address."""

from typing import NamedTuple

from fastapi import Request, Response

from fairplay._detect.flags import Evidence
from fairplay._moderation.case_files import CaseFile, read_case
from fairplay._moderation.refusals import NotFoundError
from fairplay._moderation.tables import view_table
from fairplay._records.play import RuledPlay
from fairplay._web.api.inputs import QueryNumber, QueryText
from fairplay._web.console.fields import QueryId
from fairplay._web.console.guard import READ, User, guarded_router
from fairplay._web.console.rendering import page
from fairplay._web.console.scenes import chance_as_seen, scene_at
from fairplay._web.context import Now, TheDesk, TheWorkspace

router = guarded_router()


class Trail(NamedTuple):
    """A case's cited moves, and where the viewer stands among them."""

    cited: list[Evidence]
    current: Evidence | None
    previous: Evidence | None
    next: Evidence | None


@router.get("/table", openapi_extra=READ)
def show_table(
    request: Request,
    table_id: QueryId,
    workspace: TheWorkspace,
    desk: TheDesk,
    by: User,
    now: Now,
    move: QueryNumber = None,
    case: QueryNumber = None,
    eye: QueryText = None,
    odds: bool = False,
) -> Response:
    """``eye`` is an account, not a seat, so that the view carries over from table to table."""
    table = view_table(desk, table_id, by=by)
    record, scene, study, seen = table.record, None, None, None
    file = None if case is None else read_case(desk, case, by=by, now=now)
    trail = _trail(_cited(file) if file else [], record.table_id, move)
    seat = next((at for at, seated in enumerate(record.seats) if seated.account == eye), None)
    if isinstance(record.play, RuledPlay) and record.play.rounds and not table.fallback_reason:
        if move is not None and not 1 <= move <= sum(map(len, record.play.rounds)):
            raise NotFoundError("no_move", table=record.table_id, move=move)
        scene = scene_at(record, record.play, move or 1, seat)
    # What players do in a spot gives its hand away, so a rival's view gets no figures.
    if scene and scene.sight and seat in (None, scene.step.seat):
        # This loads the whole of detection, which a service need not do to start.
        from fairplay._scan.inquiries import study_stored_move

        study = study_stored_move(workspace, record.table_id, scene.step.move)
        if odds or trail.current or len(scene.sight[1]) == 1:
            seen = chance_as_seen(*scene.sight)
    return page(
        request,
        "viewer",
        table=table,
        record=record,
        scene=scene,
        study=study,
        seen=seen,
        trail=trail,
        case_id=case,
        suspects=file.case.accounts if file else [],
        eye=None if seat is None else eye,
    )


def _cited(file: CaseFile) -> list[Evidence]:
    """The flags' evidence, best first, and then the moves that players reported."""
    found = [evidence for flag in file.flags for evidence in flag.evidence]
    found += [
        Evidence(report.table_id, report.move, report.reading.note)
        for report in file.reports
        if report.table_id and report.reading
    ]
    distinct: dict[tuple[str, int | None], Evidence] = {}
    for evidence in found:
        distinct.setdefault((evidence.table_id, evidence.move), evidence)
    return list(distinct.values())


def _trail(cited: list[Evidence], table_id: str, move: int | None) -> Trail:
    own = [at for at, evidence in enumerate(cited) if evidence.table_id == table_id]
    by_position: dict[int, Evidence] = dict(enumerate(cited))
    if not own:
        return Trail(cited, None, None, by_position.get(0))
    at = min(own, key=lambda at: abs((cited[at].move or 0) - (move or 0)))
    nearest, before, after = cited[at], by_position.get(at - 1), by_position.get(at + 1)
    if nearest.move == move:
        return Trail(cited, nearest, before, after)
    if (move or 0) < (nearest.move or 0):
        return Trail(cited, None, before, nearest)
    return Trail(cited, None, nearest, after)
