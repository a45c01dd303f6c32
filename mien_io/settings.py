"""Strict settings: a wrong key or value is an error that names it."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from pydantic_core import ErrorDetails

from .errors import MienError, did_you_mean, raise_all
from .tables import read_text


class Settings(pydantic.BaseModel):
    """One table of a settings file."""

    model_config = pydantic.ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        unknown = [key for key in table if key not in cls.model_fields] if isinstance(table, dict) else []
        if unknown:
            raise ValueError(" ".join(f"Unknown key {key!r}. {did_you_mean(key, cls.model_fields)}" for key in unknown))
        return table


Model = TypeVar("Model", bound=Settings)


def read_settings(path: Path, model: type[Model]) -> Model:
    """A TOML file as `model`, or one error that lists all that is wrong with it."""
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise MienError(f"{path}: not valid TOML: {error}.") from None
    try:
        return model.model_validate(table)
    except pydantic.ValidationError as invalid:
        raise_all([f"{path}: {_explain(error, table)}" for error in invalid.errors()])
        raise


def _explain(error: ErrorDetails, table: Any) -> str:
    keys = []
    for part in error["loc"]:  # pydantic adds the names of union members, which are not in the user's file
        if isinstance(table, dict) and part in table:
            keys.append(str(part))
            table = table[part]
    if error["type"] == "missing":
        return f"{'.'.join([*keys, str(error['loc'][-1])])} is missing."
    where = ".".join(keys) + ": " if keys else ""
    if error["type"] == "value_error":
        return f"{where}{error['ctx']['error']}"
    found = "" if isinstance(error["input"], dict) else f", not {error['input']!r}"
    return f"{where}{error['msg'].replace('Input should', 'Must')}{found}."


def differences(before: Any, after: Any, key: str = "") -> list[str]:
    """Each setting that differs between two nested tables, in words."""
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        return [
            difference
            for name in {**before, **after}
            for difference in differences(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
        ]
    if before == after:
        return []
    if before is None or after is None:
        return [f"{key} was {'added' if before is None else 'removed'}"]
    return [f"{key} was {before!r} and is now {after!r}"]


def toml_value(value: Any) -> str:
    """A text, number, truth value or list of them, as TOML writes it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
