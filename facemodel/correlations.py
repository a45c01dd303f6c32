"""Which canonical pairs between two parts of a face are real (Schumacher & Blanz, sections II-D and III-A)."""

import numpy as np
import pandas as pd

from .canonical import cca, shuffled_threshold
from .components import fit_gram
from .splits import FOLDS, Split, default_components, folds


def canonical_pairs(split: Split, rng: np.random.Generator, components: int | None = None) -> pd.DataFrame:
    """Each pair's correlation between the two parts' shapes, beside the shuffled threshold and its held-out r."""
    count = len(split.rows)
    components = components or default_components(count)

    def scores(training: np.ndarray) -> list[np.ndarray]:
        return [fit_gram(part.products["shape"], training, components).scores for part in (split.visible, split.hidden)]

    x, y = scores(np.arange(count))
    r, threshold = cca(x, y).correlations, shuffled_threshold(x, y, rng)
    visible, hidden = np.zeros((2, count, len(r)))
    for training, held_out in folds(count, FOLDS):
        x, y = scores(training)
        pairs = cca(x[training], y[training])
        found = min(len(r), len(pairs.correlations))
        visible[held_out, :found] = x[held_out] @ pairs.x_weights[:, :found]
        hidden[held_out, :found] = y[held_out] @ pairs.y_weights[:, :found]
    # About zero, the training mean: then a pair that points the other way in one fold counts the same.
    spread = np.linalg.norm(visible, axis=0) * np.linalg.norm(hidden, axis=0)
    held_out_r = np.divide(np.sum(visible * hidden, axis=0), spread, out=np.full(len(r), np.nan), where=spread > 0)
    return pd.DataFrame(
        {
            "split": split.name,
            "pair": np.arange(1, len(r) + 1),
            "r": r,
            "threshold": threshold,
            "reliable": r > threshold,
            "r_held_out": held_out_r,
            "components": components,
        }
    )
