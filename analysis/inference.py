"""What every test shares: when to refuse, p from shuffles, and the correction for a family of tests."""

import numpy as np
import pandas as pd

from facemodel.settings import ALPHA as ALPHA
from mien_io import MienError

FEWEST_PARTICIPANTS = 3


class NotEnoughData(MienError):
    """Too little data for a number that could be trusted."""


def require(have: int, need: int, what: str) -> None:
    if have < need:
        raise NotEnoughData(f"not enough data, needs {need} {what} (has {have})")


def shuffled_p(observed: float, null: np.ndarray) -> float:
    """The one-sided p of a statistic among its shuffles, the unshuffled order being one of them."""
    return float((1 + np.sum(null >= observed - 1e-12)) / (1 + len(null)))


def row_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r of each row with the same row of the other. It is 0 where either does not vary."""
    return np.vecdot(unit_length(first), unit_length(second))


def unit_length(values: np.ndarray) -> np.ndarray:
    """Each row less its mean, scaled to length 1. A row that varies only by rounding becomes 0."""
    centred = values - values.mean(axis=-1, keepdims=True)
    lengths = np.sqrt(np.vecdot(centred, centred))[..., None]
    centred /= np.where(lengths > 1e-9 * np.abs(values[..., :1]), lengths, np.inf)
    return centred


def shuffles_for(tests: int, asked: int) -> int:
    """At least as many as `asked`, and enough that a corrected p can fall well below ALPHA: with too few, no effect
    however large could be found."""
    return max(asked, round(2 * tests / ALPHA))


def holm(p: pd.Series) -> pd.Series:
    """Holm's (1979) corrected p-values. Missing ones stay missing, and are not counted as tests."""
    return pd.Series(holm_by_column(p.to_numpy(float)), p.index, name=p.name)


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    """The table's rows as one family of tests: it gains the column p_holm, after p."""
    table = table.copy()
    table.insert(table.columns.get_loc("p") + 1, "p_holm", holm(table.p))
    return table


def holm_by_column(p: np.ndarray) -> np.ndarray:
    """`holm` for many families at once, with each family down the first axis."""
    order = np.argsort(p, axis=0)  # NaN comes last
    ordered = np.take_along_axis(p, order, 0)
    left = np.cumsum(~np.isnan(ordered[::-1]), axis=0)[::-1]
    corrected = np.maximum.accumulate(ordered * left, axis=0).clip(max=1)
    return np.take_along_axis(corrected, np.argsort(order, axis=0), 0)
