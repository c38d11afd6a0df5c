"""Same-IP notices. Sharing an address is allowed: this is never a case."""

import pandas as pd


def shared_addresses(tables: pd.DataFrame, seats: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """The table id and accounts of each group of seats that share an address, oldest first."""
    known = seats[seats["address"].notna()]
    sharing = known[known.duplicated(["table", "address"], keep=False)]
    groups: dict[tuple[int, str], list[str]] = {}
    for table, address, account in sharing[["table", "address", "account"]].itertuples(index=False):
        groups.setdefault((table, address), []).append(account)
    table_ids = tables["table_id"].tolist()
    return [(table_ids[table], accounts) for (table, _), accounts in groups.items()]
