from dataclasses import replace

import numpy as np
import pytest
from statsmodels.multivariate.cancorr import CanCorr

import facemodel
import stimuli
from facemodel.heads.synthetic import planted
from mien_io import MienError
from tests.facemodel import toy_heads


@pytest.fixture(scope="module")
def synthetic():
    heads = facemodel.synthetic_heads(200, np.random.default_rng(0))
    targets = heads.only([face for face in heads.faces if face.role == "target"])
    faces = facemodel.head_set(targets, facemodel.Frame(width=64, height=80))
    return faces, heads.people, facemodel.measured_attributes(faces)


@pytest.fixture(scope="module")
def drawn(cartoon_set):
    """The cartoons, with the left upper lid and eyebrow numbered from the outside in, as Psychomorph has them."""
    order = np.arange(189)
    order[18:23], order[71:77] = np.arange(22, 17, -1), np.arange(76, 70, -1)
    template = replace(cartoon_set.template, shape=cartoon_set.template.shape[order])
    return replace(cartoon_set, shapes=cartoon_set.shapes[:, order], template=template)


def explored(faces, name, attributes, covariates=None):
    split = facemodel.cut_apart(faces, name)
    pairs = facemodel.correlate(split, np.random.default_rng(0), covariates=covariates)
    cosines = facemodel.cosines(split, pairs, attributes)
    return split, pairs, cosines, facemodel.sentences(pairs, attributes, cosines)


def test_an_attribute_vector_is_the_covariance_with_the_ratings_and_scores_follow_it():
    rng = np.random.default_rng(0)
    shapes, ratings = rng.normal(5, 1, (30, 4, 2)), rng.normal(7, 2, 30)
    vector = facemodel.attribute_vector(shapes, ratings)
    assert vector.ravel() == pytest.approx(np.cov(ratings, shapes.reshape(30, -1).T, ddof=0)[0, 1:])
    moved = np.array([facemodel.apply_attribute(shapes[0], vector, amount) for amount in (-2, 0, 2)])
    assert facemodel.attribute_scores(moved, vector) == pytest.approx(np.array([-2, 0, 2]) * np.sum(vector**2))
    ratings[:5] = np.nan
    assert facemodel.attribute_vector(shapes, ratings) == pytest.approx(
        facemodel.attribute_vector(shapes[5:], ratings[5:])
    )


def test_scores_from_inner_products_are_equation_8(drawn):
    attribute, inner = (
        facemodel.measured_attributes(drawn)[0],
        drawn.shapes[:, drawn.regions["inner"]],
    )
    plain = facemodel.attribute_scores(inner, facemodel.attribute_vector(inner, attribute.values))
    assert facemodel.scores_on(drawn, [attribute])[0] == pytest.approx(plain / plain.std())


def test_measures_follow_the_traits_that_the_heads_were_made_from(synthetic):
    _, people, attributes = synthetic
    measured = {attribute.name: attribute.values for attribute in attributes}
    same = ["eye width", "eye spacing", "nose width", "mouth width", "upper lip", "jaw width", "nose projection"]
    others = {"eyebrow curve": "brow arch", "eyebrow thickness": "brow thickness", "beard shadow": "beard"}
    others |= {"cheek fullness": "full cheeks", "lip darkness": "lip darkness", "underbite": "underbite"}
    for name, trait in (dict(zip(same, same, strict=True)) | others).items():
        assert np.corrcoef(measured[name], people[trait])[0, 1] > 0.7, name
    assert np.corrcoef(measured["skin tone"], people["skin tone"])[0, 1] < -0.9  # the trait is how dark it is
    assert np.corrcoef(measured["nose profile"], people["nose hump"])[0, 1] < -0.3


def test_photographs_have_forty_measures_with_the_right_signs(drawn):
    shapes = drawn.shapes.copy()
    shapes[0, [87, 93], 0] += -4, 4
    shapes[1, [73, 74, 83, 84, 79, 80, 85, 86], 1] -= 4
    measured = {own.name: own.values for own in facemodel.measured_attributes(replace(drawn, shapes=shapes))}
    assert len(measured) >= 40
    assert (measured["mouth width"].argmax(), measured["eyebrow curve"].argmax()) == (0, 1)


