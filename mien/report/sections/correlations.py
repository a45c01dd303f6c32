"""The canonical pairs of each split."""

import pandas as pd

import analysis
import facemodel
from analysis.inference import require

from ...model import FEWEST_TO_COMPLETE
from ..section import Inputs, Section

TITLE = "Correlations within faces"


def build(inputs: Inputs) -> Section:
    require(len(inputs.model.faces.targets), FEWEST_TO_COMPLETE, "people")
    require(len(inputs.model.completions), 1, "split under [completion]")
    splits = [completion.split for completion in inputs.model.completions]
    components = inputs.settings.completion.components
    table = pd.concat(facemodel.canonical_pairs(split, inputs.rng("pairs", split.name), components) for split in splits)
    figures = {"correlations.svg": analysis.figures.canonical_pairs(table)}
    return Section({"correlations": table}, figures, from_responses=False)
