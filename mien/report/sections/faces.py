"""The faces and their codings."""

import pandas as pd

import stimuli

from ..section import Inputs, Section

TITLE = "The faces"


def build(inputs: Inputs) -> Section:
    codes = {
        coding: inputs.model.space.code(coding, inputs.settings.components) for coding in inputs.model.space.codings
    }
    long = pd.concat(
        {coding: values.stack() for coding, values in codes.items()}, names=["coding", "face", "component"]
    )
    return Section(
        {"codes": long.rename("value").reset_index()},
        {"average.png": stimuli.encode_png(stimuli.average(inputs.model.faces))},
        {"components": {coding: values.shape[1] for coding, values in codes.items()}, "real": inputs.model.real},
        from_responses=False,
    )
