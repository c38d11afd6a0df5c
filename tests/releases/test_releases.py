"""Every release's database opens whole, and can still be worked in."""

import gzip
import json

import pytest

from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.backups import restore_backup
from tests.detection.sites import opened
from tests.releases.freeze import FOLDER, KEPT_RECORDS, NOW, shown
from tests.support import import_records


@pytest.fixture(params=["0.1.0"])
def release(request, tmp_path):
    """The database's file, and what it showed when it was made."""
    path = tmp_path / "home" / "fairplay.db"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.decompress((FOLDER / f"{request.param}.db.gz").read_bytes()))
    return path, json.loads((FOLDER / f"{request.param}.json").read_bytes())


def test_it_opens_in_place_and_goes_on(release, tmp_path):
    _, then = release
    with opened(tmp_path) as workspace:
        assert shown(workspace) == then
        assert import_records(workspace, KEPT_RECORDS).unchanged == len(KEPT_RECORDS)
        run_scan(workspace)
        now = shown(workspace)
        assert now["ratings"] == pytest.approx(then["ratings"])
        assert (now["ratings"]["seotda boss"], "seotda alt0" in now["ratings"]) == (1500, False)

        (reset,) = (key for key, case in then["cases"].items() if case["decision"] == "reset")
        assert now["cases"][reset] == then["cases"][reset]
        reverse_decision(
            workspace,
            int(reset),
            "They are cousins.",
            by=Actor("other", Role.ADMIN),
            now=NOW,
        )
        ratings = shown(workspace)["ratings"]
        assert ratings["seotda boss"] > 1500 > ratings["seotda alt0"]


def test_it_restores_into_either_kind_of_database(release, workspace, tmp_path):
    path, then = release
    restore_backup(workspace.db, path, tmp_path, trust_backup=True)
    assert shown(workspace) == then
