import shutil
from dataclasses import replace

import pandas as pd

import fairplay
from fairplay.analysis.backtest import compare
from fairplay.core.messages.catalog import message
from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.detection.flags import Flag, Harm
from fairplay.moderation.cases.decided import Decision, Terms
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.workspace import open_workspace
from tests.support import NOW


def flag(accounts, kind="kingmaking"):
    """Each letter is an account."""
    roles, summary = dict.fromkeys(accounts, "partner"), message("innocent.few_tables", tables=1)
    return Flag(kind, "dumping", roles, True, True, [], summary, [], [], [], [], Harm(), [], [])


def verdict(accounts, action, kind="kingmaking"):
    return Decision(
        1,
        1,
        NOW,
        "mo",
        "",
        Terms(action, list(accounts), [kind], {}, None, [], [], [], [], {}, 1, {}, "", None),
    )


def test_flags_are_matched_by_whom_they_accuse_and_of_what():
    current = [flag("ab"), flag("cd"), flag("ef")]
    trial = [flag("ba", "boosting"), flag("cdx"), flag("ab", "multi_account"), flag("ag")]
    trial += [replace(flag(accounts), queued=False) for accounts in ("ef", "yz")]
    verdicts = [verdict("ab", "warn"), verdict("ef", "dismiss"), verdict("ag", "warn", "other")]

    found = compare(current, trial, verdicts)

    flags = found.flags.assign(accounts=found.flags["accounts"].map("".join)).fillna(
        {"verdict": ""}
    )
    assert flags[["accounts", "change", "queued", "verdict"]].to_numpy().tolist() == [
        ["ba", "kept", True, "sanctioned"],
        ["cdx", "regrouped", True, ""],
        ["ab", "added", True, ""],
        ["ag", "added", True, "sanctioned"],
        ["ef", "dropped", False, "dismissed"],
        ["yz", "lead", False, ""],
    ]
    assert found.agreement.to_dict("index") == {
        "sanctioned": {"cases": 2, "current": 1, "trial": 2},
        "dismissed": {"cases": 1, "current": 1, "trial": 0},
    }
    assert "1 kept, 2 added, 1 dropped, 1 regrouped" in repr(found)


def test_sandbagging_matches_only_what_is_about_its_one_account():
    current = [flag("ab"), flag("s", "sandbagging")]
    trial = [flag(name, "sandbagging") for name in "asz"] + [flag("sx")]
    verdicts = [verdict("ab", "warn", "other"), verdict("s", "dismiss", "sandbagging")]

    found = compare(current, trial, verdicts).flags.fillna({"verdict": ""})

    accused = found["accounts"].map("".join)
    assert list(zip(accused, found["change"], found["verdict"], strict=True)) == [
        ("a", "added", ""),
        ("s", "kept", "dismissed"),
        ("z", "added", ""),
        ("sx", "added", ""),
        ("ab", "dropped", "sanctioned"),
    ]


def test_a_stricter_setting_drops_flags_and_leaves_the_database_as_it_was(demo):
    stored = (demo.home / "fairplay.db").read_bytes()
    strict = demo.backtest({"detect.false_flag_share": 1e-9})
    assert "dropped" in set(strict.flags["change"])
    sanctioned = strict.agreement.loc["sanctioned"]
    assert sanctioned["trial"] < sanctioned["current"]
    assert (demo.home / "fairplay.db").read_bytes() == stored


def test_decided_cases_stay_in_a_backtest_after_a_scan_has_settled_them(demo, tmp_path):
    before = demo.backtest()
    assert set(before.flags["change"]) <= {"kept", "lead"}
    home = shutil.copytree(demo.home, tmp_path / "copy")
    with open_workspace(Environment(home, None, Settings(scan=ScanSettings(workers=1)))) as copy:
        run_scan(copy)
    with fairplay.open(home) as site:
        after = site.backtest()
        assert len(site.flags()) < after.flags["queued"].sum()
    assert after.agreement.loc["sanctioned", "trial"] > 0
    pd.testing.assert_frame_equal(after.flags, before.flags)
