"""Do faces that people put in one pile lie close together in a coding? (Hancock et al., section 3)"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from .inference import FEWEST_PARTICIPANTS, holm, require, shuffled_p
from .kendall import kendall_by_face, kendall_null, mean_tau

FEWEST_FACES = 8
RELIABILITY_SPLITS = 100


def similarity_table(
    sorts: pd.DataFrame, codes: Mapping[str, pd.DataFrame], shuffles: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each coding, and a row for each face and coding.

    `sorts` has the columns participant, face and pile. Each of `codes` has a row for each face, labelled by its id.
    """
    piles = sorts.pivot(index="participant", columns="face", values="pile").dropna(axis=1)
    together = piles.to_numpy()[:, :, None] == piles.to_numpy()[:, None, :]
    # One pile, or one for each face, says nothing about any pair.
    together = together[piles.nunique(axis=1).between(2, piles.shape[1] - 1)]
    require(piles.shape[1], FEWEST_FACES, "sorted faces")
    require(len(together), FEWEST_PARTICIPANTS, "sorts with two or more piles, and two faces in one")
    counts, consistency = together.sum(axis=0), reliability(together, rng)
    rows, by_face = [], []
    for coding, values in codes.items():
        distance = squareform(pdist(values.loc[piles.columns]))
        taus = kendall_by_face(counts, distance)
        tau, defined = float(mean_tau(taus)), taus[~np.isnan(taus)]
        require(len(defined), FEWEST_FACES, "faces that were piled with some faces more often than with others")
        margin = jackknife_margin(together, distance)
        rows.append(
            {
                "coding": coding,
                "tau": tau,
                "ci_low": max(tau - margin, -1),
                "ci_high": min(tau + margin, 1),
                "p": shuffled_p(tau, kendall_null(counts, distance, shuffles, rng)),
                "reliability": consistency,
                "p_published": stats.ttest_1samp(defined, 0).pvalue if np.ptp(defined) > 1e-9 else np.nan,
                "participants": len(together),
                "faces": len(defined),
                "faces_without_tau": len(taus) - len(defined),
            }
        )
        by_face.append(pd.DataFrame({"coding": coding, "face": piles.columns, "tau": taus}))
    table = pd.DataFrame(rows)
    table.insert(5, "p_holm", holm(table.p))
    return table, pd.concat(by_face, ignore_index=True)


def jackknife_margin(together: np.ndarray, distance: np.ndarray) -> float:
    """Half the 95% interval of the mean tau, with participants and faces both taken as samples."""
    counts = together.sum(axis=0)
    kept = [np.ix_(rest, rest) for rest in ~np.eye(len(counts), dtype=bool)]
    without_one = (
        np.array([mean_tau(kendall_by_face(counts - own, distance)) for own in together]),
        np.array([mean_tau(kendall_by_face(counts[rest], distance[rest])) for rest in kept]),
    )
    freedoms = np.array([len(taus) - 1 for taus in without_one])
    variances = freedoms * [taus.var() for taus in without_one]
    if not variances.sum() > 0:
        return np.nan
    satterthwaite = variances.sum() ** 2 / np.sum(variances**2 / freedoms)
    return float(stats.t.ppf(0.975, satterthwaite) * np.sqrt(variances.sum()))


def reliability(together: np.ndarray, rng: np.random.Generator) -> float:
    """The correlation, over pairs of faces, between two random halves of the sorters, stepped up by Spearman–Brown."""
    pairs = together[:, *np.triu_indices(together.shape[1], 1)].astype(float)
    halves = rng.permuted(np.tile(np.arange(len(pairs)) % 2, (RELIABILITY_SPLITS, 1)), axis=1)
    first, second = halves @ pairs, (1 - halves) @ pairs
    varies = (np.ptp(first, axis=1) > 0) & (np.ptp(second, axis=1) > 0)
    r = stats.pearsonr(first[varies], second[varies], axis=1).statistic.mean()
    return float(2 * r / (1 + abs(r)))
