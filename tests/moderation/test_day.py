"""Labels, conflicts of interest, evidence files, and the lists of a moderator's morning."""

from datetime import UTC, datetime, timedelta

import pytest

from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.views.activity import KindCount, read_week
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.scan.stages import run_scan
from fairplay.web.export import export_case
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.served import THROWN, command_in, serving_in_process, soon
from tests.support import NOW, import_records, results_table


def label(service, name, accounts, **more):
    return service.post("/labels", label=name, accounts=accounts, reason="We know them.", **more)


def test_trusted_makes_a_flag_a_lead_which_watched_shows_until_they_are_lifted(service, cast):
    def queued():
        return [each["queued"] for each in service.all("/flags", account=cast.boss)]

    service.send(cast.farm())
    label(service, "trusted", [cast.boss, cast.alt1])
    family = label(service, "trusted", [cast.boss, *cast.feeders], until=soon(60))
    assert label(service, "trusted", [*cast.feeders, cast.boss], until=family["until"]) == family
    service.scan()
    assert (queued(), service.cases(cast.boss)) == ([], [])
    label(service, "watched", [cast.alt2])
    assert queued() == [False]
    assert service.get(f"/accounts/{cast.alt3}")["labels"] == [family]

    service.post(f"/labels/{family['id']}/lift", "second", reason="Strangers after all.")
    service.scan()
    [case] = service.all("/cases", account=cast.boss)
    assert (queued(), [each["label"] for each in case["labels"]]) == (
        [True],
        ["trusted", "watched"],
    )
    assert service.all("/labels", account=cast.alt3) == []
    assert len(service.all("/labels", account=cast.alt3, all=True)) == 1
    logged = [e for e in service.all("/audit") if cast.alt3 in e["details"].get("accounts", ())]
    assert [(e["action"], e["actor"]) for e in logged] == [
        ("label", "moderator"),
        ("label_lifted", "second"),
    ]
    label(service, "house", [cast.boss], until=soon(-1), expect=422)
    label(service, "house", [cast.nobody], expect=422)


def test_a_label_ends_by_itself(sqlite_workspace, cast):
    import_records(sqlite_workspace, cast.farm())
    workspace, end = sqlite_workspace, datetime.now(UTC) - timedelta(minutes=1)
    add_label(workspace, "house", [cast.boss], "A bot.", end, by=OPERATOR, now=end - timedelta(1))
    assert run_scan(sqlite_workspace).queued == {"boosting": 1}


def test_nobody_is_suspected_for_losing_to_the_house(service, cast):
    service.send([*cast.farm(), thrown := cast.played(THROWN, cast.ann, cast.boss)])
    label(service, "house", [cast.boss])
    service.scan()
    report = service.report(cast.vic, [cast.ann], "boosting", table_id=thrown["table_id"], move=7)
    assert (service.all("/flags", account=cast.boss, all=True), report["status"]) == ([], "noted")


def test_a_strong_simulated_host_is_left_alone_once_it_is_labelled(sqlite_workspace, shared):
    import_files(sqlite_workspace, [shared / "data" / "faults" / "strong-host.jsonl.gz"])
    add_label(sqlite_workspace, "house", ["housebot"], "Our bot.", **AS_ADMIN)
    assert run_scan(sqlite_workspace).queued == {}


def test_a_moderator_sees_nothing_about_an_account_of_their_own(service, cast):
    me, db = cast.mod, service.workspace.db
    service.tokens[me] = create_token(db, me, Role.MODERATOR, **AS_ADMIN)
    link_account(db, me, cast.alt1, **AS_ADMIN)
    service.scan(cast.farm())
    [case] = service.cases(cast.boss)
    service.report(cast.vic, [cast.alt1], "other", text="secret")
    service.report(cast.vic, [cast.boss, cast.alt1], "same_ip", text="secret")
    service.post("/labels", label="watched", accounts=[cast.alt1, cast.boss], reason="secret")
    service.post(f"/cases/{case}/comments", text="secret")
    service.get(f"/cases/{case}", me, 404)
    service.get(f"/cases/{case}/export", me, 404)
    for path in "comments", "release", "preview":
        service.post(f"/cases/{case}/{path}", me, 404, text="It was not me.", action="dismiss")
    service.post("/different-people", me, 403, accounts=[cast.boss, cast.alt2], reason="x")
    service.post("/cases", me, 403, accounts=[cast.alt1, cast.boss], reason="x")
    service.post("/labels", me, 403, label="trusted", accounts=[cast.alt1], reason="x")
    assert service.get("/cases", me, account=cast.boss)["items"] == []
    assert service.get("/flags", me, account=cast.boss)["items"] == []

    service.decide(case, "warn", reason="secret")
    service.post("/appeals", "server", account=cast.boss, case_id=case, text="secret")
    other = service.open_case(cast.boss)
    paths = "/reports /appeals /audit /labels", f"/accounts/{cast.boss} /cases/{other}"
    for path in " ".join(paths).split():
        assert "secret" in str(service.get(path, "second", limit=1000)), path
        assert "secret" not in str(service.get(path, me, limit=1000)), path


def test_reading_a_raw_address_is_audited_once_for_one_reading(service, cast):
    table = cast.table({"account": cast.ann, "ip": "203.0.113.7"}, cast.bo)
    service.send([table])
    for who in "moderator", "admin", "admin":
        service.get(f"/tables/{table['table_id']}", who)
    logged = [e for e in service.all("/audit") if e["details"].get("table_id") == table["table_id"]]
    assert [(e["action"], e["actor"]) for e in logged] == [("addresses_read", "admin")]


