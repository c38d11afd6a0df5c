"""What a sanctioned player is told, in the player's copy and in the feed, and leads on a case."""

import html
import re
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from fairplay.core.messages.catalog import message, render
from fairplay.core.policy import CASE_KINDS, FLAG_KINDS, SOLO_KINDS
from fairplay.detection.collusion.side_tests import SCHEMES
from fairplay.detection.flags import AccountLink, Evidence
from fairplay.moderation.access.roles import Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.access.users import add_user
from fairplay.moderation.cases.evidence import CaseEvidence, CaseReason
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.reversals import Review, review_decision
from fairplay.moderation.views.conduct import Recipient
from fairplay.web.app import create_app
from tests.made_flags import AS_ADMIN, flag, publish
from tests.served import THROWN
from tests.showcase import RULED
from tests.support import import_records, played_table, results_table
from tests.web.console.harness import PASSWORD, now

NAMES = "boss", "feeder", "spared", "witness"


@pytest.fixture
def site(sqlite_workspace):
    seats = [{"account": n, "name": f"{n[::-1]}님", "ip": "203.0.113.5"} for n in NAMES]
    records = [RULED | {"seats": seats}, *(results_table(f"t{n}", NAMES) for n in (1, 2, 3))]
    import_records(sqlite_workspace, records)
    return sqlite_workspace


@pytest.fixture
def client(site):
    token = create_token(site.db, "mina", Role.MODERATOR, **AS_ADMIN)
    headers = {"Authorization": f"Bearer {token}"}
    with TestClient(create_app(site), "http://localhost", headers=headers) as made:
        yield made


def ring(kind="kingmaking"):
    """Return a flag on three accounts, of which the last is weak. Each cites two seats' moves."""
    note = message("summary.own_words", text="spared and witness held the best hands")
    cited = [Evidence("ruled", move, note) for move in range(9, 14)]
    made = flag(NAMES[:3], kind, tables=["ruled"])
    boss, feeder, spared = (replace(each, evidence=cited) for each in made.members)
    members = [replace(boss, evidence=[]), replace(feeder, scheme="throwing")]
    members.append(replace(spared, probability=0.4))
    links = [AccountLink(("boss", other), 0.9, 1, 4, [], []) for other in NAMES[1:3]]
    return replace(made, summary=note, evidence=cited, members=members, links=links)


def post(client, path, expect=200, **body):
    answer = client.post(f"/api/v1{path}", json=body)
    assert answer.status_code == expect, answer.text
    return answer.json()


def decide(client, action="remove", expect=200, **body):
    return post(client, "/cases/1/decision", expect, action=action, reason="INTERNAL", **body)


def export(client, **params):
    return client.get("/api/v1/cases/1/export", params={"audience": "player"} | params)


def words(client, **params):
    page = export(client, **params).raise_for_status().text
    return html.unescape(re.sub(r"<[^>]+>", " ", page.partition("<main>")[2]))


def notices(site):
    actions = list_actions(site, by=AS_ADMIN["by"]).items
    return {action.account: render(action.message) for action in actions}


