"""Laying one set of points over another."""

import numpy as np


def similarity_transform(source: np.ndarray, target: np.ndarray, scale: bool = True) -> np.ndarray:
    """The turn, shift and scale, never a reflection, that brings `source` nearest to `target` (Umeyama 1991).

    Both are (points, dimensions). The result is (dimensions, dimensions + 1), for `transform`.
    """
    source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    centred = source - source_centre
    left, singular, right = np.linalg.svd((target - target_centre).T @ centred)
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(left @ right))
    linear = (left * signs) @ right
    if scale:
        linear *= singular @ signs / np.sum(centred**2)
    return np.column_stack([linear, target_centre - linear @ source_centre])


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :-1].T + matrix[:, -1]
