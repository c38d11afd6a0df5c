"""A whole table is reviewed for gifts: on request, for a report, and in a scan."""

import json
import shutil
from unittest.mock import patch

import pytest

import seotda
from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.cases.reports import file_report, judge_waiting_reports
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.voiding import void_tables
from fairplay.moderation.views.audit_tests import audit_tests
from fairplay.moderation.views.evidence_files import read_staff_copy
from fairplay.moderation.views.findings import list_flags
from fairplay.moderation.views.table_reviews import review_table
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.workspace import open_workspace
from tests.made_flags import AS_ADMIN, flag, publish
from tests.support import NOW, import_records, played_table, results_table
from tests.web.console.harness import in_process

JUNK, GOOD, BEST = ("2Y 8Y", "3T"), ("9Y 9T", "5T"), ("3G 8G", "5Y")
# Seat 0 wins 20 chips from seat 1, and so leads with 72 chips against 29 and 49.
LEAD = [
    *("0 deal 10Y 10T", "1 deal 1G 2T", "2 deal 3T 7T", "0 show 10Y", "1 show 1G", "2 show 3T"),
    *("0 raise 20", "1 call", "2 die", "0 deal 5Y", "1 deal 6T", "0 check", "1 call"),
]
TO_LAST_CHIP = ["0 raise 47", "1 die", "2 call"]


def last_round(first, second=(), hand=JUNK, rival=GOOD):
    """Seat 0 holds ``hand`` and seat 2 ``rival``. After `LEAD`, the first bet is move 20."""
    held = hand[0], "6Y 7Y", rival[0]
    events = [f"{seat} deal {cards}" for seat, cards in enumerate(held)]
    events += [f"{seat} show {cards.split()[0]}" for seat, cards in enumerate(held)]
    return [*events, *first, *([f"0 deal {hand[1]}", f"2 deal {rival[1]}", *second] * bool(second))]


HANDOVER = last_round(TO_LAST_CHIP, ["0 die"])


def table(last=HANDOVER, table_id="t1", accounts=("ann", "bo", "cy"), first=LEAD, **fields):
    rounds = [first, last] if first else [last]
    rules = {"chips": 50, "ante": 1, "rounds": len(rounds)}
    return played_table(table_id, accounts, rules=rules, rounds=rounds, **fields)


def as_log(record):
    engine, rounds = seotda.Table(3, seotda.Rules(**record["rules"])), []
    for events in record["rounds"]:
        antes = [f"{seat} ante 1" for seat in range(3)]
        rounds.append(
            {"variant": "three-card", "stacks": [*engine.chips], "events": antes + events}
        )
        engine.start_round()
        engine.play(events)
    return {name: value for name, value in record.items() if name != "rules"} | {"rounds": rounds}


def review(workspace, record):
    assert not import_records(workspace, [record]).quarantined
    return review_table(workspace, record["table_id"], by=OPERATOR)


def report(workspace, accounts, table_id="t1", reporter="bo", reason="kingmaking", move=None):
    return file_report(workspace, reporter, accounts, reason, table_id, move, **AS_ADMIN)


def cases(workspace):
    return list_cases(workspace, CaseFilter(), **AS_ADMIN).items


def at_addresses(*hosts, accounts=("ann", "bo", "cy")):
    return [{"account": a, "ip": f"203.0.113.{n}"} for a, n in zip(accounts, hosts, strict=True)]


@pytest.mark.slow
def test_the_api_names_the_gift_and_how_the_two_are_connected(workspace):
    other = results_table("t2", [{"account": "ann", "device": "d"}, {"account": "bo"}])
    import_records(workspace, [table(accounts=at_addresses(1, 2, 1)), other])
    with in_process(workspace, "kim", Role.ANALYST) as client:
        found = client.get("/api/v1/table-reviews/t1").json()
        assert client.get("/api/v1/table-reviews/t2").json()["status"] == "no_moves"
        assert client.get("/api/v1/table-reviews/t3").status_code == 404
    [finding] = found["findings"]
    assert "ann gave cy 47 chips" in finding.pop("summary")
    assert finding == {
        "giver": "ann",
        "receiver": "cy",
        "kinds": ["abandoned_pot"],
        "moves": [20, 25],
        "chips": 47,
        "places_with": {"ann": 3, "bo": 2, "cy": 1},
        "places_without": {"ann": 1, "bo": 3, "cy": 2},
        "changed_winner": True,
        "shared_address": True,
        "shared_device": False,
        "tables_together": 1,
        "giver_tables": 2,
        "receiver_tables": 1,
    }


