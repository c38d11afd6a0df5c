"""This module stores a case's evidence, and keeps the case's summary columns in step with it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any

import msgspec
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from fairplay.core.api_fields import HIDDEN, StaffMessage
from fairplay.core.messages.catalog import message
from fairplay.core.policy import IDENTITY_KINDS, LOSING_KINDS, SOLO_KINDS
from fairplay.detection.flags import Evidence, Flag, Harm
from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.support import note_new_reason
from fairplay.store.case_schema import case_accounts, cases, report_accounts, reports
from fairplay.store.schema import ratings, site

# The keys of the notes of reasons that cite a move because of a report.
_REPORTED = ("ground.thrown", "ground.gift")

# These statements are built once, because a scan runs them for every open case.
_THE_CASE = cases.c.id == bindparam("case_id")
_ACCOUNTS = select(cases.c.accounts).where(_THE_CASE)
_REASONS = select(cases.c.grounds).where(_THE_CASE)
_UPDATE = update(cases).where(_THE_CASE)
_BEST_RATING = select(func.max(ratings.c.rating)).where(
    ratings.c.account == bindparam("account"),
    # Adding 0 stops SQLite from using the index on scans, which would read every rating.
    ratings.c.scan + 0 == select(site.c.published_scan).scalar_subquery(),
)


@dataclass(frozen=True, slots=True)
class CaseReason:
    """A reason for a case other than a flag, such as a reported move or a moderator's suspicion."""

    kind: str
    accounts: list[str]
    tables: list[str]
    note: StaffMessage
    beneficiary: Annotated[str | None, HIDDEN] = None
    # Only a gift that a table's review found has these: its harm in rating points, and in chips.
    gift_harm: Annotated[tuple[float, float] | None, HIDDEN] = None

    @property
    def reported_move(self) -> Evidence | None:
        """The thrown move that a player reported, if this reason is one and its table counts."""
        if self.note["key"] not in _REPORTED or not self.tables:
            return None
        values = self.note["values"]
        return Evidence(values["table"], values["move"], values["note"])


