"""These tests cover reading that needs the store: several sheets, the nightly folder, and cash."""

from dataclasses import replace
from datetime import date

from fairplay.core.settings import NightlySettings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.views.tables import view_table
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.importing.nightly import import_what_is_new
from fairplay.store.frames import read_site
from tests.support import NOW, import_records, played_table


def test_identical_games_of_one_day_in_two_files_give_a_warning(workspace, tmp_path):
    def warnings(name, *rows):
        (tmp_path / name).write_text("\n".join(["date,winner,loser", *rows]))
        report = import_files(workspace, [tmp_path / name])
        return [each.reason for each in report.summary.warnings]

    game, timed = "2026-03-01,ann,bo", "2026-03-02 19:00,ann,bo"
    assert warnings("a.csv", game, timed) == warnings("a.csv", game, "2026-03-05,cy,bo") == []
    [warning] = warnings("b.csv", game, timed)
    assert "counted once: 1, such as sheet-20260301" in warning
    assert "a.csv" in warning


def test_the_nightly_folder_takes_its_options_from_the_settings(workspace, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "golf.csv").write_text("Who,p2,score1,score2,League\nann,bo,70,75,y\nann,cy,1,2,n\n")

    def night(**options):
        nightly = NightlySettings(folder=str(folder), **options)
        settings = workspace.settings.model_copy(update={"nightly": nightly})
        return import_what_is_new(replace(workspace, settings=settings), date(2026, 3, 2))

    assert "nightly.column: 'Who' is not NAME=TITLE" in night(column=["Who"]).failures[0]
    options = {"column": ["player1=Who"], "date": "2026-03-01", "lowest_wins": True, "game": "golf"}
    assert "--unrated League=n" in night(**options).failures[0]
    assert night(**options, unrated=["League=n"]).stored == 2
    tables, seats = read_site(workspace.db)[:2]
    assert (tables["game"].tolist(), tables["rated"].tolist()) == (["golf"] * 2, [True, False])
    assert seats["rank"].tolist()[:2] == [1, 2]


def test_a_cash_table_under_the_rule_book_is_stored_with_its_winnings(workspace):
    for _ in range(2):  # The second import must find the same table.
        assert not import_records(workspace, [played_table(cash=True)]).quarantined
    tables, seats = read_site(workspace.db)[:2]
    assert (tables["cash"].tolist(), tables["rated"].tolist()) == ([True], [True])
    assert (seats["net"].tolist(), seats["rank"].tolist()) == ([-6, 6], [2, 1])
    assert view_table(workspace, "t1", by=OPERATOR, now=NOW).logged_outcome().net == [-6, 6]
