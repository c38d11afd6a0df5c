"""This module opens Fairplay's own database, and provides read and write transactions on it."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError, InternalError, OperationalError

from fairplay.core.errors import FairplayError
from fairplay.records.urls import cause_of, read_url, shown_url
from fairplay.store.private_files import PRIVATE_FILE, make_private
from fairplay.store.schema import REVISION, VERSION_TABLE

_Item = TypeVar("_Item")

WAIT_SECONDS = 120  # A command waits this long for a lock.
_OLDEST_SQLITE = (3, 35)  # This version added RETURNING.
_SQLITE_SUFFIXES = ("", "-wal", "-shm", ".scan-lock")  # These name a database's files.

# These are PostgreSQL's error codes.
_DISK_FULL = "53100"
_LOCK_TIMEOUT = "55P03"
_READ_ONLY = "25006"
_IDLE_TOO_LONG = "25P03"

_WRITE_LOCK = 0x46505752  # The advisory lock's key is arbitrary, but the same in every process.


class StoreError(FairplayError):
    """The database cannot be opened, or is not one that this release may use."""


class NoDatabaseError(StoreError):
    def __init__(self, url: URL) -> None:
        super().__init__(
            f"{shown_url(url)} holds no Fairplay database. Name the home that `fairplay scan`"
            " uses (FAIRPLAY_HOME), or run `fairplay scan FILE` to make one."
        )


def open_database(
    home: Path, url: str | None = None, *, create: bool = True, wait: float = WAIT_SECONDS
) -> Engine:
    """Connect, and create or upgrade the tables if need be. The caller disposes of the engine.

    A transaction fails when it has waited for a lock for ``wait`` seconds.
    """
    db = _connect(_address(home, url), home, wait)
    if is_sqlite(db):
        (_create_file if create else _existing_file)(db)
    return _checked(db, partial(_make_current, create=create))


def open_read_only(home: Path, url: str | None = None, *, allow_older: bool = False) -> Engine:
    """Connect so that the database itself refuses every write. Nothing is created or upgraded.

    A database with an older schema is refused, unless ``allow_older`` is true.
    """
    db = _connect(_address(home, url), home, WAIT_SECONDS)
    if is_sqlite(db):
        file = _existing_file(db)

        @event.listens_for(db, "do_connect")
        def by_uri(_dialect: object, _record: object, args: list[Any], options: Any) -> None:
            args[0], options["uri"] = f"{file.as_uri()}?mode=ro", True
    else:
        db.update_execution_options(postgresql_readonly=True)
    return _checked(db, partial(_require_readable, allow_older=allow_older))


def create_sqlite_database(file: Path, revision: str) -> Engine:
    """Create an empty database with the schema of a revision, and with no write-ahead log."""
    db = _connect(URL.create("sqlite", database=str(file)), file.parent, WAIT_SECONDS)
    return _checked(db, partial(_migrate, revision=revision))


def home_of(db: Engine) -> Path:
    """Return the home folder with which the database was opened."""
    return Path(db.get_execution_options()["home"])


def _address(home: Path, url: str | None) -> URL:
    if url is None:
        return URL.create("sqlite", database=str(home / "fairplay.db"))
    return read_url(url, "FAIRPLAY_DATABASE_URL")


def _existing_file(db: Engine) -> Path:
    file = Path(db.url.database or "").absolute()
    if not file.exists():
        raise NoDatabaseError(db.url)
    return file


def _create_file(db: Engine) -> None:
    """Create a missing SQLite file as a private one. SQLite gives its side files the same mode.

    An existing file is not opened, since closing it would drop this process's locks on it.
    """
    with suppress(OSError):  # If it cannot be created, SQLite reports that when it connects.
        Path(db.url.database or "").resolve().touch(PRIVATE_FILE, exist_ok=False)


def _checked(db: Engine, check: Callable[[Engine], None]) -> Engine:
    """Return the engine if ``check`` passes, and dispose of the engine if it raises."""
    try:
        check(db)
    except DBAPIError as error:
        db.dispose()
        raise StoreError(
            f"cannot open {shown_url(db.url)}: {describe_database_error(error)}"
        ) from None
    except BaseException:
        db.dispose()
        raise
    return db


def _require_readable(db: Engine, allow_older: bool) -> None:
    with reading(db) as tx:
        revision = read_revision(tx)
    if revision is None:
        raise NoDatabaseError(db.url)
    if revision > REVISION:
        raise _too_new(db, revision)
    if revision < REVISION and not allow_older:
        raise StoreError(
            f"{shown_url(db.url)} has schema {revision}, and this release reads {REVISION}."
            " Run `fairplay scan` to upgrade it."
        )


def _too_new(db: Engine, revision: str) -> StoreError:
    return StoreError(
        f"{shown_url(db.url)} was written by a newer release of Fairplay (schema {revision};"
        f" this release knows up to {REVISION}). Upgrade Fairplay to use it."
    )


@contextmanager
def reading(db: Engine) -> Iterator[Connection]:
    """Begin a read transaction. It sees one snapshot, and blocks no writer."""
    with db.connect() as tx:
        if is_sqlite(db):
            tx.exec_driver_sql("BEGIN")
        else:
            # SQLAlchemy's own option is not used, since it leaves the connection READ WRITE.
            tx.exec_driver_sql(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;"
                f" SET LOCAL lock_timeout = {_milliseconds(lock_wait_seconds(db))}"
            )
        yield tx


@contextmanager
def writing(db: Engine, *, wait: float | None = None) -> Iterator[Connection]:
    """Begin a write transaction, which commits when the block ends. Keep the block short.

    Only one write transaction runs at a time, on PostgreSQL as on SQLite. What a writer has read
    therefore stays true until it commits, and ids rise in commit order. A temporary failure raises
    `OperationalError`. Examples are a lock that is not free within ``wait`` seconds, and a
    read-only server.
    """
    wait = lock_wait_seconds(db) if wait is None else wait
    try:
        with db.begin() as tx:
            if is_sqlite(db):
                with busy_timeout(tx, wait):
                    tx.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                tx.exec_driver_sql(
                    f"SET LOCAL lock_timeout = {_milliseconds(wait)};"
                    f" SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                )
            yield tx
    except InternalError as error:
        if error.orig and getattr(error.orig, "sqlstate", None) in (_READ_ONLY, _IDLE_TOO_LONG):
            raise OperationalError(None, None, error.orig) from None
        raise


def lock_wait_seconds(db: Engine) -> float:
    """Return how many seconds the engine's transactions wait for a lock."""
    return float(db.get_execution_options()["wait"])


