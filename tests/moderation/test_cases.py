from datetime import UTC, datetime, timedelta

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import claim_case
from tests.served import Cast, soon
from tests.support import NOW


def test_a_rescan_adds_no_copy_and_a_growing_ring_extends_its_case(service, cast):
    assert service.scan(cast.farm()).new_cases == 1
    [case] = service.cases(cast.boss)
    assert service.scan().new_cases == 0
    assert service.scan(cast.farm([cast.alt4])).new_cases == 0
    assert service.cases(cast.boss) == service.cases(cast.alt4) == [case]
    history = service.get(f"/cases/{case}")["history"]
    assert [entry["action"] for entry in history] == ["opened", "extended"]


def test_a_flag_that_joins_two_cases_merges_them_into_the_older(service, cast):
    service.send(cast.farm())
    older, younger = service.open_case(cast.boss, cast.alt1), service.open_case(cast.alt2)
    report = service.report(cast.cy, [cast.alt2], "other")
    service.scan()
    assert service.cases(cast.alt2) == [older]
    assert service.get(f"/cases/{younger}")["merged_into"] == older
    assert service.get(f"/cases/{older}")["reports"][0]["id"] == report["id"]
    assert f"case {older}" in service.decide(younger, "warn", expect=409)["detail"]


def test_a_decided_case_stays_shut_until_there_is_new_cheating(service, cast):
    service.scan(cast.farm())
    [first] = service.cases(cast.boss)
    decided = service.decide(first, "warn")
    assert service.all("/flags", account=cast.boss) == []
    service.scan([cast.table(cast.boss, cast.alt1)])
    assert service.cases(cast.boss, status="open") == []
    assert service.get(f"/cases/{first}")["flags"] == decided["flags"]

    service.scan([*cast.farm(), *cast.farm()])
    [second] = service.cases(cast.boss, status="open")
    again = service.get(f"/cases/{second}")
    assert again["earlier_cases"] == [first]
    assert set(again["suspect_tables"]).isdisjoint(decided["suspect_tables"])


def test_a_removed_account_that_plays_again_gets_a_new_case(service, cast):
    service.send([cast.table(cast.ann, cast.bo)])
    first = service.open_case(cast.ann)
    service.decide(first, "remove")
    service.scan([cast.table(cast.ann, cast.bo)])  # Only its import is later than the decision.
    assert service.cases(cast.ann) == [first]
    service.scan([cast.table(cast.ann, cast.bo, ended_at=soon(1))])
    [second] = service.cases(cast.ann, kind="returned")
    assert service.get(f"/cases/{second}")["earlier_cases"] == [first]
    service.decide(second, "remove")
    assert service.scan().new_cases == 0


def test_the_queue_puts_stronger_evidence_first_and_pages_without_gaps(service, cast):
    big = Cast()
    service.scan([*cast.farm(), *big.farm([*big.feeders, big.alt4, big.alt5])])
    service.send([cast.table(cast.ann, cast.bo)])
    by_hand = [service.open_case(cast.ann), service.open_case(cast.bo)]
    queue = [case["id"] for case in service.all("/cases", status="open")]
    ours = [*service.cases(big.boss), *service.cases(cast.boss), *by_hand]
    assert [case for case in queue if case in ours] == ours
    assert [case["id"] for case in service.all("/cases", limit=1, status="open")] == queue


def test_the_queue_is_searched_by_id_and_name(service, cast):
    service.send([cast.table({"account": cast.ann, "name": f"민준 100% {cast.kim}"}, cast.bo)])
    case = service.open_case(cast.ann)
    for text in (cast.ann[1:].upper(), f"준 100% {cast.kim}", f"#{case}"):
        assert [found["id"] for found in service.all("/cases", search=text)] == [case]
    assert service.all("/cases", search=f"준%{cast.kim}") == []
    service.post("/cases", expect=409, accounts=[cast.ann], reason="again")
    service.post("/cases", expect=422, accounts=[cast.nobody], reason="who?")


def test_a_claim_keeps_others_out_until_it_is_released_or_lapses(service, cast):
    service.send([cast.table(cast.ann, cast.bo)])
    case = service.open_case(cast.ann)
    assert service.post(f"/cases/{case}/claim", "second")["claimed_by"] == "second"
    assert "second" in service.post(f"/cases/{case}/claim", expect=409)["detail"]
    service.decide(case, "warn", expect=409)
    service.post(f"/cases/{case}/release", expect=409)
    assert service.cases(cast.ann, unclaimed=True) == []
    service.post(f"/cases/{case}/comments", text="leave it with me")
    assert service.post(f"/cases/{case}/release", "second")["claimed_by"] is None

    for minutes_ago, expect in (19, 409), (21, 200):
        then = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        claim_case(service.workspace, case, by=Actor("second", Role.MODERATOR), now=then)
        answer = service.decide(case, "warn", expect=expect)
    told = [(entry["actor"], entry["action"]) for entry in answer["history"]]
    assert told[1:4] == [("second", "claim"), ("moderator", "comment"), ("second", "release")]


def test_a_moderator_leaves_their_own_account_and_its_frequent_opponents_to_others(service, cast):
    often = [cast.table(cast.own, cast.friend) for _ in range(10)]
    service.send([*often, *(cast.table(cast.own, cast.stranger) for _ in range(9))])
    link_account(service.workspace.db, "second", cast.own, by=OPERATOR, now=NOW)
    for account, expect in (cast.own, 404), (cast.friend, 403), (cast.stranger, 200):
        service.decide(service.open_case(account), "dismiss", "second", expect)


def test_an_appeal_is_judged_by_someone_other_than_the_decider(service, cast):
    service.send([cast.table(cast.ann, cast.bo)])
    case = service.open_case(cast.ann, cast.bo)

    def appeal(account, expect=200):
        return service.post("/appeals", "server", expect, account=account, case_id=case, text="no!")

    appeal(cast.ann, 409)
    service.decide(case, "remove")
    appeal(cast.cy, 422)
    service.reverse(case, "second", 403)
    first = appeal(cast.ann)
    assert appeal(cast.ann) == first == {"id": first["id"], "status": "open"}
    judge = f"/appeals/{first['id']}/judgement"
    service.post(judge, "moderator", 403, outcome="upheld", reason="I was right")
    assert service.post(judge, "second", outcome="upheld", reason="it stands")["status"] == "upheld"
    service.post(judge, "second", 409, outcome="reversed", reason="on second thoughts")

    judge = f"/appeals/{appeal(cast.bo)['id']}/judgement"
    service.reverse(case, "moderator", 403)
    assert service.post(judge, "second", outcome="reversed", reason="no")["status"] == "reversed"
    assert service.get(f"/cases/{case}")["status"] == "open"
    assert [(a["type"], a["account"], a.get("outcome")) for a in service.actions(case)[2:]] == [
        ("appeal_outcome", cast.ann, "upheld"),
        ("restore", cast.ann, None),
        ("restore", cast.bo, None),
        ("appeal_outcome", cast.bo, "reversed"),
    ]
