"""Finding a sheet's header, and working out from it what each column holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from fairplay._records.limits import MAX_COLUMNS
from fairplay._records.options import ReadOptions
from fairplay._records.record import SourceError, UnknownFormatError
from fairplay._records.titles import SEAT_NAMES, WINNER, Meaning, meaning_of, plain_title
from fairplay._records.values import normal_text, quoted

_MAPPED = -1  # The distance of a title that --column names.
_GAME_NUMBER = re.compile(
    r"(?:game|g|#|제)? ?\d{1,9}(?:\.0)? ?(?:판|국|회|경기|게임)?", re.IGNORECASE
)


class SheetRow(NamedTuple):
    """A row of a CSV file or a worksheet. ``fault`` is what its reader already found wrong."""

    line: int
    cells: list[str]
    fault: str | None = None


class SeatColumns(NamedTuple):
    """Where one player's cells are. ``place`` is a rank that the titles themselves give."""

    positions: dict[str, int]
    place: int | None = None


@dataclass(frozen=True, slots=True)
class Layout:
    """``table`` has the positions of the cells that all seats of a row share."""

    header: SheetRow
    table: dict[str, int]
    seats: list[SeatColumns]
    known_titles: int
    doubled: tuple[str, ...]

    @property
    def row_for_each_game(self) -> bool:
        return len(self.seats) > 1

    @property
    def missing(self) -> list[str]:
        grouped = self.row_for_each_game or self.table.keys() & {"table_id", "number"}
        ranked = WINNER in self.table or any(
            place or positions.keys() & {"rank", "score"} for positions, place in self.seats
        )
        named = ["account" in seat.positions for seat in self.seats]
        player = "account" if len(named) == 1 else f"player{(*named, False).index(False) + 1}"
        present = {
            "table_id": grouped,
            "ended_at": "ended_at" in self.table,
            player: all(named),
            "score1" if self.row_for_each_game else "rank": ranked,
        }
        return [name for name, found in present.items() if not found]

    @property
    def likeness(self) -> tuple[int, int]:
        """Grows as the row looks more like a header."""
        return -len(self.missing), self.known_titles

    def refusal(self) -> SourceError | None:
        """Why no results can be read under this header."""
        line, missing = self.header.line, self.missing
        if self.doubled and not missing:
            name = self.doubled[0]
            return SourceError(
                f"line {line}: the column {name} appears twice; rename the one that does not count"
            )
        if not missing:
            return None
        titles = [quoted(title.strip()) for title in self.header.cells if title.strip()]
        found = f"line {line} has {', '.join(titles[:12])}{', ...' if titles[12:] else ''}"
        advice = f"say which column is which, as in --column {missing[0]}=TITLE"
        if self.known_titles < 2:
            return UnknownFormatError(
                "no known format: not JSON records, and no header with table_id, ended_at, account"
                " and rank, or with date, player1, score1, player2 and score2"
                + (f" ({found}); {advice}" if len(titles) > 2 else "")
            )
        if missing == ["table_id"]:
            when = self.header.cells[self.table["ended_at"]].strip()
            advice += f", or use --column number={when} if rows of the same time are one table"
        return SourceError(f"no column {', '.join(missing)}: {found}; {advice}")


def find_layout(rows: Iterable[SheetRow], options: ReadOptions) -> Layout | None:
    """The first row that is a whole header, or else the one that is most like it."""
    best = None
    filled = [row for row in rows if any(map(str.strip, row.cells))]
    for row, below in zip_longest(filled, filled[1:]):
        layout = _layout_of(row, below.cells if below else [], options)
        if not layout.missing:
            return layout
        best = likelier(best, layout)
    return best


def likelier(one: Layout | None, other: Layout) -> Layout:
    return max(one or other, other, key=lambda each: (each.likeness, len(each.header.cells)))


def unmatched_titles(layout: Layout, options: ReadOptions) -> list[str]:
    """The titles given with --column that the header does not have."""
    titles = {"", *map(plain_title, layout.header.cells)}
    return [title for _, title in options.columns if plain_title(title) not in titles]


