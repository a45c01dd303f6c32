"""What a task's trials measure: accuracy, ratings, the share of each answer, and response times."""

import pandas as pd

from .factors import MOST_LEVELS


def trial_measures(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """What can be analysed in a task's trials.

    Parameters
    ----------
    trials
        The rows of a `trials` task's tidy table.

    Returns
    -------
    dict of pandas.Series
        By measure, its value on each trial that has one. The main measure comes first.
    """
    if "threshold" in trials:  # the level adapts to keep the accuracy the same
        return {"threshold": trials.threshold.dropna().astype(float)}
    if "response" not in trials:
        return {}
    correct = trials.reindex(columns=["correct"]).correct
    scores, given, measures = correct.dropna().astype(float), trials.response[correct.isna()].dropna(), {}
    timed = trials.rt[correct.ne(False)].dropna().astype(float)
    if len(given) and not given.map(lambda value: isinstance(value, str)).any():
        measures["rating"] = given.astype(float)
    elif 1 < len(answers := sorted(given.unique(), key=str)) <= (2 if "chosen" in trials else MOST_LEVELS):
        # Of two answers, the first says nothing more. Of three or more pictures, the roles may mean nothing.
        measures = {f"share of {answer}": given.eq(answer).astype(float) for answer in answers[len(answers) == 2 :]}
    if len(scores):  # a few scored trials among ratings are checks, and not the main measure
        measures = {"accuracy": scores} | measures if len(scores) >= len(given) else measures | {"accuracy": scores}
    return measures | ({"response time": timed} if len(timed) else {})


def picture_picks(trials: pd.DataFrame) -> pd.DataFrame:
    """Count how often each picture was offered and picked, in a task whose answer is a picture.

    Parameters
    ----------
    trials
        With the columns `chosen` and `offered`, which holds the pictures to pick from.

    Returns
    -------
    pandas.DataFrame
        A row for each picture, with the most picked first.
    """
    offers = trials.dropna(subset="chosen").explode("offered")
    picked = offers.chosen.eq(offers.offered).groupby(offers.offered.to_numpy())
    table = picked.agg(offered="size", picked="sum", share="mean").rename_axis("stimulus").reset_index()
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)
