import json

import pytest
import typer
from typer.testing import CliRunner

from fairplay.cli.commands.simulate import simulate
from fairplay.simulator.site import PRESETS


def run(*arguments):
    app = typer.Typer()
    app.command()(simulate)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.slow
def test_options_reach_the_plan(tmp_path):
    options = "--preset club --tables 300 --seed 4 --family soft --days 9 --results-only"
    result = run(tmp_path, *options.split())
    assert result.exit_code == 0
    assert "Simulated 300 tables" in result.stdout
    truth = json.loads((tmp_path / "truth.json").read_bytes())
    assert [group["family"] for group in truth["cheats"]] == ["soft"]
    expected = {"seed": 4, "accounts": 25, "days": 9, "results_only": True}
    assert expected.items() <= truth["simulated"]["plan"].items()


@pytest.mark.slow
def test_a_clean_preset_stays_clean_at_another_size(tmp_path):
    assert "and 0 cheating groups" in run(tmp_path, "--preset", "clean", "--tables", 700).stdout


def test_an_unknown_preset_is_wrong_usage(tmp_path):
    result = run(tmp_path, "--preset", "huge")
    assert result.exit_code == 2
    assert "huge" in result.output


@pytest.mark.slow
def test_the_help_names_every_preset():
    assert all(preset in run("--help").stdout for preset in PRESETS)
