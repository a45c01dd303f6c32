"""How often the test of a transform's direction passes one that is noise, and how often it finds a planted one.

Run with `uv run python -m benchmarks.direction_validity`. In each simulated study the faces lie in two clusters of
unequal size, the clusters differ in their ratings and in their noise, and the cluster is held constant.
"""

import sys

import numpy as np
import pandas as pd

from analysis.inference import ALPHA
from analysis.prediction.direction import DirectionValidation
from analysis.prediction.validation import random_divisions

DIMENSIONS, SHUFFLES = 200, 199


def passes(faces: int, effect: float, rng: np.random.Generator) -> bool:
    """`effect` is the standard deviation of the ratings' planted part, which follows the second component."""
    cluster = rng.random(faces) < 0.3
    codes = rng.normal(size=(faces, DIMENSIONS)) / np.sqrt(np.arange(1, DIMENSIONS + 1))
    ratings = 2 * cluster + effect * codes[:, 1] * np.sqrt(2) + rng.normal(size=faces) * np.where(cluster, 1.5, 0.7)
    codes += np.outer(cluster, rng.normal(0, 0.2, DIMENSIONS))
    folds = DirectionValidation(codes @ codes.T, random_divisions(faces, rng), cluster[:, None] * 1.0)
    return folds.test(pd.Series(ratings), SHUFFLES, rng).p < ALPHA


def share_passed(faces: int, effect: float, studies: int) -> float:
    rng = np.random.default_rng(faces)
    return float(np.mean([passes(faces, effect, rng) for _ in range(studies)]))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    for faces in (30, 100):
        null, planted = share_passed(faces, 0, studies), share_passed(faces, 1, studies // 5)
        print(f"{faces} faces: {null:.1%} with no effect, {planted:.0%} with one as large as the noise", flush=True)
