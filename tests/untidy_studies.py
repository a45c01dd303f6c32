"""Simulated studies with factors, as untidy as real ones: people and faces differ, also in each effect."""

from itertools import product

import numpy as np
import pandas as pd

import analysis

FACTORS = ["group", "sex", "view"]  # between participants, between faces, and within both


def simulated(groups, sexes, studies, rng, slopes=0.5, binary=False, effect=0.0):
    """The trials and their outcomes, (trials, studies). Each participant has lost up to 70% of their trials.

    `groups` and `sexes` are the numbers of participants and of faces at each level. `effect` is that of the view.
    """
    group, sex = (np.repeat(["a", "b"], counts) for counts in (groups, sexes))
    cells = product(range(len(group)), range(len(sex)), ["a", "b"])
    trials = pd.DataFrame(cells, columns=["participant", "face", "view"])
    trials = trials[rng.random(len(trials)) > rng.uniform(0, 0.7, len(group))[trials.participant]]
    trials = trials.assign(group=group[trials.participant], sex=sex[trials.face])
    coded = {name: trials[name].eq("b").to_numpy()[:, None] - 0.5 for name in FACTORS}

    def own(unit, spread):
        return rng.normal(0, spread, (trials[unit].max() + 1, studies))[trials[unit]]

    outcomes = (
        own("participant", 0.5)
        + own("face", 0.5)
        + coded["view"] * (effect + own("participant", slopes) + own("face", slopes))
    )
    outcomes += coded["sex"] * own("participant", slopes) + coded["group"] * own("face", slopes)
    outcomes += rng.normal(size=outcomes.shape) * np.exp(own("participant", 0.3))
    return trials, (outcomes > -1).astype(float) if binary else outcomes


def significant(trials, outcomes):
    """By term, the share of the studies in which p is under .05."""
    tables = pd.concat(analysis.effects(trials.assign(y=one), "y", FACTORS) for one in outcomes.T)
    return tables.p.lt(0.05).groupby(tables.term).mean()
