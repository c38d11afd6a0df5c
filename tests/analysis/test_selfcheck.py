import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from fairplay import open as open_site
from fairplay.analysis.selfcheck import running
from fairplay.analysis.selfcheck.alterations import FAMILIES, SUPERUSER
from fairplay.analysis.selfcheck.misses import PLANTED
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.pipeline.scan.stages import run_scan
from fairplay.simulator.site import PRESETS, write_site
from fairplay.store.cache.files import read_value, sweep, write_value
from tests.detection.sites import farm, flags_of, read_records
from tests.support import import_records


def contents(home):
    with closing(sqlite3.connect(home / "fairplay.db")) as db:
        return list(db.iterdump())


def test_the_command_estimates_on_the_demo_and_changes_nothing(fairplay, demo, tmp_path):
    shutil.copytree(demo.home, fairplay.home)
    before = contents(fairplay.home)
    done = fairplay("selfcheck", "--chart", "caught.png", "--format", "json")
    assert contents(fairplay.home) == before
    assert (tmp_path / "caught.png").read_bytes().startswith(b"\x89PNG")
    assert done.stderr.count("cannot show") == 2
    assert "No sign of trouble." in done.stderr

    rows = json.loads(done.stdout)
    false_flags = [row for row in rows if row["part"] == "false_flags"]
    assert [(row["of"] > 100, row["count"] <= 1) for row in false_flags] == [(True, True)] * 2

    def caught(band, *, alone=False):
        chosen = [row for row in rows if row["by"] == "bent" and row["group"] == band]
        chosen = [row for row in chosen if (row["family"] == SUPERUSER) == alone]
        assert all(row["low"] <= row["share"] <= row["high"] for row in chosen)
        return sum(row["count"] for row in chosen) / sum(row["of"] for row in chosen)

    assert caught("1-4") < 0.02
    assert caught("40+") > 0.8
    assert caught("1-4", alone=True) == 0
    # A superuser needs about 80 bent decisions, so this band holds both caught and missed ones.
    assert 0.3 < caught("40+", alone=True) < caught("40+")
    assert {row["family"] for row in rows if row["by"] == "bent"} == {*FAMILIES, SUPERUSER}
    upheld = [row for row in rows if row["by"] == "kind"]
    assert [row["share"] for row in upheld] == [1.0] * len(upheld) != []


def forgetting_the_cards(model):
    first = np.random.default_rng(0).permutation(model.weights[0])
    return replace(model, weights=[first, *model.weights[1:]])


def expecting_few_deaths(model):
    last = model.biases[-1] - 3 * np.eye(len(model.biases[-1]))[0]
    return replace(model, biases=[*model.biases[:-1], last])


def changing_nothing(model):
    return model


@pytest.fixture(scope="module")
def small_home(tmp_path_factory):
    """A scanned site that has enough play for a model, and few pairs to test."""
    folder = tmp_path_factory.mktemp("selfcheck")
    site = write_site(replace(PRESETS["club"], tables=200, accounts=70, cheats=0), folder)
    flags_of(folder, read_records(site.tables_path))
    return folder / "home"


@pytest.mark.slow
@pytest.mark.parametrize("spoil", [forgetting_the_cards, expecting_few_deaths, changing_nothing])
def test_only_a_spoiled_model_is_reported(small_home, tmp_path, monkeypatch, spoil):
    shutil.copytree(small_home, tmp_path / "spoiled")
    [folder] = (tmp_path / "spoiled" / "cache" / "models").iterdir()
    write_value(folder / "model", spoil(read_value(folder / "model", ChoiceNetwork)))
    sweep(folder, sparing={"model"})
    nothing = running.pd.DataFrame(columns=[*PLANTED]).astype(PLANTED)
    monkeypatch.setattr(running, "plant_cheating", lambda trials: nothing)  # It takes longest.
    with open_site(tmp_path / "spoiled") as site:
        check = site.selfcheck()
    is_spoiled = spoil is not changing_nothing
    assert check.model_skill is not None
    assert any("model" in problem for problem in check.problems) == is_spoiled
    assert repr(check).startswith("Trouble:") == is_spoiled


def test_without_moves_it_says_that_it_cannot_tell(fairplay, sqlite_workspace):
    import_records(sqlite_workspace, farm())
    run_scan(sqlite_workspace)
    said = fairplay("selfcheck").stdout
    assert ("too little play" in said, "No sign of trouble" in said) == (True, False)


def test_a_mistyped_home_is_refused(fairplay):
    assert "no" in fairplay("selfcheck", status=1).stderr
    assert not fairplay.home.exists()
