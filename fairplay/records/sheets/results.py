"""From a sheet's ranks, scores or winners to ranks. Columns that disagree are refused."""

from fairplay.records.causes import Fault
from fairplay.records.entries import TRUTH, Row
from fairplay.records.fields import standard_ranks
from fairplay.records.numbers import read_score, whole_number
from fairplay.records.options import DecimalMark
from fairplay.records.sheets.layout import RESULTS, RIVAL, Layout
from fairplay.records.values import plain_cell, quoted

_DRAWS = ("draw", "tie", "무", "무승부", "1/2-1/2", "½-½", "0.5-0.5")
_TWO_SEATS = {"1-0": [True, False], "0-1": [False, True]}
_WON = TRUTH | {"": False} | dict.fromkeys(("win", "won", "w", "승"), True)
_WON |= dict.fromkeys(("loss", "lose", "lost", "l", "패"), False)


def ranked(
    rows: list[Row], layout: Layout, mark: DecimalMark | None, lowest_wins: bool
) -> list[Row]:
    """Give each row its rank, or a fault. Raises `SourceError` where columns disagree."""
    keys = [key for key in layout.results if any(key in row.cells for row in rows)]
    if len(keys) > 1 and not any(row.fault for row in rows):
        _compare(rows, keys, layout, mark, 1 if lowest_wins else -1)
    key = keys[0] if keys else "rank"
    cells = [row.cells.get(key, "") for row in rows]
    won = _winners(rows, key) if key in RESULTS[2:] else None
    for row in rows:
        for spent in [name for name in row.cells if name.endswith((RIVAL, "alias"))]:
            del row.cells[spent]
    if key.startswith("score"):
        scores = [read_score(cell, mark) for cell in cells]
        order = sorted({each for each in scores if each is not None}, reverse=not lowest_wins)
        rank_of = {each: str(rank) for rank, each in enumerate(order, 1)}
        for at, (row, cell, each) in enumerate(zip(rows, cells, scores, strict=True)):
            if each is not None:  # In one spelling, since a derived id depends on it.
                row.cells.update(rank=rank_of[each], score=f"{each.normalize() + 0:f}")
                continue
            absent = f"the score of {quoted(row.cells.get('account'))} is missing"
            fault = f"a score must be a number, not {quoted(cell)}" if cell else absent
            rows[at] = row._replace(fault=row.fault or Fault("no_result", fault))
        return rows
    if key in RESULTS[2:]:
        if won is None:
            fault = f"the winner {quoted(max(cells))} did not play"
            return [rows[0]._replace(fault=rows[0].fault or Fault("no_result", fault)), *rows[1:]]
        cells = ["1" if each else "2" for each in won]
    for row, cell in zip(rows, cells, strict=True):
        row.cells.pop("score", None)
        row.cells.update({"rank": cell} if cell else {})
    return rows


def _compare(
    rows: list[Row], keys: list[str], layout: Layout, mark: DecimalMark | None, sign: int
) -> None:
    """A column that cannot be read has no say, unless it names a winner."""
    orders: dict[str, list[int]] = {}
    has_places = False
    for key in keys:
        cells = [row.cells.get(key, "") for row in rows]
        if key.startswith("rank"):
            ranks = [rank for rank in map(whole_number, cells) if isinstance(rank, int)]
            if len(ranks) == len(rows):
                orders[key] = standard_ranks(ranks)
                has_places |= min(ranks) == 1 and max(ranks) <= len(rows)
        elif key.startswith("score"):
            scores = [sign * n for cell in cells if (n := read_score(cell, mark)) is not None]
            # Places at the table outrank scores, which may be tied, forfeited or lowest first.
            if len(scores) == len(rows) and not has_places:
                orders[key] = standard_ranks(scores)
        elif (won := _winners(rows, key)) or key == "winner":
            orders[key] = standard_ranks([not each for each in won or ()])
    first = next(iter(orders), "")
    for key, order in orders.items():
        known = orders[first]
        if key in RESULTS[2:]:  # It tells only who came first.
            known = standard_ranks([rank > 1 for rank in known])
        if order != known:
            raise layout.conflict(rows[0].line, first, key, "results")


def _winners(rows: list[Row], key: str) -> list[bool] | None:
    """Who won, by a name, by 1-0, or by a yes or no in each seat's row. In a draw, nobody."""
    cells = [plain_cell(row.cells.get(key, "")) for row in rows]
    words = [cell.lower().replace(" ", "").replace("\u2013", "-") for cell in cells]
    alike = len(set(words)) == 1
    if set(words) <= _WON.keys() and not alike:
        won = [_WON[word] for word in words]
        return won if any(won) else None
    if len(said := set(cells) - {""}) != 1:
        return None
    for name in ("account", "name", "alias"):
        won = [plain_cell(row.cells.get(name, "")) in said for row in rows]
        if sum(won) == 1:
            return won
    if max(words) in _DRAWS or (words[0] in ("true", "yes") and rows[0].line != rows[-1].line):
        return [False] * len(rows)
    return _TWO_SEATS.get(words[0]) if len(rows) == 2 and rows[0].line == rows[1].line else None
