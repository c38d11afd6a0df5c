"""Convert what schemas 0003 to 0006 stored, so that no other code needs to know the old forms.

- Annulments that acted at the tables themselves become dated lines with the same effect.
- Stored evidence becomes text in both languages, so that it needs no key of today's catalogs.
- Flags, decisions and cases get the fields and rows that earlier releases did not write.
- Network addresses are removed from text that people typed.

The Elo formula, the wording and the patterns here are frozen copies of those in schema 0006.
"""

import hashlib
import json
import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from itertools import groupby
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_Json = dict[str, Any]


def upgrade() -> None:
    tx = op.get_bind()
    _convert_annulments(tx)  # This reads the old terms, so it comes before their conversion.
    _complete_terms(tx)
    _record_reported_leads(tx)
    _record_first_versions(tx)
    _convert_evidence(tx)
    _remove_addresses(tx)


def _table(name: str, columns: str, json_columns: str = "") -> sa.TableClause:
    """Describe a table by the names of its columns, which are separated by spaces."""
    json_typed = (sa.column(each, sa.JSON) for each in json_columns.split())
    return sa.table(name, *map(sa.column, columns.split()), *json_typed)


_actions = _table("actions", "id", "message")
_audit = _table("audit", "id action case_id", "details")
_case_versions = _table("case_versions", "case_id version at", "state")
_cases = _table(
    "cases", "id status kinds beneficiary opened_at scan version", "accounts flags grounds summary"
)
_decisions = _table("decisions", "id case_id at", "terms flags")
_different_people = _table("different_people", "id one other different")
_flags = _table("flags", "scan position", "body")
_origins = _table("origins", "table_row seat device_alias")
_rating_lines = _table("rating_lines", "id at kind game account delta case_id decision_id")
_reports = _table("reports", "id case_id table_id", "reading")
_scans = _table("scans", "id", "basis")
_seats = _table("seats", "table_row seat account rank")
_tables = _table("tables", "id table_id game rated ended_at imported_at")


def _rewrite(
    tx: sa.Connection,
    column: sa.ColumnClause[Any],
    convert: Callable[[Any], Any],
    key: tuple[str, ...] = ("id",),
) -> None:
    """Convert each value of a column that is not null, and store the values that change."""
    table: Any = column.table
    keys = [table.c[name] for name in key]
    for *ids, old in tx.execute(sa.select(*keys, column)).all():
        if old is not None and (new := convert(old)) != old:
            this = (each == value for each, value in zip(keys, ids, strict=True))
            tx.execute(sa.update(table).where(*this).values({column.name: new}))


def _scan_inputs(tx: sa.Connection, scan: int | None = None) -> _Json:
    """Return the inputs of this scan, or else those of the published scan."""
    published = tx.scalar(sa.text("SELECT published_scan FROM site"))
    inputs = tx.scalar(sa.select(_scans.c.basis).where(_scans.c.id == (scan or published)))
    # Before the first scan, no ratings were shown and no settings were stored.
    default_rating = {"start": 1500, "k": [[0, 60], [10, 40], [20, 20]], "weight_seats": 4}
    return inputs or {"last_row": 0, "rating": default_rating}


# Annulments.

_Player = tuple[str, str]  # A game and an account.


class _Annulment(NamedTuple):
    decision_id: int
    case_id: int
    tables: set[str]
    sanctioned: Collection[str]


class _RatedTable(NamedTuple):
    counts_from: int  # Its end, or the time of its import if that was earlier.
    ended_at: int
    table_id: str
    ranks: dict[_Player, int]


