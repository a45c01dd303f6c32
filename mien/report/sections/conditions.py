"""The responses of each `trials` task, by condition."""

import pandas as pd

import analysis
from analysis.conditions.factors import rare_levels, usable_factors, written_level
from analysis.conditions.means import condition_means
from analysis.conditions.measures import picture_picks, trial_measures
from analysis.inference import holm, require

from ..section import Inputs, Section

TITLE = "Conditions"


def build(inputs: Inputs) -> Section:
    means, effects, picks, figures, facts = [], [], [], {}, {}
    for task, trials in inputs.analysed("conditions").items():
        named = [name for name in (*inputs.responses.factors[task], "group") if name in trials]
        trials = trials.assign(**{name: trials[name].astype(object).fillna("") for name in named})
        factors, measures = usable_factors(trials, named), trial_measures(trials)
        if "chosen" in trials:
            picks.append(picture_picks(trials).assign(task=task))
        if "threshold" in measures:  # it rests on all the faces of its staircase, and not on the last one
            trials = trials.assign(face="")
        if not (measures := {name: values for name, values in measures.items() if len(values)}):
            continue
        own = [
            condition_means(trials, values, factors).assign(task=task, measure=name)
            for name, values in measures.items()
        ]
        means.append(pd.concat(own, ignore_index=True))
        figures[f"conditions_{task}.svg"] = analysis.figures.condition_means(means[-1], factors)
        for name, values in measures.items():
            if factors and trials.loc[values.index].participant.nunique() > 2:
                tested = analysis.effects(trials.assign(_outcome=values), "_outcome", factors)
                effects.append(tested.assign(task=task, measure=name, p_holm=holm(tested.p)))
        rare = rare_levels(trials, factors)
        facts[task] = {
            "rare": [
                f"{name} {written_level(level)}" for name in factors for level in trials[name][rare[name]].unique()
            ],
            "unused": [name for name in named if name not in factors and trials[name].nunique() > 1],
            "timed_out": int(trials.timed_out.eq(True).sum()) if "timed_out" in trials else 0,
            "no_threshold": trials.groupby(["participant", *factors]).threshold.count().eq(0).sum()
            if "threshold" in trials
            else 0,
        }
    require(len(means + picks), 1, "finished trials task that takes a response")
    found = {"conditions": means, "effects": effects, "picks": picks}
    tables = {name: _task_first(pd.concat(own, ignore_index=True)) for name, own in found.items() if own}
    return Section(tables, figures, {"tasks": facts})


def _task_first(table: pd.DataFrame) -> pd.DataFrame:
    first = [name for name in ("task", "measure") if name in table]
    return table[[*first, *table.columns.drop([*first, "levels"], errors="ignore")]]
