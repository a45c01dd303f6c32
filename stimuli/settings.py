"""The [stimuli.NAME] tables of study.toml: a recipe, whose faces it uses, and how its pictures are finished."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, PlainValidator, field_serializer, field_validator, model_validator

from facemodel.face import MOST_FACES
from facemodel.settings import Mask
from mien_io import Settings
from mien_io.vocabulary import PORTRAIT, Name, Selection, WrittenPath

Vary = Literal["both", "shape", "texture"]
Part = Literal["shape", "texture"]
VARIED = get_args(Vary)
CUT = 0.4  # eye distances below the eyes: half way down the nose
MOST_LEVELS = 101
SMALLEST_CROP = 8  # pixels


def _free(name: str) -> str:
    if re.fullmatch(rf"{PORTRAIT}|sheets|con|prn|aux|nul|com\d|lpt\d", name):
        raise ValueError(f"A set's name is its folder's, and mien or Windows has taken {name!r}. Choose another.")
    return name


def _distinct(numbers: list[Any]) -> list[Any]:
    if len({f"{number + 0:g}" for number in numbers}) < len(numbers):
        raise ValueError("Give each only once.")
    return numbers


def _target(value: Any) -> Any:
    if value == "match" or (type(value) in (int, float) and 0 < value < 255):
        return value
    raise ValueError(f'Must be "match", for the mean of the set, or grey levels between 0 and 255, not {value!r}.')


def _colour(value: Any) -> Any:
    channels = value if isinstance(value, list) and len(value) == 3 else [value]
    if all(type(channel) is int and 0 <= channel <= 255 for channel in channels):
        return value
    raise ValueError(f"Must be a grey from 0 to 255, or three such numbers for red, green and blue, not {value!r}.")


SetName = Annotated[Name, AfterValidator(_free)]
Some = Field(min_length=1, max_length=MOST_LEVELS)
Levels = Annotated[list[Annotated[float, Field(ge=-10, le=10)]], Some, AfterValidator(_distinct)]
Counts = Annotated[list[Annotated[int, Field(ge=0, le=MOST_FACES)]], Some, AfterValidator(_distinct)]
Target = Annotated[Any, PlainValidator(_target)]


class Finish(Settings):
    """The finishing steps, in the order in which they are taken. Any recipe may have them."""

    grey: bool = False
    band: float | None = Field(None, ge=0.5)  # cycles per face width
    horizontal: bool = False
    crop: list[int] | None = Field(None, min_length=4, max_length=4)
    mask: Mask | None = None  # without it, that of [pictures]
    luminance: Target = None
    contrast: Target = None
    upside_down: bool = False
    background: Annotated[Any, PlainValidator(_colour)] = None

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.horizontal and not self.band:
            raise ValueError("horizontal says how band filters. Give band too, in cycles per face width.")
        if self.crop and min(self.crop[2] - self.crop[0], self.crop[3] - self.crop[1]) < SMALLEST_CROP:
            raise ValueError(f"crop is [left, top, right, bottom], and must leave {SMALLEST_CROP} pixels each way.")
        return self


class OfFaces(Finish):
    faces: Selection = "all"


class Plain(OfFaces):
    recipe: Literal["original", "mirrored", "inverted", "negative", "thatcherised"]


class Separated(OfFaces):
    recipe: Literal["shape-free", "shape-only"]
    norm: Selection = "all"


class Caricature(OfFaces):
    recipe: Literal["caricature"]
    levels: Levels = Field([0.5, 1.0, 1.5])
    norm: Selection = "all"
    vary: Vary = "both"


class AntiFace(OfFaces):
    recipe: Literal["anti-face"]
    levels: Levels = Field([1.0])
    norm: Selection = "all"
    vary: Vary = "both"


class Transform(OfFaces):
    recipe: Literal["transform"]
    attribute: str  # a column of faces.csv, or else a rated measure
    towards: str | None = None  # one value of a column that holds categories
    levels: Levels = Field([-1.0, 0.0, 1.0])
    vary: Vary = "both"
    # Of a rated measure:
    study: WrittenPath | None = Field(None, min_length=1)  # the folder of the study that has the ratings
    hold: list[str] | None = None  # columns of that study's faces.csv; without it, its baseline
    simulated: bool | None = None  # use its simulated participants' ratings
    allow_weak: bool | None = None  # show people the set although its direction does not predict held-out faces

    def uses_ratings(self, columns: Collection[str]) -> bool:
        """Whether the attribute is a rated measure, given the `columns` of faces.csv."""
        return bool(self.study or self.simulated or self.attribute.lower() not in columns)

    @field_serializer("study")
    def _without_the_path(self, study: str | None) -> str | None:
        """That study may be moved, and its path may name someone. So no record or export holds the path."""
        return study if study in (None, ".") else "../ratings"


class Symmetrical(OfFaces):
    recipe: Literal["symmetrical"]
    levels: Levels = Field([1.0])
    vary: Vary = "both"


class Reconstruction(OfFaces):
    recipe: Literal["reconstruction"]
    levels: Counts
    held_out: bool = False
    vary: Vary = "both"


class OfPairs(OfFaces):
    pairs: list[list[str]] | None = Field(None, min_length=1)  # without them, `faces` are paired off at random

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if self.pairs and self.faces != "all":
            raise ValueError("Give faces or pairs, not both.")
        if any(len(pair) != 2 for pair in self.pairs or []):
            raise ValueError('Each of the pairs is two ids, as in [["001", "002"]].')
        return self


class Morph(OfPairs):
    recipe: Literal["morph"]
    levels: Levels = Field([0.0, 0.25, 0.5, 0.75, 1.0])
    vary: Vary = "both"


class Composite(OfPairs):
    recipe: Literal["composite"]
    levels: Levels = Field([0.0, 0.5])  # the lower half's offset, in face widths
    mask: Mask | None = "outline"  # two people's hair would not meet
    cut: float = Field(CUT, ge=0.1, le=1)
    gap: int = Field(0, ge=0, le=20)  # pixels
    join: Literal["average", "top"] = "average"  # the face whose outline and tone the halves are fitted to
    quartets: int | None = Field(None, ge=1, le=1000)  # of faces, whose two tops are each joined to both bottoms

    @model_validator(mode="after")
    def _pairs_or_quartets(self) -> Self:
        if self.pairs and self.quartets:
            raise ValueError("Give pairs or quartets, not both.")
        return self

    @field_validator("levels")
    @classmethod
    def _near(cls, offsets: list[float]) -> list[float]:
        if max(map(abs, offsets)) > 1:
            raise ValueError("An offset is in face widths, from -1 to 1.")
        return offsets


class Average(Finish):
    recipe: Literal["average"]
    groups: dict[Name, Selection] = Field({"all": "all"}, min_length=1)


class Component(Finish):
    recipe: Literal["component"]
    of: Part = "shape"
    components: Counts = Field([1, 2, 3])
    levels: Levels = Field([-2.0, 0.0, 2.0])


class Random(Finish):
    recipe: Literal["random"]
    count: int = Field(ge=1, le=MOST_FACES)
    first: int = Field(1, ge=1, le=10**6)  # the same number is the same face in every set
    components: int | None = Field(None, ge=1)
    levels: Levels = Field([1.0])


class Files(Settings):
    """A folder's pictures as they are."""

    recipe: Literal["files"]
    folder: WrittenPath = Field(min_length=1)
    table: WrittenPath | None = None  # with a row for each picture: its file, perhaps its person, and any attributes
    person: Literal["file", "folder", "prefix"] = "file"  # whose a picture is, where the table does not say
    height: int | None = Field(None, ge=SMALLEST_CROP, le=4096)  # without it, each keeps its own pixels
    grey: bool = False
    upside_down: bool = False


Recipe = Annotated[
    Plain
    | Separated
    | Caricature
    | AntiFace
    | Transform
    | Symmetrical
    | Reconstruction
    | Morph
    | Composite
    | Average
    | Component
    | Random,
    Field(discriminator="recipe"),
]
AnySet = Annotated[Recipe | Files, Field(discriminator="recipe")]
