"""Ridge regression in repeated, nested cross-validation: the held-out r, its interval and its permutation test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from mien_io import MienError

from ..inference import require, shuffled_p
from .ridge import Decomposition, with_intercept

FOLDS = 5
MOST_REPEATS = 5
FEWEST_FACES = 20
FACES_FOR_ONE_REPEAT = 1000  # with so many, another division into folds would change r by less than 0.01


@dataclass(frozen=True)
class Prediction:
    """How well an outcome is predicted for faces that the model has not seen."""

    r_held_out: float
    ci_low: float
    ci_high: float
    p: float  # one-sided
    predictions: pd.Series  # each face's, from the models that were fitted without it
    influence: np.ndarray  # each face's part in the error of r. The squares sum to its variance.


@dataclass(frozen=True)
class Fold:
    """One division of the faces, with all of a fit that does not depend on the outcome."""

    training: np.ndarray
    held_out: np.ndarray
    fitted: Decomposition
    from_covariates: np.ndarray  # (training, held out): what the covariates alone predict, from the training outcomes
    from_weights: np.ndarray  # (eigenvectors, held out): what the codes add to that

    @classmethod
    def of(cls, kernel: np.ndarray, covariates: np.ndarray, held_out: np.ndarray) -> "Fold":
        training = np.setdiff1d(np.arange(len(kernel)), held_out)
        within = kernel[np.ix_(training, training)]
        fitted = Decomposition.of(within, covariates[training])
        expected = covariates[held_out] @ fitted.least_squares
        across = kernel[np.ix_(held_out, training)] - expected @ within
        return cls(training, held_out, fitted, expected.T, (across @ fitted.vectors).T)

    def predict(self, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of `outcomes`: what the covariates leave of the held-out faces', and the codes' prediction."""
        known = outcomes[:, self.training]
        residuals = outcomes[:, self.held_out] - known @ self.from_covariates
        return residuals, self.fitted.solve(known)[0] @ self.from_weights


class CrossValidation:
    """The folds of one coding, ready for any number of outcomes."""

    def __init__(self, kernel: np.ndarray, divisions: np.ndarray, covariates: np.ndarray | None = None) -> None:
        """Decompose each fold.

        Parameters
        ----------
        kernel
            (faces, faces): the inner products of their codes.
        divisions
            From `random_divisions`.
        covariates
            (faces, columns). With these, r is a partial correlation: it is that of what they leave of the outcome.
        """
        self._covariates = with_intercept(covariates, len(kernel))
        self._repeats = [
            [Fold.of(kernel, self._covariates, np.flatnonzero(division == fold)) for fold in range(FOLDS)]
            for division in divisions
        ]

    def correlations(self, outcomes: np.ndarray) -> np.ndarray:
        """The held-out r of each row of `outcomes`, averaged over the repeats."""
        each = []
        for folds in self._repeats:
            sums = np.zeros((3, len(outcomes)))
            for _, actual, predicted in _centred_folds(folds, outcomes):
                sums += [np.vecdot(actual, predicted), np.vecdot(actual, actual), np.vecdot(predicted, predicted)]
            each.append(sums[0] / np.sqrt(sums[1] * sums[2]).clip(1e-300))
        return np.mean(each, axis=0)

    def null_outcomes(self, outcome: np.ndarray, shuffles: int, rng: np.random.Generator) -> np.ndarray:
        """Outcomes that the codes cannot predict: each face's residual from the covariates, with a random sign.

        To move the scores between faces would assume that all are equally noisy, and finds effects where one group of
        faces is noisier. A change of sign leaves each face its own noise (Winkler et al. 2014).
        """
        residuals = outcome - self._covariates @ np.linalg.lstsq(self._covariates, outcome)[0]
        return residuals * rng.choice([-1.0, 1.0], (shuffles, len(outcome)))

    def test(self, outcome: pd.Series, shuffles: int, rng: np.random.Generator) -> Prediction:
        """Predict one outcome. Every shuffle goes through the whole cross-validation, as the real outcome does."""
        values = outcome.to_numpy(float)
        r, null = self.correlations(values[None]).item(), self.correlations(self.null_outcomes(values, shuffles, rng))
        influence, predictions = self._influence(values), np.zeros(len(values))
        for fold in (fold for folds in self._repeats for fold in folds):
            residuals, predicted = fold.predict(values[None])
            predictions[fold.held_out] += (values[fold.held_out] - residuals[0] + predicted[0]) / len(self._repeats)
        margin = stats.t.ppf(0.975, len(values) - 2) * np.linalg.norm(influence) / max(1 - r**2, 1e-9)
        low, high = np.tanh(np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)) + np.array([-margin, margin]))
        named = pd.Series(predictions, outcome.index, name=outcome.name)
        return Prediction(r, float(low), float(high), shuffled_p(r, null), named, influence)

    def _influence(self, outcome: np.ndarray) -> np.ndarray:
        """How far r would move without each face, both as one that is held out and as one that is trained on."""
        tested, trained = np.zeros((2, len(outcome)))
        for folds in self._repeats:
            actual, predicted = np.zeros((2, len(outcome)))
            for fold, own, fitted in _centred_folds(folds, outcome[None]):
                actual[fold.held_out], predicted[fold.held_out] = own[0], fitted[0]
            lengths = np.linalg.norm([actual, predicted], axis=1).clip(1e-150)
            errors, u, v = actual - predicted, actual / lengths[0], predicted / lengths[1]
            r = u @ v
            tested += (u * v - r * (u**2 + v**2) / 2) / (1 - (u**2 + v**2) / 2).clip(0.5)
            for fold in folds:
                penalty = fold.fitted.solve(outcome[None, fold.training])[1]
                slopes = fold.from_weights @ (u - r * v)[fold.held_out] / lengths[1]
                inverse = (fold.fitted.values > 0) / (fold.fitted.values + penalty)
                trained[fold.training] += errors[fold.training] * (fold.fitted.vectors @ (slopes * inverse))
        self.parts = tested / len(self._repeats), trained / len(self._repeats)
        return (tested + trained) / len(self._repeats)


