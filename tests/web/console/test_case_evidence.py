"""Sandbagging, the basis of signals and lost support, as each kind of user is shown them."""

from dataclasses import replace
from datetime import UTC

import pytest
from markupsafe import escape

import fairplay as library
from fairplay.core.messages.catalog import message
from fairplay.detection.flags import Comparison, Contrast, Evidence, FlagSignal, Harm
from fairplay.moderation.access.roles import Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.decided import decision_of
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.store.database import reading
from fairplay.web.console.translator import Translator
from tests.made_flags import AS_ADMIN, SAID, flag, publish, sandbagging, with_signals
from tests.moderation.test_refunds import cash_table
from tests.support import import_records, played_table, results_table
from tests.web.console.harness import in_process, submit

SANDBAGGER, PAIR, STORED = 3, 1, 2  # Their cases.


@pytest.fixture
def site(sqlite_workspace):
    """The case on cy and di is from an earlier scan, whose signals had no basis."""
    records = played_table("t1", ("ann", "bo")), played_table("t2", ("cy", "di"))
    import_records(sqlite_workspace, records)
    workspace = sqlite_workspace
    pair = with_signals(flag(["bo", "ann"]), context=-2.0, behaviour=9.0, cards=14.0)
    publish(workspace, pair, flag(["cy", "di"], tables=["t2"]))
    publish(workspace, pair, with_signals(sandbagging("ann"), results=8.0))
    return sqlite_workspace


@pytest.fixture
def client(site):
    with in_process(site, "mina", Role.MODERATOR) as made:
        yield made


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_console(client, language):
    translator = Translator(language, UTC)
    fixed_text = {
        "case.solo": "This case is about one account. Its opponents are not suspects.",
        "case.unsupported": "The latest scan no longer supports this case.",
        "case.different": "These are different people",
        "account.own_flags": "Its own play",
    }

    def words(key):
        if key in fixed_text:
            return translator.gettext(fixed_text[key])
        return translator.phrase(*key.split("."))

    def places(path, *keys):
        page = client.get(f"/console{path}", headers={"Accept-Language": language})
        text = page.raise_for_status().text
        return [text.find(escape(words(key))) for key in keys]

    def shown(path, *keys):
        return [key for key, at in zip(keys, places(path, *keys), strict=True) if at >= 0]

    bases = [f"signal_category_hint.{basis}" for basis in ("cards", "behaviour", "context")]
    found = places(f"/cases/{PAIR}", *bases)
    assert 0 < found[0] < found[1] < found[2]
    keys = "case.solo", "case.unsupported", "case.different", "signal_category_hint.results"
    assert shown(f"/cases/{PAIR}", *keys) == ["case.different"]
    assert shown(f"/cases/{STORED}", *keys, *bases) == ["case.unsupported", "case.different"]
    assert shown(f"/cases/{SANDBAGGER}", *keys) == ["case.solo", "signal_category_hint.results"]

    keys = "account.own_flags", "case_status.unsupported"
    assert shown("/account?id=ann", *keys) == ["account.own_flags"]
    assert shown("/account?id=bo", *keys) == shown("/?kind=sandbagging", *keys) == []
    assert shown("/account?id=cy", *keys) == shown("/", *keys) == ["case_status.unsupported"]


@pytest.mark.slow
@pytest.mark.parametrize("rated", [False, True])
def test_a_cash_case_speaks_of_rating_only_where_it_means_it(site, client, rated):
    events = ["0 ante 700", "1 ante 700", "0 deal 5Y 7T", "1 deal 9T 9Y", "1 die"]
    record = {
        **{"table_id": "t3", "ended_at": "2026-05-01T00:00:00Z", "cash": True, "rated": rated},
        "seats": [{"account": "ed"}, {"account": "flo"}],
        "rounds": [{"variant": "two-card", "stacks": [5000, 5000], "events": events}],
    }
    import_records(site, [record])
    harm = Harm({"ed": 30.0} if rated else {}, chip_gains={"ed": 700.0, "flo": -700.0})
    publish(site, replace(flag(["ed", "flo"], tables=["t3"]), harm=harm))
    page = client.get(f"/console/cases/{SANDBAGGER + 1}").raise_for_status().text
    assert "Arrows show net chips over 1 table" in page
    assert ("boxes show rating" in page) == rated
    assert (escape("repay their victims' rating") in page) == rated
    assert ("so this repays nothing" in page) != rated
    assert 'name="refund_chips" value="true" checked' in page


