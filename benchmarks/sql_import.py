"""What importing from a site's database costs, beside its two queries and a file of its tables.

The site is the room of docs/how-to/cash-room.md.
It is made in SQLite and in each empty database that a URL names.
Figures are CPU seconds. They include a server's, which must run on this machine.
"""

import re
import runpy
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
from measure import fairplay, listing, watch
from sqlalchemy import Engine, NullPool, create_engine

from fairplay.records.urls import read_source_url

TABLES = 4200
ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/how-to/cash-room.md").read_text("utf-8")
SQL = dict(re.findall(r"```sql\n-- (\w+)\.sql\n(.*?)```", PAGE, re.S))


def server_of(site: Engine) -> list[psutil.Process]:
    """The processes that listen on its port. Their ended children count with them."""
    listening = (c for c in psutil.net_connections() if c.status == psutil.CONN_LISTEN)
    port = site.url.port or {"postgresql": 5432, "mysql": 3306}.get(site.name)
    return [psutil.Process(pid) for pid in {c.pid for c in listening if c.laddr.port == port}]


def cpu_seconds(work: Callable[[], None], server: list[psutil.Process]) -> float:
    def used() -> float:
        time.sleep(0.5)  # For the server's process to end.
        return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *server))

    before = used()
    work()
    return used() - before


def copy_room(room: Path, site: Engine) -> None:
    """MySQL has no key on TEXT. No statistics are gathered, as after any bulk load."""
    schema = SQL["room"].replace(" TEXT", " VARCHAR(64)").replace("TIMESTAMPTZ", "VARCHAR(64)")
    with closing(sqlite3.connect(room)) as source, site.begin() as tx:
        for statement in re.findall(r"CREATE.*?;", schema, re.S):
            tx.exec_driver_sql(statement)
            table = statement.split()[2]
            rows = source.execute(f"SELECT * FROM {table}")
            marks = ", ".join(["%s"] * len(rows.description))
            while some := rows.fetchmany(10_000):
                tx.exec_driver_sql(f"INSERT INTO {table} VALUES ({marks})", some)


def run_queries(site: Engine) -> None:
    with site.connect() as connection:
        for name in ("seats", "moves"):
            for _ in connection.exec_driver_sql(SQL[name]).partitions(10_000):
                pass


def measure(folder: Path, urls: Sequence[str]) -> Iterator[str]:
    watch(fairplay("simulate", folder, "--preset", "cash", "--tables", TABLES, "--seed", 1))
    for name, sql in SQL.items():
        (folder / f"{name}.sql").write_text(sql)
    records, room = folder / "tables.jsonl.gz", folder / "room.db"
    runpy.run_path(str(ROOT / "examples/cash_room.py"))["main"](folder / "room.sql", records, room)
    file = cpu_seconds(partial(listing, folder / "file", "import", records), [])
    yield f"importing a file of {TABLES:,} tables: {file:.1f} CPU s"
    options = "--query", folder / "seats.sql", "--moves-query", folder / "moves.sql"
    for number, url in enumerate((f"sqlite:///{room}", *urls)):
        site = create_engine(read_source_url(url, "URL"), poolclass=NullPool)
        if number:
            copy_room(room, site)
        server = server_of(site)
        queries = cpu_seconds(partial(run_queries, site), server)
        run = partial(listing, folder / str(number), "import", "--sql", url, *options)
        first, again = cpu_seconds(run, server), cpu_seconds(run, server)
        yield (
            f"{site.name}: queries {queries:.1f} s; import {first:.1f} s, which is"
            f" {first / (queries + file):.1f} times queries and file; nothing new {again:.1f} s"
        )
