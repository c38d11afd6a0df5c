"""This migration adds single sign-on, second factors, and each token's end and last use."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("expires_at", sa.BigInteger()))
    op.add_column("tokens", sa.Column("last_used_at", sa.BigInteger()))
    op.add_column(
        "sign_ins", sa.Column("proof", sa.Text(), nullable=False, server_default="password")
    )
    with op.batch_alter_table("users") as users:
        users.alter_column("password_hash", existing_type=sa.Text(), nullable=True)
        columns: tuple[sa.Column[Any], ...] = (
            sa.Column("disabled", sa.Boolean(), nullable=False, server_default=sa.false()),
            sa.Column("issuer", sa.Text()),
            sa.Column("subject", sa.Text()),
            sa.Column("totp_secret", sa.Text()),
            sa.Column("last_totp_step", sa.BigInteger()),
            sa.Column("wrong_codes", sa.Integer(), nullable=False, server_default="0"),
            sa.Column("recovery_digests", sa.JSON()),
            sa.Column("enrolment_digest", sa.Text()),
            sa.Column("enrolment_expires_at", sa.BigInteger()),
        )
        for column in columns:
            users.add_column(column)
        users.create_unique_constraint("uq_users_issuer", ["issuer", "subject"])
