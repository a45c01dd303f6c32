"""Stepwise regression, per-face tau and ridge regression, beside R, statsmodels, scipy and scikit-learn."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import RidgeCV

from analysis.memory.selection import select
from analysis.prediction.ridge import PENALTIES
from analysis.prediction.validation import FOLDS, random_divisions
from mien import analysis

from ..measuring import Cost, of_function, of_process
from .race import Race

# leaps cannot remove a predictor by its p, so its forward path is cut at the first F that is too small.
LEAPS = """
library(leaps)
answer <- function() apply(outcomes, 1, function(y) {
    rss <- regsubsets(x, y, nvmax = 15, method = "forward")$rss
    freedom <- nrow(x) - seq_along(diff(rss)) - 1
    last <- match(FALSE, pf(-diff(rss) / rss[-1] * freedom, 1, freedom, lower.tail = FALSE) < 0.05)
    sqrt(max(0, 1 - rss[last] / rss[1]))
})"""
PCAPP = """
library(pcaPP)
answer <- function() apply(orders + 1, 1, function(order) {
    near <- -distance[order, order]
    mean(vapply(seq_along(order), function(face) cor.fk(counts[face, -face], near[face, -face]), 0))
})"""


def in_r(program: str, **matrices: np.ndarray) -> tuple[np.ndarray, Cost]:
    """What the program's `answer()` gives. Its time leaves out R's start; its memory is the whole process's."""
    with tempfile.TemporaryDirectory() as scratch:
        lines = []
        for name, matrix in matrices.items():
            np.savetxt(path := Path(scratch) / name, matrix)
            lines.append(f'{name} <- as.matrix(read.table("{path}"))')
        lines += [program, "found <- answer()", 'cat(sprintf("%.15g", c(system.time(answer())[["elapsed"]], found)))']
        (script := Path(scratch) / "peer.R").write_text("\n".join(lines), encoding="utf-8")
        printed, cost = of_process(["Rscript", script], OPENBLAS_NUM_THREADS="1")
    seconds, *found = map(float, printed.split())
    return np.array(found), Cost(seconds, cost.peak)


def stepwise() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    x, outcomes = rng.normal(size=(87, 40)), rng.normal(size=(100_000, 87))

    def by_statsmodels(y: np.ndarray) -> float:
        def fit(columns: list[int]) -> Any:
            return sm.OLS(y, np.column_stack([np.ones(87), x[:, columns]])).fit()

        chosen: list[int] = []
        while True:
            if chosen and (p := fit(chosen).pvalues[1:]).max() > 0.1:
                chosen.pop(p.argmax())
                continue
            p, best = min((fit([*chosen, column]).pvalues[-1], column) for column in set(range(40)) - set(chosen))
            if p >= 0.05:
                return max(fit(chosen).rsquared, 0) ** 0.5
            chosen.append(best)

    def by_mien(remove: float) -> np.ndarray:
        """As a table is made: the shuffles of one half at a time."""
        return np.concatenate([select(x, own, 0.05, remove)[0] for own in np.split(outcomes, 100)])

    found, ours = of_function(lambda: by_mien(1))
    answer, theirs = in_r(LEAPS, x=x, outcomes=outcomes[:2000])
    assert np.allclose(found[:2000], answer, atol=1e-7)
    yield Race("100,000 forward selections, 87 × 40", ours, "R's leaps", theirs.times(50), 200)
    found, ours = of_function(lambda: by_mien(0.1))
    answer, theirs = of_function(lambda: list(map(by_statsmodels, outcomes[:20])))
    assert np.allclose(found[:20], answer, atol=1e-7)
    yield Race("The same with removal", ours, "statsmodels", theirs.times(5000))


def kendall() -> Iterator[Race]:
    rng, job = np.random.default_rng(0), "Per-face tau, 50 faces × 10,000 shuffles"
    counts, distance, others = rng.binomial(40, 0.1, (50, 50)), rng.random((50, 50)), ~np.eye(50, dtype=bool)
    orders = np.random.default_rng(1).permuted(np.tile(np.arange(50), (10_000, 1)), axis=1)

    def by_scipy(order: np.ndarray) -> float:
        rows = zip(counts, distance[np.ix_(order, order)], others, strict=True)
        return np.mean([stats.kendalltau(first[kept], -second[kept]).statistic for first, second, kept in rows])

    found, ours = of_function(lambda: analysis.kendall_null(counts, distance, 10_000, np.random.default_rng(1)))
    answer, theirs = in_r(PCAPP, counts=counts, distance=distance, orders=orders[:1000])
    assert np.allclose(found[:1000], answer)
    yield Race(job, ours, "R's pcaPP", theirs.times(10), 100)
    answer, theirs = of_function(lambda: list(map(by_scipy, orders[:50])))
    assert np.allclose(found[:50], answer)
    yield Race(job, ours, "scipy", theirs.times(200))


def ridge() -> Iterator[Race]:
    """RidgeCV chooses its penalty by exact leave-one-out error, and mien by its generalised form."""
    rng = np.random.default_rng(0)
    codes = rng.normal(size=(102, 768)) / np.arange(1, 769) ** 0.7
    outcome, divisions = (
        codes[:, :10].sum(axis=1) + rng.normal(size=102),
        random_divisions(102, np.random.default_rng(1)),
    )
    penalties = PENALTIES * codes.var(axis=0).sum()

    def by_scikit_learn() -> float:
        folds = (division == fold for division in divisions for fold in range(FOLDS))
        fits = ((RidgeCV(penalties).fit(codes[~held_out], outcome[~held_out]), held_out) for held_out in folds)
        return np.mean([np.corrcoef(fit.predict(codes[held_out]), outcome[held_out])[0, 1] for fit, held_out in fits])

    found, ours = of_function(lambda: analysis.predict(codes, outcome, rng=np.random.default_rng(1)))
    answer, theirs = of_function(by_scikit_learn)
    assert abs(found.r_held_out - answer) < 0.01
    yield Race("Ridge, 102 × 768, with 1,000 shuffles", ours, "A loop over RidgeCV", theirs.times(1001), 50)
