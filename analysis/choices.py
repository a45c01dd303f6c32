"""Which completion do people choose? (Schumacher & Blanz, section IV)"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from facemodel.settings import CONTROLS

from .inference import ALPHA, FEWEST_PARTICIPANTS, NotEnoughData, holm, require

FEWEST_FACES = 5
FEWEST_JUDGEMENTS = 20
EQUIVALENT = (0.45, 0.55)
POOLED = "all"
COLUMNS = [
    *["question", "split", "method", "against", "share", "ci_low", "ci_high", "verdict", "preferred"],
    *["p", "p_holm", "ci90_low", "ci90_high", "control", "task", "judgements", "participants", "faces"],
]


def choice_shares(choices: pd.DataFrame) -> pd.DataFrame:
    """How often each method was chosen against each other one, for each split and pooled, with a verdict.

    `choices` has a row a trial, and the columns participant, face, task, question, split, chosen and alternatives (the
    methods on offer, joined by spaces). A pair's share is of the trials on which either of the two was chosen.
    """
    offered = choices.alternatives.str.get_dummies(" ").astype(bool)
    # Controls come first, so that a control's share reads as how often it beat the method.
    names = sorted(offered, key=lambda name: (name not in CONTROLS, name != "pca", name))
    rows = []
    for method, against in combinations(names, 2):
        trials = choices[offered[method] & offered[against] & choices.chosen.isin([method, against])]
        for (task, question), pooled in trials.groupby(["task", "question"], sort=False):
            splits = list(pooled.groupby("split")) if pooled.split.nunique() > 1 else []
            for split, subset in [(POOLED, pooled), *splits]:
                row = {"task": task, "question": question, "split": split, "method": method, "against": against}
                rows.append(row | {"control": method in CONTROLS} | _summary(subset, subset.chosen == method))
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"p": float, "verdict": object, "preferred": object})
    # Controls ask whether the task can be done at all, so they are a family of their own.
    table["p_holm"] = table.groupby("control").p.transform(holm)
    equivalent = (table.ci90_low >= EQUIVALENT[0]) & (table.ci90_high <= EQUIVALENT[1])
    verdicts = np.select([equivalent, table.p_holm < ALPHA], ["equivalent", "preferred"], "undecided")
    table["verdict"] = table.verdict.where(table.verdict.notna(), verdicts)
    table["preferred"] = table.method.where(table.share > 0.5, table.against).where(table.verdict == "preferred")
    return table.sort_values(["control", "task"], kind="stable", ignore_index=True)


def _summary(trials: pd.DataFrame, won: pd.Series) -> dict[str, object]:
    counts = {"judgements": len(trials), "participants": trials.participant.nunique(), "faces": trials.face.nunique()}
    try:
        require(counts["participants"], FEWEST_PARTICIPANTS, "participants")
        require(counts["faces"], FEWEST_FACES, "faces")
        require(counts["judgements"], FEWEST_JUDGEMENTS, "judgements")
    except NotEnoughData as lack:
        return {**counts, "verdict": str(lack)}
    share = won.mean()
    error = np.sqrt(share_variance(won.to_numpy(float), trials.participant.to_numpy(), trials.face.to_numpy()))
    freedom = min(counts["participants"], counts["faces"]) - 1
    bounds = np.clip(share + error * stats.t.ppf([0.025, 0.975, 0.05, 0.95], freedom), 0, 1)
    intervals = dict(zip(["ci_low", "ci_high", "ci90_low", "ci90_high"], bounds, strict=True))
    return {**counts, **intervals, "share": share, "p": 2 * stats.t.sf(abs(share - 0.5) / error, freedom)}


def share_variance(won: np.ndarray, participants: np.ndarray, faces: np.ndarray) -> float:
    """The variance of a share when participants and faces are both samples (Cameron, Gelbach & Miller 2011)."""
    if not np.ptp(won):  # unanimous choices are no proof of certainty: add two of each kind, as Agresti & Coull do
        share = 2 / (len(won) + 4)
        return share * (1 - share) / (len(won) + 4)

    def clustered(labels: np.ndarray) -> float:
        sums = np.bincount(pd.factorize(labels)[0], won - won.mean())
        return float(sums @ sums / len(won) ** 2 * len(sums) / (len(sums) - 1))

    unclustered = clustered(np.arange(len(won)))
    return max(clustered(participants) + clustered(faces) - unclustered, unclustered / 2)
