"""A study's face set and the models fitted to it, each made once and only if it is wanted."""

from collections.abc import Sequence
from functools import cached_property

import facemodel
import stimuli
from mien_io import MienError, stream

from . import sources
from .folder import Folder

FEWEST_TO_COMPLETE = 12


class Model:
    def __init__(self, study: Folder, listed: Sequence[facemodel.Face]) -> None:
        self._study, self._listed, self._settings = study, listed, study.settings

    @cached_property
    def faces(self) -> "facemodel.FaceSet":
        return sources.read_faces(self._study, self._listed)

    @cached_property
    def space(self) -> "facemodel.FaceSpace":
        return stimuli.face_space(self.faces)

    @cached_property
    def completions(self) -> "list[facemodel.Completion]":
        """One for each split, or none for a set that is too small."""
        settings, people = self._settings.completion, len(self.faces.targets)
        if people < FEWEST_TO_COMPLETE:
            return []
        if settings.components and settings.components > (most := (people - 2) // 2):
            raise MienError(
                f"{self._study.file}: completion.components: with {people} people, more than {most} give "
                "correlations of 1 from noise alone. Lower it, or leave it out."
            )
        return [
            facemodel.complete(
                facemodel.cut(self.faces, split, settings.texture),
                settings.methods,
                stream(self._settings.seed, "donors", split),
                settings.components,
            )
            for split in settings.splits
        ]

    def completed(self) -> "list[stimuli.Stimulus]":
        """The completed faces, if any task shows them."""
        if not any(task.type == "choice" for task in self._settings.used_tasks.values()):
            return []
        if not self.completions and self._settings.completion.splits:
            raise MienError(
                f"{self._study.file}: the choice tasks need completed faces, and those need {FEWEST_TO_COMPLETE} "
                f"people (the set has {len(self.faces.targets)}). Add faces, or take those tasks out of [groups]."
            )
        return [stimulus for completion in self.completions for stimulus in stimuli.completed(self.faces, completion)]
