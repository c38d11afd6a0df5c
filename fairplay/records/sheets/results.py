"""This module turns a sheet's ranks, scores or winners into ranks, and refuses conflicts."""

import re
from collections.abc import Sequence
from shlex import quote

from fairplay.records.causes import Fault
from fairplay.records.entries import Row
from fairplay.records.fields import standard_ranks
from fairplay.records.numbers import read_score, whole_number
from fairplay.records.options import DecimalMark
from fairplay.records.record import SourceError
from fairplay.records.sheets.layout import ALTERNATIVE, WINNER_KEYS, Layout
from fairplay.records.values import TRUTH, plain_cell, quoted

_DRAWS = ("draw", "drawn", "tie", "tied", "무", "무승부", "1/2-1/2", "½-½", "0.5-0.5")
_TWO_SEAT_RESULTS = {"1-0": [True, False], "0-1": [False, True]}
_WINS = ("win", "won", "w", "승")
_LOSSES = ("loss", "lose", "lost", "l", "패")
_HAS_WON = TRUTH | {"": False} | dict.fromkeys(_WINS, True) | dict.fromkeys(_LOSSES, False)
# Go results name the winning colour, as in "B+R", "W+2.5" or "흑 불계승".
_WINNING_COLOUR = re.compile(r"([bw])\+.*|([흑백]).*승")
_COLOUR_LABELS = {"b": ("black", "흑"), "w": ("white", "백")}
_COLOUR_LABELS |= {"흑": _COLOUR_LABELS["b"], "백": _COLOUR_LABELS["w"]}

# A rank column is refused if, at half of the tables, its numbers cannot be finishing positions. It
# is also refused if that happens at `_MANY_TABLES` or more tables and at over `_MANY_TABLES_SHARE`
# of them, which is more than typing errors explain.
_MANY_TABLES = 3
_MANY_TABLES_SHARE = 0.1


class ResultReader:
    """This class ranks the tables of one sheet."""

    def __init__(self, layout: Layout, mark: DecimalMark | None, *, lowest_wins: bool) -> None:
        self._layout = layout
        self._mark = mark
        self._lowest_wins = lowest_wins
        self._tables_with_ranks = 0
        self._tables_without_places = 0
        self._first_without_places: tuple[int, list[int]] = 0, []

    def source_key(self, rows: Sequence[Row]) -> str:
        """Return the key of the column that gives this table's result."""
        filled = (key for key in self._layout.results if any(key in row.cells for row in rows))
        return next(filled, "rank")

    def check(self, rows: Sequence[Row]) -> None:
        """Raise `SourceError` if the table's result columns disagree.

        Also count the table if its ranks cannot be finishing positions.
        """
        if any(row.fault for row in rows):
            return
        orders = self._orders(rows) if len(self._layout.results) > 1 else {}
        first = next(iter(orders), "")
        for key, order in orders.items():
            expected = winners_only(orders[first]) if key in WINNER_KEYS else orders[first]
            if order != expected:
                raise self._layout.conflict(rows[0].line, first, key, "results")
        # If another column confirms the order, the ranks may be any numbers.
        ranks = whole_numbers([row.cells.get("rank", "") for row in rows])
        if ranks and len(ranks) > 1 and min(ranks) >= 1 and len(orders) < 2:
            self._tables_with_ranks += 1
            if not are_places(ranks):
                if not self._tables_without_places:
                    self._first_without_places = rows[0].line, ranks
                self._tables_without_places += 1

    def check_ranks_are_places(self) -> None:
        """Raise `SourceError` if the rank column seems to hold grades or standings instead."""
        odd, total = self._tables_without_places, self._tables_with_ranks
        is_common = 2 * odd >= total or (odd >= _MANY_TABLES and odd > _MANY_TABLES_SHARE * total)
        columns = [(name, title) for key, name, title in self._layout.columns() if key == "rank"]
        if not odd or not is_common or not columns or "rank" in self._layout.named:
            return
        line, ranks = self._first_without_places
        titles = "/".join(quoted(title) for _, title in columns)
        as_ranks = " ".join(f"--column {name}={quote(title)}" for name, title in columns)
        ignored = " ".join(f"--ignore {quote(title)}" for _, title in columns)
        raise SourceError(
            f"line {line}: the column {titles} holds {', '.join(map(str, ranks[:10]))}, which are"
            f" not places at a table of {len(ranks)}; say whether the lowest number wins,"
            f" with {as_ranks} or with {ignored}"
        )

    def ranked(self, rows: Sequence[Row]) -> list[Row]:
        """Return copies of the rows, each with a rank or a fault."""
        key = self.source_key(rows)
        cells = [row.cells.get(key, "") for row in rows]
        won = winners_among(rows, cells) if key in WINNER_KEYS else None
        copies = [Row(line, _without_helper_cells(own), fault) for line, own, fault in rows]
        if key.startswith("score"):
            return self._ranked_by_score(copies, cells)
        if key in WINNER_KEYS:
            if won is None:
                nobody_won = all(_HAS_WON.get(_as_word(cell)) is False for cell in cells)
                reason = f"the winner {quoted(max(cells))} did not play"
                return [_with_fault(copies[0], "nobody won" if nobody_won else reason), *copies[1:]]
            cells = ["1" if has_won else "2" for has_won in won]
        elif self._layout.seats[0].place and is_draw(rows[0].cells.get("result", "")):
            cells = ["1"] * len(rows)
        for row, cell in zip(copies, cells, strict=True):
            row.cells.pop("score", None)
            if cell:
                row.cells["rank"] = cell
        return copies

    def _ranked_by_score(self, rows: list[Row], cells: list[str]) -> list[Row]:
        scores = [read_score(cell, self._mark) for cell in cells]
        distinct = {score for score in scores if score is not None}
        best_first = sorted(distinct, reverse=not self._lowest_wins)
        rank_of = {score: str(rank) for rank, score in enumerate(best_first, 1)}
        for index, (row, cell, score) in enumerate(zip(rows, cells, scores, strict=True)):
            if score is not None:
                # A derived id depends on the score, so the score gets one standard spelling.
                row.cells.update(rank=rank_of[score], score=f"{score.normalize() + 0:f}")
            elif cell:
                rows[index] = _with_fault(row, f"a score must be a number, not {quoted(cell)}")
            else:
                account = quoted(row.cells.get("account"))
                rows[index] = _with_fault(row, f"the score of {account} is missing")
        return rows

    def _orders(self, rows: Sequence[Row]) -> dict[str, list[int]]:
        """Return the ranks that each readable result column gives.

        A winner column that names nobody at the table gives an empty list, which is a conflict.
        """
        orders: dict[str, list[int]] = {}
        has_places = False
        sign = 1 if self._lowest_wins else -1
        for key in self._layout.results:
            cells = [row.cells.get(key, "") for row in rows]
            if not any(cells):
                continue
            if key.startswith("rank"):
                if ranks := whole_numbers(cells):
                    orders[key] = standard_ranks(ranks)
                    has_places |= are_places(ranks)
            elif key.startswith("score"):
                scores = [read_score(cell, self._mark) for cell in cells]
                costs = [sign * score for score in scores if score is not None]
                # Finishing positions take precedence over scores, because scores may be tied,
                # forfeited or won by the lowest.
                if len(costs) == len(rows) and not has_places:
                    orders[key] = standard_ranks(costs)
            elif (won := winners_among(rows, cells)) or key == "winner":
                orders[key] = standard_ranks([not has_won for has_won in won or ()])
        return orders


