"""Marking flags against a truth, for one scan and over nights."""

import json
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from fairplay.cli.commands.evaluate import evaluate
from fairplay.pipeline.scan import evaluation
from fairplay.simulator.scoring import judge, judge_nights
from tests.support import json_lines, minute, results_table


def group(*accounts):
    known = {"family": "ring", "beneficiary": None, "tables": [], "moves": [], "proof": 50}
    return {"accounts": list(accounts), **known}


TRUTH = {
    "cheats": [group("a", "b", "c"), group("d", "e")],
    "loners": [group("loner"), group("unnoticed")],
    "people": [],
}


def flag(*accounts, queued=True):
    kind = "sandbagging" if len(accounts) == 1 else "kingmaking"
    return {"kind": kind, "accounts": accounts, "queued": queued, "score": 1, "evidence": []}


def test_sandbag_recall_counts_loners_with_a_queued_flag_of_their_own():
    marks = judge([flag("loner"), flag("unnoticed", queued=False)], TRUTH)
    assert marks.share("sandbag_recall") == 0.5
    assert (marks.caught, marks.of["precision"]) == (0, 0)


def test_superusers_and_bots_are_scored_by_flags_of_their_own_kinds():
    seer = group("seer") | {"family": "superuser", "scheme": "careful-superuser"}
    bot = group("bot") | {"family": "bot", "scheme": "tireless-bot"}
    truth = TRUTH | {"loners": [seer, bot, group("loner")]}
    flags = [flag(account) | {"kind": "superuser"} for account in ("seer", "loner", "a")]
    flags += [flag(account, queued=False) | {"kind": "automation"} for account in ("bot", "busy")]
    marks = judge(flags, truth)
    assert marks.share("superuser_recall") == marks.share("family:careful-superuser") == 1
    assert (marks.share("bot_recall"), marks.share("bot_precision")) == (1, 0.5)
    assert (marks.right["sandbag_recall"], marks.of["sandbag_recall"], marks.innocent) == (0, 1, 1)


def test_a_lead_counts_only_toward_recall_with_leads():
    marks = judge([flag("a", "b", queued=False)], TRUTH)
    assert (marks.share("recall"), marks.share("recall_with_leads")) == (0, 0.5)


def test_a_truth_without_loners_has_no_sandbag_recall():
    assert judge([], {"cheats": [], "people": []}).share("sandbag_recall") is None


@pytest.mark.parametrize(
    ("accounts", "innocent", "true"),
    [
        (("a", "b"), 0, 1),
        (("a",), 0, 1),
        (("honest",), 1, 0),
        (("a", "b", "honest"), 1, 0),
        (("a", "d"), 0, 0),
        (("loner", "honest"), 2, 0),
    ],
    ids=str,
)
def test_what_makes_an_account_innocent_and_a_flag_true(accounts, innocent, true):
    marks = judge([flag(*accounts)], TRUTH)
    assert (marks.innocent, marks.share("flag_precision")) == (innocent, true)


def test_over_nights_a_flag_counts_once_though_it_returns_or_grows():
    flags = [flag("a", "b"), flag("a", "b"), flag("a", "b", "c"), flag("x", "y"), flag("x", "y")]
    marks = judge_nights([*flags, flag("y", "z", queued=False)], TRUTH)
    assert (marks.right["ever_flag_precision"], marks.of["ever_flag_precision"]) == (1, 2)
    assert marks.wrong("ever_precision") == 2


def test_a_true_flag_that_takes_in_an_innocent_is_also_a_false_one():
    marks = judge_nights([flag("a", "b"), flag("a", "b", "x")], TRUTH)
    assert marks.share("ever_flag_precision") == 0.5


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """Evaluate six tables with a detector that wrongs two accounts, but only after four."""
    records = [results_table(f"t{i}", (f"p{i}", "a"), ended_at=minute(i)) for i in range(6)]
    monkeypatch.setenv("FAIRPLAY_HOME", str(tmp_path / "home"))
    (tmp_path / "tables.jsonl.gz").write_text(json_lines(reversed(records)))
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH))
    seen = []

    def detect(workspace, site, *_):
        seen.append(sorted(site.accounts)[1:])
        found = flag("p0", "p1") if len(site.table_ids) == 4 else flag("a", "b")
        return SimpleNamespace(flags=[SimpleNamespace(in_words=lambda: found)])

    def run(*options):
        app = typer.Typer()
        app.command()(evaluate)
        arguments = [str(tmp_path), "--no-blind", "--format", "json", *options]
        return CliRunner().invoke(app, arguments), seen

    monkeypatch.setattr(evaluation, "run_trial", detect)
    return run


@pytest.mark.slow
def test_nights_see_only_their_past_and_remember_a_flag_that_went_away(replay):
    result, seen = replay("--nights", "3")
    assert seen == [[f"p{i}" for i in range(end)] for end in (2, 4, 6)]
    shares = {row["measure"]: row["share"] for row in json.loads(result.stdout)}
    assert shares["precision"] == shares["flag_precision"] == 1
    assert shares["ever_precision"] == shares["ever_flag_precision"] == 0.5
    assert "over 3 nights: 2. False flags: 1 of 2 ever raised (50.0%)" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status", "scans"),
    [((), 0, 1), (("--nights", "50"), 0, 6), (("--nights", "0"), 2, 0)],
)
def test_only_nights_with_new_tables_are_scanned(replay, options, status, scans):
    result, seen = replay(*options)
    assert (result.exit_code, len(seen)) == (status, scans)
