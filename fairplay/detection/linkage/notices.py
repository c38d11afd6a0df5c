"""Same-IP notices. Sharing an address is allowed: this is never a case."""

import numpy as np
import pandas as pd

from fairplay.detection.data.site import SiteArrays


def shared_addresses(site: SiteArrays) -> list[tuple[str, list[str]]]:
    """The table id and accounts of each group of seats that share an address, oldest first."""
    known = np.flatnonzero(site.address >= 0)
    place = site.table[known].astype(np.int64) * len(site.address) + site.address[known]
    sharing = known[pd.Index(place).duplicated(keep=False)]
    columns = (column[sharing].tolist() for column in (site.table, site.address, site.player))
    groups: dict[tuple[int, int], list[str]] = {}
    for table, address, player in zip(*columns, strict=True):
        groups.setdefault((table, address), []).append(site.accounts[player])
    return [(site.table_ids[table], accounts) for (table, _), accounts in groups.items()]
