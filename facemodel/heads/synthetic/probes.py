"""Other pictures of a person: smiling, turned, and in other light."""

import numpy as np

from ..rendering import rotation
from .fields import ramp
from .mesh import Mesh
from .paint import SHADOW, smile_lines
from .sculpture import CENTRE, JAW
from .shaping import displacements
from .traits import SMILE

PROBES = ("smile", "turn", "light")
SMILE_STRENGTH = (0.7, 1.2)
TURN = (5, 10)  # degrees, to either side
SIDE_LIGHT = (0.15, 0.3)  # how much darker the side away from the lamp is


class Sitting:
    """Makes probes from a head whose first points are the mesh's, and the rest its hair."""

    def __init__(self, mesh: Mesh, hair_normals: np.ndarray) -> None:
        hair = (0, len(hair_normals))
        self._smile = np.pad(displacements(mesh, SMILE).sum(axis=0), (hair, (0, 0)))
        self._smile_shadow = np.pad(np.outer(0.16 * smile_lines(mesh.points), SHADOW), (hair, (0, 0)))
        _, y, z = mesh.points.T
        self._turning = np.pad(ramp(y - JAW(z), -60, -8), hair, constant_values=1)[:, None]
        self._facing = np.concatenate([mesh.normals[:, 0], hair_normals[:, 0]])[:, None]

    def probes(
        self, shape: np.ndarray, colours: np.ndarray, rng: np.random.Generator
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """The shape and colours of each of PROBES."""
        smile = rng.uniform(*SMILE_STRENGTH)
        yaw, light = rng.choice([-1, 1], 2) * (rng.uniform(*TURN), rng.uniform(*SIDE_LIGHT))
        turned = (shape - CENTRE) @ rotation(yaw, 0).T + CENTRE
        return [
            (shape + smile * self._smile, colours * (1 + smile * self._smile_shadow)),
            (shape + self._turning * (turned - shape), colours),
            (shape, colours * (1 + light * self._facing - abs(light) / 4)),
        ]
