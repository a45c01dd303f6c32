"""mien import: bring in responses that were collected elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from experiments.imports.admission import Admitted, admit
from experiments.imports.faces import SUFFIXES, Faces
from experiments.imports.options import POOLED_KINDS, QUESTIONS, Options
from experiments.imports.reading import read_batch
from facemodel.settings import MethodName, split_names
from mien_io import MienError, Spellings, Transaction, file_stem, some
from mien_io.records.imports import Batch, Person, encode_batch
from mien_io.records.manifest import SourceFace
from mien_io.records.withdrawals import Withdrawals
from mien_io.vocabulary import CONTROLS, NAME

from .. import locking, responses, sources
from ..folder import Folder
from ..forking_paths import first_settings
from ..responses import imported
from ..responses.attributes import contradictions
from ..stored import Stored


@dataclass(frozen=True)
class Import:
    task: str
    participants: int  # those who were added
    responses: int
    present: int  # those who had been imported before
    withdrawn: int  # those who were left out because they withdrew
    path: Path | None  # None if nothing was added
    notes: list[str]


def import_responses(transaction: Transaction, study: Folder, path: Path, options: Options) -> Import:
    """All of the file's new people are stored, or none."""
    options, faces = _named(study, options), _faces(study)
    locking.lock(study.paths, transaction)
    before = responses.gather(study)
    earlier = before.imported.batches
    batch, notes = read_batch(path, options, faces, _usual_scale(study, options, earlier))
    batch = batch.model_copy(update={"first_settings": first_settings(study)})
    admitted = _admit(study, path, batch, earlier, before.stored.withdrawals)
    people, stored = admitted.new, None
    on_screen = any(before.participants[row["session"]].journal for row in before.tables.get(batch.task, []))
    if people and on_screen and batch.kind in POOLED_KINDS and (why := imported.clash(study, batch)):
        raise MienError(
            f"{path}: cannot be pooled with {batch.task} as people did it on screen: {why}. "
            "Import it under another --name."
        )
    if admitted.batch.people:
        transaction.write(stored := study.paths.imported / admitted.batch.file_name, encode_batch(admitted.batch))
    after = responses.gather(study) if stored else before
    if after.trials:  # even if nobody is new: an import that was killed may not have got so far
        responses.write_tidy(transaction, study, after)
    notes += admitted.notes + after.imported.summary(after.excluded)
    excluded = [person for person in people if person.session in after.excluded]
    notes += [f"Kept but not analysed: {p.participant}: {'; '.join(after.excluded[p.session])}." for p in excluded[:5]]
    notes += _remarks_on_attributes(batch, after)
    count = sum(len(person.responses.face) for person in people)
    return Import(batch.task, len(people), count, admitted.present, admitted.withdrawn, stored, notes)


def _remarks_on_attributes(batch: Batch, after: responses.Responses) -> list[str]:
    given = {name for person in batch.people for name in person.attributes}
    unused = sorted(given - after.attribute_values.keys())
    sessions = {person.session for person in batch.people}
    doubts = [(session, note) for session, note in contradictions(after.answers) if session in sessions]
    return [f"Stored but not analysed, since they hold free text or no answers: {some(unused)}."] * bool(unused) + [
        f"Check that {after.participants[session].id} is one person: {note}." for session, note in doubts[:5]
    ]


def incoming(study: Folder, here: Stored, theirs: Sequence[Stored]) -> tuple[list[Batch], list[str]]:
    """What other copies of the study have imported and this one has not, and what to say of it. Nothing is written."""
    new: list[Batch] = []
    lines = []
    for path, batch in (pair for stored in theirs for pair in stored.batches.items()):
        try:
            admitted = _admit(study, path, batch, [*here.batches.values(), *new], here.withdrawals)
        except MienError as error:
            raise MienError(
                f"{error}\nNothing was merged. Move {path} out of its folder, merge again, and import "
                f"{batch.file} here."
            ) from None
        if admitted.batch.people:
            new.append(admitted.batch)
        if admitted.new:
            lines.append(f"Brought in {len(admitted.new):,} participants imported from {batch.file}.")
        if admitted.withdrawn:
            lines.append(f"Left out {admitted.withdrawn} in {path} who withdrew. Run mien withdraw on that PC too.")
        lines += admitted.notes
    return new, lines


def _admit(study: Folder, path: Path, batch: Batch, earlier: list[Batch], withdrawals: Withdrawals) -> Admitted:
    def withdrew(person: Person) -> bool:
        return withdrawals.has_session(person.session) or withdrawals.has_participant(person.participant)

    return admit(path, batch, earlier, withdrew, imported.ignored_faces(study, [batch, *earlier]))


def _named(study: Folder, options: Options) -> Options:
    """With the task's name and, for a choice, the question that the name implies."""
    name = (options.name or options.question or options.kind).lower()
    if not NAME.fullmatch(name):
        raise MienError(f"--name {name!r} becomes part of file names, so use letters and digits, a letter first.")
    if name in ("face", "hit", "simulated") or name.endswith(imported.APART):
        raise MienError(f"--name {name!r} has another meaning in the results. Choose another.")
    task = study.settings.tasks.get(name)
    if task and task.type != options.kind:
        raise MienError(f"{study.file}: {name} is a {task.type} task, not {options.kind}. Choose another --name.")
    question = options.question or getattr(task, "judge", name if name in QUESTIONS else None)
    return replace(options, name=name, question=question)


def _usual_scale(study: Folder, options: Options, earlier: list[Batch]) -> list[float] | None:
    declared = getattr(study.settings.tasks.get(options.name or ""), "scale", None)
    return next((batch.scale for batch in earlier if batch.task == options.name), declared)


def _faces(study: Folder) -> Faces:
    """Excluded faces too, whose photographs may be gone: their responses are kept, and left out of the analysis."""
    known = sources.people(sources.list_faces(study))
    if study.settings.faces.exclude:
        known = (study.manifest.faces if study.has_stimuli else {}) | known
        excluded = study.settings.faces.exclude
        present, absent = (Spellings((name, name) for name in names) for names in (known, excluded))
        for row in study.table_rows():
            if not present.matches(stem := file_stem(row["file"], SUFFIXES)):
                face = stem if stem != row["file"] else next(iter(absent.matches(stem)), stem)
                known[face] = SourceFace(person=row.get("person") or face, role=row.get("role", "").lower() or "target")
        present = Spellings((name, name) for name in known)
        known |= {name: SourceFace(person=name) for name in excluded if not present.matches(name)}
    return Faces(known, tuple(split_names()), (*get_args(MethodName), *CONTROLS))
