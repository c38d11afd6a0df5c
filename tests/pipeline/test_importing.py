import gzip
import hashlib
import json

import pytest

from fairplay.pipeline.importing import importer
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.move_cache import load_batches
from fairplay.records.moves import MovesRecorder
from fairplay.records.options import ReadOptions
from fairplay.store.frames import read_site
from fairplay.store.quarantine import read_quarantine
from fairplay.store.tables import read_table
from tests.records.reading import replay_one, saved, workbook_of
from tests.support import (
    ROUND,
    broken_table,
    import_records,
    json_lines,
    played_table,
    results_table,
    write_records,
)


def counts(report):
    return report.stored, report.unchanged, report.replaced, report.quarantined


def set_aside(workspace):
    return [(record.line, record.table_id, record.move) for record in read_quarantine(workspace.db)]


def test_bad_records_are_quarantined_once_and_stop_nothing(workspace, tmp_path):
    records = ["junk\0", played_table("t1"), "", broken_table("t2"), results_table("t3")]
    assert counts(import_records(workspace, records)) == (2, 0, 0, 2)
    again = import_files(workspace, [write_records(tmp_path / "copy", ["", *records])])
    assert (counts(again), again.exit_status) == ((0, 2, 0, 2), 3)
    assert set_aside(workspace) == [(1, None, None), (4, "t2", 5)]
    first, second = read_quarantine(workspace.db, with_text=True)
    assert (first.file, first.text) == (str(tmp_path / "records.jsonl"), "junk\\x00")
    assert json.loads(second.text) == broken_table("t2")


def test_a_quarantined_record_reserves_no_id(workspace):
    assert counts(import_records(workspace, [broken_table(), played_table()])) == (1, 0, 0, 1)


def test_a_stored_table_reads_back_as_it_was(workspace):
    longest = "".join(
        chr(0x20000 + int(hashlib.md5(b"%d" % n).hexdigest()[:3], 16)) for n in range(512)
    )
    odd = {"account": longest, "name": "tab\t\\N\n'\""}
    record = played_table(longest, [odd, "\\N"], started_at="1872-11-30", rated=False)
    import_records(workspace, [record])
    assert read_table(workspace.db, longest) == replay_one(record).record
    assert read_table(workspace.db, "absent") is None


def test_the_same_record_in_other_words_changes_nothing(workspace):
    plain = played_table("7", [{"account": "é", "ip": "198.51.100.7"}, "bo"])
    seat = {"account": "e\u0301", "ip": "::ffff:c633:6407", "rank": 2, "name": None}
    wordy = played_table(7, [seat, {"account": "bo", "ip": "?"}], game="seotda", rated=True, x=1)
    wordy["ended_at"] = "2026-03-01T09:00:00+09:00"
    assert counts(import_records(workspace, [plain, wordy])) == (1, 1, 0, 0)
    assert counts(import_records(workspace, [wordy])) == (0, 1, 0, 0)


def test_results_are_the_same_whatever_the_order_of_their_seats(workspace):
    record = results_table("t1", [{"account": "ann", "ip": "198.51.100.7"}, "bo"])
    import_records(workspace, [record])
    assert import_records(workspace, [record | {"seats": record["seats"][::-1]}]).unchanged == 1


@pytest.mark.slow
@pytest.mark.parametrize("chunk", [1, 1000])
def test_other_content_under_a_stored_id_is_a_conflict(workspace, monkeypatch, chunk):
    monkeypatch.setattr(importer, "CHUNK_RECORDS", chunk)

    def with_seat(**fields):
        return played_table("t1", [{"account": "ann", "ip": "2001:db8::1"} | fields, "bo"])

    others = [
        *(with_seat(ip="2001:db8::2"), with_seat(ip=None), with_seat(device="d")),
        *(with_seat(name="Ann"), with_seat() | {"rounds": [[*ROUND[:4], "0 die"]]}),
        results_table("t1", game="go"),
    ]
    assert counts(import_records(workspace, [with_seat(), *others, *others])) == (1, 0, 0, 12)
    reasons = [record.reason for record in read_quarantine(workspace.db)]
    assert len(reasons) == 6
    assert all(reason.startswith("conflict") for reason in reasons)


