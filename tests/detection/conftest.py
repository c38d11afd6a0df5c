import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from fairplay.simulator.site import PRESETS, write_site
from tests.detection.sites import flags_of, read_records


@pytest.fixture(scope="session")
def club(tmp_path_factory):
    """A simulated club with one group of each common scheme, scanned once."""
    folder = tmp_path_factory.mktemp("club")
    families = ("blatant", "dump", "soft", "quit", "squeeze", "farm", "trading")
    site = write_site(replace(PRESETS["club"], tables=1500, families=families, cheats=7), folder)
    records = read_records(site.tables_path)
    flags = flags_of(folder, records, leads=True)
    return SimpleNamespace(
        folder=folder,
        records=records,
        truth=json.loads(site.truth_path.read_bytes()),
        flags=flags,
        queued=[flag for flag in flags if flag["queued"]],
    )
