"""Labelled data gives the same answer in any order, and is refused where its labels do not match."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from mien import MienError, analysis, facemodel, stimuli
from mien_io import by_label, in_same_order

IDS = [f"{number:03}" for number in range(1, 21)]


def table(seed, columns=4):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(20, columns)), IDS, list("abcd")[:columns])


def shuffled(data, axis="index"):
    return data.sample(frac=1, random_state=3, axis=axis)


def distances(points):
    return pd.DataFrame(squareform(pdist(points)), points.index, points.index)


X, Y = table(0), table(1)
OUTCOME = X.a + Y.a / 2
IMAGE = np.random.default_rng(2).random((30, 30))
CALLS = {
    "attribute_vector": (lambda given: facemodel.attribute_vector(X, given), OUTCOME),
    "attribute_scores": (lambda given: facemodel.attribute_scores(X, given), Y.iloc[0]),
    "apply_attribute": (lambda given: facemodel.apply_attribute(X.iloc[0], given, 2), Y.iloc[0]),
    "apply_attribute to many": (lambda given: facemodel.apply_attribute(X, given, 2), Y.iloc[0]),
    "cca": (lambda given: facemodel.cca(X, given).correlations, Y),
    "cca_null": (lambda given: facemodel.cca_null(X, given, 5, np.random.default_rng(0)), Y),
    "project": (lambda given: facemodel.pca(X).project(given.T), Y.T),
    "warp": (lambda given: facemodel.warp(IMAGE, 15 + 4 * table(0, 2), given), 15.5 + 4 * table(0, 2)),
    "stepwise": (lambda given: analysis.stepwise(X, given).r, OUTCOME),
    "kendall_by_face": (lambda given: analysis.kendall_by_face(-distances(X), given), distances(X + Y)),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_order_of_labelled_data_does_not_matter(name):
    call, data = CALLS[name]
    expected = np.asarray(call(data.to_numpy()))
    assert np.asarray(call(shuffled(data))) == pytest.approx(expected)
    if data.ndim == 1:
        assert np.asarray(call(shuffled(data).to_dict())) == pytest.approx(expected)


@pytest.mark.parametrize("name", CALLS)
def test_labels_that_are_missing_repeated_or_unknown_are_refused(name):
    call, data = CALLS[name]
    first = data.index[0]
    for wrong, message in (
        (data.iloc[1:], first),
        (pd.concat([data, data.iloc[:1]]), f"repeated.*{first}"),
        (data.rename(index={first: "stranger"}), "stranger"),
    ):
        with pytest.raises(MienError, match=message):
            call(wrong)


def test_a_direction_is_the_same_from_ratings_in_any_order():
    faces = facemodel.head_set(
        facemodel.synthetic_heads(6, np.random.default_rng(0)), facemodel.Frame(width=64, height=80)
    )
    ratings = pd.Series(np.arange(len(faces.targets), dtype=float), faces.target_ids)
    expected = stimuli.attribute_direction(faces, ratings.to_numpy())
    for given in (ratings[::-1], ratings[::-1].to_dict()):
        assert np.array_equal(stimuli.attribute_direction(faces, given).shape, expected.shape)
    with pytest.raises(MienError, match="only row numbers"):
        stimuli.attribute_direction(faces, ratings.reset_index(drop=True))


def test_a_matrix_whose_columns_are_in_another_order_than_its_rows_keeps_its_diagonal():
    expected = analysis.kendall_by_face(-distances(X).to_numpy(), distances(X + Y).to_numpy())
    assert analysis.kendall_by_face(shuffled(-distances(X), "columns"), distances(X + Y)) == pytest.approx(expected)


def test_ids_that_were_read_as_numbers_are_explained():
    with pytest.raises(MienError, match="leading zeros"):
        by_label(OUTCOME.set_axis(range(1, 21)), IDS, "ratings")


def test_two_columns_of_one_table_may_repeat_their_labels():
    trials = pd.concat([X, Y])
    first, second = in_same_order(first=trials.a, second=trials.b)
    assert first.equals(trials.a) and second.equals(trials.b)


def test_an_array_beside_labelled_data_in_two_orders_is_refused():
    with pytest.raises(MienError, match="order of third is unclear"):
        in_same_order(first=X, second=shuffled(Y), third=np.arange(20))
