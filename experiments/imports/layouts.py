"""A table as one entry a response, whether it has a row a response, a row a face or a row a participant."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mien_io import MienError, raise_all, read_number

from .columns import FACE, Columns, is_missing, plain
from .faces import IMAGE_TAG, SUFFIXES
from .options import FACES_IN_COLUMNS, FACES_IN_ROWS, LONG

SUMMARIES = {"mean", "average", "avg", "median", "sd", "total", "sum"}
REMARKS = {"age", "sex", "gender", "ethnicity", "group", "condition", "date"}
REMARKS |= {word + ending for word in ("note", "comment", "remark") for ending in ("", "s")}


class Entry(NamedTuple):
    row: int
    participant: str | None  # None where the rows have no ids, so that each row is somebody else
    face: str
    response: str
    column: str = ""  # in a wide table


@dataclass
class Entries:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)  # what a user should know of how the table was read
    response: int | None = None  # the responses' column, in a long table


def read_entries(columns: Columns) -> Entries:
    read = {LONG: _long, FACES_IN_ROWS: _faces_in_rows, FACES_IN_COLUMNS: _faces_in_columns}
    return read[columns.options.layout or _layout(columns)](columns)


def _layout(columns: Columns) -> str:
    options = columns.options
    if options.response_column or columns.from_program or columns.offered():
        return LONG
    face, participant = columns.face(by_content=False), columns.participant()
    if face is None and sum(bool(columns.faces.candidates(columns.header[at])) for at in columns.places) > 1:
        first = columns.places[0]
        # With numbers for both people and faces, a table can look the same either way round.
        either_way = first != participant or plain(columns.header[first]) == "id"
        if either_way and not columns.faces.candidates(columns.header[first]) and columns.holds_faces(first):
            raise MienError(
                f"{columns.path}: both the header and the first column could name the faces. "
                f"Give --layout {FACES_IN_ROWS} or --layout {FACES_IN_COLUMNS}."
            )
        return FACES_IN_COLUMNS
    if participant is not None or options.participant or columns.response(face) is not None:
        return LONG
    others = [columns.header[at] for at in _people(columns, _row_names(columns))]
    # Columns such as trust and dominance would pass for two raters, and one of remarks for a sorter beside S1 and S2.
    numbered = {bool(re.search(r"\d", name)) for name in others}
    if len(others) < 2 or not (numbered == {True} or (numbered == {False} and options.kind == "sorting")):
        raise MienError(
            f"{columns.path}: cannot tell what the columns {columns.names(columns.places)} are. If each row is a face "
            f"and each column a participant, give --layout {FACES_IN_ROWS}, and any others to --ignore-columns. If "
            "each row is a response, give --face-column and --response-column. If the columns are faces, they lack "
            "the names that this study gives them."
        )
    return FACES_IN_ROWS


def _long(columns: Columns) -> Entries:
    face, participant, given = columns.face(), _participant(columns), columns.options.participant
    response = columns.response(face)
    for lacking, what, flag in [
        (face is None and not columns.offered(), "the faces", "--face-column"),
        (response is None, "the responses", "--response-column"),
        (participant is None and not given, "the participants' ids", "--participant-column"),
    ]:
        if lacking:
            alone = " If the file is one person's, give their id with --participant." if "ids" in what else ""
            raise MienError(
                f"{columns.path}: cannot tell which of {columns.names(columns.places)} holds {what}. "
                f"Name it with {flag}.{alone}"
            )
    assert response is not None
    entries, others, is_trial = [], 0, _trial_test(columns, face)
    for row, cells in columns.rows.items():
        shown = "" if face is None else cells[face]
        if is_trial(cells):
            entries.append(Entry(row, given if participant is None else cells[participant], shown, cells[response]))
        else:
            others += 1
    read = ", ".join(
        f"{what} from {columns.header[at]!r}"
        for what, at in [("participants", participant), ("faces", face), ("responses", response)]
        if at is not None
    )
    notes = [f"Read a row a response: {read}."] + [f"Passed over {others} rows that show no face."] * bool(others)
    used = {face, participant, response, columns.old(), columns.time(response)[0], *columns.offered()}
    used |= set(columns.named({"split", "question"})) if columns.options.kind == "choice" else set()
    return Entries(entries, notes + _passed_over(columns, [at for at in columns.places if at not in used]), response)


def _trial_test(columns: Columns, face: int | None) -> Callable[[list[str]], bool]:
    """Experiment programs also log instructions and fixation crosses. Any picture counts, known or not."""
    offered, plugin = columns.offered(), columns.plugin

    def is_trial(cells: list[str]) -> bool:
        if not columns.from_program or any(not is_missing(cells[at]) for at in offered):
            return True
        if face is None or is_missing(cells[face]):
            return False
        if plugin is None or columns.header[face] != "stimulus":  # which holds any screen's text
            return True
        pictured = IMAGE_TAG.search(cells[face]) or cells[face].lower().endswith(tuple(SUFFIXES))
        return bool(pictured or columns.faces.candidates(cells[face]) or cells[plugin].startswith("image"))

    return is_trial


def _faces_in_rows(columns: Columns) -> Entries:
    face = _row_names(columns)
    if plain(columns.header[face]) not in FACE and columns.faces.candidates(columns.header[face]):
        raise MienError(f"{columns.path}, row {columns.header_row}: is a face's row. Put a header above every column.")
    people = _people(columns, face)
    if columns.options.participant:
        raise MienError(f"{columns.path}: its header names the participants. Drop --participant.")
    if columns.attributes:
        raise MienError(f"{columns.path}: each column is a participant, so none can be kept with --attributes.")
    entries = [
        Entry(row, columns.header[at], cells[face], cells[at], columns.header[at])
        for at in people
        for row, cells in columns.rows.items()
    ]
    unused = [at for at in columns.places if at not in (face, columns.old(), *people)]
    return Entries(entries, ["Read a row a face, and a column a participant.", *_passed_over(columns, unused)])


def _row_names(columns: Columns) -> int:
    """The faces' column where each row is a face: the one named so, or one with no name, or the first."""
    named, nameless = columns.face(by_content=False), [at for at in columns.places if not columns.header[at]]
    return named if named is not None else next(filter(columns.holds_faces, nameless), columns.places[0])


