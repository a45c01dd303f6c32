from ..section import Inputs, Section

TITLE = "Traits"


def build(inputs: Inputs) -> Section | None:
    return None
