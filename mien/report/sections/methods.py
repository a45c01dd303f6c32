"""A methods section to start a paper from. Its page also reads what the other sections did."""

import pandas as pd

from analysis.memory.regression import CHANCE_SHUFFLES
from facemodel.space.settings import NETWORK

from ... import changes
from ...responses.exclusions import LISTED, allowed_delay, memory_spans
from ..section import Inputs, Section

TITLE = "Methods"


def build(inputs: Inputs) -> Section:
    responses = inputs.responses
    reasons = [why for found in responses.excluded.values() for why in found]
    facts = {
        "listed": reasons.count(LISTED),
        "on_screen": {task for session in responses.sessions for task in session.finished_tasks},
        "allowed_delay": allowed_delay(inputs.settings),
        "tested": any(map(memory_spans, responses.sessions)),
        "directions": inputs.study.manifest.directions if inputs.study.has_stimuli else {},
        "unshown_directions": changes.spare_sets(inputs.study) if inputs.study.has_stimuli else set(),
        "chance_shuffles": min(inputs.settings.analysis.shuffles, CHANCE_SHUFFLES),
    }
    has_network = NETWORK in inputs.settings.analysis.models
    tables = {"network": pd.DataFrame([inputs.model.network.description])} if has_network else {}
    return Section(tables, facts=facts, from_responses=False)
