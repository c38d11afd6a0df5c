"""Check each count and claim of a scan's stored flags against the site's raw records.

A stored sentence is a message key with values. `Audit` has a method for each key that states a
fact, and `OPINIONS` lists the keys that state none. Any other key fails, so a new sentence needs a
new check. Every count must match exactly. `ESTIMATES` lists the numbers that come from a model and
so cannot be recomputed. Those are held against raw frequencies or against limits.
"""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from functools import cached_property
from itertools import combinations, takewhile
from statistics import fmean

from pytest import approx

import seotda
from tests.detection import raw_counts
from tests.detection.raw_counts import ACTIONS, SIGNS, applies, count_acts, count_habit
from tests.detection.raw_site import RawSite, heads_up

OPINIONS = {
    *("signal.moves", "signal.cards", "signal.ring", "signal.no_ring", "signal.weak_tie"),
    *("signal.superuser", "signal.sandbagging", "signal.losses", "note.unusual_table"),
    *("summary.also", "summary.more", "summary.both", "reason.more"),
    *("note.move", "note.bare", "note.decided"),
    *("innocent.friends", "innocent.household", "innocent.chance", "innocent.connection"),
    *("innocent.no_moves", "innocent.beginner", "innocent.good_reader"),
    *("innocent.unlogged_cards", "gift.innocent", "gift.abandoned_pot", "gift.folded_winner"),
    *("gift.thrown_lead", "gift.hopeless_call"),
}
# The check of the sentence that holds one of these also checks it.
PHRASES = {"list.others", "reason.all", "hand.name", "signal.use", "sign", "meaning"}
ESTIMATES = {
    ("note.share", "share"),
    ("note.open_cards_cost", "cost"),  # It is recomputed only for a move that ends the betting.
    ("gift.decisive", "chips"),
}
SOURCE_FIELDS = {"device": "device", "address": "ip", "identity": "identity"}
FEW_TABLES = 5
LATEST_TABLES = 120


def stored_flags(folder):
    query = "SELECT body FROM flags WHERE scan = (SELECT published_scan FROM site)"
    with closing(sqlite3.connect(folder / "home" / "fairplay.db")) as database:
        return [json.loads(body) for (body,) in database.execute(query)]


def audit(flags, records):
    """Check the flags, and return how often each message key was checked."""
    return Scan(flags, RawSite(records)).audit(flags)


class Scan:
    """All the flags of one scan, and what has been checked of them."""

    def __init__(self, flags, site):
        self.flags, self.site, self.checked = flags, site, Counter()
        # By kind of estimate: what the model stated, beside the raw frequency.
        self.estimates = defaultdict(list)

    @cached_property
    def frequencies(self):
        return raw_counts.Frequencies(self.site.sample)

    def audit(self, flags):
        """Check these flags. The raw frequencies are rough, so only their means are compared."""
        for flag in flags:
            Audit(self, flag).run()
        if len(rates := self.estimates["typical"]) >= 5:
            assert fmean(abs(stated - raw) for stated, raw in rates) < 0.1, "typical rates are off"
        if len(rarities := self.estimates["rarity"]) >= 5:
            assert fmean(raw for _, raw in rarities) < 1 / 3, "the cited moves are common ones"
        return self.checked


def names_in(values):
    return [value for value in values if isinstance(value, str)]


def count_of(names):
    """Return how many accounts a list stands for, if it ends with "and 5 others"."""
    return sum(1 if isinstance(name, str) else name["values"]["count"] for name in names)


def last_part(said):
    return said["key"].partition(".")[2]


