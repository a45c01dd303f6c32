"""Responses by condition, for any task that has factors: their means, and a test of each factor and interaction."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import null_space

from ..inference import FEWEST_PARTICIPANTS
from ..shares import FEWEST_FACES, Estimate, clustered_mean

MOST_LEVELS = 24  # a column with more is taken for a label, such as a picture's name, and not for a factor
MOST_CONDITIONS = 200
HIGHEST_ORDER = 3  # of an interaction


def usable_factors(trials: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those that vary, have few levels and are no name for each face, for as long as they make 200 conditions."""
    kept: list[str] = []
    for name in names:
        if name in trials and 1 < trials[name].nunique() <= MOST_LEVELS and not _names_the_faces(trials, name):
            kept += [name] * (len(trials[[*kept, name]].drop_duplicates()) <= MOST_CONDITIONS)
    return kept


def rare_levels(trials: pd.DataFrame, factors: Sequence[str]) -> pd.DataFrame:
    """For each trial and factor, whether its level has under 3 participants or, where faces are a sample, faces.

    Such trials are left out of the model. Levels count equally there, so one person would blank every other term.
    """
    samples = ["participant", *["face"] * (trials.face.nunique() >= FEWEST_FACES)]
    rare = pd.DataFrame(False, trials.index, list(factors))
    for name in (name for name in factors if not _is_slope(trials[name].unique())):
        counts = trials.groupby(name, sort=False)[samples].transform("nunique")
        if not (few := counts.min(axis=1) < FEWEST_PARTICIPANTS).all():
            rare[name] = few
    return rare


