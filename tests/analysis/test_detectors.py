"""A site's own detectors."""

from dataclasses import replace

import pandas as pd
import pytest

import fairplay
from fairplay.core.settings_loading import changed_settings
from fairplay.detect import Citation, Finding, Signal
from fairplay.detection.data.site import Exclusions, SiteArrays
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.scan.detection import run_trial
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.frames import read_site
from tests.detection.sites import farm, manuals_detector, walkovers
from tests.made_flags import AS_ADMIN, queue
from tests.support import import_records, minute, results_table

SOUND = {"accounts": ["ace", "pupil"], "summary": "odd", "signals": [Signal("because", 3.0)]}


class Given:
    name, version, kind = "given", 2, "boosting"

    def __init__(self, *findings, **attributes):
        self.findings = findings
        vars(self).update(attributes)

    def find(self, site):
        return self.findings


def scan_with(workspace, *detectors, **more):
    changes = {"detect.detectors": list(detectors)} | more
    return run_scan(replace(workspace, settings=changed_settings(workspace.settings, changes)))


@pytest.fixture
def site(sqlite_workspace):
    import_records(sqlite_workspace, [*walkovers(), *farm(each=7, throwaways=4)])
    run_scan(sqlite_workspace)
    with fairplay.open(sqlite_workspace.home) as opened:
        yield opened


@pytest.mark.slow
def test_the_manuals_detector_gives_a_lead_and_with_a_threshold_a_case(
    site, sqlite_workspace, tmp_path
):
    name = manuals_detector(tmp_path)
    scan_with(sqlite_workspace, name)
    [lead] = site.flags(leads=True).query("detector == 'walkovers'").to_dict("records")
    assert (lead["queued"], lead["beneficiary"], len(lead["tables"])) == (False, "ace", 12)
    assert lead["summary"] == "pupil finished behind at 12 of 12 tables."
    assert site.cases(account="ace").empty

    file = tmp_path / "walkovers.py"
    file.write_text(file.read_text() + "\n\nWalkovers.threshold = 2.5\n")
    scan_with(sqlite_workspace, name)
    assert site.cases(account="ace")["summary"].tolist() == [lead["summary"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("raise KeyError('oops')", "KeyError: 'oops'"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def (", "SyntaxError"),
    ],
)
def test_one_that_fails_does_so_alone(site, sqlite_workspace, tmp_path, body, error):
    file = tmp_path / "bad.py"
    file.write_text(f"class Bad:\n name, kind = 'bad', 'boosting'\n def find(self, site): {body}")
    names = f"{file}:Bad", "no.such.module:Rule", manuals_detector(tmp_path)
    report = scan_with(sqlite_workspace, *names)
    first, second = report.detector_errors.values()
    assert (error in first, "No module named" in second) == (True, True)
    assert site.flags()["beneficiary"].tolist() == ["boss"]
    assert "walkovers" in site.flags(leads=True)["detector"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"accounts": "ace"}, "must be a list of texts"),
        ({"accounts": ["nobody"]}, "has the account 'nobody'"),
        ({"beneficiary": "boss"}, "not among the accounts"),
        ({"tables": ["farm0"]}, "none of its accounts sat at a table 'farm0'"),
        ({"evidence": [Citation("walk0", 0)]}, "numbered from 1"),
        ({"signals": [Signal("x", float("nan"))]}, "must be finite"),
    ],
)
def test_one_wrong_finding_withholds_them_all(site, change, error):
    detector = Given(Finding(**SOUND), Finding(**SOUND | change))
    with pytest.warns(UserWarning, match=error):
        backtest = site.backtest(detectors=[detector])
    assert error in backtest.problems["given"]
    assert "given" not in backtest.flags["detector"].tolist()


@pytest.mark.slow
def test_a_backtest_shows_what_it_would_add_and_publishes_nothing(site):
    before = site.flags(leads=True)
    flags = site.backtest(detectors=[Given(Finding(**SOUND), threshold=3)]).flags
    assert flags.query("change == 'added'")["detector"].tolist() == ["given"]
    assert site.flags(leads=True).equals(before)


@pytest.mark.slow
def test_it_sees_only_the_tables_of_the_scans_window(site, sqlite_workspace):
    class Counting(Given):
        def find(self, site):
            seen.append((len(site.tables()), len(site.seats()), site.shared_tables("ace", "pupil")))
            return []

    seen = []
    import_records(
        sqlite_workspace, [results_table("new", ["ace", "pupil"], ended_at=minute(10**5))]
    )
    run_scan(sqlite_workspace)
    import_records(sqlite_workspace, [results_table("unscanned", ended_at=minute(10**5 + 1))])
    site.backtest({"detect.window_days": 5}, detectors=[Counting()])
    assert seen == [(1, 2, ["new"])]


@pytest.mark.slow
def test_decided_tables_do_not_count_against_the_same_suspects_again(sqlite_workspace, tmp_path):
    def beat_pupil(numbers, seats=("ace", "pupil")):
        import_records(workspace, [results_table(n, seats, ended_at=minute(n)) for n in numbers])
        assert not scan_with(workspace, name).detector_errors
        return {case.beneficiary: case for case in queue(workspace)}

    workspace, name = sqlite_workspace, manuals_detector(tmp_path)
    file = tmp_path / "walkovers.py"
    file.write_text(file.read_text() + "\n\nWalkovers.threshold = 2.5\n")
    import_records(workspace, walkovers())
    case = beat_pupil([100])["ace"]
    decide_case(workspace, case.id, DecisionRequest("dismiss", "a pupil"), **AS_ADMIN)
    assert beat_pupil([101]) == {}
    reopened = beat_pupil(range(102, 113))["ace"]
    assert reopened.summary["values"]["text"] == "pupil finished behind at 12 of 12 tables."


def test_decided_tables_are_hidden_from_every_frame_but_still_count_against_others(
    sqlite_workspace,
):
    class Everyone(Given):
        def find(self, site):
            frames = site.tables(), site.seats(), site.history()
            seen.append([set(frame["table_id"]) for frame in frames])
            for pair in "ab", "ac":
                yield Finding(**SOUND | {"accounts": list(pair)}, tables=site.shared_tables(*pair))
            yield Finding(**SOUND | {"accounts": ["b", "a"]}, tables=["old"])

    seen, workspace = [], sqlite_workspace
    import_records(workspace, [results_table("old", "abc"), results_table("new", "abc")])
    site = SiteArrays(
        *read_site(workspace.db), pd.Series(dtype=float), Exclusions([("ab", ["old"])])
    )
    detection = run_trial(workspace, site, detectors=[Everyone()])
    assert seen == [[{"old", "new"}] * 3, [{"new"}] * 3]
    found = [(flag.accounts, flag.tables) for flag in detection.flags if flag.detector]
    assert found == [(["a", "c"], ["new", "old"]), (["a", "b"], ["new"])]
