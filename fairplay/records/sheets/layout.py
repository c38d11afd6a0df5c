"""Finding a sheet's header, and working out from it what each column holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from shlex import quote
from typing import NamedTuple

from fairplay.records.causes import Fault
from fairplay.records.encodings import UNDECODED
from fairplay.records.limits import MAX_COLUMNS
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError, UnknownFormatError
from fairplay.records.sheets.titles import (
    SEAT_NAMES,
    SORT,
    WINNER,
    Meaning,
    meaning_of,
    plain_title,
)
from fairplay.records.values import plain_cell, quoted

RESULTS = ("rank", "score", WINNER, "result")
RIVAL = "'"  # Ends the name of a further column that could as well give an account or a result.

_MAPPED = -1  # The distance of a title that --column names.
GAME_NUMBER = re.compile(
    r"(?:game|g|#|제)? ?(\d{1,9})(?:\.0)? ?(?:판|국|회|경기|게임)?", re.IGNORECASE
)
_Given = set[tuple[str, str | None]]  # The names and seats that --column gives.


class SheetRow(NamedTuple):
    """A row of a CSV file or a worksheet. ``fault`` is what its reader already found wrong."""

    line: int
    cells: list[str]
    fault: Fault | None = None


class SeatColumns(NamedTuple):
    """Where one player's cells are. ``place`` is a rank that the titles themselves give."""

    positions: dict[str, int]
    place: int | None = None
    label: str = ""


class Layout(NamedTuple):
    """``table`` has the positions of the cells that all seats of a row share.

    ``results`` names the columns that tell who won. ``counts_games`` is true where a column
    titled as the game is taken for its number, and ``has_ids`` where accounts are titled as ids.
    """

    header: SheetRow
    table: dict[str, int]
    seats: list[SeatColumns]
    results: list[str]
    missing: list[str]
    likeness: tuple[int, int, int]  # Grows as the row looks more like a header.
    doubled: str
    counts_games: bool
    has_ids: bool

    @property
    def row_for_each_game(self) -> bool:
        return len(self.seats) > 1

    def columns(self) -> Iterator[tuple[str, str, str]]:
        """Each column that is read: its key, its name for --column, and its title."""
        for positions, place, label in [SeatColumns(self.table), *self.seats]:
            for key, at in positions.items():
                name = key.rstrip(RIVAL).replace("alias", "name")
                if label:
                    name = name.replace("account", "player")
                    name = name + label if label.isdigit() else f"{label.replace(' ', '')}_{name}"
                if not place or not key.startswith(RESULTS):
                    yield key, name, self.header.cells[at].strip()

    def describe(self) -> str:
        read = {title: f"{quoted(title)} as {name}" for _, name, title in self.columns()}
        titles = [title for title in map(str.strip, self.header.cells[:MAX_COLUMNS]) if title]
        ignored = ", ".join(quoted(title) for title in titles if title not in read)
        told = ", ".join(read[title] for title in titles if title in read)
        return f"read {told}; ignored {ignored}" if ignored else f"read {told}"

    def conflict(self, line: int, one: str, other: str, what: str) -> SourceError:
        sides = [[each for each in self.columns() if each[0] == key] for key in (one, other)]
        titles = ("/".join(quoted(title) for *_, title in side) for side in sides)
        options = (" ".join(f"--column {n}={quote(t)}" for _, n, t in side) for side in sides)
        return SourceError(
            f"line {line}: the columns {' and '.join(titles)} give different {what};"
            f" say which counts, with {' or with '.join(options)}"
        )

    def refusal(self) -> SourceError | None:
        """Why no results can be read under this header."""
        line, missing = self.header.line, self.missing
        if not missing:
            twice = f"line {line}: the column {self.doubled} appears twice; rename one of them"
            return SourceError(twice) if self.doubled else None
        if UNDECODED.search("".join(self.header.cells)):
            cause = f"line {line} is no known header, or its encoding needs --encoding"
            if self.likeness[1] < 2:
                return UnknownFormatError(f"no known format: {cause}")
            return SourceError(cause)
        titles = [quoted(title.strip()) for title in self.header.cells if title.strip()]
        found = f"line {line} has {', '.join(titles[:12])}{', ...' if titles[12:] else ''}"
        advice = f"say which column is which, as in --column {missing[0].split()[-1]}=TITLE"
        if self.likeness[1] < 2:
            return UnknownFormatError(
                "no known format: not JSON records, and no header with table_id, ended_at, account"
                " and rank, or with date, player1, score1, player2 and score2"
                + (f" ({found}); {advice}" if len(titles) > 2 else "")
            )
        if "ended_at" in missing:
            advice += ", or rate the rows in their order, on a day given as --date 2026-03-01"
        elif missing == ["table_id"] and "ended_at" in self.table:
            when = self.header.cells[self.table["ended_at"]].strip()
            advice += f", or use --column number={when} if rows of the same time are one table"
        return SourceError(f"no column {', '.join(missing)}: {found}; {advice}")


