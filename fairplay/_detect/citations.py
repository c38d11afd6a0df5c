"""The best moves of a finding, in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairplay._detect.bench import Bench, stamp_of
from fairplay._detect.flags import Evidence
from fairplay._detect.notes import move_note
from fairplay._detect.partners import Finding
from fairplay._detect.site import MovesLoader
from fairplay._records.moves import Moves
from fairplay._replay.cost import read_move

_MOST_CITED, _MOST_AT_A_TABLE = 8, 2


@dataclass(frozen=True, slots=True)
class Citation:
    table: int  # A row of `Site.tables`.
    move: int
    player: int
    partner_seat: int
    usual: float


def best_moves(findings: Iterable[Finding]) -> list[Citation]:
    """Best first, spread over tables, and with a move of everyone who is accused of any."""
    found = [
        (
            m.telling,
            Citation(int(f.tables[m.table]), m.move, f.players[side], seats[m.table], m.usual),
        )
        for f in findings
        for side, part in f.parts.items()
        for seats in [f.partner_seats(side).tolist()]
        for m in part.moves
    ]
    cited: dict[tuple[int, int], Citation] = {}
    at_table, by_player = Counter[int](), Counter[int]()
    for _, citation in sorted(found, key=lambda each: -each[0]):
        has_room = len(cited) < _MOST_CITED and at_table[citation.table] < _MOST_AT_A_TABLE
        if has_room or not by_player[citation.player]:
            cited.setdefault((citation.table, citation.move), citation)
            at_table[citation.table] += 1
            by_player[citation.player] += 1
    return list(cited.values())


def in_words(bench: Bench, load: MovesLoader, citations: Sequence[Citation]) -> list[Evidence]:
    site = bench.site
    stamps = [stamp_of(site.stamp[c.table], c.move, c.partner_seat, c.usual) for c in citations]

    def find(new: list[int]) -> list[Evidence]:
        by_table = defaultdict(list)
        for i in new:
            names = [site.accounts[player] for player in site.players_at(citations[i].table)]
            by_table[site.table_ids[citations[i].table]].append((i, citations[i], names))
        batches = load(site.tables.iloc[sorted({citations[i].table for i in new})])
        tasks = ((moves, [by_table[name] for name in moves.table_ids]) for moves in batches)
        found = dict(each for results in bench.mapper(_word_batch, tasks) for each in results)
        return [found[i] for i in new]

    return bench.recall(Evidence, stamps, find)


_Wanted = list[tuple[int, Citation, list[str]]]


def _word_batch(task: tuple[Moves, list[_Wanted]]) -> list[tuple[int, Evidence]]:
    moves, by_table = task
    found = []
    for position, wanted in enumerate(by_table):
        for i, citation, names in wanted:
            reading = read_move(moves, position, citation.move)
            assert reading is not None  # Detection sees only moves that can be weighed.
            note = move_note(reading, names, citation.partner_seat, citation.usual)
            found.append((i, Evidence(moves.table_ids[position], citation.move, note)))
    return found
