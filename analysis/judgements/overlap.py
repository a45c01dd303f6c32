"""The mean of trials that each show several faces, when participants and faces are both samples."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from ..inference import FEWEST_PARTICIPANTS, require
from ..shares import Estimate, participant_weights

FEWEST_FACES = 12
FEWEST_TRIALS = 30


@dataclass(frozen=True)
class Overlap:
    """Which trials are not independent, because they share their participant or any of their faces.

    Each set of samples (a participant, a face, two faces, a participant with a face, and so on) makes a cluster of the
    trials that have them all. Adding the clusters of odd sets and subtracting those of even sets counts every two
    trials that share anything exactly once. This is the variance of Cameron, Gelbach & Miller (2011), extended to faces
    that can come in any place as Aronow, Samii & Assenova (2015) do for pairs.
    """

    weights: np.ndarray  # (trials,), with a sum of 1
    clusters: sparse.csr_array  # (clusters, trials): the weight of each trial in it
    signs: np.ndarray  # (clusters,)
    of_participants: np.ndarray  # (clusters,): marks those that are one participant's trials
    of_faces: np.ndarray  # (clusters,): marks those that are made by faces alone
    participants: int
    faces: int
    freedom: float

    @classmethod
    def of(cls, participants: np.ndarray, faces: np.ndarray) -> "Overlap":
        """From each trial's participant, (trials,), and the faces that it showed, (trials, pictures)."""
        people, shown = pd.factorize(participants)[0], pd.factorize(faces.ravel())[0].reshape(faces.shape)
        counts = len(np.unique(people)), len(np.unique(shown))
        require(counts[0], FEWEST_PARTICIPANTS, "participants")
        require(counts[1], FEWEST_FACES, "faces")
        require(len(people), FEWEST_TRIALS, "trials")
        weights = participant_weights(people)
        weights /= weights.sum()
        samples = np.sort(np.column_stack([people, counts[0] + shown]), axis=1)
        samples[:, 1:][samples[:, 1:] == samples[:, :-1]] = -1  # two pictures of one face are one sample
        blocks, signs, firsts, sizes = [], [], [], []
        for size in range(1, samples.shape[1] + 1):
            sets = np.vstack([samples[:, places] for places in combinations(range(samples.shape[1]), size)])
            whole = np.flatnonzero(sets.min(axis=1) >= 0)
            trials, labels = whole % len(people), row_labels(sets[whole])
            first = sets[whole[np.unique(labels, return_index=True)[1]], 0]
            blocks.append(sparse.csr_array((weights[trials], (labels, trials)), (len(first), len(people))))
            signs.append(np.full(len(first), 1 if size % 2 else -1))
            firsts.append(first)
            sizes.append(np.full(len(first), size))
        clusters, sign = sparse.vstack(blocks, format="csr"), np.concatenate(signs)
        of_faces = np.concatenate(firsts) >= counts[0]
        of_participants = ~of_faces & (np.concatenate(sizes) == 1)
        shares = clusters.sum(axis=1) ** 2
        # One over the chance that two trials overlap is the number of independent sets of trials that they are worth.
        independent = 1 / max(shares[of_participants].sum(), shares[of_faces] @ sign[of_faces] / faces.shape[1])
        found = cls(weights, clusters, sign, of_participants, of_faces, *counts, max(independent - 1, 1))
        require(int(shares @ sign < 0.95), 1, "set of trials that shares no face and no participant with the others")
        return found

    def mean(self, values: np.ndarray) -> Estimate:
        """Estimate the mean of each column of `values`, which is (trials, columns)."""
        mean = self.weights @ values
        squares, shares = (self.clusters @ (values - mean)) ** 2, self.clusters.sum(axis=1) ** 2
        # The residuals lack the mean's own error. Dividing by the share of independent pairs of trials restores it.
        # The estimate for both samples is noisy, and is not allowed to fall below that for either.
        variances = [
            signs @ squares / (1 - signs @ shares)
            for signs in (self.signs, self.signs * self.of_participants, self.signs * self.of_faces)
        ]
        error = np.sqrt(np.max(variances, axis=0))
        counts = (np.full(len(mean), one) for one in (self.freedom, len(values), self.participants, self.faces))
        return Estimate(mean, np.where(error > 1e-9, error, np.nan), *counts)


def row_labels(rows: np.ndarray) -> np.ndarray:
    """A number from 0 for each distinct row of whole numbers. It is several times as fast as `np.unique`."""
    labels = np.zeros(len(rows), np.int64)
    for column in rows.T:
        labels = pd.factorize(labels * (column.max(initial=0) + 1) + column)[0]
    return labels
