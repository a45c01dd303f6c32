"""A table's cells as they lie, for tables whose header must be found by their values or has a name twice."""

import csv
from itertools import islice
from pathlib import Path

from mien_io import MienError, read_text
from mien_io.tables.reading import UNREADABLE, WORKBOOKS
from mien_io.tables.workbooks import Workbook

Grid = dict[int, list[str]]  # the rows that are not empty, by their numbers
TOP = 100  # a header is among this many rows


def read_grids(path: Path, key: str) -> dict[str, Grid]:
    """A workbook's sheets by name, or a CSV file as one sheet. A cell `key` settles the sheet or the separator."""
    if path.suffix.lower() in UNREADABLE:
        raise MienError(f"{path}: {path.suffix} files cannot be read. Save the table as CSV UTF-8 or as .xlsx.")
    if path.suffix.lower() in WORKBOOKS:
        book = Workbook(path)
        keyed = [name for name, rows in book.sheets.items() if row_with(dict(enumerate(rows, 1)), key)]
        return {name: _padded(book.rows(name)) for name in keyed or book.sheets}
    lines = [f"{line}\n" for line in read_text(path).split("\n")]

    def merit(separator: str) -> tuple[bool, int, int]:
        top = _split(path, lines[:TOP], separator)
        header = row_with(top, key)
        return bool(header), len(top[header]) if header else 0, sum(len(cells) > 1 for cells in top.values())

    # A tie goes against the comma, which may be decimal. A quote that is never closed would take in the last line.
    grid = _split(path, [*lines, "end"], max("\t;,|", key=merit))
    if grid.popitem()[1] != ["end"]:
        raise MienError(f"{path}, line {max(grid, default=0) + 1}: a quote is never closed. Look for a stray quote.")
    return {"": grid}


def row_with(grid: Grid, name: str) -> int | None:
    """The number of the first row near the top that has this cell, in any case."""
    return next((number for number, cells in islice(grid.items(), TOP) if name in map(str.lower, cells)), None)


def _padded(rows: list[list[str]]) -> Grid:
    """A workbook leaves out a row's last cells if they are empty."""
    width = max((len(cells) for cells in rows[:TOP]), default=0)
    return {number: cells + [""] * (width - len(cells)) for number, cells in enumerate(rows, 1) if any(cells)}


def _split(path: Path, lines: list[str], separator: str) -> Grid:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise MienError(f"{path}, line {reader.line_num}: {error}. Look for a stray quote.") from None
    return {number: cells for number, cells in rows if any(cells)}
