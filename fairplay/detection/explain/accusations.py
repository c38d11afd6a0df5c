"""Who in a ring did what to whom. Only what was found of a pair is said of that pair."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection import priors
from fairplay.detection.collusion.battery import SCHEMES
from fairplay.detection.collusion.findings import PairFinding, PlayerFinding

_MOST_CLAUSES = 3


def family_of(part: PlayerFinding) -> str:
    """Hidden cards are named only where the test on them agrees."""
    family = SCHEMES[part.scheme].family
    return "unlisted" if family == "hidden_cards" and part.cards < priors.OWN_EVIDENCE else family


def roles_in(ring: Sequence[PairFinding]) -> dict[int, Role]:
    """The beneficiary comes first. There is one where most of the ring's evidence flows to it."""
    received = {player: 0.0 for finding in ring for player in finding.players}
    for finding in ring:
        first, *second = finding.parts
        if family_of(first) in ("card_sharing", "signalling"):  # Knowledge serves both.
            continue
        if not second or first.evidence > priors.MOSTLY_ONE_WAY * second[0].evidence:
            for player in finding.players:
                received[player] += finding.evidence * (-1 if player == first.request.player else 1)
    gainer = max(received, key=received.__getitem__)
    is_clear = received[gainer] > sum(finding.evidence for finding in ring) / 2
    roles: dict[int, Role] = {gainer: "beneficiary"} if is_clear else {}
    for player, net in received.items():
        roles.setdefault(player, "feeder" if net < 0 else "partner")
    return roles


def accusation_of(ring: Sequence[PairFinding], names: Sequence[str]) -> Message:
    """``names`` are the site's accounts, and the strongest finding comes first."""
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
    if len(said) > _MOST_CLAUSES:
        said[_MOST_CLAUSES:] = [message("summary.more")]
    return reduce(lambda first, then: message("summary.also", first=first, then=then), said)
