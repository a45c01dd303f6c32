"""data/example is a study of format 1, of drawn faces and simulated participants. It must never be made again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import mien

EXAMPLE = Path(__file__).parents[2] / "data" / "example"
RESULTS = {
    "similarity": (["coding"], ["tau"]),
    "memory": (["face"], ["distinctiveness", "hit", "false_positive"]),
    "choices": (["task", "split", "method", "against"], ["share", "ci_low", "ci_high", "judgements"]),
}


def test_a_study_of_format_1_opens_whole_and_gives_the_same_results(tmp_path):
    study = mien.Study(shutil.copytree(EXAMPLE, tmp_path / "example"))
    tables = study.analyze(simulated=True).parent / "tables"
    for stored in (EXAMPLE / "simulated" / "data").glob("*.csv"):
        then = pd.read_csv(stored)
        pd.testing.assert_frame_equal(pd.read_csv(study.path / stored.relative_to(EXAMPLE))[then.columns], then)
    for name, (keys, columns) in RESULTS.items():
        then, now = (pd.read_csv(folder / f"{name}.csv").set_index(keys) for folder in (EXAMPLE / "expected", tables))
        if name == "similarity":  # another JPEG decoder may move a pixel, but no point
            then = then.loc[["shape"]]
        assert now.loc[then.index, columns].to_numpy() == pytest.approx(then[columns].to_numpy(), nan_ok=True)
