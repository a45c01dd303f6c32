"""Every picture of a face that mien makes. A recipe lists its stimuli, and each is drawn only when it is wanted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from facemodel import Assembler, Completion, FaceSet

from .masks import masked


@dataclass(frozen=True)
class Stimulus:
    id: str  # also its path in stimuli/, without .png
    about: dict[str, str]  # its row of the manifest: the recipe, the face and whatever else sets it apart
    arrays: Callable[[], tuple[np.ndarray, np.ndarray]]  # its shape and texture
    draw: Callable[[], np.ndarray]


def portraits(faces: FaceSet) -> list[Stimulus]:
    """Each face as it is, aligned and masked."""

    def arrays(row: int) -> tuple[np.ndarray, np.ndarray]:
        return faces.shapes[row], faces.textures[row]

    return [
        Stimulus(
            f"portrait/{face.id}",
            {"recipe": "portrait", "face": face.id, "person": face.person},
            partial(arrays, row),
            partial(masked, faces.portraits[row], faces.shapes[row], faces.template),
        )
        for row, face in enumerate(faces.faces)
    ]


def completed(faces: FaceSet, completion: Completion) -> list[Stimulus]:
    """Each face as each method and control completes it.

    They are cut out along the face's outline: a real neck, ears and hair round a predicted jaw would give it away.
    """
    assembler, split, template = Assembler(faces, completion), completion.split, faces.template
    targets = [faces.faces[row] for row in split.rows]

    def draw(index: int, method: str) -> np.ndarray:
        shape, texture = assembler.face(index, method)
        return masked(template.draw(shape, texture), shape, template, "outline")

    return [
        Stimulus(
            f"{split.name}/{method}/{face.id}",
            {"recipe": "completion", "face": face.id, "person": face.person, "split": split.name, "method": method}
            | ({"donor": targets[weights[index].argmax()].id} if method == "other" else {}),
            partial(assembler.face, index, method),
            partial(draw, index, method),
        )
        for method, weights in completion.weights.items()
        for index, face in enumerate(targets)
    ]


def average(faces: FaceSet) -> np.ndarray:
    """The targets' mean texture on their mean shape."""
    template = faces.template
    return masked(template.draw(template.shape, faces.textures[faces.targets].mean(axis=0)), template.shape, template)