@pytest.mark.slow
def test_a_case_shows_each_members_own_strength(site, client, fairplay):
    pair = all_taking_part(flag(["bo", "ann"]))
    members = [pair.members[0], replace(pair.members[1], probability=0.62)]
    rarer, commoner = (Comparison("ann", "bo", SAID, (times, 10), (5, 10)) for times in (1, 9))
    for compared, red_bars in (rarer, 0), (commoner, 1):
        publish(site, replace(pair, members=members, comparisons=[compared]))
        page = client.get(f"/console/cases/{PAIR}").raise_for_status().text
        assert page.partition("For analysts")[0].count('class="bar hot"') == red_bars
    assert 0 < page.find("<b>99%</b> very likely") < page.find("<b>62%</b> uncertain")
    assert page.find("<b>62%</b>") < page.find("the score is 20.0")
    assert page.count("The evidence about ann is weak") == 1
    assert "9 times out of 10. Against other players: 5 times out of 10." in page
    assert "ann (feeder): 62%" in fairplay("explain", "ann").stdout


def case_page(client, case=PAIR):
    return " ".join(client.get(f"/console/cases/{case}").raise_for_status().text.split())


def all_taking_part(made):
    return replace(made, members=[replace(m, scheme="dumping") for m in made.members])


def with_probability(made, probability):
    return replace(made, members=[replace(m, probability=probability) for m in made.members])


@pytest.mark.slow
def test_a_ring_shows_each_accounts_own_evidence_and_who_was_only_helped(site, client):
    def moves_of(who):
        notes = (message("summary.own_words", text=f"Move {n} of {who}.") for n in range(4))
        return [Evidence("t1", 1, note) for note in notes]

    ring = flag(["ann", "bo", "cy"])
    accusation = message("one_way.throwing", givers=["ann", "bo"], takers=["cy"])
    signals = [FlagSignal(message("signal.moves", accusation=accusation), 20.0, "behaviour")]
    ann, bo, cy = (replace(each, role="partner", signals=signals) for each in ring.members)
    givers = [replace(it, scheme="throwing", evidence=moves_of(it.account)) for it in (ann, bo)]
    counts = [Comparison("bo", "cy", SAID, (times, 14), (7, 50), 0.09) for times in (3, 12)]
    parts = {"signals": signals, "members": [*givers, cy], "comparisons": counts}
    publish(site, replace(ring, roles=dict.fromkeys(ring.roles, "partner"), **parts))

    page = case_page(client)
    in_order = "Move 1 of ann", "More about ann", "12 times out of 14", "Move 0 of bo"
    in_order += "More about bo", "3 times out of 14", "could be chance", "This account was only"
    places = [page.index(text) for text in in_order]
    assert places == sorted(places)
    assert page.count(">was helped<") == 1
    assert "<strong>Only received help</strong>" in page and "others played for it is" in page
    assert page.count("(was only helped)") == 1  # This is in the decision form.
    staff_copy = client.get(f"/console/cases/{PAIR}/export").text
    assert [staff_copy.count(f"to have {it}") for it in ("taken part", "been helped")] == [2, 1]
    copy = client.get(f"/console/cases/{PAIR}/export?audience=player&account=cy").text
    assert "None of your own moves" in copy and "You played as a team" not in copy
    publish(site, replace(ring, **parts), flag(["ann", "bo", "cy"], "multi_account"))
    page = case_page(client)
    assert "(was only helped)" not in page and "Only received help" not in page


@pytest.mark.slow
def test_an_account_whose_probability_rests_on_the_others_is_marked(site, client):
    ring = flag(["ann", "bo", "cy"])
    members = [
        replace(each, scheme="dumping", own_score=own)
        for each, own in zip(ring.members, (9.0, 1.8, 4.0), strict=True)
    ]
    accusation = message("mutual.dumping", accounts=ring.accounts)
    signals = [FlagSignal(message("signal.moves", accusation=accusation), 20.0, "behaviour")]
    ring = replace(ring, signals=signals, members=members)
    publish(site, ring)
    page = case_page(client)
    assert page.count("(its own moves are not enough)") == 2  # In the table, and in the form.
    assert 'bo <span class="soft">(its own moves are not enough)' in page
    in_order = "More about ann", "would not make a case by themselves", "More about bo"
    assert sorted(in_order, key=page.index) == [*in_order]
    publish(site, ring, flag(["ann", "bo", "cy"], "multi_account"))
    assert "(its own moves are not enough)" not in case_page(client)