GIFTS = {
    "abandoned_pot": last_round(TO_LAST_CHIP, ["0 check", "2 raise 1", "0 die"]),
    "thrown_lead": last_round(["0 check", "1 die", "2 call"], ["0 raise 48", "2 call"]),
}


@pytest.mark.parametrize("form", [dict, as_log])
@pytest.mark.parametrize("kind", GIFTS)
def test_a_leader_hands_over_in_either_form_of_record(sqlite_workspace, kind, form):
    [finding] = review(sqlite_workspace, form(table(GIFTS[kind]))).findings
    assert (finding.kinds, finding.giver, finding.receiver) == ([kind], "ann", "cy")
    assert finding.changed_winner


FOLDS = ["0 check", "1 die", "2 raise 20", "0 die"]
CALLS = ["0 check", "1 die", "2 call"], ["0 check", "2 raise 49", "0 call"]


@pytest.mark.parametrize(
    ("kind", "last"),
    [
        ("folded_winner", last_round(FOLDS, hand=BEST)),
        ("hopeless_call", last_round(*CALLS, hand=("5Y 6T", "7T"), rival=("1G 1T", "5T"))),
    ],
)
def test_a_seat_without_a_lead_can_give_too(sqlite_workspace, kind, last):
    assert [f.kinds for f in review(sqlite_workspace, table(last, first=None)).findings] == [[kind]]


SHOVE = last_round(["0 check", "1 die", "2 call"], ["0 raise 49", "2 call"])
BEHIND = last_round(["0 raise 5", "1 die", "2 raise 20", "0 die"])
HONEST = {
    "bad luck": table(last_round(TO_LAST_CHIP, ["0 raise 1", "2 call"], hand=GOOD, rival=BEST)),
    "a bluff that is called": table(SHOVE, first=None),
    "a bluff that is raised": table(
        last_round(["0 raise 25", "1 die", "2 raise 49", "0 die"]), first=None
    ),
    "a last gamble": table(last_round(["2 raise 50", "0 call", "1 die"], [""])[:-1], first=BEHIND),
    "keeping a lead": table(last_round(FOLDS, hand=BEST)),
    "a dropped connection": as_log(table()),
}
HONEST["a dropped connection"]["rounds"][-1]["events"][-1] = "0 timeout"


@pytest.mark.parametrize("name", HONEST)
def test_honest_play_is_no_finding_and_its_report_is_closed(sqlite_workspace, name):
    found = review(sqlite_workspace, HONEST[name])
    assert (found.status, found.findings) == ("reviewed", [])
    assert report(sqlite_workspace, ["ann", "cy"]).status == "closed"


def test_a_winner_among_several_callers_is_not_accused(sqlite_workspace):
    thirds = ["0 deal 3T", "1 deal 4T", "2 deal 5T"]
    last = [*last_round(["0 raise 40", "1 call", "2 call"]), *thirds, "0 die", "1 call", "2 call"]
    assert review(sqlite_workspace, table(last, first=None)).findings == []


def test_a_void_table_and_one_with_unknown_cards_say_so(sqlite_workspace):
    unknown = as_log(table(table_id="t2"))
    unknown["rounds"][1]["events"][4] = "1 deal 6Y ?"
    found = review(sqlite_workspace, unknown)
    assert (found.unjudged_rounds, found.summary["key"]) == (1, "review.partly")
    void_tables(sqlite_workspace, ["t1"], "A crash.", **AS_ADMIN)
    found = review(sqlite_workspace, table())
    assert (found.status, found.findings) == ("void", [])


@pytest.mark.slow
def test_the_command_reviews_a_table_before_any_scan(fairplay):
    with open_workspace(Environment(fairplay.home, None, Settings())) as workspace:
        import_records(workspace, [table()])
    assert "Places without it: 1. ann, 2. cy, 3. bo" in fairplay("review", "t1").stdout
    [finding] = json.loads(fairplay("review", "t1", "--format", "json").stdout)["findings"]
    assert finding["moves"] == [20, 25]
    assert fairplay("review", "t1", "--format", "csv").stdout.splitlines()[1].startswith("ann,cy,")


