"""The tables of moderation. With those of `schema`, they make up ``metadata``."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    select,
)

from fairplay.store.schema import Id
from fairplay.store.schema import metadata as metadata

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
    sqlite_autoincrement=True,
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("seen_at", BigInteger),  # When the user last saw the queue.
    Column("new_since", BigInteger),  # The same, before the present visit.
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

# The recent attempts that have not succeeded.
sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("name_alias", Text, nullable=False),
    Column("client_alias", Text, nullable=False),
)

# The player accounts of the site's own people, by the name that they act under.
staff_accounts = Table(
    "staff_accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("account", Text, primary_key=True),
)

cases = Table(
    "cases",
    metadata,
    Column("id", Id, primary_key=True),
    Column("status", Text, nullable=False),  # open, decided or merged.
    Column("opened_at", BigInteger, nullable=False),
    Column("merged_into", Id),
    Column("claimed_by", Text),
    Column("claimed_until", BigInteger),
    Column("scan", Id),  # The last that flagged it.
    # These six are worked out from the last two, for the queue.
    Column("kinds", Text, nullable=False),  # Separated by spaces.
    Column("accounts", JSON, nullable=False),
    Column("beneficiary", Text),
    Column("score", Double, nullable=False),
    Column("harm", Double, nullable=False),
    Column("beneficiary_rating", Double, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("grounds", JSON, nullable=False),
    Column("flags", JSON, nullable=False),
    Column("harm_chips", Double, nullable=False, server_default="0"),  # As `harm`, at cash tables.
    Column("version", Integer, nullable=False, server_default="1"),
    Index("ix_cases_status", "status", "score"),
    sqlite_autoincrement=True,
)

# What each version of a case stood for, so that a refusal can say what has changed since.
case_versions = Table(
    "case_versions",
    metadata,
    Column("case_id", Id, ForeignKey("cases.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("state", JSON, nullable=False),
)

case_accounts = Table(
    "case_accounts",
    metadata,
    Column("case_id", Id, ForeignKey("cases.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
)

reports = Table(
    "reports",
    metadata,
    Column("id", Id, primary_key=True),
    Column("fingerprint", Text, nullable=False, unique=True),
    Column("at", BigInteger, nullable=False),
    Column("reporter", Text, nullable=False, index=True),
    Column("accounts", JSON, nullable=False),
    Column("reason", Text, nullable=False),
    Column("table_id", Text),
    Column("move", BigInteger),
    Column("text", Text),
    Column("status", Text, nullable=False, index=True),
    Column("case_id", Id, ForeignKey("cases.id"), index=True),
    Column("message", JSON, nullable=False),
    Column("reading", JSON),
    sqlite_autoincrement=True,
)

report_accounts = Table(
    "report_accounts",
    metadata,
    Column("report_id", Id, ForeignKey("reports.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
)

appeals = Table(
    "appeals",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False, index=True),
    Column("decision_id", Id, ForeignKey("decisions.id"), nullable=False),
    Column("account", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("status", Text, nullable=False),  # open, upheld or reversed.
    sqlite_autoincrement=True,
)

labels = Table(
    "labels",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("label", Text, nullable=False),  # trusted, watched or house.
    Column("accounts", JSON, nullable=False),
    Column("reason", Text, nullable=False),
    Column("until", BigInteger),
    Column("lifted_at", BigInteger),
    sqlite_autoincrement=True,
)

label_accounts = Table(
    "label_accounts",
    metadata,
    Column("label_id", Id, ForeignKey("labels.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
)

# Verdicts. Rows are only ever added to these.

decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False, index=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("terms", JSON, nullable=False),
    Column("flags", JSON, nullable=False),  # The evidence as it stood.
    sqlite_autoincrement=True,
)

sanctions = Table(
    "sanctions",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
    Column("kind", Text, nullable=False),  # warn, suspend, remove or reset.
    Column("until", BigInteger),
)

reversals = Table(
    "reversals",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True, autoincrement=False),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

# A decision that is reversed for one account, and stands for the others.
lifted_sanctions = Table(
    "lifted_sanctions",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("account", Text, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

STANDING = decisions.c.id.not_in(select(reversals.c.decision_id))
_LIFTED = select(lifted_sanctions).where(
    lifted_sanctions.c.decision_id == sanctions.c.decision_id,
    lifted_sanctions.c.account == sanctions.c.account,
)
SANCTION_STANDS = STANDING & ~_LIFTED.exists()

# See `DatedLine`.
rating_lines = Table(
    "rating_lines",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("game", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("delta", Double, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False),
    Column("decision_id", Id, ForeignKey("decisions.id"), nullable=False),
    sqlite_autoincrement=True,
)

# The latest row for a pair holds. ``one`` sorts before ``other``.
different_people = Table(
    "different_people",
    metadata,
    Column("id", Id, primary_key=True),
    Column("one", Text, nullable=False),
    Column("other", Text, nullable=False),
    Column("different", Boolean, nullable=False),
)

actions = Table(
    "actions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("type", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False),
    Column("message", JSON, nullable=False),
    Column("details", JSON, nullable=False),
    sqlite_autoincrement=True,
)

audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text),  # Null for what Fairplay did to a case by itself.
    Column("action", Text, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), index=True),
    Column("reason", Text),
    Column("details", JSON, nullable=False),
    sqlite_autoincrement=True,
)
