"""``fairplay demo``."""

from dataclasses import replace
from typing import Annotated

import typer

from fairplay._cli.output import counted, note, progress_bar, say


def demo(
    seed: Annotated[int, typer.Option(help="Another seed simulates another site.")] = 0,
) -> None:
    """Simulate a site, scan it and show what was found.

    It works in a temporary home of its own, and never touches your data or settings.
    """
    import json
    import shlex
    import tempfile
    from pathlib import Path

    from fairplay._cli.explain import print_finding
    from fairplay._cli.importing import run_import
    from fairplay._cli.scan import scan_and_show
    from fairplay._scan.report import flag_of
    from fairplay._scan.workspace import open_workspace
    from fairplay._settings import Environment, Settings
    from fairplay._simulate.scoring import judge
    from fairplay._simulate.site import PRESETS, write_site
    from fairplay._store.scans import published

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
