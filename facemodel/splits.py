"""A face cut into a visible and a hidden part, and the inner products that models of the two are fitted from."""

from dataclasses import dataclass

import numpy as np

from mien_io import MienError

from .components import gram, total_variance
from .faceset import FaceSet

MOST_COMPONENTS = 50
COMPONENTS_PER_FACE = 0.175  # Schumacher & Blanz's 35 for 200
FOLDS = 10
FRONT_SIDE = "front-side"


@dataclass(frozen=True)
class Part:
    """One side of a split: for its shape and perhaps its texture, the faces' inner products."""

    products: dict[str, np.ndarray]

    def scales(self, training: np.ndarray) -> dict[str, float]:
        """What gives shape and texture the same variance among the training faces."""
        variances = {name: total_variance(products, training) for name, products in self.products.items()}
        return {name: 1 / variance if variance > 0 else 0.0 for name, variance in variances.items()}

    def joint(self, training: np.ndarray) -> np.ndarray:
        return np.sum([self.products[name] * scale for name, scale in self.scales(training).items()], axis=0)


@dataclass(frozen=True)
class Split:
    """The targets of a face set, cut in two. The parts cover the inner face only."""

    name: str
    rows: np.ndarray  # of the targets in the face set
    shapes: np.ndarray  # aligned by their visible points alone
    # (faces, 1, channels): each visible part's mean colour, which its texture is divided by. Left in, skin tone
    # swamps the first canonical pair, and its weights then paint a pale ghost of a beard on dark faces.
    tones: np.ndarray
    hidden_points: np.ndarray  # for front-side, only their z
    hidden_texels: np.ndarray | None  # None where only the shape is hidden
    visible: Part
    hidden: Part


def cut(faces: FaceSet, name: str, texture: bool) -> Split:
    """The split `name`, which is visible-hidden: two regions, `rest` and a region, or front-side."""
    if name == FRONT_SIDE:
        return _front_side(faces)
    visible_region, hidden_region = name.split("-")
    inner, hidden_points = faces.regions["inner"], faces.regions[hidden_region]
    visible_points = inner & ~hidden_points & faces.regions["inner" if visible_region == "rest" else visible_region]
    rows = faces.targets
    shapes = faces.template.align(faces.shapes[rows], visible_points)
    visible = {"shape": gram(shapes[:, visible_points])}
    hidden = {"shape": gram(shapes[:, hidden_points & inner])}
    hidden_texels, tones = None, np.ones((len(rows), 1, 1), np.float32)
    if texture and faces.coloured:
        hidden_texels = faces.template.texels_touching(hidden_points)
        visible_texels = faces.template.texels_touching(visible_points) & ~hidden_texels
        seen = faces.textures[np.ix_(rows, visible_texels)]
        tones = np.maximum(seen.mean(axis=1, dtype=float, keepdims=True), 1).astype(np.float32)
        visible["texture"] = gram(seen / tones)
        hidden["texture"] = gram(faces.textures[np.ix_(rows, hidden_texels)] / tones)
    return Split(name, rows, shapes, tones, hidden_points, hidden_texels, Part(visible), Part(hidden))


def _front_side(faces: FaceSet) -> Split:
    """x and y against z. The heads are laid over the template within the picture's plane, so z is not read."""
    if not faces.are_heads:
        raise MienError(f"The split {FRONT_SIDE} needs 3D heads, not photographs. Take it out of completion.splits.")
    inner, rows = faces.regions["inner"], faces.targets
    shapes = faces.shapes[rows]
    shapes[..., :2] = faces.template.align(shapes[..., :2], inner)
    visible, hidden = (Part({"shape": gram(shapes[:, inner, axes])}) for axes in (slice(2), slice(2, 3)))
    return Split(FRONT_SIDE, rows, shapes, np.ones((len(rows), 1, 1)), inner, None, visible, hidden)


def default_components(faces: int) -> int:
    return min(max(1, round(COMPONENTS_PER_FACE * faces)), MOST_COMPONENTS)


def folds(faces: int, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out rows. Each target is another person, so these are folds by person."""
    fold = np.arange(faces) % count
    return [(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in range(min(count, faces))]
