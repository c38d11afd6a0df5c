"""``fairplay evaluate`` measures detection against the truth of simulated sites."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay.cli.output import Format, FormatOption, Row, note, print_rows, progress_bar

if TYPE_CHECKING:
    from fairplay.simulator.scoring import ScoreSheet

_MEASURES = (
    *("recall", "precision", "beneficiary", "evidence", "one_case", "ring_named"),
    *("link_recall", "link_precision", "sandbag_recall", "flag_precision"),
    *("recall_with_leads", "superuser_recall", "bot_recall", "bot_precision"),
)
_OVER_NIGHTS = ("ever_precision", "ever_flag_precision")


def evaluate(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Sites from `fairplay simulate`, if not new ones."
        ),
    ] = None,
    preset: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Simulate this: demo, club, site, wild, clean, unseen, two-card, cash, town,"
            " town-clean, town-club, schemes, schemes-logged, schemes-cash or unseen-2.",
        ),
    ] = "demo",
    seed: Annotated[int, typer.Option(min=0, help="The first site's seed.")] = 1,
    sites: Annotated[int, typer.Option(min=1, help="How many to simulate and add up.")] = 1,
    blind: Annotated[
        bool, typer.Option(help="Also scan with each scheme's own tests switched off.")
    ] = True,
    format: FormatOption = Format.TABLE,
    nights: Annotated[
        int, typer.Option(min=1, help="Scan each site this many times, as its history grows.")
    ] = 1,
) -> None:
    """Measure detection on simulated sites, under your settings.

    Each site is scanned in a scratch home, so your data is never touched.
    """
    from tempfile import TemporaryDirectory

    from fairplay.core.settings_loading import load_environment
    from fairplay.pipeline.scan.evaluation import evaluate_site
    from fairplay.simulator.scoring import ScoreSheet
    from fairplay.simulator.site import PRESETS, write_site

    if preset not in PRESETS:
        raise typer.BadParameter(
            f"{preset!r} is not one of {', '.join(PRESETS)}", param_hint="--preset"
        )
    settings, marks = load_environment().settings, ScoreSheet()
    with progress_bar("Evaluating") as show:
        for folder in folders or ():
            marks.add(evaluate_site(folder, settings, show, blind=blind, nights=nights))
        for number in range(0 if folders else sites):
            with TemporaryDirectory(prefix="fairplay-site-") as scratch:
                show(f"simulating site {number + 1} of {sites}", None)
                write_site(replace(PRESETS[preset], seed=seed + number), Path(scratch))
                marks.add(evaluate_site(Path(scratch), settings, show, blind=blind, nights=nights))
    rows = _rows(marks, _MEASURES + _OVER_NIGHTS if nights > 1 else _MEASURES)
    print_rows(rows, ("measure", "family", "right", "of", "share", "blind"), format, decimals=3)
    note(
        f"These are figures for simulated play. Innocent accounts accused: {marks.innocent}."
        + " `blind` is the recall with the family's own tests switched off." * blind
    )
    if nights > 1:
        false, raised = marks.wrong("ever_flag_precision"), marks.of["ever_flag_precision"]
        note(
            f"Innocent accounts accused over {nights} nights: {marks.wrong('ever_precision')}."
            f" False flags: {false} of {raised} ever raised ({false / max(1, raised):.1%})."
        )


def _rows(marks: "ScoreSheet", measures: Sequence[str]) -> Iterator[Row]:
    def row(measure: str, family: str | None, key: str) -> Row:
        counts = {"right": marks.right[key], "of": marks.of[key], "share": marks.share(key)}
        return {
            "measure": measure,
            "family": family,
            **counts,
            "blind": marks.share(f"blind:{family}"),
        }

    yield from (row(measure, None, measure) for measure in measures)
    for key in sorted(key for key in marks.of if key.startswith("family:")):
        yield row("recall", key.removeprefix("family:"), key)
