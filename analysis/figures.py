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


def similarity(table: pd.DataFrame) -> bytes:
    """Hancock et al.'s Figure 5, with intervals."""
    with panels(table.task.nunique(), 2.8, 1 + 3.5 * table.task.nunique(), sharey=True) as (figure, axes):
        for axis, (task, rows) in zip(axes, table.groupby("task"), strict=True):
            axis.bar(rows.coding, rows.tau, 0.6, color=BLUE)
            axis.vlines(rows.coding, rows.ci_low, rows.ci_high, color="black")
            axis.axhline(0, color="black", linewidth=0.8)
            axis.set(xlabel="Coding", title=task if len(axes) > 1 else "")
        axes[0].set_ylabel("Mean Kendall tau")
        return svg(figure)


def memory(scores: pd.DataFrame, pairs: pd.DataFrame) -> bytes:
    """Each measure against each other, a point a face."""
    with panels(len(pairs), 2.6, 0.3 + 2.5 * len(pairs)) as (figure, axes):
        for axis, pair in zip(axes, pairs.itertuples(), strict=True):
            axis.scatter(scores[f"{pair.measure}_centred"], scores[f"{pair.against}_centred"], 9, color=BLUE, alpha=0.7)
            axis.set(xlabel=label(pair.measure).capitalize(), ylabel=label(pair.against).capitalize())
            axis.set_title(f"r = {pair.r:.2f}")
        return svg(figure)


def regression(table: pd.DataFrame) -> bytes:
    """Hancock et al.'s Table 1, against both chance levels."""
    with panels(table.measure.nunique(), 3.1, 2 + 2 * table.measure.nunique(), sharey=True) as (figure, axes):
        for axis, (measure, rows) in zip(axes, table.groupby("measure", sort=False), strict=True):
            x = np.arange(len(rows))
            axis.bar(x, rows.r, 0.6, color="#9ecae9", label="R")
            axis.hlines(rows.chance, x - 0.4, x + 0.4, color="black", label="Chance, mean")
            axis.hlines(rows.chance_95, x - 0.4, x + 0.4, color="black", linestyle=":", label="Chance, 95th percentile")
            axis.plot(x, rows.r_held_out, "D", color=ORANGE, markersize=5, label="r on the other half")
            axis.set_xticks(x, rows.coding, rotation=25, ha="right")
            axis.set_title(label(measure).capitalize())
        axes[0].set(ylabel="Correlation", ylim=(min(0, table.r_held_out.min() - 0.05), 1))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2 if len(axes) < 3 else 4)
        return svg(figure)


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
