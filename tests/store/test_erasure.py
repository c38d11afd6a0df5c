import json
from datetime import datetime, timedelta

import psycopg
import pytest
from sqlalchemy import select

from fairplay.core.settings import Environment, PrivacySettings, Settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.operations.erasure import erase_expired
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store import schema
from fairplay.store.database import reading, writing
from fairplay.store.erasure import erase_account, erase_before, expire
from fairplay.store.frames import read_site
from fairplay.store.quarantine import digest_without_addresses, read_quarantine
from fairplay.store.scrubbing import UnfinishedErasureError, scrub
from fairplay.store.workspace import open_workspace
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


@pytest.mark.slow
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
    assert digest_without_addresses(json.dumps(table())) == digest_without_addresses(
        json.dumps(table(ip="2001:db8::1"))
    )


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


@pytest.mark.parametrize("way", ["account", "before"])
def test_a_table_that_ended_earlier_but_arrives_later_is_erased_too(workspace, way):
    if way == "account":
        erase_account(workspace.db, "민준", NOW)
    else:
        erase_before(workspace.db, NOW + timedelta(days=999), NOW)
    late = [table("late"), table("bad", rounds=[[]]), table("worse", rated="perhaps")]
    for _ in range(2):
        import_records(workspace, late)
    assert [record.text for record in read_quarantine(workspace.db, with_text=True)] == [None] * 2
    assert not any(trace in everything_stored(workspace) for trace in (IP, DEVICE))
    assert read_site(workspace.db)[1]["address"].notna().tolist() == [False, way == "account"]

    next_day = {"ended_at": (NOW + timedelta(days=1)).isoformat()}
    import_records(workspace, [table("new", **next_day), table("t4", rated="perhaps", **next_day)])
    assert everything_stored(workspace).count(IP) == 2


def test_a_late_table_of_a_suspect_keeps_its_aliases(sqlite_workspace):
    import_records(sqlite_workspace, [table()])
    open_case_by_hand(sqlite_workspace, ["민준"], "rude", by=OPERATOR, now=NOW)
    erase_account(sqlite_workspace.db, "민준", NOW)
    import_records(sqlite_workspace, [table("late")])
    assert IP not in everything_stored(sqlite_workspace)
    assert read_site(sqlite_workspace.db)[1]["address"].notna().all()


@pytest.mark.parametrize("way", ["account", "before", "expiry"])
def test_no_broken_copy_of_an_erased_table_keeps_its_text(sqlite_workspace, way):
    db, text = sqlite_workspace.db, json.dumps(table())
    import_records(sqlite_workspace, [text])
    if way == "account":
        erase_account(db, "민준", NOW)
    else:
        (erase_before if way == "before" else expire)(db, NOW, NOW, None)
    copies = [text[:end] for end in range(text.index(IP), len(text), 7)]
    copies += [table(ended_at="soon"), table(rounds=[[]]), text.replace('"ip"', '"ip')]
    import_records(sqlite_workspace, [table("t2", ip=None, seats=[]), *copies])
    assert not any(trace in everything_stored(sqlite_workspace) for trace in (IP[:6], DEVICE))


@pytest.mark.slow
def test_expiry_keeps_aliases_until_a_published_scan_has_covered_their_table(workspace):
    def aliases_after_expiry():
        erase_expired(workspace.db, PrivacySettings(), NOW + timedelta(days=3650))
        assert IP not in everything_stored(workspace)
        return read_site(workspace.db)[1]["address"].notna().tolist()

    import_records(workspace, [results_table("t1", table(other_ip=IP)["seats"])])
    assert aliases_after_expiry() == [True, True]
    assert run_scan(workspace).notices == 1
    import_records(workspace, [results_table("t2", table()["seats"])])
    assert aliases_after_expiry() == [False, False, True, True]


def bytes_on_the_server(url) -> bytes:
    """Read every file of the database's folder, which includes its statistics."""
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("CHECKPOINT")
        files = admin.execute(
            "SELECT pg_read_binary_file(folder || name) FROM"
            " (SELECT 'base/' || oid || '/' FROM pg_database WHERE datname = current_database())"
            " AS own (folder), pg_ls_dir(folder) AS name",
            binary=True,
        )
        return b"".join(content for (content,) in files)


@pytest.mark.slow
def test_no_file_of_postgresql_holds_an_erased_address(tmp_path, postgres_url):
    with open_workspace(Environment(tmp_path / "home", postgres_url, Settings()), wait=1) as site:
        import_records(site, [*(table(f"t{n}") for n in range(60)), table("bad", rounds=[[]])])
        traces = [text.encode() for text in (IP, DEVICE, read_site(site.db)[1]["address"][0])]
        with writing(site.db) as tx:
            tx.exec_driver_sql("ANALYZE")
        with reading(site.db) as reader:
            reader.execute(select(schema.site))
            erase_account(site.db, "민준", NOW)
            with pytest.raises(UnfinishedErasureError):
                scrub(site.db)
        held = bytes_on_the_server(postgres_url)
        assert all(trace in held for trace in traces)
        scrub(site.db)
        held = bytes_on_the_server(postgres_url)
        assert [trace for trace in (*traces, b"203.0.113.5") if trace in held] == [b"203.0.113.5"]

        erase_expired(site.db, PrivacySettings(), NOW + timedelta(days=3650))
        assert b"203.0.113.5" not in bytes_on_the_server(postgres_url)
