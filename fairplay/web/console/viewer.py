"""This module serves the replay viewer, in which every move of every table has its own URL."""

from typing import NamedTuple

from fastapi import Request, Response

from fairplay.detection.flags import Evidence
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.views.case_files import CaseFile, read_case
from fairplay.moderation.views.findings import is_shown_by_member
from fairplay.moderation.views.table_reviews import may_review, review_table
from fairplay.moderation.views.tables import view_table
from fairplay.replay.chances import chance_of
from fairplay.replay.race import read_race
from fairplay.replay.readings import read_options
from fairplay.web.api.inputs import QueryNumber, QueryText
from fairplay.web.console.fields import QueryId
from fairplay.web.console.guard import READ, User, guarded_router
from fairplay.web.console.race_charts import draw_chances, draw_chips
from fairplay.web.console.rendering import page
from fairplay.web.console.scenes import ONLOOKER, scene_at
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


class Trail(NamedTuple):
    """A case's cited moves, and where the viewer stands among them.

    ``anchor`` is the number of the cited move that the reader arrived by. It is kept while the
    reader steps through other moves.
    """

    cited: list[Evidence]
    current: Evidence | None
    previous: Evidence | None
    next: Evidence | None
    anchor: int | None = None


@router.get("/table", openapi_extra=READ)
def show_table(
    request: Request,
    table_id: QueryId,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    move: QueryNumber = None,
    case: QueryNumber = None,
    eye: QueryText = None,
    odds: bool = False,
    cited: QueryNumber = None,
) -> Response:
    """Show a table at one move.

    ``eye`` names the account whose view is shown. It is not a seat number, so that the view carries
    over from table to table.
    """
    table = view_table(workspace, table_id, by=by, now=now)
    record, scene, study, options = table.record, None, None, []
    file = None if case is None else read_case(workspace, case, by=by, now=now)
    trail = _trail(_cited(file) if file else [], record.table_id, move, cited)
    seats = {seated.account: at for at, seated in enumerate(record.seats)}
    seat = seats.get(eye, ONLOOKER) if eye else None
    if table.play and (count := sum(map(len, table.play.events))):
        if move is not None and not 1 <= move <= count:
            raise NotFoundError("no_move", table=record.table_id, move=move)
        scene = scene_at(record, table.play, move or 1, seat)
    # A move's figures would reveal the hand behind it, so another seat's view gets none.
    is_rivals = bool(scene and seat not in (None, scene.step.seat))
    if table.play and scene and scene.is_bet and not is_rivals:
        # This import loads all of detection, which would slow the start of the service.
        from fairplay.moderation.cases.cited_moves import site_call_model, study_stored_move

        study = study_stored_move(workspace, record.table_id, scene.step.move)
        if study:
            calls, every_card = site_call_model(workspace), seat is None
            options = read_options(
                table.play, len(record.seats), scene.step.move, calls, every_card=every_card
            )
    sight = scene.sight if scene and study else None
    # With several rivals the chance takes up to a second, so it is worked out only on request.
    on_request = bool(sight and len(sight.rivals) > 1 and not (odds or trail.current))
    seen = chance_of(*sight) if sight and not on_request else None
    # A finding tells what its giver held, so a seat's own view has no review.
    shows_review = not eye and may_review(workspace, record, by=by)
    review = review_table(workspace, record.table_id, by=by) if shows_review else None
    gift_moves = [at for finding in review.findings for at in finding.moves] if review else []
    chips_chart = chances_chart = None
    if table.play and scene:
        race = read_race(table.play, [seated.rank or 0 for seated in record.seats])
        chips_chart = draw_chips(race, scene.step.move, gift_moves)
        chances_chart = None if record.cash else draw_chances(race, scene.step.move, gift_moves)
    return page(
        request,
        "viewer",
        table=table,
        record=record,
        scene=scene,
        study=study,
        review=review,
        gift_moves=gift_moves,
        chips_chart=chips_chart,
        chances_chart=chances_chart,
        options=options,
        seen=seen,
        on_request=on_request,
        is_rivals=is_rivals,
        outcome=table.logged_outcome(),
        trail=trail,
        case_id=case,
        suspects=file.case.accounts if file else [],
        eye=eye or None,
        is_onlooker=seat == ONLOOKER,
    )


def _cited(file: CaseFile) -> list[Evidence]:
    """Return the flags' evidence in the case page's order, and then reported moves and gifts."""
    found: list[Evidence] = []
    for flag in file.flags:
        if is_shown_by_member(flag):
            found += [evidence for member in flag.members for evidence in member.evidence]
        found += flag.evidence
    found += [
        Evidence(report.table_id, report.move, report.reading.note)
        for report in file.reports
        if report.case_id and report.table_id and report.reading
    ]
    gifts = (each.note["values"] for each in file.grounds if each.note["key"] == "ground.gift")
    found += [Evidence(gift["table"], at, gift["note"]) for gift in gifts for at in gift["moves"]]
    distinct: dict[tuple[str, int | None], Evidence] = {}
    for evidence in found:
        distinct.setdefault((evidence.table_id, evidence.move), evidence)
    return list(distinct.values())


def _trail(cited: list[Evidence], table_id: str, move: int | None, anchor: int | None) -> Trail:
    """Return the trail for this move, with the cited moves that come before and after it."""
    own = [at for at, evidence in enumerate(cited) if evidence.table_id == table_id]
    by_position: dict[int, Evidence] = dict(enumerate(cited))
    if not own:
        return Trail(cited, None, None, by_position.get(0))
    at = min(own, key=lambda at: abs((cited[at].move or 0) - (move or 0)))
    at = anchor - 1 if anchor and anchor - 1 in own else at
    home, before, after = cited[at], by_position.get(at - 1), by_position.get(at + 1)
    current = next((cited[each] for each in own if cited[each].move == move), None)
    if (move or 0) < (home.move or 0):
        after = home
    elif home.move != move:
        before = home
    return Trail(cited, current, before, after, at + 1)
