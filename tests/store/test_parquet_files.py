"""Cached moves and ledgers come back as they were written, or are known to be damaged."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from fairplay.rating.ledger import Ledger, ledger_of
from fairplay.store.cache.files import DamagedCacheError
from fairplay.store.cache.ledgers import has_ledger, read_ledgers, write_ledger
from fairplay.store.cache.parquet_files import list_column, read_parquet, write_parquet
from fairplay.store.frames import read_site
from tests.support import import_records, results_table


def test_a_change_to_any_byte_is_found_and_the_file_is_ordinary_parquet(tmp_path):
    path = tmp_path / "file.parquet"
    write_parquet(path, {"rank": list_column(np.array([0, 2, 3]), np.array([1, 2, 1], np.int8))})
    table = pq.ParquetFile(path, page_checksum_verification=True).read()
    assert table.to_pydict() == read_parquet(path).table.to_pydict() == {"rank": [[1, 2], [1]]}
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :])
        assert read_parquet(path) is None, at


@pytest.mark.parametrize("accounts", [[], [("민준", "bo"), ("bo", "cy", "민준")]])
def test_a_ledger_is_read_as_written_and_a_damaged_one_is_deleted(sqlite_workspace, accounts):
    home = sqlite_workspace.home
    import_records(sqlite_workspace, [results_table("t", rated=False)])
    import_records(sqlite_workspace, [results_table(*each) for each in enumerate(accounts)] or [""])
    written = ledger_of(*read_site(sqlite_workspace.db))
    write_ledger(home, "scan", written)
    read = read_ledgers(home, ["scan"])
    for name in {field.name for field in fields(Ledger)} - {"seat_labels"}:
        assert pd.Index(getattr(read, name)).equals(pd.Index(getattr(written, name))), name

    [path] = home.glob("cache/ledgers/*")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DamagedCacheError):
        read_ledgers(home, ["scan"])
    assert not has_ledger(home, "scan")
