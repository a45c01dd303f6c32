"""Where points and texels lie in a front view: in eye distances from between the eyes, with x right and y down."""

import numpy as np

from facemodel import FaceSet, Frame, HeadTemplate


def point_places(faces: FaceSet, shape: np.ndarray) -> np.ndarray:
    if isinstance(template := faces.template, HeadTemplate):
        return shape[:, :2] * [1, -1] / template.eye_distance
    return from_pixels(template.frame, shape)


def texel_places(faces: FaceSet) -> np.ndarray:
    if faces.are_heads:
        return point_places(faces, faces.template.shape)
    frame = faces.template.frame
    return from_pixels(frame, np.indices((frame.height, frame.width))[::-1].reshape(2, -1).T)


def from_pixels(frame: Frame, pixels: np.ndarray) -> np.ndarray:
    return (pixels - np.mean(frame.eyes, axis=0)) / (frame.eye_distance * frame.width)


def to_pixels(frame: Frame, places: np.ndarray) -> np.ndarray:
    return places * (frame.eye_distance * frame.width) + np.mean(frame.eyes, axis=0)


def fading(distance: np.ndarray) -> np.ndarray:
    """1 up to a distance of 0, then falling smoothly to 0 at 1."""
    ramp = np.clip(1 - distance, 0, 1)
    return ramp**2 * (3 - 2 * ramp)
