"""The pile sorts against each coding's distances."""

import pandas as pd

import analysis
from analysis.inference import FEWEST_PARTICIPANTS, holm, require

from ..section import Inputs, Section

TITLE = "Similarity"


def build(inputs: Inputs) -> Section:
    sorts, settings = inputs.analysed("sorting"), inputs.settings
    if not sorts:
        require(0, FEWEST_PARTICIPANTS, "finished sorts")
    codes = {coding: inputs.model.space.code(coding, settings.components) for coding in inputs.model.space.codings}
    found, lacking = {}, {}
    for task, rows in sorts.items():
        try:
            found[task] = analysis.similarity_table(
                rows, codes, settings.analysis.shuffles, inputs.rng("similarity", task)
            )
        except analysis.NotEnoughData as lack:
            lacking[task] = lack
    if not found:
        raise analysis.NotEnoughData("; ".join(map(str, lacking.values())))
    table, by_face = (
        pd.concat([pair[side].assign(task=task) for task, pair in found.items()], ignore_index=True) for side in (0, 1)
    )
    table["p_holm"] = holm(table.p)
    piles = {task: sorts[task].groupby("participant").pile.nunique() for task in found}
    return Section(
        {"similarity": table, "similarity_by_face": by_face},
        {"similarity.svg": analysis.figures.similarity(table)},
        {"piles": piles, "lacking": lacking},
    )
