"""The plots of a task's conditions, which show each person behind the means."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..conditions.curves import SLOPE, THRESHOLD, Curves
from ..conditions.factors import level_order, written_condition, written_level
from ..conditions.measures import TIME, measure_name
from ..conditions.psychometrics import Psychometric
from .style import COLUMNS, GREY, styled, svg

MOST_DRAWN = 3000  # points in one panel. More are drawn as a picture, which keeps the file small.
MOST_SERIES = 12  # in a legend
MOST_CURVE_PANELS = 12


def condition_means(means: pd.DataFrame, people: pd.DataFrame) -> bytes:
    """A panel for each measure of one task. The factor with the most levels runs across, and the others make lines."""
    measures = means[means.measure.isin(means.measure[means["mean"].notna()])].groupby("measure", sort=False)
    columns = 2 if len(measures) == 4 else min(COLUMNS, len(measures))
    lines = -(-len(measures) // columns)
    with styled(0.6 + 3.3 * columns + 1.2 * (columns < COLUMNS), 3.3 * lines, "constrained") as figure:
        for number, (measure, rows) in enumerate(measures, 1):
            axis = figure.add_subplot(lines, columns, number)
            _panel(axis, rows, people[people.measure == measure].dropna(subset="mean"))
            axis.set_ylabel(_capitalised(str(measure)) + " (s)" * (measure == TIME))
        return svg(figure)


def psychometric_curves(curves: Curves) -> bytes:
    """A panel for each condition, with each person's curve or, where they have none, their responses."""
    cells = list(curves.by_participant.groupby("condition", sort=False))[:MOST_CURVE_PANELS]
    columns = 2 if len(cells) == 4 else min(COLUMNS, len(cells))
    lines, along = -(-len(cells) // columns), np.linspace(curves.shares.level.min(), curves.shares.level.max(), 80)
    thresholds, slopes = (curves.means[name].set_index("condition")["mean"] for name in (THRESHOLD, SLOPE))
    with styled(1.6 + 3 * columns, 3.1 * lines, "constrained") as figure:
        for number, (condition, people) in enumerate(cells):
            axis, colour = figure.add_subplot(lines, columns, number + 1), f"C{number}"
            shares, fitted = curves.shares[curves.shares.condition == condition], people.dropna(subset=THRESHOLD)
            smooth = [
                Psychometric(*own).chance(along) for own in fitted[[THRESHOLD, SLOPE, "guess", "lapse"]].to_numpy()
            ]
            raw = shares[~shares.participant.isin(fitted.participant)].groupby("participant")
            _faint_lines(axis, [np.column_stack([along, own]) for own in smooth], colour, len(people))
            _faint_lines(axis, [own[["level", "share"]].to_numpy() for _, own in raw], GREY, len(people), linestyle=":")
            totals = shares.assign(share=shares.share * shares.trials).groupby("level")[["share", "trials"]].sum()
            axis.plot(totals.index, totals.share / totals.trials, "o", color="black", ms=4, zorder=3)
            if np.isfinite(threshold := thresholds.get(condition, np.nan)):
                group = Psychometric(threshold, slopes[condition], curves.guess, curves.lapse)
                axis.plot(along, group.chance(along), color=colour, lw=2.5)
                axis.axvline(threshold, color=colour, lw=1, ls="--")
            axis.set(title="" if condition == "all" else condition, xlabel=curves.level, ylim=(-0.03, 1.03))
            axis.set_ylabel(_capitalised(curves.outcome) if number % columns == 0 else "")
        return svg(figure)


def _panel(axis: Axes, means: pd.DataFrame, people: pd.DataFrame) -> None:
    factors = list(means.levels.iloc[0])
    across = max(factors, key=lambda name: len({levels[name] for levels in means.levels}), default="")
    places = sorted({levels.get(across, "all") for levels in means.levels}, key=level_order)
    others = [written_condition({name: own[name] for name in factors if name != across}) for own in means.levels]
    series, count = means.groupby(np.array(others), sort=False), people.participant.nunique()
    gap = 0.45 / len(series)
    for index, (name, line) in enumerate(series):
        colour, offset = f"C{index}", gap * (index - (len(series) - 1) / 2)
        at = pd.Series([places.index(own.get(across, "all")) + offset for own in line.levels], line.condition)
        own = people[people.condition.isin(at.index)]
        spread = (own.participant.rank(method="dense") * 0.618 % 1 - 0.5) * min(0.25, 0.7 * gap)
        points = pd.DataFrame({"x": own.condition.map(at).astype(float) + spread, "y": own["mean"]})
        _faint_lines(
            axis, [one.to_numpy() for _, one in points.groupby(own.participant)], colour, 4 * count * len(series)
        )
        axis.scatter(
            points.x, points.y, 7, colour, alpha=_opacity(count), linewidths=0, rasterized=len(people) > MOST_DRAWN
        )
        style = "osd^"[index // 10 % 4] + "-"
        axis.plot(at, line["mean"], style, color=colour, mec="black", mew=0.6, ms=5, lw=1.8, label=name, zorder=4)
        axis.vlines(at, line.ci_low, line.ci_high, color="black", lw=1.2, zorder=3)
    labels = list(map(written_level, places))
    slanted = sum(map(len, labels)) > 30
    axis.set_xticks(range(len(places)), labels, rotation=40 * slanted, ha="right" if slanted else "center")
    axis.set(xlabel=across, xlim=(-0.5, len(places) - 0.5))
    if 1 < len(series) <= MOST_SERIES:
        axis.legend(fontsize=7, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, labelspacing=0.2)


def _faint_lines(axis: Axes, lines: list[np.ndarray], colour: str, among: int, **style: Any) -> None:
    drawn = LineCollection(lines, colors=colour, alpha=_opacity(among), linewidths=0.7, **style)
    drawn.set_rasterized(sum(map(len, lines)) > 3 * MOST_DRAWN)
    axis.add_collection(drawn)


def _opacity(count: int) -> float:
    return float(np.clip(2.5 / np.sqrt(count or 1), 0.05, 0.6))


def _capitalised(measure: str) -> str:
    name = measure_name(measure)
    return name[0].upper() + name[1:]
