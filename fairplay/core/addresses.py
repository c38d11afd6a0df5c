"""This module parses network addresses, tells which count as shared, and removes them from text."""

import ipaddress
import re
import socket
from functools import lru_cache

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")

_PLAIN_IPV4 = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|\Z)){4}", re.ASCII)
# Eight groups in lower case, none of which starts with a zero, are already canonical.
_PLAIN_IPV6 = re.compile(r"(?:[1-9a-f][0-9a-f]{0,3}:){7}[1-9a-f][0-9a-f]{0,3}")
# Servers may log one host with its port, or as a network of that single address.
_ONE_HOST = re.compile(r"([\d.]+)(?::\d{1,5}|/32)|\[(.+)\](?::\d{1,5})?|(.*:.*)/128")
_ADDRESS_LIKE = re.compile(
    r"\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-f]{1,4}:){3,7}[0-9a-f:]{1,30}"
    r"|[0-9a-f:]{0,30}::[0-9a-f:]{0,30}(?:\.\d{1,3}){0,3}",
    re.IGNORECASE,
)
_ORIGIN_FIELD = re.compile(r'("(?:ip|device|identity)"\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|[^,}\]]*)')


@lru_cache(maxsize=50_000)
def normal_address(text: str) -> str | None:
    """Return the canonical spelling of an address, or None if the text is not an address.

    >>> normal_address("::FFFF:198.51.100.7"), normal_address("2001:DB8:0::1%eth0")
    ('198.51.100.7', '2001:db8::1')
    """
    if _PLAIN_IPV4.fullmatch(text) or _PLAIN_IPV6.fullmatch(text):
        return text
    host = _ONE_HOST.fullmatch(text := text.strip())
    try:
        address = ipaddress.ip_address("".join(host.groups("")) if host else text)
    except ValueError:
        return None
    if address.version == 6 and (address.ipv4_mapped is not None or address in _NAT64):
        return str(ipaddress.IPv4Address(address.packed[-4:]))
    return str(address).partition("%")[0]


def shared_part(address: str) -> str:
    """Return the part that two canonical addresses must have in common to count as shared.

    That is the whole of an IPv4 address, and the /64 network of an IPv6 address.

    >>> shared_part("198.51.100.7"), shared_part("2001:db8:4:1::9")
    ('198.51.100.7', '20010db800040001/64')
    """
    if ":" not in address:
        return address
    return f"{socket.inet_pton(socket.AF_INET6, address)[:8].hex()}/64"


def hide_addresses(text: str) -> str:
    """Blank whatever looks like an address, and JSON `ip`, `device` and `identity` fields.

    >>> hide_addresses('at 12:00:30 from 2001:db8::9, {"device": "9f2c"}')
    'at 12:00:30 from [address], {"device": null}'
    """
    return _ADDRESS_LIKE.sub("[address]", _ORIGIN_FIELD.sub(r"\1null", text))
