"""A moderator who plays gets the same answers whether or not there are cases about them."""

import re
from contextlib import contextmanager
from datetime import timedelta

import pytest

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import comment_on_case, open_case_by_hand
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, review_decision
from fairplay.moderation.views.findings import list_flags
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading, writing
from fairplay.store.workspace import open_workspace
from fairplay.web.console.app import ROUTERS
from fairplay.web.context import _now
from tests.made_flags import AS_ADMIN, flag, publish
from tests.migrated import migrated_home
from tests.support import NOW, import_records, played_table, results_table
from tests.web.console.harness import in_process, submit

ACCOUNTS = ("me", "pal", "ally", "ann", "bo", "cy", "di")
OPEN, DECIDED = 3, 4  # The numbers of the cases about "me".
CASES = (1, 2, OPEN, DECIDED)
# Every route that can be read must be here, with the queries to try on it.
CONSOLE_QUERIES = {
    "/": [
        *("", "status=all", "status=decided", "kind=boosting"),
        *(f"status=all&q={text}" for text in ("me", "ally", "t1", "Case 3", "4")),
        *(f"status=all&after={case}" for case in CASES),
    ],
    "/connections": ["", "alias=0123456789abcdef"],
    "/account": [f"id={account}" for account in ACCOUNTS[:3]],
    "/table": ["id=t1", *(f"id=t1&case={case}" for case in CASES)],
    "/reports": ["", "status=open", "status=noted", "account=me", "account=pal"],
    "/audit": ["", "account=me", "account=pal", "actor=judge", f"case={DECIDED}"],
    "/period-report": ["", "format=csv"],
    "/second-factor": [],  # This page shows nothing but a new random secret.
    "/labels": ["show=all", "seats=me%0Aally%0Apal"],
    **{
        path: [""]
        for path in (
            *("/appeals", "/leads", "/leaderboard", "/same-ip", "/scans", "/week", "/quarantine"),
            *("/sign-in/code", "/sso", "/sso/callback"),
            *("/new-case", "/password", "/sign-in", "/cases/{case_id}", "/cases/{case_id}/export"),
        )
    },
}
API_QUERIES = {
    "/cases": [f"after={case}" for case in CASES] + ["search=me", "account=pal", "status=decided"],
    "/flags": ["all=true", "account=pal", "kind=same_ip", *(f"all=1&after={n}" for n in range(4))],
    "/audit": ["account=pal", f"case_id={DECIDED}", *(f"limit=3&after={n}" for n in (3, 6, 9))],
}
PATH_VALUES = {"case_id": CASES, "account": ACCOUNTS[:3], "scan": (1, 2), "table_id": ("t1",)}
# Readings of real clocks, and the random name of a scan's files, differ between the two sites.
CLOCKS = re.compile(
    r'(?<="seconds":)[^,]+|(?<="files":)[^,]+'
    r"|(?<=duration_seconds )\d\S*|(?<=timestamp_seconds )\d\S*"
    r'|(?<=data-title="Seconds">)\d+|20(?!26-06-0[12])\d\d-\d\d-\d\d[ T][\d:.]+'
)


@contextmanager
def site(home, *, suspected):
    with open_workspace(Environment(migrated_home(home), None, Settings())) as workspace:
        tables = [played_table("t1", ("pal", "me")), results_table("t2", ACCOUNTS[1:])]
        import_records(workspace, tables)
        run_scan(workspace)
        link_account(workspace.db, "mina", "me", **AS_ADMIN)
        with in_process(workspace, "mina", Role.MODERATOR) as client:
            for app in client.app, *mounted_apps(client.app):
                app.dependency_overrides[_now] = lambda: NOW + timedelta(days=1)
            open_case_by_hand(workspace, ["pal", "di"], "A hunch.", **AS_ADMIN)
            file_report(workspace, "cy", ["ally"], "other", **AS_ADMIN)
            others = flag(["ann", "bo"], score=30), flag(["cy", "di"], score=2, queued=False)
            own = flag(["me", "ally"], "boosting", 25), flag(["ally", "cy"], "boosting", 22)
            publish(workspace, others[0], *own * suspected, others[1])
            if suspected:
                work_on_the_cases_about_me(workspace)
            yield client


def mounted_apps(app):
    mounted = (getattr(route, "app", None) for route in app.routes)
    inner = (getattr(each, "_app", each) for each in mounted)
    return [each for each in inner if hasattr(each, "dependency_overrides")]