def trial_measures(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """What can be analysed in a task's trials.

    Parameters
    ----------
    trials
        The rows of a `trials` task's tidy table.

    Returns
    -------
    dict of pandas.Series
        By measure, its value on each trial that has one. The main measure comes first.
    """
    if "threshold" in trials:  # the level adapts to keep the accuracy the same
        return {"threshold": trials.threshold.dropna().astype(float)}
    if "response" not in trials:
        return {}
    correct = trials.reindex(columns=["correct"]).correct
    scores, given, measures = correct.dropna().astype(float), trials.response[correct.isna()].dropna(), {}
    timed = trials.rt[correct.ne(False)].dropna().astype(float)
    if len(given) and not given.map(lambda value: isinstance(value, str)).any():
        measures["rating"] = given.astype(float)
    elif 1 < len(answers := sorted(given.unique(), key=str)) <= (2 if "chosen" in trials else MOST_LEVELS):
        # Of two answers, the first says nothing more. Of three or more pictures, the roles may mean nothing.
        measures = {f"share of {answer}": given.eq(answer).astype(float) for answer in answers[len(answers) == 2 :]}
    if len(scores):  # a few scored trials among ratings are checks, and not the main measure
        measures = {"accuracy": scores} | measures if len(scores) >= len(given) else measures | {"accuracy": scores}
    return measures | ({"response time": timed} if len(timed) else {})


def condition_means(trials: pd.DataFrame, outcome: pd.Series, factors: Sequence[str]) -> pd.DataFrame:
    """Find the mean of a measure in each condition.

    Parameters
    ----------
    trials
        With the columns participant, face and each factor.
    outcome
        The measure, on some of those rows.
    factors
        Their combinations are the conditions. With none there is one, `all`.

    Returns
    -------
    pandas.DataFrame
        A row for each condition, with its 95% interval. That is over participants and faces or, with fewer than 5
        faces, over participants alone. `levels` holds the condition's level of each factor.
    """
    cells, rows = trials.loc[outcome.index], list[dict[str, Any]]()
    for levels, cell in cells.groupby(list(factors), sort=False) if factors else [((), cells)]:
        name = ", ".join(f"{factor} {written_level(level)}" for factor, level in zip(factors, levels, strict=True))
        summary = mean_and_interval(outcome[cell.index].to_numpy(), cell.participant.to_numpy(), cell.face.to_numpy())
        rows.append({"condition": name or "all", **summary, "trials": len(cell), "levels": levels})
    return pd.DataFrame(sorted(rows, key=lambda row: list(map(_order, row["levels"]))))


def picture_picks(trials: pd.DataFrame) -> pd.DataFrame:
    """Count how often each picture was offered and picked, in a task whose answer is a picture.

    Parameters
    ----------
    trials
        With the columns `chosen` and `offered`, which holds the pictures to pick from.

    Returns
    -------
    pandas.DataFrame
        A row for each picture, with the most picked first.
    """
    offers = trials.dropna(subset="chosen").explode("offered")
    picked = offers.chosen.eq(offers.offered).groupby(offers.offered.to_numpy())
    table = picked.agg(offered="size", picked="sum", share="mean").rename_axis("stimulus").reset_index()
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def mean_and_interval(values: np.ndarray, participants: np.ndarray, faces: np.ndarray) -> dict[str, object]:
    """A mean with its 95% interval, what that is over, and the numbers of participants and faces."""
    counts = {"participants": len(set(participants)), "faces": len(set(faces))}
    mean, margin, over = values.mean(), np.nan, ""
    if counts["participants"] >= FEWEST_PARTICIPANTS and np.ptp(values):
        both = counts["faces"] >= FEWEST_FACES
        # With each value a cluster of its own, the faces' term drops out.
        labels = participants, faces if both else np.arange(len(values))
        margin = clustered_mean(values[:, None], np.ones((len(values), 1), bool), *labels).bound(0.975).item() - mean
        over = "participants and faces" if both else "participants"
    return {"mean": mean, "ci_low": mean - margin, "ci_high": mean + margin, "interval_over": over, **counts}


def written_level(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level) or "unknown"


@dataclass(frozen=True)
class Terms:
    """The columns of a linear model of some trials' factors, after its intercept."""

    names: list[str]
    factors: list[frozenset[str]]  # those that each is made of
    columns: np.ndarray  # (trials, 1 + terms)
    left_out: list[str]  # the interactions that lack a condition, or would make too many

    @classmethod
    def of(cls, trials: pd.DataFrame, factors: Sequence[str]) -> "Terms":
        """With each interaction, of 3 factors at most, for which the trials have every condition.

        A factor of two levels is coded -½ and +½ in sorted order, and any other that is all numbers is centred. One of
        more levels has a term for each but the first, which is that level less the first.
        """
        coded = {name: dict(_coded(name, trials[name])) for name in factors}
        names, made_of, columns, left_out = list[str](), list[frozenset[str]](), [np.ones(len(trials))], list[str]()
        for order in range(1, HIGHEST_ORDER + 1):
            lower, together = list(columns), list(combinations(factors, order))
            count = len(names) + sum(math.prod(len(coded[name]) for name in some) for some in together)
            rank = _rank(lower)
            for some in together:
                parts = list(product(*(coded[name].items() for name in some)))
                fits = count <= MOST_CONDITIONS and all(frozenset(some) - {name} in made_of for name in some)
                own = [np.prod([column for _, column in part], axis=0) for part in parts if order == 1 or fits]
                if order == 1 or _rank(lower + own) == rank + len(parts):
                    names += [":".join(name for name, _ in part) for part in parts]
                    made_of, columns = made_of + [frozenset(some)] * len(parts), columns + own
                else:
                    left_out.append(":".join(some))
        return cls(names, made_of, np.column_stack(columns), left_out)

    def fit(self, outcomes: np.ndarray, participants: np.ndarray, faces: np.ndarray) -> Estimate:
        """Estimate each term by least squares, with participants and faces both as samples.

        The variance is a jackknife over each, less that of their pairings, but never less than either (MacKinnon,
        Nielsen & Webb 2023). The degrees of freedom come from the effective number of whichever are fewer for the
        term. With fewer than 5 faces they are not a sample, and the result speaks only for those faces.

        Parameters
        ----------
        outcomes
            (trials, studies)
        participants, faces
            (trials,): their labels.

        Returns
        -------
        Estimate
            Each field is (terms, studies). The mean is NaN for a term that cannot be told from another, or that rests
            on fewer than 3 participants or faces.
        """
        x, people, items = self.columns, pd.factorize(participants)[0], pd.factorize(faces)[0]
        products = x.T @ x
        influence = x @ np.linalg.pinv(products, hermitian=True)
        slopes = influence.T @ outcomes
        residuals = outcomes - x @ slopes
        samples = [people, items] if items.max() + 1 >= FEWEST_FACES else [people]
        variances = [_jackknife(x, products, residuals, labels) for labels in samples]
        if len(samples) == 2:
            pairings = _members(pd.factorize(people * (items.max() + 1) + items)[0])
            shared = np.array([np.sum((pairings @ (own[:, None] * residuals)) ** 2, axis=0) for own in influence.T])
            variances.append(sum(variances) - shared)
        shares = [_members(labels) @ influence**2 for labels in samples]
        effective = np.min([own.sum(axis=0) ** 2 / np.sum(own**2, axis=0).clip(1e-300) for own in shares], axis=0)
        error = np.sqrt(np.max(variances, axis=0))
        known = (np.abs(null_space(products, 1e-10)).sum(axis=1) < 1e-6) & (effective > FEWEST_PARTICIPANTS - 0.5)
        mean = np.where(known[:, None] & (error > 1e-12), slopes, np.nan)
        counts = (np.full(mean[1:].shape, count) for count in (len(x), people.max() + 1, items.max() + 1))
        return Estimate(mean[1:], error[1:].clip(1e-12), np.fmax(effective[1:, None] - 1, 1), *counts)


def condition_effects(trials: pd.DataFrame, outcome: pd.Series, factors: Sequence[str]) -> pd.DataFrame:
    """Test each factor and interaction, as `Terms.fit` does.

    Parameters
    ----------
    trials, outcome, factors
        As for `condition_means`.

    Returns
    -------
    pandas.DataFrame
        A row for each term, with its estimate in the measure's own units, its 95% interval and its p. These are NaN
        for a term that cannot be estimated.
    """
    outcome = outcome[~rare_levels(trials, factors).any(axis=1)[outcome.index]]
    trials = trials.loc[outcome.index]
    terms = Terms.of(trials, [name for name in factors if trials[name].nunique() > 1])
    if not terms.names:
        return pd.DataFrame()
    found = terms.fit(outcome.to_numpy()[:, None], trials.participant.to_numpy(), trials.face.to_numpy())
    values = {"estimate": found.mean, "ci_low": found.bound(0.025), "ci_high": found.bound(0.975), "p": found.p(0)}
    over = "participants and faces" if trials.face.nunique() >= FEWEST_FACES else "participants"
    table = pd.DataFrame({name: own[:, 0] for name, own in values.items()}, pd.Index(terms.names, name="term"))
    return table.reindex([*terms.names, *terms.left_out]).reset_index().assign(interval_over=over)


def _names_the_faces(trials: pd.DataFrame, name: str) -> bool:
    pairs = trials[["face", name]].drop_duplicates().to_numpy()
    one_to_one = len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1])) >= FEWEST_FACES
    return one_to_one and any(isinstance(level, str) for level in pairs[:, 1])


