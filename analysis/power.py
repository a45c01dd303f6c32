"""The share of simulated studies in which a test succeeds, and how many participants that asks for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .cues import Pair
from .inference import ALPHA, holm_by_column, shuffled_p, shuffles_for
from .shares import Estimate, share_test
from .sorting.kendall import kendall_by_face, kendall_null, mean_tau
from .verdicts import is_negligible, is_sensitive, verdicts

CERTAIN = 0.98  # larger studies are not simulated once every goal is met this often
KEYS = ["analysis", "task", "goal", "own", "faces", "trials"]

Outcome = dict[str, Any]  # task, goal and participants; and for each study, its `success` and the `effect` it saw


@dataclass(frozen=True)
class Comparison:
    """One row of the table of choices, as far as the plans and the pictures settle it."""

    task: str
    methods: tuple[int, int]  # columns of the trials' `offered`
    pooled: bool
    rows: np.ndarray  # of the trials
    weights: np.ndarray
    matched: bool


def comparisons(
    trials: Mapping[str, np.ndarray], pictures: pd.DataFrame, methods: Sequence[str], size: int
) -> list[Comparison]:
    """List the comparisons between methods in a study of the first `size` participants.

    Parameters
    ----------
    trials
        From `Cohort.choices`.
    pictures
        The split, face, method, distance and sharpness of each completed face.
    methods
        The names of the columns of the trials' `offered`, without the truth.
    size
        The number of participants.
    """
    found, splits, present = [], trials["split"], trials["participant"] < size
    for two in combinations(range(len(methods)), 2):
        pair = Pair.of(pictures, methods[two[0]], methods[two[1]])
        for task in pd.unique(trials["task"]):
            pooled = np.flatnonzero(present & trials["offered"][:, two].all(axis=1) & (trials["task"] == task))
            differences, names = pair.on_trials(splits[pooled], trials["face"][pooled]), np.unique(splits[pooled])
            apart = [splits[pooled] == name for name in names] if len(names) > 1 else []
            for at, part in enumerate([np.ones(len(pooled), bool), *apart] if len(pooled) else []):
                balance = pair.balance(trials["participant"][pooled[part]], splits[pooled[part]], differences[part])
                found.append(Comparison(str(task), two, at == 0, pooled[part], balance.weights, not balance.unmatched))
    return found


def choice_outcomes(
    trials: Mapping[str, np.ndarray], chosen: np.ndarray, compared: Sequence[Comparison], verdict: str
) -> Iterator[Outcome]:
    """Find whether each simulated study gives `verdict` on the first two methods, pooled over splits.

    Every pair of methods and every split is tested, since all are corrected together.

    Parameters
    ----------
    trials
        From `Cohort.choices`.
    chosen
        (trials, studies), from `simulate_choices`.
    compared
        From `comparisons`.
    verdict
        "preferred", for the first method, or "equivalent".
    """
    participants, truth = trials["participant"], trials["offered"].shape[1] - 1

    def share(rows: np.ndarray, first: int, second: int | np.ndarray, weights: np.ndarray | None = None) -> Estimate:
        choices = chosen[rows]
        won = choices == first
        return share_test(won, won | (choices == second), participants[rows], trials["face"][rows], weights)

    adjusted = [share(one.rows, *one.methods, one.weights) for one in compared]
    # These observers have no liking for the average, which alone could rule out an unmatched cue.
    p = [np.maximum(test.p(), not one.matched) for one, test in zip(compared, adjusted, strict=True)]
    for one, test, p_holm in zip(compared, adjusted, holm_by_column(np.array(p)), strict=True):
        if one.pooled and one.methods == (0, 1):
            present = (trials["task"] == one.task) & np.isin(participants, participants[one.rows])
            rows, rivals = np.nonzero(trials["offered"][:, :2] & (present & trials["offered"][:, truth])[:, None])
            control, plain = share(rows, truth, rivals[:, None]), share(one.rows, 0, 1)
            sensitive = is_sensitive(
                control, trials["question"][one.rows[0]], participants[one.rows], participants[rows]
            )
            success = verdicts(is_negligible(plain) & is_negligible(test), sensitive, p_holm) == verdict
            success &= (test.mean > 0.5) | (verdict == "equivalent")
            yield {"task": one.task, "success": success, "effect": plain.mean}


def sorting_outcomes(
    grown: Iterable[Mapping[str, np.ndarray]], distance: np.ndarray, tests: int, rng: np.random.Generator
) -> Iterator[Outcome]:
    """Whether the coding's mean tau passes its permutation test, as the best of `tests` that are corrected together."""
    shuffles = shuffles_for(tests, 0)
    for sorts in grown:
        ((task, studies),) = sorts.items()
        counts = [np.sum(piles[:, :, None] == piles[:, None, :], axis=0) for piles in studies]
        taus = np.array([mean_tau(kendall_by_face(own, distance)) for own in counts])
        p = [shuffled_p(tau, kendall_null(own, distance, shuffles, rng)) for tau, own in zip(taus, counts, strict=True)]
        success = (np.array(p) * tests < ALPHA) & (taus > 0)
        yield {
            "task": task,
            "goal": "tau above 0",
            "participants": studies.shape[1],
            "success": success,
            "effect": taus,
        }
        if success.mean() >= CERTAIN:
            return


def power_table(outcomes: Iterable[Outcome]) -> pd.DataFrame:
    """A row for each goal and size, with the exact 95% interval that so many simulated studies allow."""
    rows = []
    for key, batches in pd.DataFrame(outcomes).groupby([*KEYS, "participants"], sort=False):
        success, effect = (np.concatenate(batches[name].tolist()) for name in ("success", "effect"))
        interval = stats.binomtest(int(success.sum()), len(success)).proportion_ci()
        rows.append([*key, success.mean(), *interval, pd.Series(effect).mean(), len(success)])
    return pd.DataFrame(rows, columns=[*KEYS, "participants", "power", "ci_low", "ci_high", "effect", "studies"])


def recommend(table: pd.DataFrame, wanted: float) -> pd.DataFrame:
    """For each goal and design, the fewest participants from whom on the power stays at `wanted`; NaN if none."""
    rows = []
    for key, curve in table.groupby(KEYS, sort=False):
        enough = curve[(curve.power >= wanted)[::-1].cummin()[::-1]]
        at = enough.iloc[0] if len(enough) else curve.iloc[-1]
        rows.append([*key, at.participants if len(enough) else np.nan, at.power, at.effect, curve.participants.max()])
    return pd.DataFrame(rows, columns=[*KEYS, "participants", "power", "effect", "most_tried"])
