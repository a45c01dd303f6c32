"""The plot of a task's means by condition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..conditions.factors import written_level
from .style import COLUMNS, styled, svg


def condition_means(table: pd.DataFrame, factors: Sequence[str]) -> bytes:
    """A panel for each measure of one task. The factor with the most levels runs across, and the others make lines."""
    measures = table.groupby("measure", sort=False)
    across = max(range(len(factors)), key=lambda at: len({levels[at] for levels in table.levels}), default=None)
    places = list(dict.fromkeys(written_level(own[across]) for own in table.levels)) if across is not None else ["all"]
    columns = min(COLUMNS, len(measures))
    lines = -(-len(measures) // columns)
    with styled(1.4 + 3.6 * columns, 3.1 * lines, "constrained") as figure:
        for number, (measure, rows) in enumerate(measures, 1):
            axis = figure.add_subplot(lines, columns, number)
            others = [
                ", ".join(f"{name} {written_level(own[at])}" for at, name in enumerate(factors) if at != across)
                for own in rows.levels
            ]
            series = rows.groupby(np.array(others), sort=False)
            for index, (name, line) in enumerate(series):
                at = np.array(
                    [0 if across is None else places.index(written_level(own[across])) for own in line.levels]
                )
                at, style = at + 0.25 * (index - (len(series) - 1) / 2) / len(series), "osd^"[index // 10 % 4] + "-"
                axis.plot(at, line["mean"], style, color=f"C{index}", ms=4, label=name if number == 1 else None)
                axis.vlines(at, line.ci_low, line.ci_high, color=f"C{index}")
            slanted = sum(map(len, places)) > 36
            axis.set_xticks(range(len(places)), places, rotation=40 * slanted, ha="right" if slanted else "center")
            axis.set(xlabel="" if across is None else factors[across], xlim=(-0.5, len(places) - 0.5))
            axis.set_ylabel(str(measure).capitalize() + " (s)" * (measure == "response time"))
        if len(factors) > 1:
            figure.legend(loc="outside lower center", fontsize=7, ncols=2)
        return svg(figure)
