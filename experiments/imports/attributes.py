"""What a file says of the participants themselves, such as their sex and age."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mien_io import MienError, raise_all, read_label, read_number, some
from mien_io.shell import command_line
from mien_io.tables.cells import require_plain_numbers, tidy_cell

from .columns import PEOPLE, Columns, plain
from .layouts import Entry

Entries = Mapping[str | int, Sequence[Entry]]  # by participant, or by row where they have no ids
USUAL = {"age", "sex", "gender", "ethnicity", "race"}  # worth offering, whatever their values


def attribute_name(header: str) -> str:
    """Rater_Age and age are one attribute, which is also that of a question named age."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())
    return "_".join(words[1:] if words[1:] and words[0] in PEOPLE else words)


def read_attributes(columns: Columns, entries: Entries) -> tuple[dict[str | int, dict[str, str]], list[str]]:
    """Each participant's cells in the columns that were asked for, and a note of others that could be kept."""
    rows, kept = _rows_by_participant(columns, entries), dict[str, int]()
    for at in columns.attributes:
        _require_an_attribute(columns, at, rows, kept)
        kept[attribute_name(columns.header[at])] = at
    attributes = {
        who: {name: found[0][1] for name, at in kept.items() if (found := _values(columns, at, own))}
        for who, own in rows.items()
    }
    notes = [f"Kept the participants' attributes {some(kept, 30)}."] if kept else []
    if others := [columns.header[at] for at in columns.places if _describes_participants(columns, at, rows)]:
        flag = command_line("--attributes", ",".join([*columns.options.attributes, *others[:12]]))
        notes.append(f"To keep columns that describe the participants, import the file again with {flag}.")
    return attributes, notes


def _rows_by_participant(columns: Columns, entries: Entries) -> dict[str | int, list[int]]:
    """Also their rows without a response, since a program may log a questionnaire as a row of its own."""
    if columns.options.participant and len(entries) == 1:
        return {who: list(columns.rows) for who in entries}
    rows: dict[str | int, set[int]] = defaultdict(set, {who: {one.row for one in own} for who, own in entries.items()})
    if (at := columns.participant()) is not None:
        for number, cells in columns.rows.items():
            rows[cells[at]].add(number)
    return {who: sorted(rows[who]) for who in entries}


def _values(columns: Columns, at: int, rows: Sequence[int]) -> list[tuple[int, str]]:
    """The different values in some rows of a column, each with the first row that has it."""
    found: dict[object, tuple[int, str]] = {}
    for cell, row in {columns.rows[row][at]: row for row in reversed(rows)}.items():
        if label := read_label(cell):
            found[label if (number := read_number(label)) is None else number] = (row, tidy_cell(cell))
    return sorted(found.values())


def _require_an_attribute(columns: Columns, at: int, rows: dict[str | int, list[int]], kept: dict[str, int]) -> None:
    path, header = columns.path, columns.header[at]
    name = attribute_name(header)
    if not name or at == columns.participant() or columns.faces.candidates(header):
        raise MienError(f"{path}: the column {header!r} is no attribute of a participant. Take it out of --attributes.")
    if kept.get(name, at) != at:
        raise MienError(f"{path}: {columns.names([kept[name], at])} would both be the attribute {name}. Rename one.")
    if not (cells := set(filter(read_label, (columns.rows[row][at] for own in rows.values() for row in own)))):
        raise MienError(
            f"{path}: the column {header!r} is empty in the rows that were read. Drop it from --attributes."
        )
    require_plain_numbers(cells, f"{path}, column {header!r}")
    raise_all(list(_contradictions(columns, at, rows)), most=5)


def _contradictions(columns: Columns, at: int, rows: dict[str | int, list[int]]) -> Iterator[str]:
    for who, own in rows.items():
        if len(found := _values(columns, at, own)) > 1:
            (first_row, first), (row, second) = found[:2]
            yield (
                f"{columns.path}, row {row}: the column {columns.header[at]!r} has {second!r} for {who}, but {first!r} "
                f"in row {first_row}. An attribute has one value for each participant: mend it, or drop it from "
                "--attributes."
            )


def _describes_participants(columns: Columns, at: int, rows: dict[str | int, list[int]]) -> bool:
    """Whether a column that was not read has a number or a category for each participant."""
    header = columns.header[at]
    if not attribute_name(header) or "," in header or at == columns.participant() or columns.faces.candidates(header):
        return False
    if header.casefold() in map(str.casefold, columns.options.factors):
        return False
    seen = set()
    for own in rows.values():
        if len(found := _values(columns, at, own)) > 1:
            return False
        seen |= {value for _, value in found}
    if seen and plain(attribute_name(header)) in USUAL:
        return True
    # Names and addresses differ for everyone, and are not offered.
    return len(seen) > 1 and (2 * len(seen) <= len(rows) or all(read_number(value) is not None for value in seen))