@contextmanager
def busy_timeout(connection: Connection, seconds: float) -> Iterator[None]:
    """Make SQLite wait this many seconds for a lock, until the block ends."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_milliseconds(seconds)}")
    try:
        yield
    finally:
        if not connection.invalidated:  # Ctrl-C invalidates the connection.
            usual = _milliseconds(lock_wait_seconds(connection.engine))
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)  # To PostgreSQL, 0 means for ever.


def describe_database_error(error: Exception) -> str:
    """Return the driver's message, with a plain cause for a full disk or a lock timeout."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    if getattr(cause, "sqlstate", None) == _DISK_FULL:
        return f"its server's disk is full ({cause_of(error)})"
    if getattr(cause, "sqlstate", None) == _LOCK_TIMEOUT:
        return f"another transaction has held its lock for too long ({cause_of(error)})"
    if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
        return f"{cause_of(error)}; perhaps the disk is full"
    return cause_of(error)


def is_sqlite(db: Engine | Connection) -> bool:
    return db.dialect.name == "sqlite"


def insert_rows(tx: Connection, table: Table, rows: Sequence[Sequence[object]]) -> None:
    """Insert rows in bulk. Each row has a value for every column, in order, with JSON as text."""
    if not rows:
        return
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    target = f'"{table.name}" ({names})'
    if is_sqlite(tx):
        marks = ", ".join("?" * len(table.columns))
        tx.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", list(map(tuple, rows)))
        return
    driver: Any = tx.connection.driver_connection
    driver_error = tx.dialect.loaded_dbapi.Error
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except driver_error as error:  # Callers know only SQLAlchemy's errors.
        raise DBAPIError.instance(None, None, error, driver_error) from None


