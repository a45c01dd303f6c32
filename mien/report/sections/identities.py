from ..section import Inputs, Section

TITLE = "Identity sorts"


def build(inputs: Inputs) -> Section | None:
    return None
