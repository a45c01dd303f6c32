"""How well each method predicts the hidden part."""

import pandas as pd

import stimuli
from analysis.inference import require

from ...model import FEWEST_TO_COMPLETE
from ..section import Inputs, Section

TITLE = "Completion"


def build(inputs: Inputs) -> Section:
    faces, completions = inputs.model.faces, inputs.model.completions
    require(len(faces.targets), FEWEST_TO_COMPLETE, "people")
    require(len(completions), 1, "split under [completion]")
    table = pd.DataFrame(row for completion in completions for row in completion.errors())
    figures = {}
    for completion in completions:
        example = faces.ids[inputs.rng("example", completion.split.name).choice(faces.targets)]
        shown = stimuli.completed(faces, completion, [example])
        sheet = stimuli.contact_sheet([s.draw() for s in shown], [s.about["method"] for s in shown], len(shown))
        figures[f"completion_{completion.split.name}.png"] = stimuli.encode_png(sheet)
    fell_back = {completion.split.name: int((completion.reliable_pairs == 0).sum()) for completion in completions}
    return Section({"completion": table}, figures, {"fell_back": fell_back}, from_responses=False)
