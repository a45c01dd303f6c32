"""Whole faces from a completion's weights: the visible part as it is, and the predicted part joined to it."""

import numpy as np

from .completion import Completion
from .faceset import FaceSet
from .seams import Seam
from .splits import FRONT_SIDE

# Distances are in eye distances: a difference of shade carries right across the new part. A greater step than about
# 30 grey levels is hair, not shade.
TEXTURE_SEAM = {"feather": 0.14, "reach": 10.0, "largest_step": 1.3}


class Assembler:
    """Treats every method and control alike, so that only the predicted part differs between them."""

    def __init__(self, faces: FaceSet, completion: Completion) -> None:
        self._weights, self._split = completion.weights, completion.split
        self._shape_seam = faces.template.shape_seam(self._split.hidden_points)
        self._axes = slice(2, None) if self._split.name == FRONT_SIDE else slice(None)
        self._shape_parts = np.ascontiguousarray(self._split.shapes[:, self._shape_seam.nodes, self._axes])
        self._textures, self._texture_seam = faces.textures, None
        if self._split.hidden_texels is not None:
            self._texture_seam = Seam(faces.template.texel_graph(), self._split.hidden_texels, **TEXTURE_SEAM)
            self._parts = faces.textures[np.ix_(self._split.rows, self._texture_seam.nodes)] / self._split.tones

    def face(self, index: int, method: str) -> tuple[np.ndarray, np.ndarray]:
        """The shape and texture of the split's face `index` as `method` completes it."""
        weights, shapes = self._weights[method][index], self._split.shapes
        shape, texture = shapes[index].copy(), self._textures[self._split.rows[index]].astype(np.float32)
        part = self._shape_seam.nodes, self._axes
        shape[part] = self._shape_seam.join(shape[part], _weighted_sum(weights, self._shape_parts))
        if self._texture_seam:
            # Joined as square roots: plain values turn eyes black on dark skin, and logarithms burn out highlights.
            nodes = self._texture_seam.nodes
            predicted = np.clip(_weighted_sum(weights, self._parts) * self._split.tones[index], 0, 255)
            texture[nodes] = self._texture_seam.join(np.sqrt(texture[nodes]), np.sqrt(predicted)).clip(0) ** 2
        return shape, texture


def _weighted_sum(weights: np.ndarray, faces: np.ndarray) -> np.ndarray:
    # Not BLAS, whose rounding changes with the number of threads.
    return np.einsum("f,fnc->nc", weights.astype(faces.dtype), faces)
