"""This module finds a sheet's header, and works out from its titles what each column holds."""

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
    TIER,
    WINNER,
    Meaning,
    meaning_of,
    plain_title,
)
from fairplay.records.values import plain_cell, quoted

# These columns tell only who won, and do not rank the other seats.
WINNER_KEYS = (WINNER, "result")
# These columns can give a table's result, in this order of precedence.
RESULT_KEYS = ("rank", "score", *WINNER_KEYS)
# A column's key is its standard name, such as "rank". If a second column could give the same value,
# its key has this suffix.
ALTERNATIVE = "'"
GAME_NUMBER = re.compile(
    r"(?:game|g|#|제)? ?(\d{1,9})(?:\.0)? ?(?:판|국|회|경기|게임)?", re.IGNORECASE
)

# `Meaning.preference` ranks the titles for one name, and the lowest wins. A title that --column
# names gets this value, so it is preferred to every title that is recognised.
_NAMED_PREFERENCE = -1
_SECOND_SIDES = ("away", "black", "원정")
# A refusal lists at most this many titles.
_LISTED_TITLES = 12

# The name and the seat of each column that --column names.
_Named = set[tuple[str, str | None]]
# This maps a seat's label and a standard name to the lowest `Meaning.preference` among its titles.
_Preferences = dict[tuple[str | None, str], int]


class SheetRow(NamedTuple):
    """A row of a sheet. ``fault`` is set if the row could not be split.

    The header of a Parquet file is not one of its rows, and has the line 0.
    """

    line: int
    cells: list[str]
    fault: Fault | None = None


class SeatColumns(NamedTuple):
    """``positions`` maps the keys of one seat's columns, such as "score", to their positions.

    ``place`` is the rank that a title such as "winner" implies. ``label`` tells the seats of one
    row apart, as "1" or "home" does, and is empty in a sheet with a row for each seat.
    """

    positions: dict[str, int]
    place: int | None = None
    label: str = ""

    def option_name(self, key: str) -> str:
        """Return the name by which --column refers to one of this seat's columns."""
        name = key.rstrip(ALTERNATIVE).replace("alias", "name")
        if not self.label:
            return name
        name = name.replace("account", "player")
        return (
            name + self.label if self.label.isdigit() else f"{self.label.replace(' ', '')}_{name}"
        )


