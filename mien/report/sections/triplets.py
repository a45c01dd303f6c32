from ..section import Inputs, Section

TITLE = "Triplets and pair ratings"


def build(inputs: Inputs) -> Section | None:
    return None
