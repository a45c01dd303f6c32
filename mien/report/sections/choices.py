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
    return Section({"choices": table}, {"choices.svg": analysis.figures.choices(plotted)} if len(plotted) else {})
