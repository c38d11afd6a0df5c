import ipaddress
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairplay.core.addresses import hide_addresses, normal_address, shared_part


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("198.51.100.7", " 198.51.100.7", True),
        ("198.51.100.7", "198.51.100.8", False),
        ("2001:db8:4:1::9", "2001:0DB8:4:1:ffff::1", True),
        ("2001:db8:4:1::9", "2001:db8:4:2::9", False),
        ("::ffff:198.51.100.7", "198.51.100.7", True),
        ("64:ff9b::c633:6407", "198.51.100.7", True),
        ("::ffff:198.51.100.7", "::ffff:198.51.100.8", False),
        ("64:ff9b::c633:6407", "64:ff9b::c633:6408", False),
        ("198.51.100.7:50412", "198.51.100.7/32", True),
        ("198.51.100.7:80", "198.51.100.8:80", False),
        ("[2001:db8:4:1::9]:443", "2001:db8:4:1::9/128", True),
        ("[::ffff:198.51.100.7]", "198.51.100.7", True),
        ("::ffff:0.0.0.0", "0.0.0.0", True),
    ],
)
def test_sharing_an_address(one, other, shared):
    assert (shared_part(normal_address(one)) == shared_part(normal_address(other))) == shared


@given(st.ip_addresses())
def test_any_address_is_hidden(address):
    for spelling in (address, address.exploded):
        assert hide_addresses(f"from '{spelling}'") == "from '[address]'"


def test_an_ipv6_address_is_spelled_as_the_standard_library_spells_it():
    chance, groups = random.Random(0), ("0", "1", "01", "a0", "db8", "0db8", "DB8", "2001", "fe80")
    for _ in range(500):
        text = ":".join(chance.choices(groups, (1, 5, 1, 5, 5, 1, 1, 5, 5), k=8))
        assert normal_address(text) == str(ipaddress.ip_address(text))
