"""The indexes and remembered results that make reading fast give the answers of a full reading."""

from importlib import import_module
from random import Random

import numpy as np
import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.decisions import voided
from fairplay.moderation.operations import voiding
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.views.accounts import current_ratings, read_names
from fairplay.moderation.views.findings import list_ratings
from fairplay.moderation.views.lookups import search_site
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.cache import rating_passes
from fairplay.store.case_schema import case_versions, cases
from fairplay.store.database import writing
from fairplay.store.schema import account_names, folded_table_ids
from tests.made_flags import AS_ADMIN, flag, publish
from tests.support import NOW, import_records, minute, results_table


def test_pages_of_any_size_follow_the_order_of_the_queue(workspace):
    random, keys = Random(0), {}
    publish(workspace, *(flag([f"a{number}", f"b{number}"]) for number in range(12)))
    with writing(workspace.db) as tx:
        for case in range(1, 13):
            unsupported, score, harm = (random.randrange(2) for _ in range(3))
            tx.execute(update(cases).where(cases.c.id == case).values(score=score, harm=harm))
            if unsupported:
                audit.log(tx, "unsupported", case, None, NOW)
            keys[case] = unsupported, -score, -harm, case
    for limit in 1, 2, 5, 6, 12:
        listed, paging = [], PageRequest(limit)
        while paging:
            page = list_cases(workspace, CaseFilter("open"), paging, **AS_ADMIN)
            listed += [case.id for case in page.items]
            paging = page.next and PageRequest(limit, page.next)
        assert listed == sorted(keys, key=keys.get)


def test_the_search_follows_the_stored_tables(workspace):
    def store(table_id, name, other="bo", **fields):
        record = results_table(table_id, [{"account": "ann", "name": name}, other], **fields)
        import_records(workspace, [record], replace=True)

    def search(text):
        return search_site(workspace, text, 10, by=OPERATOR)

    store("Tablé-1", "José 100%", "gone", ended_at=minute(9))
    store("t2", "Søren", ended_at=minute(1))
    assert search("JOSE").accounts == search("soren").accounts == search("%").accounts == ["ann"]
    assert search("_").accounts == []
    assert [search(text).table_id for text in ("table-1", "T2", "t3")] == ["Tablé-1", "t2", None]
    assert read_names(workspace, ["ann", "bo"], by=OPERATOR) == {"ann": "José 100%"}

    store("Tablé-1", "Søren", ended_at=minute(9))
    assert search("jose").accounts == search("gone").accounts == []
    assert read_names(workspace, ["ann"], by=OPERATOR) == {"ann": "Søren"}


@pytest.mark.slow
def test_an_upgrade_fills_in_what_the_service_would_have_written(sqlite_workspace):
    site = sqlite_workspace
    seats = [{"account": "Ånn", "name": "Søren"}, "bo"]
    import_records(site, [results_table("Tablé-1", seats), results_table("t2", ["bo", "cy"])])
    publish(site, flag(["bo", "cy"], tables=["t2"]))
    publish(site, flag(["bo", "cy", "Ånn"], tables=["t2"]))
    import_records(site, [results_table("t3", ["bo", "cy"])])
    publish(site, flag(["bo", "cy", "Ånn"], tables=["t2"]))
    news = select(case_versions.c.is_news).order_by(case_versions.c.version)
    queries = select(account_names), select(folded_table_ids)
    with writing(site.db) as tx:
        written = [set(tx.execute(query)) for query in queries]
        assert tx.scalars(news).all() == [False, True, False]
        account_names.drop(tx), folded_table_ids.drop(tx)
        tx.exec_driver_sql("DROP INDEX ix_case_versions_news")
        tx.exec_driver_sql("ALTER TABLE case_versions DROP COLUMN is_news")
        migration = import_module("fairplay.store.migrations.versions.0017_fast_reads")
        with Operations.context(MigrationContext.configure(tx)):
            migration._mark_news(), migration._index_names(), migration._index_table_ids()
        assert [set(tx.execute(query)) for query in queries] == written
        assert tx.scalars(news).all() == [False, True, False]


@pytest.fixture
def scanned(sqlite_workspace, monkeypatch):
    monkeypatch.setattr(rating_passes, "_FEWEST_SEATS", 0)
    lineups = ["ann", "bo"], ["bo", "cy"], ["cy", "ann"], ["di", "ann"]
    records = [results_table(f"t{n}", each, ended_at=minute(n)) for n, each in enumerate(lineups)]
    import_records(sqlite_workspace, records)
    run_scan(sqlite_workspace)
    return sqlite_workspace


def assert_published_ratings_are_current(workspace):
    current = current_ratings(workspace, by=OPERATOR).final.itertuples(index=False)
    assert list_ratings(workspace, by=OPERATOR).items == list(map(tuple, current))


def test_pages_reuse_the_scans_pass_until_the_ratings_change(scanned, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(rating_passes, "run_loop")
        assert_published_ratings_are_current(scanned)
    before = current_ratings(scanned, by=OPERATOR)
    assert current_ratings(scanned, by=OPERATOR) is before
    voiding.void_tables(scanned, ["t0"], "why", **AS_ADMIN)
    assert len(current_ratings(scanned, by=OPERATOR).ledger.table_ids) == 3
    voiding.reinstate_tables(scanned, ["t0"], "why", **AS_ADMIN)
    assert np.array_equal(current_ratings(scanned, by=OPERATOR).change, before.change)


def test_a_damaged_pass_is_made_again(scanned):
    [file] = (scanned.home / "cache" / "passes").iterdir()
    file.write_bytes(file.read_bytes()[:-9] + b"?" * 9)
    assert_published_ratings_are_current(scanned)


def test_a_void_rates_the_site_before_it_takes_the_write_lock(scanned, monkeypatch):
    def lock_and_rate_no_more(db):
        monkeypatch.delattr(voided, "Rerater")
        return writing(db)

    monkeypatch.setattr(voiding, "writing", lock_and_rate_no_more)
    voiding.void_tables(scanned, ["t3"], "why", **AS_ADMIN)
    assert len(list_ratings(scanned, by=OPERATOR).items) == 3
    assert_published_ratings_are_current(scanned)


def test_a_void_that_another_overtakes_rates_the_site_again(scanned, monkeypatch):
    def lock_after_another_void(db):
        monkeypatch.setattr(voiding, "writing", writing)
        voiding.void_tables(scanned, ["t1"], "why", **AS_ADMIN)
        return writing(db)

    monkeypatch.setattr(voiding, "writing", lock_after_another_void)
    voiding.void_tables(scanned, ["t0"], "why", **AS_ADMIN)
    assert_published_ratings_are_current(scanned)