def whole_numbers(cells: Sequence[str]) -> list[int] | None:
    """Return the cells as whole numbers, or None if any cell is not one."""
    numbers = [number for number in map(whole_number, cells) if isinstance(number, int)]
    return numbers if len(numbers) == len(cells) else None


def are_places(ranks: Sequence[int]) -> bool:
    """Tell whether the numbers could be the finishing places at a table of this size."""
    return min(ranks) == 1 and max(ranks) <= len(ranks)


def is_draw(cell: str) -> bool:
    return _as_word(plain_cell(cell)) in _DRAWS


def winners_only(ranks: Sequence[int]) -> list[int]:
    """Return the ranks that remain if only the winners are told apart from the others."""
    return standard_ranks([rank > 1 for rank in ranks])


def winners_among(rows: Sequence[Row], cells: Sequence[str]) -> list[bool] | None:
    """Return whether each seat won, or None if the cells do not say. Nobody wins a draw.

    The cells may hold the winner's name or colour, a result such as 1-0, or each seat's yes or no.
    """
    cells = [plain_cell(cell) for cell in cells]
    words = [_as_word(cell) for cell in cells]
    if set(words) <= _HAS_WON.keys() and len(set(words)) > 1:
        won = [_HAS_WON[word] for word in words]
        return won if any(won) else None
    if len(filled := set(cells) - {""}) != 1:
        return None
    for key in ("account", "name", "alias"):
        won = [plain_cell(row.cells.get(key, "")) in filled for row in rows]
        if sum(won) == 1:
            return won
    is_one_row = rows[0].line == rows[-1].line
    all_won = not is_one_row and words[0] in ("true", "yes", *_WINS)
    if max(words) in _DRAWS or all_won:
        return [False] * len(rows)
    if len(rows) != 2 or not is_one_row:
        return None
    if colour := _WINNING_COLOUR.fullmatch(words[0]):
        won = [row.cells.get("side") in _COLOUR_LABELS[colour[1] or colour[2]] for row in rows]
        return won if any(won) else None
    return _TWO_SEAT_RESULTS.get(words[0])


def _as_word(cell: str) -> str:
    return cell.lower().replace(" ", "").replace("\u2013", "-")


def _without_helper_cells(cells: dict[str, str]) -> dict[str, str]:
    """Return the cells without those that served only to find or to check the result."""
    helpers = (ALTERNATIVE, "alias", "side")
    return {key: cell for key, cell in cells.items() if not key.endswith(helpers)}


def _with_fault(row: Row, reason: str) -> Row:
    return row._replace(fault=row.fault or Fault("no_result", reason))
