"""How often the comparison of the lab with the browser errs, in untidy simulated studies.

uv run python -m benchmarks.place_validity [STUDIES [ROW ...]]
"""

import sys

import numpy as np
import pandas as pd

from analysis.inference import holm
from tests.untidy_places import compared, piles, ratings

from .measuring import heading, row

# What is simulated, and the function with its arguments.
ROWS = [
    ("Ratings: 6 in the lab, and 18 in a browser who vary twice as much", ratings, {"sizes": (6, 18)}),
    ("Ratings: 18 in the lab, and 6 in a browser who vary twice as much", ratings, {"sizes": (18, 6)}),
    ("Accuracy: 8 in the lab and 14 in a browser", ratings, {"sizes": (8, 14), "binary": True}),
    ("Sorts: 6 in the lab and 18 in a browser", piles, {"sizes": (6, 18)}),
]


def measure(number: int, count: int) -> None:
    (name, simulate, design), rng = ROWS[number], np.random.default_rng(number)
    null = [compared(*simulate(rng, **design)) for _ in range(count)]
    planted = [compared(*simulate(rng, effect=1.5, **design)) for _ in range(count // 20)]
    rates = pd.concat(null).groupby("term").p.agg(lambda p: (p.dropna() < 0.05).mean())
    any_found = np.mean([(holm(tests.p) < 0.05).any() for tests in null])
    found = sum(holm(tests.p).iloc[0] < 0.05 for tests in planted)
    row(
        name,
        f"{count:,}",
        " and ".join(f"{rate:.1%}" for rate in rates),
        f"{any_found:.1%}",
        f"{found} of {len(planted)}",
    )


if __name__ == "__main__":
    heading("Simulated", "Studies", "p < .05: the place, and its interaction", "Any, after correction", "Planted found")
    for number in map(int, sys.argv[2:]) if sys.argv[2:] else range(len(ROWS)):
        measure(number, int(sys.argv[1]) if sys.argv[1:] else 1000)
