"""Finishing steps, each a plain function of a picture: (height, width) or (height, width, channels)."""

import math

import cv2
import numpy as np

from facemodel import FaceSet
from mien_io import MienError

SURROUND = 1.6  # the wider Gaussian over the narrower, which passes a band of about 1.8 octaves
SHORTEST_PERIOD = 4  # pixels: finer than this, a sampled Gaussian is no longer one


def face_width(faces: FaceSet) -> float:
    """The width in pixels of the average face, at the height of its eyes."""
    template = faces.template
    return float(template.outline(template.shape)[round(template.frame.eyes[0][1])].sum())


def band_pass(image: np.ndarray, cycles: float, face_width: float, horizontal: bool = False) -> np.ndarray:
    """A difference of Gaussians that passes `cycles` per `face_width` pixels at full strength, as floats about 0.

    With `horizontal` only the horizontal structure is band-passed (Hancock et al., section 5): the difference is
    taken down the picture, and along each row there is only the narrower blur.
    """
    if not 0 < cycles <= face_width / SHORTEST_PERIOD:
        raise MienError(
            f"A face {face_width:.0f} pixels wide can be filtered at up to {face_width / SHORTEST_PERIOD:.1f} cycles "
            f"per face width, not {cycles:g}. Choose a coarser band, or larger pictures."
        )
    exponent = 2 * math.log(SURROUND) / (SURROUND**2 - 1)  # 2π²σ²f² where the difference is greatest
    sigma = math.sqrt(exponent / 2) / math.pi * face_width / cycles
    gain = math.exp(-exponent) - math.exp(-exponent * SURROUND**2)
    values = np.asarray(image, np.float32)
    centre = cv2.GaussianBlur(values, (0, 0), sigma)
    surround = cv2.GaussianBlur(values, (0, 0), sigma * (1 if horizontal else SURROUND), sigmaY=sigma * SURROUND)
    return ((centre - surround) / np.float32(gain)).reshape(values.shape)
