"""Do a face's component values predict its scores? (Hancock et al., section 4.1 and Table 1)"""

import numpy as np
import pandas as pd

from facemodel import FaceSpace
from facemodel.settings import Components
from mien_io import in_parallel

from .inference import FEWEST_PARTICIPANTS, NotEnoughData, holm, require, shuffled_p
from .memory import testable_scores
from .selection import select
from .settings import AnalysisSettings

FEWEST_FACES = 40
COLUMNS = ["coding", "measure", "r", "chance", "chance_95", "p", "p_holm", "r_held_out", "faces", "components", "note"]


def regression_table(
    space: FaceSpace, scores: pd.DataFrame, settings: AnalysisSettings, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each coding and each measure of `scores`, which comes from `face_scores`."""
    centred, rows = testable_scores(scores), []
    for measure, stream in zip(centred, rng.spawn(centred.shape[1]), strict=True):
        try:
            rows += [
                {"measure": measure} | row for row in _by_coding(space, centred[measure].dropna(), settings, stream)
            ]
        except NotEnoughData as lack:
            rows += [{"measure": measure, "coding": coding, "note": str(lack)} for coding in space.codings]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"p": float})
    return table.assign(p_holm=holm(table.p))


def _by_coding(
    space: FaceSpace, outcome: pd.Series, settings: AnalysisSettings, rng: np.random.Generator
) -> list[dict[str, object]]:
    require(len(outcome), FEWEST_FACES, f"faces with {FEWEST_PARTICIPANTS} or more ratings")
    require(outcome.round(9).nunique(), 2, "different scores")
    rows, half = pd.Index(space.ids).get_indexer(outcome.index), len(outcome) // 2
    count = min(settings.regression_components, half - 2)
    image = round(count * 13 / 20)  # the paper combines 13 image and 7 shape components
    components = Components(image=count, shape=count, combined_image=image, combined_shape=count - image)
    orders = [rng.permutation(len(rows)) for _ in range(settings.halves)]
    # Row 0 is the real outcome. A shuffle goes through every half, as the real one does.
    outcomes = np.vstack([outcome, rng.permuted(np.tile(outcome, (settings.shuffles, 1)), axis=1)])

    def row_for(coding: str) -> dict[str, object]:
        fits = [
            fit_half(space.code(coding, components, rows[order[:half]]).to_numpy()[rows], outcomes, order, settings)
            for order in orders
        ]
        r, held_out = (np.mean(values, axis=0) for values in zip(*fits, strict=True))
        return {
            "coding": coding,
            "r": r[0],
            "chance": r[1:].mean(),
            "chance_95": np.percentile(r[1:], 95),
            "p": shuffled_p(r[0], r[1:]),
            "r_held_out": held_out,
            "faces": len(rows),
            "components": count,
        }

    return list(in_parallel(row_for, space.codings, f"Regressing {outcome.name}"))


def fit_half(
    values: np.ndarray, outcomes: np.ndarray, order: np.ndarray, settings: AnalysisSettings
) -> tuple[np.ndarray, float]:
    """Each outcome's R on the first half of `order`, and how well the first outcome's equation does on the rest."""
    fitted, rest = np.split(order, [len(order) // 2])
    predictors = np.hstack([values, np.abs(values)])
    r, slopes, _ = select(predictors[fitted], outcomes[:, fitted], settings.enter, settings.remove)
    predicted, actual = predictors[rest] @ slopes[0], outcomes[0, rest]
    return r, float(np.corrcoef(predicted, actual)[0, 1]) if np.ptp(predicted) and np.ptp(actual) else 0.0
