"""The tables of study.toml that say what participants do, see and read."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mien_io import Settings, did_you_mean, located
from mien_io.vocabulary import CodingName, Name, WrittenPath

from .descriptions import Menu, Phase, Screen, message
from .observer import Effect
from .tasks import AnyTask, Task

TELL_THE_EXPERIMENTER = "Please tell the experimenter that you have finished."  # which a browser leaves out


class Texts(Settings):
    """All that participants read outside a task's own instructions and question."""

    consent: str = (
        "In this study you will look at faces and answer questions about them. Your answers and their timing are "
        "stored under a code, not your name. Taking part is voluntary: you may stop at any time, and ask for your "
        "answers to be deleted.\n\nDo you agree to take part?"
    )
    agree: str = "I agree"
    decline: str = "I do not agree"
    next: str = "Continue (space bar)"
    practice: str = "First, a little practice."
    start: str = "That was the practice. Now the task begins."
    ready: str = "The next part is about to begin."
    block: str = "A new block of trials begins."
    rest: str = "Take a short break if you like."
    catch: str = "To show that you are paying attention, choose {number}."
    type_number: str = "Click a number, or type it and press Enter."
    type_in_range: str = "Type a number from {low} to {high}."
    right: str = "Right"
    wrong: str = "Wrong"
    too_slow: str = "Too slow"
    skip: str = "Prefer not to say"
    new_pile: str = "Drag a face here to start a new pile"
    undo: str = "Undo"
    done: str = "Done"
    debrief: str = (
        "That is the end. Thank you.\n\nThe study asks how well a statistical model of faces predicts what people "
        f"see in them. {TELL_THE_EXPERIMENTER}"
    )

    @field_validator("catch")
    @classmethod
    def _names_the_number(cls, text: str) -> str:
        if "{number}" not in text:
            raise ValueError("Must hold {number}, which stands for the answer to give.")
        return text


class Display(Settings):
    degrees: float | None = Field(None, gt=0, le=60)  # a picture's height; with neither, it keeps its own pixels
    pixels: int | None = Field(None, ge=32, le=4096)
    blank: float = Field(0.4, ge=0, le=10)  # seconds between trials
    break_every: int = Field(60, ge=0)
    progress: bool = True
    full_exposure: bool = True  # with false, an answer cuts a task's `exposure` short
    font: WrittenPath | None = None

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.degrees and self.pixels:
            raise ValueError("Give degrees or pixels, not both.")
        return self


class BrowserTexts(Settings):
    """What only participants in a browser read."""

    full_screen: str = "This study uses the whole screen. Please close anything that could distract you."
    enter_full_screen: str = "Go to full screen"
    paused: str = "The study is paused, because you left this page or the full screen."
    card: str = (
        "Hold a bank card, or another card of that size, against the screen. Move the slider until the drawing is as "
        "large as your card. Nothing is read from the card."
    )
    distance: str = "Please keep your eyes about {cm} cm from the screen."
    too_small: str = (
        "The pictures do not fit here. Make the window larger, turn your device sideways, or open the same link on a "
        "larger screen."
    )
    wrong_device: str = "This study cannot be done on this kind of device. Please open the same link on another."
    next_by_touch: str = "Continue"  # in place of texts.next, which names the space bar
    loading: str = "Loading the pictures…"
    connecting: str = "Connecting…"
    saving: str = "Saving your answers. Please keep this page open."
    reconnecting: str = (
        "The connection has been lost. Please keep this page open: the study will go on by itself when it is back."
    )
    closed: str = "This study is closed, and takes no more participants."
    already_done: str = "You have already taken part in this study. Thank you."
    elsewhere: str = "The study has been opened in another tab or window. Please go on there, and close this one."
    bad_link: str = "This link does not work. Please use the whole link that you were given."
    failed: str = (
        "Something has gone wrong. Please reload this page to go on from where you were. If this message comes "
        "again, tell the researchers."
    )
    declined: str = "You have chosen not to take part. You can close this page."
    finished: str = "Your answers have been saved. Thank you for taking part."
    code: str = "Your completion code is"
    leave: str = "Finish and return"
    minutes: str = "{minutes} min"
    sort_by_keys: str = "Move with the arrow keys. Press Enter to pick up a face, and again to put it down."
    unsorted: str = "Not yet sorted"


class Browser(Settings):
    """How a study runs in a browser. None of it is part of the design that pooled sessions must share."""

    full_screen: bool = True
    devices: list[Literal["computer", "tablet", "phone"]] = Field(["computer", "tablet", "phone"], min_length=1)
    smallest_share: float = Field(0.6, ge=0.1, le=1)  # of their size, to which pictures may shrink if no card is used
    card: bool = False  # with display.degrees, it is always asked for
    distance_cm: float = Field(57, ge=20, le=300)  # that participants are asked to keep, for display.degrees
    language: str = Field("en", pattern="^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$")  # of the texts
    texts: BrowserTexts = Field(default_factory=BrowserTexts)