def test_replace_takes_only_a_valid_record_and_releases_it_from_quarantine(workspace):
    new = results_table("t1", ["cy", "dee", "eve"])
    import_records(workspace, [played_table("t1"), new])
    report = import_records(workspace, [new, new, broken_table("t1")], replace=True)
    assert counts(report) == (0, 1, 1, 1)
    assert read_site(workspace.db)[1]["account"].tolist() == ["cy", "dee", "eve"]
    assert set_aside(workspace) == [(3, "t1", 5)]


def test_the_fallback_keeps_ranked_tables_whose_moves_do_not_replay(workspace):
    unranked = played_table("unranked", rounds=[[]])
    disagreeing = played_table("disagreeing", [{"account": a, "rank": 1} for a in "ab"])
    records = [broken_table("kept"), unranked, disagreeing]
    assert import_records(workspace, records).quarantined == 3
    report = import_records(workspace, records, results_fallback=True)
    assert (counts(report), report.fallbacks) == ((1, 0, 0, 2), 1)
    tables, seats = read_site(workspace.db)
    assert (tables["batch"].isna().all(), tables["ante"][0]) == (True, 0)
    assert seats["rank"].tolist() == [2, 1]
    assert set_aside(workspace) == [(2, "unranked", 1), (3, "disagreeing", None)]
    assert counts(import_records(workspace, records[:1])) == (0, 1, 0, 0)


