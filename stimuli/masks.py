"""What of a picture is shown, and what gives way to the background."""

from functools import cache

import numpy as np

from facemodel.faceset import Template

OVAL_FADE = 0.04  # of the oval's radius


def masked(image: np.ndarray, shape: np.ndarray, template: Template, mask: str | None = None) -> np.ndarray:
    """The picture of a face of this shape through `mask`, or else through the frame's own."""
    frame = template.frame
    mask = mask or frame.mask
    if mask == "none":
        return image
    opacity = template.outline(shape) if mask == "outline" else oval(frame.width, frame.height)
    return ((image - np.float32(frame.background)) * opacity[..., None] + (frame.background + 0.5)).astype(np.uint8)


@cache
def oval(width: int, height: int) -> np.ndarray:
    """The opacity of the oval that fills a picture of this size."""
    radius = np.hypot(np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None])
    return np.clip((1 - radius) / OVAL_FADE, 0, 1).astype(np.float32)
