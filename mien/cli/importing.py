"""The flags of mien import, which outnumber those of all the other commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

import mien

from .advice import command
from .arguments import HERE, StudyPath


def _text(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def import_responses(
    study: StudyPath = HERE,
    *,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table, a program's data file, or a folder of them.")],
    kind: Annotated[str, _text("KIND", "sorting, rating, recognition, choice or trials.", "--as")],
    name: Annotated[str | None, _text("TRAIT", "The trait or task. Responses are pooled by name.")] = None,
    trait_column: Annotated[str | None, _text("COLUMN", "The traits, to import each under its own name.")] = None,
    scale: Annotated[tuple[float, float] | None, _text("LOW HIGH", "The ends of the rating scale.")] = None,
    participant: Annotated[str | None, _text("ID", "Whose file it is, if it does not say.")] = None,
    prefix: Annotated[str, _text("TEXT", "Put before each id, where earlier ids were other people's.")] = "",
    layout: Annotated[str | None, _text("NAME", "long, faces-in-rows or faces-in-columns.")] = None,
    sheet: Annotated[str | None, _text("NAME", "Which sheet of a workbook.")] = None,
    participant_column: Annotated[str | None, _text("COLUMN", "The participants' ids.")] = None,
    face_column: Annotated[str | None, _text("COLUMN", "The faces.")] = None,
    response_column: Annotated[str | None, _text("COLUMN", "The piles, ratings or choices.")] = None,
    old_column: Annotated[str | None, _text("COLUMN", "Whether each face had been studied.")] = None,
    rt_column: Annotated[str | None, _text("COLUMN", "The response times.")] = None,
    rt_unit: Annotated[str | None, _text("s|ms", "Their unit.")] = None,
    alternative_columns: Annotated[str, _text("A,B", "A choice's alternatives, from left to right.")] = "",
    ignore_columns: Annotated[str, _text("A,B", "Columns to pass over. * stands for any text.")] = "",
    ignore_pictures: Annotated[str, _text("A,B", "Pictures or folders to pass over, such as practice faces.")] = "",
    portrait_folders: Annotated[str, _text("A,B", "Folders that all hold the study's faces, unaltered.")] = "",
    not_summaries: Annotated[str, _text("ID,...", "Participants whose responses only look like a summary.")] = "",
    where: Annotated[str, _text("COLUMN=VALUE,...", "Read only the rows that match. != leaves rows out.")] = "",
    code: Annotated[str, _text("ANSWER=MEANING,...", "What keys or words mean, as in f=1,j=2.")] = "",
    studied: Annotated[str, _text("FACE,...", "The faces that everyone studied.")] = "",
    alternatives: Annotated[str, _text("METHOD,...", "The methods on offer in every choice.")] = "",
    split: Annotated[str | None, _text("NAME", "The split of every choice.")] = None,
    question: Annotated[str | None, _text("NAME", "plausibility or closeness.")] = None,
    factors: Annotated[str, _text("A,B", "The columns of trials that are factors.")] = "",
    correct_column: Annotated[
        str | None, _text("COLUMN", "Each trial's right answer, or whether it was right.")
    ] = None,
    unanswered: Annotated[str | None, _text("wrong|skip", "What a scored trial without a response counts as.")] = None,
    other_faces: Annotated[
        bool, typer.Option("--other-faces", help="The trials' faces are not the study's, even if named alike.")
    ] = False,
    attributes: Annotated[str, _text("A,B", "Columns to keep that describe the participants, such as age.")] = "",
    repeats: Annotated[bool, typer.Option("--repeats", help="A person may have judged a face twice.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="Pool with responses to another set of faces.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be stored, and store nothing.")] = False,
) -> None:
    """Bring in responses that were collected elsewhere."""
    done = mien.Study(study).import_responses(
        file,
        kind,
        name,
        scale=scale,
        participant=participant,
        prefix=prefix,
        layout=layout,
        sheet=sheet,
        participant_column=participant_column,
        face_column=face_column,
        response_column=response_column,
        old_column=old_column,
        rt_column=rt_column,
        rt_unit=rt_unit,
        alternative_columns=_listed(alternative_columns),
        ignore_columns=_listed(ignore_columns),
        where=_pairs("--where", where),
        code=_pairs("--code", code),
        studied=_listed(studied),
        alternatives=_listed(alternatives),
        split=split,
        question=question,
        factors=_listed(factors),
        correct_column=correct_column,
        unanswered=unanswered,
        other_faces=other_faces,
        attributes=_listed(attributes),
        repeats=repeats,
        pool=pool,
        trait_column=trait_column,
        ignore_pictures=_listed(ignore_pictures),
        portrait_folders=_listed(portrait_folders),
        not_summaries=_listed(not_summaries),
        dry_run=dry_run,
    )
    print(*done.notes, *done.preview, sep="\n")
    if done.present:
        print(f"{done.present:,} participants had been imported already.")
    if done.withdrawn:
        print(f"Left out {done.withdrawn:,} who withdrew. Delete their responses from {file} too.")
    if dry_run:
        print("Nothing was stored. To import this, give the same command without --dry-run.")
        return
    written = done.paths[0].parent if done.paths[1:] else done.path
    added = f"Wrote {done.responses:,} responses of {done.participants:,} participants in {written}."
    added = added if done.participants else f"Wrote {written}."
    print(added if done.path else "Nothing was added.", f"Next: {command('analyze', study)}", sep="\n")


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _pairs(flag: str, text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in _listed(text)]
    found = {key.strip(): value.strip() for key, sign, value in pairs if sign}
    if len(found) < len(pairs):
        raise mien.MienError(f"{flag} takes pairs such as a=1,b=2, each name once, not {text!r}.")
    return found