@pytest.mark.slow
def test_a_ring_lists_an_accusation_under_the_account_that_it_accuses(site, client):
    ring = flag(["ann", "bo", "cy"])
    accusation = message("one_way.throwing", givers=["ann"], takers=["bo"])
    signals = [FlagSignal(message("signal.moves", accusation=accusation), 20.0, "behaviour")]
    members = [replace(each, scheme="throwing", signals=signals) for each in ring.members[:2]]
    publish(site, replace(ring, signals=signals, members=[*members, ring.members[2]]))
    page = case_page(client)
    assert page.count("<li>ann threw hands to bo.") == 1
    assert page.index("<li>ann threw hands to bo.") < page.index("More about ann")


@pytest.mark.slow
def test_harm_names_only_the_figure_that_it_is(site, client):
    publish(site, replace(flag(["bo", "ann"]), harm=Harm({"bo": -9.0}, {"cy": 40.0})))
    page = case_page(client)
    assert "Harm: 40 points, all the rating that outsiders lost" in page and "gained 0" not in page


@pytest.mark.slow
def test_what_outsiders_lost_to_each_other_is_no_part_of_a_sandbaggers_harm(site, client):
    publish(site, replace(sandbagging("ann"), harm=Harm({"ann": -9.0}, {"cy": 40.0})))
    assert "Harm: 9 points, the rating that it gave away." in case_page(client, SANDBAGGER)


@pytest.mark.slow
def test_an_ordinary_number_of_meetings_is_no_innocent_reading(site, client):
    pair, met = flag(["bo", "ann"]), message("signal.little_company", accounts=["bo"], tables=17)
    publish(site, replace(pair, signals=[*pair.signals, FlagSignal(met, -1.0, "context")]))
    page = case_page(client)
    assert page.index("For analysts") < page.index("met at 17 tables")


@pytest.mark.slow
def test_a_row_that_also_covers_other_players_does_not_name_the_partner(site, client):
    behind, ahead = (message(f"when.{name}", partner="bo") for name in ("behind", "ahead"))
    act = message("act.die", who="ann", partner="bo", when=message("when.all", parts=[ahead]))
    contrast = Contrast(behind, ahead, (0, 9), (3, 9), 0.3)
    compared = Comparison("ann", "bo", act, (8, 9), (1, 9), 0.1, contrast)
    publish(site, replace(flag(["bo", "ann"]), comparisons=[compared]))
    assert case_page(client).count(escape("when the other player's hidden hand")) == 2


@pytest.mark.slow
def test_a_shared_device_is_never_said_to_be_in_the_suspects_favour(site, client):
    weak_tie = FlagSignal(message("signal.weak_tie", fact=message("reason.device")), -0.5)
    lead = flag(["ann", "cy"], "multi_account", queued=False)
    signals = [*lead.signals, weak_tie]
    publish(site, replace(flag(["bo", "ann"]), signals=signals), replace(lead, signals=signals))
    page = case_page(client)
    assert "<li>they share a device, but" in page and "In their favour" not in page


@pytest.mark.slow
def test_an_account_has_one_probability_for_one_offence(site, client):
    pair = all_taking_part(flag(["bo", "ann"]))
    weaker = with_probability(replace(pair, scheme="results"), 0.85)
    lead = with_probability(flag(["ann", "cy"], queued=False), 0.31)
    publish(site, pair, weaker, lead)
    page = case_page(client)
    assert [page.count(f"<b>{share}%</b>") for share in (99, 85, 31)] == [2, 0, 1]


@pytest.mark.slow
def test_a_case_says_whether_its_accounts_are_one_person(site, client):
    assert "That cannot be checked" in case_page(client)
    seats = [{"account": name, "ip": "203.0.113.9", "device": name} for name in ("ann", "bo")]
    import_records(site, [results_table("t3", seats)])
    page = case_page(client)
    assert "too little to say so. bo and ann share an IP address, which is allowed." in page
    publish(site, flag(["bo", "ann"]), flag(["bo", "ann"], "multi_account", queued=False))
    assert "has a lead that some of them are" in case_page(client)


@pytest.mark.slow
@pytest.mark.parametrize(("table", "harm"), [("t1", 30), ("t2", 50)])
def test_harm_is_what_the_page_shows_and_counts_no_table_twice(site, client, table, harm):
    first = replace(flag(["bo", "ann"]), harm=Harm({"bo": 30.0, "ann": -26.0}, {"cy": 4.0}))
    second = replace(flag(["bo", "ann"], score=9.0, tables=[table]), harm=Harm({"bo": 20.0}))
    publish(site, first, replace(second, scheme="results"))
    page = case_page(client)
    assert f"Harm: {harm} points, the rating that the winning suspects gained" in page
    assert f"{harm} points of harm" in client.get("/console/").text


