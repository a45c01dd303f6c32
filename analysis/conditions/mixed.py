"""The test of each factor and interaction, in a mixed model with crossed participants and faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
from scipy.linalg import qr
from scipy.special import stdtr, stdtrit

from mien_io import MienError, one_blas_thread

from ..inference import FEWEST_PARTICIPANTS, require
from ..shares import FEWEST_FACES
from .factors import is_slope, rare_levels
from .fitting import LOGIT, SEPARATED, Fit, FitFailed, Grouping, Link, fit_mixed, is_separated
from .jackknife import jackknife_test
from .terms import HIGHEST_ORDER, Terms

INTERCEPT = "(intercept)"
NUMBERS = ["estimate", "se", "df", "ci_low", "ci_high", "p"]  # the columns that are blank for an untested term
MOST_WORK = 2e10  # multiplications in one step of a fit
MOST_ROLES = 6  # more people than this in one trial are an average of them
UNEQUAL = 1.5  # the ratio of two groups' sizes from which a shared variance would mislead
INCOMPLETE = "some of its conditions have no trials"
TOO_FEW = f"not enough data, needs {FEWEST_PARTICIPANTS} participants and faces at each level, apart from other factors"


@one_blas_thread()
def effects(trials: pd.DataFrame, outcome: str, factors: Sequence[str]) -> pd.DataFrame:
    """Test each factor and interaction in a mixed model with crossed participants and faces.

    Participants and faces each have a random intercept, and an uncorrelated random slope for every term that varies
    within them. In lme4 that is ``y ~ a * b + (a * b || participant) + (a * b || face)``. Each term gets a t test with
    Satterthwaite's degrees of freedom. An outcome of 0 and 1 is modelled in logits.

    Parameters
    ----------
    trials
        A row for each trial, with the column `participant`, and `face` where there are faces. Fewer than 5 faces are
        not treated as a sample. A row that lacks a value is left out.
    outcome
        The name of a column of numbers, or of true and false.
    factors
        Names of columns. One with two levels is coded -½ and +½ in sorted order, and any other that is all numbers is
        centred. One with more levels has a term `factor[level]` for each but the first, which is that level less the
        first. A level that fewer than 3 participants or faces have is left out.

    Returns
    -------
    pandas.DataFrame
        A row for each term, such as `a`, `b` and `a:b`, with its `estimate`, `se`, `df`, `ci_low`, `ci_high` (95%) and
        uncorrected `p`. Where a term cannot be tested or the fit fails, these are NaN and `note` says why.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> cells = pd.MultiIndex.from_product([range(12), range(10), ["inverted", "upright"]])
    >>> trials = cells.to_frame(index=False, name=["participant", "face", "view"])
    >>> trials["correct"] = rng.random(len(trials)) < np.where(trials.view == "upright", 0.9, 0.6)
    >>> effects(trials, "correct", ["view"]).query("p < 0.05").term.tolist()
    ['view']
    """
    factors = [factors] if isinstance(factors, str) else list(dict.fromkeys(factors))
    needed = ["participant", outcome, *factors]
    for name in (name for name in needed if name not in trials):
        raise MienError(f"The trials have no column {name!r}. They have {', '.join(map(str, trials.columns))}.")
    trials = trials.assign(face=trials.face.astype(object).fillna("") if "face" in trials else "")
    trials = trials.dropna(subset=needed).reset_index(drop=True)
    values = pd.to_numeric(trials[outcome], errors="coerce").astype(float)
    for value in trials[outcome][~np.isfinite(values)]:
        raise MienError(f"The outcome {outcome!r} must hold numbers, or true and false, but it holds {value!r}.")
    require(trials.participant.nunique(), FEWEST_PARTICIPANTS, "participants")
    table = term_tests(trials, values, factors, LOGIT if values.isin([0, 1]).all() else None)
    return table[table.term != INTERCEPT].drop(columns="compared").reset_index(drop=True)


@dataclass(frozen=True)
class Model:
    """The fixed and random parts of a mixed model, with the trials that it is for."""

    trials: pd.DataFrame
    factors: list[str]
    terms: Terms

    @classmethod
    def of(cls, trials: pd.DataFrame, factors: Sequence[str], highest_order: int = HIGHEST_ORDER) -> "Model":
        """Leave out the trials of rare levels, and then any factor that no longer varies."""
        trials = trials[~rare_levels(trials, factors).any(axis=1)]
        varying = [name for name in factors if trials[name].nunique() > 1]
        return cls(trials, varying, Terms.of(trials, varying, highest_order))

    @property
    def samples(self) -> dict[str, np.ndarray]:
        """The participants and, if they are enough, the faces. They are numbered in the order in which they come."""
        names = ["participant", *["face"] * (self.trials.face.nunique() >= FEWEST_FACES)]
        return {name: pd.factorize(self.trials[name])[0] for name in names}

    @property
    def interval_over(self) -> str:
        return " and ".join(f"{name}s" for name in self.samples)

    def groupings(self) -> list[Grouping]:
        found = [self._grouping(labels) for labels in self.samples.values()]
        return [*found, *self._people_shown(found[1])] if len(found) > 1 else found

    def is_separated(self, outcome: pd.Series) -> bool:
        return is_separated(self.terms.columns, outcome[self.trials.index].to_numpy(float))

    def fit(self, outcome: pd.Series, link: Link | None) -> Fit:
        """A column that repeats others gets a coefficient of 0. `Terms.support` tells which can be trusted."""
        columns, groupings = self.terms.columns, self.groupings()
        sizes = sorted(one.size for one in groupings)
        if sum(sizes) * (sum(sizes[:-1]) + columns.shape[1]) ** 2 > MOST_WORK:
            raise TooLarge("the model has too many terms for so many participants and faces")
        triangle, order = qr(columns / np.linalg.norm(columns, axis=0), mode="r", pivoting=True)
        kept = np.eye(columns.shape[1])[np.sort(order[: np.sum(np.abs(np.diag(triangle)) > 1e-7)])]
        fit = fit_mixed(columns @ kept.T, outcome[self.trials.index].to_numpy(float), groupings, link)
        covariance, derivatives = kept.T @ fit.covariance @ kept, kept.T @ fit.derivatives @ kept
        return Fit(fit.coefficients @ kept, covariance, derivatives, fit.of_variances, fit.shortfall)

    def _grouping(self, labels: np.ndarray) -> Grouping:
        """A slope for each term that varies within members. Groups of unequal size get variances of their own."""
        members = self.trials[self.factors].groupby(labels)
        within = {name for name in self.factors if members[name].nunique().gt(1).sum() > 1}
        slopes = [True, *(factors <= within for factors in self.terms.factors)]
        between = [name for name in self.factors if name not in within and not is_slope(self.trials[name].unique())]
        strata = np.zeros(labels.max() + 1, int)
        if between:
            cells = members.first().groupby(between, sort=False, observed=True).ngroup().to_numpy()
            sizes = np.bincount(cells)
            if sizes.min() >= FEWEST_PARTICIPANTS and sizes.max() >= UNEQUAL * sizes.min():
                strata = cells
        return Grouping(labels[:, None], self.terms.columns[:, slopes], strata)

    def _people_shown(self, faces: Grouping) -> list[Grouping]:
        """Where a person is also shown in other faces' trials, as a foil is, they have an effect in every role."""
        if "made_from" not in self.trials or not self.trials.made_from.map(lambda own: isinstance(own, tuple)).all():
            return []
        if not 1 < self.trials.made_from.map(len).max() <= MOST_ROLES:
            return []
        roles = np.array(list(zip_longest(*self.trials.made_from)), object).T
        members = pd.factorize(roles.ravel())[0].reshape(roles.shape)
        pairings = np.unique((members * len(faces.strata) + faces.members)[members >= 0])
        if len(pairings) == members.max() + 1:
            return []
        simple = [True, *(len(factors) == 1 for factors in self.terms.factors)]
        return [Grouping(members, self.terms.columns[:, simple], np.zeros(members.max() + 1, int))]


