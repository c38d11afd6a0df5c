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


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_unit_has_the_environment_of_the_operators_script(unit):
    """Without the settings file, a backup would refuse a secret that is in the environment."""
    guide = (unit.parents[1] / "docs/how-to/operator.md").read_text("utf-8")
    script = re.search(r"^set -a\n(.*?)^\. ", guide, re.MULTILINE | re.DOTALL)[1]
    assert re.findall(r"^Environment=(.+)", unit.read_text(), re.MULTILINE) == script.split()
