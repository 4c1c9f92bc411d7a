"""Formulas, weights and convergence, as Python sees them."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import cross_val_score

import sgd


@pytest.mark.parametrize(
    ("response", "inverse"),
    [
        ("log(y)", np.exp),
        ("sqrt(y)", np.square),
        ("I(y^-1)", np.reciprocal),
        ("I(y^-1)", lambda image: -1 / image),
        ("I(y^3)", lambda image: np.cbrt(image - 2)),
    ],
)
def test_predictions_and_scores_are_in_the_targets_units(response: str, inverse: Any) -> None:
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x": rng.uniform(1, 3, 200)})
    y = inverse(x["x"] + rng.normal(0, 0.01, 200))
    model = sgd.LinearRegressor(formula=f"{response} ~ x").fit(x, y)
    assert model.score(x, y) == r2_score(y, model.predict(x)) > 0.99
    assert cross_val_score(model, x, y, scoring="r2").min() > 0.99
    assert cross_val_score(model, x.assign(y=y)).min() > 0.99
    lower, upper = model.predict_interval(x, 0.9).T
    assert 0.85 < np.mean((lower < y) & (y < upper)) < 0.95


@pytest.mark.filterwarnings("ignore::sgd.SgdWarning")
def test_class_weights_shift_the_fit_and_leave_the_scores_unweighted() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 1))
    y = np.where(x[:, 0] + rng.logistic(size=150) > 0, 10, 2)
    weights = {2: 1, 10: 10}
    ours = sgd.LinearClassifier(class_weight=weights).fit(x, y)
    theirs = LogisticRegression(C=np.inf, tol=1e-12, class_weight=weights).fit(x, y)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)
    assert ours.summary().statistics == {}
    for model in ours, sgd.BoostClassifier(class_weight=weights, trees=5, validation=0).fit(x, y):
        accuracy = accuracy_score(y, model.predict(x))
        assert model.scores_["training"]["accuracy"] == pytest.approx(accuracy)


def test_weights_count_observations_only_when_asked() -> None:
    x, y, counts = np.arange(5.0)[:, None], np.array([1.0, 3, 2, 5, 3]), [10, 20, 10, 30, 10]
    for are_counts, freedom in (False, 3), (True, 78):
        model = sgd.LinearRegressor(frequency_weights=are_counts).fit(x, y, counts)
        assert model.summary().statistics["degrees_of_freedom"] == freedom


def test_proportions_are_fitted_as_their_trials_would_be() -> None:
    x, successes = np.arange(4.0)[:, None], np.array([1, 4, 3, 9])
    shares = sgd.LinearRegressor(loss="logistic").fit(x, successes / 10, [10] * 4)
    trials = sgd.LinearClassifier().fit(
        x.repeat(10, axis=0), (np.arange(10) < successes[:, None]).ravel()
    )
    np.testing.assert_allclose(shares.predict(x), trials.predict_proba(x)[:, 1])


def test_a_fit_that_misses_its_optimum_warns() -> None:
    x = np.column_stack([np.arange(50.0), np.arange(50) + 1e-3 * (np.arange(50) % 3)])
    with pytest.warns(sgd.SgdWarning, match="did not converge"):
        sgd.LinearRegressor(lr=0.1).fit(x, np.arange(50.0) % 3)
