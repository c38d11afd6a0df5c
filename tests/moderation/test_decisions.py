import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pytest import approx

from fairplay.core.settings import ModerationSettings, Settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from tests.served import soon


def deltas(actions):
    moved = {}
    for action in actions:
        if action["type"] == "adjust_rating":
            moved[action["account"]] = moved.get(action["account"], 0) + action["delta"]
    return moved


def from_history(service, account, game):
    lines = service.all(f"/rating-history/{account}", limit=7)
    return 1500 + sum(line["change"] for line in lines if line["game"] == game)


def test_a_reset_holds_through_a_rescan_and_a_late_import_until_it_is_reversed(service, cast):
    service.scan([*cast.farm(), cast.table(cast.boss, cast.vic, game=cast.go)])
    originals = service.ratings(cast.game)
    [case] = service.cases(cast.boss)
    terms = {"primary": cast.boss, "secondaries": cast.feeders}
    preview = service.post(f"/cases/{case}/preview", action="reset", **terms)
    assert {(c["game"], c["after"]) for c in preview["changes"]} == {
        (cast.game, 1500),
        (cast.go, 1500),
    }
    assert (preview["warnings"], service.ratings(cast.game)) == ([], originals)

    service.decide(case, "reset", **terms)
    told = [(a["type"], a["account"], a.get("rating")) for a in service.actions(case)]
    assert (
        told
        == [("remove", alt, None) for alt in cast.feeders] + [("set_rating", cast.boss, 1500)] * 2
    )
    for late in ([], [cast.table(cast.boss, cast.vic, game=cast.go)], None):
        assert service.get(f"/accounts/{cast.boss}")["ratings"] == {cast.game: 1500, cast.go: 1500}
        assert service.ratings(cast.game) == {cast.boss: 1500}
        assert service.get(f"/accounts/{cast.alt1}")["status"] == "removed"
        if late is not None:
            service.scan(late)
    assert from_history(service, cast.boss, cast.game) == approx(1500)
    assert from_history(service, cast.alt1, cast.game) == approx(originals[cast.alt1])

    assert service.reverse(case)["status"] == "open"
    assert service.ratings(cast.game) == originals
    assert service.get(f"/accounts/{cast.alt1}")["status"] == "active"
    [back] = [a for a in service.actions(case)[5:] if a.get("game") == cast.game]
    assert 1500 + back["delta"] == approx(originals[cast.boss])
    assert [e["action"] for e in service.all("/audit", case_id=case)] == ["reset", "reversal"]


def test_tables_after_a_reset_count_on_from_the_start_and_the_command_line_agrees(service, cast):
    service.scan([cast.table(cast.ann, cast.bo)])
    service.decide(service.open_case(cast.ann), "reset", primary=cast.ann)
    [row] = service.command.json("ratings", "--account", cast.ann)
    assert (row["rating"], row["tables"]) == (1500, 1)
    service.scan([cast.table(cast.ann, cast.cy, ended_at=soon(1))])
    assert service.ratings(cast.game) == {cast.ann: 1530, cast.bo: 1470, cast.cy: 1470}
    lines = [(line["kind"], line["change"]) for line in service.command.json("history", cast.ann)]
    assert lines == [("table", 30), ("reset", -30), ("table", 30)]


def test_a_reset_that_would_raise_a_rating_is_warned_of_and_can_be_forbidden(service, cast):
    service.scan([cast.table(cast.bo, cast.ann), cast.table(cast.ann, cast.bo, game=cast.go)])
    case = service.open_case(cast.ann)
    [warning] = service.post(f"/cases/{case}/preview", action="reset", primary=cast.ann)["warnings"]
    assert "from 1470 to 1500" in warning
    strict = Settings(moderation=ModerationSettings(reset_never_raises=True))
    workspace, asked = replace(service.workspace, settings=strict), DecisionRequest("reset", "why")
    decide_case(
        workspace, case, replace(asked, primary=cast.ann), by=OPERATOR, now=datetime.now(UTC)
    )
    service.scan([cast.table(cast.bo, cast.ann)])
    assert service.get(f"/accounts/{cast.ann}")["ratings"] == {cast.game: 1470, cast.go: 1500}


def test_two_cases_that_annul_one_table_repay_its_victim_once(service, cast):
    table = cast.table(cast.ann, cast.bo, cast.alt, cast.vic)
    # Draws move no rating, and keep the losers from looking like throwaway accounts.
    names = [seat["account"] for seat in table["seats"]]
    draws = [cast.table(n, {"account": f"{n}{m}", "rank": 1}) for n in names for m in range(8)]
    service.scan([*draws, table | {"ended_at": "2025-06-01"}])
    originals = service.ratings(cast.game)
    first, second = service.open_case(cast.ann, cast.alt), service.open_case(cast.bo, cast.alt)
    for case in first, second:
        service.decide(case, "warn", annul=True, tables=[table["table_id"]])
    repaid = originals | {cast.ann: 1500, cast.bo: 1500, cast.vic: 1500}
    assert service.ratings(cast.game) == repaid
    moved = deltas(service.actions(first) + service.actions(second))
    assert moved == {name: 1500 - originals[name] for name in (cast.ann, cast.bo, cast.vic)}
    assert from_history(service, cast.vic, cast.game) == 1500
    service.scan()
    assert service.ratings(cast.game) == repaid

    service.reverse(first)
    assert service.ratings(cast.game) == repaid | {cast.ann: originals[cast.ann]}
    service.reverse(second)
    assert service.ratings(cast.game) == originals
    assert set(deltas(service.actions(first) + service.actions(second)).values()) == {0}


