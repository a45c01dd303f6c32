"""The report's sections, in order. Each has a TITLE, and build(inputs).

That may raise NotEnoughData, or give None where the design does not ask for the section.
"""

from types import ModuleType

from . import (
    altered,
    attributes,
    browsers,
    choices,
    classification,
    completion,
    conditions,
    correlations,
    faces,
    finish,
    identities,
    memory,
    methods,
    participants,
    prediction,
    similarity,
    traits,
    triplets,
)

SECTIONS: dict[str, ModuleType] = {
    "participants": participants,
    "browsers": browsers,
    "conditions": conditions,
    "traits": traits,
    "prediction": prediction,
    "triplets": triplets,
    "identities": identities,
    "classification": classification,
    "faces": faces,
    "similarity": similarity,
    "memory": memory,
    "altered": altered,
    "attributes": attributes,
    "correlations": correlations,
    "completion": completion,
    "finish": finish,
    "choices": choices,
    "methods": methods,
}
OF_THE_FACE_SPACE = ("faces", "similarity", "memory", "attributes", "correlations", "completion")