def test_landmarks_of_no_known_scheme_are_not_measured(synthetic):
    faces = synthetic[0]
    disordered = replace(faces, template=replace(faces.template, landmarks=faces.template.landmarks[::-1]))
    for unknown in (disordered, facemodel.head_set(toy_heads.heads(), faces.template.frame)):
        with pytest.raises(MienError, match="none of the schemes"):
            facemodel.measured_attributes(unknown)


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("upper-lower", {("nose width", "mouth width")}),
        ("shape-texture", {("chin width", "beard shadow"), ("lower lip", "lip darkness")}),
        ("front-side", {("lip thickness", "pout"), ("eyebrow height", "brow ridge")}),
    ],
)
def test_the_planted_correlations_are_found_and_named(synthetic, name, named):
    _, pairs, _, sentences = explored(synthetic[0], name, synthetic[2])
    assert pairs.reliable == len(planted(name))
    assert named <= set(zip(sentences["first"], sentences.second, strict=True))
    ends = {attribute.name: (attribute.low, attribute.high) for attribute in synthetic[2]}
    for row in sentences.dropna().itertuples():
        same_ends = any(
            row.sentence.lower().startswith(a) and row.sentence.endswith(f" {b}.")
            for a, b in zip(ends[row.first], ends[row.second], strict=True)
        )
        assert same_ends == (row.r > 0)


def test_faces_put_together_from_different_people_have_no_pairs(synthetic):
    faces, order = synthetic[0], np.random.default_rng(0).permutation(200)
    shapes = np.where(faces.regions["lower"][:, None], faces.shapes[order], faces.shapes)
    shuffled = replace(faces, shapes=shapes, textures=faces.textures[order[::-1]])
    for name in ("upper-lower", "shape-texture"):
        _, pairs, cosines, sentences = explored(shuffled, name, facemodel.measured_attributes(shuffled))
        assert (pairs.reliable, len(cosines), len(sentences)) == (0, 0, 0)


def test_a_covariate_is_taken_out_as_by_regression(synthetic):
    faces, sex = facemodel.with_covariates(synthetic[0], ["sex"])
    split, pairs, cosines, _ = explored(faces, "shape-texture", facemodel.column_attributes(faces, "sex"), sex)
    assert pairs.reliable == len(planted("shape-texture")) - 1
    assert cosines.empty  # nothing is left of sex
    scores = []
    for values in (split.values(split.seen, "shape"), split.values(split.unseen, "texture")):
        for group in (0, 1):
            values[sex[:, 0] == group] -= values[sex[:, 0] == group].mean(axis=0)
        scores.append(facemodel.pca(values, 35).scores)
    assert pairs.table.r.to_numpy() == pytest.approx(CanCorr(*scores).cancorr, abs=1e-4)


def test_many_covariates_make_no_pairs_out_of_noise(drawn):
    rng, found = np.random.default_rng(0), 0
    for _ in range(12):
        noise = rng.normal(size=drawn.shapes.shape)
        split = facemodel.cut_apart(replace(drawn, shapes=drawn.template.shape + noise), "upper-lower")
        found += facemodel.correlate(split, rng, 5, rng.normal(size=(44, 20))).reliable > 0
    assert found <= 2


def test_cosines_and_steps_are_those_of_the_faces_own_vectors(drawn):
    attributes = facemodel.measured_attributes(drawn)
    split, pairs, *_ = explored(drawn, "upper-lower", attributes)
    values = split.values(split.unseen, "shape").reshape(44, -1)
    pattern = facemodel.attribute_vector(values, pairs.variates(1)[:, 0]) * 44 / 43
    assert pairs.step(1, 0) @ values == pytest.approx(pattern, abs=1e-6)
    axes, chin = facemodel.pca(values, 8).axes, next(own for own in attributes if own.name == "chin length")
    for directions in ("patterns", "weights"):
        a, b = axes @ facemodel.attribute_vector(values, chin.values), axes @ (pairs.step(1, 0, directions) @ values)
        table = facemodel.cosines(split, pairs, [chin], directions).query("pair == 1 and part == 'lower'")
        assert table.cosine.item() == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def test_a_part_is_pictured_with_the_other_left_alone(drawn):
    split, pairs, *_ = explored(drawn, "eyes-mouth", [])
    ((apart, _),) = stimuli.Mover(drawn).along_pairs(split, pairs, 1, "patterns")
    eyes, mouth = (np.abs(apart[at].astype(int) - apart[at + 1]) for at in (0, 2))
    assert eyes[70:100].sum() > 20 * eyes[130:160].sum()
    assert mouth[130:160].sum() > 20 * mouth[70:100].sum()
