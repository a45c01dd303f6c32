"""Sections that analyse each of some tasks by itself."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import pandas as pd

from analysis.inference import NotEnoughData
from mien_io import MienError, did_you_mean

from .section import Inputs, Section


def trials_of(inputs: Inputs, tasks: Collection[str]) -> dict[str, pd.DataFrame]:
    """The responses that count, for tasks that analysis.judgements may name. Some may have none yet."""
    responses, known = inputs.responses, {*inputs.settings.used_tasks, *inputs.responses.kinds}
    for task in (task for task in tasks if task not in known):
        if not inputs.settings.analysis.judgements[task].pictures:  # or else it is yet to be imported
            raise MienError(
                f"{inputs.study.file}: analysis.judgements: there is no task {task!r}. {did_you_mean(task, known)}"
            )
    analysed = responses.analysed() if tasks else {}
    return {task: pd.DataFrame(analysed.get(task, [])) for task in tasks}


def by_task(
    title: str,
    trials: Mapping[str, pd.DataFrame],
    analyse: Callable[[str, pd.DataFrame], Section],
    lacking: Mapping[str, str] | None = None,
) -> Section | None:
    """One section from each task's own. Its tables gain the column `task`, and its facts are under `tasks`."""
    tables, figures, facts, lacks = defaultdict(list), dict[str, bytes](), {}, dict(lacking or {})
    for task, rows in trials.items():
        try:
            if rows.empty:
                raise NotEnoughData("not enough data, needs participants who finished it (has 0)")
            own = analyse(task, rows)
        except NotEnoughData as lack:
            lacks[f"{title} in {task}"] = str(lack)
            continue
        for name, table in own.tables.items():
            tables[name].append(table.assign(task=task)[["task", *table.columns]])
        figures, facts[task], lacks = figures | own.figures, own.facts, lacks | own.lacking
    if not facts and lacks:
        raise NotEnoughData("; ".join(f"{name.removeprefix(title).strip()}, {why}" for name, why in lacks.items()))
    joined = {name: pd.concat(own, ignore_index=True) for name, own in tables.items()}
    return Section(joined, figures, {"tasks": facts}, lacking=lacks) if facts else None


def with_ids(inputs: Inputs, table: pd.DataFrame) -> pd.DataFrame:
    """The table with each participant's own id and session, in place of their rank."""
    people = [inputs.responses.ranked[rank] for rank in table.participant]
    table = table.assign(participant=[one.id for one in people])
    table.insert(table.columns.get_loc("participant") + 1, "session", [one.session for one in people])
    return table
