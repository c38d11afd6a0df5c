"""This module reviews the tables with a same-IP notice, and finds players who gave the win away.

Each such pair becomes a lead. The shared address only chooses which tables are reviewed. It adds
nothing to a lead's score.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec
import numpy as np

from fairplay.core.messages.catalog import message
from fairplay.core.policy import GIFT_SCORE, PARTNER_KINDS, Role
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.flags import Evidence, Flag, FlagSignal, Member
from fairplay.detection.runner import Mapper
from fairplay.pipeline.move_cache import load_batches
from fairplay.records.moves import Moves
from fairplay.replay.deals import Ints
from fairplay.replay.gifts import Gift, describe_gift, gifts_by_table_id
from fairplay.replay.played_hands import TableTerms
from fairplay.store.cache import keys
from fairplay.store.cache.files import cache_folder, sweep
from fairplay.store.cache.models import ResultCache
from fairplay.store.workspace import Workspace


def handover_leads(
    workspace: Workspace,
    site: SiteArrays,
    sharing: Sequence[list[int]],
    flags: Collection[Flag],
    mapper: Mapper,
) -> list[Flag]:
    """Return a lead for each account whose gift made another account at its address the winner.

    ``sharing`` has the seats of each group at one address. A table is left out if a decision or a
    queued flag on the two accounts already covers it.
    """
    sharing_with_winner = _sharing_with_winner(site, sharing)
    reviewed = [seat for groups in sharing_with_winner.values() for each in groups for seat in each]
    site.coverage.note("handovers", np.array(reviewed, np.intp))
    by_pair: dict[tuple[int, int], dict[int, Gift]] = defaultdict(dict)
    for table, gifts in _review(workspace, site, sorted(sharing_with_winner), mapper).items():
        for gift in gifts:
            pair = site.players_at(table)[[gift.giver, gift.receiver]].tolist()
            seats = {site.first_seat[table] + seat for seat in (gift.giver, gift.receiver)}
            made_winner = gift.changed_winner and gift.places_with[gift.receiver] == 1
            at_one_address = any(seats.issubset(group) for group in sharing_with_winner[table])
            if made_winner and at_one_address and not _is_excluded(site, table, gift, flags):
                by_pair[pair[0], pair[1]][table] = gift
    return [_lead(site, *pair, gifts) for pair, gifts in by_pair.items()]


def _sharing_with_winner(
    site: SiteArrays, sharing: Sequence[list[int]]
) -> dict[int, list[list[int]]]:
    """Return, for each table that is worth reviewing, the same-IP groups that hold a winner."""
    has_winner = np.zeros(len(site.table_ids), np.bool_)
    has_winner[site.with_moves] = ~site.cash[site.with_moves]
    is_winner = ((site.rank == 1) & has_winner[site.table]).tolist()
    groups = defaultdict(list)
    for seats in sharing:
        if any(is_winner[seat] for seat in seats):
            groups[int(site.table[seats[0]])].append(seats)
    return groups


def _places(site: SiteArrays, table: int) -> Ints:
    return site.rank[site.first_seat[table] : site.first_seat[table + 1]]


def _review(
    workspace: Workspace, site: SiteArrays, tables: list[int], mapper: Mapper
) -> dict[int, list[Gift]]:
    """Return the gifts of each table. Only a table that the last scan did not review is read."""
    folder, name = cache_folder(workspace.home, "reviews"), f"{keys.CODE_VERSION}-{keys.REVIEWS}"
    cache = ResultCache(folder / name)
    key_of = dict(zip(tables, site.digest[tables].tolist(), strict=True))
    new = {site.table_ids[table]: table for table in tables if key_of[table] not in cache}

    def task(moves: Moves) -> tuple[Moves, list[TableTerms]]:
        rows = [new[table_id] for table_id in moves.table_ids]
        stored = site.tables.iloc[rows]
        # Only a table under the rule book has no list of variants.
        columns = rows, stored["rounds"].tolist(), stored["variants"].isna().tolist()
        return moves, [
            TableTerms(_places(site, table).tolist(), rounds, rule_book, cash=False)
            for table, rounds, rule_book in zip(*columns, strict=True)
        ]

    batches = load_batches(workspace, site.tables.iloc[[*new.values()]])
    for by_id in mapper(gifts_by_table_id, map(task, batches)):
        for table_id, gifts in by_id.items():
            cache[key_of[new[table_id]]] = msgspec.msgpack.encode(gifts)
    decoder = msgspec.msgpack.Decoder(list[Gift])
    found = {table: decoder.decode(cache[key_of[table]]) for table in tables}
    if found:
        cache.save()
    sweep(folder, sparing={name} if found else ())
    return found


def _is_excluded(site: SiteArrays, table: int, gift: Gift, flags: Collection[Flag]) -> bool:
    """Return whether the gift went to the house, or is already in a decision or a queued flag."""
    seats = site.first_seat[table] + np.array([gift.giver, gift.receiver])
    names = {site.accounts[player] for player in site.player[seats]}
    queued = (flag for flag in flags if flag.queued and flag.kind in PARTNER_KINDS)
    return (
        site.player[seats[1]] in site.house
        or any(np.isin(seats, settled).all() for settled in site.settled_seats)
        or any(names <= set(f.accounts) and site.table_ids[table] in f.tables for f in queued)
    )


def _lead(site: SiteArrays, giver: int, receiver: int, gifts: dict[int, Gift]) -> Flag:
    """Return the lead for one pair of players. ``gifts`` is by table."""
    table_ids, evidence = [site.table_ids[table] for table in gifts], []
    for table, gift in gifts.items():
        note = describe_gift(gift, [site.accounts[player] for player in site.players_at(table)])
        evidence.append(Evidence(site.table_ids[table], gift.moves[-1], note))
    giver_name, receiver_name = site.accounts[giver], site.accounts[receiver]
    summary = message("suspicion.gift", who=giver_name, partner=receiver_name, tables=len(gifts))
    label = message("gift.signal", who=giver_name, partner=receiver_name)
    signals = [FlagSignal(label, GIFT_SCORE * len(gifts), "behaviour")]
    roles: dict[str, Role] = {receiver_name: "beneficiary", giver_name: "feeder"}
    tables = np.array(list(gifts))
    return Flag(
        kind="kingmaking" if (site.size[tables] > 2).any() else "boosting",
        scheme="handover",
        roles=roles,
        queued=False,
        moves_checked=True,
        tables=table_ids,
        summary=summary,
        signals=signals,
        evidence=evidence,
        comparisons=[],
        innocent=[message("gift.innocent"), message("gift.same_address")],
        harm=harm_at(site, tables, [receiver, giver]),
        members=[
            Member(receiver_name, "beneficiary", None, signals, table_ids, [], scheme=None),
            Member(giver_name, "feeder", None, signals, table_ids, evidence, scheme="handover"),
        ],
        links=[],
    )
