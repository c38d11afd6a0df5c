"""A verdict is bound to what its moderator saw, and the same suspects have one open case."""

import pytest

from tests.served import soon


@pytest.fixture
def case(service, cast):
    service.scan(cast.farm())
    [found] = service.cases(cast.boss)
    return found


def version_of(service, case):
    return service.get(f"/cases/{case}")["version"]


def appeal(service, account, case):
    return service.post("/appeals", "server", account=account, case_id=case, text="Not so.")["id"]


def test_only_a_change_of_substance_makes_a_version_stale(service, cast, case):
    seen = service.post(f"/cases/{case}/preview", action="dismiss")["version"]
    service.post(f"/cases/{case}/comments", text="Hm.")
    service.post(f"/cases/{case}/claim")
    service.scan([cast.table(cast.ann, cast.bo)])
    assert version_of(service, case) == seen

    service.scan(cast.farm([cast.alt4]))
    for path in "preview", "decision":
        body = {"action": "dismiss", "reason": "x", "version": seen}
        refusal = service.post(f"/cases/{case}/{path}", expect=409, **body)
        assert refusal["code"] == "case_changed"
        assert f"{cast.alt4} joined it" in refusal["detail"]
        assert "30 then, 40 now" in refusal["detail"]
    assert service.decide(case, "dismiss", version=seen + 1)["status"] == "decided"


def test_new_shared_tables_change_a_case_that_was_opened_by_hand(service, cast):
    service.scan([cast.table(cast.ann, cast.bo)])
    seen = version_of(service, case := service.open_case(cast.ann, cast.bo))
    service.scan([cast.table(cast.bo, cast.ann)])
    assert "1 then, 2 now" in service.decide(case, "dismiss", expect=409, version=seen)["detail"]


def test_a_digest_binds_the_decision_to_its_preview(service, cast, case):
    digest = service.post(f"/cases/{case}/preview", action="warn", annul=True)["digest"]
    assert service.decide(case, "warn", expect=409, digest=digest)["code"] == "preview_changed"
    service.decide(case, "warn", annul=True, digest=digest)


def test_a_double_click_is_no_error_and_a_refusal_says_who_decided(service, cast, case):
    seen = version_of(service, case)
    assert service.decide(case, "warn", version=seen) == service.decide(case, "warn", version=seen)
    assert len(service.actions(case)) == 4
    assert "by moderator" in service.decide(case, "warn", "second", 409)["detail"]
    assert "moderator decided" in service.decide(case, "remove", expect=409, version=seen)["detail"]
    for _ in range(2):
        service.post(f"/cases/{case}/reversal", "admin", reason="no", version=seen + 1)
        service.post(f"/cases/{case}/comments", text="Once.")
    logged = [entry["action"] for entry in service.all("/audit", case_id=case)]
    assert logged == ["warn", "reversal", "comment"]

    service.decide(case, "remove")
    stale = service.post(f"/cases/{case}/reversal", "admin", 409, reason="no", version=seen + 1)
    assert "its decision was reversed and moderator decided it" in stale["detail"]


def test_a_preview_refuses_what_the_decision_would(service, cast, case):
    service.post(f"/cases/{case}/preview", expect=422, action="warn", reason=" ")
    service.post(f"/cases/{case}/claim", "second")
    assert service.post(f"/cases/{case}/preview", expect=409, action="warn")["code"] == "claimed"


