"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .atomic import replace_file
from .errors import MienError, did_you_mean, some

LARGEST_FILE_MB = 200
SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
TOP = 100  # the header is among this many rows
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")

Record = tuple[int, list[str]]  # a line's or a row's number, and its cells


@dataclass(frozen=True)
class Sheet:
    """A table as text. Every row is as long as the header, and none is empty."""

    path: Path
    header_row: int
    header: list[str]
    rows: dict[int, list[str]]  # by number, as a spreadsheet counts them


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    with _reading(path):
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise MienError(f"{path}: not UTF-8 text. Save it again as UTF-8 (in Excel: CSV UTF-8).") from None


def read_table(path: Path, key: str) -> dict[int, dict[str, str]]:
    """A table's rows by line number. Cells stay text, and column names are in lower case.

    The header is the first row with a column named `key`, which also settles the separator. Titles above it and
    empty rows are passed over.
    """
    lines = read_text(path).split("\n")
    start, separator = _find_header(path, lines, key)
    sheet = _sheet(path, _records(path, lines, separator, start), "line")
    names = [name.lower() for name in sheet.header]
    return {
        line: {name: cell for name, cell in zip(names, cells, strict=True) if name}
        for line, cells in sheet.rows.items()
    }


def read_sheet(path: Path, name: str | None = None) -> Sheet:
    """A CSV or .xlsx table whose columns are not known. `name` picks one of a workbook's sheets.

    The header is the first row that is as wide as most, so titles above it are passed over.
    """
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".json", ".psydat", ".sav"):
        raise MienError(f"{path}: {path.suffix} files cannot be read. Save the table as CSV UTF-8 or as .xlsx.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        rows: Iterable[list[str]] = _workbook_rows(path, name)
    else:
        lines = read_text(path).split("\n")
        rows = (cells for _, cells in _records(path, lines, _find_separator(lines[:TOP])))
    records = enumerate(rows, 1)
    top = list(islice(records, TOP))
    if not (width := _usual(_extent(cells) for _, cells in top)):
        raise MienError(f"{path}: holds no table. It needs a header and two or more columns.")
    named = max(width - 1, 3)  # one column may lack a name, but a title with a comma in it is no header
    start = next(at for at, (_, cells) in enumerate(top) if _extent(cells) >= width or sum(map(bool, cells)) >= named)
    return _sheet(path, chain(top[start:], records), "row")


def read_number(cell: str) -> int | float | None:
    """The number in a cell, which may have a decimal comma. None if it holds anything else."""
    text = cell.replace(",", ".").replace("−", "-")
    if not NUMBER.fullmatch(text):
        return None
    return int(number) if (number := float(text)).is_integer() else number


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        _require_small(path, path.stat().st_size)
        yield
    except OSError as error:
        raise MienError(f"{path}: cannot be read ({error.strerror}).") from None


def _require_small(path: Path, size: int) -> None:
    if size > LARGEST_FILE_MB * 1e6:
        raise MienError(f"{path}: larger than the limit of {LARGEST_FILE_MB} MB.")


def _records(path: Path, lines: Sequence[str], separator: str, start: int = 0) -> Iterator[Record]:
    reader = csv.reader(
        (line + "\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield start + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise MienError(f"{path}, line {start + reader.line_num}: {error}. Look for a stray quote.") from None


def _sheet(path: Path, records: Iterator[Record], unit: str) -> Sheet:
    """From records of which the first is the header."""
    start, header = next(records)
    counts = Counter(name.lower() for name in header if name)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise MienError(f"{path}, {unit} {start}: two columns are named {repeated[0]!r}. Rename one.")
    rows = {}
    for number, cells in records:
        if any(cells[len(header) :]):
            raise MienError(
                f"{path}, {unit} {number}: more cells than the header has columns. "
                "Put quotes round any text that holds the separator."
            )
        if any(cells):
            rows[number] = cells[: len(header)] + [""] * (len(header) - len(cells))
    return Sheet(path, start, header, rows)


def _find_header(path: Path, lines: Sequence[str], key: str) -> tuple[int, str]:
    for number, line in enumerate(lines[:TOP]):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if key in (cell.strip().strip('"').strip().lower() for cell in line.split(separator)):
                return number, separator
    raise MienError(f"{path}: no header row with a column named {key!r}.")


def _find_separator(lines: Sequence[str]) -> str:
    """The one that splits the most rows, then into the most cells. A tie goes against the comma: it may be decimal."""

    def merit(separator: str) -> tuple[int, int, bool]:
        widths: list[int] = []
        with suppress(csv.Error):  # the wrong separator may leave a quote astray
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                widths.append(len(cells))
        return sum(width > 1 for width in widths), _usual(widths), separator != ","

    return max(SEPARATORS, key=merit)


def _extent(cells: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def _usual(widths: Iterable[int]) -> int:
    """The commonest width above 1, or 0 if there is none."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _workbook_rows(path: Path, name: str | None) -> list[list[str]]:
    with _reading(path):
        sheets = _worksheets(path, values=False)
    if name is None and len(sheets) > 1:
        raise MienError(f"{path}: has the sheets {some(sheets)}. Name one with --sheet.")
    if name is not None and name not in sheets:
        raise MienError(f"{path}: no sheet with a table on it is named {name!r}. {did_you_mean(name, sheets)}")
    name = name or next(iter(sheets), "")
    rows = sheets.get(name, [])
    formulas = [cell for row in rows for cell in row if cell.data_type == "f"]
    if formulas:
        rows = _worksheets(path, values=True).get(name, [])
        worked = {cell.coordinate for row in rows for cell in row if cell.value is not None or cell.data_type != "n"}
        if blank := [cell.coordinate for cell in formulas if cell.coordinate not in worked]:
            raise MienError(f"{path}: the formulas in {some(blank)} have no saved value. Open it and save it again.")
    return [["" if cell.value is None else _text(cell.value) for cell in row] for row in rows]


def _worksheets(path: Path, values: bool) -> dict[str, list[Any]]:
    """The cells of each sheet with several columns: with formulas as they are written, or else their `values`."""
    import openpyxl

    sheets = {}
    try:
        with zipfile.ZipFile(path) as archive:
            _require_small(path, sum(part.file_size for part in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),  # they are about styles
            closing(openpyxl.load_workbook(path, read_only=True, data_only=values)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record too few rows
                sheets[sheet.title] = list(sheet.iter_rows())
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, EOFError):
        raise MienError(f"{path}: damaged, locked or not an .xlsx workbook. Save it again, or as CSV UTF-8.") from None
    return {name: rows for name, rows in sheets.items() if any(c.value is not None for row in rows for c in row[1:])}


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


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
