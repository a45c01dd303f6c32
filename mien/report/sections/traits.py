"""Rated traits: each face's means, the raters' agreement, the traits' components, and kinds of rater."""

import pandas as pd

import analysis
from analysis.memory.scores import rater_panels
from analysis.traits.raters import rater_effects
from analysis.traits.structure import FEWEST_TRAITS, correlation_matrix, mean_ratings, trait_components

from ..section import Inputs, Section

TITLE = "Ratings"


def build(inputs: Inputs) -> Section | None:
    if not len(inputs.measures):
        return None
    ratings, reliability = inputs.ratings, inputs.reliability
    panels = {measure: rater_panels(rows).nunique() for measure, rows in inputs.measures.groupby("measure", sort=False)}
    section = Section({"reliability": reliability}, facts={"panels": panels})
    for note, rows in reliability[reliability.note.ne("")].groupby("note"):
        section.lacking[f"Agreement on {', '.join(map(analysis.figures.label, rows.measure))}"] = str(note)
    if len(ratings):
        section.tables["ratings"] = mean_ratings(ratings)
        _add_raters(section, inputs, ratings)
    if (traits := ratings.measure.nunique()) > 1:
        pairs = section.tables["trait_correlations"] = analysis.score_correlations(ratings)
        if traits >= FEWEST_TRAITS and pairs.r.notna().any():
            section.figures["trait_correlations.svg"] = analysis.figures.trait_correlations(correlation_matrix(pairs))
            _add_components(section, inputs, ratings)
    return section


def _add_components(section: Section, inputs: Inputs, ratings: pd.DataFrame) -> None:
    try:
        found = trait_components(ratings, inputs.rng("trait components"))
    except analysis.NotEnoughData as lack:
        section.lacking["The principal components of the traits"] = str(lack)
        return
    section.tables.update(trait_components=found.variance, trait_loadings=found.loadings, trait_scores=found.scores)
    if len(kept := found.variance[found.variance.kept]):
        section.figures["trait_loadings.svg"] = analysis.figures.trait_loadings(found.loadings, kept)


def _add_raters(section: Section, inputs: Inputs, ratings: pd.DataFrame) -> None:
    found = rater_effects(ratings, inputs.responses.attributes.reset_index(drop=True))
    for row in found.effects[found.effects.p.isna()].itertuples():
        section.lacking[f"{analysis.figures.label(row.measure).capitalize()} by the rater's {row.attribute}"] = row.note
    if len(found.effects):
        section.tables.update(rater_effects=found.effects, rater_means=found.means)
