"""Faces on straight lines in face space: averages, morphs, caricatures and transforms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

import facemodel
from facemodel import FaceSet
from mien_io import MienError, by_label, did_you_mean

from ..settings import VARIED, Vary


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
    faces: FaceSet, ratings: pd.Series | Mapping[str, float] | Sequence[float] | np.ndarray
) -> Instance:
    """How faces differ for each unit of a rating. There is one rating for each target, or NaN where it has none.

    A Series or a mapping is matched to the faces by id, and its probes are not used. An array is in the targets' order.
    """
    values = np.asarray(by_label(ratings, faces.target_ids, "ratings", spare=faces.ids), float)
    if values.shape != faces.targets.shape:
        raise MienError(f"Give one rating for each of the {len(faces.targets)} targets, not {values.size}.")
    if len(set(known := values[~np.isnan(values)])) < 2:
        raise MienError("The faces do not differ in that attribute, so it has no direction.")
    # Over the ratings' variance, eq 6 is the slope of the faces on the ratings.
    shape, texture = (
        facemodel.attribute_vector(part[faces.targets], values) / known.var() for part in (faces.shapes, faces.textures)
    )
    return Instance(shape, texture.astype(np.float32))
