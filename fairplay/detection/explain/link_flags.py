"""This module turns the links between accounts into `multi_account` flags, one for each person.

A fact about two accounts is said only of those two. Seven accounts may be one person, and yet use
two devices between them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.habits import EVERYONE, HabitCounts, count_habits, side_by_side
from fairplay.detection.explain.members import (
    FEW_TABLES,
    MOST_CLAUSES,
    chance_reading,
    shortened,
    stated_probability,
    strongest_first,
    with_semicolons,
)
from fairplay.detection.flags import AccountLink, Evidence, Flag, FlagSignal, Harm, Member
from fairplay.detection.linkage.links import Link
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Ints

# This many tables are cited for each account.
_TABLES_EACH = 2
# Two styles are called only a little alike if their likeness is below this many nats.
_CLEAR_LIKENESS = 2.0
# Nats taken off the stated probability of a link that rests on an address. Two people who live
# together and cheat together leave the same traces as one person.
_NO_DEVICE_CAUTION = 1.0
# The sources that two accounts can share. Each is an attribute of `SiteArrays`, and a signal.
_SOURCES = "identity", "device", "address"

_Habits = Mapping[int, HabitCounts]


def link_flags(
    site: SiteArrays,
    runner: Runner | None,
    queued: Sequence[list[Link]],
    leads: Sequence[list[Link]],
) -> list[Flag]:
    """Return a flag for each person, who is given as a list of links."""
    links = [link for person in (*queued, *leads) for link in person]
    compared = {player for link in links if "likeness" in link.signals for player in link.players}
    habits = count_habits(runner, sorted(compared)) if runner else {}
    flags = [_flag(site, person, habits, queued=True) for person in queued]
    return flags + [_flag(site, person, habits, queued=False) for person in leads]


def _flag(site: SiteArrays, links: Sequence[Link], habits: _Habits, *, queued: bool) -> Flag:
    """Return one person's flag.

    Its score is that of the best link, because more accounts do not make each link surer.
    """
    links = sorted(links, key=lambda link: -link.score)
    worded = [_account_link(site, link, habits) for link in links]
    links_of: dict[int, list[tuple[Link, AccountLink]]] = defaultdict(list)
    for link, in_words in zip(links, worded, strict=True):
        for player in link.players:
            links_of[player].append((link, in_words))
    # The primary is the account that has played most. On a tie it is the older one.
    players = sorted(links_of, key=lambda player: (-site.played[player], player))
    members = [
        _member(site, player, "secondary" if i else "primary", links_of[player])
        for i, player in enumerate(players)
    ]

    evidence: dict[str, Evidence] = {}
    for cited in (cited for member in members for cited in member.evidence):
        evidence.setdefault(cited.table_id, cited)
    together = np.unique(np.concatenate([link.together for link in links]))
    moves_checked = any(link.moves_checked for link in links)
    is_verified = "identity" in links[0].signals
    innocent = [message("innocent.identity" if is_verified else "innocent.household")]
    if not (moves_checked or is_verified):
        innocent.append(message("innocent.no_moves"))
    if len(players) == 2:
        reasons = list(_reasons_for_pair(links[0], habits))
    else:
        reasons = [with_semicolons(list(_reasons_for_group(site, players, links)))]
    key = "summary.one_person" if queued else "suspicion.one_person"
    names = [member.account for member in members]
    return Flag(
        kind="multi_account",
        scheme="one_person",
        roles={member.account: member.role for member in members},
        queued=queued,
        moves_checked=moves_checked,
        tables=list(dict.fromkeys([*(site.table_ids[table] for table in together), *evidence])),
        summary=message(key, accounts=shortened(names), reasons=reasons),
        signals=worded[0].signals,
        evidence=list(evidence.values()),
        comparisons=[],
        innocent=innocent + chance_reading(queued or is_verified),
        harm=Harm(),
        members=members,
        links=worded,
    )


def _member(
    site: SiteArrays, player: int, role: Role, links: Sequence[tuple[Link, AccountLink]]
) -> Member:
    """Return a member, whose strength is that of its best link. The best link must come first."""
    best, in_words = links[0]
    other, source = sum(best.players) - player, _source_of(best)
    latest = _tables_on_shared(site, source, player, other)[-_TABLES_EACH:]
    note = message(f"note.used_{source}", who=site.accounts[player], other=site.accounts[other])
    tables = np.unique(np.concatenate([latest, *(link.together for link, _ in links)]))
    return Member(
        account=site.accounts[player],
        role=role,
        probability=in_words.probability,
        signals=in_words.signals,
        tables=[site.table_ids[table] for table in tables],
        evidence=[Evidence(site.table_ids[table], None, note) for table in latest],
        scheme="one_person",
    )


def _account_link(site: SiteArrays, link: Link, habits: _Habits) -> AccountLink:
    one, other = link.players
    has_habits = "likeness" in link.signals and not _too_new_for_habits(link, habits)
    return AccountLink(
        accounts=(site.accounts[one], site.accounts[other]),
        probability=_probability(link),
        shared_devices=len(_shared(site, "device", one, other)),
        tables_together=len(link.together),
        signals=strongest_first(
            FlagSignal(_label(site, link, name, habits), nats)
            for name, nats in link.signals.items()
        ),
        habits=side_by_side(habits[one], habits[other], habits[EVERYONE]) if has_habits else [],
    )


def _probability(link: Link) -> float | None:
    if link.log_odds is None:
        return None
    return stated_probability(link.log_odds - _NO_DEVICE_CAUTION * ("device" not in link.signals))


def _label(site: SiteArrays, link: Link, name: str, habits: _Habits) -> Message:
    """Word one signal of a link. The label names both accounts, so it is true wherever shown."""
    one, other = link.players
    accounts = [site.accounts[one], site.accounts[other]]
    if name in ("device", "address"):
        uses = [
            message(
                "signal.use",
                who=site.accounts[player],
                used=len(_tables_on_shared(site, name, player, partner)),
                tables=int(site.played[player]),
            )
            for player, partner in ((one, other), (other, one))
        ]
        if name == "address":
            label = message("signal.address", accounts=accounts, uses=uses)
        else:
            count, users = len(_shared(site, name, one, other)), link.device_users
            key = "signal.device" if count == 1 else "signal.devices"
            label = message(key, accounts=accounts, uses=uses, count=count, users=users)
        return label if link.signals[name] >= 0 else message("signal.weak_tie", fact=label)
    if name == "likeness":
        if newcomers := _too_new_for_habits(link, habits):
            who = [site.accounts[player] for player in newcomers]
            key = "signal.few_moves" if link.signals[name] > 0 else "signal.few_unlike_moves"
            return message(key, accounts=accounts, who=who)
        name = _degree_of_likeness(link)
    counts = {"tables": len(link.together), "clashes": link.clashes}
    return message(f"signal.{name}", accounts=accounts, **counts)


def _degree_of_likeness(link: Link) -> str:
    nats = link.signals["likeness"]
    return (
        "likeness" if nats >= _CLEAR_LIKENESS else "slight_likeness" if nats > 0 else "unlikeness"
    )


def _too_new_for_habits(link: Link, habits: _Habits) -> list[int]:
    """Return the players of a compared pair who have too few tables with moves to have habits."""
    return [player for player in link.players if habits[player].tables < FEW_TABLES]


def _reasons_for_pair(link: Link, habits: _Habits) -> Iterator[Message]:
    """Yield what two accounts share, and the signals that count against them, strongest first."""
    for name, nats in sorted(link.signals.items(), key=lambda signal: -signal[1]):
        if name == "likeness":
            if nats >= _CLEAR_LIKENESS and not _too_new_for_habits(link, habits):
                yield message("reason.likeness")
        elif nats > 0 or name in _SOURCES:
            yield message(f"reason.{name}")


def _reasons_for_group(
    site: SiteArrays, players: Sequence[int], links: Sequence[Link]
) -> Iterator[Message]:
    """Yield a clause for each set of members that share one identity, device or address."""
    clauses = []
    for source in _SOURCES:
        users = defaultdict[int, set[int]](set)
        for link in (link for link in links if source in link.signals):
            for shared in _shared(site, source, *link.players).tolist():
                users[shared].update(link.players)
        groups: list[set[int]] = []
        for group in sorted(users.values(), key=len, reverse=True):
            if not any(group <= larger for larger in groups):
                groups.append(group)
        for group in groups:
            which = "group" if group is groups[0] else "another"
            names = [site.accounts[player] for player in players if player in group]
            who = message("reason.all") if len(names) == len(players) else shortened(names)
            clauses.append(message(f"reason.{which}_{source}", accounts=who))
    yield from clauses[:MOST_CLAUSES]
    if clauses[MOST_CLAUSES:]:
        yield message("reason.more")


def _source_of(link: Link) -> str:
    """Return the kind of source whose sharing made the two accounts candidates."""
    return next(source for source in _SOURCES if source in link.signals)


def _shared(site: SiteArrays, source: str, one: int, other: int) -> Ints:
    """Return the identities, devices or addresses that both players have used."""
    used: Ints = getattr(site, source)
    common = np.intersect1d(used[site.seats_of(one)], used[site.seats_of(other)])
    return common[common >= 0]


def _tables_on_shared(site: SiteArrays, source: str, player: int, other: int) -> Ints:
    """Return the player's tables on a source that the other has used too, in order of time."""
    seats, used = site.seats_of(player), getattr(site, source)
    return site.table[seats[np.isin(used[seats], _shared(site, source, player, other))]]
