"""The faces that study.toml names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import facemodel
from mien_io import MienError, did_you_mean, digest_file

from . import london
from .folder import Folder

NAMED = ("london",)


def list_faces(study: Folder) -> list[facemodel.Face]:
    """Which faces there are. No picture is opened."""
    settings, table = study.settings.faces, study.root / "faces.csv"
    folder = facemodel.public.london() if settings.source == "london" else study.root / settings.source
    probes = london.probe_files(table) if settings.source == "london" else []
    everyone = facemodel.list_faces(folder, table if table.exists() else None, settings.exclude, probes)
    known = {path.stem.casefold() for path in folder.rglob("*")} if settings.exclude else set()
    known |= {face.casefold() for face in study.manifest.faces} if known and study.has_stimuli else set()
    listed = table.read_text(encoding="utf-8", errors="replace").casefold() if known and table.exists() else ""
    for name in settings.exclude:
        if name.casefold() not in known and f"{name.casefold()}." not in listed:
            raise MienError(f"{study.file}: faces.exclude: no face has the id {name!r}. {did_you_mean(name, known)}")
    return everyone


def read_faces(study: Folder, faces: Sequence[facemodel.Face]) -> "facemodel.FaceSet":
    return facemodel.read_photographs(faces, study.settings.pictures, study.settings.faces.scheme)


def identification_faces(study: Folder, faces: "facemodel.FaceSet") -> "facemodel.FaceSet":
    """The faces as identification compares them: a probe and its target have points that were placed the same way."""
    return london.placed_alike(faces) if study.settings.faces.source == "london" else faces


def describe(faces: Sequence[facemodel.Face]) -> dict[str, dict[str, Any]]:
    """The faces as the manifest records them."""
    return {
        face.id: {"person": face.person, "role": face.role, "attributes": dict(face.attributes)}
        | {"sha256": [_digest(path) for path in face.files]}
        for face in faces
    }


def shown_faces(study: Folder) -> tuple[list[facemodel.Face], list[str]]:
    """The faces that the stimuli were made from, less the excluded; and those whose landmarks have changed since."""
    study.require_current_stimuli()
    faces = [face for face in list_faces(study) if face.id in study.manifest.faces]
    now, moved = describe(faces), []
    for face, then in study.manifest.faces.items():
        if face in study.catalog.excluded:
            continue
        if face not in now or now[face]["sha256"][:1] != then["sha256"][:1]:
            raise MienError(
                f"{study.settings.faces.source}: face {face} is missing, or is not the one that the stimuli were made "
                f'from. Restore it, or add "{face}" to faces.exclude. If nobody has seen them, run mien stimuli again.'
            )
        if now[face]["sha256"] != then["sha256"]:
            moved.append(face)
    return faces, moved


def credit(study: Folder) -> str | None:
    return facemodel.public.CREDITS.get(study.settings.faces.source)


def _digest(path: Path) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        raise MienError(f"{path}: cannot be read ({error.strerror}).") from None
