"""mien power: the study's own design, simulated many times at many sizes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import analysis
import experiments
from analysis import power as tests
from analysis.cues import CUE_OF
from analysis.prediction.power import rating_outcomes
from analysis.prediction.validation import FEWEST_FACES as FEWEST_TO_PREDICT
from analysis.settings import PowerSettings
from analysis.sorting.similarity import FEWEST_FACES as FEWEST_TO_SORT
from experiments.cohorts import Cohort, catalog_without_pictures, seeing_more, simulate_choices
from experiments.context import PlanContext
from experiments.tasks.choice import Choice
from experiments.tasks.sorting import MOST_SORTED
from mien_io import MienError, Transaction, replace_file, starting_workers, stream, track, write_table
from mien_io.records.manifest import SourceFace
from mien_io.settings import checked_settings

from .. import locking, sources
from ..folder import Folder
from ..model import Model, ModelCache
from ..pictures import shown_completions
from ..settings import StudySettings
from .power_of_effects import effect_jobs
from .power_of_ratings import prediction_tests, rating_jobs

CHOICE_SIZES = (4, 6, 10, 15, 20, 30, 40, 60, 80, 120, 160)
SIZES = (6, 10, 20, 30, 40, 60, 80)
CHOICE_SCALES = ((1, 1), (1, 0.5), (0.5, 0.5), (2, 1))  # of the design's own faces and trials
BATCH_VALUES = 2**22
FACES_ASSUMED = 1000
UNMATCHED = 1.3  # about how much further from the average pca's pictures are than cca's, unless they are matched

Job = Callable[[], list[tests.Outcome]]


@dataclass(frozen=True)
class Power:
    table: pd.DataFrame  # a row for each goal and number of faces, trials and participants
    recommended: pd.DataFrame  # a row for each goal and number of faces and trials
    advice: list[str]
    plot: Path


def power(transaction: Transaction, study: Folder, models: ModelCache, changes: dict[str, Any]) -> Power:
    """Write power/. `changes` override the settings under [power]."""
    stated = checked_settings(None, study.settings.power.model_dump() | changes, PowerSettings)
    locking.require_writable(study.paths)
    settings, listed = study.settings.model_copy(update={"power": stated}), sources.list_faces(study)
    catalog, lacking = catalog_without_pictures(sources.people(listed)), list[str]()
    model = models.model(study, listed)
    jobs = list(effect_jobs(study, stated, model, SIZES, lacking))
    jobs += rating_jobs(study, stated, model, SIZES, lacking)
    with study.naming_the_file():
        jobs += _coded_jobs(study, settings, catalog, model, lacking)
        jobs += _choice_jobs(settings, catalog, _expected_pictures(study), lacking)
        with starting_workers():
            done = joblib.Parallel(n_jobs=-1, return_as="generator")(joblib.delayed(job)() for job in jobs)
        outcomes = [outcome for found in track(done, "Simulating studies", len(jobs)) for outcome in found]
        if not outcomes:
            raise MienError(" ".join(lacking) or "no group has a sort, a rating, a choice between methods, or trials.")
    table, folder = tests.power_table(outcomes), study.paths.power
    recommended = tests.recommend(table, stated.wanted)
    assumed = stated.model_dump(exclude={"repeats"}) | {"noise": settings.simulation.noise, "simulated": True}
    with transaction.replacing_folder(folder) as draft:
        for name, own in {"power": table, "recommended": recommended}.items():
            marked = own.assign(**assumed)
            write_table(draft / f"{name}.csv", list(marked.columns), marked.to_dict("records"))
        replace_file(draft / "power.svg", analysis.figures.power_curves(table, stated.wanted))
    return Power(table, recommended, [*_advice(recommended, stated.wanted), *lacking], folder / "power.svg")


def _expected_pictures(study: Folder) -> pd.DataFrame:
    """The cues of the study's completed faces. Until they are made, those that its settings should give."""
    settings, completion = study.settings, study.settings.completion
    if study.has_stimuli and study.manifest.settings == settings.stimulus_settings():
        shown = pd.DataFrame(shown_completions(study), columns=["split", "face", "method", *CUE_OF])
        if len(shown := shown.dropna(subset="distance")):
            return shown
    levels = [completion.splits, range(FACES_ASSUMED), completion.methods]
    assumed = pd.MultiIndex.from_product(levels, names=["split", "face", "method"]).to_frame(index=False)
    distance, sharpness, whole = stream(settings.seed, "power", "pictures").lognormal(0, 0.02, (3, len(assumed)))
    if not completion.match_averageness:
        distance *= UNMATCHED ** -pd.factorize(assumed.method)[0]
    return assumed.assign(distance=distance, sharpness=sharpness, face_distance=whole)


