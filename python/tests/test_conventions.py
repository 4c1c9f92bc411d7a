"""The estimators in scikit-learn's own checks and tools."""

import pickle
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sgd

ESTIMATORS = [
    sgd.LinearRegressor,
    sgd.LinearClassifier,
    sgd.BoostRegressor,
    sgd.BoostClassifier,
    sgd.NetRegressor,
    sgd.NetClassifier,
]
# The Rust tests show that a weight of 2 is the row twice for networks too, to four digits.
WEIGHTS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
SINGLE_PRECISION = dict.fromkeys(
    WEIGHTS, "it allows an error of 1e-7, and networks sum in single precision"
)
EXPECTED_FAILURES: dict[type, dict[str, str]] = {
    sgd.NetRegressor: SINGLE_PRECISION,
    sgd.NetClassifier: SINGLE_PRECISION,
}


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks(kind: Any) -> None:
    expected = EXPECTED_FAILURES.get(kind, {})
    results = check_estimator(kind(), expected_failed_checks=expected, on_fail=None)
    failed = {
        each["check_name"]: each["exception"]
        for each in results
        if each["status"] in ("failed", "xfail")
    }
    assert failed.keys() == expected.keys(), failed


def test_a_search_over_a_pipeline_is_the_same_on_two_dask_workers() -> None:
    x, y = make_friedman1(300, random_state=0)
    pipeline = make_pipeline(StandardScaler(), sgd.BoostRegressor(validation=0))
    search = GridSearchCV(pipeline, {"boostregressor__trees": [2, 50]}, cv=3)
    alone = search.fit(x, y).cv_results_["mean_test_score"]
    with (
        Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client,
        joblib.parallel_config(backend="dask"),
    ):
        spread = search.set_params(n_jobs=2).fit(x, y).cv_results_["mean_test_score"]
        tasks_done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks_done.values()) > 0
    assert spread.tolist() == alone.tolist()
    assert search.best_params_ == {"boostregressor__trees": 50}


def test_least_squares_scores_and_weighs_as_scikit_learns_does() -> None:
    x, y = make_friedman1(100, random_state=0)
    ours, theirs = sgd.LinearRegressor(), LinearRegression()
    np.testing.assert_allclose(cross_val_score(ours, x, y), cross_val_score(theirs, x, y))
    ours.fit(x, y, sample_weight=x[:, 0])
    theirs.fit(x, y, sample_weight=x[:, 0])
    np.testing.assert_allclose([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_])


@pytest.mark.parametrize("labels", [[2, 10], ["b", "B"], [False, True], [-1.0, 1.0], [10, 9, -3]])
def test_classes_are_in_scikit_learns_order(labels: list[Any]) -> None:
    x, species = load_iris(return_X_y=True)
    x, y = x[:, 1:2], np.array(labels)[species % len(labels)]
    ours = sgd.LinearClassifier().fit(x, y)
    theirs = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cg").fit(x, y)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


def test_a_pickle_keeps_names_and_predictions(sales: pd.DataFrame) -> None:
    x = sales.drop(columns=["sold", "level"])
    model = sgd.BoostClassifier(trees=5).fit(x, sales["level"])
    again = pickle.loads(pickle.dumps(model))
    assert again.feature_names_in_.tolist() == x.columns.tolist()
    assert again.predict_proba(x).tolist() == model.predict_proba(x).tolist()


@pytest.mark.parametrize("family", ["Linear", "Boost", "Net"])
def test_the_parameters_are_the_librarys_options(family: str) -> None:
    """Each is spelt once in Rust, and once in a dataclass for scikit-learn to see."""
    parameters = {*getattr(sgd, f"{family}Regressor")().get_params()}
    of_reading = {"categorical", "numeric", "ignore", "missing", "not_missing", "decimal"}
    of_reading |= {"text", "date_order", "group", "time", "offset", "exposure"}
    of_the_call = {"refit", "folds", "checkpoint", "resume", "stop_after", "n_jobs", "verbose"}
    assert parameters - of_reading - of_the_call == {*sgd._sgd.options(family.lower())}


def test_errors_say_in_their_attributes_what_was_wrong() -> None:
    x, y = np.arange(40.0)[:, None] % 7, np.arange(40.0)
    for estimator, option in [
        (sgd.BoostRegressor(min_leaf=0), "min_leaf"),
        (sgd.NetRegressor(optimizer="adam:beta=2"), "optimizer"),
        (sgd.LinearRegressor(solver="lu"), "solver"),
    ]:
        with pytest.raises(sgd.OptionError, match=option) as refusal:
            estimator.fit(x, y)
        assert refusal.value.option == option
    with pytest.raises(sgd.DivergenceError) as divergence:
        sgd.LinearRegressor(lr=50).fit(x, y)
    assert pickle.loads(pickle.dumps(divergence.value)).lr == 50
    cells = x.astype(object)
    cells[5, 0] = "n.d."
    with pytest.raises(sgd.DataError) as fault:
        sgd.LinearRegressor().fit(cells, y)
    assert (fault.value.row, fault.value.column) == (5, "x0")


def test_a_rules_constants_reach_every_call() -> None:
    x, y = np.arange(40.0)[:, None] % 7, np.arange(40.0)
    rules = ["sgd:lr=0.01", "momentum:beta=0:lr=0.01"]
    for estimator in sgd.LinearRegressor(epochs=2), sgd.NetRegressor(epochs=2):
        plain, same = (estimator.set_params(optimizer=rule).fit(x, y).predict(x) for rule in rules)
        np.testing.assert_allclose(same, plain, rtol=1e-5)
    race = sgd.race("valley", optimizer=rules).standings
    assert [*race["optimizer"]] == rules and race["value"][0] == race["value"][1]
    plain, same = sgd.theory(x, y, optimizer=rules, steps=50, runs=3).curves
    assert same["mean_gap"] == pytest.approx(plain["mean_gap"])
