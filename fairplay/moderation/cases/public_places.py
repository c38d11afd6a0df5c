"""This module tells public addresses and machines from private ones, using the stored tables.

The rule is that of `detection.linkage.traces`. Here its counts come from indexed queries.
"""

from statistics import fmean

from sqlalchemy import ColumnElement, Connection, distinct, func, select, true

from fairplay.detection.linkage.traces import PUBLIC_SIZE, is_public_place
from fairplay.store.schema import SAME_SEAT, origins, seats

_SEATED = seats.join(origins, SAME_SEAT)
_EVERY_SEAT = true()


def is_public_address(
    tx: Connection, address: str, counted: ColumnElement[bool] = _EVERY_SEAT
) -> bool:
    """Tell whether an address, given by its keyed hash, belongs to a public place.

    Only the rows of `origins` that match ``counted`` are considered.
    """
    is_there = origins.c.address_alias == address
    counts = func.count(distinct(seats.c.account)), func.count(distinct(origins.c.device_alias))
    accounts, machines = tx.execute(
        select(*counts).select_from(_SEATED).where(is_there, counted)
    ).one()
    if accounts < PUBLIC_SIZE or machines >= PUBLIC_SIZE:
        # The answer does not depend on where else these accounts play, which is costly to read.
        return bool(is_public_place(accounts, machines, 1.0))
    users = select(seats.c.account).select_from(_SEATED).where(is_there, counted).correlate(None)
    by_account = (
        select(func.count().filter(is_there), func.count(origins.c.address_alias))
        .select_from(_SEATED)
        .where(seats.c.account.in_(users), counted)
        .group_by(seats.c.account)
    )
    mean_share = fmean(there / anywhere for there, anywhere in tx.execute(by_account))
    return bool(is_public_place(accounts, machines, mean_share))


def is_public_machine(
    tx: Connection, device: str, counted: ColumnElement[bool] = _EVERY_SEAT
) -> bool:
    """Tell whether a device, given by its keyed hash, was seen only at one public address."""
    at = select(origins.c.address_alias).distinct().where(origins.c.device_alias == device, counted)
    addresses = tx.scalars(at.where(origins.c.address_alias.is_not(None)).limit(2)).all()
    return len(addresses) == 1 and is_public_address(tx, addresses[0], counted)
