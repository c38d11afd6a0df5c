"""This module says who in a ring did what to whom, and gives each member its role."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection import priors
from fairplay.detection.collusion.findings import PairFinding, PlayerFinding
from fairplay.detection.collusion.side_tests import SCHEMES
from fairplay.detection.explain.members import MOST_CLAUSES, shortened, with_semicolons

# In these families both players gain, so neither is the beneficiary.
_SERVING_BOTH = "card_sharing", "signalling", "bet_signalling", "team_play"


def family_of(part: PlayerFinding) -> str:
    """Return the family of schemes that is named to moderators.

    The family "hidden_cards" is named only if the test on hidden cards agrees. Otherwise it is
    called "unlisted".
    """
    family = SCHEMES[part.scheme].family
    return "unlisted" if family == "hidden_cards" and part.cards < priors.OWN_EVIDENCE else family


def roles_in(ring: Sequence[PairFinding]) -> dict[int, Role]:
    """Return each member's role.

    A member is the beneficiary, and comes first, if more than half of the ring's evidence is about
    play that favours it, directly or through other members.
    """
    received = {player: 0.0 for finding in ring for player in finding.players}
    gifts = [gift for gift in map(_gift_in, ring) if gift]
    for giver, taker, evidence in gifts:
        received[giver] -= evidence
        received[taker] += evidence
    givers, total = {gift.giver for gift in gifts}, sum(finding.evidence for finding in ring)
    # If A plays for B, and B plays for C, then C gains from both.
    gained = received | {p: _flowing_to(p, gifts) for p in received if p not in givers}
    gainer = max(gained, key=gained.__getitem__)
    roles: dict[int, Role] = {gainer: "beneficiary"} if gained[gainer] > total / 2 else {}
    for player, net in received.items():
        passes_on = gainer in roles and player in givers
        roles.setdefault(player, "feeder" if net < 0 or passes_on else "partner")
    return roles


class _Gift(NamedTuple):
    giver: int
    taker: int
    evidence: float


def _gift_in(finding: PairFinding) -> _Gift | None:
    """Return who gave to whom, or None if the pair's play serves both."""
    first, *second = finding.parts
    if family_of(first) in _SERVING_BOTH:
        return None
    if second and first.evidence <= priors.MOSTLY_ONE_WAY * second[0].evidence:
        return None
    giver = first.request.player
    return _Gift(giver, sum(finding.players) - giver, finding.evidence)


def _flowing_to(player: int, gifts: Sequence[_Gift]) -> float:
    """Return the total evidence of play that favours the player, directly or through others.

    If the player's givers also give to others, it gets only its share of what they received.
    """
    upstream = {player}
    while further := {gift.giver for gift in gifts if gift.taker in upstream} - upstream:
        upstream |= further
    reaching = [gift for gift in gifts if gift.taker in upstream]
    by_giver = {gift.giver: gift.evidence for gift in reaching if gift.taker == player}
    direct = sum(by_giver.values())
    # If the others give to several members each, as in a ring that takes turns, there is no chain.
    if len(reaching) >= len(upstream) or direct <= 0:
        return direct
    share = direct / sum(gift.evidence for gift in gifts if gift.giver in by_giver)
    return direct + share * sum(gift.evidence for gift in reaching if gift.taker != player)


def accusation_of(ring: Sequence[PairFinding], names: Sequence[str]) -> Message:
    """Say who in the ring did what to whom.

    ``names`` are the site's accounts. The ring's strongest finding must come first.
    """
    givers: dict[tuple[str, int], list[str]] = defaultdict(list)
    clauses: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for finding in ring:
        families = [family_of(part) for part in finding.parts]
        if families[1:] == families[:1]:
            clauses[families[0], *(names[player] for player in finding.players)] = []
            continue
        for part, family in zip(finding.parts, families, strict=True):
            giver = part.request.player
            givers[family, sum(finding.players) - giver].append(names[giver])
    one_way: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (family, taker), own in givers.items():
        one_way[family, *own].append(names[taker])
    said = [message(f"one_way.{f}", givers=who, takers=to) for (f, *who), to in one_way.items()]
    said += [message(f"mutual.{family}", accounts=who) for family, *who in clauses]
    if len(said) > MOST_CLAUSES:
        said = [_about_the_group(ring, names), message("summary.more")]
    return with_semicolons(said)


def _about_the_group(ring: Sequence[PairFinding], names: Sequence[str]) -> Message:
    """Name those who played for others, and say only what the strongest pair did."""
    players = dict.fromkeys(names[part.request.player] for each in ring for part in each.parts)
    return message(
        "summary.group",
        players=shortened([*players]),
        members=len({player for finding in ring for player in finding.players}),
        clearest=accusation_of(ring[:1], names),
    )
