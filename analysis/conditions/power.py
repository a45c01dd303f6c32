"""Whether simulated studies of a task with factors find an effect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..inference import ALPHA, holm_by_column
from ..power import Outcome
from .factors import rare_levels, usable_factors
from .jackknife import jackknife_test
from .terms import Terms


def effect_outcomes(trials: pd.DataFrame, outcomes: np.ndarray, factors: Sequence[str], of: frozenset[str]) -> Outcome:
    """Find whether the report would call one term of a task significant.

    Parameters
    ----------
    trials
        With the columns participant, face and each of the `factors`.
    outcomes
        (trials, studies): the main measure, which is NaN on trials that have none.
    factors
        The task's.
    of
        Those whose main effect or interaction is sought.
    """
    rare = rare_levels(trials, usable_factors(trials, factors)).any(axis=1).to_numpy()
    wanted = ~np.isnan(outcomes).all(axis=1) & ~rare
    trials, outcomes, studies = trials[wanted], outcomes[wanted], outcomes.shape[1]
    success, effect = np.zeros(studies, bool), np.full(studies, np.nan)
    # A staircase may end without a threshold, so the studies that have the same trials are fitted together.
    patterns, pattern = np.unique(np.packbits(np.isnan(outcomes), axis=0), axis=1, return_inverse=True)
    for alike in (pattern.ravel() == number for number in range(patterns.shape[1] * bool(len(trials)))):
        rows = ~np.isnan(outcomes[:, alike.argmax()])
        terms = Terms.of(own := trials[rows], usable_factors(own, factors))
        if sought := [at for at, names in enumerate(terms.factors) if names == of]:
            found = jackknife_test(terms, outcomes[rows][:, alike], own.participant.to_numpy(), own.face.to_numpy())
            success[alike] = (holm_by_column(found.p(0)[1:])[sought] < ALPHA).any(axis=0)
            effect[alike] = found.mean[1 + sought[0]]
    return {"success": success, "effect": effect}