def work_on_the_cases_about_me(workspace):
    judge = {"by": Actor("judge", Role.MODERATOR), "now": NOW}
    comment_on_case(workspace, OPEN, "Look at mina.", **judge)
    file_report(workspace, "cy", ["me"], "other", **AS_ADMIN)
    add_label(workspace, "watched", ["me", "ally"], "Suspects.", **judge)
    add_label(workspace, "separated", ["me", "ally", "pal"], "Suspects.", **judge)
    assert open_case_by_hand(workspace, ["me", "pal"], "More.", **judge) == DECIDED
    decide_case(workspace, DECIDED, DecisionRequest("warn", "Both did it."), **AS_ADMIN)
    for account in "me", "pal":
        file_appeal(workspace, account, DECIDED, "Not so.", **AS_ADMIN)
    review_decision(workspace, Review(appeal_id=1, outcome="upheld", reason="So."), **judge)
    with writing(workspace.db) as tx:
        audit.log(tx, "addresses_read", None, OPERATOR, NOW, table_id="t1")


def addresses(prefix, path, queries):
    name = re.search(r"{(\w+)}", path)
    paths = [path.format(**{name[1]: v}) for v in PATH_VALUES.get(name[1], [1])] if name else [path]
    return [f"{prefix}{each}?{query}" for each in paths for query in queries]


def everything(client):
    """Return the answer to every reading request, and to every action on the hidden things."""
    readable = {r.path for router in ROUTERS for r in router.routes if "GET" in r.methods}
    assert readable == set(CONSOLE_QUERIES)
    wanted = [a for path, q in CONSOLE_QUERIES.items() for a in addresses("/console", path, q)]
    described = client.get("/openapi.json").json()["paths"]
    for path in (path for path, methods in described.items() if "get" in methods):
        if path.startswith("/api/"):
            extra = API_QUERIES.get(path.removeprefix("/api/v1"), [])
            wanted += addresses("", path, ["", "limit=1", *extra])
    # An export adds an audit entry, whose number would show the gap that the manual admits.
    answers = {a: client.get(a) for a in sorted(wanted, key=lambda address: "export" in address)}

    hidden = {"case_id": (OPEN, DECIDED), "appeal_id": (1, 2), "label_id": (1,)}
    texts = {"reason": "Why.", "text": "Why.", "action": "dismiss", "outcome": "upheld"}
    forms = [r.path for router in ROUTERS for r in router.routes if "POST" in r.methods]
    for name, numbers in hidden.items():
        for number in numbers:
            for path in (path for path in forms if name in path):
                address = path.format(**{name: number})
                answers[address] = submit(client, address, accounts=["ann", "bo"], **texts)
            for path in (p for p, methods in described.items() if name in p and "post" in methods):
                address = path.format(**{name: number})
                for fields in ["text"], ["reason"], ["reason", "action"], ["reason", "outcome"]:
                    body = {field: texts[field] for field in fields}
                    answers[f"{address} {fields}"] = client.post(address, json=body)
    found = {key: (a.status_code, CLOCKS.sub("", a.text)) for key, a in answers.items()}

    # These succeed, so only their status can be compared: new things get other numbers.
    request = {"accounts": ["ally", "cy"], "reason": "Why."}
    for path in "/different-people", "/cases":
        found[path] = client.post(f"/api/v1{path}", json=request).raise_for_status().status_code, ""
    return found


@pytest.mark.slow
def test_a_site_with_cases_about_the_moderator_answers_as_one_without(tmp_path):
    with site(tmp_path / "without", suspected=False) as client:
        without = everything(client)
    with site(tmp_path / "with", suspected=True) as client:
        assert len(list_cases(client.app.state.workspace, CaseFilter(), **AS_ADMIN).items) == 4
        found = everything(client)
    assert without["/console/cases/2?"][0] == without["/api/v1/metrics?"][0] == 200
    for request, (status, text) in without.items():
        assert (request, status, text.split("\n")) == (
            request,
            found[request][0],
            found[request][1].split("\n"),
        )


def test_a_case_stays_hidden_after_the_account_leaves_it_and_through_merges(workspace):
    import_records(workspace, [results_table("t1", ["me", *"abcdef"])])
    link_account(workspace.db, "mina", "me", **AS_ADMIN)
    publish(workspace, flag("ab"), flag("cd"), flag(["me", "e"]))
    publish(workspace, flag("ab"), flag("cd"), flag("ef"))
    with reading(workspace.db) as tx:
        assert hidden_cases(tx, Actor("mina", Role.MODERATOR)) == {3}
    publish(workspace, flag("ab"), flag("cdef"))
    publish(workspace, flag("abcdef"))
    comment_on_case(workspace, 1, "Hm.", **AS_ADMIN)
    mina = Actor("mina", Role.MODERATOR)
    assert list_flags(workspace, by=mina).items == []
    entries = audit.list_audit(workspace, by=mina).items
    assert [entry.action for entry in entries] == ["staff_linked"]
    with reading(workspace.db) as tx:
        assert hidden_cases(tx, Actor("mina", Role.MODERATOR)) == {1, 2, 3}
        assert hidden_cases(tx, Actor("other", Role.MODERATOR)) == set()
