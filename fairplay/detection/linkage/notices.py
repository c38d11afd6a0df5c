"""This module finds the seats that get a same-IP notice. Sharing an address is never a case."""

from collections.abc import Iterable

import numpy as np

from fairplay.detection.data.site import SiteArrays


def shared_addresses(site: SiteArrays) -> list[list[int]]:
    """Return the seats of each group that sat at one table from one address, oldest first."""
    known = np.flatnonzero(site.address >= 0)
    table_and_address = site.table[known].astype(np.int64) * len(site.address) + site.address[known]
    _, group, sizes = np.unique(table_and_address, return_inverse=True, return_counts=True)
    is_shared = sizes[group] > 1
    groups: dict[int, list[int]] = {}
    for seat, number in zip(known[is_shared].tolist(), group[is_shared].tolist(), strict=True):
        groups.setdefault(number, []).append(seat)
    return list(groups.values())


def notices_of(site: SiteArrays, groups: Iterable[list[int]]) -> list[tuple[str, list[str]]]:
    """Return the table id and the accounts of each group of seats."""
    return [
        (site.table_ids[site.table[seats[0]]], [site.accounts[site.player[seat]] for seat in seats])
        for seats in groups
    ]
