"""The pictures and points that codings are made from, with the very crop, mask and grey that participants see."""

from collections.abc import Sequence

import numpy as np

from facemodel import FaceSet, FaceSpace
from facemodel.faceset import Template
from facemodel.settings import Components
from mien_io import in_parallel

from .masks import masked
from .recipes import Stimulus, portraits

BATCH = 200


def face_space(faces: FaceSet) -> FaceSpace:
    """The set's faces, ready for any coding."""
    views = {"full": np.array([portrait.draw() for portrait in portraits(faces)])}
    for view in ("shape-free", "shape"):
        pairs = zip(faces.shapes, faces.textures, strict=True)
        views[view] = np.array([_view(view, shape, texture, faces.template) for shape, texture in pairs])
    return FaceSpace(faces.ids, faces.targets, views)


def stimulus_codes(
    faces: FaceSet, others: Sequence[Stimulus], coding: str, components: Components
) -> dict[str, np.ndarray]:
    """Where the portraits and some other stimuli lie in a coding, by stimulus id."""
    space, names = face_space(faces), list(components.counts(coding))

    def project(batch: Sequence[Stimulus]) -> np.ndarray:
        seen = [[_view(name, *arrays, faces.template) for name in names] for arrays in (s.arrays() for s in batch)]
        views = {name: np.array(view) for name, view in zip(names, zip(*seen, strict=True), strict=True)}
        return space.project(views, coding, components)

    own = space.code(coding, components).to_numpy()
    batches = [others[start : start + BATCH] for start in range(0, len(others), BATCH)]
    codes = np.vstack([own, *in_parallel(project, batches, "Coding stimuli")])
    return {stimulus.id: code for stimulus, code in zip([*portraits(faces), *others], codes, strict=True)}


def _view(view: str, shape: np.ndarray, texture: np.ndarray, template: Template) -> np.ndarray:
    shape = template.shape if view == "shape-free" else template.align(shape[None])[0]
    return shape if view == "shape" else masked(template.draw(shape, texture), shape, template)