def _convert_annulments(tx: sa.Connection) -> None:
    """Write the dated lines that give every player the rating that the old rule gave.

    Under the old rule, a sanctioned account kept only a loss at an annulled table, and everyone
    else kept only a gain. Each cancelled change becomes a line just after its table, so all later
    tables start from the same ratings as before. Lines cannot fall between tables that ended at
    the same instant, so such tables are rated under both rules, and the lines are the difference.
    """
    not_reversed = _decisions.c.id.not_in(sa.select(_table("reversals", "decision_id")))
    query = sa.select(_decisions.c.id, _decisions.c.case_id, _decisions.c.terms).where(not_reversed)
    annulments = [
        _Annulment(decision_id, case_id, set(terms["annulled"]), terms["sanctions"])
        for decision_id, case_id, terms in tx.execute(query.order_by(_decisions.c.id))
        if terms["annulled"] and not terms.get("dated_lines")
    ]
    if not annulments:
        return
    annulled = set[str]().union(*(each.tables for each in annulments))
    inputs = _scan_inputs(tx)
    settings, lines = inputs["rating"], []
    steps = _resets_and_lines(tx, not_reversed)
    ratings: dict[_Player, float] = {}
    finished = Counter[_Player]()
    tables = _rated_tables(tx, inputs["last_row"], annulled)
    games = {game for table in tables for game, _ in table.ranks}
    for instant, group in groupby(tables, lambda table: table.counts_from):
        while steps and steps[-1].at <= instant:
            steps.pop().apply(ratings, games, settings["start"])
        together = list(group)
        seated = dict.fromkeys(player for table in together for player in table.ranks)
        plain = {player: ratings.setdefault(player, settings["start"]) for player in seated}
        plain_finished = Counter({player: finished[player] for player in seated})
        causes: dict[_Player, _Annulment] = {}
        for table in together:
            own = [each for each in annulments if table.table_id in each.tables]
            for player, change in _rate(table, plain, plain_finished, settings).items():
                plain[player] += change
            for player, change in _rate(table, ratings, finished, settings).items():
                sanctioning = [each for each in own if player[1] in each.sanctioned]
                if own and (change > 0) == bool(sanctioning):
                    causes.setdefault(player, (sanctioning or own)[0])
                else:
                    ratings[player] += change
        for game, account in seated if causes else ():
            if delta := ratings[game, account] - plain[game, account]:
                cause = causes.get((game, account)) or next(iter(causes.values()))
                line = {"at": instant + 1, "game": game, "account": account, "delta": delta}
                lines.append(line | {"case_id": cause.case_id, "decision_id": cause.decision_id})
    if lines:
        tx.execute(sa.insert(_rating_lines).values(kind="annulment"), lines)


def _rated_tables(tx: sa.Connection, last_row: int, annulled: set[str]) -> list[_RatedTable]:
    """Return the rated tables of the published scan, in the order in which they count.

    If that scan has not seen one of the annulled tables, return all the rated tables.
    """
    unscanned = sa.select(_tables.c.table_id).where(_tables.c.id > last_row)
    query = sa.select(_tables, _seats.c.account, _seats.c.rank).where(
        _seats.c.table_row == _tables.c.id, _tables.c.rated == sa.true()
    )
    if annulled.isdisjoint(tx.scalars(unscanned)):
        query = query.where(_tables.c.id <= last_row)
    found: dict[int, _RatedTable] = {}
    for row in tx.execute(query.order_by(_tables.c.id, _seats.c.seat)):
        if row.id not in found:
            counts_from = min(row.ended_at, row.imported_at)
            found[row.id] = _RatedTable(counts_from, row.ended_at, row.table_id, {})
        found[row.id].ranks[row.game, row.account] = row.rank
    return sorted(found.values(), key=lambda table: table[:3])


class _Step(NamedTuple):
    """A stored reset or dated line."""

    at: int
    account: str
    is_reset: bool
    amounts: dict[str, float]  # By game: a line's amount, or the ratings that a reset keeps.

    def apply(self, ratings: dict[_Player, float], games: set[str], start: float) -> None:
        for game in games if self.is_reset else self.amounts:
            player = game, self.account
            if self.is_reset:
                ratings[player] = self.amounts.get(game, start)
            else:
                ratings[player] = ratings.get(player, start) + self.amounts[game]


