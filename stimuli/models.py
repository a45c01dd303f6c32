"""The codings that came after Hancock et al., and their band-pass pictures, made from what participants see."""

from collections.abc import Collection
from functools import partial

import cv2
import numpy as np

from facemodel import FaceSet, FaceSpace, Vectors, gabor_graphs, independent_components
from facemodel.codings import Coding
from facemodel.jets import spread_nodes
from facemodel.settings import Frame

from .masks import masked

FACE_WIDTH = 2.2  # in eye distances
SURROUND = 1.6  # the wider Gaussian's SD over the narrower one's
ELONGATION = 3  # the SD along a row over the narrower one
FINEST_PERIOD = 4  # pixels: a shorter wave needs a Gaussian that is too narrow to sample
WORKING_PERIOD = 8  # pixels: pictures are shrunk until a wave is this long, which loses nothing that the filter passes


def later_codings(faces: FaceSet, space: FaceSpace, models: Collection[str]) -> dict[str, Coding]:
    """The named `models`, by the names of their codings. A new coding is one more entry."""
    codings: dict[str, Coding] = {}
    if "ica" in models:
        views = [view for view in ("full", "shape-free") if view in space.views]
        codings |= {f"ica-{view}": partial(independent_components, view) for view in views}
    if "gabor" in models:
        frame, points = faces.template.frame, faces.portrait_landmarks[:, jet_nodes(faces)]
        codings["gabor"] = Vectors(gabor_graphs(space.views["full"], points, frame.eye_distance * frame.width))
    return codings


def jet_nodes(faces: FaceSet) -> np.ndarray:
    """Which landmarks carry a jet: well-spread ones that the frame and the mask leave in view."""
    template, frame = faces.template, faces.template.frame
    blank = np.full((frame.height, frame.width, 1), 255 * (frame.background < 128), np.uint8)
    shown = np.abs(masked(blank, template.shape, template).astype(int) - blank)[..., 0] < 64
    points = faces.portrait_landmarks[faces.targets].mean(axis=0)
    x, y = (points.round().astype(int) + 1).clip(0, [frame.width + 1, frame.height + 1]).T
    return spread_nodes(points, np.pad(shown, 1)[y, x])


def finest_scale(frame: Frame) -> float:
    """The most cycles per face width that the frame has the pixels for."""
    return FACE_WIDTH * frame.eye_distance * frame.width / FINEST_PERIOD


def horizontal_band(picture: np.ndarray, frame: Frame, cycles: float) -> np.ndarray:
    """The horizontal bars of a picture at `cycles` per face width (section 5), as signed values and no larger than
    they need be: a difference of Gaussians down the picture, smoothed along its rows."""
    period = FACE_WIDTH * frame.eye_distance * frame.width / cycles
    scale = min(1, WORKING_PERIOD / period)
    small = cv2.resize(picture.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    sd = period * scale / np.pi * np.sqrt(np.log(SURROUND) / (SURROUND**2 - 1))  # which puts the peak at that period
    along, centre, surround = (
        cv2.getGaussianKernel(2 * int(np.ceil(4 * reach)) + 1, own)
        for reach, own in ((ELONGATION * sd, ELONGATION * sd), (SURROUND * sd, sd), (SURROUND * sd, SURROUND * sd))
    )
    return cv2.sepFilter2D(small, -1, along, centre - surround, borderType=cv2.BORDER_REPLICATE)