class TooLarge(FitFailed):
    """The fit would take minutes."""


def term_tests(
    trials: pd.DataFrame,
    outcome: pd.Series,
    factors: Sequence[str],
    link: Link | None,
    highest_order: int = HIGHEST_ORDER,
) -> pd.DataFrame:
    """The table of `effects`, with the intercept first, and with the levels that each term has `compared`.

    `outcome` has a value for some of the trials. A model that is too large is tested by `jackknife_test`. Where a
    condition is at the ceiling or the floor, the interactions that would be infinite are left out, highest order first.
    """
    model = Model.of(trials.loc[outcome.index], factors, highest_order)
    whole = model.terms
    while link and highest_order > 1 and len(model.trials) and model.is_separated(outcome):
        highest_order -= 1
        model = Model.of(model.trials, model.factors, highest_order)
    terms, samples, note = model.terms, list(model.samples.values()), ""
    found = np.full((3, terms.columns.shape[1]), np.nan)
    supported = np.isfinite(terms.support(samples) if len(model.trials) else found[0])
    try:
        if supported.any():
            fit = model.fit(outcome, link)
            found = np.array([fit.coefficients, *fit.error_and_freedom(np.eye(len(supported)))])
    except TooLarge as reason:
        values, who = outcome[model.trials.index].to_numpy(float), model.trials[["participant", "face"]].to_numpy().T
        quick, note = (
            jackknife_test(terms, values[:, None], who[0], who[1], link),
            f"tested by a jackknife, as {reason}",
        )
        found = np.hstack([quick.mean, quick.error, quick.freedom]).T
    except FitFailed as reason:
        note = str(reason)
    table = t_tests([INTERCEPT, *terms.names], *np.where(supported, found, np.nan))
    table = table.assign(note=np.where(supported, note, TOO_FEW), compared=[{}, *terms.compared])
    blank: list[dict[str, object]] = [
        {"term": name, "note": TOO_FEW, "compared": {name: ()}} for name in factors if name not in model.factors
    ]
    for name, compared in zip(whole.names, whole.compared, strict=True):
        if name not in terms.names:
            blank.append({"term": name, "note": SEPARATED, "compared": compared})
    for some in whole.left_out:
        blank.append({"term": ":".join(some), "note": INCOMPLETE, "compared": dict.fromkeys(some, ())})
    return pd.DataFrame([*table.to_dict("records"), *blank]).assign(interval_over=model.interval_over)


def t_tests(terms: Sequence[str], estimate: np.ndarray, error: np.ndarray, freedom: np.ndarray) -> pd.DataFrame:
    """A row for each term, with its 95% interval and its two-sided p."""
    error, freedom = (np.where(np.isnan(estimate), np.nan, values) for values in (error, freedom))
    margin, p = error * stdtrit(freedom, 0.975), 2 * stdtr(freedom, -np.abs(estimate) / error)
    columns = {
        "estimate": estimate,
        "se": error,
        "df": freedom,
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
    }
    return pd.DataFrame({"term": terms, **columns, "p": p})
