"""Faces on straight lines in face space: averages, morphs, caricatures and transforms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

import facemodel
from facemodel import FaceSet, HeadTemplate
from facemodel.photographs.template import PhotographTemplate
from mien_io import MienError, by_label, did_you_mean

from ..settings import VARIED, Vary

SAME_SCHEME = 0.2  # eye distances: two sets' mean points lie closer than this, on average, if they are the same points


class Instance(NamedTuple):
    """A face, real or not, in the terms of a face set. Or the difference between two."""

    shape: np.ndarray  # (points, dimensions)
    texture: np.ndarray  # (texels, channels), from 0 to 255 in a real face


def row_of(faces: FaceSet, face: str) -> int:
    if face not in (ids := faces.ids):
        raise MienError(f"No face has the id {face!r}. {did_you_mean(str(face), ids)}")
    return ids.index(face)


def instance(faces: FaceSet, face: str) -> Instance:
    """The face that has this id."""
    row = row_of(faces, face)
    return Instance(faces.shapes[row].astype(float), faces.textures[row].astype(np.float32))


def draw(faces: FaceSet, face: Instance) -> np.ndarray:
    """Its picture in the set's frame, unmasked: (height, width, channels) in 8 bits."""
    return faces.template.draw(face.shape, face.texture.clip(0, 255))


def group_average(faces: FaceSet, members: Sequence[str] | None = None) -> Instance:
    """The mean texture on the mean shape of the faces with these ids, or else of all the targets."""
    rows = faces.targets if members is None else [row_of(faces, face) for face in members]
    if not len(rows):
        raise MienError("An average needs one face or more.")
    texture = faces.textures[rows].mean(axis=0, dtype=float).astype(np.float32)
    return Instance(faces.shapes[rows].mean(axis=0, dtype=float), texture)


def transform(face: Instance, direction: Instance, amount: float, vary: Vary = "both") -> Instance:
    """The face moved `amount` times `direction` (Schumacher & Blanz, eq 5)."""
    if vary not in VARIED:
        raise MienError(f"vary cannot be {vary!r}. {did_you_mean(str(vary), VARIED)}")
    return Instance(
        face.shape if vary == "texture" else face.shape + amount * direction.shape,
        face.texture if vary == "shape" else face.texture + np.float32(amount) * direction.texture,
    )


def morph(first: Instance, second: Instance, share: float, vary: Vary = "both") -> Instance:
    """The first face at 0 and the second at 1. What is not varied stays the first's."""
    return transform(first, Instance(second.shape - first.shape, second.texture - first.texture), share, vary)


def caricature(face: Instance, norm: Instance, strength: float, vary: Vary = "both") -> Instance:
    """The face at `strength` times its distance from the norm: 1 is the face itself, and 0 the norm."""
    return morph(face, norm, 1 - strength, vary)


def anti_face(face: Instance, norm: Instance, strength: float = 1, vary: Vary = "both") -> Instance:
    """The face's opposite, on the other side of the norm."""
    return caricature(face, norm, -strength, vary)


def shape_free(face: Instance, norm: Instance) -> Instance:
    """The face's texture on the norm's shape."""
    return Instance(norm.shape, face.texture)


def shape_only(face: Instance, norm: Instance) -> Instance:
    """The norm's texture on the face's shape."""
    return Instance(face.shape, norm.texture)


def attribute_direction(
    faces: FaceSet,
    ratings: pd.Series | Mapping[str, float] | Sequence[float] | np.ndarray,
    covariates: pd.DataFrame | np.ndarray | None = None,
) -> Instance:
    """Find how faces differ for each unit of a rating.

    Parameters
    ----------
    faces : FaceSet
    ratings : Series, mapping or array
        One for each target, or NaN where it has none. A Series or a mapping is matched to the faces by id, and its
        probes are not used. An array is in the targets' order.
    covariates : DataFrame or array, optional
        Numbers to hold constant, such as sex and age, with a row for each target. They are matched in the same way.

    Returns
    -------
    Instance
        The slope of the shapes and of the textures on the ratings, for `transform`.

    Examples
    --------
    >>> direction = attribute_direction(faces, trials.groupby("face").rating.mean())  # doctest: +SKIP
    >>> picture = draw(faces, transform(instance(faces, "001"), direction, 2))  # doctest: +SKIP
    """
    values = _numbers_by_target(faces, ratings, "ratings")
    if values.shape != faces.targets.shape:
        raise MienError(f"Give one rating for each of the {len(faces.targets)} targets, not {values.size}.")
    if len(set(values[rated := ~np.isnan(values)])) < 2:
        raise MienError("The faces do not differ in that attribute, so it has no direction.")
    if covariates is not None:
        held = _numbers_by_target(faces, covariates, "covariates")
        if len(held) != len(values) or not np.isfinite(held[rated]).all():
            raise MienError(
                f"covariates needs a row for each of the {len(values)} targets, with no gap if it is rated."
            )
        values[rated] = residuals(values[rated], held[rated])
    # Over the ratings' variance, eq 6 is the slope of the faces on the ratings.
    shape, texture = (
        facemodel.attribute_vector(part[faces.targets], values) / values[rated].var()
        for part in (faces.shapes, faces.textures)
    )
    return Instance(shape, texture.astype(np.float32))


def residuals(ratings: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """What a linear regression on the covariates, (faces, columns), leaves of the ratings."""
    design = np.column_stack([np.ones(len(ratings)), covariates])
    left = ratings - design @ np.linalg.lstsq(design, ratings)[0]
    if left.std() <= 1e-9 * ratings.std():
        raise MienError("The columns that are held constant explain all of the ratings, so no direction is left.")
    return left


def carry_direction(direction: Instance, source: FaceSet, faces: FaceSet) -> Instance:
    """A direction that was fitted on the `source` faces, for other faces that are in the same frame."""
    origin, template = source.template, faces.template
    if isinstance(origin, HeadTemplate) and isinstance(template, HeadTemplate):
        if np.array_equal(origin.triangles, template.triangles):
            return direction
    elif isinstance(origin, PhotographTemplate) and isinstance(template, PhotographTemplate):
        points = origin.shape[: len(template.shape)]  # Psychomorph's 179 points are the first of WebMorph's 189
        apart = np.linalg.norm(points - template.shape, axis=1).mean() if len(points) == len(template.shape) else np.inf
        if apart < SAME_SCHEME * template.frame.eye_pixels:
            return warp_direction(direction, points, template)
    raise MienError(
        f"the rated faces ({len(origin.shape):,} points) and these ({len(template.shape):,} points) do not correspond "
        "point to point. Both must be photographs with one scheme of landmarks, or heads with one mesh."
    )


def warp_direction(direction: Instance, points: np.ndarray, template: PhotographTemplate) -> Instance:
    """A direction whose texture lies on a shape with these `points`, with that texture on the template's shape."""
    image = direction.texture.reshape(template.frame.height, template.frame.width, -1)
    return Instance(direction.shape[: len(points)], template.sample(image, points))


def _numbers_by_target(faces: FaceSet, data: object, name: str) -> np.ndarray:
    matched = by_label(data, faces.target_ids, name, spare=faces.ids)
    try:
        return np.array(matched, float)
    except (TypeError, ValueError):
        raise MienError(f"{name} must hold only numbers. Code a category as 0 and 1.") from None
