"""``fairplay demo`` simulates a site, scans it and can serve the console on it."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from fairplay.cli.output import counted, note, progress_bar, say

_USER, _LOOPBACK, _PORT = "demo", "127.0.0.1", 8000
_REPORTED = 5


def demo(
    seed: Annotated[int, typer.Option(help="Another seed simulates another site.")] = 0,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then run the console on its data, until Ctrl-C.")
    ] = False,
) -> None:
    """Simulate a site, scan it and show what was found.

    It works in a temporary home of its own, and never touches your data or settings.
    """
    import json
    import shlex
    import tempfile

    from fairplay.cli.commands.explain import print_finding
    from fairplay.cli.commands.importing import run_import
    from fairplay.cli.commands.scan import scan_and_show
    from fairplay.core.settings import Environment, Settings
    from fairplay.pipeline.scan.report import flag_of
    from fairplay.simulator.scoring import judge
    from fairplay.simulator.site import PRESETS, write_site
    from fairplay.store.scans import published
    from fairplay.store.workspace import open_workspace

    home, plan = (
        Path(tempfile.mkdtemp(prefix="fairplay-demo-")),
        replace(PRESETS["demo"], seed=seed),
    )
    with progress_bar("Simulating") as show:
        show(counted(plan.tables, "table"), None)
        site = write_site(plan, home / "simulated")
    note(f"Simulated a site with {counted(site.cheats, 'cheating group')} among its players.")
    with open_workspace(Environment(home, None, Settings())) as workspace:
        run_import(workspace, [site.tables_path])
        scan_and_show(workspace)
        with published(workspace.db) as last:
            flags = [flag_of(row).in_words() for row in last.flags()] if last else []
    if shown := next((flag for flag in flags if flag["kind"] == "kingmaking"), None):
        say()
        print_finding(shown)

    marks = judge(flags, json.loads(site.truth_path.read_bytes()))
    say()
    say(
        f"Against the simulation's truth, which the scan never sees: {marks.caught} of"
        f" {counted(marks.groups, 'provable group')} caught,"
        f" and {counted(marks.innocent, 'innocent account')} accused."
    )
    say(f"To look around: FAIRPLAY_HOME={shlex.quote(str(home))} fairplay flags")
    if serve:
        _serve(home, flags)


def _serve(home: Path, flags: list[dict[str, Any]]) -> None:
    import logging

    from fairplay.core.settings import Environment, NightlySettings, Settings
    from fairplay.moderation.access.roles import OPERATOR, Role
    from fairplay.moderation.access.users import add_user, new_password
    from fairplay.moderation.cases.reports import file_report
    from fairplay.store.workspace import open_workspace
    from fairplay.web.console.links import url
    from fairplay.web.server import run_service

    environment = Environment(home, None, Settings(nightly=NightlySettings(enabled=False)))
    password, now = new_password(), datetime.now(UTC)
    with open_workspace(environment) as workspace:
        add_user(workspace.db, _USER, Role.ADMIN, password, by=OPERATOR, now=now)
        # Victims report a few of the flagged groups, so that the console has reports to show.
        for flag in flags[:_REPORTED]:
            for victim, cited in zip(flag["harm"]["losses"], flag["evidence"][:1], strict=False):
                about = flag["accounts"], flag["kind"], cited["table_id"], cited["move"]
                file_report(workspace, victim, *about, by=OPERATOR, now=now)

    def announce(port: int) -> None:
        say()
        say(f"The console is at http://{_LOOPBACK}:{port}{url('/')}")
        say(f"  Name:     {_USER}")
        say(f"  Password: {password}")
        say("Ctrl-C stops it.")
        sys.stdout.flush()

    logging.disable(logging.INFO)  # A line for each request would scroll the password away.
    run_service(environment, _LOOPBACK, _PORT if _is_free(_PORT) else 0, announce)


def _is_free(port: int) -> bool:
    import socket

    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError:
        return False
    return True