class Audit:
    """The checks of one flag. A method's parameters are the values of its message."""

    def __init__(self, scan, flag):
        self.scan, self.site, self.checked, self.flag = scan, scan.site, scan.checked, flag
        self.accounts = list(flag["roles"])
        self.table = self.move = self.turn = None  # What the note that is being checked is about.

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
        if flag["kind"] != "multi_account":
            self.harm(**flag["harm"])

    def check(self, said):
        """Check a message and the messages inside it."""
        if isinstance(said, list):
            for each in said:
                self.check(each)
        elif isinstance(said, dict):
            key, values = said["key"], said["values"]
            section, name = key.replace("suspicion.", "summary.").split(".")
            if key not in OPINIONS and PHRASES.isdisjoint([key, section]):
                whole_section = getattr(self, f"any_{section}", None)
                own = getattr(self, f"{section}_{name}", None)
                assert own or whole_section, f"nothing checks {key}"
                own(**values) if own else whole_section(name, **values)
                self.checked[key] += 1
            self.check(list(values.values()))

    # The parts of a flag.

    def signals(self, signals):
        # A pair whose moves speak for it must not be accused.
        assert all(it["weight"] >= 0 for it in signals if it["label"]["key"] == "signal.moves")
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
            for account, counts in zip(link["accounts"], habit["counts"], strict=True):
                tables = self.site.with_moves(self.site.seats[account])[-LATEST_TABLES:]
                assert len(tables) >= FEW_TABLES
                assert counts == count_habit(name, self.site.turns_of(account, tables))
            assert habit["typical"] == count_habit(name, self.site.sample)
            self.checked["habit"] += 1

    def harm(self, gains, losses, chip_gains, chip_losses):
        change = Counter()
        for table in self.flag["tables"]:
            for seat in self.site.records[table]["seats"]:
                change[seat["account"]] += self.site.rating_change(seat["account"], table)
        assert gains == approx({name: change.pop(name) for name in self.accounts}, abs=1e-6)
        assert losses == approx({name: -lost for name, lost in change.items() if lost < 0})
        assert not chip_gains and not chip_losses, "nothing checks cash tables"

    def citation(self, cited):
        assert cited["table_id"] in self.flag["tables"]
        self.table, self.move = cited["table_id"], cited["move"]
        self.turn = cited["move"] and self.site.turns(self.table).get(cited["move"])
        self.check(cited["note"])
        if cited["note"]["key"] in ("note.move", "note.bare"):
            self.decider_is_named(cited["note"]["values"]["cards"])

    def partner_in(self, cards):
        """Return the partner that the part of a note about the cards names."""
        values = cards["values"]
        return values["partner"] if "partner" in values else self.partner_in(values["cards"])

    def decider_is_named(self, cards):
        turn, partner = self.turn, self.partner_in(cards)
        best = max(turn.hand(name).rank for name in turn.live)
        on_top = [name for name in turn.live if turn.hand(name).rank == best]
        is_needed = bool(self.remaining() != on_top or set(on_top) - {turn.who, partner})
        assert ('"note.decided"' in json.dumps(cards)) == is_needed

    def remaining(self):
        """Return the accounts that would win, or play a rematch, with the cards as they stand."""
        live = self.turn.live
        return [live[at] for at in seotda.showdown([self.turn.cards[name] for name in live])]

    def comparison(self, comparison):
        act = last_part(comparison["behaviour"])
        if act == "lose":
            self.lost_tables(comparison)
            return
        when = comparison["behaviour"]["values"]["when"]["values"]["parts"]
        self.rates(comparison, comparison, act, when)
        if contrast := comparison["contrast"]:
            assert contrast["instead_of"] == when[-1] != contrast["when"]
            self.rates(comparison, contrast, act, [*when[:-1], contrast["when"]])
            self.checked["contrast"] += 1

    def rates(self, comparison, stated, act, when):
        site, who, partner = self.site, comparison["account"], comparison["partner"]
        assert comparison["behaviour"]["values"]["who"] == who
        assert all(
            said["values"]["partner"] == partner for said in [comparison["behaviour"], *when]
        )
        conditions = [*map(last_part, when)]
        shared, others = self.flag["tables"], []
        if partner:
            shared = site.together(who, partner)
            suspects = {t for name in self.accounts if name != who for t in site.seats[name]}
            others = site.with_moves(t for t in site.seats[who] if t not in suspects)
        here, there = site.turns_of(who, shared), site.turns_of(who, others[-LATEST_TABLES:])
        assert stated["together"] == count_acts(act, conditions, here, partner), comparison
        assert stated["elsewhere"] == count_acts(act, conditions, there), comparison
        if act in raw_counts.TALLIES:
            spots = raw_counts.tallied(act, here, partner)
            raw = fmean(self.scan.frequencies.of(actions, [turn]) for actions, turn in spots)
            if len(spots) >= 20:
                self.scan.estimates["typical"].append((stated["typical"], raw))
        elif act not in ACTIONS:
            times, chances = count_acts(act, conditions, site.sample)
            assert stated["typical"] == (round(times / chances, 2) if chances else None)
        elif len(spots := raw_counts.chances_of(act, conditions, here, partner)) >= 20:
            raw = self.scan.frequencies.of(ACTIONS[act], spots)
            self.scan.estimates["typical"].append((stated["typical"], raw))
        self.checked[f"act.{act}"] += 1

    def lost_tables(self, comparison):
        site, who, partner = self.site, comparison["account"], comparison["partner"]
        others = [table for table in site.seats[who] if table not in site.seats[partner]]
        rivals = [(t, seat["rank"]) for t in others for seat in site.records[t]["seats"]]
        below = sum(site.seats[who][table]["rank"] > rank for table, rank in rivals)
        assert comparison["elsewhere"] == [below, len(rivals) - len(others)]
        shared = [t for t in site.together(who, partner) if site.records[t].get("rated", True)]
        lost = set(shared) & set(site.lost_to(who, partner))
        assert comparison["together"] == [len(lost), len(shared)]
        self.checked["act.lose"] += 1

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

    def summary_group(self, players, members, clearest):
        active = [member["account"] for member in self.flag["members"] if member["scheme"]]
        assert set(names_in(players)) <= set(active) and count_of(players) == len(active)
        assert members == len(self.accounts) and clearest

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

    def summary_split_gain(self, winners, won, losers, lost):
        tables = self.flag["tables"]
        gains = {n: math.fsum(self.site.rating_change(n, t) for t in tables) for n in self.accounts}
        for sign, names, points in (1, winners, won), (-1, losers, lost):
            side = {name: sign * gain for name, gain in gains.items() if sign * gain > 0}
            assert set(names_in(names)) <= set(side) and count_of(names) == len(side)
            assert points == round(sum(side.values())) > 0

    def summary_no_stakes(self):
        assert not any(self.site.records[t].get("rated", True) for t in self.flag["tables"])

    def summary_moves_unclear(self, has_moves=True):
        tables = self.flag["tables"]
        assert (2 * len(self.site.with_moves(tables)) > len(tables)) == has_moves

    def summary_moves_unchecked(self):
        self.summary_moves_unclear(has_moves=False)

    def feeders_of(self, beneficiary, feeders):
        """Check a list of feeders that may be shortened, and return all of them."""
        everyone = [
            it["account"] for it in self.flag["comparisons"] if it["partner"] == beneficiary
        ]
        assert set(names_in(feeders)) <= set(everyone) and count_of(feeders) == len(everyone)
        return everyone

    def summary_results(self, beneficiary, feeders, lost, tables, **_):
        everyone = self.feeders_of(beneficiary, feeders)
        for stated, find in (lost, self.site.lost_to), (tables, self.site.together):
            found = {table for name in everyone for table in find(name, beneficiary)}
            assert stated == sum(self.site.records[table].get("rated", True) for table in found)

    def summary_superuser(self, who, tables, rivals, **_):
        assert ([who], tables) == (self.accounts, len(self.flag["tables"]))
        seats = (seat for t in self.flag["tables"] for seat in self.site.records[t]["seats"])
        assert rivals == len({seat["account"] for seat in seats} - {who})

    def summary_sandbagging(self, who, tables, **_):
        assert ([who], tables) == (self.accounts, len(self.flag["tables"]))

    def summary_thrown_turns(self, **stated):
        turns = self.site.turns_of(*self.accounts, self.flag["tables"])
        faced = [(t, raw_counts.strength(t)) for t in turns if t.bettor and t.verb != "quit"]
        kinds = {
            "good": [turn.action == "die" for turn, strength in faced if strength > 0.6],
            "poor": [turn.verb in ("call", "raise") for turn, strength in faced if strength < 0.35],
            "free": [turn.action == "die" for turn in turns if not turn.owed],
        }
        if sum(kinds["free"]) <= 0.02 * len(kinds["free"]):
            del kinds["free"]
        counts = {name: len(lost) for name, lost in kinds.items()}
        assert stated == counts | {f"{name}_lost": sum(lost) for name, lost in kinds.items()}

    summary_thrown_to_raises = summary_thrown_turns

    def summary_one_person(self, accounts, reasons):
        assert names_in(accounts) == self.accounts[: len(names_in(accounts))]
        assert count_of(accounts) == len(self.accounts) and reasons

    def any_reason(self, name, accounts=None):
        """Check a reason against every account that it is given for."""
        named = names_in(accounts) if isinstance(accounts, list) else self.accounts
        if field := SOURCE_FIELDS.get(name.removeprefix("group_").removeprefix("another_")):
            shared = self.site.shared(named, field)
            users = (sum(x in self.site.used(n, field) for n in self.accounts) for x in shared)
            count = count_of(accounts) if isinstance(accounts, list) else len(named)
            assert any(found == count or found > count == len(named) for found in users)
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
        boosting = (f for f in self.scan.flags if f["kind"] == "boosting" and f["queued"])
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
        for name in self.feeders_of(beneficiary, feeders):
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

    def innocent_skill(self, who, share):
        """The share comes from a model of skill. It must be the one that the comparisons state."""
        beneficiary = self.flag["summary"]["values"]["beneficiary"]
        self.feeders_of(beneficiary, who)
        stated = (it["typical"] for it in self.flag["comparisons"] if it["partner"] == beneficiary)
        assert share == approx(fmean(stated), abs=0.006)

    def innocent_unaware(self, who):
        assert not any(m["evidence"] for m in self.flag["members"] if m["account"] in who)

    def innocent_no_history(self, who):
        for name in who:
            own = self.site.with_moves(self.site.seats[name])
            partners = (self.site.seats[other] for other in self.accounts if other != name)
            assert any(sum(table not in seats for table in own) < FEW_TABLES for seats in partners)

    def innocent_same_address(self, tables):
        def has_one(table):
            seats = (self.site.seats[name].get(table, {}) for name in self.accounts)
            addresses = [seat["ip"] for seat in seats if "ip" in seat]
            return len(set(addresses)) < len(addresses)

        assert tables == sum(map(has_one, self.flag["tables"]))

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
        raw = self.scan.frequencies.of({self.turn.action}, [self.turn])
        self.scan.estimates["rarity"].append((share, raw))

    def note_rare(self):
        self.note_share(0.01)

    def note_shown(self, who, **values):
        """The cited move must be the showing. The cards are read at the seat's next decision."""
        record = self.site.records[self.table]
        seat, verb, _ = [event for events in record["rounds"] for event in events][
            self.move - 1
        ].split()
        assert (record["seats"][int(seat)]["account"], verb) == (who, "show")
        self.turn = next(t for t in self.site.turns_of(who, [self.table]) if t.move > self.move)
        self.note_sign(who, **values)

    def note_sign(self, who, cards, hand, sign, meaning):
        turn, act = self.turn, last_part(sign).removeprefix("not_")
        assert (who, hand["values"]["name"]) == (turn.who, turn.hand(who).name)
        assert sorted(seotda.parse_cards(cards)) == list(turn.cards[who])
        assert raw_counts.chances_of(act, [], [turn])
        assert SIGNS[act](turn) == (act == last_part(sign))
        assert applies(last_part(meaning), turn, None)

    def hidden_hand(self, partner, hand, seems, real):
        turn, own = self.turn, self.turn.cards[self.turn.who]
        assert partner in turn.rivals and hand["values"]["name"] == turn.hand(partner).name
        assert seems == approx(heads_up(own, turn.shown[partner]), abs=0.01)
        assert real == approx(heads_up(own, turn.cards[partner]), abs=0.01)

    def note_backed_off(self, seems, real, **values):
        self.hidden_hand(seems=seems, real=real, **values)
        assert not self.turn.spent and real <= 0.5 and real < seems

    def note_pressed(self, seems, real, **values):
        self.hidden_hand(seems=seems, real=real, **values)
        assert self.turn.spent and real >= 0.5 and real > seems

    def note_built_pot(self, seems, real, **values):
        self.hidden_hand(seems=seems, real=real, **values)
        assert self.turn.verb == "raise" and len(self.turn.rivals) > 1 and real <= 0.5

    def note_then_died(self, cards, died, paid):
        raised = self.turn
        later = (t for t in self.site.turns(self.table).values() if t.move > raised.move)
        first = {}
        for turn in takewhile(lambda turn: turn.bettor, later):
            if turn.who not in (raised.who, self.partner_in(cards)):
                first.setdefault(turn.who, turn.spent)
        assert raised.verb == "raise"
        assert died == [name for name, spent in first.items() if not spent]
        assert paid == [name for name, spent in first.items() if spent]

    note_then_paid = note_then_died_and_paid = note_then_died

    def note_partner_out(self, partner):
        assert partner not in self.turn.live

    def note_open_cards(self, who, partner, hand, chance, cost):
        turn = self.turn
        assert who == turn.who and partner in turn.rivals
        assert hand["values"]["name"] == turn.hand(partner).name
        assert chance == approx(turn.showdown_chance(who, turn.live), abs=0.03)

    def note_open_cards_cost(self, who, partner, hand, chance, cost):
        """A move that ends the betting has an exact cost. Other costs need a model of calls."""
        self.note_open_cards(who, partner, hand, chance, cost)
        turn = self.turn
        assert cost > 0 and turn.verb != "quit"
        is_final = turn.is_last_street and turn.is_covered and turn.rivals == [turn.bettor]
        if is_final and turn.verb in ("die", "call") and chance in (0, 1):
            worth_of_call = chance * (turn.pot + turn.owed) - turn.owed
            assert cost == (worth_of_call if turn.verb == "die" else -worth_of_call)
            self.checked["exact cost"] += 1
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
