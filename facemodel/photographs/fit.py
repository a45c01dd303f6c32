"""Landmarks that do not fit their photograph: not a face's shape, off its edge, or on something else in it."""

import cv2
import numpy as np

from ..faceset import FaceSet
from ..roster import Face
from .schemes import Scheme

FEWEST_PIXELS_BETWEEN_EYES = 8
LEAST_RESEMBLANCE = 0.3


def shape_problem(face: Face, points: np.ndarray, scheme: Scheme) -> str | None:
    left, right = scheme.eyes(points)
    across, distance = right - left, np.linalg.norm(right - left)
    if distance < FEWEST_PIXELS_BETWEEN_EYES:
        return f"{face.files[1]}: its eyes are {distance:.1f} pixels apart. Points must be in pixels of the photograph."
    down = points[scheme.regions["mouth"]].mean(axis=0) - left
    if across[0] * down[1] - across[1] * down[0] <= 0:
        return f"{face.files[1]}: its points are mirrored. The first eye is the picture's left one, and y runs down."
    return None


def framing_problem(face: Face, points: np.ndarray, scheme: Scheme, image: np.ndarray) -> str | None:
    """Hair, ears and neck may leave the picture; the inner face may not."""
    height, width = image.shape[:2]
    inner = points[scheme.regions["inner"]]
    if outside := int(((inner < -1) | (inner > [width, height])).any(axis=1).sum()):
        return (
            f"{face.files[1]}: {outside} points of the face lie outside {face.files[0].name}, which is "
            f"{width} × {height} pixels. Was the photograph resized, cropped or turned after the points were placed?"
        )
    return None


def resemblance(faces: FaceSet) -> np.ndarray:
    """How well each texture's features correlate with the other faces' mean. Misplaced points give about 0."""
    frame = faces.template.frame
    inner = faces.template.texels_touching(faces.regions["inner"])
    blur = frame.eye_distance * frame.width / 50

    def features(texture: np.ndarray) -> np.ndarray:
        image = texture.mean(axis=1, dtype=np.float32).reshape(frame.height, frame.width)
        band = (cv2.GaussianBlur(image, (0, 0), blur) - cv2.GaussianBlur(image, (0, 0), 4 * blur)).ravel()[inner]
        return _unit(band - band.mean())

    each = [features(texture) for texture in faces.textures]
    total = sum(each)
    return np.array([own @ _unit(total - own) for own in each])


def resemblance_problems(faces: FaceSet) -> list[str]:
    return [
        f"{face.files[1]}: its points do not lie on the face in {face.files[0].name} (what they enclose correlates "
        f"{r:.2f} with the other faces). Were they placed on another photograph, or on this one at another size?"
        for face, r in zip(faces.faces, resemblance(faces), strict=True)
        if r < LEAST_RESEMBLANCE
    ]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)