def find_layout(rows: Iterable[SheetRow], options: ReadOptions) -> Layout | None:
    """The first row that is a whole header, or else the one that is most like it."""
    filled = [row for row in rows if any(map(str.strip, row.cells))]
    best = None
    for row, below in zip_longest(filled, filled[1:]):
        layout = _layout_of(row, below.cells if below else [], options)
        if not layout.missing:
            return layout
        best = best if best and best.likeness >= layout.likeness else layout
    return best


def _meanings(titles: list[str], options: ReadOptions) -> Iterator[tuple[int, Meaning]]:
    mapped = [
        (plain_title(title), meaning._replace(distance=_MAPPED))
        for name, title in options.columns
        if (meaning := meaning_of(name))
    ]
    unwanted = {(meaning.name, meaning.seat) for title, meaning in mapped if not title}
    for position, title in enumerate(titles[:MAX_COLUMNS]):
        given = [meaning for wanted, meaning in mapped if wanted and wanted == plain_title(title)]
        yield from ((position, meaning) for meaning in given)
        own = meaning_of(title)
        if own is None or unwanted & {(own.name, own.seat), (own.name, None)}:
            continue
        # The time may be what tells tables apart, and still be their time.
        if not given or (own.name, given[0].name) == ("ended_at", "number"):
            yield position, own


def _layout_of(header: SheetRow, below: list[str], options: ReadOptions) -> Layout:
    found = _with_seats(list(_meanings(header.cells, options)))
    given = {(each.name, each.seat) for _, each in found if each.distance == _MAPPED}
    by_seat: dict[str | None, SeatColumns] = {None: SeatColumns({})}
    distance: dict[tuple[str | None, str], int] = {}
    for _, (name, far, seat, place) in found:
        by_seat.setdefault(seat, SeatColumns({}, place, seat or "")).positions[name] = -1
        distance[seat, name] = min(far, distance.get((seat, name), far))
    doubled = ""
    for position, (name, far, seat, _) in found:
        positions, best = by_seat[seat].positions, distance[seat, name]
        if far == best:
            doubled = doubled if positions[name] in (-1, position) else name + (seat or "")
            positions[name] = position
        elif name in ("account", "rank", "score") and far // SORT == best // SORT:
            positions[name + RIVAL * sum(key.startswith(name) for key in positions)] = position
        elif name == "account":  # A name beside an id: the winner may be called by it.
            positions.setdefault("alias", position)
    table = by_seat.pop(None).positions
    keys = [key for name in (*SEAT_NAMES, "alias") for key in table if key.rstrip(RIVAL) == name]
    own = SeatColumns({key: table.pop(key) for key in keys})

    # In the standard format `name` is only a label, and the account must not go missing unseen.
    is_standard = distance.get((None, "name")) == distance.get((None, "table_id")) == 0
    for positions, *_ in [*by_seat.values()] if is_standard else [*by_seat.values(), own]:
        if "account" not in positions and "name" in positions:
            positions["account"] = positions.pop("name")
    if "ended_at" not in table and "time" in table:
        table["ended_at"] = table.pop("time")
    if distance.get((None, "ended_at")) == 0 and ("time", None) not in given:
        table.pop("time", None)
    # Without table ids, a "game" of 1, 2, 3 counts the games and does not name one.
    counts_games = False
    if "table_id" not in table and "game" in table and ("game", None) not in given:
        first = below[table["game"]] if table["game"] < len(below) else ""
        if GAME_NUMBER.fullmatch(plain_cell(first.strip())):
            counts_games = table.setdefault("number", table["game"]) == table.pop("game")

    seats = _seats(own, by_seat, table, given)
    results = _results(seats, table, given)
    named = ["account" in seat.positions for seat in seats]
    player = "account" if len(seats) == 1 else f"player{(*named, False).index(False) + 1}"
    present = {
        "table_id": len(seats) > 1 or table.keys() & {"table_id", "number"},
        "ended_at": "ended_at" in table or options.day,
        player: all(named),
        "rank" if len(seats) == 1 else "score1 or winner": results,
    }
    missing = [name for name, there in present.items() if not there]
    has_ids = any(name == "account" and 0 <= far < 2 * SORT for (_, name), far in distance.items())
    likeness = -len(missing), len(distance), len(header.cells)
    return Layout(header, table, seats, results, missing, likeness, doubled, counts_games, has_ids)