def _resets_and_lines(tx: sa.Connection, not_reversed: sa.ColumnElement[bool]) -> list[_Step]:
    """Return the standing resets and all the lines, with the one that is applied first last."""
    lifted = set(tx.execute(sa.text("SELECT decision_id, account FROM lifted_sanctions")).all())
    query = sa.select(_decisions.c.id, _decisions.c.at, _decisions.c.terms).where(not_reversed)
    steps = [
        _Step(at, account, True, terms.get("lower", {}))
        for decision_id, at, terms in tx.execute(query)
        for account, action in terms["sanctions"].items()
        if action == "reset" and (decision_id, account) not in lifted
    ]
    for line in tx.execute(sa.select(_rating_lines).order_by(_rating_lines.c.id)):
        steps.append(_Step(line.at, line.account, False, {line.game: line.delta}))
    return sorted(steps, key=lambda step: step.at)[::-1]


def _rate(
    table: _RatedTable, ratings: dict[_Player, float], finished: Counter[_Player], settings: _Json
) -> dict[_Player, float]:
    """Return each player's Elo change at a table, and count the table in ``finished``."""
    size, changes = len(table.ranks), {}
    weight = min(size, settings["weight_seats"]) / 2 / (size - 1)
    for player, rank in table.ranks.items():
        surprise = 0.0
        for rival, rival_rank in table.ranks.items():
            outcome = (rank < rival_rank) - (rank > rival_rank)
            expected = math.tanh((ratings[player] - ratings[rival]) * math.log(10) / 800)
            surprise += (outcome - expected) / 2
        k = [value for tables, value in settings["k"] if tables <= finished[player]][-1]
        changes[player] = k * surprise * weight
        finished[player] += 1
    return changes


# Missing fields and rows.


def _complete_terms(tx: sa.Connection) -> None:
    """Give each decision today's terms. It has no unpaid suspects, as it repaid every suspect."""
    query = sa.select(_decisions, _cases.c.grounds).where(_cases.c.id == _decisions.c.case_id)
    for row in tx.execute(query).all():
        terms = {"lower": {}, "version": None, "unpaid": [], **row.terms}
        terms.pop("dated_lines", None)
        # A case that was reopened may have gained tables, which this decision did not cover.
        suspect = _suspect_tables(row.flags, row.grounds).intersection(terms["covered"])
        terms["offence_tables"] = (
            sorted(suspect.union(terms["annulled"])) if terms["sanctions"] else []
        )
        tx.execute(sa.update(_decisions).where(_decisions.c.id == row.id).values(terms=terms))


def _suspect_tables(flags: list[_Json], grounds: list[_Json]) -> set[str]:
    about_play = [flag for flag in flags if flag["kind"] != "multi_account"]
    return {table for part in about_play or grounds for table in part["tables"]}


def _record_reported_leads(tx: sa.Connection) -> None:
    """Record which open cases a reported lead opened, or a scan would mark them unsupported.

    Schema 0003 did not record this. Such a case has a report, but no queued flag or other reason,
    and no later scan has had to mark it.
    """
    marked = sa.select(_audit.c.case_id).where(_audit.c.action == "unsupported")
    query = sa.select(_cases, _audit.c.id.label("entry"), _audit.c.details).where(
        _cases.c.status == "open",
        _cases.c.id.in_(sa.select(_reports.c.case_id)),
        _cases.c.id.not_in(marked),
        _audit.c.case_id == _cases.c.id,
        _audit.c.action == "opened",
    )
    for case in tx.execute(query).all():
        if not case.grounds and not any(flag["queued"] for flag in case.flags):
            details = {"lead_of_scan": case.scan, **case.details}
            tx.execute(sa.update(_audit).where(_audit.c.id == case.entry).values(details=details))


