"""What goes into a case's evidence file, for staff or for a sanctioned player."""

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
from fairplay.records.times import to_microseconds
from fairplay.replay.positions import faces_of
from fairplay.replay.steps import round_at
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.schema import seats, tables
from fairplay.store.tables import read_table
from fairplay.store.workspace import Workspace

Audience = Literal["staff", "player"]

# The values of messages that are text, and yet no account.
_IMPERSONAL = frozenset(("name", "korean", "card", "cards", "table", "game"))
_HIDDEN = "\N{FULL BLOCK}" * 3


class Hand(NamedTuple):
    """A card is None where this reader may not see it."""

    who: str | Message
    cards: list[tuple[str | None, bool]]  # Each with whether it was face up.
    moved: bool
    live: bool


class CitedMove(NamedTuple):
    """``hands`` are empty without a move, and for a table that was replaced after the decision."""

    evidence: Evidence
    ended_at: datetime | None
    round: int | None
    hands: list[Hand]


@dataclass(frozen=True, slots=True)
class EvidenceFile:
    """A player's copy has no `CaseFile`, so that no template can show more than is here."""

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
    """No scan changes a decided case, so this is the evidence as it was decided on."""
    file = read_case(workspace, case_id, by=by, now=now)
    case, decision, flags = file.case, file.decision, file.flags
    alias = _aliases(case.accounts) if audience == "player" else lambda account: account
    if audience == "player":
        with reading(workspace.db) as tx:
            flags = [
                _unnamed_flag(flag, alias, lambda text: _redacted(tx, text, file)) for flag in flags
            ]
            if decision:
                decision = replace(decision, actor="", reason=_redacted(tx, decision.reason, file))
    grounds = [ground for ground in file.grounds if ground.tables]  # A void table has left them.
    thrown = [g.note["values"] for g in grounds if g.note["key"] == "ground.thrown"]
    evidence = [cited for flag in flags for cited in flag.evidence]
    for move in thrown:
        note = _unnamed(move["note"], alias) if audience == "player" else move["note"]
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
    numbers: dict[str, int] = {}

    def alias(account: str) -> str | Message:
        if account in suspects:
            return account
        return message(
            "console.export.outsider", number=numbers.setdefault(account, len(numbers) + 1)
        )

    return alias


def _unnamed(value: Any, alias: _Alias) -> Any:
    """Any text that is not known to be impersonal counts as an account."""
    if isinstance(value, dict) and value["key"] == "stored.text":
        # Its text is fixed. If that names an outsider, a version without the outsider is stored.
        return value["values"].get("for_player", value)
    if isinstance(value, dict):
        own = {
            name: each if name in _IMPERSONAL and _is_text(each) else _unnamed(each, alias)
            for name, each in value["values"].items()
        }
        if value["key"].startswith("note.open_cards") and not isinstance(own["partner"], str):
            return message("note.outsiders_cards", who=own["who"], chance=own["chance"])
        return Message(key=value["key"], values=own)
    if isinstance(value, list):
        return [_unnamed(item, alias) for item in value]
    return alias(value) if isinstance(value, str) else value


def _is_text(value: object) -> bool:
    return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))


def _unnamed_flag(flag: Flag, alias: _Alias, redact: Callable[[str], str]) -> Flag:
    def unnamed(said: Message) -> Any:
        if flag.detector:  # Its words are an analyst's.
            return message(said["key"], text=redact(said["values"]["text"]))
        return _unnamed(said, alias)

    return replace(
        flag,
        summary=unnamed(flag.summary),
        signals=[],
        evidence=[replace(each, note=unnamed(each.note)) for each in flag.evidence],
        comparisons=[
            replace(each, behaviour=_unnamed(each.behaviour, alias))
            for each in flag.comparisons
            if alias(each.partner) == each.partner
        ],
        innocent=[],
    )


def _redacted(tx: Connection, reason: str, file: CaseFile) -> str:
    """A moderator's words, without the id or the name of any account but the suspects."""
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
    # The suspects are matched too, so that an outsider's id within one of theirs stays.
    others = {name for name in others if name.casefold() in reason.casefold()}
    names = sorted(others.union(suspects), key=len, reverse=True)
    # A Korean particle follows a name directly, so only Latin letters and digits prolong one.
    pattern = rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z0-9])"
    return re.sub(pattern, lambda m: m[0] if m[0] in suspects else _HIDDEN, reason, flags=re.I)


def _cited(workspace: Workspace, evidence: Evidence, alias: _Alias, as_of: datetime) -> CitedMove:
    record = read_table(workspace.db, evidence.table_id)
    stored = select(tables.c.imported_at, tables.c.fallback_reason)
    with reading(workspace.db) as tx:
        row = tx.execute(stored.where(tables.c.table_id == evidence.table_id)).first()
    if record is None or row is None or row.imported_at > to_microseconds(as_of):
        return CitedMove(evidence, None, None, [])
    play, move = None if row.fallback_reason else record.play, evidence.move
    if play is None or move is None or move > sum(map(len, play.events)):
        return CitedMove(evidence, record.ended_at, None, [])
    played = round_at(play, len(record.seats), move)
    step = next(each for each in played.steps if each.move == move)

    def hands() -> Iterator[Hand]:
        for at, (seat, place) in enumerate(zip(record.seats, step.before.places, strict=True)):
            who, up = alias(seat.account), step.after.places[at].face_up
            cards = sorted(place.cards, key=lambda card: card not in up)
            faces = [
                (face if who == seat.account or card in up else None, card in up)
                for card, face in zip(cards, faces_of(cards), strict=True)
            ]
            if faces:
                yield Hand(who, faces, at == step.seat, place.presence == "live")

    return CitedMove(evidence, record.ended_at, played.number, list(hands()))
