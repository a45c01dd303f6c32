"""benchmarks/validity.py on fewer simulated studies, with bounds as wide as their number needs."""

import pytest
from scipy import stats

from benchmarks import validity


def assert_rare(share, studies):
    """No more errors than a true rate of 5% gives 199 times in 200."""
    assert round(share * studies) <= stats.binom.ppf(0.995, studies, 0.05)


def test_similarity_is_not_found_in_noise_though_the_papers_t_test_finds_it():
    found = validity.run(validity.similarity_null, 100)
    assert_rare(found["permutation p < .05"], 100)
    assert_rare(found["interval misses 0"], 100)
    assert found["the paper's t-test < .05"] > 0.11


def test_the_true_coding_of_the_sorts_comes_first_and_equal_ones_do_not_differ():
    found = validity.run(validity.similarity_effect, 30)
    assert found["true coding found"] == found["true coding first"] == 1
    assert_rare(found["equal codings differ"], 30)
    assert_rare(found["interval misses the true tau"], 30)


def test_categories_alone_are_not_found_within_categories():
    found = validity.run(validity.categories_null, 100)
    assert_rare(found["p within categories < .05"], 100)
    assert found["overall tau > 0"] > 0.95


def test_the_use_of_the_scale_makes_no_correlation():
    found = validity.run(validity.memory_null, 100)
    for share in found.drop("the same from raw means"):
        assert_rare(share, 100)
    assert found["the same from raw means"] > 0.11


def test_planted_memory_effects_are_found():
    assert validity.run(validity.memory_effect, 10).min() == 1
    assert validity.run(validity.regression_effect, 10).min() == 1


def test_guessing_is_not_taken_for_memory():
    for share in validity.run(validity.detection_null, 60):
        assert_rare(share, 60)


def test_regression_finds_nothing_in_noise():
    found = validity.run(validity.regression_null, 60)
    assert_rare(found["p < .05"], 60)
    assert abs(found["held-out r"]) < 0.03


def test_chance_at_the_papers_sizes_is_the_papers():
    assert validity.run(validity.chance_level, 5).tolist() == pytest.approx([0.33, 0.40], abs=0.015)
