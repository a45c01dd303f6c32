"""Placing WebMorph's 189 points on photographs that have none."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien_io import MienError, Transaction, in_parallel

from ..photographs.images import read_image
from ..photographs.schemes import SCHEMES
from .cache import london_cascade, london_examples, networks_folder
from .files import DETECTED_COUNTS, webmorph_tem
from .mapping import fit_map
from .networks import Networks
from .refining import refine
from .survey import Survey


class Detector:
    """Two networks find the face, a map turns their mesh into 189 points, and a cascade places each feature again.

    The first use downloads the networks and the London set, from which the map and the cascade are fitted.
    """

    def __init__(self) -> None:
        self._networks, self._map = Networks(networks_folder()), fit_map(*london_examples())
        self._cascade = london_cascade()

    def __call__(self, photograph: str | Path) -> np.ndarray:
        """The points of the one face in an image file, (189, 2)."""
        image = read_image(Path(photograph))
        return refine(self._cascade, image, self._map.place(self._networks.only_mesh(Path(photograph), image)))


@dataclass(frozen=True)
class Detected:
    written: list[Path]
    kept: int  # photographs that had points already
    problems: list[str]


def detect_landmarks(survey: Survey) -> Detected:
    """Write a .tem file beside each photograph that has no points. One that fails does not stop the rest."""
    if survey.unread:  # it may hold points for the photographs that seem to have none
        raise MienError("\n".join([*survey.unread, "No points were placed. Mend that file, or move it away."]))
    bare, count = survey.bare, survey.count() or 189
    if bare and count not in DETECTED_COUNTS:
        raise MienError(
            f"{survey.folder}: its other faces have {count} points, and detection places 189. Place the missing ones "
            "with mien landmarks edit, or move the landmark files away to detect them all."
        )
    detector = Detector() if bare else None

    def place(photograph: Path) -> np.ndarray | str:
        assert detector
        try:
            return detector(photograph)[:count]
        except MienError as error:
            return str(error)

    outcomes, written, failures = list(in_parallel(place, bare, "Placing points")), [], []
    with Transaction() as transaction:
        for folder in {photograph.parent for photograph in bare}:
            transaction.clear_leftovers(folder)
        for photograph, outcome in zip(bare, outcomes, strict=True):
            if isinstance(outcome, str):
                failures.append(outcome)
            elif (path := photograph.with_suffix(".tem")).exists():
                failures.append(f"{path}: appeared while the points were being placed, and was left as it is.")
            else:
                transaction.write(path, webmorph_tem(path, outcome, SCHEMES[count].lines, placed_by="mien"))
                written.append(path)
    return Detected(written, len(survey.faces), [*survey.mismatched, *failures])
