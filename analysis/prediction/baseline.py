"""The baseline that every coding is set against: what a face's sex, age and group say of its scores."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mien_io import MienError, did_you_mean, read_label
from mien_io.tables.cells import read_numbers
from mien_io.vocabulary import CATEGORIES

USUAL_COLUMNS = (*CATEGORIES, "age", "group")
FEWEST_OF_A_LEVEL = 3  # faces. Rarer levels are taken together.
FACES_FOR_A_TERM = 6
FURTHER_WEIGHT = 0.5  # of a square or a product, which ridge regression then shrinks more than a column's own term


def baseline_columns(attributes: pd.DataFrame, named: Sequence[str] | None) -> list[str]:
    """Choose the columns of faces.csv that make the baseline.

    Parameters
    ----------
    attributes
        The cells of faces.csv as text, with a row for each face.
    named
        The setting `analysis.baseline`. Without it, the columns are those for sex, age and group, with or without a
        prefix such as `face_`.
    """
    if named is None:
        return [name for name in attributes if name.replace(" ", "_").rpartition("_")[2] in USUAL_COLUMNS]
    if unknown := [name for name in named if name.lower() not in attributes]:
        raise MienError(f"faces.csv has no column {unknown[0]!r}. {did_you_mean(unknown[0], list(attributes))}")
    return list(dict.fromkeys(name.lower() for name in named))


def baseline_terms(attributes: pd.DataFrame) -> pd.DataFrame:
    """Turn columns of faces.csv into the terms of a regression.

    A column of categories gives a term for each level, and a column of numbers gives itself and its square. Products
    of two columns follow, such as sex by age, for as long as there are 6 faces to a term. A coding sees all of these
    in a face, and would otherwise get the credit for them.

    Parameters
    ----------
    attributes
        The cells as text, with a row for each face.

    Returns
    -------
    pandas.DataFrame
        A row for each face. It has no columns if no attribute varies.
    """
    plain, squares = {}, {}
    for name, cells in attributes.fillna("").astype(str).items():
        numbers = pd.Series(read_numbers(list(cells), f"faces.csv, column {name}") or np.nan, cells.index, float)
        if numbers.nunique() > 2:
            standard = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
            plain[name], squares[f"{name}²"] = {name: standard}, standard**2
            plain[name] |= {f"{name} unknown": numbers.isna() * 1.0} if numbers.isna().any() else {}
        else:
            plain[name] = _levels(str(name), cells.map(read_label))
    terms = pd.DataFrame({key: term for own in plain.values() for key, term in own.items()}, attributes.index)
    products = {
        f"{first} × {second}": (one[first] - one[first].mean()) * (other[second] - other[second].mean())
        for one, other in combinations(plain.values(), 2)
        for first in one
        for second in other
    }
    # The products that vary most come first. They are those of the commonest levels.
    further = [*squares.items(), *sorted(products.items(), key=lambda term: -round(term[1].var(), 9))]
    room = max(len(terms) // FACES_FOR_A_TERM - terms.shape[1], 0)
    return terms.assign(**{name: FURTHER_WEIGHT * term / (term.std() or 1) for name, term in further[:room]})


def _levels(name: str, labels: pd.Series) -> dict[str, pd.Series]:
    """A term for each level but the commonest. Two levels lie as far apart as two standard deviations of a number."""
    labels = labels.replace("", "unknown")
    counts = labels.value_counts()
    labels = labels.where(labels.map(counts) >= FEWEST_OF_A_LEVEL, "other")
    levels = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return {f"{name} {level}": 2.0 * labels.eq(level) for level in levels[1:]}
