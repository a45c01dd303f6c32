"""A file as a batch of people. Every problem is found before anything is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mien_io import MienError, digest, fold_name, harmless, likeness, located, raise_all, read_sheet, some
from mien_io.records.events import written
from mien_io.records.imports import Answers, Batch, Person

from ..clock import Clock
from ..tidy import Row
from .attributes import read_attributes
from .columns import Columns, is_missing, plain
from .faces import Faces
from .layouts import SUMMARIES, Entry, read_entries
from .options import POOLED_KINDS, Options
from .scales import evident_scale, require_within
from .trials import read_trials
from .values import Values

LONGEST_ID = 100
MOST_PROBLEMS = 300  # past this it is the wrong column, and reading on would only take time
Read = list[tuple[Entry, Row]]  # one person's entries, and what each says


def read_batch(
    path: Path,
    options: Options,
    faces: Faces,
    scale: Sequence[float] | None = None,
) -> tuple[Batch, list[str]]:
    """The file's people, and what a user should know of how it was read.

    Like ids, such as 007 and 7, are one person's. `scale` is the task's, if it has one already.
    """
    task, columns = options.name or options.kind, Columns(read_sheet(path, options.sheet), options, faces)
    if options.kind not in POOLED_KINDS:
        answers, notes = read_trials(columns)
        for who in answers:
            with located(path, f"row {answers[who][0][0].row}"):
                _require_an_id(str(who))
        return _batch(columns, None, {row["face"] for own in answers.values() for _, row in own}, answers, notes)
    table = read_entries(columns)
    with located(path):
        values = Values(columns, table.response, options.question or task)
    columns.require_one_task({entry.row for entry in table.entries if not is_missing(entry.response)})
    answers, notes = _answers(path, table.entries, values), table.notes + values.notes
    shown = {row["face"] for own in answers.values() for _, row in own}
    if not options.repeats:
        raise_all([f"{path}, {problem}" for own in answers.values() for problem in _repeats(own, options.kind)])
    if options.kind == "sorting":
        raise_all(list(_unsound_sorts(path, table.entries, answers, shown, faces)))
    elif table.response is not None:  # a trial that timed out does not make another set of faces
        shown |= {found[0].face for entry in table.entries if len(found := faces.candidates(entry.face)) == 1}
    if blank := len(table.entries) - sum(map(len, answers.values())):
        notes.append(f"Passed over {blank:,} empty responses.")
    if options.on_a_scale:
        rated = [(entry.row, row["rating"]) for own in answers.values() for entry, row in own]
        if options.scale:
            require_within(path, rated, scale := options.scale)
        else:
            scale = evident_scale(path, rated, scale)
            notes.append(f"Took the scale to be {scale[0]:g} to {scale[1]:g}, as the ratings run.")
    return _batch(columns, list(scale) if scale and options.on_a_scale else None, shown, answers, notes)


def _batch(
    columns: Columns, ends: list[float] | None, shown: set[str], answers: dict[str | int, Read], notes: list[str]
) -> tuple[Batch, list[str]]:
    path, options = columns.path, columns.options
    attributes, remarks = read_attributes(columns, {who: [entry for entry, _ in own] for who, own in answers.items()})
    people = _people(path, answers, attributes, options)
    batch = Batch(
        task=options.name or options.kind,
        kind=options.kind,
        scale=ends,
        faces=sorted(shown),
        pool=options.pool or options.kind not in POOLED_KINDS,
        file=harmless(path.name),
        time=written(Clock().now()),
        series=people[0].session,
        people=people,
    )
    return batch, notes + remarks


def _answers(path: Path, entries: list[Entry], values: Values) -> dict[str | int, Read]:
    """By participant, or by row where they have no ids."""
    answers: dict[str | int, Read] = defaultdict(list)
    problems: dict[str, list[Entry]] = defaultdict(list)
    for entry in (entry for entry in entries if not is_missing(entry.response)):
        try:
            if entry.participant is not None and entry.participant not in answers:
                _require_an_id(entry.participant)
            row = values.row(entry)
        except MienError as error:
            problems[str(error)].append(entry)
            if max(len(problems), len(problems[str(error)])) > MOST_PROBLEMS:
                break
        else:
            answers[entry.row if entry.participant is None else entry.participant].append((entry, row))
    raise_all([f"{path}, {_place(found)}: {problem}" for problem, found in problems.items()])
    if not answers:
        raise MienError(f"{path}: holds no responses. Check --response-column.")
    return answers


def _require_an_id(participant: str) -> None:
    if is_missing(participant) or len(participant) > LONGEST_ID or not participant.isprintable():
        raise MienError("the participant's id is missing, or is not a short code. Give each response one.")
    if plain(participant) in SUMMARIES:
        raise MienError(f"{participant!r} is a summary, not a participant. Take it out.")


def _place(entries: list[Entry]) -> str:
    rows = list(dict.fromkeys(entry.row for entry in entries))
    column = f", column {entries[0].column!r}" if len(entries) == 1 and entries[0].column else ""
    return f"row {rows[0]}{column}" + (f" (and {some(rows[1:], 3)})" if rows[1:] else "")


def _repeats(own: Read, kind: str) -> Iterator[str]:
    """A second answer may be practice, another phase, a row pasted twice or another person under the same id."""
    keys = {"sorting": ["face"], "choice": ["face", "split", "question", "alternatives"]}.get(kind, ["stimulus"])
    first: dict[tuple, Entry] = {}
    for entry, row in own:
        if (earlier := first.setdefault(tuple(map(row.get, keys)), entry)) is not entry:
            meant = "" if kind == "sorting" else ", or if the design repeats faces give --repeats"
            yield (
                f"{_place([entry])}: {entry.participant or 'this participant'} already has a response to "
                f"{row['face']}, in {_place([earlier])}. Take one out, or pick rows with --where COLUMN=VALUE{meant}."
            )
            return


def _unsound_sorts(
    path: Path, entries: list[Entry], answers: dict[str | int, Read], shown: set[str], faces: Faces
) -> Iterator[str]:
    """A face left out of one sort would drop out of everyone's, and a word such as "lost" would pass for a pile."""
    for who, own in answers.items():
        worded = [entry for entry, row in own if isinstance(row["pile"], str)]
        if 0 < len(worded) < len(own):
            yield (
                f"{path}, {_place(worded)}: {worded[0].response!r} stands among numbered piles. Give it a number, or "
                "say which with --code."
            )
        if lacking := shown - {row["face"] for _, row in own}:
            theirs = [entry for entry in entries if who in (entry.participant, entry.row)]
            blank = [entry for entry in theirs if lacking & {found.face for found in faces.candidates(entry.face)}]
            yield (
                f"{path}, {_place(blank or theirs[:1])}: {theirs[0].participant or 'this participant'} has no pile "
                f"for {some(sorted(lacking))}. Everyone must sort the same faces: a face left alone is a pile of one."
            )