def _with_seats(found: list[tuple[int, Meaning]]) -> list[tuple[int, Meaning]]:
    """Give a seat to titles that repeat, as in "player, score, player, score"."""
    repeats = Counter(each for _, each in found if not each.seat and each.name in SEAT_NAMES)
    names = {each.name for each, count in repeats.items() if count > 1}
    labels = [each.seat for _, each in found if each.seat and each.name == "account"]
    if not names & {"account", "name"} and not (labels and "score" in names):
        return found
    labels += map(str, range(len(labels) + 1, len(found) + 1))
    turns = {each: iter(labels) for each, count in repeats.items() if count > 1}
    return [(at, it._replace(seat=next(turns[it])) if it in turns else it) for at, it in found]


def _seats(
    own: SeatColumns, by_seat: dict[str | None, SeatColumns], table: dict[str, int], given: _Given
) -> list[SeatColumns]:
    """The seats of a row for each game, or else the one. Adds a winner's column to ``table``."""
    named = [seat for name, seat in given if name == "account" and seat not in (None, WINNER)]
    # A score without a player's column counts too, so that its seat cannot vanish unseen.
    seats = {
        label: seat
        for label, seat in by_seat.items()
        if label and seat.positions.keys() & {"account", "rank", "score"}
        if len(named) < 2 or label.isdigit() in {str(each).isdigit() for each in named}
    }
    unplaced = [label for label, seat in seats.items() if not seat.place]
    is_whole = "account" in own.positions and own.positions.keys() & {"rank", "score"}
    if len(seats) < 2 or (not named and (is_whole or ("account", None) in given)):
        chosen = [own]
    elif len(unplaced) < 2:
        return list(seats.values())
    else:  # In the order that 1-0 speaks of.
        unplaced.sort(key=lambda at: int(at) if at.isdigit() else at in ("away", "black", "원정"))
        chosen = [seats[label] for label in unplaced]
    if WINNER in by_seat and "account" in by_seat[WINNER].positions:
        table[WINNER] = by_seat[WINNER].positions["account"]
    return chosen


def _results(seats: list[SeatColumns], table: dict[str, int], given: _Given) -> list[str]:
    """The keys that give the result. Takes out the columns that --column or titles overrule."""
    holders = [table, *(seat.positions for seat in seats)]
    keys = sorted({key for holder in holders for key in holder})
    found = [key for name in RESULTS for key in keys if key.rstrip(RIVAL) == name]
    names = {WINNER if (name, seat) == ("account", WINNER) else name for name, seat in given}
    if any(seat.place for seat in seats):
        table.pop("result", None)
        return ["rank"]
    final = [key for key in found if key in names][:1] or found
    for holder in holders:
        for key in set(found) - set(final):
            holder.pop(key, None)
    return final
