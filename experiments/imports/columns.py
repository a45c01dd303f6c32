"""Which column is which: by the user's word, by its name, or by what it holds. Where two would do, it is an error."""

import re
from collections.abc import Collection, Iterable, Sequence

from mien_io import MienError, Sheet, did_you_mean, fold_cell, read_number, some
from mien_io.shell import command_line
from mien_io.tables.cells import NO_VALUE

from .faces import Faces
from .options import PER_SECOND, QUESTIONS, Options

PEOPLE = {"participant", "subject", "subj", "rater", "sorter", "judge", "observer", "respondent", "worker", "user"}
PARTICIPANT = {who + ending for who in PEOPLE for ending in ("", "id", "nr", "no", "number", "code")} | {"pid", "ppt"}
# These identify a person only where nothing above does.
ANY_ID = {"id", "prolificpid", "prolificid", "runid", "responseid"}
THINGS = {"face", "image", "img", "stimulus", "stim", "file", "picture", "photo", "item", "card", "target"}
FACE = {thing + ending for thing in THINGS for ending in ("", "id", "name", "file", "path")}
ANSWER = {"response", "resp", "answer", "value", "buttonpressed"}
RESPONSE = {
    "sorting": {"pile", "pileid", "pilenumber", "cluster", "category", "stack"},
    "rating": {"rating", "score"},
    "recognition": {"rating", "confidence"},
    "choice": {"chosen", "choice"},
    "trials": {"chosen", "choice", "rating"},
}
OLD = {"old", "isold", "studied", "oldnew", "status"}
ALTERNATIVE = re.compile(r"(image|img|stim|stimulus|method)?(left|middle|right)(image|img|stim|stimulus|method)?")
SIDES = ("left", "middle", "right")
CONDITIONS = {"trait", "question", "dimension", "attribute", "measure", "task", "phase", "practice"}
TIMES = {"rt": None, "responsetime": None, "reactiontime": None, "rtms": "ms", "rts": "s", "rtseconds": "s"}
# PsychoPy Builder names a component's columns NAME.response, NAME.keys or NAME.rating, and NAME.rt.
COMPONENT = re.compile(r"(.+)\.(response|keys|rating)", re.IGNORECASE)


