"""How well each participant told studied faces from new ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ..conditions.detection import FEWEST_TRIALS, Correction, signal_detection
from ..inference import FEWEST_PARTICIPANTS

COLUMNS = ["participant", "old", "new", "hit_rate", "false_alarm_rate", "d_prime", "roc_area", "note", "criterion"]


def detection_table(
    trials: pd.DataFrame, scale: Sequence[float], correction: Correction = "log-linear"
) -> pd.DataFrame:
    """Each participant's d′, criterion and area under the ROC. `trials` has the columns participant, old and rating.

    For d′, a rating above the middle of the `scale` means "seen", and the `correction` is that of
    `signal_detection`. The area is the chance that a studied face is rated above a new one, ties halved.
    """
    rows = [
        {"participant": participant}
        | _detection(own.rating.to_numpy(float), own.old.to_numpy(bool), sum(scale) / 2, correction)
        for participant, own in trials.groupby("participant", sort=False)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def detection_means(table: pd.DataFrame) -> pd.DataFrame:
    """The mean d′ and area, each with its 95% interval over participants, for these faces."""
    rows = []
    for name in ("d_prime", "roc_area"):
        values = table[name].dropna()
        mean = values.mean() if len(values) >= FEWEST_PARTICIPANTS else np.nan
        margin = stats.t.ppf(0.975, len(values) - 1) * values.sem() if values.nunique() > 1 else np.nan
        low, high = np.clip([mean - margin, mean + margin], *((0, 1) if name == "roc_area" else (-np.inf, np.inf)))
        rows.append([name, mean, low, high, len(values)])
    return pd.DataFrame(rows, columns=["measure", "mean", "ci_low", "ci_high", "participants"])


def _detection(ratings: np.ndarray, old: np.ndarray, middle: float, correction: Correction) -> dict[str, object]:
    counts, seen = np.array([old.sum(), (~old).sum()]), ratings > middle
    row: dict[str, object] = {"old": counts[0], "new": counts[1]}
    if counts.min() < FEWEST_TRIALS:
        return row | {"note": f"not enough data, needs {FEWEST_TRIALS} studied and {FEWEST_TRIALS} new faces"}
    found = signal_detection(old, seen, correction)
    area = (stats.rankdata(ratings)[old].mean() - (counts[0] + 1) / 2) / counts[1]
    row |= {"hit_rate": found.hit_rate, "false_alarm_rate": found.false_alarm_rate, "roc_area": area}
    if seen.all() or not seen.any():
        return row | {"note": "not enough data for d′, needs answers on both sides of the scale's middle"}
    return row | {"d_prime": found.d_prime, "criterion": found.criterion}