def _repeated(pictures: pd.DataFrame, faces: list[str]) -> pd.DataFrame:
    """The pictures of made-up faces, which take those of the real faces in turn."""
    models = pd.DataFrame({"face": faces, "model": np.resize(pictures.face.unique(), len(faces))})
    return models.merge(pictures.rename(columns={"face": "model"}))


def _choice_jobs(
    settings: StudySettings, catalog: experiments.Catalog, pictures: pd.DataFrame, lacking: list[str]
) -> Iterator[Job]:
    """A stated preference needs only the pictures' cues, so the faces may be more than the set has."""
    tasks = {name: task for name, task in settings.used_tasks.items() if isinstance(task, Choice)}
    counts = {name: len(catalog.select(task.faces, settings.seed)) for name, task in tasks.items()}
    splits, methods = settings.completion.splits, settings.completion.methods
    if tasks and analysis.mismatches(pictures, methods[:2]):
        lacking.append(
            f"The pictures of {' and '.join(methods[:2])} are unmatched in averageness or sharpness. In such a split, "
            "more participants will not tell a preference from that cue."
        )
    lacking += [
        f"{name}: has no control trials against the truth, so it cannot show that two methods are equivalent."
        for name, task in tasks.items()
        if "truth" not in task.controls or not task.control_share
    ]
    for more_faces, more_trials in CHOICE_SCALES if tasks else ():
        changes = {}
        for name, task in tasks.items():
            trials = min(task.trials, counts[name] * (1 if task.judge == "plausibility" else len(splits)))
            changes[name] = {
                "faces": max(2, round(counts[name] * more_faces)),
                "trials": math.ceil(trials * more_trials),
            }
        people = list(map(str, range(max(own["faces"] for own in changes.values()))))
        made_up = catalog_without_pictures({one: SourceFace(person=one) for one in people}, splits, methods)
        cohort, cues = Cohort.of(settings, made_up, changes), _repeated(pictures, people)
        yield partial(_choose, cohort, cues, settings.power, more_faces == more_trials == 1)


