"""The commands that apply a study's ratings to new photographs."""

from pathlib import Path
from typing import Annotated

import typer

import mien
from mien_io.errors import harmless

from .arguments import HERE, StudyPath

Measure = Annotated[str, typer.Argument(metavar="MEASURE", help="A rating task or an import, or TASK/TRAIT.")]
Photographs = Annotated[
    Path, typer.Argument(metavar="PHOTOGRAPHS", help="A folder of new photographs, with or without landmarks.")
]
Output = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
Coding = Annotated[
    str | None, typer.Option(help="The coding that scores. By default network if the study uses it, and else combined.")
]
Simulated = Annotated[bool, typer.Option("--simulated", help="Use the simulated participants' ratings.")]


def score(
    study: StudyPath = HERE,
    *,
    measure: Measure,
    photographs: Photographs,
    output: Output = Path("scores"),
    coding: Coding = None,
    simulated: Simulated = False,
) -> None:
    """Predict how new photographs would be rated."""
    scores = mien.Study(study).score(measure, photographs, output, coding, simulated)
    print(f"Wrote {scores.path}, with the scores of {scores.table.score.count()} photographs.")
    _say(scores.fit.summary, warnings=scores.warnings)


def transform(
    study: StudyPath = HERE,
    *,
    measure: Measure,
    photographs: Photographs,
    output: Output = Path("transformed"),
    levels: Annotated[str, typer.Option(help="Steps in standard deviations, with commas between.")] = "-2,0,2",
    vary: Annotated[str, typer.Option(help="What changes: both, shape or texture.")] = "both",
    hold: Annotated[
        str | None,
        typer.Option(
            help="Columns of faces.csv to hold constant, with commas between, or none. By default the baseline."
        ),
    ] = None,
    coding: Coding = None,
    simulated: Simulated = False,
) -> None:
    """Move new photographs along a rated measure, and score them."""
    try:
        steps = [float(level) for level in levels.split(",")]
    except ValueError:
        raise mien.MienError(
            f"--levels takes numbers with commas between, as in --levels=-2,0,2, not {levels!r}."
        ) from None
    held = None if hold is None else [name.strip() for name in hold.split(",") if name.strip() not in ("", "none")]
    made = mien.Study(study).transform(measure, photographs, output, steps, vary, held, coding, simulated)
    print(f"Wrote {len(made.pictures)} pictures in {output}, with pictures.csv and scores.csv.")
    print(f"Look them over in {output / 'sheets'}.")
    _say(made.fit.summary, f"For the scores: {made.scores.fit.summary}", warnings=made.warnings)


def _say(*lines: str, warnings: list[str]) -> None:
    for line in [*lines, *(f"Warning: {warning}" for warning in warnings)]:
        print(harmless(line))
