"""A stand-in for a game server, which knows only the action feed and the seating check."""

import random
from collections import Counter
from datetime import datetime, timedelta
from itertools import count

from pytest import approx

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.views.accounts import current_ratings
from fairplay.moderation.views.findings import list_ratings
from fairplay.moderation.views.lobbies import check_lobby
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading
from tests.support import NOW, import_records, minute, results_table

NAMES = [f"p{number}" for number in range(14)]
JUDGE = Actor("judge", Role.ADMIN)
LOBBY = Actor("lobby", Role.SERVER)
FOREVER = "9000-01-01T00:00:00Z"


def elo(records):
    """The default Elo, written out afresh."""
    ratings, played = dict.fromkeys(NAMES, 1500.0), dict.fromkeys(NAMES, 0)
    for record in records:
        names, before = [seat["account"] for seat in record["seats"]], dict(ratings)
        for place, name in enumerate(names):
            k = 60 if played[name] < 10 else 40 if played[name] < 20 else 20
            for other_place, other in enumerate(names):
                expected = 1 / (1 + 10 ** ((before[other] - before[name]) / 400))
                if other != name:
                    weight = len(names) / 2 / (len(names) - 1)
                    ratings[name] += k * weight * ((place < other_place) - expected)
            played[name] += 1
    return ratings


class Site:
    def __init__(self, workspace, seed):
        self.workspace, self.dice = workspace, random.Random(seed)
        self.clock = (NOW + timedelta(hours=hour) for hour in count())
        self.records, self.read = [], 0
        self.refunded, self.barred_until = Counter(), {}
        self.play(120, minute)

    def play(self, tables, time):
        for number in range(len(self.records), len(self.records) + tables):
            seated = self.dice.sample(NAMES, self.dice.randint(2, 4))
            self.records.append(results_table(f"t{number}", seated, ended_at=time(number)))
        import_records(self.workspace, self.records)
        run_scan(self.workspace)
        self.live = self.ratings()

    def play_on(self, tables):
        self.play(tables, lambda number: next(self.clock).isoformat())

    def acting(self, by=OPERATOR):
        return {"by": by, "now": next(self.clock)}

    def ratings(self):
        folded = current_ratings(self.workspace, by=OPERATOR)
        return dict(zip(folded.ledger.accounts, folded.rating.tolist(), strict=True))

    def tables_of(self, *accounts):
        seated = {r["table_id"]: {seat["account"] for seat in r["seats"]} for r in self.records}
        return [table for table, names in seated.items() if names.intersection(accounts)]

    def without(self, tables):
        return elo(record for record in self.records if record["table_id"] not in tables)

    def decide(self, accounts, tables, action="warn", sanctioned=None, annul=True, **terms):
        opening = {"tables": tables, "always_join": True}
        case = open_case_by_hand(self.workspace, accounts, "why", **opening, **self.acting())
        annul = annul and bool(tables)
        asked = DecisionRequest(
            action,
            "why",
            sanctioned or accounts,
            annul=annul,
            tables=tables if annul else None,
            **terms,
        )
        shown = preview_decision(self.workspace, case, asked, **self.acting())
        before = self.ratings()
        decide_case(self.workspace, case, asked, **self.acting())
        assert self.ratings() == before | {c.account: c.after for c in shown.changes}
        return case

    def standing(self):
        with reading(self.workspace.db) as tx:
            return standing_decisions(tx)

    def check_seats(self, accounts, now):
        return check_lobby(self.workspace, [(name, None) for name in accounts], by=LOBBY, now=now)

    def follow_feed(self):
        for action in list_actions(
            self.workspace, PageRequest(10_000, self.read), by=OPERATOR
        ).items:
            self.read = action.id
            if action.type == "set_rating":
                self.live[action.account] = action.details["rating"]
            elif action.type == "adjust_rating":
                self.live[action.account] += action.details["delta"]
            elif action.type == "refund_chips":
                self.refunded[action.account] += action.details["chips"]
            elif action.type in ("suspend", "remove"):
                until = datetime.fromisoformat(action.details.get("until", FOREVER))
                self.barred_until[action.account] = max(
                    until, self.barred_until.get(action.account, NOW)
                )
            elif action.type == "restore":
                self.barred_until.pop(action.account, None)
        now = next(self.clock)
        barred = [name for name in NAMES if self.barred_until.get(name, NOW) > now]
        assert self.check_seats(NAMES, now).barred == barred
        assert self.live == approx(self.ratings())
        shown = list_ratings(self.workspace, by=OPERATOR).items
        assert [row.rating for row in shown] == approx([self.live[row.account] for row in shown])

    def do_anything(self):
        dice, standing = self.dice, self.standing()
        if standing and dice.random() < 0.4:
            decision = dice.choice(standing)
            if dice.random() < 0.5:
                return reverse_decision(
                    self.workspace, decision.case_id, "why", **self.acting(JUDGE)
                )
            who = dice.choice([*decision.sanctions])
            appeal = file_appeal(self.workspace, who, decision.case_id, "no", **self.acting())
            review = Review(appeal_id=appeal.id, scope="appellant", reason="why")
            return review_decision(self.workspace, review, **self.acting(JUDGE))
        accounts = dice.sample(NAMES[:6], 2)
        tables = dice.sample(self.tables_of(*accounts), dice.choice([0, 10, 25]))
        if dice.random() < 0.3:
            reset = {"primary": accounts[0], "secondaries": accounts[1:]}
            return self.decide(accounts, tables, "reset", **reset)
        sanctioned = accounts[: dice.choice([1, 2])]
        return self.decide(accounts, tables, sanctioned=sanctioned, annul=dice.random() < 0.8)
