"""A trial, and what a task is given to plan its trials from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mien_io import stream

from .catalog import Catalog
from .sets import by_face, require_memorable
from .settings import Design

Response = dict[str, Any]
DRAWING = "drawing/"  # starts the id of a practice picture, which shows nobody


@dataclass(frozen=True)
class Trial:
    task: str
    stimuli: list[str] = field(default_factory=list)
    condition: dict[str, Any] = field(default_factory=dict)

    @property
    def practice(self) -> bool:
        return bool(self.condition.get("practice"))


@dataclass(frozen=True)
class Deal:
    """One task for one participant."""

    design: Design
    catalog: Catalog
    task: str
    group: str
    turn: int  # the participant's place in the group. Consecutive turns balance one another.

    @property
    def faces(self) -> list[str]:
        """The targets that the task shows or, where it names sets of pictures, the faces of those."""
        return list(self.pictures(self.task))

    def pictures(self, task: str) -> dict[str, list[str]]:
        """A task's pictures, by face."""
        chosen = self.catalog.select(self.design.selection(task), self.design.seed)
        return by_face(self.catalog, self.design.sets(task), chosen)

    def rng(self) -> np.random.Generator:
        return stream(self.design.seed, self.group, self.task, self.turn)

    def half(self, rating: str) -> list[str]:
        """The faces that this participant studies in `rating`. Each two turns share out all the faces."""
        return self._order(rating)[self.turn % 2 :: 2]

    def one_each(self, task: str, rating: str) -> dict[str, str]:
        """One of a task's pictures for each face. A face's several pictures take turns within each half."""
        pictures = self.pictures(task)
        require_memorable(self.catalog, pictures, self.pictures(rating))
        places = {face: place // 2 + self.turn // 2 for place, face in enumerate(self._order(rating))}
        return {face: own[places[face] % len(own)] for face, own in pictures.items()}

    def _order(self, rating: str) -> list[str]:
        rng = stream(self.design.seed, self.group, rating, "halves", self.turn // 2)
        return shuffled(list(self.pictures(rating)), rng)


def shuffled(items: list[Any], rng: np.random.Generator) -> list[Any]:
    return [items[index] for index in rng.permutation(len(items))]


def rehearsal(trial: Trial, number: int, size: int | None = None) -> Trial:
    """A practice trial like `trial`, with drawings for its faces, so that practice can never make a face familiar."""
    size = size or len(trial.stimuli)
    drawings = [f"{DRAWING}{number * size + index}" for index in range(size)]
    return Trial(trial.task, drawings, trial.condition | {"practice": True})