@pytest.mark.slow
def test_annulling_leads_without_cash_tables_offers_no_refund(site, client):
    lead = replace(flag(["bo", "ann"], queued=False, tables=["t2"]), scheme="results")
    publish(site, flag(["bo", "ann"]), lead)
    form = {"action": "warn", "reason": "Why.", "accounts": ["ann"], "annul": True}
    page = submit(client, f"/cases/{PAIR}/preview", **form, annul_leads=True).text
    assert 'name="annul_leads" value="true" checked' in page and "refund_chips" not in page


@pytest.mark.slow
def test_the_players_copy_tells_of_a_refund(site, client):
    import_records(site, [cash_table("t3", ["ed", "flo", "gus"], 100)])
    case = open_case_by_hand(site, ["ed", "flo"], "A hunch.", tables=["t3"], **AS_ADMIN)
    assert "One move seldom proves" not in case_page(client, case)
    decide_case(site, case, DecisionRequest("warn", "Why.", refund_chips=True), **AS_ADMIN)
    copy = client.get(f"/console/cases/{case}/export?audience=player&account=ed").text
    assert "they are refunded 100 chips in all" in copy


@pytest.mark.slow
def test_a_cited_table_is_not_a_cited_move(site, client):
    publish(site, replace(flag(["bo", "ann"]), evidence=[Evidence("t1", None, SAID)]))
    page = client.get(f"/console/table?id=t1&case={PAIR}").raise_for_status().text
    assert "Cited table" in page and "Cited move" not in page


@pytest.mark.slow
def test_a_lead_says_when_a_label_is_the_reason(site, client):
    add_label(site, "trusted", ["ann", "bo"], "They are staff testers.", **AS_ADMIN)
    page = client.get("/console/leads").raise_for_status().text
    assert "only a lead because a moderator has labelled" in page
    assert "The innocent reading" in page


@pytest.mark.slow
def test_the_api(client):
    def get(path):
        return client.get(f"/api/v1{path}").raise_for_status().json()

    def bases(case):
        return [signal["basis"] for signal in get(f"/cases/{case}")["flags"][0]["signals"]]

    listed = [(case["id"], case["unsupported"]) for case in get("/cases")["items"]]
    assert listed == [(PAIR, False), (SANDBAGGER, False), (STORED, True)]
    assert (bases(PAIR), bases(STORED)) == (["context", "behaviour", "cards"], [None])
    [found] = get("/flags?kind=sandbagging")["items"]
    assert (found["roles"], found["beneficiary"]) == ({"ann": "sandbagger"}, None)
    assert [case["accounts"] for case in get("/cases?kind=sandbagging")["items"]] == [["ann"]]


def test_the_command_line_and_the_frames(site, fairplay):
    [found] = fairplay.json("flags", "--kind", "sandbagging")
    assert found["accounts"] == ["ann"]
    said = " ".join(fairplay("explain", "ann", "bo").stdout.split())
    assert "ann is flagged for sandbagging" in said
    assert 0 < said.find("Hidden cards, +14.0") < said.find("Behaviour, +9.0")
    with library.open(site.home) as opened:
        [signals] = opened.flags(kind="sandbagging")["signals"]
    assert [signal["basis"] for signal in signals] == ["results"]


@pytest.mark.slow
def test_a_farm_of_over_a_thousand_accounts_can_be_read_and_decided(site, client):
    farm = [f"farm{number}" for number in range(1100)]
    import_records(site, [results_table(f"lost by {name}", ["boss", name]) for name in farm])
    publish(site, flag(["boss", *farm], "boosting", tables=[f"lost by {name}" for name in farm]))
    assert f'value="{farm[-1]}" checked' in case_page(client, SANDBAGGER + 1)

    path, spared = f"/cases/{SANDBAGGER + 1}", farm[-1]
    form = {"action": "remove", "reason": "A farm.", "annul": "true"}
    form |= {"suspects": ["boss", *farm], "accounts": ["boss", *farm[:-1]]}
    assert submit(client, f"{path}/preview", **form).status_code == 200
    submit(client, f"{path}/decision", **form)
    with reading(site.db) as tx:
        decided = decision_of(tx, SANDBAGGER + 1)
    assert len(decided.sanctions) == 1100 and spared not in decided.sanctions
