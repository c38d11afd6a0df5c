import re
from pathlib import Path

import pytest

UNITS = sorted((Path(__file__).parents[1] / "config").glob("*.service"))


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_unit_has_a_home_that_systemd_lets_it_read(unit):
    """Or else libpq, which looks for certificates there, connects without TLS."""
    text = unit.read_text()
    [home] = re.findall(r"^Environment=HOME=/var/lib/(.+)", text, re.MULTILINE)
    assert home in re.search(r"^StateDirectory=(.+)", text, re.MULTILINE)[1].split()


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_unit_starts_after_the_database(unit):
    after = re.search(r"^After=(.+)", unit.read_text(), re.MULTILINE)[1]
    assert "postgresql.service" in after.split()