def _centred_folds(folds: list[Fold], outcomes: np.ndarray) -> Iterator[tuple[Fold, np.ndarray, np.ndarray]]:
    """A fold with high scores leaves a low mean to train on. Unless each is centred, that pulls r below 0."""
    for fold in folds:
        actual, predicted = fold.predict(outcomes)
        yield fold, actual - actual.mean(axis=1, keepdims=True), predicted - predicted.mean(axis=1, keepdims=True)


def random_divisions(faces: int, rng: np.random.Generator) -> np.ndarray:
    """(repeats, faces): the fold in which each face is held out."""
    repeats = int(np.clip(FACES_FOR_ONE_REPEAT // faces, 1, MOST_REPEATS))
    return rng.permuted(np.tile(np.arange(faces) % FOLDS, (repeats, 1)), axis=1)


def require_predictable(outcome: pd.Series) -> None:
    require(len(outcome), FEWEST_FACES, "faces with a score")
    require(outcome.round(9).nunique(), 2, "different scores")


def predict(
    codes: ArrayLike | pd.DataFrame,
    outcome: ArrayLike | pd.Series,
    covariates: ArrayLike | pd.DataFrame | None = None,
    shuffles: int = 1000,
    rng: np.random.Generator | None = None,
) -> Prediction:
    """Find how well a coding predicts an outcome for faces that the model has not seen.

    The model is ridge regression. The faces are divided into 5 folds, 5 times over, and each fold is predicted from
    the other four, which alone choose the penalty.

    Parameters
    ----------
    codes
        (faces, dimensions). They are not standardised, so a dimension counts by its variance.
    outcome
        (faces,). Faces whose outcome is missing are left out. A Series is matched to a DataFrame's rows by label.
    covariates
        (faces, columns) of numbers, such as sex and age. With these, the result is what the codes add to them.
    shuffles
        The number of random outcomes for the permutation test.
    rng
        The source of the folds and the shuffles. Without it, every call uses the same ones.

    Returns
    -------
    Prediction
        With `.r_held_out`, its 95% interval `.ci_low` to `.ci_high`, the one-sided `.p`, and `.predictions`.

    Examples
    --------
    >>> codes = np.random.default_rng(0).normal(size=(100, 10))
    >>> round(predict(codes, codes[:, 0] - codes[:, 1]).r_held_out, 2)
    1.0
    """
    scores = pd.Series(outcome, dtype=float).dropna()
    require_predictable(scores)
    rng, values = rng or np.random.default_rng(0), pd.DataFrame(codes).loc[scores.index].to_numpy(float)
    if not np.isfinite(values).all():
        raise MienError("codes: every face that has an outcome needs a number in every column.")
    values = values - values.mean(axis=0)
    held = None if covariates is None else pd.DataFrame(covariates).loc[scores.index].to_numpy(float)
    return CrossValidation(values @ values.T, random_divisions(len(scores), rng), held).test(scores, shuffles, rng)
