"""The report's sections, in order. Each has a TITLE, and build(inputs), which may raise NotEnoughData."""

from types import ModuleType

from . import attributes, choices, completion, correlations, faces, memory, participants, similarity

SECTIONS: dict[str, ModuleType] = {
    "participants": participants,
    "faces": faces,
    "similarity": similarity,
    "memory": memory,
    "attributes": attributes,
    "correlations": correlations,
    "completion": completion,
    "choices": choices,
}
