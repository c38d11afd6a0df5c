from sqlalchemy import event

from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.decisions.appeals import file_appeal, list_appeals
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.views.case_files import read_case
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.support import import_records, results_table


def test_more_appeals_take_no_more_queries_and_each_has_its_own_decision(workspace):
    import_records(workspace, [results_table("t1", "abcd")])
    publish(workspace, flag("ab"), flag("cd"))
    first, second = queue(workspace)
    for case, reason in (second, "earlier"), (first, "later"):
        decide_case(workspace, case.id, DecisionRequest("warn", reason), **AS_ADMIN)
    queries = []
    event.listen(workspace.db, "before_cursor_execute", lambda *given: queries.append(given))

    def listed(case, accounts):
        for account in accounts:
            file_appeal(workspace, account, case.id, "not so", **AS_ADMIN)
        queries.clear()
        return list_appeals(workspace, by=OPERATOR).items, len(queries)

    (_, for_one), (appeals, for_three) = listed(first, "a"), listed(second, "cd")
    assert for_three == for_one
    found = [(appeal.account, appeal.decision.reason) for appeal in appeals]
    assert found == [("a", "later"), ("c", "earlier"), ("d", "earlier")]
    for appeal in appeals:
        assert appeal.version == read_case(workspace, appeal.case_id, **AS_ADMIN).case.version
