import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.conditions.factors import usable_factors
from analysis.conditions.means import condition_means
from analysis.conditions.measures import trial_measures
from tests.untidy_studies import FACTORS, significant, simulated


def condition_effects(trials, outcome, factors):
    return analysis.effects(trials.assign(y=outcome), "y", factors)


def test_with_one_face_the_test_is_the_paired_t_test():
    values = np.random.default_rng(0).normal([0, 0.5], 1, (12, 2))
    trials = pd.DataFrame({"participant": np.repeat(range(12), 2), "face": "one", "view": ["a", "b"] * 12})
    (row,) = condition_effects(trials, pd.Series(values.ravel()), ["view"]).itertuples()
    expected = stats.ttest_rel(values[:, 1], values[:, 0])
    assert (row.p, row.ci_low, row.ci_high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert row.interval_over == "participants"


@pytest.mark.parametrize("binary", [False, True])
def test_untidy_null_studies_give_few_effects_and_a_planted_one_is_found(binary):
    rng = np.random.default_rng(1)
    assert significant(*simulated((8, 16), (10, 14), 40, rng, binary=binary)).mean() < 0.08
    assert significant(*simulated((8, 16), (10, 14), 10, rng, binary=binary, effect=1))["view"] >= 0.9


def test_factors_that_go_together_get_no_number():
    trials, outcomes = simulated((6, 6), (6, 6), 1, np.random.default_rng(0), effect=2)
    found = condition_effects(
        trials.assign(size=trials.view), pd.Series(outcomes[:, 0], trials.index), ["view", "size", "sex"]
    )
    assert found.dropna(subset="p").term.tolist() == ["sex"] and len(found) == 7


def test_a_nested_factor_or_a_name_for_each_face_leaves_the_other_interactions():
    trials, outcomes = simulated((6, 6), (6, 6), 1, np.random.default_rng(0))
    outcome = pd.Series(outcomes[:, 0], trials.index)
    trials = trials.assign(identity=trials.face.map("person {}".format), outcome=trials.view)
    assert usable_factors(trials, ["identity", "sex", "view"]) == ["sex", "view"]
    nested = trials.assign(kind=trials.sex.astype(str) + (trials.face.astype("category").cat.codes % 2).astype(str))
    found = condition_effects(nested, outcome, ["kind", "sex", "view", "group"]).set_index("term").estimate
    plain = condition_effects(trials, outcome, ["view", "group"]).set_index("term").loc["view:group"]
    assert np.isnan(found["kind:sex"]) and found["view:group"] == pytest.approx(plain.estimate, abs=plain.se / 2)
    by_name = condition_means(trials, outcome, ["outcome"])["mean"]
    assert by_name.tolist() == pytest.approx(outcome.groupby(trials.view).mean().tolist())


def test_a_level_that_one_face_carries_gets_no_number():
    trials, outcomes = simulated((10, 10), (1, 12), 1, np.random.default_rng(0))
    assert condition_effects(trials, pd.Series(outcomes[:, 0], trials.index), ["sex"]).p.isna().all()


@pytest.mark.parametrize("name", ["a first level", "zero"])
def test_one_participant_in_a_group_of_their_own_changes_no_test(name):
    trials, outcomes = simulated((8, 8), (6, 6), 1, np.random.default_rng(0))
    outcome, alone = pd.Series(outcomes[:, 0], trials.index), trials.participant == trials.participant.iloc[0]
    expected = condition_effects(trials[~alone], outcome[~alone], FACTORS)
    found = condition_effects(trials.assign(group=trials.group.astype(str).mask(alone, name)), outcome, FACTORS)
    assert found.p.notna().all() and found.p.tolist() == pytest.approx(expected.p.tolist())


def test_each_kind_of_response_has_its_measures():
    def names(**columns):
        return list(trial_measures(pd.DataFrame({"rt": [0.5, 0.7, None], **columns})))

    assert names(response=["a", "b", None], correct=[True, False, False]) == ["accuracy", "response time"]
    assert names(response=[1, 7, 3], correct=[None, True, None]) == ["rating", "accuracy", "response time"]
    assert names(response=[1, 7, 3]) == ["rating", "response time"]
    assert names(response=["woman", "man", "man"]) == ["share of woman", "response time"]
    assert names(response=["first", "second", "third"], chosen=list("xyz")) == ["response time"]
    assert names(response=list("aab"), threshold=[None, None, 0.2]) == ["threshold"]
    assert names() == []


def test_means_come_in_the_order_of_their_levels_and_a_column_of_names_is_no_factor():
    trials = pd.DataFrame({"participant": range(30), "face": "one", "level": [10, 2, 2] * 10, "name": range(30)})
    assert usable_factors(trials, ["name", "level", "face"]) == ["level"]
    means = condition_means(trials, trials.participant.astype(float), ["level"])
    assert means.condition.tolist() == ["level 2", "level 10"] and means["mean"].tolist() == [15, 13.5]
