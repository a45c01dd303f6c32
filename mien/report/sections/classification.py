from ..section import Inputs, Section

TITLE = "Classification faces"


def build(inputs: Inputs) -> Section | None:
    return None
