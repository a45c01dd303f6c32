"""Triplets, ratings of pairs, identity sorts and reverse correlation, against plain versions and planted effects."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from analysis import NotEnoughData
from analysis.judgements.classification import Classification, agreement_with_the_rest, choice_weights
from analysis.judgements.overlap import Overlap
from analysis.judgements.triplets import Judgements, ceiling, compare_judgements
from analysis.sorting.identities import score_identity_sorts, skewed_interval
from tests import untidy_judgements as untidy


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gap(codes, one, other):
    return np.linalg.norm(codes.to_numpy()[one] - codes.to_numpy()[other])


def test_agreement_is_the_share_of_picks_that_a_coding_makes_too(rng):
    codes, shown = pd.DataFrame(rng.normal(size=(15, 3))), rng.random((120, 15)).argsort(axis=1)[:, :3]
    odd = [3 - sum(min(combinations(range(3), 2), key=lambda two: gap(codes, *row[list(two)]))) for row in shown]
    nearest = [int(gap(codes, target, second) < gap(codes, target, first)) for target, first, second in shown]
    for asks, answers, options in [("odd one out", odd, 3), ("most like the target", nearest, 2)]:
        answers = (np.array(answers) + (np.arange(120) % 4 == 0)) % options
        trials = Judgements(asks, np.arange(120) // 20, shown, shown, answers)
        table = compare_judgements(trials, {"own": codes, "blind": codes * 0}).table
        assert table.agreement.tolist() == pytest.approx([0.75, 1 / options])
        assert table.p[0] < 0.01 and np.isnan(table.p[1]) and table.chance[0] == 1 / options


def test_agreement_with_ratings_is_the_mean_of_the_participants_spearman_correlations(rng):
    codes, shown = pd.DataFrame(rng.normal(size=(15, 3))), rng.random((200, 15)).argsort(axis=1)[:, :2]
    apart, people = np.array([gap(codes, *two) for two in shown]), np.arange(200) % 5
    ratings = np.where(people == 4, 3, np.round(apart + rng.normal(size=200)))  # the last says nothing
    expected = np.mean([stats.spearmanr(apart[people == one], ratings[people == one]).statistic for one in range(4)])
    for asks, sign in {"difference": 1, "likeness": -1}.items():
        table = compare_judgements(Judgements(asks, people, shown, shown, ratings), {"own": codes}).table
        assert table.agreement.item() == pytest.approx(sign * expected) and table.participants.item() == 4


def test_the_error_of_a_mean_is_near_its_true_spread_when_trials_share_faces(rng):
    people, shown = np.arange(900) % 30, rng.random((900, 30)).argsort(axis=1)[:, :3]
    values = rng.normal(size=(30, 800))[shown].sum(axis=1) + rng.normal(size=(30, 800))[people]
    found = Overlap.of(people, shown).mean(values + rng.normal(size=values.shape))
    assert np.sqrt(np.mean(found.error**2)) == pytest.approx(found.mean.std(), rel=0.12)


def test_the_ceiling_is_what_the_true_model_reaches_whatever_the_places(rng):
    evidence, pool = rng.normal(0, 1.2, (1500, 3)), np.arange(4500).reshape(1500, 3)
    items, people = np.tile(np.arange(1500), 3), np.repeat(np.arange(3), 1500)
    order = rng.random((4500, 3)).argsort(axis=1)
    shown, felt = (np.take_along_axis(own[items], order, 1) for own in (pool, evidence))
    answers = (felt + rng.normal(size=felt.shape)).argmax(axis=1)
    found = ceiling(Judgements("odd one out", people, shown, shown, answers), shown)
    assert found["ceiling"] == pytest.approx(np.mean(answers == felt.argmax(axis=1)), abs=0.025)
    ratings, pairs = evidence[items, 0] + rng.normal(size=4500), rng.permuted(pool[items, :2], axis=1)
    found = ceiling(Judgements("likeness", people, pairs, pairs, ratings), pairs)
    assert found["ceiling"] == pytest.approx(stats.spearmanr(ratings, evidence[items, 0]).statistic, abs=0.025)
    # One person who repeats themselves is not two who agree.
    assert np.isnan(ceiling(Judgements("likeness", items % 3, pairs, pairs, ratings), pairs)["ceiling"])


@pytest.mark.parametrize("asks", ["odd one out", "most like the target", "likeness"])
def test_a_coding_that_shares_only_sex_with_people_does_nothing_beyond_it(asks, rng):
    trials, codes, sex = untidy.judged(asks, 20, 80, rng, seen=0.7, sex_weight=6, trials=200)
    found = compare_judgements(trials, codes, sex)
    table = found.table.set_index("coding")
    assert table.p_holm.max() < 0.01 and table.beyond_p["c"] > 0.05 and table.beyond_p["a"] < 0.05
    assert len(found.differences) == 6 and found.differences.difference.ge(0).all()
    assert "trials whose faces all have a category" in compare_judgements(trials, codes, sex[:4]).lacking


def test_too_few_participants_or_faces_give_no_number(rng):
    trials, codes, _ = untidy.judged("odd one out", 5, 20, rng)
    with pytest.raises(NotEnoughData, match="needs 3 participants"):
        compare_judgements(trials.only(trials.participants < 2), codes)
    with pytest.raises(NotEnoughData, match="needs 12 faces"):
        compare_judgements(replace(trials, faces=trials.faces % 5), codes)
    with pytest.raises(NotEnoughData, match="needs 6 participants"):
        Classification.of(untidy.chosen(untidy.random_faces(30, rng), 5, rng))


def test_splits_and_confusions_are_counted_as_by_hand(rng):
    piles = {"perfect": "aaabbb", "split": "aacbbb", "confused": "aaaabb", "one pile": "aaaaaa", "apart": "abcdef"}
    rows = [(who, card, "xxxyyy"[card], pile) for who, own in piles.items() for card, pile in enumerate(own)]
    found = score_identity_sorts(pd.DataFrame(rows, columns=["participant", "stimulus", "face", "pile"]), 99, rng)
    each = found.participants.set_index("participant").loc[list(piles)]
    assert each.piles.tolist() == [2, 3, 2, 1, 6]
    assert each.splits.tolist() == [0, 1, 1, 0, 4] and each.confusions.tolist() == [0, 0, 1, 1, 0]
    assert each.split_rate.tolist() == pytest.approx([0, 2 / 6, 2 / 6, 0, 1])
    assert each.confusion_rate.tolist() == pytest.approx([0, 0, 3 / 9, 1, 0])
    assert each.adjusted_rand.tolist() == pytest.approx(
        [adjusted_rand_score([*"xxxyyy"], [*own]) for own in piles.values()]
    )
    assert each.p[["one pile", "apart"]].eq(1).all()
    assert found.people.piles.tolist() == [8 / 5, 8 / 5] and found.people.most_confused_with.tolist() == ["y", "x"]


def test_the_interval_of_a_skewed_mean_holds_it_95_times_in_100(rng):
    even = np.arange(9.0)
    assert skewed_interval(even) == pytest.approx(stats.ttest_1samp(even, 0).confidence_interval())
    low, high = np.transpose([skewed_interval(own) for own in rng.beta(0.4, 3.6, (1000, 20))])
    assert 0.03 <= np.mean((low > 0.1) | (high < 0.1)) <= 0.07


def test_chance_is_what_piles_of_the_same_sizes_give_though_people_sorted_different_pictures(rng):
    sorts = untidy.sorted_pictures(300, 4, 5, rng)[0].sample(frac=0.8, random_state=0)
    sorts["pile"] = sorts.groupby("participant").pile.transform(lambda own: rng.permutation(own))
    table = score_identity_sorts(sorts.query("participant < 60"), 1, rng).table.set_index("measure").iloc[1:]
    assert table["mean"].tolist() == pytest.approx(table.chance.tolist(), abs=0.03)


def test_someone_who_always_picks_one_side_has_no_classification_face(rng):
    faces, levels = np.tile(np.arange(30), (2, 2)).T, np.tile([1, -1], (60, 1))
    levels[::2] *= -1
    picked = np.concatenate([np.zeros(30, int), levels[30:].argmax(axis=1)])
    weights = choice_weights(np.repeat(["left", "original"], 30), faces, levels, picked)
    assert not weights.loc["left"].any() and weights.loc["original"].to_numpy() == pytest.approx(1 / 30)


def test_a_participant_who_chooses_the_other_way_disagrees_with_the_rest(rng):
    features = untidy.random_faces(100, rng)
    weights = untidy.chosen(features, 8, rng, shared=2, own=0, quirks=0)
    weights.iloc[3] *= -1
    assert (agreement_with_the_rest(weights, features) > 0).tolist() == [one != 3 for one in range(8)]


@pytest.mark.parametrize(
    ("tests", "design", "studies"),
    [
        (untidy.triplet_tests, ("odd one out", 20, 50), 30),
        (untidy.triplet_tests, ("likeness", 20, 30), 30),
        (untidy.identity_tests, (6, 4, 5), 40),
        (untidy.classification_tests, (20, 100), 40),
    ],
)
def test_untidy_null_studies_are_seldom_significant_and_planted_effects_are_found(tests, design, studies):
    found = untidy.rates(tests, *design, studies=studies)
    planted = found.index.str.startswith("planted")
    assert found[~planted].mean() <= 0.08 and found[~planted].max() <= 0.17 and found[planted].min() >= 0.7
