"""Whatever holds the data, the model is the same; and bad input is refused in Python's words."""

import _thread
import sys
import threading
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sgd

X = np.random.default_rng(0).integers(0, 9, (50, 3))
Y = X @ [1.0, 2.0, 3.0]


@pytest.mark.parametrize(
    "x",
    [
        X.astype(np.float32),
        X.astype(">f8"),
        X.astype(np.uint8),
        X.astype(object),
        X.tolist(),
        np.asfortranarray(X, float),
        np.repeat(X, 2, axis=1).astype(float)[:, ::2],
        pd.DataFrame(X, dtype="Int64"),
        pd.DataFrame(X, index=range(50, 0, -1), dtype="Float32"),
        pl.DataFrame(X),
    ],
)
def test_numbers_are_the_same_in_any_container(x: Any) -> None:
    model = sgd.LinearRegressor().fit(x, Y)
    np.testing.assert_allclose(model.coef_, [1, 2, 3])
    np.testing.assert_allclose(model.predict(x), Y, atol=1e-9)


def test_columns_are_found_by_name(sales: pd.DataFrame) -> None:
    x = sales[["price", "town"]]
    model = sgd.BoostRegressor(trees=9).fit(x, sales["sold"])
    assert model.predict(sales.iloc[:, ::-1]).tolist() == model.predict(x).tolist()
    with pytest.raises(ValueError, match="town"):
        model.predict(x[["price"]])
    with pytest.warns(sgd.SgdWarning, match="Porto"):
        model.predict(x.assign(town="Porto"))


def test_warnings_count_rows_from_zero() -> None:
    dates = [f"2024-01-{day % 28 + 1:02}" for day in range(49)]
    with pytest.warns(sgd.SgdWarning, match=r"row 49 \(from 0\)"):
        sgd.LinearRegressor().fit(pd.DataFrame({"number": X[:, 0], "text": [*dates, "soon"]}), Y)
    totalled = pd.DataFrame({"number": [*X[:, 0], X[:, 0].sum()], "text": [*"ab" * 25, "Total"]})
    with pytest.warns(sgd.SgdWarning, match=r"row 50 \(from 0\)"):
        sgd.LinearRegressor().fit(totalled, [*Y, Y.sum()])


def test_one_row_is_predicted_as_it_is_among_many() -> None:
    x = X.astype(float)
    model = sgd.BoostRegressor().fit(x, Y)
    assert [model.predict(row[np.newaxis])[0] for row in x] == model.predict(
        pl.DataFrame(x)
    ).tolist()


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (sgd.BoostRegressor(lr=0), ValueError, "lr is 0"),
        (sgd.BoostRegressor(min_leaf=0), ValueError, "min_leaf is 0"),
        (sgd.BoostRegressor(trees=-1), ValueError, "trees is -1"),
        (sgd.BoostRegressor(trees="many"), TypeError, "trees is 'many'"),
        (sgd.BoostRegressor(loss="hinge"), ValueError, "loss.*hinge"),
        (sgd.BoostRegressor(quantile=0.9), ValueError, 'quantile needs loss="quantile"'),
        (sgd.BoostRegressor(group="ward"), ValueError, "group has 'ward'"),
        (sgd.BoostRegressor(n_jobs=0), ValueError, "n_jobs"),
        (sgd.LinearRegressor(l2=-1), ValueError, "l2 is -1"),
        (sgd.LinearRegressor(formula="y ~ poly(x0)"), ValueError, "poly"),
        (sgd.NetRegressor(layers="conv"), ValueError, "layers"),
        (sgd.NetRegressor(warm_up=2), ValueError, "warm_up is 2"),
        (sgd.NetRegressor(optimizer="sgd", lr=1e9), ValueError, "diverged.*lr"),
    ],
)
def test_a_bad_argument_is_named(model: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message) as raised:
        model.fit(X, Y)
    assert "--" not in str(raised.value) and "`" not in str(raised.value)


def test_a_bad_cell_is_placed() -> None:
    with pytest.raises(ValueError, match=r"row 7 \(from 0\).*sample_weight"):
        sgd.LinearRegressor().fit(X, Y, sample_weight=np.where(np.arange(50) == 7, -1, 1))
    with pytest.raises(ValueError, match=r"row 0 \(from 0\).*x1"):
        sgd.LinearRegressor().fit(X, Y).predict(np.array([[1, np.inf, 2]]))
    with pytest.raises(ValueError, match=r"row 7 \(from 0\).*negative"):
        sgd.BoostRegressor(loss="poisson").fit(X, np.where(np.arange(50) == 7, -1, 1))
    with pytest.raises(ValueError, match=r"row 1 \(from 0\).*x1"):
        sgd.NetRegressor(epochs=1).fit(X, Y).predict(np.array([[1, 2, 3], [1, 1e30, 3]]))


def test_a_damaged_or_absent_file_is_refused(tmp_path: Any) -> None:
    with pytest.raises(FileNotFoundError):
        sgd.load(tmp_path / "m")
    (tmp_path / "m").write_text("no model")
    with pytest.raises(ValueError, match="model"):
        sgd.load(tmp_path / "m")


@pytest.mark.usefixtures("heeding_ctrl_c")
def test_a_fit_shows_progress_lets_python_run_and_stops_on_ctrl_c(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    has_shown = threading.Event()

    def interrupt() -> None:
        has_shown.wait()
        _thread.interrupt_main()

    monkeypatch.setattr(sys.stderr, "write", lambda text: "round" in text and has_shown.set())
    threading.Thread(target=interrupt, daemon=True).start()
    model = sgd.NetRegressor(epochs=10**9, verbose=True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert not hasattr(model, "n_features_in_")


def test_booleans_are_ones_and_zeros() -> None:
    flags = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 4})
    y = flags["a"] + 10.0 * flags["b"]
    for fitted, given in [(flags, flags.astype(float)), (flags.astype(float), flags)]:
        model = sgd.LinearRegressor().fit(fitted, y)
        np.testing.assert_allclose(model.coef_, [1, 10])
        np.testing.assert_allclose(model.predict(given), y, atol=1e-9)
    with pytest.raises(ValueError, match="ignore has False"):
        sgd.LinearRegressor(ignore=[False, True]).fit(flags, y)


def test_contributions_are_the_log_odds_of_the_second_class() -> None:
    model = sgd.LinearClassifier(l2=0.1).fit(X, np.where(Y > 24, "10", "2"))
    second = model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(sum(model.contributions(X).values()), np.log(second / (1 - second)))


def test_a_loaded_model_finds_columns_named_like_an_arrays(tmp_path: Any) -> None:
    frame = pd.DataFrame(X, columns=["x0", "x1", "x2"])
    sgd.LinearRegressor().fit(frame, Y).save(tmp_path / "m")
    np.testing.assert_allclose(sgd.load(tmp_path / "m").predict(frame.iloc[:, ::-1]), Y, atol=1e-9)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_formulas_target_is_its_own_column_and_may_be_missing(frame: Any) -> None:
    table = frame({"Y": [1.0, 2.0, 3.0, 5.0], "y": [2.0, 4.0, None, 10.0]})
    np.testing.assert_allclose(sgd.LinearRegressor(formula="y ~ .").fit(table).coef_, [2])


def test_one_bright_pixel_does_not_rescale_the_other_images() -> None:
    images = np.random.default_rng(0).random((20, 4, 4))
    model = sgd.NetClassifier(epochs=2).fit(images, [0, 1] * 10)
    before = model.predict_proba(images)
    images[0, 0, 0] = 1.2
    np.testing.assert_allclose(model.predict_proba(images)[1:], before[1:], rtol=1e-5)
