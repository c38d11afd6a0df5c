"""This module gathers the contents of a case's evidence file, for staff or a sanctioned player."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select

from fairplay.core.messages.catalog import Message, message
from fairplay.detection.flags import Evidence, Flag
from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.decided import Decision
from fairplay.moderation.views.case_files import CaseFile, read_case
from fairplay.replay.positions import faces_of
from fairplay.replay.steps import round_at
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.schema import seats, tables
from fairplay.store.tables import read_table
from fairplay.store.workspace import Workspace

Audience = Literal["staff", "player"]

# The names of message values that are text, but are not accounts.
_IMPERSONAL = frozenset(("name", "korean", "card", "cards", "table", "game"))
_HIDDEN = "\N{FULL BLOCK}" * 3


class SeatCards(NamedTuple):
    """One seat's cards at a cited move. A card is None if the reader may not see it."""

    who: str | Message
    cards: list[tuple[str | None, bool]]  # Each card, and whether it was face up.
    moved: bool
    live: bool


class CitedMove(NamedTuple):
    """A cited move. ``hands`` is empty if no move is cited, or if the table was replaced since."""

    evidence: Evidence
    ended_at: datetime | None
    round: int | None
    hands: list[SeatCards]


@dataclass(frozen=True, slots=True)
class EvidenceFile:
    """An evidence file. A player's copy has no ``staff`` part, so no template can leak it."""

    case_id: int
    kinds: list[str]
    accounts: list[str]
    flags: list[Flag]
    cited: list[CitedMove]
    tables: list[str]
    decision: Decision | None
    staff: CaseFile | None


def read_evidence_file(
    workspace: Workspace, case_id: int, audience: Audience, *, by: Actor, now: datetime
) -> EvidenceFile:
    """Gather a case's evidence file, and record the export in the audit log.

    No scan changes a decided case, so its file shows the evidence on which it was decided.
    """
    file = read_case(workspace, case_id, by=by, now=now)
    case, decision, flags = file.case, file.decision, file.flags
    alias = _aliases(case.accounts) if audience == "player" else lambda account: account
    if audience == "player":
        with reading(workspace.db) as tx:
            flags = [
                _anonymous_flag(flag, alias, lambda text: _redacted(tx, text, file))
                for flag in flags
            ]
            if decision:
                decision = replace(decision, actor="", reason=_redacted(tx, decision.reason, file))
    reasons = [reason for reason in file.grounds if reason.tables]  # A void table has left them.
    thrown = [each.note["values"] for each in reasons if each.note["key"] == "ground.thrown"]
    evidence = [cited for flag in flags for cited in flag.evidence]
    for move in thrown:
        note = _anonymous(move["note"], alias) if audience == "player" else move["note"]
        evidence.append(Evidence(move["table"], move["move"], note))
    cited = [_cited(workspace, each, alias, decision.at if decision else now) for each in evidence]
    with writing(workspace.db) as tx:
        if not audit.was_just_done(tx, "exported", case_id, by, now, audience=audience):
            audit.log(tx, "exported", case_id, by, now, audience=audience)
    staff = file if audience == "staff" else None
    suspect = file.suspect_tables
    return EvidenceFile(case_id, case.kinds, case.accounts, flags, cited, suspect, decision, staff)


_Alias = Callable[[str], str | Message]


def _aliases(suspects: Collection[str]) -> _Alias:
    """Return a function that keeps suspects' ids, and calls outsiders "Player 1" and so on."""
    numbers: dict[str, int] = {}

    def alias(account: str) -> str | Message:
        if account in suspects:
            return account
        return message("export.outsider", number=numbers.setdefault(account, len(numbers) + 1))

    return alias


