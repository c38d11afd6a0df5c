"""Files with personal data are private, and users' text never steers a terminal."""

import os

import pytest

from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.tokens import create_token, holder_of
from fairplay.moderation.access.users import add_user
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.refusals import UnknownActorError
from tests.support import NOW, import_records, played_table, results_table, write_records

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e"


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def readable_by_others(folder):
    return [path.name for path in folder.rglob("*") if path.stat().st_mode & 0o077]


@pytest.mark.slow
@pytest.mark.parametrize("url", ["", "sqlite:///home/elsewhere.db"])
def test_everything_in_a_home_that_existed_is_private(fairplay, tmp_path, url):
    fairplay.home.mkdir()
    fairplay.env["FAIRPLAY_DATABASE_URL"] = url
    fairplay("scan", write_records(tmp_path / "records.jsonl", [results_table()]))
    fairplay("backup", fairplay.home / "backup.db")
    assert (fairplay.home / "cache" / "ledgers").is_dir()
    assert readable_by_others(fairplay.home) == []


def test_the_files_of_an_earlier_release_become_private(fairplay, sqlite_workspace):
    (fairplay.home / "cache").mkdir()
    files = list(fairplay.home.glob("fairplay.db*"))
    assert (len(files), readable_by_others(fairplay.home)) == (3, ["cache"])
    for path in files:
        path.chmod(0o644)
    fairplay("token", "list")
    assert readable_by_others(fairplay.home) == []


@pytest.mark.slow
def test_an_export_is_private_also_when_it_overwrites_or_is_redirected(fairplay, sqlite_workspace):
    import_records(sqlite_workspace, [results_table()])
    open_case_by_hand(sqlite_workspace, ["ann"], "rude", by=OPERATOR, now=NOW)
    (fairplay.home / "old.html").write_text("an earlier export")
    for name in ("new.html", "old.html"):
        fairplay("export", 1, "-o", fairplay.home / name)
    with (fairplay.home / "redirected.html").open("w") as file:
        fairplay.start("export", 1, stdout=file).communicate()
    assert all("ann" in path.read_text() for path in fairplay.home.glob("*.html"))
    assert readable_by_others(fairplay.home) == []


@pytest.mark.slow
def test_no_command_prints_a_terminal_escape(fairplay, sqlite_workspace, tmp_path):
    ann, bo, table = (f"{name}{ESCAPES}" for name in ("ann", "bo", "t"))
    seats = [{"account": each, "name": each, "ip": "203.0.113.5"} for each in (ann, bo)]
    rules = {"chips": 50, "ante": 1, "rounds": 1, ESCAPES: 1}
    records = [
        played_table(table, seats),
        *(results_table(f"{table}{n}", [ann, f"{bo}{n % 3}"], game=table) for n in range(30)),
        played_table(f"{table}bad", seats, rounds=[[ESCAPES]], rules=rules),
    ]
    file = write_records(tmp_path / f"{table}.jsonl", records)
    runs = [fairplay(name, file, status=3) for name in ("replay", "import", "scan")]
    doubtful = write_records(tmp_path / "doubtful.jsonl", [*records, records[0] | {ESCAPES: 1}])
    runs.append(fairplay("replay", doubtful, status=1))
    open_case_by_hand(sqlite_workspace, [ann], ESCAPES, always_join=True, by=OPERATOR, now=NOW)
    runs += [
        fairplay("export", 1),
        fairplay("export", 1, "--audience", "player", status=1),
        fairplay("export", 1, "--audience", "player", "--account", ann),
        fairplay("explain", ann),
        fairplay("replay", "--table", table),
        fairplay("backup", f"{table}.db"),
    ]
    fairplay("staff", "link", "kim", bo)
    for listing in (
        "flags",
        "cases",
        "ratings",
        f"history {ann}",
        "quarantine --text",
        "staff list",
    ):
        runs += [fairplay(*listing.split(" "), "--format", f) for f in ("table", "csv", "json")]
    for run in runs:
        printed = run.stdout + run.stderr
        assert "title" in printed, run.args
        assert not set(printed) & set("\x1b\x07\x9b\u202e"), run.args


def test_removing_a_user_revokes_the_tokens_of_that_name(fairplay, sqlite_workspace):
    db, acting = sqlite_workspace.db, {"by": OPERATOR, "now": NOW}
    add_user(db, "kim", Role.ADMIN, "correct horse battery", **acting)
    kims, others = (create_token(db, name, Role.ADMIN, **acting) for name in ("kim", "jo"))
    assert "revoked 1 token" in fairplay("user", "remove", "kim").stderr
    assert holder_of(db, others).name == "jo"
    with pytest.raises(UnknownActorError):
        holder_of(db, kims)
