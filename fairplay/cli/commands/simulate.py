"""This module defines the ``simulate`` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from fairplay.cli.output import counted, progress_bar, say


def simulate(
    folder: Annotated[Path, typer.Argument(help="Where to write tables.jsonl.gz and truth.json.")],
    preset: Annotated[
        str,
        typer.Option(
            help="The site to start from: demo, club, site, wild, clean, unseen, two-card, cash,"
            " town, town-clean, town-club, schemes, schemes-logged, schemes-cash or unseen-2."
        ),
    ] = "demo",
    seed: Annotated[int, typer.Option(help="The same seed and options give the same files.")] = 0,
    tables: Annotated[
        int | None,
        typer.Option(help="How many tables. Accounts and cheats keep the preset's proportions."),
    ] = None,
    accounts: Annotated[int | None, typer.Option(help="How many accounts.")] = None,
    days: Annotated[int | None, typer.Option(help="How many days the site runs.")] = None,
    cheats: Annotated[
        int | None, typer.Option(help="How many cheating groups; 0 for an honest site.")
    ] = None,
    family: Annotated[
        list[str] | None, typer.Option(help="Use only this family of cheats. May be repeated.")
    ] = None,
    wildness: Annotated[
        float | None, typer.Option(help="How widely honest styles vary, from 0 to 4; usually 1.")
    ] = None,
    results_only: Annotated[
        bool, typer.Option("--results-only", help="Leave the moves out of the records.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files that are not from a simulation.")
    ] = False,
    variant: Annotated[
        str | None,
        typer.Option(help="Write logged rounds of three-card, two-card or three-card-pick."),
    ] = None,
    cash: Annotated[
        bool, typer.Option("--cash", help="Play for chips: unrated, with rebuys and a rake.")
    ] = False,
) -> None:
    """Write a simulated site, with honest players and labelled cheats."""
    from fairplay.simulator.site import PRESETS, write_site

    if preset not in PRESETS:
        raise typer.BadParameter(
            f"{preset!r} is not one of {', '.join(PRESETS)}", param_hint="--preset"
        )
    options: dict[str, Any] = {
        "accounts": accounts,
        "days": days,
        "cheats": cheats,
        "sandbaggers": () if cheats == 0 else None,
        "families": tuple(family) if family else None,
        "wildness": wildness,
        "variant": variant,
        "cash": cash or None,
    }
    changes = {} if tables is None else PRESETS[preset].sizes_for(tables)
    changes |= {name: value for name, value in options.items() if value is not None}
    plan = replace(PRESETS[preset], seed=seed, results_only=results_only, **changes)
    for name in family or ():
        if objection := plan.objection_to(name):
            raise objection

    done = 0
    with progress_bar("Simulating") as show:

        def advance(more: int) -> None:
            nonlocal done
            done += more
            show(counted(done, "table"), done / plan.tables)

        site = write_site(plan, folder, advance, force=force)
    say(
        f"Simulated {counted(site.tables, 'table')}, with {counted(site.accounts, 'account')} "
        f"and {counted(site.cheats, 'cheating group')}."
    )
    say(f"Records: {site.tables_path}")
    say(f"Truth:   {site.truth_path}")