def _meanings(titles: list[str], options: ReadOptions) -> Iterator[tuple[int, Meaning]]:
    mapped = [
        (plain_title(title), meaning._replace(distance=_MAPPED))
        for name, title in options.columns
        if (meaning := meaning_of(name))
    ]
    unwanted = {(meaning.name, meaning.seat) for title, meaning in mapped if not title}
    for position, title in enumerate(titles[:MAX_COLUMNS]):
        if not title.strip():
            continue
        given = [meaning for wanted, meaning in mapped if wanted == plain_title(title)]
        yield from ((position, meaning) for meaning in given)
        own = meaning_of(title)
        if own is None or (own.name, own.seat) in unwanted:
            continue
        # The time may be what tells tables apart, and still be their time.
        if not given or (own.name, given[0].name) == ("ended_at", "number"):
            yield position, own


def _layout_of(header: SheetRow, below: list[str], options: ReadOptions) -> Layout:
    found = _with_seats(list(_meanings(header.cells, options)))
    best: dict[tuple[str | None, str], tuple[int, Meaning]] = {}
    doubled = []
    for position, meaning in found:
        key = meaning.seat, meaning.name
        if key not in best or meaning.distance < best[key][1].distance:
            best[key] = position, meaning
    for position, meaning in found:
        chosen_at, chosen = best[meaning.seat, meaning.name]
        if position != chosen_at and meaning.distance == chosen.distance:
            doubled.append(meaning.name + (meaning.seat or ""))
    by_seat: dict[str | None, SeatColumns] = {None: SeatColumns({})}
    for (seat, name), (position, meaning) in best.items():
        by_seat.setdefault(seat, SeatColumns({}, meaning.place)).positions[name] = position
    table = by_seat.pop(None).positions
    own = SeatColumns({name: table.pop(name) for name in SEAT_NAMES if name in table})
    distance = {name: meaning.distance for (seat, name), (_, meaning) in best.items() if not seat}

    # In the standard format `name` is only a label, and the account must not go missing unseen.
    is_standard = distance.get("name") == distance.get("table_id") == 0
    for positions, _ in [*by_seat.values()] if is_standard else [*by_seat.values(), own]:
        if "account" not in positions and "name" in positions:
            positions["account"] = positions.pop("name")
    if "ended_at" not in table and "time" in table:
        table["ended_at"] = table.pop("time")
    if distance.get("ended_at") == 0 and distance.get("time") != _MAPPED:
        table.pop("time", None)
    # Without table ids, a "game" of 1, 2, 3 counts the games and does not name one.
    if "table_id" not in table and "game" in table and distance["game"] != _MAPPED:
        first = below[table["game"]] if table["game"] < len(below) else ""
        if _GAME_NUMBER.fullmatch(normal_text(first.strip()[:100])):
            table.setdefault("number", table.pop("game"))
    seats = [own]
    if "account" not in own.positions or not own.positions.keys() & {"rank", "score"}:
        seats = _players(by_seat, table) or seats
    return Layout(header, table, seats, len(best), tuple(doubled))


def _with_seats(found: list[tuple[int, Meaning]]) -> list[tuple[int, Meaning]]:
    """Give a seat to titles that repeat, as in "player, score, player, score"."""
    repeats = Counter(meaning for _, meaning in found)
    leads = [meaning for meaning, count in repeats.items() if count > 1 and not meaning.seat]
    if not any(meaning.name in ("account", "name", "score") for meaning in leads):
        return found
    labelled = [meaning for _, meaning in found if meaning.seat and meaning.name == "account"]
    if not labelled and not any(meaning.name in ("account", "name") for meaning in leads):
        return found
    seen: Counter[Meaning] = Counter()
    seated = []
    for position, meaning in found:
        if meaning in leads and meaning.name in SEAT_NAMES:
            turn = seen[meaning]
            seen[meaning] += 1
            seat = labelled[turn].seat if turn < len(labelled) else str(turn + 1)
            meaning = meaning._replace(seat=seat)
        seated.append((position, meaning))
    return seated


def _players(by_seat: dict[str | None, SeatColumns], table: dict[str, int]) -> list[SeatColumns]:
    """The seats of a row for each game, if there are two. Adds a winner's column to ``table``."""
    # A score without a player's column counts too, so that its seat cannot vanish unseen.
    seats = [s for s in by_seat.values() if s.positions.keys() & {"account", "rank", "score"}]
    unplaced = [seat for seat in seats if not seat.place]
    if len(unplaced) < 2:
        return seats if len(seats) > 1 else []
    if WINNER in by_seat and "account" in by_seat[WINNER].positions:
        table[WINNER] = by_seat[WINNER].positions["account"]
    return unplaced