def _coded(name: str, values: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    levels = sorted(values.unique(), key=_order)
    if len(levels) == 2:
        yield name, values.eq(levels[1]).to_numpy(float) - 0.5
    elif _is_slope(levels):
        yield name, values.to_numpy(float) - np.mean(levels)
    else:
        for level in levels[1:]:
            yield f"{name}[{written_level(level)}]", values.eq(level).to_numpy(float) - 1 / len(levels)


def _is_slope(levels: Collection[object]) -> bool:
    return len(levels) > 2 and not any(isinstance(level, str) for level in levels)


def _rank(columns: list[np.ndarray]) -> int:
    matrix = np.array(columns)
    return int(np.linalg.matrix_rank(matrix @ matrix.T))


def _order(level: object) -> tuple[bool, object]:
    """Numbers by size, and then texts."""
    return isinstance(level, str), level


def _members(labels: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def _jackknife(x: np.ndarray, products: np.ndarray, residuals: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(columns, studies): the variance of the slopes, from leaving out each cluster in turn."""
    squares = np.zeros((x.shape[1], residuals.shape[1]))
    for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        squares += (np.linalg.pinv(products - x[rows].T @ x[rows], hermitian=True) @ x[rows].T @ residuals[rows]) ** 2
    return squares * labels.max() / (labels.max() + 1)
