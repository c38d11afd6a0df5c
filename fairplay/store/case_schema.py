"""This module defines the database tables for moderation.

They share ``metadata`` with the tables in `schema`.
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
    Table,
    Text,
    UniqueConstraint,
    false,
    select,
)

from fairplay.store.schema import Id
from fairplay.store.schema import metadata as metadata
from fairplay.store.time_type import Time

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
    Column("revoked_at", Time),
    Column("expires_at", Time),
    Column("last_used_at", Time),
    sqlite_autoincrement=True,
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text),  # A user of single sign-on has none.
    Column("created_at", Time, nullable=False),
    Column("new_since", Time),  # The user has marked the news up to this time as seen.
    Column("disabled", Boolean, nullable=False, server_default=false()),
    Column("issuer", Text),  # The issuer and the subject identify a user of single sign-on.
    Column("subject", Text),
    Column("totp_secret", Text),  # The user has a second factor if this is set.
    Column("last_totp_step", BigInteger),  # This is the time step of the last code that was used.
    Column("wrong_codes", Integer, nullable=False, server_default="0"),  # They came in a row.
    Column("recovery_digests", JSON),  # This lists the digests of the unused recovery codes.
    Column("enrolment_digest", Text),  # This is of the code that allows a new second factor.
    Column("enrolment_expires_at", Time),
    UniqueConstraint("issuer", "subject"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("expires_at", Time, nullable=False),
    Column("proof", Text, nullable=False, server_default="password"),
)

# This table holds the recent attempts to sign in that have not succeeded.
sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Time, nullable=False),
    Column("name_alias", Text, nullable=False),
    Column("client_alias", Text, nullable=False),
)

# This table links the names of staff members to the accounts that they play as.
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
    Column("opened_at", Time, nullable=False),
    Column("merged_into", Id, index=True),
    Column("claimed_by", Text),
    Column("claimed_until", Time),
    Column("scan", Id),  # The last scan that flagged the case.
    # The next seven columns are derived from `grounds` and `flags`, so that the queue is fast.
    Column("kinds", Text, nullable=False),  # The kinds are separated by spaces.
    Column("accounts", JSON, nullable=False),
    Column("beneficiary", Text),
    Column("score", Double, nullable=False),
    Column("harm", Double, nullable=False),
    Column("beneficiary_rating", Double, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("grounds", JSON, nullable=False),
    Column("flags", JSON, nullable=False),
    # The harm in chips, at cash tables.
    Column("harm_chips", Double, nullable=False, server_default="0"),
    Column("version", Integer, nullable=False, server_default="1"),
    Index("ix_cases_opened", "status", "opened_at"),
    sqlite_autoincrement=True,
)

# The queue is ordered by strength of evidence, harm done, the beneficiary's rating, and age.
PRIORITIES = cases.c.score, cases.c.harm, cases.c.harm_chips, cases.c.beneficiary_rating
QUEUE_ORDER = *(column.desc() for column in PRIORITIES), cases.c.id
Index("ix_cases_queue", cases.c.status, *QUEUE_ORDER)
Index("ix_cases_priority", *QUEUE_ORDER)  # This serves the list of cases of every status.

# This table holds the state of each version of a case, so that a refusal can say what changed.
case_versions = Table(
    "case_versions",
    metadata,
    Column("case_id", Id, ForeignKey("cases.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("at", Time, nullable=False),
    Column("state", JSON, nullable=False),
    # A version is news unless it is the first, or the suspects have merely played another table.
    Column("is_news", Boolean, nullable=False, server_default=false()),
    Index("ix_case_versions_news", "is_news", "at"),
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
    Column("at", Time, nullable=False, index=True),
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
    Column("at", Time, nullable=False),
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
    Column("at", Time, nullable=False),
    Column("actor", Text, nullable=False),
    Column("label", Text, nullable=False),  # trusted, watched, house or separated.
    Column("accounts", JSON, nullable=False),
    Column("reason", Text, nullable=False),
    Column("until", Time),
    Column("lifted_at", Time),
    sqlite_autoincrement=True,
)

label_accounts = Table(
    "label_accounts",
    metadata,
    Column("label_id", Id, ForeignKey("labels.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
)

# The remaining tables record decisions and their effects. Their rows are never deleted.

decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False, index=True),
    Column("at", Time, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("terms", JSON, nullable=False),
    Column("flags", JSON, nullable=False),  # The case's flags when it was decided.
    sqlite_autoincrement=True,
)

sanctions = Table(
    "sanctions",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("account", Text, primary_key=True, index=True),
    Column("kind", Text, nullable=False),  # warn, suspend, remove or reset.
    Column("until", Time),
)

reversals = Table(
    "reversals",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True, autoincrement=False),
    Column("at", Time, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

# A row here says that a decision is reversed for one account, and stands for the others.
lifted_sanctions = Table(
    "lifted_sanctions",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("account", Text, primary_key=True),
    Column("at", Time, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

STANDING = decisions.c.id.not_in(select(reversals.c.decision_id))
_LIFTED = select(lifted_sanctions).where(
    lifted_sanctions.c.decision_id == sanctions.c.decision_id,
    lifted_sanctions.c.account == sanctions.c.account,
)
SANCTION_STANDS = STANDING & ~_LIFTED.exists()

# Each row is a `rating.elo.DatedLine`.
rating_lines = Table(
    "rating_lines",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Time, nullable=False),
    Column("kind", Text, nullable=False),
    Column("game", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("delta", Double, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False),
    Column("decision_id", Id, ForeignKey("decisions.id"), nullable=False),
    sqlite_autoincrement=True,
)

# This table records whether two accounts were found to be different people. The latest row for a
# pair is the one in force. `one` sorts before `other`.
different_people = Table(
    "different_people",
    metadata,
    Column("id", Id, primary_key=True),
    Column("one", Text, nullable=False),
    Column("other", Text, nullable=False),
    Column("different", Boolean, nullable=False),
    Index("ix_different_people_pair", "one", "other"),
)

actions = Table(
    "actions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Time, nullable=False),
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
    Column("at", Time, nullable=False),
    Column("actor", Text),  # The actor is null if Fairplay changed a case by itself.
    Column("action", Text, nullable=False),
    Column("case_id", Id, ForeignKey("cases.id"), index=True),
    Column("reason", Text),
    Column("details", JSON, nullable=False),
    Index("ix_audit_action", "action", "at"),
    sqlite_autoincrement=True,
)