class Layout(NamedTuple):
    """A layout says where each value is in the rows below a header."""

    header: SheetRow
    table: dict[str, int]  # The positions of the cells that all the seats of a row share.
    seats: list[SeatColumns]
    results: list[str]  # The keys of the columns that give the result.
    missing: list[str]  # The required columns that the header lacks.
    recognised: int  # How many distinct columns were recognised.
    duplicate: str  # The name of a column that appears twice, if there is one.
    counts_games: bool  # Whether a column titled "game" is read as the game's number.
    has_account_ids: bool  # Whether the players' titles say that they hold ids and not names.
    named: frozenset[str]  # The names that --column gives.
    ignored: frozenset[int]  # The positions that the options say to ignore.
    marking: frozenset[int]  # The positions that --unrated names.
    split_by: tuple[int, ...]  # The positions that --split-by names.

    @property
    def row_for_each_game(self) -> bool:
        return len(self.seats) > 1

    @property
    def result_is_named(self) -> bool:
        return not self.named.isdisjoint(RESULT_KEYS)

    @property
    def likeness(self) -> tuple[int, int, int]:
        """This value is greater for a row that looks more like a header."""
        return -len(self.missing), self.recognised, len(self.header.cells)

    def title(self, position: int) -> str:
        return _title_at(self.header.cells, position)

    def columns(self) -> Iterator[tuple[str, str, str]]:
        """Yield the key, the name for --column, and the title of each column that is read."""
        for seat, key, position in self._read_columns():
            yield key, seat.option_name(key), self.title(position)

    def read_positions(self) -> set[int]:
        read = {position for _, _, position in self._read_columns()}
        return read.union(self.split_by) - self.marking

    def absent_titles(self, options: ReadOptions) -> Iterator[tuple[str, str]]:
        """Yield each option and title that names a column which this header lacks."""
        wanted = [
            *(("--column", title) for _, title in options.columns if title),
            *(("--unrated", title) for title, _ in options.unrated),
            *(("--split-by", title) for title in options.split_by),
        ]
        for option, title in wanted:
            if not _positions_of([title], self.header.cells):
                yield option, title

    def describe(self) -> str:
        """Return a sentence that says how each column is read."""
        uses = {self.title(position): "a mark of unrated games" for position in self.marking}
        uses |= {title: name.replace("group", "number") for _, name, title in self.columns()}
        uses |= {self.title(position): "a split of tables" for position in self.split_by}
        positions = range(min(len(self.header.cells), MAX_COLUMNS))
        titles = [self.title(position) for position in positions]
        read = ", ".join(f"{quoted(title)} as {uses[title]}" for title in titles if title in uses)
        ignored = ", ".join(
            quoted(title)
            for title, cell in zip(titles, self.header.cells, strict=False)
            if title not in uses and cell.strip()
        )
        return f"read {read}; ignored {ignored}" if ignored else f"read {read}"

    def conflict(self, line: int, one: str, other: str, what: str) -> SourceError:
        """Return the refusal for two keys whose columns give different accounts or results."""
        sides = [[column for column in self.columns() if column[0] == key] for key in (one, other)]
        titles = ("/".join(quoted(title) for *_, title in side) for side in sides)
        options = (" ".join(f"--column {n}={quote(t)}" for _, n, t in side) for side in sides)
        return SourceError(
            f"line {line}: the columns {' and '.join(titles)} give different {what};"
            f" say which counts, with {' or with '.join(options)}"
        )

    def refusal(self) -> SourceError | None:
        """Return the reason why no results can be read under this header, if there is one."""
        missing = self.missing
        header = f"line {self.header.line}" if self.header.line else "the header"
        if not missing:
            twice = f"{header}: the column {self.duplicate} appears twice; rename one of them"
            return SourceError(twice) if self.duplicate else None
        is_other_file = self.recognised < 2
        if UNDECODED.search("".join(self.header.cells)):
            cause = f"{header} is no known header, or its encoding needs --encoding"
            if is_other_file:
                return UnknownFormatError(f"no known format: {cause}")
            return SourceError(cause)
        titles = [quoted(title.strip()) for title in self.header.cells if title.strip()]
        more = ", ..." if len(titles) > _LISTED_TITLES else ""
        found = f"{header} has {', '.join(titles[:_LISTED_TITLES])}{more}"
        advice = f"say which column is which, as in --column {missing[0].split()[-1]}=TITLE"
        if not "".join(titles).isascii():
            advice += " (if these titles look garbled, give --encoding)"
        if is_other_file:
            return UnknownFormatError(
                "no known format: not JSON records, and no header with table_id, ended_at, account"
                " and rank, or with date, player1, score1, player2 and score2"
                + (f" ({found}); {advice}" if len(titles) > 2 else "")
            )
        if "ended_at" in missing:
            advice += ", or rate the rows in their order, on a day given as --date 2026-03-01"
        elif missing == ["table_id"] and "ended_at" in self.table:
            when = quote(self.title(self.table["ended_at"]))
            advice += f", or use --column number={when} if rows of the same time are one table"
        return SourceError(f"no column {', '.join(missing)}: {found}; {advice}")

    def _read_columns(self) -> Iterator[tuple[SeatColumns, str, int]]:
        for seat in [SeatColumns(self.table), *self.seats]:
            for key, position in seat.positions.items():
                if not seat.place or not key.startswith(RESULT_KEYS):
                    yield seat, key, position


def find_layout(rows: Iterable[SheetRow], options: ReadOptions) -> Layout | None:
    """Return the layout of the first complete header, or else of the row most like a header."""
    filled = [row for row in rows if any(map(str.strip, row.cells))]
    best = None
    for row, below in zip_longest(filled, filled[1:]):
        layout = layout_of(row, below.cells if below else [], options)
        if not layout.missing:
            return layout
        if best is None or layout.likeness > best.likeness:
            best = layout
    return best


def _title_at(titles: list[str], position: int) -> str:
    """Return a column's title. The options call an untitled fifth column "#5"."""
    title = titles[position].strip() if position < len(titles) else ""
    return title or f"#{position + 1}"


def _positions_of(wanted: Iterable[str], titles: list[str]) -> list[int]:
    """Return the positions of the columns that the wanted titles refer to."""
    positions = []
    for title in wanted:
        if re.fullmatch("#[1-9][0-9]{0,3}", title) and title not in titles:
            positions.append(int(title[1:]) - 1)
        elif plain := plain_title(title):
            own_titles = enumerate(titles[:MAX_COLUMNS])
            positions += [position for position, own in own_titles if plain_title(own) == plain]
    return positions


