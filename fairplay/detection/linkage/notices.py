"""This module finds the seats that get a same-IP notice. Sharing an address is never a case."""

import numpy as np
import pandas as pd

from fairplay.detection.data.site import SiteArrays


def shared_addresses(site: SiteArrays) -> list[tuple[str, list[str]]]:
    """Return the table id and accounts of each group of seats at one address, oldest first."""
    known = np.flatnonzero(site.address >= 0)
    table_and_address = site.table[known].astype(np.int64) * len(site.address) + site.address[known]
    sharing = known[pd.Index(table_and_address).duplicated(keep=False)]
    columns = (column[sharing].tolist() for column in (site.table, site.address, site.player))
    groups: dict[tuple[int, int], list[str]] = {}
    for table, address, player in zip(*columns, strict=True):
        groups.setdefault((table, address), []).append(site.accounts[player])
    return [(site.table_ids[table], accounts) for (table, _), accounts in groups.items()]
