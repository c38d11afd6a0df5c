"""This module applies the labels `trusted` and `house` to flags.

Such a label *excludes* a flag from the queue: the flag becomes a lead, and is queued again when the
label ends. The stored flag names the label under the key ``excused_by``.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, Text, cast, select

from fairplay.core.messages.catalog import message
from fairplay.core.policy import PARTNER_KINDS
from fairplay.detection.flags import Flag
from fairplay.store.case_schema import labels
from fairplay.store.labels import in_force, labelled
from fairplay.store.scans import FlagRow, replace_flags
from fairplay.store.schema import flags, seats, tables

_EXCUSED_BY = flags.c.body["excused_by"].as_string()


@dataclass(frozen=True, slots=True)
class ExcludingLabels:
    """The labels in force that can exclude a flag."""

    trusted_groups: list[set[str]]
    house: set[str]
    # The tables that a suspected sandbagger shared with a house account.
    house_tables: Collection[str]

    def label_for(self, flag: Flag) -> str | None:
        """Return the name of the label that excludes the flag, if there is one."""
        if self.is_about_losing_to_house(flag):
            return "house"
        if any(group.issuperset(flag.accounts) for group in self.trusted_groups):
            return "trusted"
        return None

    def is_about_losing_to_house(self, flag: Flag) -> bool:
        """Return whether the flag is explained by losses to the site's own (house) accounts."""
        if flag.kind == "sandbagging":
            against_house = sum(table in self.house_tables for table in flag.tables)
            return 2 * against_house > len(flag.tables)
        if flag.kind not in PARTNER_KINDS or self.house.isdisjoint(flag.accounts):
            return False
        if flag.beneficiary:
            return flag.beneficiary in self.house
        # With no beneficiary, the flag is excluded if fewer than two of its accounts are ordinary
        # players. Two or more of those could still be helping each other.
        return len(set(flag.accounts) - self.house) < 2

    def apply(self, found: Iterable[Flag]) -> list[Flag]:
        """Return the flags as these labels leave them: queued flags first, and then by score."""
        return sorted(map(self._applied, found), key=lambda flag: (not flag.queued, -flag.score))

    def _applied(self, flag: Flag) -> Flag:
        if flag.excused_by:  # Undo the earlier exclusion. Its note is the last item of `innocent`.
            flag = replace(flag, queued=True, excused_by=None, innocent=flag.innocent[:-1])
        if flag.queued and (label := self.label_for(flag)):
            readings = [*flag.innocent, message(f"innocent.{label}")]
            return replace(flag, queued=False, excused_by=label, innocent=readings)
        return flag


def read_excluding_labels(tx: Connection, found: Iterable[Flag], now: datetime) -> ExcludingLabels:
    """Read the labels in force, and what else is needed to apply them to these flags."""
    sandbaggers = {flag.accounts[0] for flag in found if flag.kind == "sandbagging"}
    trusted = select(labels.c.accounts).where(labels.c.label == "trusted", in_force(now))
    house = set(tx.scalars(labelled("house", now)))
    house_tables: set[str] = set()
    for account in sandbaggers if house else ():
        played = select(seats.c.table_row).where(seats.c.account == account).correlate(None)
        against_house = select(tables.c.table_id).join(seats).where(tables.c.id.in_(played))
        house_tables.update(tx.scalars(against_house.where(seats.c.account.in_(house - {account}))))
    return ExcludingLabels(list(map(set, tx.scalars(trusted))), house, house_tables)


def apply_labels_to_scan(tx: Connection, scan: int, now: datetime) -> set[str]:
    """Bring a scan's stored flags in line with the labels in force.

    Return the accounts of the flags that changed. If there are any, the caller must call
    `settle_flags`, because the rows were written anew.
    """
    excused = select(flags).where(flags.c.scan == scan, _EXCUSED_BY.is_not(None))
    applying = select(labels).where(labels.c.label.in_(("trusted", "house")), in_force(now))
    if not tx.scalar(select(applying.exists() | excused.where(~flags.c.queued).exists())):
        return set()
    bodies = select(cast(flags.c.body, Text)).where(flags.c.scan == scan).order_by(flags.c.position)
    stored = list(map(msgspec.json.Decoder(Flag).decode, tx.scalars(bodies)))
    excluding = read_excluding_labels(tx, stored, now)
    changed = {
        name for flag in stored if excluding.apply([flag]) != [flag] for name in flag.accounts
    }
    if changed:
        rows = [
            FlagRow(flag.kind, flag.score, flag.queued, flag.accounts, msgspec.to_builtins(flag))
            for flag in excluding.apply(stored)
        ]
        replace_flags(tx, scan, rows)
    return changed
