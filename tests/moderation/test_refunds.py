"""Refunds of chips, and a cash room that follows the feed and the seating check."""

from collections import Counter
from datetime import timedelta
from itertools import combinations

import pytest

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label, lift_label
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.operations.voiding import reinstate_tables, void_tables
from fairplay.moderation.refusals import ConflictError, ForbiddenError, InvalidError
from fairplay.moderation.views.periods import read_period_report
from tests.made_flags import AS_ADMIN
from tests.moderation.stand_in import JUDGE, NAMES, Site
from tests.support import NOW, import_records, minute
from tests.web.console.harness import in_process

HANDS = ["9T 9Y", "5Y 7T", "2Y 6T", "4T 8Y"]


def cash_table(table_id, accounts, stake, **fields):
    """Return a table at which the first account wins ``stake`` chips from each of the others."""
    seats = range(len(accounts))
    events = [f"{seat} ante {stake}" for seat in seats]
    events += [f"{seat} deal {HANDS[seat]}" for seat in seats]
    events += [f"{seat} die" for seat in seats[1:]]
    return {
        **{"table_id": table_id, "ended_at": minute(0), "cash": True, "rated": False},
        "seats": [{"account": account} for account in accounts],
        "rounds": [{"variant": "two-card", "stacks": [5000] * len(accounts), "events": events}],
        **fields,
    }


def fill(site):
    """The cheat wins 250 chips. Its pal loses 100, ann loses 150, and bo loses 100."""
    tables = [
        cash_table("t1", ["cheat", "pal", "ann"], 100),
        cash_table("t2", ["cheat", "ann", "bo"], 50),
        cash_table("t3", ["cy", "cheat", "bo"], 50),
        cash_table("play money", ["cheat", "ann"], 999, cash=False),
    ]
    import_records(site, tables)
    return site


@pytest.fixture
def site(sqlite_workspace):
    return fill(sqlite_workspace)


def open_case(site, accounts=("cheat", "pal"), tables=("t1", "t2", "t3")):
    return open_case_by_hand(site, accounts, "why", tables=tables, always_join=True, **AS_ADMIN)


def asking(**terms):
    return DecisionRequest("warn", "why", **{"refund_chips": True} | terms)


def refunds_in(actions):
    return [(it.account, it.details["chips"]) for it in actions if it.type == "refund_chips"]


def paid(site):
    return refunds_in(list_actions(site, by=OPERATOR).items)


def preview(site, case, **terms):
    shown = preview_decision(site, case, asking(**terms), **AS_ADMIN)
    return dict(refunds_in(shown.actions)), {w["key"].split(".")[1] for w in shown.warnings}


def test_who_shares_what(site):
    case = open_case(site)
    assert preview(site, case) == ({"ann": 90, "bo": 60}, set())
    alone = preview(site, case, accounts=["cheat"], annul=True, repay=["pal"])
    assert alone == ({"ann": 150, "bo": 100}, {"refund_suspects", "annuls_unrated"})
    assert preview(site, case, accounts=["pal"]) == ({}, {"refund_empty", "refund_suspects"})
    assert preview(site, case, refund_chips=False) == ({}, {"refund_not_asked"})
    mixed = preview(site, case, tables=["t2", "play money"])
    assert mixed == ({"ann": 50, "bo": 50}, {"refund_without_chips"})
    with pytest.raises(InvalidError, match="refund_chips"):
        preview_decision(site, case, DecisionRequest("dismiss", refund_chips=True), **AS_ADMIN)


@pytest.mark.slow
def test_no_retry_reversal_void_or_other_case_refunds_a_table_again(workspace):
    site = fill(workspace)
    case = open_case(site)
    request = asking(version=preview_decision(site, case, asking(), **AS_ADMIN).version)
    for _ in range(2):
        decide_case(site, case, request, **AS_ADMIN)
    reverse_decision(site, case, "why", **AS_ADMIN)
    assert void_tables(site, ["t1", "play money"], "why", **AS_ADMIN).refunded == ["t1"]
    reinstate_tables(site, ["t1"], "why", **AS_ADMIN)
    assert preview(site, case) == ({}, {"refunded_before"})
    decide_case(site, case, asking(), **AS_ADMIN)
    decide_case(site, open_case(site, ["cy"], ["t3"]), asking(), **AS_ADMIN)
    assert paid(site) == [("ann", 90), ("bo", 60)]
    assert read_period_report(site, None, None, **AS_ADMIN).repaid.chips == 150


def test_a_void_after_the_preview_stops_the_decision(site):
    case = open_case(site)
    digest = preview_decision(site, case, asking(), **AS_ADMIN).digest
    void_tables(site, ["t2"], "why", **AS_ADMIN)
    with pytest.raises(ConflictError):
        decide_case(site, case, asking(digest=digest), **AS_ADMIN)
    assert preview(site, case)[0] == {"ann": 33, "bo": 17}


def test_an_account_sanctioned_for_the_table_in_another_case_is_no_victim(site):
    decide_case(site, open_case(site, ["bo"], ["t2"]), asking(refund_chips=False), **AS_ADMIN)
    assert preview(site, open_case(site))[0] == {"ann": 150}