def _anonymous(value: Any, alias: _Alias) -> Any:
    """Replace the outsiders in a message by their aliases, and drop their hidden cards.

    To be safe, any text that is not known to be impersonal is treated as an account.
    """
    if isinstance(value, dict) and value["key"] == "stored.text":
        # Its text is fixed. If that names an outsider, a version without the outsider is stored.
        return value["values"].get("for_player", value)
    if isinstance(value, dict):
        own = {
            name: each if name in _IMPERSONAL and _is_text(each) else _anonymous(each, alias)
            for name, each in value["values"].items()
        }
        if value["key"].startswith("note.open_cards") and not isinstance(own["partner"], str):
            return message("note.outsiders_cards", who=own["who"], chance=own["chance"])
        return Message(key=value["key"], values=own)
    if isinstance(value, list):
        return [_anonymous(item, alias) for item in value]
    return alias(value) if isinstance(value, str) else value


def _is_text(value: object) -> bool:
    return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))


def _anonymous_flag(flag: Flag, alias: _Alias, redact: Callable[[str], str]) -> Flag:
    """Return a flag for a player's copy, without outsiders, signals or innocent readings."""

    def anonymous(said: Message) -> Any:
        if flag.detector:  # An analyst's detector writes free text.
            return message(said["key"], text=redact(said["values"]["text"]))
        return _anonymous(said, alias)

    return replace(
        flag,
        summary=anonymous(flag.summary),
        signals=[],
        evidence=[replace(each, note=anonymous(each.note)) for each in flag.evidence],
        comparisons=[
            replace(each, behaviour=_anonymous(each.behaviour, alias))
            for each in flag.comparisons
            if alias(each.partner) == each.partner
        ],
        innocent=[],
    )


def _redacted(tx: Connection, reason: str, file: CaseFile) -> str:
    """Return free text with the ids and names of all accounts but the suspects blanked out."""
    suspects, reporters = file.case.accounts, {report.reporter for report in file.reports}
    words = {*re.findall(r"[\w@-]+", reason), *re.findall(r"\w+", reason, re.ASCII)}
    seated = (
        select(seats.c.account, seats.c.name).where(seats.c.account.not_in(suspects)).distinct()
    )
    theirs = seats.alias()
    played = select(theirs.c.table_row).where(theirs.c.account.in_(suspects))
    queries = [seated.where(seats.c.account.in_(group)) for group in in_groups(words | reporters)]
    queries += [seated.where(seats.c.table_row.in_(played))]
    others = reporters.union(*(filter(None, row) for query in queries for row in tx.execute(query)))
    # The suspects are matched too, so that an outsider's id inside a suspect's id is kept.
    others = {name for name in others if name.casefold() in reason.casefold()}
    names = sorted(others.union(suspects), key=len, reverse=True)
    # A Korean particle follows a name without a space, so only Latin letters and digits extend a
    # name.
    pattern = rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z0-9])"
    return re.sub(pattern, lambda m: m[0] if m[0] in suspects else _HIDDEN, reason, flags=re.I)


def _cited(workspace: Workspace, evidence: Evidence, alias: _Alias, as_of: datetime) -> CitedMove:
    """Return a cited move with the hands at the table, as far as the reader may see them."""
    record = read_table(workspace.db, evidence.table_id)
    stored = select(tables.c.imported_at, tables.c.fallback_reason)
    with reading(workspace.db) as tx:
        row = tx.execute(stored.where(tables.c.table_id == evidence.table_id)).first()
    if record is None or row is None or row.imported_at > as_of:
        return CitedMove(evidence, None, None, [])
    play, move = None if row.fallback_reason else record.play, evidence.move
    if play is None or move is None or move > sum(map(len, play.events)):
        return CitedMove(evidence, record.ended_at, None, [])
    played = round_at(play, len(record.seats), move)
    step = next(each for each in played.steps if each.move == move)

    def hands() -> Iterator[SeatCards]:
        for at, (seat, place) in enumerate(zip(record.seats, step.before.places, strict=True)):
            who, up = alias(seat.account), step.after.places[at].face_up
            cards = sorted(place.cards, key=lambda card: card not in up)
            faces = [
                (face if who == seat.account or card in up else None, card in up)
                for card, face in zip(cards, faces_of(cards), strict=True)
            ]
            if faces:
                yield SeatCards(who, faces, at == step.seat, place.presence == "live")

    return CitedMove(evidence, record.ended_at, played.number, list(hands()))
