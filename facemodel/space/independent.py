"""Independent components of faces, the first of the models that Hancock et al. (section 6) leave to future work."""

from dataclasses import dataclass

import numpy as np

from ..settings import Components
from .codings import Coding, FaceSpace, FittedCoding

TOLERANCE = 1e-4
MOST_STEPS = 10_000


@dataclass(frozen=True)
class IndependentComponents(Coding):
    """A factorial code: the view's principal components, whitened, then rotated to maximise kurtosis.

    The rotation changes no distance, so only a stepwise regression can tell this coding from whitened principal
    components. It keeps one component for every two faces at most, even where the whole coding is asked for: whiten
    them all, and every face is equally far from every other.
    """

    view: str

    def fit(self, name: str, space: FaceSpace, components: Components, training: np.ndarray) -> FittedCoding:
        from sklearn.decomposition import fastica

        principal, count = space.fit_coding(self.view, components, training), len(training) // 2
        spreads = principal.values[training, :count].std(axis=0)
        white, start = principal.values[:, :count] / spreads, np.eye(len(spreads))
        _, rotation, _ = fastica(
            white[training], whiten=False, fun=_kurtosis, w_init=start, tol=TOLERANCE, max_iter=MOST_STEPS
        )
        return FittedCoding.numbered(
            name, white @ rotation.T, lambda views: principal.transform(views)[:, :count] / spreads @ rotation.T
        )


def _kurtosis(sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """FastICA's cubic contrast without its Newton term. With a few faces for each component Newton's steps wander for
    ever, and the result would hang on rounding; these steps always climb."""
    return sources * sources * sources, np.zeros(len(sources))
