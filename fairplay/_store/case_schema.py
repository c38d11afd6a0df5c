"""The tables of moderation. With those of `schema`, they make up ``metadata``."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Table, Text

from fairplay._store.schema import Id
from fairplay._store.schema import metadata as metadata

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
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
    Index("ix_cases_status", "status", "score"),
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

STANDING = decisions.c.id.not_in(reversals.select().with_only_columns(reversals.c.decision_id))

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
)
