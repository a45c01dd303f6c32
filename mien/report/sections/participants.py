"""Who took part, who was left out, which settings changed meanwhile, and each task's responses for other programs."""

import pandas as pd

from analysis.inference import require
from mien_io import some

from ...forking_paths import history
from ...responses import Responses
from ...responses.joined import for_other_programs, joined_responses
from ..section import Inputs, Section

TITLE = "Participants"


def build(inputs: Inputs) -> Section:
    responses = inputs.responses
    require(len(responses.participants), 1, "participant")
    table = pd.DataFrame(responses.standings())
    counts = {
        task: (len({row["session"] for row in rows}), len({row.get("face") for row in rows}), len(rows))
        for task, rows in responses.analysed().items()
    }
    tables = {"participants": table}
    for task in counts:
        joined = joined_responses(inputs.study, responses, inputs.model.listed, task)
        tables[f"responses_{task}"] = for_other_programs(joined)
    past = history(inputs.settings, responses.stored)
    if past.changes:
        tables["changed_settings"] = pd.DataFrame([change.model_dump() for change in past.changes])
    return Section(tables, facts={"counts": counts, "history": past, "attributes": _described(responses)})


def _described(responses: Responses) -> dict[str, str]:
    """Each attribute of the participants who are not excluded, as a paper would report it."""
    described = {}
    kept = responses.attributes.drop(index=list(responses.excluded))
    for name in kept.columns[kept.notna().any()]:
        given = kept[name].dropna()
        if pd.api.types.is_numeric_dtype(given):
            spread = f", SD {given.std():.1f}, from {given.min():g} to {given.max():g}" if len(given) > 1 else ""
            text = f"mean {given.mean():.1f}{spread}"
        else:
            counts = given.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            text = some((f"{level} {count:,}" for level, count in counts.items()), 10)
        described[name] = text + (f"; not known for {unknown:,}" if (unknown := len(kept) - len(given)) else "")
    return described
