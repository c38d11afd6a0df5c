"""A request about a few accounts does no more work on a site with thousands of other rows.

Work is what the database reports: SQLite's instructions, or the rows that PostgreSQL's plans touch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from backlog import add_backlog
from sqlalchemy import event

from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label
from fairplay.store.database import is_sqlite, reading, writing
from fairplay.store.scans import RatingRow
from tests.made_flags import flag, publish
from tests.support import import_records, played_table, results_table
from tests.web.console.harness import in_process

OTHERS = [f"other{number}" for number in range(300)]
BACKLOG = 300
ROUTES = [
    "/api/v1/cases?status=open&limit=1",
    "/api/v1/cases?limit=1",
    "/api/v1/cases?limit=1&after=1",
    "/api/v1/cases?status=open&account=ann",
    "/api/v1/cases/1",
    "/api/v1/accounts/ann",
    "/api/v1/account-audits/ann",
    "/api/v1/connections/ann",
    "/api/v1/rating-history/ann",
    "/api/v1/ratings?account=ann",
    "/api/v1/table-reviews/t1",
    "/api/v1/flags?account=ann",
    "/console/cases/1",
    "/healthz",
]


@contextmanager
def recording(db) -> Iterator[list]:
    statements = []

    def record(connection, cursor, statement, parameters, context, many):
        if statement.startswith(("SELECT", "WITH")):
            statements.append((statement, parameters))

    event.listen(db, "before_cursor_execute", record)
    yield statements
    event.remove(db, "before_cursor_execute", record)


def work_of(tx, statement, parameters) -> int:
    if is_sqlite(tx):
        steps, connection = [], tx.connection.driver_connection
        connection.set_progress_handler(lambda: steps.append(1), 1)
        connection.execute(statement, parameters).fetchall()
        connection.set_progress_handler(None, 1)
        return len(steps)
    # PostgreSQL rightly reads tables as small as these whole, unless it is told not to.
    tx.exec_driver_sql("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
    tx.exec_driver_sql("SET LOCAL enable_mergejoin = off; SET LOCAL enable_hashjoin = off")
    [plan] = tx.exec_driver_sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters).scalar()
    return rows_touched(plan["Plan"])


def rows_touched(node) -> int:
    rows = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
    return rows + sum(map(rows_touched, node.get("Plans", ())))


def measure(db, client) -> dict[str, list[tuple[int, str]]]:
    """Return the work of each statement of each route."""
    if not is_sqlite(db):
        with writing(db) as tx:
            tx.exec_driver_sql("ANALYZE")
    client.get("/api/v1/rating-history/ann")  # Only the first such request rates the site.
    found = {}
    for route in [*ROUTES, "/api/v1/address-checks"]:
        with recording(db) as statements:
            if route in ROUTES:
                client.get(route).raise_for_status()
            else:
                lobby = {"seats": [{"account": "ann"}, {"account": "bo"}]}
                client.post(route, json=lobby).raise_for_status()
        with reading(db) as tx:
            found[route] = [(work_of(tx, *each), each[0]) for each in statements]
    return found


@pytest.mark.slow
def test_the_work_of_a_request_does_not_grow_with_the_site(workspace):
    acting = {"by": OPERATOR, "now": datetime.now(UTC)}
    import_records(workspace, [played_table(), results_table("t2", ["cy", "di", "me"])])
    first = [flag(["ann", "bo"], score=90), flag(["cy", "di"], score=80, tables=["t2"])]
    publish(workspace, *first, flag(["me", "x"], score=1, tables=["t2"]))
    open_case_by_hand(workspace, ["cy"], "why", kind="sandbagging", **acting)
    add_label(workspace, "separated", ["ann", "bo"], "why", **acting)
    with in_process(workspace, "root", Role.ADMIN) as client:
        # Staff who play make the rules that hide their own cases run too.
        link_account(workspace.db, "root", "me", **acting)
        small = measure(workspace.db, client)
        pairs = pairwise(OTHERS)
        import_records(workspace, [results_table(f"of {pair[0]}", pair) for pair in pairs])
        ratings = [RatingRow("seotda", name, 1500, 1) for name in OTHERS]
        publish(workspace, *first, flag(["me", "x"], score=1, tables=["t2"]), ratings=ratings)
        add_backlog(workspace, OTHERS, BACKLOG)
        large = measure(workspace.db, client)
    # To go through the new rows of one table takes at least one unit of work for each of them.
    grown = {
        route: max(statements)
        for route, statements in large.items()
        if sum(work for work, _ in statements) - sum(work for work, _ in small[route]) >= 200
    }
    assert grown == {}
