"""This module judges the columns that a sheet's layout does not read, by their values.

A column could change the results if it ranks the rows of a table, splits a table into several,
holds players' names, or marks some games as not counting. The sheet is then refused, and the
refusal names the column and the options that settle the doubt. Other columns are ignored.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from shlex import quote

from fairplay.records.entries import Row
from fairplay.records.exclusions import MarkerEvidence
from fairplay.records.fields import standard_ranks
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.sheets.layout import WINNER_KEYS, Layout
from fairplay.records.sheets.results import (
    are_places,
    is_draw,
    whole_numbers,
    winners_among,
    winners_only,
)
from fairplay.records.sheets.titles import Subject, subject_of
from fairplay.records.values import plain_cell, quoted

# A pattern must hold at this share of the tables where it could be seen. Chance rarely gives it.
_PATTERN_SHARE = 0.8
# A column holds players if this share of its cells names an account that plays in the sheet.
_PLAYER_SHARE = 0.5
# A shorter number equals a numeric account id too often by chance.
_MIN_DIGITS_OF_ID = 5


@dataclass(slots=True)
class _Pattern:
    """This class counts how often a pattern holds, and keeps the first line where it matters."""

    seen: int = 0
    held: int = 0
    first_line: int | None = None

    def add(self, line: int, *, holds: bool, matters: bool = True) -> None:
        self.seen += 1
        self.held += holds
        if holds and matters and self.first_line is None:
            self.first_line = line

    def line_if_found(self, share: float = _PATTERN_SHARE) -> int | None:
        return self.first_line if self.held >= share * self.seen else None


class _ColumnEvidence:
    def __init__(self, title: str, options: ReadOptions) -> None:
        self.title = title
        self.subject = subject_of(title)
        self.markers = MarkerEvidence(title, options)
        self.places = _Pattern()
        self.winners = _Pattern()
        self.draws = _Pattern()
        self.splits = _Pattern()
        self.players = _Pattern()


class UnreadColumns:
    """This class checks whether the columns that are not read could change a sheet's results.

    Add each table, and then call `check`. ``accounts`` are the sheet's players.
    """

    def __init__(self, layout: Layout, options: ReadOptions, accounts: Collection[str]) -> None:
        self._layout = layout
        self._options = options
        self._accounts = accounts
        self._tables = 0
        self._columns: dict[int, _ColumnEvidence] = {}
        self._places_by_seat: dict[tuple[int, ...], _Pattern] = defaultdict(_Pattern)
        self._round_of_id: dict[str, str] = {}
        # The sheet's numbering is read, but only for the order, so it may still split tables.
        has_ids = "table_id" in layout.table
        self._order_keys = [
            key
            for key in (("order", "number") if has_ids else ("order",))
            if key in layout.table and layout.table[key] not in layout.split_by
        ]

    def add(
        self,
        rows: Sequence[Row],
        unread: Sequence[dict[int, str]],
        ranks: list[int] | None,
        source_key: str,
    ) -> None:
        """Record one table.

        ``unread`` has the unread cells of each seat's row. ``ranks`` is the result as it is read
        now, if it can be read, and ``source_key`` names the column that gives it.
        """
        self._tables += 1
        line = rows[0].line
        for key in self._order_keys:
            column = self._column(self._layout.table[key])
            self._note_split(column, rows, [row.cells.get(key, "") for row in rows], None)
        positions = sorted({position for cells in unread for position in cells})
        if not positions:
            return
        ranks = ranks and standard_ranks(ranks)
        # A rank column, or a result column that the user has named, is trusted over unread columns.
        is_trusted = source_key.startswith("rank") or self._layout.result_is_named
        seated = {
            plain_cell(cell)
            for row in rows
            for key, cell in row.cells.items()
            if key.startswith(("account", "partner", "alias", "name"))
        }
        for position in positions:
            column = self._column(position)
            cells = [own.get(position, "") for own in unread]
            values = dict.fromkeys(filter(None, cells))
            column.markers.filled_tables += 1
            column.markers.varies_within_tables |= len(values) > 1
            for value in values:
                column.markers.add(line, value)
            if not self._layout.row_for_each_game and column.subject is not Subject.NOTE:
                self._note_split(column, rows, cells, ranks, source_key)
            # Titles such as "winner" and "loser" cannot express a draw.
            if self._layout.seats[0].place and is_draw(cells[0]):
                column.draws.add(line, holds=True)
            if column.subject not in (None, Subject.PLAYER):
                continue
            for value in map(plain_cell, values):
                is_player = column.subject is Subject.PLAYER or self._is_account(value)
                column.players.add(line, holds=is_player, matters=value not in seated)
            if ranks and not is_trusted and column.subject is None:
                self._note_result(column, rows, cells, ranks, source_key)
        if ranks and not is_trusted and self._layout.row_for_each_game:
            self._note_places_by_seat(line, unread[0], ranks)

    def check(self) -> None:
        """Raise `SourceError` if any column could change the results, naming each one."""
        if questions := list(self._questions()):
            raise SourceError(". Also, ".join(questions))

    def _column(self, position: int) -> _ColumnEvidence:
        if position not in self._columns:
            self._columns[position] = _ColumnEvidence(self._layout.title(position), self._options)
        return self._columns[position]

    def _is_account(self, value: str) -> bool:
        return value in self._accounts and (not value.isdigit() or len(value) >= _MIN_DIGITS_OF_ID)

    def _note_split(
        self,
        column: _ColumnEvidence,
        rows: Sequence[Row],
        cells: list[str],
        ranks: list[int] | None,
        source_key: str = "",
    ) -> None:
        """Note whether the cells divide the table into smaller tables of two or more seats."""
        line = rows[0].line
        if self._layout.row_for_each_game:
            # Here each row is a table, so the sign is that a table id returns in another round.
            table_id = rows[0].cells.get("table_id")
            if table_id and self._round_of_id.setdefault(table_id, cells[0]) != cells[0]:
                column.splits.add(line, holds=True)
            return
        groups: dict[str, list[int]] = defaultdict(list)
        for seat, cell in enumerate(cells):
            groups[cell].append(seat)
        if len(groups) < 2 or "" in groups:
            return
        splits = all(len(seats) > 1 for seats in groups.values())
        if splits and ranks:
            group_ranks = [{ranks[seat] for seat in seats} for seats in groups.values()]
            if source_key.startswith("score"):  # The members of a team share one score.
                splits = any(len(own) > 1 for own in group_ranks)
            else:  # Each real table has its own winner.
                splits = all(1 in own for own in group_ranks)
        column.splits.add(line, holds=splits)

    def _note_result(
        self,
        column: _ColumnEvidence,
        rows: Sequence[Row],
        cells: list[str],
        ranks: list[int],
        source_key: str,
    ) -> None:
        """Note whether the cells look like ranks or a winner, and whether they contradict
        ``ranks``.
        """
        line = rows[0].line
        # A player with no rank, such as one who did not finish, counts as last.
        last = str(len(cells))
        numbers = whole_numbers([cell if whole_numbers([cell]) else last for cell in cells])
        holds = numbers is not None and are_places(numbers) and len(set(numbers)) > 1
        is_tie = numbers is not None and set(numbers) == {1}
        if not is_tie:
            differs = numbers is not None and standard_ranks(numbers) != ranks
            column.places.add(line, holds=holds, matters=differs)
        if source_key not in WINNER_KEYS:
            won = winners_among(rows, cells)
            order = standard_ranks([not has_won for has_won in won or ()])
            column.winners.add(line, holds=won is not None, matters=order != winners_only(ranks))

    def _note_places_by_seat(self, line: int, unread: dict[int, str], ranks: list[int]) -> None:
        """Note whether unread columns, such as "Pos 1" and "Pos 2", give a rank for each seat."""
        if len(ranks) != len(self._layout.seats):
            return
        numbers = {
            position: number[0]
            for position, cell in sorted(unread.items())
            if self._column(position).subject is None and (number := whole_numbers([cell]))
        }
        positions = list(numbers)
        # The columns stand side by side, or at equal distances among the seats' other columns.
        for step in range(1, len(positions) // len(ranks) + 1):
            for start in range(len(positions) - step * (len(ranks) - 1)):
                group = tuple(positions[start::step][: len(ranks)])
                places = [numbers[position] for position in group]
                if set(places) != {1}:
                    differs = standard_ranks(places) != ranks
                    pattern = self._places_by_seat[group]
                    pattern.add(line, holds=are_places(places), matters=differs)

    def _questions(self) -> Iterator[str]:
        for group, pattern in self._places_by_seat.items():
            if line := pattern.line_if_found():
                titles = [self._layout.title(position) for position in group]
                names = [seat.option_name("rank") for seat in self._layout.seats]
                use = " ".join(
                    f"--column {n}={quote(t)}" for n, t in zip(names, titles, strict=True)
                )
                yield _question(line, titles, "may give the players' places", use)
        for position in sorted(self._columns):
            if question := self._question_about(position):
                yield question

    def _question_about(self, position: int) -> str | None:
        column = self._columns[position]
        titles, title = [column.title], quote(column.title)
        if line := column.splits.line_if_found():
            return _question(line, titles, "may split a table into several", f"--split-by {title}")
        if line := column.places.line_if_found():
            return _question(line, titles, "may give the players' places", f"--column rank={title}")
        if line := column.winners.line_if_found():
            return _question(line, titles, "may tell who won", f"--column winner={title}")
        if line := column.draws.line_if_found():
            return _question(line, titles, "may mark draws", f"--column result={title}")
        if line := column.players.line_if_found(_PLAYER_SHARE):
            use = f"--column {self._name_for_players(position)}={title}"
            return _question(line, titles, "may hold further players", use)
        rated_is_given = "rated" in self._layout.table
        if suspect := column.markers.suspect_value(self._tables, rated_is_given=rated_is_given):
            return column.markers.question("column", *suspect)
        return None

    def _name_for_players(self, position: int) -> str:
        """Return the name under which --column would read a column of further players."""
        # A partner usually stands to the right of the player.
        to_the_left = [s for s in self._layout.seats if s.positions["account"] < position]
        seat = max(to_the_left or self._layout.seats[:1], key=lambda s: s.positions["account"])
        return seat.option_name("partner")


def _question(line: int, titles: Sequence[str], doubt: str, use: str) -> str:
    ignore = " ".join(f"--ignore {quote(title)}" for title in titles)
    return (
        f"line {line}: the column {'/'.join(map(quoted, titles))} {doubt};"
        f" say whether it does, with {use} or with {ignore}"
    )