def test_a_moderator_cannot_refund_a_table_that_they_played_at(site):
    link_account(site.db, "mina", "ann", **AS_ADMIN)
    with pytest.raises(ForbiddenError, match="You played at"):
        decide_case(site, open_case(site), asking(), by=Actor("mina", Role.MODERATOR), now=NOW)


@pytest.mark.slow
def test_the_api_and_the_command_line(site, fairplay):
    case, expected = open_case(site), [("ann", 90), ("bo", 60)]

    def refunds(actions):
        return [(it["account"], it["chips"]) for it in actions if it["type"] == "refund_chips"]

    with in_process(site, "root", Role.ADMIN) as client:
        body = {"action": "warn", "refund_chips": True}
        shown = client.post(f"/api/v1/cases/{case}/preview", json=body).json()
        command = "decide", case, "warn", "--reason", "why", "--refund-chips"
        assert refunds(shown["actions"]) == refunds(fairplay.json(*command)) == expected
        assert paid(site) == []
        assert "refunding 90 chips" in fairplay(*command, "--confirm", shown["digest"]).stdout
        assert refunds(client.get("/api/v1/actions").json()["items"]) == expected


class CashRoom(Site):
    """A stand-in that plays for cash, and keeps its own books to check the refunds against."""

    def __init__(self, workspace, seed):
        self.nets, self.labels, self.void, self.spent = {}, {}, set(), set()
        self.turned_away = 0
        super().__init__(workspace, seed)

    def play(self, tables, time):
        """Play at most 30 tables, and only those that the seating check allows."""
        for _ in range(min(tables, 30)):
            seated = self.dice.sample(NAMES[:9], self.dice.randint(2, 4))
            check = self.check_seats(seated, next(self.clock))
            groups = self.labels.values()
            apart = [pair for pair in combinations(seated, 2) if any({*pair} <= g for g in groups)]
            assert check.keep_apart == apart
            if check.barred or check.keep_apart:
                self.turned_away += 1
                continue
            number, stake = len(self.records), self.dice.randint(1, 999)
            self.records.append(cash_table(f"t{number}", seated, stake, ended_at=time(number)))
            won = {seated[0]: stake * (len(seated) - 1)}
            self.nets[f"t{number}"] = dict.fromkeys(seated, -stake) | won
        import_records(self.workspace, self.records)
        self.live = {}

    def net(self, tables, *accounts):
        return sum(self.nets[table].get(name, 0) for table in tables for name in accounts)

    def sanction(self, case, suspects):
        dice, acting = self.dice, self.acting()
        sanctioned, action = suspects[: dice.randint(1, 2)], dice.choice(["suspend", "remove"])
        until = acting["now"] + timedelta(hours=dice.randint(5, 60))
        played = [table for table in self.tables_of(*suspects) if table not in self.void]
        tables = dice.sample(played, min(4, len(played)))
        terms = {"until": until if action == "suspend" else None, "tables": tables}
        request = DecisionRequest(action, "why", sanctioned, refund_chips=True, **terms)
        before = self.refunded.copy()
        decide_case(self.workspace, case, request, **acting)
        self.follow_feed()
        refund, fresh = self.refunded - before, set(tables) - self.spent
        assert refund.keys().isdisjoint(suspects)
        for these in tables, fresh:
            assert refund.total() <= max(0, self.net(these, *sanctioned))
            assert all(chips <= -self.net(these, name) for name, chips in refund.items())
        self.spent.update(fresh if refund else ())

    def reverse(self, decision):
        case, before = decision.case_id, self.refunded.copy()
        if len(decision.sanctions) > 1:
            appeal = file_appeal(
                self.workspace, min(decision.sanctions), case, "no", **self.acting()
            )
            review = Review(appeal_id=appeal.id, scope="appellant", reason="why")
            review_decision(self.workspace, review, **self.acting(JUDGE))
        else:
            reverse_decision(self.workspace, case, "why", **self.acting(JUDGE))
        self.follow_feed()
        assert self.refunded == before

    def take_a_step(self):
        dice, workspace = self.dice, self.workspace
        suspects = dice.sample(NAMES[:5], 2)
        self.sanction(
            open_case_by_hand(workspace, suspects, "why", always_join=True, **self.acting()),
            suspects,
        )
        if dice.random() < 0.7:
            self.reverse(dice.choice(self.standing()))
        table = dice.choice([*self.nets])
        change = reinstate_tables if table in self.void else void_tables
        receipt = change(workspace, [table], "why", **self.acting())
        assert receipt.refunded == ([table] if table in self.spent else [])
        self.void ^= {table}
        if self.labels and dice.random() < 0.5:
            lift_label(workspace, self.labels.popitem()[0], "why", **self.acting())
        else:
            group = dice.sample(NAMES[:9], dice.randint(2, 3))
            self.labels[add_label(workspace, "separated", group, "why", **self.acting()).id] = {
                *group
            }
        self.play_on(5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_cash_room_follows_any_sequence_of_decisions(sqlite_workspace, seed):
    room = CashRoom(sqlite_workspace, seed)
    for _ in range(10):
        room.take_a_step()
    lost = Counter()
    for table in room.spent:
        lost.update({name: -net for name, net in room.nets[table].items() if net < 0})
    assert Counter() < room.refunded <= lost
    assert room.turned_away
