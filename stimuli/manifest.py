"""The record of a set of stimuli: what each picture is, and what it was made from.

mien reads manifest.json. manifest.csv lists the same pictures for people and their spreadsheets, which may change an
id such as 007 on saving.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mien_io import MienError, digest, digest_file, read_text, replace_file, write_table

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    id: str
    file: str
    sha256: str
    width: int
    height: int
    about: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]  # those that the pictures depend on
    faces: dict[str, dict[str, Any]]  # by id: person, role, attributes and the SHA-256 of each of its files
    versions: dict[str, str]
    stimuli: list[Entry]
    left_out: list[str]  # the faces that were already excluded

    @property
    def sha256(self) -> str:
        """Changes when any picture does."""
        return digest({entry.id: entry.sha256 for entry in self.stimuli})

    def damaged(self, folder: Path) -> list[Entry]:
        """The stimuli whose files are missing or changed."""
        return [
            entry
            for entry in self.stimuli
            if not (folder / entry.file).is_file() or digest_file(folder / entry.file) != entry.sha256
        ]


def write_manifest(manifest: Manifest, folder: Path) -> None:
    record = {"format": FORMAT, **asdict(manifest)}
    replace_file(folder / "manifest.json", json.dumps(record, indent=1, ensure_ascii=False).encode())
    rows = [{"stimulus": entry.id, **entry.about, **vars(entry)} for entry in manifest.stimuli]
    about = dict.fromkeys(key for entry in manifest.stimuli for key in entry.about)
    write_table(folder / "manifest.csv", ["stimulus", *about, "file", "width", "height", "sha256"], rows)


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    if not path.exists():
        raise MienError(f"{path}: missing. Make the stimuli first, with mien stimuli.")
    try:
        record = json.loads(read_text(path))
        if record.pop("format") != FORMAT:
            raise MienError(f"{path}: written by a newer mien. Upgrade this one.")
        manifest = Manifest(**record | {"stimuli": [Entry(**entry) for entry in record["stimuli"]]})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MienError(f"{path}: damaged. Restore it from a copy of the study.") from None
    return manifest
