"""A night repeats few tests, and finds exactly what a scan without cached results finds."""

from dataclasses import replace
from datetime import datetime, timedelta
from unittest.mock import Mock

import msgspec
import pytest
from sqlalchemy import select

from fairplay.core.settings_loading import changed_settings
from fairplay.detection import priors
from fairplay.detection.collusion import retesting
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import mark_different_people, open_case_by_hand
from fairplay.moderation.cases.versions import note_version
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.erasure import erase_origins
from fairplay.moderation.operations.voiding import void_tables
from fairplay.pipeline.scan.stages import run_scan
from fairplay.simulator.plan import SitePlan
from fairplay.simulator.world import World
from fairplay.store import schema
from fairplay.store.case_schema import cases
from fairplay.store.database import reading, writing
from seotda import Rules
from tests.detection.sites import farm
from tests.durability.trials import forget, scanned
from tests.support import NOW, import_records

ACTING = {"by": OPERATOR, "now": NOW}


def with_coverage(workspace):
    results = scanned(workspace)
    with reading(workspace.db) as tx:
        return results, tx.execute(select(schema.coverage.c["account", "body"])).all()


@pytest.mark.slow
def test_a_night_equals_a_scan_from_nothing_whatever_has_changed(sqlite_workspace, monkeypatch):
    def scan():
        """Return the results, and how many sides of pairs the scan tested."""
        tests.reset_mock()
        return with_coverage(workspace), sum(len(call.args[1]) for call in tests.call_args_list)

    # The model is trained once, on the first tables, so all the later ones are tested in steps.
    monkeypatch.setattr(priors, "LEARNS_FROM_ALL", 200)
    monkeypatch.setattr(priors, "GROWTH", 10)
    monkeypatch.setattr(retesting, "test_sides", tests := Mock(wraps=retesting.test_sides))
    plan = SitePlan(tables=420, accounts=20, cheats=2, stakes=(Rules(60, 1, 8),))
    records = [msgspec.to_builtins(record) for record in World(plan).records()]
    settings = changed_settings(sqlite_workspace.settings, {"detect.window_days": 80})
    workspace, late = replace(sqlite_workspace, settings=settings), records.pop(300)
    import_records(workspace, records[:-4] + records[-1:])
    _, at_first = scan()

    import_records(workspace, records[-4:-1])
    (results, _), tonight = scan()
    assert 0 < tonight < at_first / 5

    [flag, *_] = (flag for flag in results.flags if flag.queued and flag.body["moves_checked"])
    with reading(workspace.db) as tx:
        held = tx.execute(select(cases.c.id, cases.c.accounts)).all()
    [case] = (case for case, accounts in held if flag.accounts[0] in accounts)
    decide_case(workspace, case, DecisionRequest("warn", "why"), **ACTING)
    void_tables(workspace, [records[350]["table_id"]], "why", **ACTING)
    erase_origins(workspace, late["seats"][0]["account"], **ACTING)
    # The later table makes the window slide.
    next_day = datetime.fromisoformat(records[-1]["ended_at"]) + timedelta(hours=8)
    later = {"table_id": "later", "started_at": None, "ended_at": next_day.isoformat()}
    import_records(workspace, [late, records[-1] | later])
    changed, tonight = scan()
    assert changed[0].flags != results.flags

    forget(workspace.home, "results")
    from_nothing, in_all = scan()
    assert from_nothing == changed
    assert tonight < in_all


@pytest.mark.parametrize("void", [[], ["farm0"]])
def test_a_scan_gives_open_cases_the_versions_that_they_would_get_one_by_one(workspace, void):
    def versions():
        return tx.scalars(select(cases.c.version).order_by(cases.c.id)).all()

    import_records(workspace, farm()[:-1])
    run_scan(workspace)
    open_case_by_hand(workspace, ["alt0"], "why", kind="sandbagging", **ACTING)
    mark_different_people(workspace, ["alt1", "boss"], "why", **ACTING)
    for table_id in void:
        void_tables(workspace, [table_id], "why", **ACTING)
    with reading(workspace.db) as tx:
        before = versions()
    import_records(workspace, farm()[-1:])
    run_scan(workspace)
    with writing(workspace.db) as tx:
        assert versions() == [before[0] + 1, before[1]]
        for case in tx.scalars(select(cases.c.id)).all():
            note_version(tx, case, NOW)
        assert versions() == [before[0] + 1, before[1]]
