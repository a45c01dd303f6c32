from ..section import Inputs, Section

TITLE = "Predicting the ratings of new faces"


def build(inputs: Inputs) -> Section | None:
    return None