@dataclass(frozen=True)
class CaseEvidence:
    """Copies of a case's flags, strongest first, and its other reasons.

    The reasons are called ``grounds`` in the database and in the API. The properties that one
    page or row needs many times are cached.
    """

    flags: list[Flag] = field(default_factory=list)
    reasons: list[CaseReason] = field(default_factory=list)
    scan: int | None = None  # The scan that the flags came from.

    @property
    def accounts(self) -> list[str]:
        return list(dict.fromkeys(name for part in self._parts for name in part.accounts))

    @property
    def kinds(self) -> list[str]:
        return sorted({part.kind for part in self._parts})

    @property
    def beneficiary(self) -> str | None:
        return next((part.beneficiary for part in self._parts if part.beneficiary), None)

    @property
    def score(self) -> float:
        """The score of the strongest flag.

        No test weighs a reported gift, so it has no score. Its harm gives its place in the queue.
        """
        return max((flag.score for flag in self.flags), default=0.0)

    @cached_property
    def totals(self) -> Harm:
        """What each suspect gained, and each outsider lost, at the tables of the flags.

        If flags about an account have a table in common, only the one with most tables counts.
        """
        # `counted` has the earlier flags that count for each account, and `at_table` those that
        # cite each table. Both hold a flag's number, so that no list of tables is copied.
        counted, at_table = defaultdict[str, set[int]](set), defaultdict[str, list[int]](list)
        totals = Harm()
        for number, flag in enumerate(sorted(self.flags, key=lambda flag: -len(flag.tables))):
            pairs = list(zip(_parts_of(totals), _parts_of(flag.harm), strict=True))
            overlapping = {earlier for table in flag.tables for earlier in at_table[table]}
            names = {name for _, own in pairs for name in own}
            names = {name for name in names if counted[name].isdisjoint(overlapping)}
            for total, own in pairs:
                total.update({n: total.get(n, 0) + x for n, x in own.items() if n in names})
            for name in names:
                counted[name].add(number)
            for table in flag.tables:
                at_table[table].append(number)
        return totals

    @property
    def harm(self) -> float:
        """The rating that outsiders lost, or the rating that suspects gained if that is more.

        A sandbagger's harm is the rating that it gave away.
        """
        totals, gifts = self.totals, sum(points for points, _ in self._gift_harms())
        lost = 0 if self.is_about_losing else sum(totals.losses.values())
        return float(max(self._moved(totals.gains), lost, gifts))

    @property
    def harm_chips(self) -> float:
        """The chips that suspects won at cash tables, or that a sandbagger gave away.

        Outsiders' losses are not used here, because most of those chips went to other outsiders.
        """
        gifts = sum(chips for _, chips in self._gift_harms())
        return float(max(self._moved(self.totals.chip_gains), gifts))

    @property
    def is_about_losing(self) -> bool:
        """Whether the strongest flag accuses an account of losing on purpose to anybody."""
        return any(flag.kind in LOSING_KINDS for flag in self.flags[:1])

    @cached_property
    def probabilities(self) -> dict[str, dict[str, float | None]]:
        """By kind of flag and by account: the highest probability that a flag of that kind states.

        Pages show only this one, so that no account has two probabilities for one offence.
        """
        found = defaultdict[str, dict[str, float | None]](dict)
        for flag in self.flags:
            for member in flag.members:
                stated = member.probability, found[flag.kind].get(member.account)
                known = (each for each in stated if each is not None)
                found[flag.kind][member.account] = max(known, default=None)
        return dict(found)

    @cached_property
    def only_favoured(self) -> list[str]:
        """The accounts that others played for, and whose own moves show nothing."""
        members = [
            each for flag in self._on_play for each in flag.members if each.probability is not None
        ]
        idle = {each.account for each in members} - {
            each.account for each in members if each.scheme
        }
        return [account for account in self.accounts if account in idle]

    @cached_property
    def barely_active(self) -> list[str]:
        """The accused accounts whose own moves are not clear evidence in any flag about play.

        Such an account's probability rests mostly on its partners' moves, or on its ties to them.
        """
        accused = [each for flag in self._on_play for each in flag.members if each.scheme]
        barely = {each.account for each in accused if each.shows_little_itself}
        barely -= {each.account for each in accused if not each.shows_little_itself}
        return [account for account in self.accounts if account in barely]

    @property
    def suspect_tables(self) -> list[str]:
        """The tables of the flags about play, or else the tables that the other reasons cite.

        The tables of a flag about identity only show a shared device or address. Nobody need have
        cheated there.
        """
        parts: list[Flag] | list[CaseReason] = self._on_play or self.reasons
        return list(dict.fromkeys(table for part in parts for table in part.tables))

    @property
    def cited_tables(self) -> set[str]:
        return {table for part in self._parts for table in part.tables}

    @property
    def weak_accounts(self) -> list[str]:
        """The accounts that have only weak evidence against them in the flags.

        An account that is accused of returning after a ban is never listed.
        """
        members = [member for flag in self.flags for member in flag.members]
        weak = {member.account for member in members if member.is_weak}
        weak -= {member.account for member in members if not member.is_weak}
        weak -= {name for each in self.reasons if each.kind == "returned" for name in each.accounts}
        return [account for account in self.accounts if account in weak]

    def offences_of(self, account: str) -> list[str]:
        """Return the offences that an account is told of, unless the moderator chooses another.

        A reported move gives none, because its kind may be the reporter's choice.
        """
        reasons = [each for each in self.reasons if each.note["key"] not in _REPORTED]
        parts: list[Flag | CaseReason] = [*self.flags, *reasons]
        kinds = {part.kind for part in parts if account in part.accounts}
        return sorted(kinds - {"other"}) or ["other"]

    def _moved(self, gains: dict[str, float]) -> float:
        """Return what the suspects that gained have gained, or what a sandbagger gave away."""
        return sum(max(-gain if self.is_about_losing else gain, 0) for gain in gains.values())

    def _gift_harms(self) -> list[tuple[float, float]]:
        """Return the harm of each gift once, however often it was reported. Its giver is last."""
        harms = {(*r.tables, r.accounts[-1]): r.gift_harm for r in self.reasons if r.gift_harm}
        return list(harms.values())

    @property
    def _on_play(self) -> list[Flag]:
        """The flags that are about play, and not about identity."""
        return [flag for flag in self.flags if flag.kind not in IDENTITY_KINDS]

    @property
    def _parts(self) -> list[Flag | CaseReason]:
        return [*self.flags, *self.reasons]


def is_about(named: Collection[str], suspects: Collection[str]) -> bool:
    """Return whether the ``named`` accounts and the suspects overlap enough to be one matter.

    They must have two accounts in common, or one if either group has only one account.
    """
    return len(set(named) & set(suspects)) >= min(2, len(named), len(suspects))


def is_solo(kinds: Collection[str], accounts: Collection[str]) -> bool:
    """Return whether a case is about one account's own play. No other account ever joins it."""
    return not SOLO_KINDS.isdisjoint(kinds) and len(accounts) == 1


def read_evidence(tx: Connection, case_id: int) -> CaseEvidence:
    columns = cases.c.flags, cases.c.grounds.label("reasons"), cases.c.scan
    query = select(*columns).where(cases.c.id == case_id)
    return msgspec.convert(tx.execute(query).one(), CaseEvidence, from_attributes=True)


def read_reasons(tx: Connection, case_id: int) -> list[CaseReason]:
    return msgspec.convert(
        tx.execute(_REASONS, {"case_id": case_id}).scalar_one(), list[CaseReason]
    )


