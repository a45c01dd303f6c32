"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .atomic import replace_file
from .errors import MienError

LARGEST_FILE_MB = 200
SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        if path.stat().st_size > LARGEST_FILE_MB * 1e6:
            raise MienError(f"{path}: larger than the limit of {LARGEST_FILE_MB} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MienError(f"{path}: not UTF-8 text. Save it again as UTF-8 (in Excel: CSV UTF-8).") from None
    except OSError as error:
        raise MienError(f"{path}: cannot be read ({error.strerror}).") from None


def read_table(path: Path, key: str) -> dict[int, dict[str, str]]:
    """A table's rows by line number. Cells stay text, and column names are in lower case.

    The header is the first row with a column named `key`, which also settles the separator. Titles above it and
    empty rows are passed over.
    """
    lines = read_text(path).split("\n")
    start, separator = _find_header(path, lines, key)
    reader = csv.reader(
        (line + "\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows = {}
    try:
        header = [cell.strip().lower() for cell in next(reader)]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise MienError(f"{path}, line {start + 1}: two columns are named {repeated[0]!r}. Rename one.")
        for raw in reader:
            cells, line = [cell.strip() for cell in raw], start + reader.line_num
            if any(cells[len(header) :]):
                raise MienError(
                    f"{path}, line {line}: more cells than the header has columns. "
                    f"Put quotes round any text that holds {separator!r}."
                )
            if any(cells):
                cells += [""] * (len(header) - len(cells))
                rows[line] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    except csv.Error as error:
        raise MienError(f"{path}, line {start + reader.line_num}: {error}. Look for a stray quote.") from None
    return rows


def _find_header(path: Path, lines: Sequence[str], key: str) -> tuple[int, str]:
    for number, line in enumerate(lines[:100]):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if key in (cell.strip().strip('"').strip().lower() for cell in line.split(separator)):
                return number, separator
    raise MienError(f"{path}: no header row with a column named {key!r}.")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a CSV file in which missing values are empty and text can never become a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    replace_file(path, text.getvalue().encode())


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return "'" + value
    return "" if isinstance(value, float) and math.isnan(value) else value
