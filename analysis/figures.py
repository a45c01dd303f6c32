"""Plots of the result tables, as SVG with the same bytes on every run."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .choices import EQUIVALENT

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "svg.hashsalt": "mien",
    "text.parse_math": False,
}


@contextmanager
def panels(count: int, height: float, width: float = 7.5, **sharing: bool) -> Iterator[tuple[Figure, np.ndarray]]:
    """A row of axes in mien's style."""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.subplots(1, count, squeeze=False, **sharing)[0]  # type: ignore[call-overload]


def svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()


def label(measure: str) -> str:
    return measure.replace("_", " ")


def choices(table: pd.DataFrame) -> bytes:
    """Each pair of methods' shares, with the band inside which they count as equivalent."""
    tasks = table.groupby("task", sort=False)
    with panels(len(tasks), 1 + 0.3 * tasks.size().max(), 1 + 3.5 * len(tasks), sharex=True) as (figure, axes):
        for axis, (task, rows) in zip(axes, tasks, strict=True):
            y = -np.arange(len(rows))
            axis.axvspan(*EQUIVALENT, color="#e4e4e4")
            axis.axvline(0.5, color=GREY, linewidth=0.8)
            axis.hlines(y, rows.ci_low, rows.ci_high, color=BLUE)
            axis.plot(rows.share, y, "o", color=BLUE)
            axis.set_yticks(y, rows.method + " v " + rows.against + ", " + rows.split)
            axis.set(title=task, xlim=(0, 1), ylim=(0.5 - len(rows), 0.5), xlabel="Share that chose the first")
        return svg(figure)
