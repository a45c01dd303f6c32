"""The [analysis.network] table of study.toml."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mien_io import Settings
from mien_io.vocabulary import WrittenPath

NETWORK = "network"  # the name of its coding

ForEachChannel = Annotated[list[float], Field(min_length=3, max_length=3)]


class NetworkSettings(Settings):
    """A setting that is left out takes the model's own value, or else the usual one for its kind of model."""

    model: WrittenPath = Field("facebook/dinov2-small", min_length=1)  # a Hugging Face name, a folder or an .onnx file
    revision: str | None = Field(None, min_length=1)  # of a Hugging Face model: a commit, a tag or a branch
    layer: int | str | None = None  # a number, or in an ONNX file the name of a value; without it, the last
    crop: float | None = Field(None, ge=1, le=20)  # the width of what the network sees, in eye distances
    size: int | None = Field(None, ge=8, le=2048)  # the height of the network's input, in pixels
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | ForEachChannel | None = None  # the input is (value − mean) / std, for values from 0 to 255
    std: float | ForEachChannel | None = None
    unit_length: bool | None = None  # scale each code to length 1, so that distances follow the cosine

    @property
    def is_onnx(self) -> bool:
        return self.model.lower().endswith(".onnx")

    def is_on_the_hub(self, root: Path) -> bool:
        """Whether the model is named as on Hugging Face, and `root` has no file or folder of that name."""
        is_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self.model, re.ASCII)
        return bool(is_name) and not (self.is_onnx or (root / self.model).exists())

    @model_validator(mode="after")
    def _suit_the_model(self) -> Self:
        if self.layer is not None and isinstance(self.layer, str) != self.is_onnx:
            raise ValueError(
                "layer must be the name of a value in the ONNX file, in quotes."
                if self.is_onnx
                else "layer must be a number, such as 6. Only the layers of an ONNX file have names."
            )
        if self.std is not None and min(self.std if isinstance(self.std, list) else [self.std]) <= 0:
            raise ValueError("std must be greater than 0.")
        return self
