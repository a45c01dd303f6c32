"""Whether simulated studies of a task with factors find an effect.

A mixed model of every simulated study would take minutes. So each is given `jackknife_test`, of the report's own term
on the report's own scale and with its correction. benchmarks/condition_power.py compares the two.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..inference import ALPHA, holm_by_column
from ..power import Outcome
from .curves import level_factor
from .detection import SIGNAL, detection_factors
from .factors import rare_levels, usable_factors
from .fitting import LOGIT, PROBIT
from .jackknife import jackknife_test
from .terms import HIGHEST_ORDER, Terms


def effect_outcomes(trials: pd.DataFrame, outcomes: np.ndarray, factors: Sequence[str], of: frozenset[str]) -> Outcome:
    """Find whether the report would call one term of a task significant.

    Parameters
    ----------
    trials
        With the columns participant, face, right_answer and each of the `factors`.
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
        own = trials[rows]
        success[alike], effect[alike] = _seek(own, outcomes[rows][:, alike], usable_factors(own, factors), of)
    return {"success": success, "effect": effect}


def _seek(
    trials: pd.DataFrame, outcomes: np.ndarray, factors: list[str], of: frozenset[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For each study, whether the term passes its corrected test, and its estimate."""
    link = LOGIT if ((outcomes == 0) | (outcomes == 1)).all() else None
    level, with_signal = level_factor(trials, factors) if link else None, None
    if level:  # along a curve, the logits at the ends are too uncertain to count equally with the others
        link = None
    elif link and trials[SIGNAL].nunique() == 2:
        signal = trials[SIGNAL].eq(trials[SIGNAL].dropna().max())
        trials, outcomes = (
            trials.assign(**{SIGNAL: signal}),
            np.where(signal.to_numpy()[:, None], outcomes, 1 - outcomes),
        )
        # An effect on the trials of one right answer alone shows as a change in the criterion.
        kept = detection_factors(trials, factors)
        link, factors, with_signal = PROBIT, [SIGNAL, *kept], of <= set(kept)
        of = of | {SIGNAL} if with_signal else of & set(kept)
    terms = Terms.of(trials, factors, HIGHEST_ORDER + bool(with_signal))
    made_of = [frozenset[str](), *terms.factors]
    if of not in made_of:
        return np.zeros(outcomes.shape[1], bool), np.full(outcomes.shape[1], np.nan)

    def family(names: frozenset[str]) -> tuple[bool, ...]:
        return SIGNAL in names, level in names, names <= {SIGNAL, level}

    found = jackknife_test(terms, outcomes, trials.participant.to_numpy(), trials.face.to_numpy(), link)
    rows = [at for at, names in enumerate(made_of) if family(names) == family(of)]
    p = holm_by_column(found.p(0)[rows])[[made_of[at] == of for at in rows]]
    return np.asarray((p < ALPHA).any(axis=0)), found.mean[made_of.index(of)] * (-1 if with_signal is False else 1)
