"""The pictures and points that codings are made from, with the very crop, mask and grey that participants see."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from facemodel import FaceSet, FaceSpace, estimate_pose
from facemodel.faceset import Template
from facemodel.settings import Components
from mien_io import in_parallel

from .masks import masked
from .recipes import Stimulus, portraits

BATCH = 100


def face_space(faces: FaceSet) -> FaceSpace:
    """The set's faces, ready for any coding."""
    views = {"full": np.array([portrait.draw() for portrait in portraits(faces)])}
    for name in ("shape-free", "shape") if faces.coloured else ("shape",):
        view = partial(_view, name, faces.template)
        views[name] = np.array(list(in_parallel(view, list(zip(faces.shapes, faces.textures, strict=True)), "Coding")))
    frontal = None if faces.are_heads else lambda shapes: estimate_pose(faces, shapes)[1]
    return FaceSpace(faces.ids, faces.targets, views, frontal=frontal)


def stimulus_codes(
    faces: FaceSet, space: FaceSpace, others: Sequence[Stimulus], coding: str, components: Components
) -> dict[str, np.ndarray]:
    """Where the portraits and some other stimuli lie in a coding's distances, by stimulus id.

    No coding sees depth, so a profile is placed by its landmarks' depths instead, scaled to the coding's spread.
    """
    fitted, template = space.fit_coordinates(coding, components), faces.template
    own, names = fitted.values, list(components.counts(coding))

    def project(batch: Sequence[Stimulus]) -> np.ndarray:
        seen = [[_view(name, template, arrays) for name in names] for arrays in (s.arrays() for s in batch if s.arrays)]
        views = {name: np.array(view) for name, view in zip(names, zip(*seen, strict=True), strict=True)}
        return fitted.transform(views)

    fronts = [stimulus for stimulus in others if stimulus.about.view != "profile"]
    batches = [fronts[start : start + BATCH] for start in range(0, len(fronts), BATCH)]
    placed = np.vstack([own, *in_parallel(project, batches, "Coding stimuli")])
    codes = {stimulus.id: code for stimulus, code in zip([*portraits(faces), *fronts], placed, strict=True)}
    if profiles := [stimulus for stimulus in others if stimulus.id not in codes]:
        depths = faces.shapes[faces.targets[:, None], template.landmarks, 2]
        scale = np.sqrt(own[faces.targets].var(axis=0).sum() / depths.var(axis=0).sum())
        codes |= {
            s.id: (s.arrays()[0][template.landmarks, 2] - depths.mean(axis=0)) * scale for s in profiles if s.arrays
        }
    return codes


def _view(name: str, template: Template, arrays: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    shape = template.shape if name == "shape-free" else template.align(arrays[0][None])[0]
    return (
        shape[template.landmarks, :2] if name == "shape" else masked(template.draw(shape, arrays[1]), shape, template)
    )