def _record_first_versions(tx: sa.Connection) -> None:
    """Record the state of each open case of schema 0003, which had no versions.

    Without a state to compare with, the next scan would report every such case as changed.
    """
    latest = sa.select(_different_people).order_by(_different_people.c.id)
    different = {(row.one, row.other): row.different for row in tx.execute(latest)}
    unversioned = _cases.c.id.not_in(sa.select(_case_versions.c.case_id))
    for case in tx.execute(sa.select(_cases).where(_cases.c.status == "open", unversioned)).all():
        accounts = set(case.accounts)
        shared = (
            sa.select(_tables.c.table_id)
            .where(_seats.c.table_row == _tables.c.id, _seats.c.account.in_(accounts))
            .where(_tables.c.id <= _scan_inputs(tx, case.scan)["last_row"])
            .group_by(_tables.c.table_id)
            .having(sa.func.count() >= 2)  # Schema 0003 had no cases about solo play.
        )
        reported = sa.select(_reports.c.table_id).where(_reports.c.case_id == case.id)
        covered = {table for part in (*case.flags, *case.grounds) for table in part["tables"]}
        covered.update(tx.scalars(shared), filter(None, tx.scalars(reported)))
        pairs = (pair for pair, holds in different.items() if holds and accounts.issuperset(pair))
        state = {
            "merged_into": None,
            "decision": None,
            "lifted": [],
            "accounts": sorted(accounts),
            "kinds": case.kinds.split(),
            "beneficiary": case.beneficiary,
            "suspect_tables": _count_and_digest(_suspect_tables(case.flags, case.grounds)),
            "covered_tables": _count_and_digest(covered),
            "different_people": sorted(pairs),
            "unsupported": False,
        }
        row = {"case_id": case.id, "version": case.version, "at": case.opened_at, "state": state}
        tx.execute(sa.insert(_case_versions).values(row))


def _count_and_digest(tables: set[str]) -> tuple[int, str]:
    return len(tables), hashlib.sha256(json.dumps(sorted(tables)).encode()).hexdigest()[:32]


# Evidence.

# A function that returns an account's tables, each with the alias of the device used there.
_DevicesByTable = Callable[[str], dict[str, str | None]]


def _convert_evidence(tx: sa.Connection) -> None:
    @cache
    def devices_by_table(account: str) -> dict[str, str | None]:
        same_seat = (_origins.c.table_row == _seats.c.table_row) & (
            _origins.c.seat == _seats.c.seat
        )
        seated = _seats.join(_tables, _tables.c.id == _seats.c.table_row)
        query = sa.select(_tables.c.table_id, _origins.c.device_alias)
        query = query.select_from(seated.outerjoin(_origins, same_seat))
        return dict(tx.execute(query.where(_seats.c.account == account)).all())

    def convert_flags(flags: list[_Json]) -> list[_Json]:
        return [_convert_flag(flag, devices_by_table) for flag in flags]

    def convert_grounds(grounds: list[_Json]) -> list[_Json]:
        return [each | {"note": _convert(each["note"])} for each in grounds]

    _rewrite(tx, _flags.c.body, lambda flag: convert_flags([flag])[0], ("scan", "position"))
    _rewrite(tx, _decisions.c.flags, convert_flags)
    _rewrite(tx, _cases.c.flags, convert_flags)
    _rewrite(tx, _cases.c.grounds, convert_grounds)
    _rewrite(tx, _cases.c.summary, _convert)
    _rewrite(tx, _reports.c.reading, lambda move: move | {"note": _convert(move["note"])})
    _rewrite(tx, _actions.c.message, _convert_feed_message)


def _convert_flag(flag: _Json, played: _DevicesByTable) -> _Json:
    """Return a flag with its messages as text, and with every field that a flag has today."""

    def converted(items: list[_Json], field: str) -> list[_Json]:
        return [item | {field: _convert(item[field])} for item in items]

    signals = [{"basis": None, **each} for each in converted(flag["signals"], "label")]
    # The signals of a larger flag are those of its best pair, which was not recorded.
    own_signals = signals if len(flag["roles"]) <= 2 else []

    def member(account: str, role: str) -> _Json:
        cited = [
            each
            for each in flag["evidence"]
            if each["table_id"] in played(account) and _actor(each["note"]) in (account, None)
        ]
        return {
            "account": account,
            "role": role,
            "probability": None,  # It is unknown, because those scans did not store it.
            "signals": own_signals,
            "tables": [table for table in flag["tables"] if table in played(account)],
            "evidence": converted(cited, "note"),
            # The scheme of a pair is that of its feeder. A ring's may be another member's.
            "scheme": flag["scheme"] if role == "feeder" and len(flag["roles"]) == 2 else None,
        }

    def link(one: str, other: str) -> _Json:
        return {
            "accounts": [one, other],
            "probability": None,
            "shared_devices": len({*played(one).values()} & {*played(other).values()} - {None}),
            "tables_together": len(played(one).keys() & played(other).keys()),
            "signals": own_signals,
            "habits": [],
        }

    main, *others = flag["roles"]
    return {
        "members": [member(account, role) for account, role in flag["roles"].items()],
        "links": [link(main, other) for other in others if flag["kind"] == "multi_account"],
        "detector": None,
        "excused_by": None,
        **flag,
        "summary": _convert(flag["summary"]),
        "signals": signals,
        "evidence": converted(flag["evidence"], "note"),
        "comparisons": converted(flag["comparisons"], "behaviour"),
        "innocent": [_convert(reading) for reading in flag["innocent"]],
        "harm": {"chip_gains": {}, "chip_losses": {}, **flag["harm"]},
    }


