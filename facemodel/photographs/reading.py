"""From photographs and their landmarks to a face set."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from mien_io import MienError, in_parallel, raise_all

from ..alignment import transform
from ..faceset import FaceSet
from ..roster import Face
from ..settings import Frame
from .fit import framing_problem, resemblance_problems, shape_problem
from .images import read_image
from .landmarks import read_landmarks
from .schemes import SCHEMES, Scheme
from .template import PhotographTemplate, onto_frame


def read_photographs(faces: Sequence[Face], frame: Frame) -> FaceSet:
    """Align each photograph by its eyes, and warp it to the targets' mean shape. One error lists every bad file."""
    scheme, landmarks, problems = _read_all_landmarks(faces)
    shapes = {name: transform(points, onto_frame(points, scheme, frame)) for name, points in landmarks.items()}
    targets = [shapes[face.id] for face in faces if face.role == "target" and face.id in shapes]
    if not targets:
        raise_all(problems)
    template = PhotographTemplate(frame, scheme, np.mean(targets, axis=0))
    portraits = np.empty((len(faces), frame.height, frame.width, frame.channels), np.uint8)
    textures = np.empty((len(faces), frame.height * frame.width, frame.channels), np.uint8)

    def read(row: int) -> str | None:
        face = faces[row]
        try:
            image = read_image(face.files[0], frame.grey, frame.background)
        except MienError as error:
            return str(error)
        if face.id not in landmarks:
            return None
        if problem := framing_problem(face, landmarks[face.id], scheme, image):
            return problem
        image, points = _at_frame_scale(image, landmarks[face.id], template)
        portraits[row], textures[row] = _portrait(image, points, template), template.sample(image, points)
        return None

    raise_all([*problems, *filter(None, in_parallel(read, range(len(faces)), "Reading photographs"))])
    face_set = FaceSet(faces, np.array(list(shapes.values())), textures, portraits, scheme.regions, template)
    raise_all(resemblance_problems(face_set))
    return face_set


def _read_all_landmarks(faces: Sequence[Face]) -> tuple[Scheme, dict[str, np.ndarray], list[str]]:
    read, problems = {}, []
    for face in faces:
        try:
            read[face.id] = read_landmarks(face.files[1])
        except MienError as error:
            problems.append(str(error))
    counts = Counter(len(points) for points in read.values() if len(points) in SCHEMES)
    scheme = SCHEMES[max(SCHEMES, key=lambda count: counts[count])]
    expected = f"the rest have {scheme.count}" if counts else f"mien knows {' and '.join(map(str, SCHEMES))}"
    for face in (face for face in faces if face.id in read):
        points = read[face.id]
        wrong_count = f"{face.files[1]}: has {len(points)} points, and {expected}."
        if problem := shape_problem(face, points, scheme) if len(points) == scheme.count else wrong_count:
            problems.append(problem)
            del read[face.id]
    return scheme, read, problems


def _at_frame_scale(
    image: np.ndarray, points: np.ndarray, template: PhotographTemplate
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink by averaging first: a warp that also shrank would alias. A border of background stops edge streaks."""
    scale = float(np.hypot(*onto_frame(points, template.scheme, template.frame)[:, 0]))
    if scale < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        points = (points + 0.5) * scale - 0.5
    bordered = np.pad(np.atleast_3d(image), ((1, 1), (1, 1), (0, 0)), constant_values=template.frame.background)
    return bordered, points + 1


def _portrait(image: np.ndarray, points: np.ndarray, template: PhotographTemplate) -> np.ndarray:
    frame = template.frame
    matrix, size = onto_frame(points, template.scheme, frame), (frame.width, frame.height)
    return np.atleast_3d(cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
