import gzip
import json
from types import SimpleNamespace

import pytest

from fairplay.simulator.families import DEFAULT_FAMILIES
from fairplay.simulator.site import SitePlan, write_site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A small site with two groups of each default family, as read back from its files."""
    plan = SitePlan(seed=1, tables=3000, accounts=500, cheats=2 * len(DEFAULT_FAMILIES))
    summary = write_site(plan, tmp_path_factory.mktemp("site"))
    with gzip.open(summary.tables_path) as file:
        records = [json.loads(line) for line in file]
    tables_of = {}
    for record in records:
        for seat in record["seats"]:
            tables_of.setdefault(seat["account"], []).append(record)
    return SimpleNamespace(
        plan=plan,
        summary=summary,
        records=records,
        by_id={record["table_id"]: record for record in records},
        tables_of=tables_of,
        truth=json.loads(summary.truth_path.read_bytes()),
    )
