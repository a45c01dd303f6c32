"""Who is left out of the analysis, and why. It works on plain rows, so that a session need not load pandas."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from .settings import Exclusions

Row = Mapping[str, Any]
FEWEST_TRIALS = 10  # a rule about a share of trials is not applied to fewer
FEWEST_CATCHES = 2


def broken_rules(tables: Mapping[str, list[Any]], rules: Exclusions) -> dict[str, list[str]]:
    """For each session that breaks a rule, the reasons. `tables` holds each task's tidy rows."""
    answers: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for task, rows in tables.items():
        for row in rows:
            if "rating" in row or "chosen" in row or "position" in row:
                answers[row["session"]][task].append(row)
    reasons = {session: list(_reasons(by_task, rules)) for session, by_task in answers.items()}
    return {session: found for session, found in reasons.items() if found}


def _reasons(by_task: Mapping[str, list[Row]], rules: Exclusions) -> Iterator[str]:
    for task, every_row in by_task.items():
        if len(rows := [row for row in every_row if not row.get("catch")]) < FEWEST_TRIALS:
            continue
        fast = sum(row.get("rt") is not None and row["rt"] < rules.fast_seconds for row in rows)
        if fast > rules.most_fast * len(rows):
            yield f"{task}: {fast} of {len(rows)} responses took under {rules.fast_seconds:g} s"
        keys = Counter(key for row in rows if (key := row.get("rating", row.get("position"))) is not None)
        if (same := max(keys.values(), default=0)) > rules.most_same * len(rows):
            yield f"{task}: {same} of {len(rows)} responses were the same"
    passed = [row["passed"] for rows in by_task.values() for row in rows if row.get("catch")]
    if len(passed) >= FEWEST_CATCHES and sum(passed) < rules.least_catch * len(passed):
        yield f"passed {sum(passed)} of {len(passed)} catch trials"
