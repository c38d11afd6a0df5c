"""Check each count and claim of a scan's stored flags against the site's raw records.

A stored sentence is a message key with values. `Audit` has a method for each key that states a
fact, and `OPINIONS` lists the keys that only report a model's judgement. Any other key fails, so a
new sentence needs a new check.
"""

import json
import math
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import combinations

from pytest import approx

import seotda
from tests.detection.raw_site import RawSite, heads_up

OPINIONS = {
    *("signal.moves", "signal.cards", "signal.ring", "signal.no_ring", "signal.weak_tie"),
    *("signal.superuser", "signal.sandbagging", "signal.losses", "note.unusual_table"),
    *("summary.also", "summary.more", "summary.both", "summary.moves_unclear", "reason.more"),
    *("summary.moves_unchecked", "note.move", "note.bare", "note.decided", "note.rare"),
    *("innocent.friends", "innocent.household", "innocent.chance", "innocent.connection"),
    *("innocent.skill", "innocent.no_moves", "innocent.beginner", "innocent.good_reader"),
    *("innocent.unlogged_cards", "list.others", "reason.all", "hand.name", "signal.use"),
    *("gift.innocent", "gift.abandoned_pot", "gift.folded_winner"),
    *("gift.thrown_lead", "gift.hopeless_call"),
}
SOURCE_FIELDS = {"device": "device", "address": "ip", "identity": "identity"}
FEW_TABLES = 5
ACTIONS = {"die": {"die"}, "stay": {"pass", "raise"}, "raise": {"raise"}, "no_raise": {"pass"}}


def stored_flags(folder):
    query = "SELECT body FROM flags WHERE scan = (SELECT published_scan FROM site)"
    with closing(sqlite3.connect(folder / "home" / "fairplay.db")) as database:
        return [json.loads(body) for (body,) in database.execute(query)]


def audit(flags, records):
    """Check the flags, and return how often each message key was checked."""
    site, checked = RawSite(records), Counter()
    for flag in flags:
        Audit(site, flag, flags, checked).run()
    return checked


def names_in(values):
    return [value for value in values if isinstance(value, str)]