def _meanings(
    titles: list[str], options: ReadOptions, ignored: set[int]
) -> Iterator[tuple[int, Meaning]]:
    """Yield the position and the meaning of each column that is named or recognised."""
    named: dict[int, list[Meaning]] = {}
    for name, title in options.columns:
        if meaning := meaning_of(name):
            for position in _positions_of([title], titles):
                named.setdefault(position, []).append(
                    meaning._replace(preference=_NAMED_PREFERENCE)
                )
    for position in sorted({*range(min(len(titles), MAX_COLUMNS)), *named}):
        given = named.get(position, [])
        yield from ((position, meaning) for meaning in given)
        own = meaning_of(titles[position]) if position < len(titles) else None
        if own is None or position in ignored:
            continue
        # If --column makes a time column serve as the tables' number, it still gives their time
        # too.
        if not given or (own.name, given[0].name) == ("ended_at", "number"):
            yield position, own


def _ignored_positions(titles: list[str], options: ReadOptions) -> set[int]:
    """Return the positions of the columns that the user has turned off.

    The user does so with --ignore, or with an empty title as in ``--column game=``.
    """
    unwanted = {
        (meaning.name, meaning.seat)
        for name, title in options.columns
        if not title and (meaning := meaning_of(name))
    }
    ignored = set(_positions_of(options.ignore, titles))
    for position, title in enumerate(titles[:MAX_COLUMNS] if unwanted else ()):
        if (own := meaning_of(title)) and unwanted & {(own.name, own.seat), (own.name, None)}:
            ignored.add(position)
    return ignored


def layout_of(header: SheetRow, row_below: list[str], options: ReadOptions) -> Layout:
    ignored = _ignored_positions(header.cells, options)
    marking = set(_positions_of((title for title, _ in options.unrated), header.cells))
    split_by = tuple(_positions_of(options.split_by, header.cells))
    meanings = _label_repeated_titles(list(_meanings(header.cells, options, ignored)))
    # A column that --unrated names is read through that option, whatever its title.
    meanings = [(at, it) for at, it in meanings if it.name != "rated" or at not in marking]
    named = {(each.name, each.seat) for _, each in meanings if each.preference == _NAMED_PREFERENCE}
    by_seat, preferences, duplicate = _choose_columns(meanings)
    table = by_seat.pop(None).positions
    seat_keys = [key for key in table if key.rstrip(ALTERNATIVE) in (*SEAT_NAMES, "alias")]
    unlabelled = SeatColumns({key: table.pop(key) for key in seat_keys})

    # In the standard format `name` is only a label, so a missing account must be reported.
    is_standard = preferences.get((None, "name")) == preferences.get((None, "table_id")) == 0
    for seat in [*by_seat.values()] if is_standard else [*by_seat.values(), unlabelled]:
        if "account" not in seat.positions and "name" in seat.positions:
            seat.positions["account"] = seat.positions.pop("name")
    if "ended_at" not in table and "time" in table:
        table["ended_at"] = table.pop("time")
    if preferences.get((None, "ended_at")) == 0 and ("time", None) not in named:
        table.pop("time", None)
    counts_games = ("game", None) not in named and _read_game_as_number(table, row_below)
    if split_by and "table_id" in table:
        table["group"] = table.pop("table_id")  # It no longer identifies a table by itself.

    seats = _choose_seats(unlabelled, by_seat, table, named)
    names = {WINNER if (name, seat) == ("account", WINNER) else name for name, seat in named}
    results = _choose_results(seats, table, names)
    has_account = ["account" in seat.positions for seat in seats]
    first_without = (*has_account, False).index(False) + 1
    row_for_each_game = len(seats) > 1
    present = {
        "table_id": row_for_each_game or split_by or table.keys() & {"table_id", "number"},
        "ended_at": "ended_at" in table or options.day,
        f"player{first_without}" if row_for_each_game else "account": all(has_account),
        "score1 or winner" if row_for_each_game else "rank": results,
    }
    return Layout(
        header=header,
        table=table,
        seats=seats,
        results=results,
        missing=[name for name, is_present in present.items() if not is_present],
        recognised=len(preferences),
        duplicate=duplicate,
        counts_games=counts_games,
        # The first two tiers of account titles are "account" and titles such as "player id".
        has_account_ids=any(
            name == "account" and 0 <= preference < 2 * TIER
            for (_, name), preference in preferences.items()
        ),
        named=frozenset(names),
        ignored=frozenset(ignored),
        marking=frozenset(marking),
        split_by=split_by,
    )


