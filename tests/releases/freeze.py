"""Freeze a small database of this release, and what it shows: `python -m tests.releases.freeze`.

Run it once for each release that changes what is stored. Never change an earlier release's files.
"""

import gzip
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.access.tokens import create_token, list_tokens
from fairplay.moderation.access.users import add_user, list_users, new_password
from fairplay.moderation.cases.casework import (
    comment_on_case,
    mark_different_people,
    open_case_by_hand,
)
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.views.case_files import read_case
from fairplay.pipeline.scan.stages import run_scan
from fairplay.simulator.site import PRESETS, write_site
from fairplay.store.backups import back_up
from fairplay.store.erasure import erase_account
from fairplay.store.quarantine import read_quarantine
from fairplay.store.scans import published
from tests.detection.sites import farm, opened, read_records
from tests.support import broken_table, import_records, played_table

FOLDER = Path(__file__).parent
ADMIN = Actor("admin", Role.ADMIN)
NOW = datetime(2026, 12, 1, tzinfo=UTC)
# Later releases must still know these as the same records.
KEPT_RECORDS = [
    *farm(),
    played_table(
        "home", [{"account": "민준", "ip": "2001:db8::1"}, {"account": "007", "ip": "2001:db8::2"}]
    ),
    played_table("erased", [{"account": "gone", "ip": "198.51.100.7", "device": "d1"}, "007"]),
]


def shown(workspace) -> dict:
    """What the database holds, in terms that do not depend on wording."""
    with published(workspace.db) as last:
        ratings = {f"{row.game} {row.account}": row.rating for row in last.ratings()}
        flags = [[row.kind, row.score, list(row.accounts)] for row in last.flags(leads=True)]
        notices = len(list(last.notices()))
    cases = {}
    for status in ("open", "decided"):
        for case in list_cases(workspace, CaseFilter(status=status), by=ADMIN, now=NOW).items:
            file = read_case(workspace, case.id, by=ADMIN, now=NOW)
            worded = [flag.in_words() for flag in file.flags]
            cases[str(case.id)] = {
                "status": status,
                "accounts": list(case.accounts),
                "cited": [[e["table_id"], e["move"]] for flag in worded for e in flag["evidence"]],
                "decision": file.decision and file.decision.terms.action,
                "counts": [len(file.reports), len(file.history), len(file.appeals)],
            }
    return {
        "ratings": ratings,
        "flags": flags,
        "notices": notices,
        "cases": cases,
        "actions": [[each.type, each.account] for each in list_actions(workspace, by=ADMIN).items],
        "audit": [[each.actor, each.action] for each in list_audit(workspace, by=ADMIN).items],
        "quarantine": [[each.table_id, each.move] for each in read_quarantine(workspace.db)],
        "staff": [
            each.name
            for each in (*list_tokens(workspace.db, by=ADMIN), *list_users(workspace.db, by=ADMIN))
        ],
    }


def _fill(workspace, folder: Path) -> None:
    plan = replace(PRESETS["club"], tables=200, accounts=40, families=("squeeze",), cheats=1)
    simulated = read_records(write_site(plan, folder).tables_path)
    import_records(workspace, [*simulated, *KEPT_RECORDS, broken_table("bad")])
    erase_account(workspace.db, "gone", NOW)
    run_scan(workspace)
    acting = {"by": ADMIN, "now": NOW}
    cases = list_cases(workspace, CaseFilter(), **acting).items
    boosted = next(case for case in cases if "boss" in case.accounts)
    squeezed = next(case for case in cases if "kingmaking" in case.kinds)
    file_report(workspace, "민준", squeezed.accounts, "boosting", text="수상합니다", **acting)
    comment_on_case(workspace, squeezed.id, "Look at the last round.", **acting)
    decide_case(
        workspace, squeezed.id, DecisionRequest("warn", "Re-raising.", annul=True), **acting
    )
    reverse_decision(workspace, squeezed.id, "Too hasty.", **acting)
    reset = DecisionRequest(
        "reset", "Self-play.", primary="boss", secondaries=["alt0", "alt1"], annul=True
    )
    decide_case(workspace, boosted.id, reset, **acting)
    file_appeal(workspace, "boss", boosted.id, "They are my cousins.", **acting)
    by_hand = open_case_by_hand(workspace, ["민준", "007"], "A complaint.", **acting)
    decide_case(
        workspace,
        by_hand,
        DecisionRequest("suspend", "Abuse.", until=NOW + timedelta(days=7)),
        **acting,
    )
    mark_different_people(workspace, ["민준", "007"], "Siblings.", **acting)
    create_token(workspace.db, "game server", Role.SERVER, **acting)
    add_user(workspace.db, "moderator", Role.MODERATOR, new_password(), **acting)


if __name__ == "__main__":
    name = version("fairplay")
    with TemporaryDirectory() as scratch, opened(Path(scratch)) as frozen:
        _fill(frozen, Path(scratch))
        back_up(frozen.db, Path(scratch, "copy.db"))
        with (FOLDER / f"{name}.db.gz").open("xb") as packed:
            packed.write(gzip.compress(Path(scratch, "copy.db").read_bytes()))
        (FOLDER / f"{name}.json").write_text(json.dumps(shown(frozen), ensure_ascii=False), "utf-8")