def test_an_appeal_is_previewed_and_granted_for_the_appellant_alone(service, cast, case):
    originals = service.ratings(cast.game)
    service.decide(case, "reset", primary=cast.boss, secondaries=cast.feeders)
    first, second = (appeal(service, name, case) for name in (cast.alt1, cast.boss))
    [listed] = (each for each in service.all("/appeals") if each["id"] == first)
    assert listed["decision"]["terms"]["sanctions"][cast.alt1] == "remove"
    body = {"outcome": "reversed", "scope": "appellant", "version": listed["version"]}
    service.post(f"/appeals/{first}/preview", expect=403, **body)
    shown = service.post(f"/appeals/{first}/preview", "second", **body)
    assert (shown["lifted"], shown["reopens"]) == ([cast.alt1], False)
    service.post(f"/appeals/{first}/judgement", "second", reason="A cousin.", **body)
    told = [
        {name: action[name] for name in ("type", "account")} for action in service.actions(case)
    ]
    assert told[4:] == [{name: a[name] for name in ("type", "account")} for a in shown["actions"]]
    assert service.ratings(cast.game) == {cast.boss: 1500, cast.alt1: originals[cast.alt1]}
    file = service.get(f"/cases/{case}")
    assert (file["status"], file["decision"]["lifted"]) == ("decided", [cast.alt1])
    assert [each["status"] for each in file["appeals"]] == ["reversed", "open"]
    service.scan([cast.table(cast.alt1, cast.ann, ended_at=soon(1))])
    assert service.cases(cast.alt1, status="open") == []

    stale = service.post(f"/appeals/{second}/judgement", "second", 409, reason="x", **body)
    assert f"lifted for {cast.alt1}" in stale["detail"]
    service.post(f"/appeals/{second}/judgement", "second", outcome="reversed", reason="All wrong.")
    restored = [a["account"] for a in service.actions(case) if a["type"] == "restore"]
    assert restored == cast.feeders
    late = service.post(f"/appeals/{second}/judgement", "admin", 409, outcome="upheld", reason="x")
    assert "by second" in late["detail"]


def test_a_case_by_hand_joins_the_open_one_or_is_linked_to_it(service, cast, case):
    service.send([cast.table(cast.ann, cast.bo)])
    assert service.open_case(cast.boss, cast.alt1, cast.ann) == case
    beside = service.open_case(cast.boss, cast.bo)
    assert service.get(f"/cases/{beside}")["related_cases"] == [case]
    service.decide(beside, "warn")
    [warning] = service.post(f"/cases/{case}/preview", action="warn")["warnings"]
    assert f"case {beside} has already sanctioned {cast.boss}" in warning


def test_a_reopened_case_takes_in_the_newer_one_with_its_comments_and_claim(service, cast, case):
    service.decide(case, "warn")
    newer = service.open_case(cast.boss, cast.alt1)
    service.post(f"/cases/{newer}/comments", text="At it again.")
    service.post(f"/cases/{newer}/claim", "second")
    reopened = service.reverse(case)
    assert service.cases(cast.boss, status="open") == [case]
    assert reopened["claimed_by"] == "second"
    assert "At it again." in [entry["reason"] for entry in reopened["history"]]


def test_closed_and_noted_reports_and_different_people_show_on_the_case(service, cast, case):
    service.report(cast.vic, [cast.boss, cast.alt1], "same_ip")
    service.report(cast.vic, [cast.boss, cast.vic], "other")
    statuses = {report["status"] for report in service.get(f"/cases/{case}")["reports"]}
    assert statuses == {"closed", "noted"}
    pair = [cast.alt1, cast.boss]
    service.post("/different-people", expect=204, accounts=pair, reason="Met both.")
    assert service.get("/cases", account=cast.boss)["items"][0]["different_people"] == [pair]
    reset = {"action": "reset", "primary": cast.boss, "secondaries": [cast.alt1]}
    assert "different people" in service.post(f"/cases/{case}/preview", **reset)["warnings"][0]


def test_a_table_that_began_before_a_removal_is_no_return(service, cast):
    service.send([cast.table(cast.ann, cast.bo)])
    service.decide(service.open_case(cast.ann), "remove")
    service.scan([cast.table(cast.ann, cast.bo, started_at=soon(-10), ended_at=soon(1))])
    assert service.cases(cast.ann, status="open") == []
    service.scan([cast.table(cast.ann, cast.bo, started_at=soon(1), ended_at=soon(2))])
    assert len(service.cases(cast.ann, kind="returned")) == 1
