"""The two tables that every command works from: participants and trials."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

import experiments
from experiments.tasks import TASK_TYPES, Analysis, Row, Task
from mien_io import Transaction
from mien_io.records.journal import Session

from ..folder import Folder
from ..stored import SET_ASIDE, Stored
from .attributes import Answer, Value, attributes
from .imported import Imported
from .participants import Participant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Responses:
    participants: dict[str, Participant]  # by session id
    trials: list[Row]  # every response, whether it is analysed or not, task by task
    kinds: dict[str, str]  # each task's type
    factors: dict[str, list[str]]  # the columns of each task's rows that are its factors
    stored: Stored  # the records that all this was read from
    imported: Imported
    ignored_faces: frozenset[str]
    known: frozenset[tuple[str, str]]  # a session, and a face whose ratings and choices in it are left out
    spoilt: frozenset[tuple[str, int]]  # a session, and a trial that showed part of an excluded face
    answers: list[Answer]  # what the participants said of themselves

    @property
    def sessions(self) -> list[Session]:
        return self.stored.sessions

    @cached_property
    def excluded(self) -> dict[str, list[str]]:
        """The reasons, by session id."""
        return {session: one.excluded for session, one in self.participants.items() if one.excluded}

    @cached_property
    def tables(self) -> dict[str, list[Row]]:
        """The trials of each task."""
        tables = defaultdict(list)
        for row in self.trials:
            tables[row["task"]].append(row)
        return dict(tables)

    @cached_property
    def ranked(self) -> list[Participant]:
        """In an order that depends on neither ids nor attendance, so that an export keeps it."""
        order = [*self.imported.sessions_by_responses(), *sorted(session.id for session in self.sessions)]
        return [self.participants[session] for session in order]

    @cached_property
    def attribute_values(self) -> dict[str, dict[str, Value]]:
        """For each attribute of the participants, its value in each session that has one."""
        return attributes(self.answers)

    @cached_property
    def attributes(self) -> "pd.DataFrame":
        """The participants' own attributes, from their answers to questions and from imports.

        There is a row for each session, excluded or not, indexed by its id and in the order of `ranked`. A column
        holds numbers, or categories in lower case. A blank or "prefer not to say" is missing. Free text is left out.
        """
        import pandas as pd  # which mien status and mien run do without

        sessions = pd.Index([one.session for one in self.ranked], name="session")
        return pd.DataFrame(self.attribute_values, index=sessions)

    def kind(self, task: str) -> type[Task]:
        return TASK_TYPES[self.kinds[task]]

    def analysed(self, analysis: Analysis | None = None) -> dict[str, list[Row]]:
        """The rows that count, for each task that an analysis takes, or else for each that any does.

        Ids may clash, so `participant` is the participant's place in `ranked`. Random halves follow it.
        """
        ranks = {one.session: rank for rank, one in enumerate(self.ranked) if not one.excluded}
        tables = {
            task: [
                row | {"participant": ranks[row["session"]]}
                for row in rows
                if row["task_finished"]
                and row["session"] in ranks
                and self._counts(row, self.kind(task).analysis == "sorting")
            ]
            for task, rows in self.tables.items()
            if (own := self.kind(task).analysis) and analysis in (own, None)
        }
        return {task: sorted(rows, key=itemgetter("participant")) for task, rows in tables.items() if rows}

    def standings(self) -> list[Row]:
        """The participants, as participants.csv has them."""
        return [
            {
                "participant": one.id,
                "session": one.session,
                "group": one.group,
                "finished": one.finished,
                "excluded": "; ".join(one.excluded),
                "notes": "; ".join(one.notes),
                "imported_from": "; ".join(one.imported_from),
            }
            for one in self.participants.values()
        ]

    def notices(self) -> list[str]:
        """A sentence for each file that is in the study but is not analysed."""
        return [
            *(f"{path} is not analysed: {SET_ASIDE}." for path in {one.path: None for one in self.stored.set_aside}),
            *(f"{path} holds someone who withdrew. Run mien withdraw again." for path in self.stored.withdrawn),
        ]

    def _counts(self, row: Row, in_a_sort: bool) -> bool:
        """A catch trial shows no face. A sort stays whole, whomever its participant knew."""
        session, shown = row["session"], row.get("made_from", (row.get("face"),))
        if row.get("face", "") is None or not self.ignored_faces.isdisjoint((row.get("face"), *shown)):
            return False
        knew = not self.known.isdisjoint((session, face) for face in shown)
        return in_a_sort or not (knew or (session, row["trial"]) in self.spoilt)


def write_tidy(transaction: Transaction, study: Folder, responses: Responses, simulated: bool = False) -> list[Path]:
    """Write the study's own tidy tables, and give their paths."""
    root, name = study.paths.of(simulated).root, study.settings.name
    return experiments.write_dataset(
        transaction, root, name, description(study, simulated), responses.tables, responses.kinds
    )


def description(study: Folder, simulated: bool) -> str:
    who = "Simulated participants' responses" if simulated else "Responses"
    return f"{who} in the face-perception study {study.settings.name}, with a table for each task."
