"""This migration gives each decision the offences that it states, and an empty player's message.

Earlier decisions had neither. Their offences are the kinds of the evidence about each account,
except the kind of a reported move, which the reporter could choose.
"""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_cases = sa.table("cases", sa.column("id"), sa.column("grounds", sa.JSON))
_decisions = sa.table(
    "decisions",
    sa.column("id"),
    sa.column("case_id"),
    sa.column("terms", sa.JSON),
    sa.column("flags", sa.JSON),
)


def upgrade() -> None:
    tx = op.get_bind()
    query = sa.select(_decisions, _cases.c.grounds).where(_cases.c.id == _decisions.c.case_id)
    for row in tx.execute(query).all():
        accused = [(flag["kind"], flag["roles"]) for flag in row.flags]
        accused += [
            (reason["kind"], reason["accounts"])
            for reason in row.grounds
            # A case that was reopened may have gained reasons, which this decision did not judge.
            if reason["kind"] in row.terms["kinds"] and reason["note"]["key"] != "ground.thrown"
        ]
        offences = {}
        for account in row.terms["sanctions"]:
            kinds = {kind for kind, accounts in accused if account in accounts}
            offences[account] = sorted(kinds - {"other"}) or ["other"]
        terms = row.terms | {"offences": offences, "player_message": ""}
        tx.execute(sa.update(_decisions).where(_decisions.c.id == row.id).values(terms=terms))