def test_annulment_takes_every_suspect_table_even_without_the_homes_caches(service, cast):
    service.scan(cast.farm())
    shutil.rmtree(service.workspace.home / "cache" / "ledgers")
    service.send([cast.table(cast.boss, cast.vic)])
    [case] = service.cases(cast.boss)
    assert len(service.decide(case, "warn", annul=True)["decision"]["terms"]["annulled"]) == 30
    ratings = service.ratings(cast.game)
    assert (ratings[cast.boss], cast.vic in ratings) == (1500, False)


def test_the_site_is_told_of_an_annulled_table_that_no_scan_has_seen(service, cast):
    table = cast.table(cast.ann, cast.vic)
    service.send([table])
    case = service.open_case(cast.ann, tables=[table["table_id"]])
    service.decide(case, "warn", annul=True)
    assert deltas(service.actions(case)) == {cast.ann: -30, cast.vic: 30}


def test_of_twenty_decisions_at_once_one_is_accepted_and_logged(service, cast):
    service.scan(cast.farm())
    [case] = service.cases(cast.boss)
    body = {"action": "reset", "reason": "self-play", "primary": cast.boss}

    def decide(number):
        who = ("moderator", "second")[number % 2]
        return service.request(who, "POST", f"/cases/{case}/decision", json=body).status_code

    with ThreadPoolExecutor(20) as threads:
        assert sorted(threads.map(decide, range(20))) == [200] + [409] * 19
    assert len(service.all("/audit", case_id=case)) == len(service.actions(case)) == 1


def test_a_decision_made_during_a_scan_is_not_undone_by_it(service, cast):
    service.scan(cast.farm())
    [case] = service.cases(cast.boss)

    def meanwhile(caption, share):
        if caption != "rating" and service.cases(cast.boss, status="open"):
            service.decide(case, "reset", primary=cast.boss, secondaries=cast.feeders)

    service.scan([cast.table(cast.boss, cast.alt1)], progress=meanwhile)
    assert service.ratings(cast.game) == {cast.boss: 1500}
    assert service.cases(cast.boss) == service.cases(cast.boss, status="decided") == [case]


def test_a_reversal_lifts_only_its_own_sanction(service, cast):
    service.send([cast.table(cast.ann, cast.bo)])
    suspension = service.open_case(cast.ann)
    service.decide(suspension, "suspend", until="2999-01-01T09:00:00+09:00")
    removal = service.open_case(cast.ann, cast.bo)
    service.decide(removal, "remove", accounts=[cast.ann])
    service.reverse(removal)
    service.reverse(removal, expect=409)
    assert [(a["type"], a.get("until")) for a in service.actions(removal)] == [
        ("remove", None),
        ("restore", None),
        ("suspend", "2999-01-01T00:00:00Z"),
    ]
    assert service.get(f"/accounts/{cast.ann}")["status"] == "suspended"
    service.decide(removal, "warn", accounts=[cast.bo])
    service.reverse(removal)
    assert [a["type"] for a in service.actions(removal)[3:]] == ["warn", "withdraw_warning"]


@pytest.mark.parametrize(
    "terms",
    [
        {"action": "ban"},
        {"action": "warn", "reason": " "},
        {"action": "warn", "accounts": []},
        {"action": "warn", "accounts": ["a stranger"]},
        {"action": "warn", "until": "2999-01-01"},
        {"action": "warn", "annul": True},
        {"action": "warn", "annul": True, "tables": ["never played"]},
        {"action": "suspend"},
        {"action": "suspend", "until": "2020-01-01"},
        {"action": "reset"},
        {"action": "reset", "primary": "a stranger"},
        {"action": "dismiss", "annul": True},
    ],
    ids=str,
)
def test_a_decision_that_makes_no_sense_changes_nothing(service, cast, terms):
    service.send([cast.table(cast.ann, cast.bo)])
    case = service.open_case(cast.ann)
    service.decide(case, expect=422, **terms)
    assert (service.cases(cast.ann, status="open"), service.actions(case)) == ([case], [])


def test_the_feed_resumes_after_any_action(service, cast):
    service.send([cast.table(*cast.feeders)])
    service.decide(service.open_case(*cast.feeders), "warn")
    *_, one, two, three = service.all("/actions", limit=2)
    assert service.get("/actions", "server", after=one["id"]) == {
        "items": [two, three],
        "next": None,
    }
    assert service.get("/actions", "server", after=three["id"]) == {"items": [], "next": None}
