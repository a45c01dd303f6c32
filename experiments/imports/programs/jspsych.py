"""jsPsych 6 to 8: a row for every screen.

Before version 6.3 the answer is in `responses`, `button_pressed` or `key_press`, which holds a key's code. A survey's
answers are one JSON object. Buttons and the options of a Likert scale are counted from 0.
"""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import mode

from mien_io import MienError

from ..faces import Faces, is_picture
from ..table import Line, Program, Table, is_missing

ANSWERS = ("response", "responses", "button_pressed", "key_press")
PROMPT = "prompt"  # the column that is added for the text of a question that followed its face


class JsPsych(Program):
    name = "jsPsych"
    is_log = True
    responses = r"responses?(\..+)?|button_pressed|key_press"
    time_unit = "ms"

    def wrote(self, table: Table) -> bool:
        if "trial_type" not in table.header:
            return False
        plugins = set(map(table.reader("trial_type"), table.lines))
        return "trial_index" in table.header or any(re.search("^survey-|-response$", one) for one in plugins)

    def time_column(self, response: str) -> str:
        return "rt"

    def question(self, response: str) -> str:
        return response.partition(".")[2] or response

    def meaning(self, answer: str, response: str) -> str:
        code = int(answer) if response == "key_press" and re.fullmatch("[0-9]{2,3}", answer) else 0
        if 96 <= code <= 105:  # the keypad's digits
            return str(code - 96)
        return chr(code).lower() if 48 <= code <= 90 else {37: "left", 39: "right"}.get(code, answer)

    def counts_from_zero(self, line: Line, header: list[str], response: str) -> bool:
        plugin = line.cells[header.index("trial_type")]
        return bool(re.fullmatch(self.responses, response) and re.search("button|likert", plugin))

    def tidy(self, table: Table, faces: Faces) -> Table:
        return _with_surveys_in_columns(_with_faces_beside_their_answers(table, faces))


def _survey(line: Line, header: list[str]) -> dict[str, object]:
    for name in ("response", "responses"):
        if name in header and (cell := line.cells[header.index(name)]).startswith('{"'):
            try:
                return json.loads(cell)
            except (ValueError, RecursionError):
                raise MienError(
                    f"{line}: the answers in {name!r} are not whole JSON. Mend or empty the cell."
                ) from None
    return {}


def _with_surveys_in_columns(table: Table) -> Table:
    """Each question of a survey gains a column, such as response.trust."""
    surveys = [_survey(line, table.header) for line in table.lines]
    questions = list(dict.fromkeys(question for survey in surveys for question in survey))
    lines = [
        replace(line, cells=[*line.cells, *(str(survey.get(question, "")).strip() for question in questions)])
        for line, survey in zip(table.lines, surveys, strict=True)
    ]
    return replace(table, header=[*table.header, *(f"response.{question}" for question in questions)], lines=lines)


def _with_faces_beside_their_answers(table: Table, faces: Faces) -> Table:
    """Where faces are shown without taking an answer, the screens that regularly follow them are about them.

    A break or a questionnaire follows only a few faces, and so belongs to none.
    """
    if (stimulus := table.find("stimulus")) is None:
        return table
    plugin, index, answers = table.reader("trial_type"), table.reader("trial_index"), list(map(table.reader, ANSWERS))

    def is_answered(line: Line) -> bool:
        return not all(is_missing(answer(line)) for answer in answers)

    def screen(line: Line) -> tuple[str, ...]:
        return plugin(line), line.cells[stimulus], *sorted(_survey(line, table.header))

    following: dict[Line, list[Line]] = {}  # for each face that took no answer, the answered screens after it
    face, answered_faces, showings = None, 0, Counter(line.cells[stimulus] for line in table.lines)
    face_rows = sum(count for cell, count in showings.items() if faces.candidates(cell))
    for before, line in pairwise([*table.lines[:1], *table.lines]):
        shown = line.cells[stimulus]
        face = None if index(line) == "0" else face  # another participant's rows begin
        # Any other picture may be a face that the study lacks, whose answer must not go to the face before it.
        is_mask = before is face or 2 * showings[shown] > face_rows
        if faces.candidates(shown) or (is_picture(shown) and not is_mask):
            answered_faces += is_answered(line)
            face = None if is_answered(line) else line
            following |= {face: []} if face else {}
        elif face and is_answered(line):
            following[face].append(line)
    counts = [Counter(map(screen, after)) for after in following.values()]
    followed = Counter(one for count in counts for one in count)
    regular = [one for one in followed if 2 * followed[one] > face_rows]
    usual = Counter({one: mode(count[one] for count in counts if one in count) for one in regular})
    if not usual or answered_faces >= len(following):
        return table
    about: dict[Line, Line] = {}
    for shown_face, after in following.items():
        left = usual.copy()
        for line in after:
            left[screen(line)] -= 1
            about |= {line: shown_face} if left[screen(line)] >= 0 else {}
    lines, asked_about = [], set(about.values())
    for line in (line for line in table.lines if line not in asked_about):
        cells = [*line.cells, ""]
        if line in about:  # with whatever else the experimenter recorded of the face
            own = zip(table.header, line.cells, about[line].cells, strict=True)
            cells = [cell or ("" if name in (*ANSWERS, "rt") else theirs) for name, cell, theirs in own]
            cells.append(line.cells[stimulus])
            cells[stimulus] = about[line].cells[stimulus]
        lines.append(replace(line, cells=cells))
    note = "The faces' own rows have no answers, so each face was given those on the screens that follow it."
    return replace(table, header=[*table.header, PROMPT], lines=lines).noting(note)
