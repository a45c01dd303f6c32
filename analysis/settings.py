"""The [analysis] and [exclusions] tables of study.toml. They may change at any time: no trial depends on them."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from facemodel.space.settings import NETWORK, NetworkSettings
from mien_io import Settings, harmless
from mien_io.vocabulary import WrittenPath

from .judgement_settings import StatedJudgement

BASELINE = "baseline"  # the name, among the codings, of the model that knows only sex, age and group


class AnalysisSettings(Settings):
    face_space: bool = True  # whether the report describes the face set, and relates responses to it
    shuffles: int = Field(1000, ge=100, le=100_000)
    halves: int = Field(100, ge=1, le=1000)
    regression_components: int = Field(20, ge=2, le=100)
    enter: float = Field(0.05, gt=0, lt=1)
    remove: float = Field(0.10, gt=0, le=1)
    models: list[Literal["ica", "gabor", "network"]] = Field(["ica", "gabor"])  # beside the paper's four codings
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    embeddings: dict[str, WrittenPath] = Field(default_factory=dict)  # a coding's name, and the path of its table
    baseline: list[str] | None = None  # columns of faces.csv that codings must add to; without it, sex, age and group
    d_prime_correction: Literal["log-linear", "extremes"] = "log-linear"  # of the rates that d′ is made from
    categories: list[str] | None = None  # columns of faces.csv; without it, any of CATEGORIES that it has
    judgements: dict[str, StatedJudgement] = Field(default_factory=dict)  # by task: what its answers mean
    scales: list[Annotated[float, Field(ge=1, le=256)]] = Field([2, 4, 8, 16, 32])  # cycles per face width

    @field_validator("embeddings")
    @classmethod
    def _legible(cls, files: dict[str, str]) -> dict[str, str]:
        for name in (name for name in files if not name.strip() or harmless(name) != name):
            raise ValueError(f"{name!r} names a coding in tables and plots, so make it one line of text.")
        if BASELINE in files:
            raise ValueError("baseline is the name of the model of sex, age and group. Rename the embedding.")
        return files

    @model_validator(mode="after")
    def _no_endless_steps(self) -> Self:
        if self.remove < self.enter:
            raise ValueError("remove must be at least enter, or a predictor would leave as soon as it came in.")
        return self

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if NETWORK in self.models and NETWORK in self.embeddings:
            raise ValueError("models and embeddings both have a coding named network. Rename the embedding.")
        return self


class Exclusions(Settings):
    """Who is left out of the analysis. Their responses stay in the study."""

    participants: list[str] = Field(default_factory=list)  # by their own id, or by a session's
    namesakes: list[str] = Field(default_factory=list)  # ids that were given to two different people
    same_wording: list[str] = Field(default_factory=list)  # the codes of rewordings that kept the meaning
    most_delay_minutes: float = Field(5, ge=0)  # by which a recognition test may be later than planned
    fast_seconds: float = Field(0.25, ge=0)
    most_fast: float = Field(1, ge=0, le=1)  # the share of a task's responses that may be faster
    most_same: float = Field(1, ge=0, le=1)  # the share of a task's responses that may be one and the same
    least_catch: float = Field(0, ge=0, le=1)  # the share of catch trials that must be passed
    unfinished: bool = True  # with false, the tasks that they did finish are analysed
    known_faces: bool = True  # leave out a participant's ratings and choices of people whom they knew
    disturbed_trials: bool = True  # leave out timed trials that a browser did not show as they were designed


class PowerSettings(Settings):
    """The effects that `mien power` looks for."""

    share: float = Field(0.55, gt=0.5, le=0.95)  # of choices, for the first method against the second
    truth_plausible: float = Field(0.7, ge=0.5, le=0.99)  # how often the truth is chosen over a completion
    truth_closest: float = Field(0.9, ge=0.5, le=0.99)  # the same in closeness, where the truth is also shown above
    participant_spread: float = Field(0.05, ge=0, le=0.3)  # the standard deviation of participants' own shares
    face_spread: float = Field(0.1, ge=0, le=0.3)
    explained: float = Field(0.5, ge=0, le=1)  # how much of the variance that people see in faces lies in the coding
    wanted: float = Field(0.8, gt=0, lt=1)
    repeats: int = Field(100, ge=20, le=5000)  # simulated studies of each size; choices get four times as many
