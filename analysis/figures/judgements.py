"""Plots of triplets, ratings of pairs, identity sorts and reverse correlation."""

import numpy as np
import pandas as pd

from ..settings import BASELINE
from .style import BAND, BLUE, GREY, ORANGE, panels, svg

MOST_NAMED = 24  # people, along the side of a matrix


def coding_agreement(table: pd.DataFrame, measure: str) -> bytes:
    """One task's codings between chance and the ceiling; and, beside that, what each does beyond the categories."""
    count, rows, first = 1 + ("beyond_categories" in table), np.arange(len(table)), table.iloc[0]
    colours = np.where(table.coding.eq(BASELINE), ORANGE, BLUE)
    with panels(count, 1.3 + 0.26 * len(table), 1.4 + 3.3 * count) as (figure, axes):
        estimates = [
            ("agreement", "", measure, first.chance),
            ("beyond_categories", "beyond_", "Beyond the categories", 0),
        ]
        for axis, (column, prefix, title, chance) in zip(axes, estimates, strict=False):
            axis.axvline(chance, color=GREY, lw=1, ls=":", label=None if prefix else "Chance")
            axis.hlines(rows, table[f"{prefix}ci_low"], table[f"{prefix}ci_high"], colors=colours)
            axis.scatter(table[column], rows, c=colours, s=18, zorder=3)
            axis.set_yticks(rows, [""] * len(rows) if prefix else table.coding)
            axis.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
        if not np.isnan(first.ceiling):
            axes[0].axvline(first.between_people, color=GREY, lw=1, ls="--", label="Another participant")
            axes[0].axvline(first.ceiling, color="black", lw=1, label="Ceiling")
        figure.legend(loc="outside lower center", ncols=3)
        return svg(figure)


def identity_sorts(participants: pd.DataFrame, together: pd.DataFrame) -> bytes:
    """The numbers of piles, each participant's two kinds of error, and how often each two pictures shared a pile."""
    with panels(3, 3.2, 9.6) as (figure, (piles, errors, matrix)):
        counts = participants.piles.value_counts()
        piles.bar(counts.index, counts, color=BLUE)
        piles.axvline(participants.people.median(), color=ORANGE, label="People in the pictures")
        piles.set(xlabel="Piles made", ylabel="Participants", ylim=(0, 1.25 * counts.max()))
        piles.locator_params(integer=True, min_n_ticks=1)
        piles.legend(loc="upper right")
        errors.plot([0, 1], [1, 0], ":", color=GREY, label="Chance")
        errors.scatter(participants.split_rate, participants.confusion_rate, c=BLUE, s=18, alpha=0.6, clip_on=False)
        errors.set(xlabel="Split rate", ylabel="Confusion rate", xlim=(0, 1), ylim=(0, 1))
        errors.legend(loc="upper right")
        shares = np.where(np.eye(len(together), dtype=bool), np.nan, together.to_numpy())
        image = matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        sizes = together.groupby(level=0, sort=False).size()
        for edge in sizes.cumsum().iloc[:-1] - 0.5:
            matrix.axhline(edge, color="black", lw=0.5)
            matrix.axvline(edge, color="black", lw=0.5)
        named = sizes if len(sizes) <= MOST_NAMED else sizes.iloc[:0]
        middles = named.cumsum() - named / 2 - 0.5
        matrix.set_xticks(middles, named.index, rotation=90, fontsize=7)
        matrix.set_yticks(middles, named.index, fontsize=7)
        matrix.set_facecolor(BAND)
        figure.colorbar(image, ax=matrix, shrink=0.8, label="Share who piled the two together")
        return svg(figure)


def agreement_with_the_rest(participants: pd.DataFrame) -> bytes:
    """A row for each condition, and a point for each participant."""
    conditions = participants.groupby("condition", sort=False).agreement
    with panels(1, 0.9 + 0.45 * len(conditions), 6) as (figure, (axis,)):
        axis.axvline(0, color=GREY, lw=1, ls=":")
        for row, (_, own) in enumerate(conditions):
            axis.scatter(own, row + np.resize([0, 0.12, -0.12, 0.24, -0.24], len(own)), c=BLUE, s=14, alpha=0.6)
        axis.set_yticks(range(len(conditions)), [name for name, _ in conditions])
        axis.set(xlabel="Agreement with the other participants", xlim=(-1, 1), ylim=(len(conditions) - 0.5, -0.5))
        return svg(figure)
