"""This migration records that no earlier decision refunded any chips."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_decisions = sa.table("decisions", sa.column("id"), sa.column("terms", sa.JSON))


def upgrade() -> None:
    tx = op.get_bind()
    for decision, terms in tx.execute(sa.select(_decisions)).all():
        this = sa.update(_decisions).where(_decisions.c.id == decision)
        tx.execute(this.values(terms=terms | {"refund": None}))
