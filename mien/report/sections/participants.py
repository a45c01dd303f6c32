"""Who took part, and who was left out."""

import pandas as pd

from analysis.inference import require

from ..section import Inputs, Section

TITLE = "Participants"
JUDGED = ("sorting", "rating", "recognition", "choice", "altered sorting", "altered rating", "altered recognition")


def build(inputs: Inputs) -> Section:
    responses = inputs.responses
    require(len(responses.participants), 1, "participant")
    sessions = {session.header["session"]: session for session in responses.sessions}
    origins = responses.imported.origins()
    table = pd.DataFrame(
        {
            "participant": participant,
            "session": key,
            "group": sessions[key].header["group"] if key in sessions else "imported",
            "finished": sessions[key].finished if key in sessions else True,
            "excluded": "; ".join(responses.excluded.get(key, [])),
            "notes": "; ".join(responses.flags(sessions[key])) if key in sessions else "",
            "imported_from": origins.get(key, ""),
        }
        for key, participant in responses.participants.items()
    )
    counts = {
        task: (len({row["session"] for row in rows}), len({row["face"] for row in rows}), len(rows))
        for kind in JUDGED
        for task, rows in responses.analysed(kind).items()
    }
    return Section({"participants": table}, facts={"counts": counts})
