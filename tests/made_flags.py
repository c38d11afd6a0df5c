"""Flags made to order, published as a scan would."""

from dataclasses import replace

from fairplay.core.messages.catalog import message
from fairplay.detection.flags import Flag, FlagSignal, Harm, Member
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.cases.from_flags import update_cases
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.pipeline.scan.report import ScanReport, to_json
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.scan_inputs import ScanInputs, published_inputs
from fairplay.store.scans import FlagRow, publish_scan, start_scan
from tests.support import NOW

AS_ADMIN = {"by": OPERATOR, "now": NOW}
SAID = message("innocent.friends")
EMPTY_REPORT = ScanReport(0, 0, 0, 0, {}, 0, None, None, "", 0, 0, 0.0, None, [], 0, 0, {}, 0, 0)


def flag(accounts, kind="kingmaking", score=20.0, harm=0.0, queued=True, tables=("t1",)):
    roles = {name: "feeder" if at else "beneficiary" for at, name in enumerate(accounts)}
    signals, losses = [FlagSignal(SAID, score)], Harm({}, {"victim": harm})
    members = [
        Member(name, role, 0.99, signals, [*tables], [], None) for name, role in roles.items()
    ]
    explained = SAID, signals, [], [], [], losses, members, []
    return Flag(kind, "any", roles, queued, True, list(tables), *explained)


def sandbagging(account, lost=30.0, **options):
    made = flag([account], "sandbagging", **options)
    members, harm = [replace(made.members[0], role="sandbagger")], Harm({account: -lost})
    return replace(made, roles={account: "sandbagger"}, members=members, harm=harm)


def with_signals(made, **weights):
    """A signal for each basis that is named."""
    return replace(
        made, signals=[FlagSignal(SAID, weight, basis) for basis, weight in weights.items()]
    )


def publish(workspace, *flags, ratings=(), known=None):
    """``known`` are the decisions that stood when the scan began: by default all."""
    with reading(workspace.db) as tx:
        inputs = published_inputs(tx)  # Of the last real scan, if any.
        if inputs is None or not inputs.files:
            inputs = ScanInputs(0, "", last_table_row(tx), workspace.settings.rating)
    scan = start_scan(workspace.db, NOW)

    def conclude(tx):
        standing = [each.id for each in standing_decisions(tx)] if known is None else known
        return {"new_cases": update_cases(tx, scan, standing, NOW)}

    rows = [FlagRow(f.kind, f.score, f.queued, f.accounts, to_json(f)) for f in flags]
    report = to_json(EMPTY_REPORT)
    results = {"ratings": ratings, "flags": rows, "notices": [], "report": report}
    publish_scan(workspace.db, scan, **results, now=NOW, inputs=inputs.as_json(), conclude=conclude)


def queue(workspace):
    return list_cases(workspace, CaseFilter("open"), **AS_ADMIN).items
