"""Similarity and memory statistics against scipy, statsmodels, scikit-learn and planted effects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import analysis
from analysis.inference import ALPHA, shuffles_for
from analysis.memory.scores import correlation
from analysis.settings import AnalysisSettings
from benchmarks.validity import memory_ratings, random_space, sorts_of

QUICK = AnalysisSettings(shuffles=100, halves=10)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def scipy_tau(piles, points):
    counts, near = np.sum(piles[:, :, None] == piles[:, None], axis=0), -squareform(pdist(points))
    rows = zip(counts, near, ~np.eye(len(near), dtype=bool), strict=True)
    return np.mean([stats.kendalltau(count[rest], own[rest]).statistic for count, own, rest in rows])


def scores_of(**traits):
    rows = [(n, face, name, value) for name, own in traits.items() for face, value in enumerate(own) for n in range(3)]
    return analysis.face_scores(pd.DataFrame(rows, columns=["participant", "face", "measure", "rating"]).dropna())


def test_a_paired_difference_matches_a_plain_jackknife(rng):
    points = rng.normal(size=(10, 3))
    sorts, codes = sorts_of(points, 8, rng), {"worse": pd.DataFrame(points[:, :1]), "better": pd.DataFrame(points)}
    piles = sorts.pile.to_numpy().reshape(8, 10)

    def difference(piles, points):
        return scipy_tau(piles, points) - scipy_tau(piles, points[:, :1])

    people = 7 * np.var([difference(np.delete(piles, one, 0), points) for one in range(8)])
    faces = 9 * np.var([difference(np.delete(piles, one, 1), np.delete(points, one, 0)) for one in range(10)])
    freedom = (people + faces) ** 2 / (people**2 / 7 + faces**2 / 9)
    spread = stats.t(freedom, difference(piles, points), np.sqrt(people + faces))
    row = analysis.compare_sorts(sorts, codes, 100, rng).differences.iloc[0]
    assert (row.coding, row.against) == ("better", "worse")
    assert [row.ci_low, row.ci_high, row.p] == pytest.approx([*spread.interval(0.95), 2 * spread.cdf(0)])


def test_identical_codings_get_no_p_for_their_difference(rng):
    points = pd.DataFrame(rng.normal(size=(12, 3)))
    row = analysis.compare_sorts(sorts_of(points.values, 5, rng), {"a": points, "b": 2 * points}, 100, rng).differences
    assert row.difference.item() == 0 and row.p.isna().all()


def test_a_sorter_with_one_pile_changes_nothing_and_does_not_count(rng):
    points = pd.DataFrame(rng.normal(size=(12, 3)))
    sorts, lazy = sorts_of(points.values, 3, rng), pd.DataFrame({"participant": 9, "face": range(12), "pile": 0})
    first, second = (
        analysis.compare_sorts(own, {"a": points}, 100, np.random.default_rng(1)).table
        for own in (sorts, pd.concat([sorts, lazy]))
    )
    pd.testing.assert_frame_equal(first, second)
    with pytest.raises(analysis.NotEnoughData, match="needs 3 sorts"):
        analysis.compare_sorts(pd.concat([sorts[sorts.participant > 0], lazy]), {"a": points}, 100, rng)


def test_the_map_is_the_pca_of_pile_membership(rng):
    points = pd.DataFrame(rng.normal(size=(15, 2)))
    sorts = sorts_of(points.values, 10, rng)
    places, share = analysis.sorting_map(analysis.compare_sorts(sorts, {"a": points}, 100, rng).counts)
    member = pd.crosstab(sorts.face, [sorts.participant, sorts.pile]).to_numpy() / np.sqrt(20)
    reference = PCA(2).fit(member)
    assert np.allclose(places[["x", "y"]].abs(), np.abs(reference.transform(member)))
    assert share == pytest.approx(reference.explained_variance_ratio_.sum())


def test_tau_within_categories_matches_scipy_on_each_category(rng):
    category = np.arange(21) // 10  # the last face is alone in its category
    points = np.column_stack([2 * category, rng.normal(size=(21, 2))])
    sorts, codes = sorts_of(points, 15, rng), {"a": pd.DataFrame(points)}
    counts, piles = analysis.compare_sorts(sorts, codes, 100, rng).counts, sorts.pile.to_numpy().reshape(15, -1)
    table = analysis.category_table(counts, codes, pd.Series(category), 100, rng)
    within = np.mean([scipy_tau(piles[:, category == own], points[category == own]) for own in (0, 1)])
    assert table.tau_within[0] == pytest.approx(within) and table.faces_within[0] == 20 and table.p[0] < ALPHA
    table = analysis.category_table(counts, codes, pd.Series(category[:20]), 100, rng)
    assert table.tau_category_sort[0] == pytest.approx(scipy_tau(category[None, :20], points[:20]))
    assert table.tau[1] == pytest.approx(scipy_tau(piles[:, :20], category[:20, None]))
    with pytest.raises(analysis.NotEnoughData, match="2 categories"):
        analysis.category_table(counts, codes, pd.Series("same", range(21)), 100, rng)


def test_reliability_recovers_the_planted_share_of_variance(rng):
    participant, face = np.indices((20, 400)).reshape(2, -1)
    rating = rng.normal(size=400)[face] + rng.normal(0, 5, 20)[participant] + rng.normal(0, 3, len(face))
    ratings = pd.DataFrame({"participant": participant, "face": face, "measure": "trust", "rating": rating})
    assert analysis.score_reliabilities(ratings, rng).reliability.item() == pytest.approx(1 / (1 + 9 / 20), abs=0.05)
    few = analysis.score_reliabilities(ratings[ratings.participant < 2], rng).iloc[0]
    assert np.isnan(few.reliability) and "not enough data" in few.note


def test_correlations_match_scipy_and_pass_over_a_face_that_nobody_rated(rng):
    first, second = rng.normal(size=(2, 20))
    given = pd.DataFrame({"hit": first, "trust": [np.nan, *second[1:]]}).rename_axis("face").reset_index()
    ratings = (
        given.melt("face", var_name="measure", value_name="rating")
        .dropna()
        .merge(pd.DataFrame({"n": range(3)}), "cross")
    )
    row = analysis.score_correlations(ratings.assign(participant=ratings.measure + ratings.n.astype(str))).iloc[0]
    test = stats.pearsonr(first[1:], second[1:])
    assert [row.r, row.r_published, row.faces] == pytest.approx([test.statistic, test.statistic, 19])
    assert row.p >= test.pvalue - 1e-12
    plain = correlation(given.hit, given.trust)
    assert [plain[name] for name in ("r", "p", "ci_low", "ci_high")] == pytest.approx(
        [*test, *test.confidence_interval()]
    )


def test_d_prime_and_roc_area(rng):
    trials = memory_ratings(np.outer([0, 1, -1], np.ones(40)), 3, rng).query("measure != 'distinctiveness'")
    trials = trials.assign(old=trials.measure == "hit")
    table = analysis.detection_table(trials, (1, 10)).set_index("participant")
    for participant, own in trials.groupby("participant"):
        hits, alarms = (np.sum(own.rating[own.old == old] >= 6) for old in (True, False))
        expected = stats.norm.ppf((hits + 0.5) / 21) - stats.norm.ppf((alarms + 0.5) / 21)
        assert table.d_prime[participant] == pytest.approx(expected)
        assert table.roc_area[participant] == pytest.approx(roc_auc_score(own.old, own.rating))
    mean = analysis.detection_means(table).iloc[0]
    assert [mean.ci_low, mean.ci_high] == pytest.approx(stats.ttest_1samp(table.d_prime, 0).confidence_interval())
    assert analysis.detection_means(table[:2])["mean"].isna().all()


def test_one_key_gives_an_area_of_a_half_and_no_d_prime():
    trials = pd.DataFrame({"participant": [1] * 12 + [2] * 4, "old": [True, False] * 8, "rating": 7})
    table = analysis.detection_table(trials, (1, 10))
    assert table.roc_area[0] == 0.5 and np.isnan(table.roc_area[1]) and table.d_prime.isna().all()
    assert table.note.str.startswith("not enough data").all()


def test_usage_and_the_final_equation_find_planted_components(rng):
    space = random_space(120, rng)
    space.views["shape"][:, :2] *= [4, 3]
    values = PCA(2).fit_transform(space.views["shape"])
    values /= values.std(axis=0, ddof=1)
    trait = values[:, 0] + 2 * np.abs(values[:, 1]) + rng.normal(0, 0.5, 120)
    usage = analysis.regress(space, scores_of(hit=trait), QUICK, rng).usage
    assert usage[usage.used == 10][["component", "absolute"]].values.tolist() == [["shape 1", False], ["shape 2", True]]
    terms, chosen = analysis.final_equation(space, "shape", pd.Series(trait), QUICK)
    terms, reference = terms.set_index("term"), sm.OLS(trait, sm.add_constant(chosen)).fit().summary2().tables[1]
    assert np.allclose(terms[["coefficient", "standard_error", "t", "p", "ci_low", "ci_high"]], reference)
    assert np.allclose(chosen["|shape 2|"], np.abs(values[:, 1]))
    assert terms.coefficient[["shape 1", "|shape 2|"]].abs().tolist() == pytest.approx([1, 2], abs=0.15)


def test_an_empty_equation_is_only_an_intercept(rng):
    strict = AnalysisSettings(enter=1e-9)
    terms, _ = analysis.final_equation(random_space(40, rng), "shape", pd.Series(rng.normal(size=40)), strict)
    assert terms.term.tolist() == ["intercept"] and terms.r_squared.item() == pytest.approx(0)


def test_a_measures_regression_does_not_depend_on_the_other_measures(rng):
    space, (first, second) = random_space(50, rng), rng.normal(size=(2, 50))
    alone, beside = (
        analysis.regress(space, scores, QUICK, np.random.default_rng(1)).table.set_index("measure")
        for scores in (scores_of(trust=first), scores_of(hit=second, trust=first, few=second[:39], flat=np.ones(50)))
    )
    assert alone.loc["trust", ["r", "chance", "p"]].equals(beside.loc["trust", ["r", "chance", "p"]])
    assert beside.r[["few", "flat"]].isna().all() and "needs 40 faces" in beside.note["few"]


def test_filtering_finds_the_planted_scale(rng):
    bands = {scale: random_space(80, rng).views["shape"] for scale in (2, 8, 32)}
    table = analysis.filtering_table(list(range(80)), bands.items(), scores_of(hit=bands[8][:, 0]), QUICK, rng)
    assert table.scale[table.r_held_out > 0.5].tolist() == [8] == [table.scale[table.r.idxmax()]]


def test_the_reconstruction_curve_starts_at_the_distance_from_the_average(rng):
    space = random_space(30, rng)
    distance = np.linalg.norm(space.views["shape"] - space.views["shape"].mean(axis=0), axis=1)
    curve = analysis.reconstruction_table(space, scores_of(distinctiveness=distance))
    assert curve.components.tolist() == list(range(29)) and curve.r[0] == pytest.approx(1) and curve.r[20] < 0.5
    assert curve.critical[0] == pytest.approx(0.361, abs=0.001)  # from tables of r, for 28 degrees of freedom


@pytest.mark.parametrize("tests", [1, 21, 140])
def test_there_are_always_enough_shuffles_for_a_corrected_p_to_be_significant(tests):
    assert tests / (shuffles_for(tests, 100) + 1) < ALPHA and shuffles_for(tests, 10_000) == 10_000
