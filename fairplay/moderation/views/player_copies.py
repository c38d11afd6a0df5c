"""This module gathers the player's copy of a case's evidence file, which is for one account.

The copy holds only what its recipient may see, so no template can leak anything else. It names the
recipient and the accounts whose sanctions stand under the same decision, and nobody else.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import SOLO_KINDS, DecisionAction
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.decided import Refund
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.seating import tables_played
from fairplay.moderation.texts import as_id
from fairplay.moderation.views.case_files import CaseFile, read_case
from fairplay.moderation.views.conduct import Recipient, Statement, describe_move
from fairplay.moderation.views.evidence_files import record_export
from fairplay.moderation.views.shown_moves import CitedMove, read_stored_move
from fairplay.store.database import in_groups, reading
from fairplay.store.schema import seats
from fairplay.store.workspace import Workspace

_HIDDEN = "\N{FULL BLOCK}" * 3
# The paragraph of the policy that forbids each offence, if it has one.
_POLICY = {"kingmaking": "kingmaking", "multi_account": "self_play"} | {k: k for k in SOLO_KINDS}


@dataclass(frozen=True, slots=True)
class Sanction:
    """What a decision imposes on the recipient."""

    action: DecisionAction
    at: datetime
    until: datetime | None
    offences: list[Message]
    message: str
    annulled: list[str]  # The annulled tables at which the recipient sat.
    refunded: int  # The chips that victims get back. It is 0 if the recipient sat at no such table.
    policy: list[str]  # The names of the paragraphs of the policy that apply.


@dataclass(frozen=True, slots=True)
class PlayerCopy:
    """The copy for one account. It accuses that account of nothing if the decision spared it."""

    case_id: int
    account: str
    is_decided: bool
    sanction: Sanction | None = None
    statements: list[Statement] = field(default_factory=list)
    moves: list[CitedMove] = field(default_factory=list)


def read_player_copy(
    workspace: Workspace, case_id: int, account: str | None, *, by: Actor, now: datetime
) -> PlayerCopy:
    """Gather the copy for ``account``, and record the export in the audit log.

    The account may be left out if only one account can be meant.
    """
    file = read_case(workspace, case_id, by=by, now=now)
    copy = _copy_for(workspace, file, _recipient_of(file, account), now)
    record_export(workspace, case_id, by, now, audience="player", account=copy.account)
    return copy


def _recipient_of(file: CaseFile, account: str | None) -> str:
    if file.case.merged_into:
        raise ConflictError("merged", case=file.case.id, into=file.case.merged_into)
    if account is not None:
        if (account := as_id(account)) not in file.case.accounts:
            raise InvalidError("not_in_case", accounts=[account])
        return account
    # An account whose sanction was lifted is still a candidate. Otherwise its player could be sent
    # the copy for the one account that remains.
    sanctioned = list(file.decision.terms.sanctions) if file.decision else []
    candidates = sanctioned or file.case.accounts
    if len(candidates) > 1:
        raise InvalidError("recipient", accounts=candidates)
    return candidates[0]


def _copy_for(workspace: Workspace, file: CaseFile, account: str, now: datetime) -> PlayerCopy:
    decision, evidence = file.decision, file.evidence
    if decision and not decision.punishes(account):
        return PlayerCopy(file.case.id, account, is_decided=True)
    named = set(decision.sanctions) if decision else {account}
    offences = decision.terms.offences[account] if decision else evidence.offences_of(account)
    statements = Recipient(account, named).statements(evidence, offences)
    moves = list(
        _own_moves(workspace, statements, account, named, decision.at if decision else now)
    )
    sanction = None
    with reading(workspace.db) as tx:
        statements = [
            replace(each, tables=tables_played(tx, account, each.tables), cited=[])
            for each in statements
        ]
        if decision:
            refund = decision.terms.refund or Refund([], [], {})
            sanction = Sanction(
                decision.sanctions[account],
                decision.at,
                decision.terms.until,
                [message(f"offence.{offence}") for offence in offences],
                _redacted(tx, decision.terms.player_message, named, file),
                tables_played(tx, account, decision.terms.annulled),
                sum(refund.chips.values()) if tables_played(tx, account, refund.counted) else 0,
                [*(_POLICY[each] for each in offences if each in _POLICY), "appeal"],
            )
    return PlayerCopy(file.case.id, account, decision is not None, sanction, statements, moves)


def _own_moves(
    workspace: Workspace,
    statements: Sequence[Statement],
    account: str,
    named: Collection[str],
    as_of: datetime,
) -> Iterator[CitedMove]:
    """Yield the cited moves that the stored tables show the account to have made."""
    numbers: dict[str, int] = {}

    def alias(seated: str) -> str | Message:
        if seated in named:
            return seated
        return message("copy.player", number=numbers.setdefault(seated, len(numbers) + 1))

    cited = [(each.table_id, each.move) for own in statements for each in own.cited if each.move]
    for table_id, move in dict.fromkeys(cited):
        stored = read_stored_move(workspace, table_id, move, as_of)
        if stored is None or stored.step is None or stored.step.seat is None:
            continue
        if stored.accounts[stored.step.seat] == account and (note := describe_move(stored.step)):
            hands = stored.hands(alias)
            yield CitedMove(table_id, move, note, stored.ended_at, stored.round, hands)


def _redacted(tx: Connection, text: str, named: Collection[str], file: CaseFile) -> str:
    """Return free text with the ids and names of all but the ``named`` accounts blanked out."""
    if not text:
        return text
    involved = {report.reporter for report in file.reports}.union(file.case.accounts)
    words = {*re.findall(r"[\w@-]+", text), *re.findall(r"\w+", text, re.ASCII)}
    seated = select(seats.c.account, seats.c.name).where(seats.c.account.not_in(named)).distinct()
    theirs = seats.alias()
    played = select(theirs.c.table_row).where(theirs.c.account.in_(file.case.accounts))
    queries = [seated.where(seats.c.account.in_(group)) for group in in_groups(words | involved)]
    queries += [seated.where(seats.c.table_row.in_(played))]
    others = involved.union(*(filter(None, row) for query in queries for row in tx.execute(query)))
    others = {name for name in others if name.casefold() in text.casefold()}
    # The named accounts are matched too, so that an outsider's id inside one of theirs is kept.
    names = sorted(others.union(named), key=len, reverse=True)
    # A Korean particle follows a name without a space, so only Latin letters and digits extend a
    # name.
    pattern = rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z0-9])"
    return re.sub(pattern, lambda m: m[0] if m[0] in named else _HIDDEN, text, flags=re.I)
