"""Faces in point-to-point correspondence: the one form that every model and recipe works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from mien_io import MienError, did_you_mean

from .completion.seams import Join
from .face import Face
from .settings import Frame


class Template(Protocol):
    """The mean shape on which textures are sampled. It is all that differs between kinds of face set."""

    @property
    def frame(self) -> Frame: ...

    @property
    def shape(self) -> np.ndarray:
        """The mean shape, (points, dimensions)."""

    @property
    def landmarks(self) -> np.ndarray:
        """The indices of the points that the `shape` coding uses."""

    def align(self, shapes: np.ndarray, points: np.ndarray | None = None) -> np.ndarray:
        """Shapes laid over the template by the marked `points` alone; without them, as the set's own shapes are."""

    def draw(self, shape: np.ndarray, texture: np.ndarray, yaw: float = 0) -> np.ndarray:
        """A face turned `yaw` degrees to the picture's right, (height, width, channels) in 8 bits."""

    def outline(self, shape: np.ndarray, yaw: float = 0) -> np.ndarray:
        """How much of each drawn pixel is face rather than surround, (height, width) from 0 to 1."""

    def texels_touching(self, points: np.ndarray) -> np.ndarray:
        """Marks the texels of the inner face that depend on any of the marked points."""

    def texel_graph(self) -> sparse.csr_array:
        """The distance between neighbouring texels of the face, in eye distances."""

    def shape_seam(self, hidden: np.ndarray) -> Join:
        """What joins a new shape for the `hidden` points to the rest."""


@dataclass(frozen=True)
class FaceSet:
    faces: Sequence[Face]
    shapes: np.ndarray  # (faces, points, dimensions), aligned
    textures: np.ndarray  # (faces, texels, channels), 8 bits
    portraits: np.ndarray  # (faces, height, width, channels), 8 bits: each face as it is, framed but not masked
    regions: Mapping[str, np.ndarray]  # marks on the points: inner, upper, lower, eyes, mouth
    template: Template
    coloured: bool = True  # false where all share one plain texture, which says nothing about them
    drawn_landmarks: np.ndarray | None = None  # of heads: (faces, landmarks, 2), in the portraits' pixels

    @property
    def portrait_landmarks(self) -> np.ndarray:
        """Where the landmarks lie in each portrait, (faces, landmarks, 2)."""
        return self.shapes[:, self.template.landmarks] if self.drawn_landmarks is None else self.drawn_landmarks

    @property
    def ids(self) -> list[str]:
        return [face.id for face in self.faces]

    @property
    def are_heads(self) -> bool:
        return self.shapes.shape[2] == 3

    @property
    def targets(self) -> np.ndarray:
        """The rows that models are fitted on: one for each person."""
        return np.flatnonzero([face.role == "target" for face in self.faces])

    @property
    def target_faces(self) -> list[Face]:
        return [self.faces[row] for row in self.targets]

    @property
    def target_ids(self) -> list[str]:
        return [face.id for face in self.target_faces]

    @property
    def mean_texture(self) -> np.ndarray:
        """Of the targets."""
        return self.textures[self.targets].mean(axis=0)

    def cells(self, column: str) -> list[str]:
        """What faces.csv says of each target in a column."""
        rows = [face.attributes for face in self.target_faces]
        if column.lower() not in rows[0]:
            raise MienError(f"faces.csv has no column {column!r}. {did_you_mean(column, rows[0])}")
        return [row.get(column.lower(), "") for row in rows]
