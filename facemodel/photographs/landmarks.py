"""Landmark files."""

import math
import re
from pathlib import Path

import numpy as np

from mien_io import MienError

LARGEST_FILE = 10_000_000


def read_landmarks(path: str | Path, image_size: tuple[int, int] | None = None) -> np.ndarray:
    """The points of a Psychomorph or WebMorph .tem file, (points, 2).

    x runs right and y down, and (0, 0) is the top-left pixel's centre. `image_size` is (width, height), for formats
    that count from another edge or in fractions; .tem needs none.
    """
    path = Path(path)
    if path.suffix.lower() != ".tem":
        raise MienError(f"{path}: not a kind of landmark file that mien reads. It reads .tem.")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise MienError(f"{path}: too large to be a landmark file.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")  # old files end in a stray byte
    except OSError as error:
        raise MienError(f"{path}: cannot be read ({error.strerror}).") from None
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or not re.fullmatch("[0-9]{1,6}", lines[0][1]) or int(lines[0][1]) == 0:
        raise MienError(f"{path}: a .tem file is UTF-8 text that starts with its number of points.")
    count = int(lines[0][1])
    points = [_point(path, number, line, count) for number, line in lines[1 : count + 1]]
    if len(points) < count:
        raise MienError(f"{path}: promises {count} points, and ends after {len(points)}.")
    return np.array(points)


def _point(path: Path, number: int, line: str, count: int) -> tuple[float, float]:
    try:
        x, y = (float(word.replace(",", ".")) for word in line.rstrip("\ufffd").split())
        if math.isfinite(x) and math.isfinite(y):
            return x, y
    except ValueError:
        pass
    raise MienError(f"{path}, line {number}: expected the x and y of one of its {count} points, not {line[:40]!r}.")
