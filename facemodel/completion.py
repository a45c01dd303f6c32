"""Predicting a face's hidden part from its visible part (Schumacher & Blanz, section IV).

Every method is linear, so a prediction is a weighted sum of other people's faces. Only the weights are kept: they
give the error from the inner products alone, and the pictures when they are wanted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mien_io import stream

from .canonical import CCA, cca, shuffled_threshold
from .components import fit_gram
from .splits import FOLDS, Split, default_components, folds

MOST_LEFT_OUT_SINGLY = 250


def by_pca(visible: np.ndarray, hidden: np.ndarray, pairs: CCA, reliable: int) -> np.ndarray:
    """Regress the hidden part's components on the visible part's."""
    return np.linalg.lstsq(visible, hidden)[0]


def by_cca(visible: np.ndarray, hidden: np.ndarray, pairs: CCA, reliable: int) -> np.ndarray:
    """Predict the hidden variates of the reliable pairs, then go back by the pseudoinverse of their weights."""
    return _to_hidden_variates(pairs, reliable) @ np.linalg.pinv(pairs.y_weights[:, :reliable])


def by_cca_regression(visible: np.ndarray, hidden: np.ndarray, pairs: CCA, reliable: int) -> np.ndarray:
    """Predict the same variates, then go back by their patterns."""
    return _to_hidden_variates(pairs, reliable) @ pairs.y_patterns[:, :reliable].T


def _to_hidden_variates(pairs: CCA, reliable: int) -> np.ndarray:
    # Variates are uncorrelated and of variance 1, so the regression's coefficients are the correlations.
    return pairs.x_weights[:, :reliable] * pairs.correlations[:reliable]


# Each gives the matrix that takes the visible part's component scores to the hidden part's.
METHODS: dict[str, Callable[[np.ndarray, np.ndarray, CCA, int], np.ndarray]] = {
    "pca": by_pca,
    "cca": by_cca,
    "cca-regression": by_cca_regression,
}


@dataclass(frozen=True)
class Completion:
    split: Split
    weights: dict[str, np.ndarray]  # for each method and control, (faces, faces): row i sums to face i's prediction
    reliable_pairs: np.ndarray  # (faces,): how many the model for each face had
    components: int

    def error(self, method: str, of: str) -> float:
        """The squared error on the hidden `shape` or `texture`, over that of the training average."""
        products = self.split.hidden.products[of]
        misses = (self.weights[name] - np.eye(len(products)) for name in (method, "average"))
        own, average = (float(np.sum(miss @ products * miss)) for miss in misses)
        return own / average if average > 0 else np.nan

    def errors(self) -> list[dict[str, object]]:
        """A row for each method and control. Shape and texture count equally towards its `error`."""
        rows = []
        for method in self.weights:
            errors = {f"{of}_error": self.error(method, of) for of in self.split.hidden.products}
            pairs = float(np.median(self.reliable_pairs)) if method.startswith("cca") else np.nan
            rows.append(
                {"split": self.split.name, "method": method, "error": np.mean(list(errors.values())), **errors}
                | {"components": self.components, "reliable_pairs": pairs}
            )
        return rows


def complete(
    split: Split, methods: Sequence[str], rng: np.random.Generator, components: int | None = None
) -> Completion:
    """Predict each face's hidden part by models fitted without that person, and add the three controls."""
    count = len(split.rows)
    components = components or default_components(count)
    weights = {name: np.zeros((count, count)) for name in (*methods, "average")}
    reliable_pairs = np.zeros(count, int)
    for training, held_out in folds(count, count if count <= MOST_LEFT_OUT_SINGLY else FOLDS):
        visible, hidden = (
            fit_gram(part.joint(training), training, components) for part in (split.visible, split.hidden)
        )
        x, y = visible.scores[training], hidden.scores[training]
        pairs = cca(x, y)
        reliable_pairs[held_out] = reliable = int(np.sum(pairs.correlations > _threshold(*x.shape, y.shape[1])))
        cells = np.ix_(held_out, training)
        weights["average"][cells] = 1 / len(training)
        for name in methods:
            predicted = visible.scores[held_out] @ METHODS[name](x, y, pairs, reliable)
            weights[name][cells] = 1 / len(training) + predicted @ hidden.axes
    ring = rng.permutation(count)
    donors = np.roll(ring, 1)[np.argsort(ring)]  # each face gives its part once, and never to itself
    return Completion(
        split, weights | {"truth": np.eye(count), "other": np.eye(count)[donors]}, reliable_pairs, components
    )


@cache
def _threshold(faces: int, visible: int, hidden: int) -> float:
    """The shuffled threshold for scores of this size. It is taken from noise, so that all folds can share it."""
    rng = stream(0, "threshold")
    return shuffled_threshold(rng.normal(size=(faces, visible)), rng.normal(size=(faces, hidden)), rng)
