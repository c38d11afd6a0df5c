"""This module prints for every command: results on standard output, and notes on standard error.

Text from users is never treated as markup, a terminal escape or a spreadsheet formula.
"""

import codecs
import csv
import io
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Annotated, TypeAlias

import typer

from fairplay.store.private_files import make_private


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    PARQUET = "parquet"


def _refuse_parquet_on_terminal(format: Format) -> Format:
    if format == Format.PARQUET and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is not text, so send it to a file: > rows.parquet")
    return format


FormatOption: TypeAlias = Annotated[
    Format,
    typer.Option(
        "--format",
        case_sensitive=False,
        callback=_refuse_parquet_on_terminal,
        help="How to print the rows.",
    ),
]
Row: TypeAlias = Mapping[str, object]

# These are control characters, line separators, marks that reorder text, and lone surrogates.
_BEYOND_JSON_ESCAPES = "\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE = re.compile(f"[\0-\x1f{_BEYOND_JSON_ESCAPES}]")
_UNSAFE_IN_JSON = re.compile(f"[{_BEYOND_JSON_ESCAPES}]")
_WIDEST_PADDING = 60  # A table's column is padded to at most this many terminal cells.
_NARROWEST_WRAP = 24  # With fewer terminal cells than this, the last column is not wrapped.
_GAP = "  "


def print_rows(
    rows: Iterable[Row],
    columns: Sequence[str],
    format: Format,
    *,
    empty: str = "Nothing to show.",
    decimals: int = 1,
) -> None:
    """Print rows. JSON and Parquet hold all their fields, and a table or CSV only ``columns``.

    Only a table rounds numbers, to ``decimals``. A table without rows is replaced by the note
    ``empty``.
    """
    if format is Format.JSON:
        _print_json(rows)
    elif format is Format.CSV:
        _print_csv(rows, columns)
    elif format is Format.PARQUET:
        _print_parquet(list(rows), columns)
    elif not _print_table(rows, columns, decimals):
        note(empty)


def say(text: str = "") -> None:
    """Print a line of a command's result on standard output."""
    print(printable(text))


def note(text: str) -> None:
    """Print a line about the run on standard error."""
    print(printable(text), file=sys.stderr)


def keep_output_private() -> None:
    """If standard output is redirected to a file, let only the file's owner read it."""
    with suppress(io.UnsupportedOperation):  # The stream is in memory.
        make_private(sys.stdout.fileno())


def printable(text: str) -> str:
    r"""Replace each character that could control a terminal by its visible escape.

    >>> print(printable("민준\x1b[2J\n"))
    민준\x1b[2J\n
    """
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, in the singular or the plural.

    >>> counted(1, "table"), counted(1200, "table")
    ('1 table', '1,200 tables')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function that takes a caption and the share done, which is None if unknown.

    The bar is drawn only on a terminal, and is removed when the block ends.
    """
    if not sys.stderr.isatty():
        yield lambda caption, share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    caption_column = TextColumn("{task.description}", markup=False)
    with Progress(
        *(TextColumn(label, markup=False), BarColumn(), TimeElapsedColumn(), caption_column),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)

        def show(caption: str, share: float | None) -> None:
            total = None if share is None else 1
            bar.update(task, description=printable(caption), completed=share, total=total)

        yield show


def _print_json(rows: Iterable[Row]) -> None:
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    encode = json.JSONEncoder(ensure_ascii=not is_utf8).encode
    lead = "[\n"
    for row in rows:
        text = _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", encode(row))
        sys.stdout.write(lead + text)
        lead = ",\n"
    print("[]" if lead == "[\n" else "\n]")


def _print_parquet(rows: list[Row], columns: Sequence[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from fairplay.analysis.parquet_columns import listed_column

    names = dict.fromkeys(name for row in rows for name in row) or columns
    table = pa.table({name: listed_column(name, [row.get(name) for row in rows]) for name in names})
    file = io.BytesIO()  # Arrow asks a file for its position, which a pipe does not have.
    pq.write_table(table, file, write_page_checksum=True)
    sys.stdout.flush()
    sys.stdout.buffer.write(file.getbuffer())


def _print_csv(rows: Iterable[Row], columns: Sequence[str]) -> None:
    sys.stdout.flush()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(sys.stdout.buffer))
    writer.writerow(columns)
    writer.writerows([_csv_cell(row.get(name)) for name in columns] for row in rows)


def _csv_cell(value: object) -> object:
    """Return a cell's value, with an apostrophe before text that would be read as a formula."""
    if type(value) in (int, float):
        return value
    text = _text_of(value, None)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _text_of(value: object, decimals: int | None) -> str:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list | tuple):
        return ", ".join(_text_of(item, decimals) for item in value)
    if isinstance(value, bool):
        return json.dumps(value) if decimals is None else ("no", "yes")[value]
    if isinstance(value, float) and decimals is not None:
        return f"{value:.{decimals}f}"
    return "" if value is None else printable(str(value))


def _print_table(rows: Iterable[Row], columns: Sequence[str], decimals: int) -> bool:
    """Print the rows as aligned columns, and return whether there were any."""
    # Rich's own tables need a minute for 100,000 rows, and cut ids to fit the screen.
    from rich.cells import cell_len

    values = [[row.get(name) for name in columns] for row in rows]
    if not values:
        return False
    encoding, laid_out, indent = sys.stdout.encoding or "utf-8", [], 0
    for name, column in zip(columns, zip(*values, strict=True), strict=True):
        texts = [name, *(_text_of(value, decimals) for value in column)]
        texts = [text.encode(encoding, "backslashreplace").decode(encoding) for text in texts]
        sizes = [len(text) if text.isascii() else cell_len(text) for text in texts]
        # One very long cell sticks out of its column, and does not push every row apart.
        width = max(size for size in sizes if size <= _WIDEST_PADDING or size == sizes[0])
        pairs = zip(texts, sizes, strict=True)
        if all(value is None or type(value) in (int, float) for value in column):
            cells = [" " * (width - size) + text for text, size in pairs]
        elif name == columns[-1]:
            cells = _wrapped(texts, indent)
        else:
            cells = [text + " " * (width - size) for text, size in pairs]
        laid_out.append([cells[0], "-" * width, *cells[1:]])
        indent += width + len(_GAP)
    sys.stdout.writelines(_GAP.join(line).rstrip() + "\n" for line in zip(*laid_out, strict=True))
    return True


def _wrapped(texts: list[str], indent: int) -> list[str]:
    """Wrap the last column's texts to the terminal's width, indented to that column."""
    room = shutil.get_terminal_size().columns - indent - 1
    if not sys.stdout.isatty() or room < _NARROWEST_WRAP:
        return texts
    wrap = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False).wrap
    margin = "\n" + " " * indent
    return [margin.join(wrap(text)) if len(text) > room else text for text in texts]
