"""The [analysis] table of study.toml. It may change at any time, since no trial depends on it."""

from typing import Self

from pydantic import Field, model_validator

from mien_io import Settings


class AnalysisSettings(Settings):
    exclude_participants: list[str] = Field(default_factory=list)
    shuffles: int = Field(1000, ge=100, le=100_000)
    halves: int = Field(100, ge=1, le=1000)
    regression_components: int = Field(20, ge=2, le=100)
    enter: float = Field(0.05, gt=0, lt=1)
    remove: float = Field(0.10, gt=0, le=1)

    @model_validator(mode="after")
    def _no_endless_steps(self) -> Self:
        if self.remove < self.enter:
            raise ValueError("remove must be at least enter, or a predictor would leave as soon as it came in.")
        return self