def _people(columns: Columns, face: int) -> list[int]:
    """The columns that are left for participants. R's write.csv puts row numbers in a nameless first one."""
    taken = [face, columns.old(), *columns.named(SUMMARIES | REMARKS), *([] if columns.header[0] else [0])]
    return [at for at in columns.places if at not in taken]


def _faces_in_columns(columns: Columns) -> Entries:
    header, given, participant = columns.header, columns.options.participant, _participant(columns)
    if participant is None and not given and not header[0] and 0 in columns.places:
        participant = 0  # R's row names
    shown = [at for at in columns.places if at != participant and columns.faces.candidates(header[at])]
    if not shown:
        raise MienError(f"{columns.path}: none of the columns {columns.names(columns.places)} is named for a face.")
    unused = [at for at in columns.places if at != participant and at not in shown]
    raise_all(list(_doubts(columns, shown, unused, anonymous=participant is None and not given)))
    entries = [
        Entry(row, given if participant is None else cells[participant], header[at], cells[at], header[at])
        for row, cells in columns.rows.items()
        for at in shown
    ]
    ids = "" if participant is None else f", with ids from {header[participant] or 'the first column'!r}"
    return Entries(entries, [f"Read a row a participant, and a column a face{ids}.", *_passed_over(columns, unused)])


def _doubts(columns: Columns, shown: list[int], unused: list[int], anonymous: bool) -> Iterator[str]:
    """A column that is passed over must not be a misspelt face, or the ids, or mark a row as a summary."""
    header = columns.header
    patterns = {re.sub(r"\d+", "0", header[at]) for at in shown}
    answers = {cell.casefold() for at in shown for cell in set(columns.cells(at))}
    numbers = [number for number in map(read_number, answers) if number is not None]
    low, high = min(numbers, default=1), max(numbers, default=0)

    def is_answer(cell: str) -> bool:
        return cell.casefold() in answers or ((number := read_number(cell)) is not None and low <= number <= high)

    for row, own in columns.rows.items() if anonymous else ():
        if label := next((own[at] for at in unused if plain(own[at]) in SUMMARIES), None):
            yield (
                f"{columns.path}, row {row}: {label!r} marks a summary, not a participant. Take the row out, or name "
                "that column with --ignore-columns."
            )
    for at in shown + unused:
        where, cells = f"{columns.path}, row {columns.header_row}", columns.cells(at)
        if at in unused and set(re.split(r"[\W_]+", header[at].casefold())) & (SUMMARIES | REMARKS):
            continue
        like_answers = at in unused and 2 * sum(map(is_answer, cells)) > len(cells)
        if at in unused and anonymous and at < shown[0] and len(set(cells)) == len(columns.rows) > 1:
            yield (
                f"{where}: the column {header[at]!r} differs in every row. If it holds the participants' ids, name it "
                "with --participant-column; if it is neither that nor a face, with --ignore-columns."
            )
        elif like_answers or re.sub(r"\d+", "0", header[at]) in patterns:
            try:
                columns.faces.picture(header[at])
            except MienError as error:
                yield f"{where}: {error} If that column is no face, name it with --ignore-columns."


def _participant(columns: Columns) -> int | None:
    at, given = columns.participant(), columns.options.participant
    if at is None or not given:
        return at
    if (found := set(columns.cells(at))) - {given}:
        raise MienError(
            f"{columns.path}: the column {columns.header[at]!r} already gives the id {min(found - {given})!r}. "
            "Drop --participant, or name that column with --ignore-columns."
        )
    return None


def _passed_over(columns: Columns, places: list[int]) -> list[str]:
    return [f"Passed over the columns {columns.names(places)}."] if places else []
