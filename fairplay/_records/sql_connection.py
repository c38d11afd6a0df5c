"""Opening a site's own database, so that nothing can change it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine

from fairplay._records.record import SourceError


@contextmanager
def read_only(url: URL) -> Iterator[Connection]:
    """A connection on which the database itself refuses every write."""
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser().absolute()
        if not path.is_file():
            raise SourceError("cannot be read: there is no such file")
        engine = create_engine(url, creator=lambda: _open_sqlite(path), poolclass=NullPool)
        with engine.connect() as site:
            site.exec_driver_sql("BEGIN")
            yield site
        return
    from psycopg.types.string import TextLoader

    engine = create_engine(url, poolclass=NullPool, client_encoding="utf8")
    with engine.connect() as site:
        site.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        site.exec_driver_sql("SET DateStyle = ISO; SET TimeZone = UTC")
        # As text, a time such as 'infinity' spoils one table and not the whole query.
        driver: Any = site.connection.driver_connection
        for kind in ("date", "timestamp", "timestamptz"):
            driver.adapters.register_loader(kind, TextLoader)
        # A server-side cursor also takes just one statement, so a query cannot end the transaction.
        yield site.execution_options(stream_results=True, no_parameters=True)


def by_table_id(site: Connection, query: str) -> str:
    """What to write after JOIN for a query's rows. No other query may be open.

    SQLite takes such a result for a few rows, and may then read a whole log for each table. So it
    goes into the connection's own temporary file, with an index. The site's file stays read-only.
    """
    if site.dialect.name != "sqlite":
        return f"({query})"
    for statement in (
        "PRAGMA query_only = OFF",
        "DROP TABLE IF EXISTS temp.fairplay_tables",
        f"CREATE TABLE temp.fairplay_tables AS {query}",
        "CREATE INDEX temp.fairplay_table_ids ON fairplay_tables (table_id)",
        "ANALYZE temp.fairplay_tables",
        "PRAGMA query_only = ON",
    ):
        site.exec_driver_sql(statement)
    return "temp.fairplay_tables"


def _open_sqlite(path: Path) -> sqlite3.Connection:
    site = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=60, isolation_level=None)
    site.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    site.execute("PRAGMA query_only = ON")
    return site
