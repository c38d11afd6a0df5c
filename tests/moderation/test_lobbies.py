"""The seating check, and the label `separated`."""

from datetime import timedelta

import pytest

from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.views import lobbies
from fairplay.store.database import reading
from tests.made_flags import AS_ADMIN, flag, publish
from tests.support import NOW, import_records, results_table
from tests.web.console.harness import in_process

NAMES = ["ann", "bo", "cy", "di", "ed", "flo"]
TOMORROW = NOW + timedelta(days=1)


@pytest.fixture
def site(sqlite_workspace):
    import_records(sqlite_workspace, [results_table("t1", NAMES)])
    return sqlite_workspace


def decide(site, account, action, **terms):
    case = open_case_by_hand(site, [account], "why", **AS_ADMIN)
    decide_case(site, case, DecisionRequest(action, "why", **terms), **AS_ADMIN)
    return case


def test_a_suspension_and_a_label_end_by_themselves(workspace):
    site = workspace
    import_records(site, [results_table("t1", NAMES)])
    decide(site, "ann", "suspend", until=TOMORROW)
    decide(site, "bo", "remove")
    decide(site, "cy", "warn")
    add_label(site, "separated", ["di", "ed", "flo"], "why", TOMORROW, **AS_ADMIN)
    seats = ["flo", "bo", "ann", "cy", "di", "di", "nobody"]
    found = lobbies.read_restrictions(site, seats, **AS_ADMIN)
    assert found == lobbies.Restrictions(["bo", "ann"], [("flo", "di")])
    later = lobbies.read_restrictions(site, seats, by=OPERATOR, now=TOMORROW)
    assert later == lobbies.Restrictions(["bo"], [])


@pytest.mark.slow
def test_the_answer_shows_no_suspicion_and_needs_no_address(site):
    with in_process(site, "root", Role.ADMIN) as client:

        def check():
            seats = [{"account": name} for name in NAMES]
            return client.post("/api/v1/address-checks", json={"seats": seats}).json()

        def separate(*accounts):
            label = {"label": "separated", "accounts": accounts, "reason": "why"}
            return client.post("/api/v1/labels", json=label)

        before = check()
        publish(site, flag(["ann", "bo"]))
        add_label(site, "watched", ["ann", "bo"], "why", **AS_ADMIN)
        assert check() == before
        assert separate("ann", "ann").json()["code"] == "separated_alone"
        separate("ann", "bo"), separate("bo", "cy"), separate("bo", "ann", "di")
        pairs = [["ann", "bo"], ["ann", "di"], ["bo", "cy"], ["bo", "di"]]
        assert check() == before | {"keep_apart": pairs}


@pytest.mark.slow
def test_the_work_of_a_check_does_not_grow_with_history(site):
    def count_steps():
        """Count the instructions that SQLite runs for the check's two queries."""
        steps = []
        with reading(site.db) as tx:
            connection = tx.connection.driver_connection
            connection.set_progress_handler(lambda: steps.append(1), 1)
            assert lobbies._barred(tx, NAMES[:3], NOW) == {"ann"}
            assert lobbies._separated_groups(tx, NAMES[:3], OPERATOR, NOW)
            connection.set_progress_handler(None, 1)
        return len(steps)

    def add_history(rounds):
        for number in rounds:
            add_label(site, "separated", ["ed", "flo"], f"reason {number}", **AS_ADMIN)
            case = decide(site, "ed", "remove")
            reverse_decision(site, case, "why", **AS_ADMIN)
            decide_case(site, case, DecisionRequest("warn", "why"), **AS_ADMIN)

    decide(site, "ann", "remove")
    add_label(site, "separated", ["bo", "cy"], "why", **AS_ADMIN)
    add_history(range(1))
    count_steps()  # The first run also prepares the statements.
    short_history = count_steps()
    add_history(range(1, 4))
    assert count_steps() <= short_history


def test_the_command_line(site, fairplay):
    decide(site, "ann", "remove")
    fairplay("label", "add", "separated", "bo", "cy", "--reason", "They share a home.")
    assert fairplay.json("seating", *NAMES) == [
        {"rule": "barred", "accounts": ["ann"]},
        {"rule": "keep_apart", "accounts": ["bo", "cy"]},
    ]
    [label] = fairplay.json("label", "list", "--account", "bo")
    fairplay("label", "lift", label["id"], "--reason", "They moved.")
    assert fairplay.json("seating", "bo", "cy") == []