@pytest.mark.slow
def test_a_copy_tells_one_player_its_own_deeds_and_names_only_the_sanctioned(site, client):
    publish(site, ring(), ring("boosting"))
    said = "As ssentiw님, SPARED and deraps님 saw, feeder <b>threw</b> from 203.0.113.5."
    decide(client, accounts=["boss", "feeder"], player_message=said)
    feeder, boss = words(client, account="feeder"), words(client, account="boss")
    assert "You lost hands on purpose to boss." in feeder and "Your moves" in feeder
    assert boss.count("favoured by the unfair play of feeder.") == 1 and "Your moves" not in boss
    assert "As ███, ███ and ███ saw, feeder <b>threw</b>" in feeder
    for language in "en", "ko":
        page = export(client, account="feeder", lang=language).text
        assert not re.search(r"spared|witness|victim|INTERNAL|mina|203\.0|<b>threw", page, re.I)
        assert not re.search(r'<(script|link|img)|(src|href)="[^#]', page)
        moves = page.split('<section class="move">')[1:]
        # The two unnamed seats each show one card, and hide the other.
        assert moves and {move.count("data-card") for move in moves} == {6}
        assert all(re.search(r'"moved">\s*<figcaption>feeder<', move) for move in moves)
    assert "No sanction stands" in (spared := words(client, account="spared"))
    assert not re.search("boss|feeder|What you did|threw", spared)
    staff = words(client, audience="staff")
    assert "INTERNAL" in staff and "spared · boosting · 40% likely" in " ".join(
        staff.lower().split()
    )

    before = export(client, account="feeder").text
    publish(site, flag(["boss", "feeder", "witness"], tables=["t1"]))
    assert export(client, account="feeder").text == before
    file_appeal(site, "boss", 1, "I did nothing.", by=AS_ADMIN["by"], now=now())
    lifting = Review(appeal_id=1, scope="appellant", reason="True.")
    review_decision(site, lifting, by=AS_ADMIN["by"], now=now())
    assert "boss" not in words(client, account="feeder")
    assert export(client).status_code == 422  # The caller may still mean the appellant.


@pytest.mark.slow
def test_the_recipient_may_be_left_out_only_if_one_account_can_be_meant(site, client):
    publish(site, ring())
    assert "boss, feeder, spared" in export(client).json()["detail"]
    assert export(client, account="witness").status_code == 422
    assert export(client, audience="staff", account="boss").status_code == 422
    suspicion = words(client, account="feeder")
    assert "only a suspicion" in suspicion and "boss" not in suspicion
    decide(client, accounts=["feeder"])
    assert "You lost hands on purpose to another account." in words(client)


@pytest.mark.slow
def test_a_copy_about_identity_and_a_chosen_offence(site, client):
    publish(site, ring("multi_account"), ring("boosting"))
    asked = {"action": "warn", "offence": "automation"}
    weak, other = post(client, "/cases/1/preview", **asked)["warnings"]
    assert "against spared is weak" in weak and "another kind" in other
    decide(client, "dismiss", 422, offence="boosting")
    decide(client, accounts=["boss", "feeder"], offence="multi_account")
    copy = words(client, account="feeder")
    assert "this one and boss." in copy and "the same device" in copy
    assert "on purpose" not in copy and "spared" not in copy
    assert notices(site)["boss"].startswith("Your account has been removed for using more than one")


@pytest.mark.slow
@pytest.mark.parametrize("offence", [None, "boosting"])
def test_a_reporters_reason_reaches_neither_the_notice_nor_the_copy(site, client, offence):
    import_records(site, [played_table("thrown", ("feeder", "witness"), rounds=[THROWN])])
    report = {"reporter": "witness", "accounts": ["feeder"], "table_id": "thrown", "move": 7}
    file_report(site, reason="kingmaking", **report, **AS_ADMIN)
    decide(client, offence=offence)
    copy, notice = words(client), notices(site)["feeder"]
    assert "gave chips away to another account" in copy and "You died (folded)" in copy
    assert not re.search("kingmaking|witness|report", copy + notice, re.I)
    assert (offence or "breaking the fair-play rules") in notice


