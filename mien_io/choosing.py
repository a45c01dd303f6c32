"""Kinds of setting that tasks and stimuli share: a name, and a selection of faces."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator

BETWEEN_IDS = " | "  # where one cell lists several faces
PORTRAIT = "portrait"  # the set of pictures that every study has


def _name(name: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9]{0,39}", name):
        raise ValueError(f"{name!r} becomes part of file names, so use lower-case letters and digits, a letter first.")
    return name


def _selection(value: Any) -> Any:
    count = type(value) is int and value >= 2
    ids = isinstance(value, list) and value and all(isinstance(face, str) for face in value)
    if value == "all" or count or ids or (isinstance(value, dict) and value):
        return value
    raise ValueError(
        f'Must be "all", a count of 2 or more, a list of ids in quotes, or a filter such as {{ gender = "female" }}, '
        f"not {value!r}."
    )


Name = Annotated[str, AfterValidator(_name)]
Selection = Annotated[Any, PlainValidator(_selection)]