class GroupQuestion(Settings):
    """Asked after the consent, to put each participant in a group."""

    text: str
    options: dict[str, str] = Field(min_length=2, max_length=10)  # each answer, and its group

    def screen(self) -> Screen:
        return Screen((Phase(respond=True),), Menu(tuple(self.options), may_skip=False), self.text)


class Design(Settings):
    seed: int = Field(ge=0)
    allocation: Literal["concealed", "sequential"] = "concealed"
    groups: dict[Name, Annotated[list[str], Field(min_length=1)]] = Field(min_length=1)
    group_question: GroupQuestion | None = None
    tasks: dict[Name, AnyTask] = Field(min_length=1)
    texts: Texts = Field(default_factory=Texts)
    display: Display = Field(default_factory=Display)
    browser: Browser = Field(default_factory=Browser)

    @property
    def used_tasks(self) -> dict[str, Task]:
        return {name: self.tasks[name] for names in self.groups.values() for name in names}

    @property
    def filter_columns(self) -> set[str]:
        """The columns of faces.csv that tasks choose their faces by, or take as factors."""
        return {column for task in self.used_tasks.values() for column in task.attribute_columns}

    def with_files(self, folder: Path) -> Self:
        """The design, with the files that its tasks name read from the study's folder."""
        read = {}
        for name, task in self.used_tasks.items():
            with located(f"tasks.{name}"):
                read[name] = task.with_files(folder)
        return self.model_copy(update={"tasks": self.tasks | read})

    def trial_settings(self) -> dict[str, Any]:
        """The settings that affect trials. Sessions are pooled only if theirs are the same, but for the allocation."""
        return {
            "seed": self.seed,
            "allocation": self.allocation,
            "group_order": list(self.groups),
            "groups": self.groups,
            "group_answers": self.group_question and self.group_question.options,
            "tasks": {name: task.design_settings() for name, task in self.used_tasks.items()},
            "display": self.display.model_dump(exclude={"font"}),
        }

    def wording(self) -> dict[str, Any]:
        """What participants read, as a journal records it."""
        return {"texts": self.texts.model_dump(), "tasks": {name: task.wording() for name, task in self.tasks.items()}}

    def consent_screen(self) -> Screen | None:
        return message(self.texts.consent, self.texts.agree, self.texts.decline) if self.texts.consent else None

    def sets(self, name: str) -> list[str]:
        """The sets of pictures that a task shows, if it names any."""
        return self.tasks[name].sets(self)

    def confounds(self, overlap: Callable[[str, str], bool]) -> Iterator[str]:
        """The orders of tasks that would spoil one, given whether an earlier task shows any of a later one's people."""
        for group, names in self.groups.items():
            for position, name in enumerate(names):
                task = self.tasks[name]
                for earlier in names[:position] if task.strangers else ():
                    if task.strangers and earlier != task.tests and overlap(earlier, name):
                        yield (
                            f"groups.{group}: {earlier} shows faces of {name} before it, but {task.strangers.why}. "
                            "Put it later, in another group, or on other faces."
                        )

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if problems := list(self._loose_ends()) or list(self.confounds(self._certainly_overlap)):
            raise ValueError("\n".join(problems))
        return self

    def _certainly_overlap(self, first: str, second: str) -> bool:
        one, other = (self.tasks[name].chooser(self) for name in (first, second))
        if not (one and other) or one.part or other.part or self.sets(first) or self.sets(second):
            return False  # only the manifest says whom they show
        counts = type(one.faces) is type(other.faces) is int
        return "all" in (one.faces, other.faces) or one.faces == other.faces or counts

    def _loose_ends(self) -> Iterator[str]:
        for name in set(self.tasks) & {"face", "hit"}:
            yield f"tasks.{name}: results have a column of that name. Choose another."
        for group in self.group_question.options.values() if self.group_question else ():
            if group not in self.groups:
                yield f"group_question.options: there is no group {group!r}. {did_you_mean(group, self.groups)}"
        for group, names in self.groups.items():
            for position, name in enumerate(names):
                earlier = {other: self.tasks[other] for other in names[:position] if other in self.tasks}
                if name not in self.tasks:
                    yield f"groups.{group}: there is no task {name!r}. {did_you_mean(name, self.tasks)}"
                elif name in earlier:
                    yield f"groups.{group}: {name!r} is listed twice."
                else:
                    yield from (
                        f"tasks.{name}.{fault} in groups.{group}." for fault in self.tasks[name].problems(earlier)
                    )


class Simulation(Settings):
    coding: Literal[CodingName, "ica-full", "ica-shape-free", "gabor", "network"] = "combined"
    noise: float = Field(1.0, ge=0, le=1000)
    effects: dict[str, list[Effect]] = Field(default_factory=dict)  # by task
    spread: float = Field(0.25, ge=0, le=10)  # by which participants and faces differ, also in each effect
