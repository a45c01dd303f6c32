"""What each landmark is: the eyes, the face's outline and its regions. "Left" is as seen in the picture."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scheme:
    count: int
    left_eye: list[int]
    right_eye: list[int]
    outline: list[int]  # in order round the face
    outer: list[int]  # hair, forehead, ears and neck: the rest is the inner face
    parts: Mapping[str, list[int]]  # eyes (with the eyebrows), mouth and lower

    def eyes(self, shape: np.ndarray) -> np.ndarray:
        return np.array([shape[self.left_eye].mean(axis=0), shape[self.right_eye].mean(axis=0)])

    @property
    def regions(self) -> dict[str, np.ndarray]:
        points = np.arange(self.count)
        regions = {name: np.isin(points, members) for name, members in self.parts.items()}
        return regions | {"upper": ~regions["lower"], "inner": ~np.isin(points, self.outer)}


def _span(first: int, last: int) -> list[int]:
    return list(range(first, last + 1))


def _psychomorph(count: int) -> Scheme:
    """WebMorph's 189 points, of which Psychomorph's older 179 are the first."""
    lips, philtrum = _span(87, 108), _span(170, 173)
    jaw, chin, smile_lines, neck = _span(125, 133), _span(174, 178), _span(158, 163), [145, 157, 183, 184]
    outline = [109, *_span(134, 144), 112, 187, 113, 188, 114, *jaw[::-1], 111, 186, 110, 185]
    return Scheme(
        count,
        left_eye=[0],
        right_eye=[1],
        outline=[point for point in outline if point < count],
        outer=[*_span(115, 124), *_span(134, 157), *neck],
        parts={
            "eyes": [*_span(0, 49), *_span(71, 86)],
            "mouth": lips,
            "lower": [*lips, *philtrum, *jaw, *chin, *smile_lines, *neck],
        },
    )


SCHEMES = {count: _psychomorph(count) for count in (189, 179)}