def _session_of(identity: str) -> str:
    """The same on every PC and in every task, and never that of a journal."""
    return f"imp-{digest(identity)[:12]}"


def _people(
    path: Path, answers: dict[str | int, Read], attributes: dict[str | int, dict[str, str]], options: Options
) -> list[Person]:
    people: dict[str, Person] = {}
    seen: Counter[str] = Counter()
    for who, own in answers.items():
        rows = [row for _, row in own]
        responses: dict[str, Any] = {key: [row[key] for row in rows] for key in rows[0]}
        if "factors" in responses:
            responses["factors"] = {name: [own[name] for own in responses["factors"]] for name in rows[0]["factors"]}
        if options.kind == "sorting":  # numbered so that the same sort is the same whatever its piles were called
            labels = list(dict.fromkeys(row["pile"] for row in sorted(rows, key=lambda row: row["face"])))
            responses["pile"] = [labels.index(label) + 1 for label in responses["pile"]]
        person = Person(
            participant="",
            session="",
            row=own[0][0].row,
            anonymous=isinstance(who, int),
            responses=Answers(**responses),
            attributes=attributes[who],
        )
        if person.anonymous:  # known by what they answered, which survives sorting the rows
            code = digest([options.name, person.fingerprint])[:10]
            seen[code] += 1
            who = f"anon-{code}" + (f"-{seen[code]}" if seen[code] > 1 else "")
        participant = f"{options.prefix}{who}"
        person = person.model_copy(update={"participant": participant, "session": _session_of(likeness(participant))})
        if (other := people.setdefault(likeness(fold_name(participant)), person)) is not person:
            raise MienError(
                f"{path}, {_place([own[0][0]])}: {participant!r} and {other.participant!r} may be one person. "
                "Write them the same, or plainly differently."
            )
    return list(people.values())