def plain(name: str) -> str:
    """Face_ID, face.id and Face ID are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_missing(cell: str) -> bool:
    return cell.lower() in NO_VALUE


class Columns:
    """The rows that were asked for, and the places of their columns. A place is None where there is no such column."""

    def __init__(self, sheet: Sheet, options: Options, faces: Faces) -> None:
        self.path, self.header, self.header_row = sheet.path, sheet.header, sheet.header_row
        self.options, self.faces = options, faces
        wanted = {self.place(name): fold_cell(value) for name, value in options.where.items()}
        # Files that were joined end to end repeat their header. One of numbers alone could be somebody's answers.
        again = sheet.header if any(read_number(name) is None for name in sheet.header) else None
        self.rows = {
            number: cells
            for number, cells in sheet.rows.items()
            if cells != again and all(fold_cell(cells[at]) == value for at, value in wanted.items())
        }
        if not self.rows:
            raise MienError(f"{self.path}: has no rows {'that match --where' if wanted else 'below its header'}.")
        ignored = {*map(self.place, options.ignore_columns), *wanted}
        self.attributes = list(map(self.place, options.attributes))  # of the participants
        taken = {*ignored, *self.attributes}
        self.places = [at for at in range(len(self.header)) if at not in taken and (self.header[at] or self.cells(at))]
        from_jspsych = {"trial_type", "trial_index"} <= set(self.header)
        from_psychopy = any(re.search(r"\.this(Trial)?N$|^psychopyVersion$", name) for name in self.header)
        self.from_program = from_jspsych or from_psychopy
        self.plugin = self.place("trial_type") if from_jspsych else None  # jsPsych's kind of trial
        if len(self.places) < 2:
            raise MienError(f"{self.path}: needs two or more columns that are not ignored.")
        self._every = [at for at in range(len(self.header)) if at in wanted or at not in ignored]

    def place(self, name: str) -> int:
        for at, written in enumerate(self.header):
            if fold_cell(written) == fold_cell(name):
                return at
        raise MienError(f"{self.path}: has no column {name!r}. {did_you_mean(name, filter(None, self.header))}")

    def cells(self, at: int) -> list[str]:
        """A column's cells, less the empty ones."""
        return [cells[at] for cells in self.rows.values() if not is_missing(cells[at])]

    def named(self, names: Collection[str]) -> list[int]:
        return [at for at in self._every if plain(self.header[at]) in names]

    def names(self, places: Iterable[int]) -> str:
        return some(repr(self.header[at]) for at in places)

    def one(self, places: Sequence[int], what: str, flag: str) -> int | None:
        if len(places) > 1:
            raise MienError(f"{self.path}: {what} could be in {self.names(places)}. Say which with {flag}.")
        return places[0] if places else None

    def holds_faces(self, at: int) -> bool:
        cells = self.cells(at)
        return 2 * sum(bool(self.faces.candidates(cell)) for cell in cells) > len(cells)

    def participant(self) -> int | None:
        if self.options.participant_column is not None:
            return self.place(self.options.participant_column)
        filled = ([at for at in self.named(names) if self.cells(at)] for names in (PARTICIPANT, ANY_ID))
        return self.one(next(filter(None, filled), []), "the participants' ids", "--participant-column")

    def face(self, by_content: bool = True) -> int | None:
        if self.options.face_column is not None:
            return self.place(self.options.face_column)
        places = self.named(FACE)
        if len(places) > 1:
            places = [at for at in places if any(map(self.faces.candidates, self.cells(at)))] or places
        if not places and by_content:
            # Trial numbers and ratings would pass for faces whose ids are numbers.
            taken = [self.participant(), *self.offered(), *self.named(RESPONSE["choice"] | ANSWER)]
            places = [at for at in self.places if at not in taken and self.holds_faces(at) and not self._counts(at)]
        shown = {tuple(p.face for c in self.cells(at) for p in self.faces.candidates(c)) for at in places}
        if len(shown) == 1:  # they agree, and a file's name says more than a person's
            return max(places, key=lambda at: sum(map(len, self.cells(at))))
        return self.one(places, "the faces", "--face-column")

    def response(self, face: int | None) -> int | None:
        options = self.options
        if options.response_column is not None:
            return self.place(options.response_column)
        trials = [cells for cells in self.rows.values() if face is None or not is_missing(cells[face])]
        components = [at for at in self.places if COMPONENT.fullmatch(self.header[at])]
        for places in (
            self.named({options.name or ""}) if options.kind == "rating" else [],
            self.named(RESPONSE[options.kind] | ANSWER) + components,
            self.named({"group"}) if options.kind == "sorting" else [],
        ):
            if answered := [at for at in places if any(not is_missing(cells[at]) for cells in trials)]:
                return self.one(answered, "the responses", "--response-column")
        return None

    def old(self) -> int | None:
        if self.options.old_column is not None:
            return self.place(self.options.old_column)
        wanted = self.options.kind == "recognition" and not self.options.studied
        return self.one(self.named(OLD), "whether a face was studied", "--old-column") if wanted else None

    def offered(self) -> list[int]:
        """The columns of a choice's alternatives, from left to right; or one column that lists them."""
        if self.options.kind != "choice" or self.options.alternatives:
            return []
        if self.options.alternative_columns:
            return [self.place(name) for name in self.options.alternative_columns]
        sides = {at: side[2] for at in self.places if (side := ALTERNATIVE.fullmatch(plain(self.header[at])))}
        if len(set(sides.values())) < len(sides):
            self.one(list(sides), "the alternatives", "--alternative-columns")
        return sorted(sides, key=lambda at: SIDES.index(sides[at])) or self.named({"alternatives"})[:1]

    def time(self, response: int) -> tuple[int | None, int | None]:
        """The column of response times, and how many of its units make a second, if that is known."""
        options, component = self.options, COMPONENT.fullmatch(self.header[response])
        if options.rt_column is not None:
            at: int | None = self.place(options.rt_column)
        else:
            own = self.named({plain(component[1]) + "rt"}) if component else []
            at = self.one(own or self.named(TIMES), "the response times", "--rt-column")
        name = "" if at is None else self.header[at]
        usual = "s" if name.endswith(".rt") else TIMES.get(plain(name))
        usual = "ms" if name == "rt" and self.plugin is not None else usual
        return at, PER_SECOND.get(options.rt_unit or usual or "")

    def require_one_task(self, rows: Collection[int]) -> None:
        """Two traits, or practice and test, must not be read as one."""
        for at in self.named(CONDITIONS):
            found = set(map(fold_cell, {self.rows[row][at] for row in rows}))
            if len(found) > 1 and not (self.options.kind == "choice" and found <= set(QUESTIONS)):
                where = command_line("--where", f"{self.header[at]}=VALUE")
                raise MienError(
                    f"{self.path}: the column {self.header[at]!r} divides the responses into "
                    f"{some(map(repr, sorted(found)), 4)}. Pick one with {where}, "
                    "or if they belong together name the column with --ignore-columns."
                )

    def _counts(self, at: int) -> bool:
        return all(read_number(cell) is not None and not re.match(r"0\d", cell) for cell in self.cells(at))
