"""The four ways in which Hancock et al. (section 2) turn a face into a short vector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mien_io import MienError, did_you_mean

from .components import fit_gram, gram
from .settings import CODINGS, Components


@dataclass(frozen=True)
class FaceSpace:
    """Faces in three views: the `full` picture, the `shape-free` picture and the `shape`. Each has a row a face."""

    ids: Sequence[str]
    targets: np.ndarray  # the rows that a coding is fitted on, unless it is given others
    views: Mapping[str, np.ndarray]

    @property
    def codings(self) -> list[str]:
        """Those that these faces allow: heads without colour have no shape-free view."""
        return [coding for coding in CODINGS if Components().counts(coding).keys() <= self.views.keys()]

    @cached_property
    def _products(self) -> dict[str, np.ndarray]:
        return {name: gram(view) for name, view in self.views.items()}

    def code(self, coding: str, components: Components, training: np.ndarray | None = None) -> pd.DataFrame:
        """Every face's component values under a coding that is fitted on the `training` rows."""
        if coding not in self.codings:
            raise MienError(f"These faces have no coding {coding!r}. {did_you_mean(coding, self.codings)}")
        scores = _scores(self._products, coding, components, self.targets if training is None else training)
        return pd.DataFrame(np.column_stack(list(scores.values())), index=list(self.ids), columns=list(scores))

    def project(self, views: Mapping[str, np.ndarray], coding: str, components: Components) -> np.ndarray:
        """The component values of faces from outside the set, given the views that the coding uses."""
        products = {
            name: np.vstack([self._products[name], gram(self.views[name], others=view)]) for name, view in views.items()
        }
        return np.column_stack(list(_scores(products, coding, components, self.targets).values()))[len(self.ids) :]


def _scores(
    products: Mapping[str, np.ndarray], coding: str, components: Components, training: np.ndarray
) -> dict[str, np.ndarray]:
    counts = components.counts(coding)
    columns: dict[str, np.ndarray] = {}
    for view, count in counts.items():
        dropped = set(components.drop_shape if view == "shape" else ())
        fit = fit_gram(products[view], training, count + len(dropped))
        kept = [index for index in range(len(fit.variances)) if index + 1 not in dropped][:count]
        if not kept:
            raise MienError(f"The {coding} coding has no {view} component: the faces do not vary, or all are dropped.")
        # Grey levels and pixel positions have no common unit, so a coding that joins them gives each the same variance.
        scale = fit.variances[kept].sum() ** -0.5 if len(counts) > 1 else 1
        columns |= {f"{view} {index + 1}": fit.scores[:, index] * scale for index in kept}
    return columns
