"""Rating studied and new faces for having been seen before (Hancock et al., section 4)."""

from typing import Any

import numpy as np

from mien_io import MienError, some

from ..catalog import Catalog
from ..journal import Session
from ..observer import Observer, distances
from ..settings import Recognition
from ..trials import Deal, Response, Trial
from . import rating
from .rating import ask as ask
from .rating import seconds as seconds


def plan(task: Recognition, deal: Deal) -> list[Trial]:
    catalog, old, faces = deal.catalog, set(deal.half(task.studied)), deal.faces
    if task.probes and (lacking := [face for face in faces if not catalog.probes(face)]):
        raise MienError(f"probes = true needs a probe of each person, and faces.csv has none for {some(lacking)}.")
    trials = [
        Trial(deal.task, [catalog.portrait(catalog.probes(face)[0] if task.probes else face)], {"old": face in old})
        for face in faces
    ]
    return rating.with_catches(task, trials, deal)


def observe(task: Recognition, trials: list[Trial], observer: Observer) -> list[Response]:
    """A face is familiar if it is near a studied face, and the more so if that one is far from the average."""

    def familiarity(seen: np.ndarray, shown: list[Trial]) -> np.ndarray:
        studied = seen[[trial.condition["old"] for trial in shown]]
        return np.max(np.linalg.norm(studied, axis=1) / 2 - distances(seen, studied), axis=1)

    return rating.answers(task, trials, observer, familiarity)


def rows(trial: Trial, response: Response, session: Session, catalog: Catalog) -> list[dict[str, Any]]:
    return [row | {"old": trial.condition.get("old")} for row in rating.rows(trial, response, session, catalog)]