def in_groups(items: Iterable[_Item], size: int = 2000) -> Iterator[list[_Item]]:
    """Cut items into groups that suit one statement's parameters, or one short transaction."""
    items = iter(items)
    while group := list(islice(items, size)):
        yield group


def json_text(value: object) -> str:
    """Encode JSON that both databases accept, with NumPy's numbers plain and NaN as null."""
    return msgspec.json.encode(value, enc_hook=lambda number: number.tolist()).decode()


def _connect(url: URL, home: Path, wait: float) -> Engine:
    # Parameters are hidden because they hold addresses, and errors end up in logs.
    shared: dict[str, Any] = {"hide_parameters": True}
    shared |= {"execution_options": {"wait": wait, "home": home.absolute()}}
    shared |= {"json_serializer": json_text, "json_deserializer": msgspec.json.decode}
    shared |= {"pool_size": 10, "max_overflow": 32}  # Each thread of the service needs one.
    if url.get_backend_name() != "sqlite":
        timeout = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
        return create_engine(
            url,
            # At a stricter level, a writer's snapshot would date from before it got the write lock.
            isolation_level="READ COMMITTED",
            # Behind a pooler, the next transaction may not find a prepared statement.
            connect_args={"prepare_threshold": None, **timeout},
            pool_pre_ping=True,
            client_encoding="utf8",
            **shared,
        )
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"Fairplay needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python"
            f" has {sqlite3.sqlite_version}. Use a Python that comes with a later one."
        )
    # With no isolation level, the driver leaves BEGIN to `reading` and `writing`.
    options = {"timeout": wait, "isolation_level": None}
    db = create_engine(url, connect_args=options, **shared)
    event.listen(db, "connect", _prepare_sqlite)
    return db


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # Deleted values are overwritten with zeros.
    connection.execute("PRAGMA cache_size = -32768")


def _make_current(db: Engine, create: bool) -> None:
    """Make a Fairplay database's files private, and upgrade it to the current schema."""
    with reading(db) as tx:
        revision = read_revision(tx)
    if revision is None and not create:
        raise NoDatabaseError(db.url)
    if revision is not None and revision > REVISION:
        raise _too_new(db, revision)
    if is_sqlite(db):
        for suffix in _SQLITE_SUFFIXES:
            make_private(Path(f"{_existing_file(db).resolve()}{suffix}"))
    if revision != REVISION:
        if is_sqlite(db):
            _use_wal(db)
        _migrate(db, "head")


def _migrate(db: Engine, revision: str) -> None:
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "fairplay.store:migrations")
    # Alembic reads the revision again under the lock. If two processes upgrade at once, the second
    # has nothing to do.
    with writing(db, wait=WAIT_SECONDS) as tx:
        config.attributes["connection"] = tx
        command.upgrade(config, revision)


def read_revision(tx: Connection) -> str | None:
    """Return the schema's revision, or None for an empty database.

    Raises `StoreError` if the database holds another program's tables.
    """
    inspector = inspect(tx)
    if VERSION_TABLE in inspector.get_table_names():
        return tx.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    schemas = set(inspector.get_schema_names()) - {"information_schema"}
    foreign = sorted(name for schema in schemas for name in inspector.get_table_names(schema))
    if foreign:
        raise StoreError(
            f"{shown_url(tx.engine.url)} holds other tables ({', '.join(foreign[:3])}) and none of"
            " Fairplay's. Give Fairplay an empty database of its own; to read a site's database,"
            " use `fairplay import --sql`."
        )
    return None


def _use_wal(db: Engine) -> None:
    """Turn on the write-ahead log. SQLite does not wait for this lock, so we try again."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            with db.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:
            if "locked" not in cause_of(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
