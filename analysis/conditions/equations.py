"""Henderson's mixed-model equations, solved without ever forming their whole matrix.

The coefficients of one grouping, such as participants, make a block-diagonal corner of that matrix, since each trial
belongs to one participant. They are eliminated block by block, which leaves a small dense system for the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve


@dataclass(frozen=True)
class Design:
    """A sparse design matrix. Each trial's first `width` entries are in one of the `blocks`, which come first."""

    places: np.ndarray  # (trials, entries): the coefficient that each entry multiplies
    values: np.ndarray  # (trials, entries)
    blocks: int
    width: int
    size: int  # the number of coefficients

    @cached_property
    def matrix(self) -> sparse.csr_array:
        starts = np.arange(0, self.places.size + 1, self.places.shape[1])
        return sparse.csr_array((self.values.ravel(), self.places.ravel(), starts), (len(self.places), self.size))


@dataclass(frozen=True)
class Inverse:
    """The inverse of M'WM + diag(precisions), for a design M and the trials' weights W."""

    design: Design
    of_blocks: np.ndarray  # (blocks, width, width): the inverse of each block alone
    regression: np.ndarray  # (blocks * width, rest): of the other columns on the blocks' columns
    of_rest: np.ndarray  # (rest, rest): the inverse of the Schur complement

    @classmethod
    def of(cls, design: Design, weights: np.ndarray, precisions: np.ndarray) -> "Inverse":
        split, width = design.blocks * design.width, design.width
        blocks, others = _products(design.places, design.values, weights, split, width, design.size)
        of_blocks = np.linalg.inv(
            blocks.reshape(-1, width, width) + precisions[:split].reshape(-1, width, 1) * np.eye(width)
        )
        regression = (of_blocks @ others[:split].reshape(design.blocks, width, -1)).reshape(split, -1)
        schur = others[split:] + np.diag(precisions[split:]) - others[:split].T @ regression
        return cls(design, of_blocks, regression, cho_solve(cho_factor(schur, check_finite=False), np.eye(len(schur))))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """The inverse times (coefficients,) or (coefficients, any number)."""
        first, second = np.split(vectors, [len(self.regression)])
        rest = self.of_rest @ (second - self.regression.T @ first)
        alone = (self.of_blocks @ first.reshape(*self.of_blocks.shape[:2], -1)).reshape(first.shape)
        return np.concatenate([alone - self.regression @ rest, rest])

    def holding(self, count: int) -> "Inverse":
        """The inverse if the last `count` coefficients were known."""
        last = self.of_rest[:, -count:]
        return Inverse(
            self.design, self.of_blocks, self.regression, self.of_rest - last @ np.linalg.solve(last[-count:], last.T)
        )

    def diagonal(self) -> np.ndarray:
        return np.concatenate([np.einsum("bii->bi", self._entries[0]).ravel(), np.diag(self.of_rest)])

    def leverages(self) -> np.ndarray:
        """For each trial's row m of the design, m' times the inverse times m."""
        blocks, others = self._entries
        return _quadratic_forms(self.design.places, self.design.values, blocks.reshape(-1, self.design.width), others)

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The inverse's diagonal blocks, and its columns for the rest."""
        cross, shape = -self.regression @ self.of_rest, (self.design.blocks, self.design.width, -1)
        blocks = self.of_blocks - cross.reshape(shape) @ self.regression.reshape(shape).transpose(0, 2, 1)
        return blocks, np.vstack([cross, self.of_rest])


@numba.njit(cache=True, nogil=True)
def _products(
    places: np.ndarray, values: np.ndarray, weights: np.ndarray, split: int, width: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """M'WM as its diagonal blocks, one above another, and its columns from `split` on."""
    blocks, others = np.zeros((split, width)), np.zeros((size, size - split))
    for trial in range(len(places)):
        for one in range(places.shape[1]):
            row, weighted = places[trial, one], weights[trial] * values[trial, one]
            for other in range(width if one < width else 0):
                blocks[row, other] += weighted * values[trial, other]
            for other in range(width, places.shape[1]):
                others[row, places[trial, other] - split] += weighted * values[trial, other]
    return blocks, others


@numba.njit(cache=True, nogil=True)
def _quadratic_forms(places: np.ndarray, values: np.ndarray, blocks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """m'Cm for each row m of the design, where C is laid out as `_products` gives it."""
    (split, width), forms = blocks.shape, np.zeros(len(places))
    for trial in range(len(places)):
        for one in range(places.shape[1]):
            row, total = places[trial, one], 0.0
            for other in range(width, places.shape[1]):
                total += others[row, places[trial, other] - split] * values[trial, other]
            if one < width:
                total *= 2
                for other in range(width):
                    total += blocks[row, other] * values[trial, other]
            forms[trial] += values[trial, one] * total
    return forms
