"""Which completions people chose."""

import pandas as pd

import analysis
from analysis.inference import FEWEST_PARTICIPANTS, require

from ..section import Inputs, Section

TITLE = "Forced choice"


def build(inputs: Inputs) -> Section:
    if not (choices := inputs.analysed("choice")):
        require(0, FEWEST_PARTICIPANTS, "participants who finished a choice task")
    table = analysis.choice_shares(pd.concat(choices.values(), ignore_index=True))
    plotted = table[~table.control].dropna(subset="share")
    tables = {"choices": table}
    # Choices made elsewhere may have had other pictures, and positions that were not balanced.
    if own := [rows for task, rows in choices.items() if task not in inputs.responses.imported.tasks]:
        trials = pd.concat(own, ignore_index=True)
        errors = pd.DataFrame(row for completion in inputs.model.completions for row in completion.errors_by_face())
        tables["choice_positions"] = analysis.position_bias(trials)
        if len(errors):
            tables["choice_nearer"] = analysis.nearer_choices(trials, errors)
    return Section(tables, {"choices.svg": analysis.figures.choices(plotted)} if len(plotted) else {})
