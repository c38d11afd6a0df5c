"""Steps that the tests of health problems and of their delivery share."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.operations.health import read_health
from fairplay.pipeline.alerts import webhook
from fairplay.pipeline.alerts.announcements import announce, begin_announcing
from fairplay.pipeline.alerts.delivery import deliver_due_message
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.store import scans
from fairplay.store.scan_inputs import ScanInputs
from tests.pipeline.receiver import SECRET
from tests.support import (
    broken_table,
    json_lines,
    results_table,
)


def later(**span):
    return datetime.now(UTC) + timedelta(**span)


def changed(workspace, changes):
    return replace(workspace, settings=changed_settings(workspace.settings, changes))


def hooked(workspace, receiver):
    workspace = changed(workspace, {"webhook.url": receiver.url, "webhook.secret": SECRET})
    begin_announcing(workspace)
    return workspace


def post_due_message(workspace, now):
    deliver_due_message(workspace.db, webhook.webhook_destination(workspace.settings.webhook), now)


def tell(workspace, now):
    announce(workspace, now)
    for _ in range(3):
        post_due_message(workspace, now)


def problems(workspace, **span):
    found = read_health(workspace, later(**span)).problems
    return {problem.kind: problem.told().text for problem in found}


def publish(workspace, **report):
    scan = scans.start_scan(workspace.db, later())
    inputs = ScanInputs(scan, "", 0, workspace.settings.rating).as_json()
    results = {"ratings": [], "flags": [], "notices": [], "report": report}
    scans.publish_scan(workspace.db, scan, **results, inputs=inputs, now=later())


def send(workspace, records, **span):
    deliver_tables(workspace, json_lines(records).encode(), by=OPERATOR, now=later(**span))


def good(count, start=0):
    return [results_table(f"good{start + n}") for n in range(count)]


def bad(count, start=0):
    return [broken_table(f"bad{start + n}") for n in range(count)]