@pytest.mark.slow
def test_a_report_of_a_table_opens_one_case_on_the_two_accounts(sqlite_workspace):
    workspace = sqlite_workspace
    assert report(workspace, ["cy"]).status == "waiting"
    import_records(workspace, [table()])
    judge_waiting_reports(workspace, NOW)
    [first] = cases(workspace)
    assert report(workspace, ["bo"], reporter="di").status == "closed"
    assert report(workspace, ["ann", "bo"], reporter="di", move=25).case_id == first.id
    assert report(workspace, ["ann"], reporter="ed", reason="boosting").case_id == first.id
    [case] = cases(workspace)
    # With K = 20 at a table of three, one place is worth 15 points.
    assert (case.accounts, case.beneficiary, case.harm) == (["cy", "ann"], "cy", 15)
    assert read_staff_copy(workspace, case.id, **AS_ADMIN).cited
    decide_case(workspace, case.id, DecisionRequest("warn", "A handover."), **AS_ADMIN)
    assert report(workspace, ["ann"], reporter="fay").status == "noted"


def test_reported_gifts_are_queued_by_their_harm(sqlite_workspace):
    unrated = table(table_id="t2", accounts=("di", "ed", "fay"), rated=False)
    import_records(sqlite_workspace, [table(), unrated, results_table("t3", "ghij")])
    publish(sqlite_workspace, flag("gh", score=40), flag("ij", score=12))
    report(sqlite_workspace, ["di"], "t2")
    report(sqlite_workspace, ["ann"])
    assert [min(case.accounts) for case in cases(sqlite_workspace)] == ["g", "i", "ann", "di"]


def test_a_gift_to_the_house_opens_no_case(sqlite_workspace):
    import_records(sqlite_workspace, [table()])
    add_label(sqlite_workspace, "house", ["cy"], "A bot.", **AS_ADMIN)
    assert report(sqlite_workspace, ["ann"]).status == "noted"


@pytest.mark.parametrize("record", [table(), HONEST["bad luck"]], ids=["gift", "honest"])
@pytest.mark.slow
def test_staff_learn_nothing_about_a_table_that_they_sat_at(sqlite_workspace, record):
    import_records(sqlite_workspace, [record])
    link_account(sqlite_workspace.db, "mina", "ann", **AS_ADMIN)
    report(sqlite_workspace, ["cy"])
    with in_process(sqlite_workspace, "mina", Role.MODERATOR) as client:
        assert client.get("/api/v1/table-reviews/t1").status_code == 403
        assert client.get("/api/v1/reports").json()["items"] == []
        page = client.get("/console/table?id=t1&move=25").text
    assert 'id="race"' in page
    assert "gift" not in page


@pytest.mark.slow
def test_the_viewer_marks_the_moves_of_a_gift(sqlite_workspace):
    import_records(sqlite_workspace, [table()])
    with in_process(sqlite_workspace, "kim", Role.MODERATOR) as client:
        page = client.get("/console/table?id=t1").text
        assert "gift" not in client.get("/console/table?id=t1&eye=bo").text
    assert "ann gave cy 47 chips" in page
    assert all(f'id="mark-{chart}-{move}"' in page for chart in (0, 1) for move in (20, 25))


@pytest.mark.slow
def test_a_scan_makes_a_lead_only_of_a_handover_at_one_address(sqlite_workspace):
    workspace = sqlite_workspace

    def leads():
        run_scan(workspace)
        return list_flags(workspace, by=OPERATOR, leads=True).items

    records = [
        table(accounts=at_addresses(1, 2, 1)),
        table(table_id="t2", accounts=at_addresses(3, 4, 4, accounts="def")),
        table(SHOVE, "t3", at_addresses(5, 6, 5, accounts="ghi"), first=None),
    ]
    import_records(workspace, records)
    assert [(lead.accounts, lead.queued) for lead in leads()] == [(["cy", "ann"], False)]
    import_records(workspace, [as_log(table(table_id="t4", accounts=at_addresses(1, 2, 1)))])
    [lead] = leads()
    assert [(cited.table_id, cited.move) for cited in lead.evidence] == [("t1", 25), ("t4", 31)]
    assert [signal.basis for signal in lead.signals] == ["behaviour"]
    _, audited = audit_tests(workspace, "ann", by=OPERATOR)
    assert [test.name for test in audited if test.findings] == ["handovers"]
    with patch(
        "fairplay.pipeline.scan.same_ip_gifts.gifts_by_table_id", side_effect=AssertionError
    ):
        assert leads() == [lead]
    shutil.rmtree(workspace.home / "cache")
    assert (leads(), cases(workspace)) == ([lead], [])

    case_id = report(workspace, ["ann", "cy"], None, reason="boosting").case_id
    decide_case(workspace, case_id, DecisionRequest("warn", "Two handovers."), **AS_ADMIN)
    import_records(workspace, [table(table_id="t5", accounts=at_addresses(1, 2, 1))])
    assert [each.tables for each in leads()] == [["t5"]]