def _actor(note: _Json) -> str | None:
    """Return the account whose move or table a note describes, if the note names one."""
    account: str | None = note["values"].get("did", note)["values"].get("who")
    return account


def _convert_feed_message(said: _Json) -> _Json:
    """Replace the four messages of schema 0003 that did not name the offence."""
    if said["key"] == "action.suspend":
        # Its time is shown in the site's zone, so it cannot become fixed text.
        offence = [{"key": "offence.other", "values": {}}]
        return {"key": "action.suspend_for", "values": said["values"] | {"offence": offence}}
    return _convert(said) if said["key"] in _wording()["en"] else said


def _convert(said: _Json) -> _Json:
    """Return a message as text in both languages.

    Three messages keep their keys, because the code reads their values.
    """
    key, values = said["key"], said["values"]
    if key == "summary.own_words":
        return said
    if key == "ground.by_hand":
        return said | {"values": values | {"reason": _without_addresses(values["reason"])}}
    if key == "ground.thrown":
        return said | {"values": values | {"note": _convert(values["note"])}}
    texts: _Json = {language: _Renderer(language).render(said) for language in ("en", "ko")}
    return {"key": "stored.text", "values": texts}


@cache
def _wording() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("0011_wording.toml").read_text("utf-8"))


class _Renderer(Formatter):
    def __init__(self, language: str) -> None:
        self._words = _wording()[language]

    def render(self, said: _Json) -> str:
        return self.format(self._words[said["key"]], **said["values"])

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, dict):
            return self.render(value)
        if isinstance(value, list):
            *first, last = [self.format_field(item, "") for item in value] or [""]
            if format_spec == "commas" or not first:
                return ", ".join([*first, last])
            return self._words["list.and"].format(first=", ".join(first), last=last)
        if format_spec.startswith("#"):
            form = "one" if value == 1 else "many"
            return self._words[f"{form}.{format_spec[1:]}"].format(f"{value:,}")
        return format(value, format_spec)


# Addresses.

_ADDRESS = re.compile(
    r"\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-f]{1,4}:){3,7}[0-9a-f:]{1,30}"
    r"|[0-9a-f:]{0,30}::[0-9a-f:]{0,30}(?:\.\d{1,3}){0,3}",
    re.IGNORECASE,
)
_IP_OR_DEVICE_FIELD = re.compile(r'("(?:ip|device)"\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|[^,}\]]*)')
# Each table that holds typed text, with the column of the text and the columns of its key.
_TYPED_TEXT = (
    ("appeals", "text", "id"),
    ("audit", "reason", "id"),
    ("decisions", "reason", "id"),
    ("labels", "reason", "id"),
    ("lifted_sanctions", "reason", "decision_id account"),
    ("reports", "text", "id"),
    ("reversals", "reason", "decision_id"),
    ("scans", "reason", "id"),
)


def _remove_addresses(tx: sa.Connection) -> None:
    for name, column, key in _TYPED_TEXT:
        table = _table(name, f"{column} {key}")
        _rewrite(tx, table.c[column], _without_addresses, tuple(key.split()))


def _without_addresses(text: str) -> str:
    return _ADDRESS.sub("[address]", _IP_OR_DEVICE_FIELD.sub(r"\1null", text))