@pytest.mark.slow
def test_a_cut_file_says_what_was_stored_and_the_whole_completes_it(workspace, tmp_path):
    data = gzip.compress(json_lines(map(results_table, range(2500))).encode())
    path = tmp_path / "tables"
    path.write_bytes(data[: len(data) // 2])
    cut = import_files(workspace, [path])
    assert (cut.exit_status, cut.quarantined) == (1, 0)
    assert 0 < cut.stored == len(read_site(workspace.db)[0])
    assert f"{cut.stored} tables were stored" in cut.failures[0]
    path.write_bytes(data)
    assert counts(import_files(workspace, [path])) == (2500 - cut.stored, cut.stored, 0, 0)


def test_an_unreadable_file_does_not_stop_the_others(sqlite_workspace, tmp_path):
    good = write_records(tmp_path / "good", [results_table(), "junk"])
    report = import_files(sqlite_workspace, [tmp_path / "absent", good])
    assert (report.exit_status, counts(report)) == (1, (1, 0, 0, 1))
    assert "absent: cannot be read: No such file" in report.failures[0]


def test_a_folder_gives_its_records_and_passes_over_the_rest(sqlite_workspace, tmp_path):
    club = tmp_path / "club"
    for folder in ("2026", ".git", "empty"):
        (club / folder).mkdir(parents=True)
    write_records(club / "2026" / "a", [results_table("t1")])
    for name in (".git/b", ".hidden", "~$march.xlsx", "Thumbs.db"):
        write_records(club / name, [results_table(name)])
    (club / "notes.txt").write_text("Bring snacks.")
    games = [["date", "winner", "loser"], ["2026-03-01", "ann", "bo"], ["soon", "ann", "bo"]]
    (club / "march.xlsx").write_bytes(saved(workbook_of(Rules=[["Be kind"]], March=games)))
    report = import_files(sqlite_workspace, [club])
    assert (counts(report), report.failures) == ((2, 0, 0, 1), [])
    skipped = [each.reason.partition(": skipped")[0] for each in report.summary.warnings]
    assert skipped == [f"{club}/march.xlsx[Rules]", f"{club}/notes.txt"]
    [bad] = read_quarantine(sqlite_workspace.db)
    assert (bad.file, bad.line) == (f"{club}/march.xlsx[March]", 3)
    assert "holds no file" in import_files(sqlite_workspace, [club / "empty"]).failures[0]


def import_club(workspace, rows, **options):
    path = workspace.home.parent / "club.csv"
    path.write_text("\n".join(["date,player1,score1,player2,score2", *rows]))
    return counts(import_files(workspace, [path], **options))


def test_a_sheet_without_ids_adds_no_copy_when_it_grows_or_is_sorted(workspace):
    rows = [f"2026-03-01,{name},2,bo,1" for name in ("zoe", "ann", "zoe", "max")] + ["?,a,1,b,2"]
    assert import_club(workspace, rows) == (4, 0, 0, 1)
    assert import_club(workspace, sorted(rows)) == (0, 4, 0, 1)
    assert import_club(workspace, [*rows, "1 Mar 2026,bo,1.0,zoe,2"]) == (1, 4, 0, 1)
    seats = read_site(workspace.db)[1]
    assert seats[seats["rank"] == 1]["account"].tolist() == ["zoe", "ann", "zoe", "max", "zoe"]
    assert len(set_aside(workspace)) == 1


@pytest.mark.slow
def test_a_forgotten_lowest_wins_is_mended_by_replacing(sqlite_workspace):
    rows, golf = ["2026-03-01,ann,70,bo,80"], ReadOptions(lowest_wins=True)
    import_club(sqlite_workspace, rows)
    assert import_club(sqlite_workspace, rows, reading=golf, replace=True) == (0, 0, 1, 0)
    assert read_site(sqlite_workspace.db)[1]["rank"].tolist() == [1, 2]


RANKED = {"account": "ann", "rank": 2}, {"account": "bo", "rank": 1}


def test_a_stored_record_is_not_replayed_again(workspace, monkeypatch):
    import_records(workspace, [played_table("t1", RANKED)])
    replays, replay = [], MovesRecorder.replay
    monkeypatch.setattr(MovesRecorder, "replay", lambda *args: replays.append(1) or replay(*args))
    odd = played_table("t1", RANKED, rounds=[["\ud800"]])
    records = [played_table("t1", RANKED), odd, played_table("t2", RANKED)]
    assert (counts(import_records(workspace, records)), len(replays)) == ((1, 1, 0, 1), 2)


def test_a_copy_that_replaces_its_replacement_still_has_its_moves(sqlite_workspace):
    record = played_table("t1", RANKED)
    import_records(sqlite_workspace, [record])
    import_records(sqlite_workspace, [results_table(), record, played_table("t2")], replace=True)
    [moves] = load_batches(sqlite_workspace, read_site(sqlite_workspace.db)[0])
    assert (moves.table_ids, set(moves.decisions["table"])) == (("t1", "t2"), {0, 1})


def test_warnings_are_counted_and_progress_reaches_the_end(sqlite_workspace, tmp_path):
    records = [results_table(n, [{"account": "ann", "ip": "?"}, "bo"]) for n in range(30)]
    paths = [write_records(tmp_path / "empty", []), write_records(tmp_path / "full", records)]
    seen = []
    report = import_files(sqlite_workspace, paths, progress=lambda *now: seen.append(now))
    warned = [(each.cause, each.count, each.line) for each in report.summary.warnings]
    assert (report.exit_status, warned) == (0, [("unread_ip", 30, 1), ("source", 1, None)])
    assert seen[-1] == (30, 1.0)


def test_look_alike_names_get_one_warning_across_imports(workspace):
    import_records(workspace, [results_table("t1", ["ann", "Cy & Di"], game="Catan")])
    later = [
        results_table("t2", ["Ann", "Di & Cy"], game="catan"),
        results_table("t3", ["bo", "bo "]),
    ]
    warnings = import_records(workspace, later).summary.warnings
    assert [(each.line, each.reason.partition(" differ")[0]) for each in warnings] == [
        (1, "'ann' and 'Ann'"),
        (1, "'Cy & Di' and 'Di & Cy'"),
        (2, "'bo' and 'bo '"),
        (1, "'Catan' and 'catan'"),
    ]
    assert import_records(workspace, [results_table("t4", ["Ann", "bo"])]).summary.warnings == []
