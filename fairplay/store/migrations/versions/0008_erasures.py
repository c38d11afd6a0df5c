"""This migration records erasures and journals, and stops SQLite from reusing public ids."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_WITH_PUBLIC_IDS = (
    *("scans", "quarantine", "tokens", "cases", "reports", "appeals"),
    *("labels", "decisions", "rating_lines", "actions", "audit"),
)
_PERSONAL_COLUMNS = {
    "origins": ("ip", "device", "address_alias", "device_alias"),
    "quarantine": ("text", "fingerprint"),
}


def upgrade() -> None:
    op.create_table(
        "journals",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_journals"),
    )
    erasures = op.create_table(
        "erasures",
        sa.Column("id", _ID, nullable=False),
        sa.Column("account", sa.Text()),
        sa.Column("ended_before", sa.BigInteger(), nullable=False),
        sa.Column("erased_at", sa.BigInteger(), nullable=False),
        sa.Column("sanctioned_since", sa.BigInteger()),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_erasures"),
    )
    _copy_erasures_from_audit(erasures)
    if op.get_bind().dialect.name == "sqlite":
        for name in _WITH_PUBLIC_IDS:
            _add_autoincrement(name)
    else:
        _stop_sampling_personal_data()


def _copy_erasures_from_audit(erasures: sa.Table) -> None:
    tx = op.get_bind()
    audit = sa.table("audit", sa.column("at"), sa.column("action"), sa.column("details", sa.JSON()))
    query = sa.select(audit.c.at, audit.c.details).where(audit.c.action == "erasure")
    for at, details in tx.execute(query).all():
        row = {"account": details["account"], "ended_before": at, "erased_at": at}
        tx.execute(erasures.insert().values(**row, finished=True))


def _add_autoincrement(name: str) -> None:
    """Create a SQLite table again with AUTOINCREMENT, which lets a restore set its next id.

    Alembic's batch mode cannot do this while other tables refer to the rows. Here the foreign
    keys are checked at the commit, when the rows are back.
    """
    tx = op.get_bind()
    table = sa.Table(name, sa.MetaData(), autoload_with=tx, sqlite_autoincrement=True)
    op.execute("PRAGMA defer_foreign_keys = ON")
    op.execute(f"CREATE TABLE saved_rows AS SELECT * FROM {name}")
    table.drop(tx)
    table.create(tx)
    op.execute(f"INSERT INTO {name} SELECT * FROM saved_rows")
    op.execute("DROP TABLE saved_rows")


def _stop_sampling_personal_data() -> None:
    """Keep PostgreSQL from copying sample values into its statistics, which erasure misses."""
    for table, columns in _PERSONAL_COLUMNS.items():
        for column in columns:
            op.execute(f'ALTER TABLE {table} ALTER COLUMN "{column}" SET STATISTICS 0')
            # Setting the type that the column already has deletes its existing statistics.
            op.execute(f'ALTER TABLE {table} ALTER COLUMN "{column}" TYPE text')
