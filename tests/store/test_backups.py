import pytest

from tests.served import CALLED, command_in, serving, serving_in_process

LISTS = ("/ratings", "/cases", "/reports", "/actions", "/scans")


@pytest.fixture(scope="module")
def serve():
    """The backup is taken while another process has the database open."""
    return serving


def test_a_backup_of_a_running_service_restores_into_the_other_kind_of_database(
    service, cast, tmp_path, postgres_url
):
    played = cast.played(CALLED, cast.ann, cast.bo)
    played["seats"][0]["ip"] = "203.0.113.5"
    service.scan([*cast.farm(), played])
    originals, [case] = service.ratings(cast.game), service.cases(cast.boss)
    service.decide(case, "reset", primary=cast.boss, secondaries=cast.feeders)
    file = tmp_path / "fairplay.backup"
    service.command("backup", file)
    assert (list(tmp_path.iterdir()), file.stat().st_mode & 0o077) == ([file], 0)
    assert "overwrites nothing" in service.command("restore", file, status=1).stderr

    url = postgres_url if service.workspace.db.dialect.name == "sqlite" else None
    command = command_in(tmp_path / "new", url, "nightly.enabled = false")
    command("restore", file)
    with serving_in_process(command) as restored:
        restored.tokens = service.tokens
        for path in LISTS:
            assert restored.all(path) == service.all(path)
        table = f"/tables/{played['table_id']}"
        assert restored.get(table, "analyst") == service.get(table, "analyst")
        restored.reverse(case)
        assert restored.ratings(cast.game) == originals
        assert restored.scan([cast.table(cast.cy, cast.dee)]).new_cases == 0


@pytest.mark.slow
def test_a_backup_overwrites_nothing_and_only_a_backup_is_restored(fairplay, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "not a backup" in fairplay("restore", "notes", status=1).stderr
    assert "exists already" in fairplay("backup", "notes", status=1).stderr
    assert (tmp_path / "notes").read_text() == "mine"
