"""A superuser's case is about one account, and its harm is what it won."""

from dataclasses import replace

import pytest

from fairplay.detection.flags import Harm
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.deciding import preview_decision
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.scan.stages import run_scan
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.served import THROWN
from tests.support import import_records, played_table, results_table


@pytest.fixture
def site(sqlite_workspace):
    tables = [results_table("t1", "sab"), played_table("thrown", "sa", rounds=[THROWN])]
    import_records(sqlite_workspace, tables)
    run_scan(sqlite_workspace)
    seeing = replace(flag("s", "superuser"), roles={"s": "superuser"}, harm=Harm({"s": 70}))
    publish(sqlite_workspace, seeing)
    return sqlite_workspace


@pytest.mark.slow
def test_a_report_that_also_names_a_victim_does_not_put_it_in_the_case(site):
    report = file_report(site, "z", ["s", "b"], "boosting", **AS_ADMIN)
    (case,) = queue(site)
    assert (case.id, case.accounts, case.kinds) == (report.case_id, ["s"], ["superuser"])
    assert case.harm == 70


@pytest.mark.slow
def test_its_own_thrown_move_is_not_called_sandbagging(site):
    file_report(site, "z", ["s"], "kingmaking", "thrown", 7, **AS_ADMIN)
    assert sorted(case.kinds for case in queue(site)) == [["kingmaking"], ["superuser"]]


@pytest.mark.slow
def test_removing_it_draws_no_warning_and_sanctions_nobody_else(site):
    preview = preview_decision(site, queue(site)[0].id, DecisionRequest("remove"), **AS_ADMIN)
    assert (preview.terms.sanctions, preview.warnings) == ({"s": "remove"}, [])
