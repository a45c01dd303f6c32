"""Plots of rated traits, and of how well each coding predicts them."""

import numpy as np
import pandas as pd

from .codings import grid
from .style import BAND, BLUE, GREY, ORANGE, label, styled, svg

MOST_LABELLED = 16  # traits whose correlations still fit into the cells


def prediction(table: pd.DataFrame) -> bytes:
    """Each coding's held-out r for each measure, by itself and beyond the baseline."""
    measures, codings = dict(list(table.groupby("measure", sort=False))), list(table.coding.unique())
    lowest = min(0, table.ci_low.min(), table.beyond_ci_low.fillna(0).min()) - 0.05
    with grid(list(measures), 0.32 * len(codings) + 0.1, "Held-out r", "", 1.2) as (figure, axes):
        for axis, rows in zip(axes, measures.values(), strict=True):
            y = -np.array([codings.index(coding) for coding in rows.coding], float)
            apart = 0.16 * rows.r_beyond_baseline.notna()
            axis.axvspan(rows.ceiling.fillna(1).iloc[0], 1, color=BAND, label="Above the noise ceiling")
            axis.axvline(0, color="black", linewidth=0.8)
            axis.hlines(y + apart, rows.ci_low, rows.ci_high, color=BLUE)
            axis.plot(rows.r_held_out, y + apart, "o", color=BLUE, markersize=5, label="By itself")
            if apart.any():
                axis.hlines(y - apart, rows.beyond_ci_low, rows.beyond_ci_high, color=ORANGE)
                axis.plot(
                    rows.r_beyond_baseline, y - apart, "D", color=ORANGE, markersize=4, label="Beyond the baseline"
                )
            axis.set(xlim=(max(lowest, -1), 1), ylim=(0.4 - len(codings), 0.6))
        axes[0].set_yticks(-np.arange(len(codings)), codings)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="lower center", ncols=3, columnspacing=1.2)
        return svg(figure)


def trait_correlations(matrix: pd.DataFrame) -> bytes:
    """The correlation of each trait with each other, below the diagonal."""
    names, values = _short_names(list(matrix)), np.where(np.tri(len(matrix), k=-1), matrix, np.nan)[1:, :-1]
    side = min(0.42 * len(names), 7) + 1.4
    with styled(side + 0.9, side, "constrained") as figure:
        axis = figure.subplots()
        cells = axis.pcolormesh(values, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white")
        for (row, column), r in np.ndenumerate(values if len(names) <= MOST_LABELLED else np.empty((0, 0))):
            if not np.isnan(r):
                text = f"{r:z.2f}".replace("0.", ".").replace("-", "−")
                ink = "white" if abs(r) > 0.6 else "black"
                axis.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=8, color=ink)
        places = np.arange(len(values)) + 0.5
        axis.set_xticks(places, names[:-1], rotation=45, ha="right", rotation_mode="anchor")
        axis.set_yticks(places, names[1:])
        axis.set(aspect="equal", ylim=(len(values), 0), frame_on=False)
        axis.tick_params(length=0)
        figure.colorbar(cells, shrink=0.6, label="r", ticks=[-1, 0, 1])
        return svg(figure)


def trait_loadings(loadings: pd.DataFrame, variance: pd.DataFrame) -> bytes:
    """Each trait's loading on each of some components."""
    loadings = loadings.sort_values("component_1", ascending=False)
    titles = [f"Component {row.component}: {row.share:.0%}" for row in variance.itertuples()]
    y = -np.arange(len(loadings))
    with grid(titles, 0.22 * len(y) + 0.2, "Loading", "", 1.5) as (figure, axes):
        for axis, number in zip(axes, variance.component, strict=True):
            values = loadings[f"component_{number}"]
            axis.barh(y, values, 0.7, color=np.where(values > 0, BLUE, ORANGE))
            axis.axvline(0, color=GREY, linewidth=0.8)
            axis.set_xlim(-1.05, 1.05)
        axes[0].set_yticks(y, _short_names(list(loadings.measure)))
        return svg(figure)


def _short_names(measures: list[str]) -> list[str]:
    """Without the task's name, if all are traits of one task."""
    one_task = len({measure.partition("/")[0] for measure in measures}) == 1
    return [label(measure.partition("/")[2] if one_task and "/" in measure else measure) for measure in measures]
