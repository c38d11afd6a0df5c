import json
from datetime import datetime, timedelta

from sqlalchemy import select

from fairplay.store import schema
from fairplay.store.database import reading
from fairplay.store.erasure import erase_account, erase_before, scrub
from fairplay.store.frames import read_site
from fairplay.store.quarantine import erased_mark, read_quarantine
from tests.support import NOW, import_records, minute, played_table, results_table

IP, DEVICE = "198.51.100.77", "minjuns-phone"


def table(table_id="t1", ip=IP, other_ip="203.0.113.5", **fields):
    seats = {"account": "민준", "ip": ip, "device": DEVICE}, {"account": "bo", "ip": other_ip}
    return played_table(table_id, seats, **fields)


def everything_stored(workspace) -> str:
    with reading(workspace.db) as tx:
        return repr([tx.execute(select(each)).all() for each in schema.metadata.tables.values()])


def test_an_erased_account_leaves_no_trace_and_an_import_brings_none_back(workspace):
    cut_line = json.dumps(table("t3"))[:170]
    records = [table(), table(rated=False), table("t2", rounds=[[]]), cut_line]
    import_records(workspace, records)
    tables, seats = read_site(workspace.db)
    traces = IP, DEVICE, seats["address"][0], seats["device"][0]
    assert all(trace in everything_stored(workspace) for trace in traces)

    assert erase_account(workspace.db, "민준", NOW) == (1, 3)
    report = import_records(workspace, records)

    assert (report.unchanged, report.quarantined) == (1, 3)
    assert [record.text for record in read_quarantine(workspace.db, with_text=True)] == [None] * 3
    assert not any(trace in everything_stored(workspace) for trace in traces)
    assert read_site(workspace.db)[0].equals(tables)
    assert read_site(workspace.db)[1]["address"].dropna().tolist() == [seats["address"][1]]


def test_no_file_holds_an_erased_address(sqlite_workspace):
    records = [table(f"t{n}", other_ip=f"203.0.113.{n % 250}") for n in range(1500)]
    import_records(sqlite_workspace, [*records, table("bad", rounds=[[]])])
    erase_account(sqlite_workspace.db, "민준", NOW)
    scrub(sqlite_workspace.db)
    files = [path for path in sqlite_workspace.home.rglob("*") if path.is_file()]
    held = b"".join(path.read_bytes() for path in files)
    assert [text for text in ("203.0.113.5", IP, DEVICE) if text.encode() in held] == [
        "203.0.113.5"
    ]


def test_what_stays_confirms_no_guess_at_an_address(sqlite_workspace):
    import_records(sqlite_workspace, [table()])
    digest = read_site(sqlite_workspace.db)[0]["digest"][0]
    import_records(sqlite_workspace, [played_table("t1", ["민준", "bo"])], replace=True)
    assert read_site(sqlite_workspace.db)[0]["digest"][0] == digest
    assert erased_mark(json.dumps(table())) == erased_mark(json.dumps(table(ip="2001:db8::1")))


def test_only_an_erased_seat_may_differ(workspace):
    import_records(workspace, [table()])
    erase_account(workspace.db, "민준", NOW)
    assert import_records(workspace, [table(ip="192.0.2.1"), table(ip=None)]).unchanged == 2
    assert import_records(workspace, [table(other_ip="192.0.2.1")]).quarantined == 1
    assert IP not in everything_stored(workspace)


def test_replacing_a_table_keeps_its_erasure(workspace):
    import_records(workspace, [table()])
    erase_account(workspace.db, "민준", NOW)
    assert import_records(workspace, [table(rated=False)], replace=True).replaced == 1
    assert IP not in everything_stored(workspace)
    assert import_records(workspace, [table(rated=False)]).unchanged == 1


def test_erasing_by_age_stops_at_the_cutoff(workspace):
    old, new = table("old", ended_at=minute(0)), table("new", ended_at=minute(1))
    import_records(workspace, [old, new, old | {"rounds": []}, new | {"rounds": []}, "{cut"])
    cutoff = datetime.fromisoformat(minute(1))
    assert erase_before(workspace.db, cutoff, NOW) == (2, 1)
    assert erase_before(workspace.db, cutoff, NOW) == (0, 0)
    assert read_site(workspace.db)[1]["address"].isna().tolist() == [True, True, False, False]
    assert erase_before(workspace.db, NOW + timedelta(days=365_000), NOW) == (2, 2)


def test_other_accounts_texts_stay(workspace):
    import_records(workspace, [results_table("t1", ["ann"]), results_table("t2", ["anna"])])
    assert erase_account(workspace.db, "ann", NOW) == (0, 1)
    texts = [record.text for record in read_quarantine(workspace.db, with_text=True)]
    assert texts == [None, json.dumps(results_table("t2", ["anna"]))]
