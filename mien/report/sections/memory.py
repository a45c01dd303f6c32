"""Rated traits and recognition scores, and their regression on each coding."""

import pandas as pd

import analysis
from analysis.inference import require

from ..section import Inputs, Section

TITLE = "Distinctiveness and memory"
MOST_SCATTERPLOTS = 3


def build(inputs: Inputs) -> Section:
    rated, tested = inputs.analysed("rating"), inputs.analysed("recognition")
    ratings = [rows.assign(measure=task) for task, rows in rated.items()]
    for number, (task, rows) in enumerate(tested.items()):
        own = f"{task}_" if number else ""  # a further task is an imported one, whose scale or faces may differ
        ratings.append(rows.assign(measure=rows.old.map({True: f"{own}hit", False: f"{own}false_positive"})))
    require(len(ratings), 1, "finished rating or recognition task")
    scores = analysis.face_scores(pd.concat(ratings, ignore_index=True))
    pairs = analysis.score_correlations(scores)
    regression = analysis.regression_table(
        inputs.model.space, scores, inputs.settings.analysis, inputs.rng("regression")
    )
    figures = {}
    if pairs.r.notna().any():
        figures["memory.svg"] = analysis.figures.memory(scores, pairs.dropna().head(MOST_SCATTERPLOTS))
    if regression.r.notna().any():
        figures["regression.svg"] = analysis.figures.regression(regression.dropna(subset="r"))
    same_pictures = [task for task in tested if not getattr(inputs.settings.tasks.get(task), "probes", True)]
    same_pictures = [task for task in same_pictures if not tested[task].group.eq("imported").all()]
    tables = {"memory": scores, "memory_correlations": pairs, "regression": regression}
    return Section(tables, figures, {"same_pictures": bool(same_pictures), "tested": list(tested)})
