"""Linear models on a cluster of processes."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client

import sgd


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        yield client


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (sgd.LinearRegressor(), "sold"),
        (sgd.LinearRegressor(loss="poisson", l1=0.05, l2=0.01), "sold"),
        (sgd.LinearClassifier(l2=0.01), "level"),
    ],
    ids=repr,
)
def test_a_frame_in_sorted_parts_gives_the_model_of_one_machine(sales, model, target):
    sales = sales.sort_values(["level", "town"], ignore_index=True)
    columns = ["price", "staff", "town", "shelf", "open"]
    predict = getattr(model, "predict_proba", model.predict)
    model.fit(sales[columns], sales[target])
    expected, names = predict(sales[columns]), [*model.summary().coefficients["name"]]
    parts = dd.from_pandas(sales, npartitions=5)
    model.fit(parts[columns], parts[target])
    assert [*model.summary().coefficients["name"]] == names
    np.testing.assert_allclose(predict(parts[columns]).compute(), expected, atol=1e-6)


def test_a_worker_that_dies_in_the_middle_changes_nothing(client, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 5)) + [0, 0, 0, 0, 1e6]
    y = x[:, 0] - x[:, 1] + rng.logistic(size=4000) > 0
    weights = rng.integers(0, 3, 4000)

    def read(block):
        with (tmp_path / "reads").open("a") as log:
            print(file=log)
        # Each pass reads the four blocks, so this is during Newton's steps.
        if (tmp_path / "reads").stat().st_size > 14 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return block

    rows = da.from_array(x, chunks=(1000, 5)).map_blocks(read, meta=x[:0])
    model = sgd.LinearClassifier().fit(rows, da.from_array(y, chunks=700), weights)
    assert (tmp_path / "died").exists()
    expected = sgd.LinearClassifier().fit(x, y, weights)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(x), expected.predict_proba(x), atol=1e-6)


def test_what_needs_all_the_rows_is_refused():
    x = da.from_array(np.arange(40.0).reshape(20, 2) % 7, chunks=10)
    with pytest.raises(sgd.OptionError, match="l2"):
        sgd.LinearRegressor(l2="auto").fit(x, x[:, 0])
    with pytest.raises(ValueError, match="linear"):
        sgd.BoostRegressor().fit(x, x[:, 0])
