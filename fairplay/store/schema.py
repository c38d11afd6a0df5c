"""This module defines the database tables for game records and scans.

A change here or in `case_schema` needs a migration.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

from fairplay.store.time_type import Time

REVISION = "0018"
VERSION_TABLE = "fairplay_version"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# SQLite numbers rows by itself only in a column declared as INTEGER, which holds 64 bits there.
Id = BigInteger().with_variant(Integer(), "sqlite")

# This table has one row, with the values that belong to the whole site.
site = Table(
    "site",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("alias_key", LargeBinary, nullable=False),
    Column("published_scan", Id, ForeignKey("scans.id")),
    Column("clock_jumped_at", Time),  # When a jump of the system clock was last noticed.
)

# A batch is a group of game tables whose moves are cached in one file.

batches = Table(
    "batches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("contents", Text, nullable=False),  # A digest of its tables' digests.
)

# This table holds the moves of each game table. The moves never change, and they stay when their
# game table is replaced. So a batch's cache cannot go stale, and a running scan still finds the
# moves of the tables that it read.
plays = Table(
    "plays",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("batch", Id, ForeignKey("batches.id"), index=True),  # Null if the moves are invalid.
    Column("table_id", Text, nullable=False),
    Column("seats", Integer, nullable=False),
    Column("packed", LargeBinary, nullable=False),  # The moves as JSON, compressed with zlib.
)

tables = Table(
    "tables",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("table_id", Text, nullable=False, unique=True),
    Column("game", Text, nullable=False),
    Column("rated", Boolean, nullable=False),
    Column("started_at", Time),
    Column("ended_at", Time, nullable=False, index=True),
    Column("digest", Text, nullable=False),  # It omits addresses and devices.
    Column("play", Id, ForeignKey("plays.id")),
    Column("batch", Id, ForeignKey("batches.id"), index=True),  # Null for a results-only table.
    Column("ante", Integer, nullable=False),  # 0 unless the table follows the rule book.
    Column("rounds", Integer, nullable=False),
    Column("fallback_reason", Text),  # Why its moves were not used.
    Column("imported_at", Time, nullable=False),
    Column("cash", Boolean, nullable=False, server_default=false()),
    Column("variants", Text),  # The variants of its logged rounds, separated by spaces.
    # How many of its rounds have cards that are not all known.
    Column("unjudged", Integer, nullable=False, server_default="0"),
)

seats = Table(
    "seats",
    metadata,
    Column("table_row", Id, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("account", Text, nullable=False, index=True),
    Column("name", Text),
    Column("rank", Integer, nullable=False),
    Column("net", BigInteger),  # Chips won over logged rounds.
    sqlite_with_rowid=False,
)

# The columns after the first are those of `seotda.Discrepancy`.
discrepancies = Table(
    "discrepancies",
    metadata,
    Column("table_row", Id, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("move", Integer, nullable=False),
    Column("kind", Text, primary_key=True),
    Column("chips", BigInteger, nullable=False),
    Column("favoured", Text, nullable=False),
    Column("paid", Text, nullable=False),
)

# A row for each table id that was ever voided. The table itself need not be stored.
voids = Table(
    "voids",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("table_id", Text, nullable=False, unique=True),
    Column("void", Boolean, nullable=False),  # False once the table has been reinstated.
    Column("at", Time, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("scan", Id, nullable=False, index=True),  # The newest scan when this row was written.
)

# This table holds the addresses and devices of stored seats. An alias is a keyed hash of such a
# value, which shows who shares the value without revealing it.
origins = Table(
    "origins",
    metadata,
    Column("table_row", Id, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("ip", Text),
    Column("device", Text),
    Column("identity", Text),
    Column("address_alias", Text, index=True),
    Column("device_alias", Text, index=True),
    Column("identity_alias", Text, index=True),
    Column("erased_at", Time),
    sqlite_with_rowid=False,
)

SAME_SEAT = (seats.c.table_row == origins.c.table_row) & (seats.c.seat == origins.c.seat)

# An erasure covers the tables that ended before its cutoff, also those that arrive later.
erasures = Table(
    "erasures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("account", Text),  # Null if it covers every account.
    Column("ended_before", Time, nullable=False),
    Column("erased_at", Time, nullable=False),
    Column("sanctioned_since", Time),  # Accounts sanctioned after this keep their aliases.
    Column("finished", Boolean, nullable=False),
)

# Each home that uses this database keeps a journal of revocations and erasures for restores.
journals = Table(
    "journals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("path", Text, nullable=False),
)

quarantine = Table(
    "quarantine",
    metadata,
    Column("id", Id, primary_key=True),
    Column("file", Text, nullable=False),
    Column("line", BigInteger, nullable=False),
    Column("table_id", Text, index=True),
    Column("move", Integer),
    Column("reason", Text, nullable=False),
    Column("ended_at", Time),
    Column("quarantined_at", Time, nullable=False),
    # Erasure clears the text and its fingerprint. It leaves `erased_mark`, a digest of the text
    # without its addresses, so that the same text is not stored again.
    Column("fingerprint", Text, unique=True),
    Column("erased_mark", Text, index=True),
    Column("text", Text),
    # A discarded row is blank and hidden. It stays only to keep its `erased_mark`.
    Column("discarded", Boolean, nullable=False, server_default=false()),
    Column("influx", Id),  # The record's row in `influxes`, which may have been deleted.
    Column("cause", Text, nullable=False, server_default="other"),  # A code of `records.causes`.
    Index("ix_quarantine_influx", "influx", "discarded"),
    sqlite_autoincrement=True,
)

# Each row names the file or worksheet that first gave a table with a derived id.
sheet_sources = Table(
    "sheet_sources",
    metadata,
    Column("table_id", Text, primary_key=True),
    Column("source", Text, nullable=False),
)

# This table counts the records that arrived recently. It has a row for each nightly import, each
# import command, and each minute of HTTP requests.
influxes = Table(
    "influxes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("at", Time, nullable=False, index=True),
    Column("stored", BigInteger, nullable=False),
)

# What each SQL source gave for each table. The last four columns are those of `Bookmark`.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("source", Text, primary_key=True),
    Column("id_digest", Text, primary_key=True),  # A source's id may be too long for an index.
    Column("table_id", Text, nullable=False),
    Column("seats_checksum", BigInteger, nullable=False),
    Column("moves", BigInteger, nullable=False),
    Column("moves_checksum", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# Every account and game that was ever stored, so that look-alike names can be found quickly.
known_names = Table(
    "known_names",
    metadata,
    Column("kind", Text, primary_key=True),  # account or game.
    Column("name", Text, primary_key=True),
    Column("key", Text, nullable=False),  # The digest of the name's `look_alike_key`.
    Index("ix_known_names_key", "key", "kind"),
    sqlite_with_rowid=False,
)

# This table has each name under which each account sits at a stored table, for searching.
account_names = Table(
    "account_names",
    metadata,
    Column("account", Text, primary_key=True),
    Column("name_digest", Text, primary_key=True),  # A name may be too long for an index.
    Column("name", Text, nullable=False),  # It is empty for the seats without a name.
    Column("folded_account", Text, nullable=False),
    Column("folded_name", Text, nullable=False),
)

# This table has the ids of the stored tables that have capital letters or accents, for searching.
folded_table_ids = Table(
    "folded_table_ids",
    metadata,
    Column("table_id", Text, primary_key=True),
    Column("folded_digest", Text, nullable=False, index=True),
)

# This table has a row for each scan. Only the results of `site.published_scan` are ever shown.

scans = Table(
    "scans",
    metadata,
    Column("id", Id, primary_key=True),
    Column("status", Text, nullable=False),  # queued, running, done or failed.
    Column("started_at", Time, nullable=False),
    Column("finished_at", Time),
    Column("reason", Text),
    Column("report", JSON),
    Column("basis", JSON),  # What the scan rated; see `ScanInputs`.
    Column("cause", Text),  # The `FailureCause` of a scan that failed.
    sqlite_autoincrement=True,
)

# A row for each local date whose nightly scan has begun.
nights = Table(
    "nights",
    metadata,
    Column("day", Text, primary_key=True),
    Column("scan", Id),  # Null for the night before the service first started.
    Column("failed_sources", Integer),  # Null until its import has ended.
    Column("changed_tables", Integer),  # Stored tables that the SQL source changed or dropped.
)

# This table records which events have been announced as alerts. It has one row once an alert
# destination has been set.
webhook = Table(
    "webhook",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("scan", Id, nullable=False),  # The last nightly scan that was announced.
    Column("action", Id, nullable=False),
    Column("problems", JSON, nullable=False),  # The message keys of the announced problems.
    Column("problems_at", Time, nullable=False),
)

# Each row is the webhook or one chat service.
alert_destinations = Table(
    "alert_destinations",
    metadata,
    Column("name", Text, primary_key=True),
    Column("failures", Integer, nullable=False),  # The failed attempts since the last delivery.
    Column("paused_until", Time, nullable=False),  # The receiver's Retry-After sets this.
    Column("gone", Boolean, nullable=False),  # The receiver has answered 410.
)

# This table holds the alerts that are still to be delivered.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Text, primary_key=True),
    Column("type", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Time, nullable=False),
    Column("destination", Text, nullable=False, server_default="webhook"),
)

# The files of the watched folder that have been imported.
watched_files = Table(
    "watched_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("version", Text, nullable=False),  # Its size and time of change.
)

ratings = Table(
    "ratings",
    metadata,
    Column("scan", Id, ForeignKey("scans.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("game", Text, nullable=False),
    Column("account", Text, nullable=False, index=True),
    Column("rating", Double, nullable=False),
    Column("tables", Integer, nullable=False),
)

flags = Table(
    "flags",
    metadata,
    Column("scan", Id, ForeignKey("scans.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("queued", Boolean, nullable=False),
    Column("accounts", JSON, nullable=False),
    Column("body", JSON, nullable=False),
    # A flag is settled once a moderator's decision covers it.
    Column("settled", Boolean, nullable=False, server_default=false()),
)

flag_accounts = Table(
    "flag_accounts",
    metadata,
    Column("scan", Id, ForeignKey("scans.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("account", Text, primary_key=True, index=True),
)

# This table says how much of each account's play each statistical test examined. The body is an
# `AccountCoverage`.
coverage = Table(
    "coverage",
    metadata,
    Column("scan", Id, ForeignKey("scans.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("account", Text, nullable=False, index=True),
    Column("body", JSON, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("scan", Id, ForeignKey("scans.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("table_id", Text, nullable=False),
    Column("accounts", JSON, nullable=False),
    Index("ix_notices_table_id", "table_id", "scan"),
)