class Audit:
    """The checks of one flag. A method's parameters are the values of its message."""

    def __init__(self, site, flag, every_flag, checked):
        self.site, self.flag, self.every_flag, self.checked = site, flag, every_flag, checked
        self.accounts = list(flag["roles"])
        self.table = self.turn = None  # What the note that is being checked is about.

    def run(self):
        flag = self.flag
        assert [(m["account"], m["role"]) for m in flag["members"]] == [*flag["roles"].items()]
        assert flag["summary"]["key"].startswith("summary" if flag["queued"] else "suspicion")
        assert flag["innocent"]
        self.check([flag["summary"], *flag["innocent"]])
        self.signals(flag["signals"])
        for member in flag["members"]:
            self.member(member)
        for link in flag["links"]:
            self.link(link)
        linked = {account for link in flag["links"] for account in link["accounts"]}
        assert linked == set(self.accounts if flag["kind"] == "multi_account" else ())
        for cited in flag["evidence"]:
            self.citation(cited)
        for comparison in flag["comparisons"]:
            self.comparison(comparison)

    def check(self, said):
        """Check a message and the messages inside it."""
        if isinstance(said, list):
            for each in said:
                self.check(each)
        elif isinstance(said, dict):
            key, values = said["key"], said["values"]
            section, name = key.replace("suspicion.", "summary.").split(".")
            if key not in OPINIONS:
                whole_section = getattr(self, f"any_{section}", None)
                own = getattr(self, f"{section}_{name}", None)
                assert own or whole_section, f"nothing checks {key}"
                own(**values) if own else whole_section(name, **values)
                self.checked[key] += 1
            self.check(list(values.values()))

    # The parts of a flag.

    def signals(self, signals):
        assert signals[0]["weight"] >= 0, "it opens with a signal for the suspects"
        self.check([signal["label"] for signal in signals])

    def member(self, member):
        account = member["account"]
        assert member["tables"]
        assert set(member["tables"]) <= set(self.flag["tables"]) & set(self.site.seats[account])
        assert member["probability"] is None or 0 < member["probability"] < 1
        assert member["role"] != "feeder" or member["scheme"]
        self.signals(member["signals"])
        if len(self.accounts) > 1:
            labels = json.dumps([signal["label"] for signal in member["signals"]])
            assert json.dumps(account) in labels
        for cited in member["evidence"]:
            assert cited["table_id"] in member["tables"]
            values = cited["note"]["values"]
            assert values.get("did", cited["note"])["values"]["who"] == account
            self.citation(cited)

    def link(self, link):
        assert link["shared_devices"] == len(self.site.shared(link["accounts"], "device"))
        assert link["tables_together"] == len(self.site.together(*link["accounts"]))
        self.signals(link["signals"])
        for habit in link["habits"]:
            name = habit["behaviour"]["key"].removeprefix("habit.")
            assert habit["counts"] == [self.habit(name, each) for each in link["accounts"]]
            self.checked["habit"] += 1

    def habit(self, name, account):
        tables = self.site.with_moves(self.site.seats[account])[-120:]
        assert len(tables) >= FEW_TABLES
        turns = [turn for turn in self.site.turns_of(account, tables) if turn.verb != "quit"]
        faced = [turn.action for turn in turns if turn.bettor]
        sizes = [(t.spent - t.owed) / (t.pot + t.owed) for t in turns if t.verb == "raise"]
        did = {
            "folds_to_raise": [action == "die" for action in faced],
            "raises_again": [action == "raise" for action in faced],
            "raises_first": [turn.verb == "raise" for turn in turns if not turn.bettor],
            "raises_small": [size < 0.4 for size in sizes],
            "raises_big": [size > 1.25 for size in sizes],
        }[name]
        return [sum(did), len(did)]

    def citation(self, cited):
        assert cited["table_id"] in self.flag["tables"]
        self.table = cited["table_id"]
        self.turn = cited["move"] and self.site.turns(self.table).get(cited["move"])
        self.check(cited["note"])
        if self.turn and "cards" in cited["note"]["values"]:
            self.decider_is_named(cited["note"]["values"]["cards"])

    def decider_is_named(self, cards):
        turn, is_named = self.turn, cards["key"] == "note.decided"
        partner = (cards["values"]["cards"] if is_named else cards)["values"]["partner"]
        best = max(turn.hand(name).rank for name in turn.live)
        on_top = [name for name in turn.live if turn.hand(name).rank == best]
        assert is_named == bool(self.remaining() != on_top or set(on_top) - {turn.who, partner})

    def remaining(self):
        """Return the accounts that would win, or play a rematch, with the cards as they stand."""
        live = self.turn.live
        return [live[at] for at in seotda.showdown([self.turn.cards[name] for name in live])]

    def comparison(self, comparison):
        site, who, partner = self.site, comparison["account"], comparison["partner"]
        act = comparison["behaviour"]["key"].removeprefix("act.")
        shared = site.together(who, partner)
        others = [table for table in site.seats[who] if table not in site.seats[partner]]
        if act == "lose":
            rivals = [(t, seat["rank"]) for t in others for seat in site.records[t]["seats"]]
            below = sum(site.seats[who][table]["rank"] > rank for table, rank in rivals)
            assert comparison["elsewhere"] == [below, len(rivals) - len(others)]
            shared = [table for table in shared if site.records[table].get("rated", True)]
            lost = set(shared) & set(site.lost_to(who, partner))
            assert comparison["together"] == [len(lost), len(shared)]
            self.checked["comparison.exact"] += 1
            return
        when = [
            part["key"] for part in comparison["behaviour"]["values"]["when"]["values"]["parts"]
        ]
        # Detection leaves out the tables of a surer partner, and samples a long history elsewhere.
        rings = (set(flag["roles"]) for flag in self.every_flag if who in flag["roles"])
        third = set().union(*rings) - {who, partner}
        is_whole = not any(table in site.seats[name] for table in shared for name in third)
        is_whole &= all(site.records[table].get("rated", True) for table in shared)
        sides = ("together", shared, partner, is_whole), ("elsewhere", others, None, False)
        for side, tables, rival, is_exact in sides:
            turns = site.turns_of(who, tables)
            least, most = (count_acts(act, when, turns, rival, slack) for slack in (-1e-6, 1e-6))
            for low, stated, high in zip(least, comparison[side], most, strict=True):
                assert low * is_exact <= stated <= high, (side, comparison)
            self.checked["comparison.exact" if is_exact else "comparison.bounded"] += 1

    # Summaries.

    def summary_moves(self, tables, **_):
        assert tables == len(self.flag["tables"])
        for table in self.flag["tables"]:
            assert sum(table in self.site.seats[name] for name in self.accounts) > 1

    def any_one_way(self, _, givers, takers):
        assert {*givers, *takers} <= set(self.accounts)
        assert all(self.site.together(giver, taker) for giver in givers for taker in takers)

    def any_mutual(self, _, accounts):
        assert set(accounts) <= set(self.accounts)
        assert self.site.together(*accounts)

    def gift_signal(self, who, partner):
        assert self.flag["roles"] == {partner: "beneficiary", who: "feeder"}

    def summary_gift(self, who, partner, tables):
        self.gift_signal(who, partner)
        assert tables == len(self.flag["tables"])

    def gift_same_address(self):
        one, other = (self.site.seats[account] for account in self.accounts)
        assert all(one[table]["ip"] == other[table]["ip"] for table in self.flag["tables"])

    def gift_decisive(self, who, partner, chips, how):
        record = self.site.records[self.table]
        assert self.turn.who == who and how
        assert self.site.seats[partner][self.table]["rank"] == 1
        assert 0 < chips <= record["rules"]["chips"] * len(record["seats"])

    def summary_gain(self, beneficiary, points):
        assert self.flag["roles"][beneficiary] == "beneficiary"
        won = sum(self.site.rating_change(beneficiary, table) for table in self.flag["tables"])
        assert points == round(won)

    def summary_no_gain(self, beneficiary, points):
        assert points <= 0
        self.summary_gain(beneficiary, points)

    def summary_shared_gain(self, points):
        tables = self.flag["tables"]
        won = (self.site.rating_change(name, table) for name in self.accounts for table in tables)
        assert points == round(math.fsum(won))

    def summary_results(self, beneficiary, feeders, lost, tables, **_):
        comparisons = [each for each in self.flag["comparisons"] if each["partner"] == beneficiary]
        everyone = [each["account"] for each in comparisons]
        assert set(names_in(feeders)) <= set(everyone)
        for stated, find in (lost, self.site.lost_to), (tables, self.site.together):
            found = {table for name in everyone for table in find(name, beneficiary)}
            assert stated == sum(self.site.records[table].get("rated", True) for table in found)

    def summary_superuser(self, who, tables, rivals, **_):
        assert ([who], tables) == (self.accounts, len(self.flag["tables"]))
        faced = {name for t in self.site.turns_of(who, self.flag["tables"]) for name in t.rivals}
        assert 1 < rivals <= len(faced)

    def summary_hidden_ahead(self, turns, folds, raises, **_):
        """Which turns count depends on a fitted regression, so the records give only bounds."""
        actions = Counter(t.action for t in self.site.turns_of(*self.accounts, self.flag["tables"]))
        assert folds + raises <= turns <= actions.total()
        assert folds <= actions["die"] and raises <= actions["raise"]

    summary_hidden_behind = summary_hidden_ahead

    def summary_sandbagging(self, who, tables, **_):
        assert ([who], tables) == (self.accounts, len(self.flag["tables"]))

    def summary_thrown_turns(self, **stated):
        turns = self.site.turns_of(*self.accounts, self.flag["tables"])
        for slack, sign in (1e-6, 1), (-1e-6, -1):
            kinds = {
                "good": [t.action == "die" for t in turns if t.bettor and t.strength > 0.6 - slack],
                "poor": [t.spent > 0 for t in turns if t.bettor and t.strength < 0.35 + slack],
                "free": [t.action == "die" for t in turns if not t.owed],
            }
            for name, lost in kinds.items():
                assert sign * stated[name] <= sign * len(lost)
                assert sign * stated[f"{name}_lost"] <= sign * sum(lost)

    def summary_one_person(self, accounts, reasons):
        assert names_in(accounts) == self.accounts[: len(names_in(accounts))]
        assert reasons

    def any_reason(self, name, accounts=None):
        """Check a reason against every account that it is given for."""
        named = names_in(accounts) if isinstance(accounts, list) else self.accounts
        if field := SOURCE_FIELDS.get(name.removeprefix("group_")):
            assert self.site.shared(named, field)
        else:
            for pair in combinations(named, 2):
                getattr(self, f"signal_{name}")(pair)

    # Signals.

    def signal_device(self, accounts, uses, count, users):
        devices = self.site.shared(accounts, "device")
        on_each = (
            sum(device in self.site.used(name, "device") for name in list(self.site.seats))
            for device in devices
        )
        assert (count, users) == (len(devices), min(on_each))
        self.signal_address(accounts, uses, "device")

    signal_devices = signal_device

    def signal_address(self, accounts, uses, field="ip"):
        shared = self.site.shared(accounts, field)
        for account, use in zip(accounts, uses, strict=True):
            seats = self.site.seats[account].values()
            used = sum(seat.get(field) in shared for seat in seats)
            assert used
            assert use["values"] == {"who": account, "used": used, "tables": len(seats)}

    def signal_apart(self, accounts, **_):
        assert not self.site.together(*accounts)
        assert not self.site.clashes(*accounts)

    def signal_clashes(self, accounts, clashes, **_):
        assert clashes == self.site.clashes(*accounts)

    def signal_together(self, accounts, tables, **_):
        assert tables == len(self.site.together(*accounts))

    def signal_self_play(self, accounts, **_):
        boosting = (f for f in self.every_flag if f["kind"] == "boosting" and f["queued"])
        assert any(set(accounts) <= set(flag["roles"]) for flag in boosting)

    def signal_likeness(self, accounts, **_):
        assert all(len(self.site.with_moves(self.site.seats[x])) >= FEW_TABLES for x in accounts)

    signal_slight_likeness = signal_unlikeness = signal_likeness

    def signal_few_moves(self, who, **_):
        assert all(len(self.site.with_moves(self.site.seats[x])) < FEW_TABLES for x in who)

    signal_few_unlike_moves = signal_few_moves

    def signal_company(self, accounts, tables):
        assert tables == len(self.site.with_moves(self.site.together(*accounts)))

    signal_little_company = signal_company

    def signal_devoted(self, who, partner, tables, played):
        self.signal_company([who, partner], tables)
        assert played == len(self.site.with_moves(self.site.seats[who]))

    def signal_same_device(self, accounts, **_):
        one, other = (self.site.seats[name] for name in accounts)
        assert any(one[t]["device"] == other[t]["device"] for t in self.site.together(*accounts))

    def signal_throwaways(self, beneficiary, feeders):
        for name in names_in(feeders):
            assert len(self.site.together(name, beneficiary)) >= 0.75 * len(self.site.seats[name])

    def signal_feeder(self, who, beneficiary, lost, tables, played):
        assert played == len(self.site.seats[who])
        for stated, find in (lost, self.site.lost_to), (tables, self.site.together):
            assert stated == sum(
                self.site.records[t].get("rated", True) for t in find(who, beneficiary)
            )

    # Innocent readings.

    def innocent_few_tables(self, tables):
        assert tables == len(self.flag["tables"])

    def innocent_unaware(self, who):
        assert not any(m["evidence"] for m in self.flag["members"] if m["account"] in who)

    def innocent_no_history(self, who):
        for name in who:
            own = self.site.with_moves(self.site.seats[name])
            partners = (self.site.seats[other] for other in self.accounts if other != name)
            assert any(sum(table not in seats for table in own) < FEW_TABLES for seats in partners)

    def innocent_same_address(self, tables):
        """Only the flagged pairs of a ring are counted, so a ring's count is bounded."""
        seats, found = self.site.seats, set()
        for one, other in combinations(self.accounts, 2):
            shared = self.site.with_moves(self.site.together(one, other))
            found |= {t for t in shared if seats[one][t].get("ip", 0) == seats[other][t].get("ip")}
        assert tables == len(found) if len(self.accounts) == 2 else 0 < tables <= len(found)

    # Notes on cited tables and moves.

    def note_used_device(self, who, other, field="device"):
        assert self.turn is None
        assert self.site.seats[who][self.table][field] in self.site.used(other, field)

    def note_used_address(self, who, other):
        self.note_used_device(who, other, "ip")

    def note_lost(self, who, beneficiary, points):
        assert self.table in self.site.lost_to(who, beneficiary)
        assert points == round(self.site.rating_change(beneficiary, self.table))

    def any_did(self, form, who, hand, bettor, **chips):
        turn = self.turn
        forms = {
            "die": "die_to" if turn.owed else "die_free",
            "check": "pass",
            "call": "call" if turn.spent else "pass",
        }
        assert (form, who, bettor) == (forms.get(turn.verb, turn.verb), turn.who, turn.bettor)
        assert chips == {name: getattr(turn, name) for name in ("owed", "spent", "pot", "stack")}
        assert hand["values"]["name"] == turn.hand(who).name

    def note_share(self, share):
        assert share <= 0.5, "a move that most players make is no evidence"

    def note_partner_out(self, partner):
        assert partner not in self.turn.live

    def note_open_cards(self, who, partner, hand, chance, cost):
        turn = self.turn
        assert who == turn.who and partner in turn.rivals
        assert hand["values"]["name"] == turn.hand(partner).name
        assert chance == approx(turn.showdown_chance(who, turn.live), abs=0.03)

    def note_open_cards_cost(self, who, partner, hand, chance, cost):
        """The cost of a free fold can be worked out here. Other costs need a model of calls."""
        self.note_open_cards(who, partner, hand, chance, cost)
        turn = self.turn
        assert cost > 0
        if turn.action == "die" and not turn.owed:
            assert cost <= (chance + 0.03) * turn.pot + 0.5
            before, after = (turn.showdown_chance(partner, x) for x in (turn.live, turn.rivals))
            went_to_partner = after - before > chance / 2 - 0.03
            assert went_to_partner or len(self.accounts) == 1

    def note_outsider_holds(self, who, hand):
        ranks = [self.turn.hand(name).rank for name in self.turn.live]
        assert who in self.turn.rivals and self.turn.hand(who).rank == max(ranks)
        assert hand["values"]["name"] == self.turn.hand(who).name

    def note_special_wins(self, who, special):
        assert who in self.remaining()
        assert special["key"].split(".")[1].replace("_", "-") in self.turn.hand(who).specials

    def note_special_voids(self, who, special):
        self.note_special_wins(who, special)
        assert self.remaining() == list(self.turn.live)

    def any_special(self, name):
        assert self.turn


