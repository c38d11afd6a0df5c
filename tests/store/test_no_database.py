"""A mistyped home, or an empty database, under commands that have nothing to store."""

import psycopg
import pytest

from fairplay.core.settings import Environment, Settings
from fairplay.store.database import NoDatabaseError
from fairplay.store.workspace import open_workspace


@pytest.mark.parametrize("command", ["backup copy.db", "erase --account ann", "token revoke ann"])
def test_a_command_that_needs_a_database_makes_none(fairplay, tmp_path, command):
    assert "home/fairplay.db holds no Fairplay" in fairplay(*command.split(), status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_listing_is_empty_and_says_where_it_looked(fairplay, tmp_path):
    listed = fairplay("cases", "--format", "json")
    assert listed.stdout.strip() == "[]" and "home/fairplay.db holds no Fairplay" in listed.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_empty_database_stays_empty_and_a_full_one_needs_no_home_yet(tmp_path, postgres_url):
    def opened(home, create):
        return open_workspace(Environment(tmp_path / home, postgres_url, Settings()), create=create)

    with pytest.raises(NoDatabaseError), opened("first", create=False):
        pass
    with psycopg.connect(postgres_url) as admin:
        assert admin.execute("SELECT * FROM pg_stat_user_tables").fetchall() == []
    assert list(tmp_path.iterdir()) == []
    with opened("first", create=True), opened("second", create=False) as second:
        assert second.home.stat().st_mode & 0o777 == 0o700
