import pytest

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.reports import file_report, list_reports
from fairplay.store.workspace import open_workspace
from tests.served import CALLED, THROWN, command_in, serving
from tests.support import NOW, import_records, json_lines, wait_until


@pytest.fixture(scope="module")
def serve():
    """Only a real server has the schedule that judges the waiting reports."""
    return serving


def cite(table, move=7):
    return {"table_id": table["table_id"], "move": move}


def test_a_same_ip_report_needs_a_thrown_hand_to_open_a_case(service, cast):
    couple = [cast.ann, cast.bo]
    called, thrown = cast.played(CALLED, *couple), cast.played(THROWN, *couple)
    assert service.send([called, thrown])["stored"] == 2

    bare = service.report(cast.cy, couple, "same_ip")
    assert (bare["status"], bare["case_id"]) == ("closed", None)
    assert "same IP address is allowed" in bare["message"]

    ordinary = service.report(cast.cy, couple, "same_ip", **cite(called))
    assert (ordinary["status"], service.cases(cast.ann)) == ("noted", [])

    plain = service.report(cast.cy, couple, "same_ip", **cite(thrown))
    case = service.get(f"/cases/{plain['case_id']}", "analyst")
    assert (plain["status"], case["status"], case["beneficiary"]) == ("open", "open", cast.bo)
    assert [report["id"] for report in case["reports"]] == [ordinary["id"], plain["id"], bare["id"]]
    reading = case["reports"][1]["reading"]
    assert (reading["account"], reading["paid"], reading["thrown"]) == (*couple, True)
    assert reading["cost"] > 0


@pytest.mark.parametrize(
    ("move", "status"),
    [(None, "open"), (1, "closed"), (6, "closed"), (99, "closed"), (3, "noted")],
)
def test_a_kingmaking_report_must_name_a_table_with_a_gift_or_a_move_by_its_account(
    service, cast, move, status
):
    table = cast.played(THROWN, cast.ann, cast.bo)
    service.send([table])
    assert (
        service.report(cast.cy, [cast.ann], "kingmaking", **cite(table, move))["status"] == status
    )


def test_a_thrown_move_does_not_put_a_named_bystander_in_the_case(service, cast):
    table = cast.played(THROWN, cast.ann, cast.bo)
    service.send([table])
    report = service.report(cast.cy, [cast.ann, cast.dee], "kingmaking", **cite(table))
    assert set(service.get(f"/cases/{report['case_id']}")["accounts"]) == {cast.ann, cast.bo}


def test_a_report_waits_for_its_table_however_that_arrives(service, cast):
    sent, imported = cast.played(THROWN, cast.ann, cast.bo), cast.played(CALLED, cast.cy, cast.dee)

    def status(account):
        return service.all("/reports", account=account)[0]["status"]

    for account, table in (cast.ann, sent), (cast.cy, imported):
        assert (
            service.report(cast.eve, [account], "kingmaking", **cite(table))["status"] == "waiting"
        )
    service.send([sent])
    assert (status(cast.ann), status(cast.cy)) == ("open", "waiting")
    import_records(service.workspace, [imported])
    wait_until(lambda: status(cast.cy) == "noted")


@pytest.mark.slow
def test_an_import_has_judged_the_waiting_reports_when_it_ends(tmp_path, cast):
    command, table = command_in(tmp_path, None), cast.played(THROWN, cast.ann, cast.bo)
    with open_workspace(Environment(command.home, None, Settings())) as workspace:
        file_report(
            workspace, cast.cy, [cast.ann], "kingmaking", **cite(table), by=OPERATOR, now=NOW
        )
        command("import", "-", stdin=json_lines([table]))
        assert [report.status for report in list_reports(workspace, by=OPERATOR).items] == ["open"]


def test_the_same_report_counts_once_and_a_reporter_has_a_limit(service, cast):
    first = service.report(cast.cy, [cast.ann, cast.bo], "boosting")
    for number in range(4):
        service.report(cast.cy, [cast.ann], "other", text=str(number))
    service.report(cast.cy, [cast.ann], "other", expect=429, text="one too many")
    assert service.report(cast.cy, [cast.bo, cast.ann], "boosting") == first
    assert len(service.all("/reports", account=cast.ann, status="noted")) == 5


def test_a_later_case_takes_reports_in_and_they_add_nothing_to_it(service, cast):
    pair = [cast.boss, cast.alt1]
    early = service.report(cast.cy, pair, "boosting")
    assert early["status"] == "noted"
    service.scan(cast.farm())
    [case] = service.all("/cases", account=cast.boss)
    for number in range(8):
        assert service.report(f"{cast.cy}{number}", pair, "boosting")["case_id"] == case["id"]
    assert service.report(cast.cy, [cast.boss, cast.dee], "boosting")["status"] == "noted"
    assert service.all("/cases", account=cast.boss) == [case]
    assert service.get(f"/cases/{case['id']}")["reports"][0]["id"] == early["id"]


def test_a_move_that_was_judged_opens_no_second_case(service, cast):
    couple = [cast.ann, cast.bo]
    old, new = cast.played(THROWN, *couple), cast.played(THROWN, *couple)
    service.send([old, new])
    first = service.report(cast.cy, couple, "kingmaking", **cite(old))["case_id"]
    service.decide(first, "warn")
    assert service.report(cast.dee, couple, "kingmaking", **cite(old))["status"] == "noted"
    second = service.report(cast.dee, couple, "kingmaking", **cite(new))["case_id"]
    assert service.get(f"/cases/{second}")["earlier_cases"] == [first]


def test_reports_respect_different_people(service, cast):
    couple = [cast.ann, cast.bo]
    service.send([cast.table(*couple)])
    case = service.open_case(*couple)
    service.post("/different-people", expect=204, accounts=couple, reason="sisters")
    assert service.get(f"/cases/{case}")["different_people"] == [couple]
    assert service.report(cast.cy, couple, "multi_account")["status"] == "noted"
    assert service.report(cast.cy, couple, "boosting")["case_id"] == case
    service.post("/different-people", expect=204, accounts=couple, reason="no", different=False)
    assert service.report(cast.dee, couple, "multi_account")["case_id"] == case


def test_a_reports_text_stays_text_but_loses_addresses(service, cast):
    text = "<script>{who} {{7*7}} '; DROP TABLE cases; -- 민준 at 198.51.100.77"
    service.report(cast.cy, [cast.ann], "other", text=text)
    [stored] = service.all("/reports", account=cast.ann)
    assert stored["text"] == text.replace("198.51.100.77", "[address]")
