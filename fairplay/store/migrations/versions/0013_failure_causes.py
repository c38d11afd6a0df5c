"""This migration stores why each scan failed as a code, and renames the keys of health messages.

Earlier schemas stored only the English reason. The fragments below match the reasons that were
written then, and must not follow later changes of wording.
"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

# The first fragment that a reason contains gives its cause.
_CAUSES = {
    "it was stopped before it finished": "stopped",
    "its process ended before the scan began": "stopped",
    "a backup cut it short": "stopped",
    "the database failed": "database",
    "No space left": "disk",
    "worker": "worker",
}


def upgrade() -> None:
    op.drop_column("users", "seen_at")  # News now stays until a user marks it as seen.
    op.add_column("scans", sa.Column("cause", sa.Text()))
    tx = op.get_bind()
    scans = sa.table("scans", sa.column("id"), sa.column("reason"), sa.column("cause"))
    failed = sa.select(scans.c.id, scans.c.reason).where(scans.c.reason.is_not(None))
    for scan, reason in tx.execute(failed).all():
        cause = next((code for text, code in _CAUSES.items() if text in reason), "other")
        tx.execute(sa.update(scans).where(scans.c.id == scan).values(cause=cause))
    # Under their old keys, the problems that were already announced would be announced again.
    webhook = sa.table("webhook", sa.column("problems", sa.JSON()))
    if keys := tx.scalar(sa.select(webhook.c.problems)):
        renamed = [key.removeprefix("console.") for key in keys]
        tx.execute(sa.update(webhook).values(problems=renamed))
