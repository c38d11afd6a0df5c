"""This module finds names that differ in spelling but probably mean the same account or game."""

import re
import unicodedata

# These signs and words join the partners of a team, as in "Ann & Bo" or "Ann/Bo".
_PARTNER_SEPARATOR = re.compile(r"[&+/,;·]| (?:and|und|et|y) ")
# Unicode normalisation takes quadratic time in the worst case, so longer names are cut.
_MAX_COMPARED_CHARACTERS = 2048


def look_alike_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing or partner order.

    The key is used only for warnings. Names with the same key remain separate accounts.

    >>> look_alike_key("Ann  Lee") == look_alike_key("ann lee ")
    True
    >>> look_alike_key("Ann & Bo") == look_alike_key("bo/ann")
    True
    """
    text = unicodedata.normalize("NFKC", name[:_MAX_COMPARED_CHARACTERS]).casefold()
    partners = _PARTNER_SEPARATOR.split(" ".join(text.split()))
    return " & ".join(sorted(partner.strip() for partner in partners))
