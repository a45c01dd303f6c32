"""Which faces a set holds, whose they are and what is known of them: a folder's files joined with faces.csv."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mien_io import MienError, Spellings, did_you_mean, file_stem, raise_all, read_table, some
from mien_io import fold_name as _fold

MOST_FACES = 10_000
FEWEST_PERSONS = 3
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"}
LANDMARK_SUFFIXES = {".tem"}


@dataclass(frozen=True)
class Face:
    id: str
    files: tuple[Path, ...]  # the photograph, then its landmarks
    person: str
    role: str = "target"
    attributes: Mapping[str, str] = field(default_factory=dict)


def list_faces(folder: Path, table: Path | None = None, exclude: Collection[str] = ()) -> list[Face]:
    """The faces in a folder and its subfolders, in the order of their ids. No picture is opened.

    Without a table each face is another person. An excluded face's files need not exist, and its person's probes go
    with it.
    """
    excluded = {_fold(name) for name in exclude}
    files = _files_by_id(folder)
    if len(files) > MOST_FACES:
        raise MienError(f"{folder}: {len(files):,} faces, past the limit of {MOST_FACES:,} a set.")
    raise_all([problem for key, paths in files.items() if key not in excluded for problem in _pairing_problems(paths)])
    faces = {
        key: Face(name := _id(paths[0]), tuple(sorted(paths, key=_is_landmarks)), person=name)
        for key, paths in sorted(files.items())
    }
    listed = _joined(faces, table, excluded) if table else list(faces.values())
    gone = {face.person for face in listed if face.role == "target" and _fold(face.id) in excluded}
    kept = [face for face in listed if _fold(face.id) not in excluded and face.person not in gone]
    if (persons := len({face.person for face in kept})) < FEWEST_PERSONS:
        raise MienError(
            f"{folder}: holds {persons} people, and a face set needs {FEWEST_PERSONS} or more. "
            "Each is a JPEG, PNG, TIFF or BMP file with a .tem file of the same name."
        )
    return kept


def _files_by_id(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise MienError(f"{folder}: no such folder of faces.")
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in IMAGE_SUFFIXES | LANDMARK_SUFFIXES and not hidden:
            files[_fold(path.stem)].append(path)
    return files


def _pairing_problems(paths: list[Path]) -> list[str]:
    landmarks = [path for path in paths if _is_landmarks(path)]
    images = [path for path in paths if not _is_landmarks(path)]
    if len(images) > 1 or len(landmarks) > 1:
        return [f"{some(max(images, landmarks, key=len))}: these share one name, which is a face's id. Rename one."]
    if not images:
        return [f"{landmarks[0]}: its photograph is missing. Restore it, or list the face under faces.exclude."]
    if not landmarks:
        return [f"{images[0]}: its landmarks are missing. Put {images[0].stem}.tem beside it."]
    return []


def _joined(faces: Mapping[str, Face], table: Path, excluded: set[str]) -> list[Face]:
    known = {key: Face(key, (), key) for key in excluded} | dict(faces)
    names = Spellings((key, key) for key in known)
    spellings: dict[str, str] = {}
    joined: dict[str, Face] = {}
    problems = []
    for line, row in read_table(table, "file").items():
        written, person, role = row.pop("file"), row.pop("person", ""), row.pop("role", "").lower() or "target"
        stem = _fold(file_stem(written, IMAGE_SUFFIXES))
        matches = names.matches(stem)
        if len(matches) != 1:
            hint = f"It could be {some(matches)}." if matches else did_you_mean(stem, faces)
            problems.append(f"{table}, line {line}: no photograph is named {written!r}. {hint}")
        elif matches[0] in joined:
            problems.append(f"{table}, line {line}: {written!r} is listed twice.")
        elif role not in ("target", "probe"):
            problems.append(f"{table}, line {line}: the role must be target or probe, not {role!r}.")
        else:
            face = known[matches[0]]
            person = spellings.setdefault(_fold(person or face.id), person or face.id)
            joined[matches[0]] = Face(face.id, face.files, person, role, row)
    raise_all(problems)
    if unlisted := [face.files[0].name for key, face in faces.items() if key not in joined and key not in excluded]:
        raise MienError(f"{table}: has no row for {some(unlisted)}. Add one, or list the face under faces.exclude.")
    for person, keys in _grouped(joined, lambda key: joined[key].person).items():
        if (targets := sum(joined[key].role == "target" for key in keys)) != 1:
            problems.append(f"{table}: person {person!r} has {targets} targets. Make one a target and the rest probes.")
    raise_all(problems)
    return [joined[key] for key in sorted(joined)]


def _grouped(keys: Iterable[str], by: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key in keys:
        groups[by(key)].append(key)
    return groups


def _is_landmarks(path: Path) -> bool:
    return path.suffix.lower() in LANDMARK_SUFFIXES


def _id(path: Path) -> str:
    """macOS stores an accent apart from its letter, and other systems do not."""
    return unicodedata.normalize("NFC", path.stem)