def count_acts(act, when, turns, partner, slack):
    """Count how often the turns had the act, and how often they could have.

    Without a ``partner``, the rival is the bettor or else the first one in the round. A chance that
    is within ``slack`` of a limit counts as inside it.
    """
    if act == "quit":
        left = {turn.table_id for turn in turns if turn.verb in ("quit", "timeout")}
        return len(left), len({turn.table_id for turn in turns})
    could = [
        turn.action in ACTIONS[act]
        for turn in turns
        if turn.verb != "quit"
        and (turn.can_raise or act in ("die", "stay"))
        and all(applies(key.removeprefix("when."), turn, partner, slack) for key in when)
    ]
    return sum(could), len(could)


def applies(condition, turn, partner, slack):
    rival = partner or turn.bettor or turn.rivals[0]
    if rival not in turn.rivals:
        return False
    own, theirs = turn.cards[turn.who], turn.cards[rival]
    return {
        "duel": lambda: turn.seated == 2,
        "alone": lambda: turn.seated > 2 and len(turn.rivals) == 1,
        "crowd": lambda: len(turn.rivals) > 1,
        "bet_none": lambda: turn.bettor is None,
        "bet_partner": lambda: turn.bettor == rival,
        "bet_outsider": lambda: turn.bettor not in (None, partner),
        "late": lambda: turn.is_late,
        "behind": lambda: heads_up(own, theirs) < 1 / 3 + slack,
        "ahead": lambda: heads_up(own, theirs) > 2 / 3 - slack,
        "poor": lambda: turn.strength < 0.45 + slack,
        "strong": lambda: turn.strength > 0.65 - slack,
        "partner_poor": lambda: heads_up(theirs, ()) < 0.42 + slack,
        "partner_strong": lambda: heads_up(theirs, ()) > 0.62 - slack,
    }[condition]()