def open_case_about(
    tx: Connection, accounts: Collection[str], besides: Collection[int] = ()
) -> int | None:
    """Return the oldest open case that a new reason about these accounts could join."""
    fitting = (
        case_id
        for case_id, suspects, solo in _open_cases(tx, accounts, besides)
        if is_about(accounts, suspects) and (len(accounts) == 1 or not solo)
    )
    return next(fitting, None)


def duplicate_cases(
    tx: Connection, accounts: Collection[str], solo: bool, besides: Collection[int] = ()
) -> list[int]:
    """Return the open cases that a case on these accounts would duplicate, oldest first."""
    found = _open_cases(tx, accounts, besides)
    return [case_id for case_id, held, alone in found if alone == solo and is_about(accounts, held)]


def solo_case_of(tx: Connection, accounts: Collection[str]) -> int | None:
    """Return the oldest open case about the solo play of one of these accounts."""
    return next((case_id for case_id, _, solo in _open_cases(tx, accounts) if solo), None)


def open_case(
    tx: Connection,
    evidence: CaseEvidence,
    now: datetime,
    by: Actor | None = None,
    reason: str | None = None,
    **details: object,
) -> int:
    """Open a case and return its id. The caller must then call `note_version`."""
    new = insert(cases).values(status="open", opened_at=now, version=0, **_row(tx, evidence))
    case_id: int = tx.execute(new.returning(cases.c.id)).scalar_one()
    audit.log(tx, "opened", case_id, by, now, reason, accounts=evidence.accounts, **details)
    _name_accounts(tx, case_id, evidence.accounts)
    return case_id


def update_case(tx: Connection, case_id: int, evidence: CaseEvidence, now: datetime) -> None:
    """Replace a case's evidence, and note in its history if its accounts change."""
    known = tx.execute(_ACCOUNTS, {"case_id": case_id}).scalar_one()
    tx.execute(_UPDATE, {"case_id": case_id, **_row(tx, evidence)})
    if set(evidence.accounts) != set(known):
        grew = set(evidence.accounts) > set(known)
        audit.log(
            tx, "extended" if grew else "revised", case_id, None, now, accounts=evidence.accounts
        )
        _name_accounts(tx, case_id, evidence.accounts)


def add_reason(tx: Connection, case_id: int, reason: CaseReason, now: datetime) -> bool:
    """Add a reason to a case. Return False if the case already has that reason."""
    held = read_evidence(tx, case_id)
    if reason in held.reasons:
        return False
    update_case(tx, case_id, CaseEvidence(held.flags, [*held.reasons, reason], held.scan), now)
    note_new_reason(tx, case_id, now)
    return True


def attach_reports(tx: Connection, case_id: int, accounts: Collection[str]) -> None:
    """Attach to a case the reports about its accounts that have the status "noted"."""
    named = select(report_accounts.c.report_id).where(report_accounts.c.account.in_(accounts))
    noted = select(reports.c.id, reports.c.accounts).where(reports.c.status == "noted")
    joined = update(reports).values(status="open", case_id=case_id, message=message("report.open"))
    for report, reported in tx.execute(noted.where(reports.c.id.in_(named))).all():
        if is_about(reported, accounts):
            tx.execute(joined.where(reports.c.id == report))


def _open_cases(
    tx: Connection, accounts: Collection[str], besides: Collection[int] = ()
) -> list[tuple[int, list[str], bool]]:
    """Return the id, accounts and `is_solo` of each open case on these accounts, oldest first."""
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(accounts))
    query = select(cases.c.id, cases.c.accounts, cases.c.kinds).where(cases.c.status == "open")
    found = tx.execute(
        query.where(cases.c.id.in_(named), cases.c.id.not_in(besides)).order_by(cases.c.id)
    )
    return [(case_id, held, is_solo(kinds.split(), held)) for case_id, held, kinds in found]


def _name_accounts(tx: Connection, case_id: int, accounts: list[str]) -> None:
    """Index a case under these accounts, and attach the reports about them."""
    tx.execute(delete(case_accounts).where(case_accounts.c.case_id == case_id))
    tx.execute(insert(case_accounts), [{"case_id": case_id, "account": a} for a in accounts])
    attach_reports(tx, case_id, accounts)


def _parts_of(harm: Harm) -> list[dict[str, float]]:
    return [harm.gains, harm.losses, harm.chip_gains, harm.chip_losses]


def _row(tx: Connection, evidence: CaseEvidence) -> dict[str, Any]:
    """Return the values of a case's row that follow from its evidence."""
    return {
        "kinds": " ".join(evidence.kinds),
        "accounts": evidence.accounts,
        "beneficiary": evidence.beneficiary,
        "score": evidence.score,
        "harm": evidence.harm,
        "harm_chips": evidence.harm_chips,
        "beneficiary_rating": tx.scalar(_BEST_RATING, {"account": evidence.beneficiary}) or 0.0,
        "summary": evidence.flags[0].headline if evidence.flags else evidence.reasons[0].note,
        "flags": evidence.flags,
        "grounds": evidence.reasons,
        "scan": evidence.scan,
    }
