"""This module finds the accounts that share an identity: the site's hash of a verified person."""

from collections.abc import Iterator
from itertools import combinations

from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.linkage.traces import Usage

# An identity with more accounts than this may be a placeholder that the site sends for everyone
# who is not verified, such as the hash of an empty text. Its accounts are only a lead.
MOST_ACCOUNTS_OF_A_PERSON = 20


def same_identity(site: SiteArrays) -> tuple[list[Pair], list[list[Pair]]]:
    """Return the pairs that are one person, and the pairs of each identity that is too common."""
    usage = Usage(site, site.identity)
    is_common = usage.users > MOST_ACCOUNTS_OF_A_PERSON

    def allowed(pairs: Iterator[Pair]) -> list[Pair]:
        return [pair for pair in pairs if pair not in site.different_people]

    people = usage.groups((usage.users > 1) & ~is_common)
    sure = allowed(pair for users in people for pair in combinations(users, 2))
    # Linking the first account to each other one joins them all, and keeps the work linear.
    common = [allowed((first, other) for other in rest) for first, *rest in usage.groups(is_common)]
    return sure, [pairs for pairs in common if pairs]
