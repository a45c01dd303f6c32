"""Faces from the principal components: sweeps, random faces and reconstructions."""

import numpy as np

from facemodel import FaceSet, FaceSpace
from facemodel.space.components import GramPCA, fit_gram, gram
from mien_io import MienError, one_blas_thread

from ..settings import Part, Vary
from ..views import face_space
from .blends import Instance, group_average, instance, morph, row_of

VIEWS = {"shape": "shape", "texture": "shape-free"}


class FaceModel:
    """The components of the `shape` and `shape-free` codings, as weighted sums of the targets.

    So a sweep shows the very component that a result table names, and hair and depth follow the coded part.
    """

    def __init__(self, faces: FaceSet, space: FaceSpace | None = None) -> None:
        views = (space or face_space(faces)).views
        self.faces, self.mean = faces, group_average(faces)
        self._parts = faces.shapes[faces.targets], faces.textures[faces.targets]
        with one_blas_thread():
            self.products = {part: gram(views[name])[:, faces.targets] for part, name in VIEWS.items() if name in views}
            self.fits = self.fit(np.arange(len(faces.targets)))

    def fit(self, training: np.ndarray) -> dict[str, GramPCA]:
        """Each part's PCA of some of the targets. Its scores are those of the targets and then of every face."""
        return {
            part: fit_gram(np.vstack([products[self.faces.targets], products]), training)
            for part, products in self.products.items()
        }

    def weighted(self, weights: dict[str, np.ndarray]) -> Instance:
        """The mean face, plus each part's weighted sum of the targets."""
        shape, texture = (
            mean + np.einsum("f,fnc->nc", weights[part], values, dtype=float) if part in weights else mean
            for part, mean, values in zip(VIEWS, self.mean, self._parts, strict=True)
        )
        return Instance(shape, texture.astype(np.float32))


def component_face(model: FaceModel, part: Part, number: int, deviations: float) -> Instance:
    """The mean face moved some standard deviations along one component of shape or texture, counted from 1."""
    if not 1 <= number <= (most := len(model.fits[part].variances) if part in model.fits else 0):
        raise MienError(f"These faces have {most} {part} components, so there is no component {number}.")
    fit = model.fits[part]
    return model.weighted({part: deviations * np.sqrt(fit.variances[number - 1]) * fit.axes[number - 1]})


def random_face(
    model: FaceModel, rng: np.random.Generator, spread: float = 1, components: int | None = None
) -> Instance:
    """A draw from the Gaussian that has the targets' covariance, between shape and texture too, times `spread`²."""
    return model.weighted(random_weights(model, rng.standard_normal(len(model.faces.targets)), spread, components))


def random_weights(
    model: FaceModel, draws: np.ndarray, spread: float = 1, components: int | None = None
) -> dict[str, np.ndarray]:
    """A random face as each part's weights on the targets, from one standard normal draw for each target."""
    weights = spread * (draws - draws.mean()) / np.sqrt(len(draws) - 1)
    if components is None:
        return dict.fromkeys(model.fits, weights)
    _require_components(model.fits, components)
    return {
        part: (weights @ fit.scores[: len(draws)])[:components] @ fit.axes[:components]
        for part, fit in model.fits.items()
    }


def reconstruction(
    model: FaceModel, face: str, components: int, vary: Vary = "both", held_out: bool = False
) -> Instance:
    """A face from its first components of shape and of texture. With `held_out` the model never saw that person."""
    faces, row = model.faces, row_of(model.faces, face)
    used = np.array([not held_out or target.person != faces.faces[row].person for target in faces.target_faces])
    fits, weights = model.fit(np.flatnonzero(used)) if held_out else model.fits, {}
    _require_components(fits, components)
    for part, fit in fits.items():
        weights[part] = used / used.sum() - 1 / len(used)  # from the mean of all to the mean of those used
        weights[part][used] += fit.scores[len(used) + row, :components] @ fit.axes[:components]
    return morph(instance(faces, face), model.weighted(weights), 1, vary)


def _require_components(fits: dict[str, GramPCA], count: int) -> None:
    if not 0 <= count <= (most := max(len(fit.variances) for fit in fits.values())):
        raise MienError(f"These faces give from 0 to {most} components, not {count}.")