@pytest.mark.slow
def test_a_case_opened_by_hand_warns_if_the_player_would_be_told_nothing(site, client):
    post(client, "/cases", accounts=["boss"], reason="witness told me", tables=["t2"])
    assert post(client, "/cases/1/preview", action="warn")["unexplained"] == ["boss"]
    decide(client, offence="sandbagging")
    copy = words(client)
    assert "You lost games on purpose." in copy and "t2" in copy and "witness" not in copy


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_kind_of_evidence_has_a_statement_that_names_no_spared_account(language):
    def said(evidence, account, offence):
        [statement] = Recipient(account, [account]).statements(evidence, [offence])
        return render(statement.said, language)

    by_hand = {said(CaseEvidence(), "boss", kind) for kind in CASE_KINDS}
    flags = [flag(["boss"], k) if k in SOLO_KINDS else flag(NAMES[:2], k) for k in FLAG_KINDS]
    found = [said(CaseEvidence([each]), "boss", each.kind) for each in flags]
    pair, schemes = flag(["feeder", "boss"]), {each.family for each in SCHEMES} | {"results"}
    deeds = set()
    for scheme in *schemes, None:
        members = [pair.members[0], replace(pair.members[1], scheme=scheme)]
        deeds.add(said(CaseEvidence([replace(pair, members=members)]), "boss", pair.kind))
    returns = {
        said(
            CaseEvidence([], [CaseReason("returned", accounts, [], pair.summary)]),
            "boss",
            "returned",
        )
        for accounts in (["boss"], ["boss", "feeder"], ["feeder", "boss"])
    }
    assert (len(by_hand), len(deeds), len(returns)) == (len(CASE_KINDS), len(schemes) + 1, 3)
    assert not any("feeder" in each for each in (*found, *deeds, *returns))


@pytest.mark.slow
def test_leads_show_on_a_case_and_their_tables_can_be_annulled_with_it(site, client):
    within = flag(["boss", "spared"], "boosting", queued=False, tables=["t1", "ruled"])
    beyond = flag(["boss", "witness"], queued=False, tables=["t2"])
    solo = flag(["boss"], "sandbagging", queued=False, tables=["t3"])
    publish(site, ring(), within, beyond, solo)
    case = client.get("/api/v1/cases/1").json()
    assert (len(case["leads"]), case["lead_tables"]) == (3, ["t1"])
    link_account(site.db, "mina", "witness", **AS_ADMIN)
    assert "witness" not in str(client.get("/api/v1/cases/1").json()["leads"])

    decide(client, expect=422, annul_leads=True)
    for _ in range(2):  # The same request twice is no error.
        made = decide(client, annul=True, annul_leads=True, version=case["version"])
    terms = made["decision"]["terms"]
    assert terms["annulled"] == ["ruled", "t1"]
    assert [each["kind"] for each in made["flags"]] == ["kingmaking", "boosting"]
    assert terms["offences"]["feeder"] == ["kingmaking"]


@pytest.mark.slow
def test_a_case_opened_from_a_lead_keeps_it_and_ticks_no_weak_member(site, client):
    add_user(site.db, "mina", Role.MODERATOR, PASSWORD, **AS_ADMIN)
    client.cookies["fairplay"] = sign_in(site.db, "mina", PASSWORD, "", now())
    publish(site, replace(ring(), queued=False))
    assert 'href="/console/leads"' in client.get("/console/").text
    [address] = re.findall(r'"(/console/new-case\?[^"]+)', client.get("/console/leads").text)
    fields = dict(
        re.findall(r'name="(\w+)" value="(.*?)"', client.get(html.unescape(address)).text)
    )
    form = fields | {"accounts": "\n".join(NAMES[:3]), "reason": "Odd."}
    page = client.post("/console/new-case", data=form).raise_for_status().text
    assert re.findall(r'name="accounts" value="(\w+)" checked', page) == ["boss", "feeder"]
    draft = {"csrf": form["csrf"], "action": "warn", "reason": "Odd."}
    nobody = client.post("/console/cases/1/preview", data=draft)
    assert "Name at least one account" in nobody.text
    case = client.get("/api/v1/cases/1").json()
    assert (case["kinds"], case["suspect_tables"], case["leads"]) == (["kingmaking"], ["ruled"], [])
    assert len(case["flags"][0]["evidence"]) == 5
    post(client, "/cases", 409, accounts=NAMES[:3], kind="boosting", reason="Odd.", from_lead=True)
