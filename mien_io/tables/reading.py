"""A table's header and rows, from CSV or a workbook."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..errors import MienError, did_you_mean, some
from ..text import LARGEST_FILE_MB, read_text
from .gaps import MOST_GAPS, too_sparse
from .workbooks import Workbook
from .writing import unguarded

SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm")
UNREADABLE = (".xls", ".ods", ".numbers", ".json", ".psydat", ".sav")
TOP = 100  # the header is among this many rows

csv.field_size_limit(LARGEST_FILE_MB * 10**6)  # one cell may hold a whole mouse track


@dataclass(frozen=True)
class Sheet:
    """A table as text. Every row is as long as the header, and none is empty."""

    path: Path
    header_row: int
    header: list[str]
    rows: dict[int, list[str]]  # by number, as a spreadsheet counts them


def read_table(path: Path, key: str) -> dict[int, dict[str, str]]:
    """A CSV or .xlsx table's rows by number. Cells stay text, and column names are in lower case.

    The header is the first row with a column named `key`, which also settles the separator or the sheet. Titles
    above it and empty rows are passed over.
    """
    top, rest = _rows(path, None, [key])
    if (start := _named_header(top, [key])) is None:
        raise MienError(f"{path}: no header row with a column named {key!r}.")
    sheet = _sheet(path, chain(top, rest), start, "row" if path.suffix.lower() in WORKBOOKS else "line")
    names = [unguarded(name.lower()) for name in sheet.header]
    return {
        number: {name: unguarded(cell) for name, cell in zip(names, cells, strict=True) if name}
        for number, cells in sheet.rows.items()
    }


def read_sheet(path: Path, name: str | None = None, known: Collection[str] = (), unique: bool = True) -> Sheet:
    """Read a CSV or .xlsx table whose columns are not known.

    Parameters
    ----------
    path
        The file.
    name
        Which of a workbook's sheets.
    known
        Names in lower case. A row that has one of them is the header, even of a single column. Otherwise the header
        is the first row that is as wide as most, so titles above it are passed over.
    unique
        Whether to refuse two columns of one name.
    """
    top, rest = _rows(path, name, known)
    if (start := _named_header(top, known)) is None:
        start = _first_full_row(path, top)
    return _sheet(path, chain(top, rest), start, "row", unique)


def _rows(path: Path, sheet: str | None, known: Collection[str]) -> tuple[list[list[str]], Iterator[list[str]]]:
    """The first rows, among which the header is, and the rest."""
    if path.suffix.lower() in UNREADABLE:
        raise MienError(f"{path}: {path.suffix} files cannot be read. Save the table as CSV UTF-8 or as .xlsx.")
    rows = iter(_workbook_rows(path, sheet, known)) if path.suffix.lower() in WORKBOOKS else text_rows(path, known)
    return list(islice(rows, TOP)), rows


def _named_header(top: Sequence[Sequence[str]], known: Collection[str]) -> int | None:
    return next((at for at, cells in enumerate(top) if any(cell.strip().lower() in known for cell in cells)), None)


def _first_full_row(path: Path, top: Sequence[Sequence[str]]) -> int:
    if not (width := _usual(map(_extent, top))):
        raise MienError(f"{path}: holds no table. It needs a header and two or more columns.")
    named = max(width - 1, 3)  # one column may lack a name, but a title with a comma in it is no header
    return next(at for at, cells in enumerate(top) if _extent(cells) >= width or sum(map(bool, cells)) >= named)


def _sheet(path: Path, rows: Iterable[list[str]], start: int, unit: str, unique: bool = True) -> Sheet:
    numbered = islice(enumerate(rows, 1), start, None)
    header_row, header = next(numbered)
    counts = Counter(name.lower() for name in header if name)
    if unique and (repeated := [name for name, count in counts.items() if count > 1]):
        raise MienError(f"{path}, {unit} {header_row}: two columns are named {repeated[0]!r}. Rename one.")
    kept, gaps = {}, 0
    for number, cells in numbered:
        if any(cells[len(header) :]):
            raise MienError(
                f"{path}, {unit} {number}: more cells than the header has columns. "
                "Name or clear the cell, or put quotes round any text that holds the separator."
            )
        if any(cells):
            if (gaps := gaps + max(len(header) - len(cells), 0)) > MOST_GAPS:
                raise too_sparse(path)
            kept[number] = cells[: len(header)] + [""] * (len(header) - len(cells))
    return Sheet(path, header_row, header, kept)


def text_rows(path: Path, known: Collection[str]) -> Iterator[list[str]]:
    """A CSV file's rows, empty ones included. A cell that is one of the `known` names settles the separator."""
    lines = read_text(path).split("\n")
    separator = max(SEPARATORS, key=lambda separator: _merit(lines, separator, known))
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1  # of the row that is being read. A quote that is never closed is noticed only at the file's end.
    try:
        for cells in reader:
            yield [cell.strip() for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise MienError(f"{path}, line {start}: {error}. Look for a stray quote.") from None


def _merit(lines: Sequence[str], separator: str, known: Collection[str]) -> tuple[int, ...]:
    """The best separator gives the widest known header; or else splits most lines, and then gives most cells.

    A row counts for all the lines of a quoted text, which may hold other separators. A tie goes against the comma: it
    may be decimal.
    """
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    top: list[list[str]] = []  # the row that each line is part of
    with suppress(csv.Error):  # the wrong separator may leave a quote astray
        while len(top) < TOP and (cells := next(reader, None)) is not None:
            top += [cells] * (min(reader.line_num, TOP) - len(top))
    if (start := _named_header(top, known)) is not None:
        return (len(top[start]),)
    return 0, sum(len(cells) > 1 for cells in top), _usual(map(len, top)), separator != ","


def _workbook_rows(path: Path, name: str | None, known: Collection[str]) -> list[list[str]]:
    book = Workbook(path)
    with_known = [title for title, rows in book.sheets.items() if _named_header(rows[:TOP], known) is not None]
    tables = [title for title, rows in book.sheets.items() if title in with_known or any(any(one[1:]) for one in rows)]
    if name is not None:
        if name not in tables:
            raise MienError(f"{path}: no sheet with a table on it is named {name!r}. {did_you_mean(name, tables)}")
        return book.rows(name)
    if len(with_known) > 1:
        raise MienError(f"{path}: the sheets {some(with_known)} each have a column named {some(known)}. Keep one.")
    if len(fitting := with_known or tables) > 1:
        raise MienError(f"{path}: has the sheets {some(tables)}. Keep one, or in mien import name one with --sheet.")
    return book.rows(fitting[0]) if fitting else []


def _extent(cells: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def _usual(widths: Iterable[int]) -> int:
    """The commonest width above 1, or 0 if there is none."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts, key=lambda width: (counts[width], width), default=0)
