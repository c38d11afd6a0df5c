"""This module holds helpers that describe the members of any kind of flag."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from scipy.special import expit

from fairplay.core.messages.catalog import Message, message
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Flag, FlagSignal, Member

# No model is trusted to be surer than this, however strong the evidence is.
_SUREST = 0.999
# Nats taken off every stated probability. On simulated sites the models are too sure of doubtful
# findings, since honest people are odder than any null model. This never changes the queue.
_CAUTION = 1.0
# A sentence names at most this many accounts. The flag's members list all of them.
_MOST_NAMES = 8
# A summary with more clauses than this would be too long to read.
MOST_CLAUSES = 3
# Fewer tables than this are too few to show a habit or a pattern.
FEW_TABLES = 5


def stated_probability(log_odds: float) -> float:
    """Return the cautious probability that is stated for a model's log-odds."""
    return min(float(expit(log_odds - _CAUTION)), _SUREST)


def strongest_first(signals: Iterable[FlagSignal]) -> list[FlagSignal]:
    """Sort signals so that an accusation never opens with one that speaks for the suspects."""
    return sorted(signals, key=lambda signal: -signal.weight)


def shortened(names: Sequence[str]) -> list[str | Message]:
    """Return the names for a sentence. The end of a long list is replaced by its count."""
    if len(names) <= _MOST_NAMES:
        return [*names]
    shown = names[: _MOST_NAMES - 1]
    return [*shown, message("list.others", count=len(names) - len(shown))]


def with_semicolons(clauses: Sequence[Message]) -> Message:
    """Join clauses that contain lists of names, between which another "and" would be misread."""
    return reduce(lambda first, then: message("summary.also", first=first, then=then), clauses)


def chance_reading(queued: bool) -> list[Message]:
    """Return the note that a lead may be a coincidence. A queued flag gets no such note."""
    return [] if queued else [message("innocent.chance")]


def with_undivided_members(site: SiteArrays, flag: Flag, probability: float | None) -> Flag:
    """Give members to a flag whose evidence is not divided among its accounts.

    Such a flag is about one account, or comes from an analyst's detector. Each member gets the
    signals of the flag, and the tables and citations at which it sat.
    """
    members, scheme = [], None if flag.detector else flag.scheme
    for account, role in flag.roles.items():
        played = {site.table_ids[table] for table in site.tables_played(site.player_of[account])}
        tables = [table for table in flag.tables if table in played]
        evidence = [cited for cited in flag.evidence if cited.table_id in played]
        members.append(Member(account, role, probability, flag.signals, tables, evidence, scheme))
    return replace(flag, members=members)