def _choose_columns(
    meanings: list[tuple[int, Meaning]],
) -> tuple[dict[str | None, SeatColumns], _Preferences, str]:
    """Choose the best column for each seat and name. The seat None has the unlabelled columns.

    Also return the `Meaning.preference` of each chosen title, and the name of a column that appears
    twice, or "" if none does.
    """
    by_seat: dict[str | None, SeatColumns] = {None: SeatColumns({})}
    preferences: _Preferences = {}
    for _, (name, preference, seat, place) in meanings:
        by_seat.setdefault(seat, SeatColumns({}, place, seat or "")).positions[name] = -1
        preferences[seat, name] = min(preference, preferences.get((seat, name), preference))
    duplicate = ""
    for position, (name, preference, seat, _) in meanings:
        positions, best = by_seat[seat].positions, preferences[seat, name]
        next_key = name + ALTERNATIVE * sum(key.startswith(name) for key in positions)
        if name == "partner":  # A seat may have any number of partners.
            positions[name if positions[name] == -1 else next_key] = position
        elif preference == best:
            if positions[name] not in (-1, position):
                duplicate = name + (seat or "")
            positions[name] = position
        elif name in ("account", "rank", "score") and preference // TIER == best // TIER:
            positions[next_key] = position
        elif name == "account":  # The winner column may name players as this column does.
            positions.setdefault("alias", position)
    return by_seat, preferences, duplicate


def _read_game_as_number(table: dict[str, int], row_below: list[str]) -> bool:
    """In a sheet without ids, read a "game" column of 1, 2, 3 as the number of each game.

    Return whether that column now serves as the number.
    """
    if "table_id" in table or "game" not in table:
        return False
    first = row_below[table["game"]] if table["game"] < len(row_below) else ""
    if not GAME_NUMBER.fullmatch(plain_cell(first.strip())):
        return False
    position = table.pop("game")
    return table.setdefault("number", position) == position


def _label_repeated_titles(meanings: list[tuple[int, Meaning]]) -> list[tuple[int, Meaning]]:
    """Assign titles that repeat, as in "player, score, player, score", to successive seats."""
    counts = Counter(each for _, each in meanings if not each.seat and each.name in SEAT_NAMES)
    repeated = [meaning for meaning, count in counts.items() if count > 1]
    names = {meaning.name for meaning in repeated}
    labels = [each.seat for _, each in meanings if each.seat and each.name == "account"]
    if not names & {"account", "name"} and not (labels and names & {"score", "partner"}):
        return meanings
    labels += map(str, range(len(labels) + 1, len(meanings) + 1))
    next_labels = {meaning: iter(labels) for meaning in repeated}
    return [
        (position, each._replace(seat=next(next_labels[each])) if each in next_labels else each)
        for position, each in meanings
    ]


def _choose_seats(
    unlabelled: SeatColumns,
    by_seat: dict[str | None, SeatColumns],
    table: dict[str, int],
    named: _Named,
) -> list[SeatColumns]:
    """Return the seats of one row. A column that names the winner is added to ``table``."""
    named_seats = [seat for name, seat in named if name == "account" and seat not in (None, WINNER)]
    # A seat that has a score but no player is kept, so that the missing column is reported.
    seats = {
        label: seat
        for label, seat in by_seat.items()
        if label and seat.positions.keys() & {"account", "rank", "score"}
        if len(named_seats) < 2 or label.isdigit() in {str(each).isdigit() for each in named_seats}
    }
    unplaced = [label for label, seat in seats.items() if not seat.place]
    keys = unlabelled.positions.keys()
    is_one_seat = ("account" in keys and keys & {"rank", "score"}) or ("account", None) in named
    if len(seats) < 2 or (is_one_seat and not named_seats):
        chosen = [unlabelled]
    elif len(unplaced) < 2:
        return list(seats.values())
    else:  # A result such as 1-0 refers to the seats in this order.
        unplaced.sort(key=lambda label: int(label) if label.isdigit() else label in _SECOND_SIDES)
        chosen = [seats[label] for label in unplaced]
    if WINNER in by_seat and "account" in by_seat[WINNER].positions:
        table[WINNER] = by_seat[WINNER].positions["account"]
    return chosen


def _choose_results(seats: list[SeatColumns], table: dict[str, int], named: set[str]) -> list[str]:
    """Return the keys that give the result, and remove the result columns that are overruled."""
    if any(seat.place for seat in seats):
        return ["rank"]  # A result column can then only say that the game was a draw.
    holders = [table, *(seat.positions for seat in seats)]
    keys = sorted({key for holder in holders for key in holder})
    found = [key for name in RESULT_KEYS for key in keys if key.rstrip(ALTERNATIVE) == name]
    chosen = [key for key in found if key in named][:1] or found
    for holder in holders:
        for key in set(found) - set(chosen):
            holder.pop(key, None)
    return chosen