def _choose(cohort: Cohort, pictures: pd.DataFrame, stated: PowerSettings, own: bool) -> list[tests.Outcome]:
    trials, rng, found = cohort.choices(max(CHOICE_SIZES)), stream(cohort.design.seed, "power", "choice"), []
    if not len(trials["task"]):
        return []
    compared = {size: tests.comparisons(trials, pictures, cohort.catalog.methods, size) for size in CHOICE_SIZES}
    truth = {"plausibility": stated.truth_plausible, "closeness": stated.truth_closest}
    first, second = cohort.catalog.methods[:2]
    goals = {
        "preferred": (stated.share, f"{first} preferred at {stated.share:.1%}"),
        "equivalent": (0.5, f"{first} equivalent to {second}"),
    }
    spreads, studies = (stated.participant_spread, stated.face_spread), 4 * stated.repeats
    for verdict, (share, goal) in goals.items():
        for batch in np.array_split(range(studies), min(studies, 1 + studies * len(trials["task"]) // BATCH_VALUES)):
            chosen = simulate_choices(trials, share, truth, spreads, len(batch), rng)
            for size in CHOICE_SIZES:
                for outcome in tests.choice_outcomes(trials, chosen, compared[size], verdict):
                    about = cohort.design.tasks[outcome["task"]].model_dump(include={"faces", "trials"})
                    found.append(
                        outcome | about | {"analysis": "choice", "goal": goal, "own": own, "participants": size}
                    )
    return found


def _coded_jobs(
    study: Folder, settings: StudySettings, catalog: experiments.Catalog, model: Model, lacking: list[str]
) -> Iterator[Job]:
    """Sorts and ratings, on the set's own faces: the design's, half of them, and twice as many if there are."""
    judged = {
        name: task
        for name, task in settings.used_tasks.items()
        if task.analysis in ("sorting", "rating", "recognition")
    }
    used = {name: task for name, task in judged.items() if not settings.sets(name)}
    lacking += [
        f"{name}: shows a recipe's pictures, which mien power leaves out." for name in judged if name not in used
    ]
    rng = stream(settings.seed, "power", "faces")
    sorts, rated = ([name for name, task in used.items() if task.analysis == kind] for kind in ("sorting", "rating"))
    tested = {task.tests: name for name, task in used.items() if task.tests in used}
    compared = len(model.codings)  # the report corrects for them all
    for name in [*rated, *sorts]:
        space, coding, own = (
            model.simulated_space,
            model.simulated_coding,
            PlanContext(settings, catalog, name, "", 0).faces,
        )
        fewest, most = (FEWEST_TO_SORT, MOST_SORTED) if name in sorts else (FEWEST_TO_PREDICT, None)
        if len(own) < fewest:
            lacking.append(
                f"{name}: not enough data, needs {fewest} faces (has {len(own)}). No number of participants suffices."
            )
        others = sorted(set(catalog.select("all", settings.seed)) - set(own))
        order, codes = (
            [*rng.permutation(own).tolist(), *rng.permutation(others).tolist()],
            space.code(coding, settings.components),
        )
        for count in dict.fromkeys([len(own), len(own) // 2, len(order[: 2 * len(own)][:most])]):
            if count < fewest:
                continue
            faces, test = order[:count], None
            if name in sorts:
                family = len(sorts) * compared
                test = partial(tests.sorting_outcomes, distance=squareform(pdist(codes.loc[faces])), tests=family)
            else:
                test = partial(
                    rating_outcomes, tests=prediction_tests(study, model, faces, len(rated) + 2 * len(tested))
                )
            cohort = Cohort.of(
                settings, catalog, {name: {"faces": faces}} | ({tested[name]: {}} if name in tested else {})
            )
            about = {"analysis": "sorting" if name in sorts else "memory", "own": count == len(own), "faces": count}
            yield partial(_observe, cohort, faces, codes, test, settings.power, settings.simulation.noise, about)


def _observe(
    cohort: Cohort,
    faces: list[str],
    codes: pd.DataFrame,
    test: Callable[..., Iterator[tests.Outcome]],
    stated: PowerSettings,
    noise: float,
    about: dict[str, Any],
) -> list[tests.Outcome]:
    rng = stream(cohort.design.seed, "power", *cohort.design.tasks, len(faces))
    plain = experiments.Observer(
        dict(zip(map(cohort.catalog.portrait, codes.index), codes.to_numpy(), strict=True)), noise, rng
    )
    observers = [seeing_more(plain, cohort.catalog, stated.explained) for _ in range(stated.repeats)]
    return [
        outcome | about | {"trials": len(faces)} for outcome in test(cohort.grown(faces, observers, SIZES), rng=rng)
    ]


def _advice(recommended: pd.DataFrame, wanted: float) -> Iterator[str]:
    for row in recommended[recommended.own].itertuples():
        start = f"{row.task}, {row.goal}" + ("" if row.analysis == "choice" else f" (about {row.effect:.2f})")
        if not math.isnan(row.participants):
            yield f"{start}: {row.participants:.0f} participants give a power of {row.power:.0%}."
            continue
        text = (
            f"{start}: no number of participants up to {row.most_tried} suffices with these {row.faces} faces. "
            f"The power reaches {row.power:.0%}, not {wanted:.0%}."
        )
        larger = recommended[(recommended.task == row.task) & (recommended.goal == row.goal)].dropna()
        for other in larger[larger.faces > row.faces].itertuples():
            text += f" With {other.faces} faces, {other.participants:.0f} would do."
        yield text
