"""Each face's distinctiveness, hit and false-positive scores (Hancock et al., section 4)."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from .inference import FEWEST_PARTICIPANTS, holm

MEASURES = ["distinctiveness", "hit", "false_positive"]
FEWEST_FACES = 10


def face_scores(ratings: pd.DataFrame) -> pd.DataFrame:
    """For each face and measure: its mean rating, its mean `_centred` rating and the number `_n` of ratings.

    `ratings` has the columns participant, face, measure and rating. Centring takes away each participant's own mean
    on that measure: otherwise the way that they use the scale would pass for a trait of the faces that they were dealt.
    """
    own_mean = ratings.groupby(["participant", "measure"]).rating.transform("mean")
    cells = ratings.assign(centred=ratings.rating - own_mean).groupby(["face", "measure"])
    measures = list(dict.fromkeys([*MEASURES, *ratings.measure]))
    raw, centred, count = (
        values.unstack().reindex(columns=measures)
        for values in (cells.rating.mean(), cells.centred.mean(), cells.size())
    )
    columns = [raw, centred.add_suffix("_centred"), count.fillna(0).astype(int).add_suffix("_n")]
    return pd.concat(columns, axis=1).rename_axis(columns=None).reset_index()


def testable_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """The centred scores, labelled by face, with those that rest on too few ratings left missing."""
    scores = scores.set_index("face")
    measures = [column.removesuffix("_n") for column in scores if column.endswith("_n") and scores[column].any()]
    return pd.DataFrame(
        {name: scores[f"{name}_centred"].where(scores[f"{name}_n"] >= FEWEST_PARTICIPANTS) for name in measures}
    )


def score_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r over faces between each two measures of `face_scores`, centred."""
    centred, rows = testable_scores(scores), []
    for first, second in combinations(centred, 2):
        both = centred[[first, second]].dropna()
        enough = len(both) >= FEWEST_FACES and (both.std() > 1e-9).all()
        r, p = stats.pearsonr(both[first], both[second]) if enough else (np.nan, np.nan)
        rows.append([first, second, r, p, len(both)])
    table = pd.DataFrame(rows, columns=["measure", "against", "r", "p", "faces"])
    table.insert(4, "p_holm", holm(table.p.astype(float)))
    return table