def test_an_erasure_keeps_the_aliases_of_a_suspect_and_says_so(service, cast):
    table = cast.table({"account": cast.ann, "ip": "203.0.113.8"}, cast.bo)
    service.send([table])
    case = service.open_case(cast.ann)
    erased = service.post("/erasures", "admin", account=cast.ann)
    assert (erased["aliases_kept"], erased["open_cases"]) == (True, [case])
    assert f"open case {case}" in service.command("erase", "--account", cast.ann).stdout
    path = f"/tables/{table['table_id']}"
    assert [bool(service.get(path, who)["seats"][0]["ip"]) for who in ("admin", "analyst")] == [
        0,
        1,
    ]
    service.decide(case, "dismiss")
    assert service.post("/erasures", "admin", account=cast.ann)["message"] is None
    assert service.get(path, "analyst")["seats"][0]["ip"] is None


def test_the_examples_of_a_shared_device_are_not_suspect_tables(sqlite_workspace):
    import_records(sqlite_workspace, [results_table(name, "ab") for name in ("t1", "t2")])
    workspace = sqlite_workspace
    publish(workspace, flag("ab"), flag("ab", "multi_account", tables=["t2"]))
    decide_case(
        workspace, queue(workspace)[0].id, DecisionRequest("warn", "why", annul=True), **AS_ADMIN
    )
    page = export_case(workspace, 1, "en", "staff", **AS_ADMIN)
    assert "Annulled: 1 table." in page


@pytest.mark.slow
def test_a_korean_site_tells_players_the_offence_in_korean_and_in_its_own_time(tmp_path, cast):
    settings = 'nightly.enabled = false\nsite = {time_zone = "Asia/Seoul", language = "ko"}'
    with serving_in_process(command_in(tmp_path, None, settings)) as service:
        service.scan(cast.farm())
        report = service.report("a reporter", [cast.boss], "boosting", text="A secret.")
        assert report["message"].startswith("신고해")
        until = service.post("/cases/1/claim", "second")["claimed_until"]
        seoul = datetime.fromisoformat(until) + timedelta(hours=9)
        assert f"{seoul:%H:%M} (Asia/Seoul)" in service.decide(1, "warn", expect=409)["detail"]
        service.decide(1, "suspend", "second", until="2999-01-01T00:00:00Z")
        told = service.actions(1)[0]["message"]
        assert "2999-01-01 09:00 (Asia/Seoul)까지" in told
        assert "어뷰징" in told

        service.send([thrown := cast.played(THROWN, cast.ann, "bystander")])
        cited = {"table_id": thrown["table_id"], "move": 7}
        own = service.report("bystander", [cast.ann], "boosting", **cited)["case_id"]
        service.decide(
            own, "suspend", until="9999-12-31T23:59:59Z", player_message="BYSTANDER가 신고함"
        )
        assert "9999-12-31 23:59 (UTC)" in service.actions(own)[0]["message"]
        assert (
            "bystander" not in service.command("export", own, "--audience", "player").stdout.lower()
        )

        asked = {"audience": "player", "account": cast.boss}
        page = service.request("analyst", "GET", "/cases/1/export", params=asked)
        assert page.headers["content-type"] == "text/html; charset=utf-8"
        assert '<html lang="ko">' in page.text and "reporter" not in page.text
        printed = service.command("export", 1, "--audience", "player", "--account", cast.boss)
        assert printed.stdout == page.text
        assert "A secret." in service.command("export", 1, "--lang", "en").stdout
        assert f"suspend {cast.boss}" in service.command("explain", cast.boss).stdout
        rows = service.command.json("cases", "--status", "decided", "--since", "2026-01-01")
        assert {row["id"]: row["opened_at"][-6:] for row in rows} == {1: "+09:00", own: "+09:00"}
        assert service.command.json("cases") == []


@pytest.mark.parametrize("path", ["/cases", "/reports", "/audit"])
def test_lists_take_since(service, cast, path):
    service.send([cast.table(cast.ann, cast.bo)])
    for name in cast.ann, cast.bo:
        since = datetime.now(UTC).isoformat()
        service.open_case(name)
        service.report(cast.vic, [name], "other")
    assert len(service.all(path, since=since)) == 1
    assert len(service.all(path, since=since.replace("+", " "))) == 1
    service.get(path, expect=422, since="yesterday")


def test_search_finds_a_case_by_its_table_and_a_late_import_keeps_the_name(service, cast):
    old = cast.table(cast.vic, {"account": cast.boss, "name": "Old"})
    farm, new = cast.farm(), cast.table(cast.vic, {"account": cast.boss, "name": "New"})
    service.scan([*farm, new])
    service.send([old])
    assert service.get(f"/accounts/{cast.boss}")["name"] == "New"
    found = [service.all("/cases", search=table["table_id"]) for table in (farm[0], new)]
    assert [len(cases) for cases in found] == [1, 0]


def test_the_week(workspace):
    import_records(workspace, [results_table("t1", "abcde")])

    def on(day):
        return {"by": OPERATOR, "now": NOW + timedelta(day)}

    for name, day in zip("abcde", (0, 4, 5, 6, 11), strict=True):
        open_case_by_hand(
            workspace, [name], "why", kind="boosting" if day < 5 else "other", **on(day)
        )
    for case, action, day in (1, "warn", 2), (2, "dismiss", 5), (3, "warn", 8):
        decide_case(workspace, case, DecisionRequest(action, "why"), **on(day))
    reverse_decision(workspace, 1, "why", **on(9))
    week = read_week(workspace, NOW + timedelta(10), by=OPERATOR)
    assert (week.opened, week.decided, week.backlog) == (3, 2, 2)
    assert (week.backlog_median_hours, week.backlog_oldest_hours) == (60, 96)
    assert (week.decision_median_hours, week.decision_longest_hours) == (48, 72)
    assert week.by_kind == [KindCount("boosting", 1, 1), KindCount("other", 1, 0)]
