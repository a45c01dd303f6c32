"""Completing a face from outside the set, given any mask of what is hidden: sunglasses, a scarf."""

from dataclasses import replace

import cv2
import numpy as np

from mien_io import MienError, in_same_order, one_blas_thread

from ..alignment import similarity_transform, transform
from ..face import Face
from ..faceset import FaceSet
from ..photographs.reading import at_frame_scale, on_the_background
from ..photographs.template import PhotographTemplate
from ..settings import FEWEST_TO_COMPLETE
from ..splits import FEWEST_POINTS, Split, cut_points
from .assembly import Assembler
from .methods import complete


@one_blas_thread()
def complete_face(
    faces: FaceSet,
    shape: np.ndarray,
    texture: np.ndarray | None,
    hidden: np.ndarray,
    covered: np.ndarray | None = None,
    method: str = "ridge",
) -> tuple[np.ndarray, np.ndarray]:
    """A new face's shape and texture, laid over the set's template and ready for `faces.template.draw`.

    `hidden` marks its hidden points, and `covered` any further hidden texels. What they hold is never read. Without a
    texture, the shape alone is completed, and comes with the average texture.
    """
    shape, hidden = in_same_order(shape=shape, hidden=hidden)
    texture, covered = in_same_order(texture=texture, covered=covered)
    rows, shape, hidden = faces.targets, np.asarray(shape, float), np.asarray(hidden)
    if len(rows) < FEWEST_TO_COMPLETE:
        raise MienError(f"not enough data, needs {FEWEST_TO_COMPLETE} people (has {len(rows)})")
    own = faces.mean_texture if texture is None else np.asarray(texture)
    _require("shape", shape, faces.shapes.shape[1:])
    _require("texture", own, faces.textures.shape[1:])
    _require("hidden", hidden, shape.shape[:1], marks=True)
    if covered is not None:
        _require("covered", covered := np.asarray(covered), own.shape[:1], marks=True)
    if not np.isfinite(shape[~hidden]).all() or np.sum(~hidden & faces.regions["inner"]) < FEWEST_POINTS:
        raise MienError(f"At least {FEWEST_POINTS} points of the inner face must be visible, and none may be NaN.")
    shapes = np.concatenate([faces.shapes[rows], [np.where(hidden[:, None], 0, shape)]], dtype=faces.shapes.dtype)
    textures = np.concatenate([faces.textures[rows], [np.nan_to_num(own).clip(0, 255).round().astype(np.uint8)]])
    people = [*faces.target_faces, Face("new", (), "new")]
    everyone = replace(faces, faces=people, shapes=shapes, textures=textures)
    split = cut_points(everyone, "visible-hidden", ~hidden, hidden, texture is not None, covered)
    unseen = replace(split.unseen, points=hidden)  # outside the inner face too
    split = Split.of(split.name, everyone, split.shapes, split.seen, unseen, hidden)
    if not split.unseen.kinds:
        return split.shapes[-1], textures[-1].astype(np.float32)
    fold = np.arange(len(rows)), np.array([len(rows)])
    completion = complete(split, [method], np.random.default_rng(0), by=[fold])  # only the controls use the generator
    return Assembler(everyone, completion).face(len(rows), method)


def complete_photograph(
    faces: FaceSet, image: np.ndarray, landmarks: np.ndarray, mask: np.ndarray, method: str = "ridge"
) -> tuple[np.ndarray, np.ndarray]:
    """`complete_face` for an 8-bit grey or RGB picture. `mask`, (height, width), is true on its hidden pixels.

    The landmarks are in the set's scheme. Those that are NaN, or lie under the mask, are predicted.
    """
    template, image, points = faces.template, np.atleast_3d(image), np.array(landmarks, float)
    if not isinstance(template, PhotographTemplate):
        raise MienError("complete_photograph needs a set of photographs. For a head, use complete_face.")
    if image.dtype != np.uint8 or image.shape[2] not in (1, 3):
        raise MienError("image must be grey or RGB, in 8 bits.")
    _require("landmarks", points, template.shape.shape)
    _require("mask", mask := np.asarray(mask), image.shape[:2], marks=True)
    x, y = np.nan_to_num(points).round().clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
    hidden = mask[y, x] | np.isnan(points).any(axis=1)
    # The texture cannot be sampled until every point has a place, so the shape is first completed on its own.
    guess = complete_face(faces, points, None, hidden, method=method)[0]
    points[hidden] = transform(guess, similarity_transform(guess[~hidden], points[~hidden]))[hidden]
    if image.shape[2] != template.frame.channels:
        image = np.atleast_3d(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY if template.frame.grey else cv2.COLOR_GRAY2RGB))

    (dark, placed), (light, _) = (
        at_frame_scale(np.where(mask[..., None], np.uint8(fill), image), points, template) for fill in (0, 255)
    )
    covered = template.sample(dark, placed) != template.sample(light, placed)  # wherever a hidden pixel reaches
    texture = template.sample(on_the_background(dark, placed, template), placed)
    return complete_face(faces, points, texture, hidden, covered.any(axis=1), method)


def _require(name: str, values: np.ndarray, size: tuple[int, ...], marks: bool = False) -> None:
    if values.shape != size or (marks and values.dtype != bool):
        wanted = f"an array of {'true and false, of ' if marks else ''}size {size}"
        raise MienError(f"{name} must be {wanted}, not {values.dtype} of size {values.shape}.")
