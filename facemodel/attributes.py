"""Attribute vectors: the direction in which faces change with a rating (Schumacher & Blanz, sections I-B and II-A)."""

import numpy as np

from mien_io import MienError

from .components import as_matrix


def attribute_vector(values: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Eq 6: the mean of the faces' deviations, each weighted by its centred rating. It has the form of one face.

    `values` holds shapes or textures, a row a face. Faces whose rating is NaN are left out. Divided by the ratings'
    standard deviation, the vector is the change that goes with one standard deviation of the attribute.
    """
    matrix, ratings = as_matrix(values, "values"), np.asarray(ratings, float)
    if ratings.shape != (len(matrix),) or np.isinf(ratings).any():
        raise MienError(f"ratings must hold one number for each of the {len(matrix)} faces.")
    rated = ~np.isnan(ratings)
    if len(np.unique(ratings[rated])) < 2:
        raise MienError("ratings must differ between faces.")
    weights = np.where(rated, ratings - ratings[rated].mean(), 0) / rated.sum()
    # The weights sum to 0, so the mean face drops out. Not BLAS, whose rounding changes with the number of threads.
    return np.einsum("f,fv->v", weights, matrix).reshape(np.shape(values)[1:])


def apply_attribute(face: np.ndarray, vector: np.ndarray, amount: float) -> np.ndarray:
    """Eq 5: a shape or texture, moved along an attribute vector."""
    return face + amount * vector


def attribute_scores(values: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Eq 7 and 8: how much of an attribute each face has, about the mean of these faces."""
    scores = np.einsum("fv,v->f", as_matrix(values, "values"), np.ravel(vector).astype(float))
    return scores - scores.mean()
