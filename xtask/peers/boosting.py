"""Boosting with 100 trees, step 0.1, 20 rows a leaf and 255 bins, binning included.

The arguments are the work ("fit", "predict" or "rows", one at a time), the loss and the leaves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from timing import THREADS, Array, Timing, best_time, load, main, peak_megabytes, rmse

Predictor = Callable[[Array], Array]


def measure(
    package: str, arguments: list[str], fit: Callable[[], Predictor], test_x: Array, remark: str
) -> Timing:
    """Time `fit`, or the predictions of what it returns, and score those."""
    work, loss, _ = arguments
    before = peak_megabytes()
    predict = fit()
    if work == "predict":
        seconds = best_time(lambda: predict(test_x))
    elif work == "rows":
        seconds = best_time(lambda: [predict(test_x[row : row + 1]) for row in range(1000)])
    else:
        if growth := round(peak_megabytes() - before):
            remark += f"; a fit raises the peak by {growth} MB"
        seconds = best_time(fit)
    predicted, y = predict(test_x), load("test_y")
    if loss == "logistic":
        score = f"log loss {-np.mean(np.log(np.where(y == 1, predicted, 1 - predicted))):.4f}"
    else:
        score = f"RMSE {rmse(predicted, y):.4f}"
    return Timing(package, seconds, f"held-out {score}; {remark}")


def with_sgd(arguments: list[str]) -> Timing:
    """Time our own Python package."""
    import sgd

    x, y = load("x"), load("y")
    model = sgd.BoostRegressor(trees=100, leaves=int(arguments[2]), validation=0, n_jobs=THREADS)
    return measure(
        "sgd", arguments, lambda: model.fit(x, y).predict, load("test_x"), "`BoostRegressor`"
    )


def with_lightgbm(arguments: list[str]) -> Timing:
    """Time both of LightGBM's histogram layouts, and report the faster."""
    import lightgbm

    x, y, categorical = load("x"), load("y"), load("categorical").tolist()
    objective = "binary" if arguments[1] == "logistic" else "regression"
    settings = {
        "objective": objective,
        "num_leaves": int(arguments[2]),
        "num_threads": THREADS,
        "verbose": -1,
    }

    def timed(layout: str) -> Timing:
        def fit() -> Predictor:
            data = lightgbm.Dataset(x, y, categorical_feature=categorical)
            model = lightgbm.train(settings | {layout: True}, data, 100)
            return lambda rows: np.asarray(model.predict(rows, num_threads=THREADS))

        return measure("lightgbm", arguments, fit, load("test_x"), f"`{layout}`")

    return min(map(timed, ["force_row_wise", "force_col_wise"]), key=lambda run: run.seconds)


def with_xgboost(arguments: list[str]) -> Timing:
    """Time XGBoost on float32, which it would otherwise convert to."""
    import xgboost

    x, y, categorical = load("x").astype(np.float32), load("y"), load("categorical")
    kinds = ["c" if column in categorical else "q" for column in range(x.shape[1])]
    is_class = arguments[1] == "logistic"
    settings = {
        "objective": "binary:logistic" if is_class else "reg:squarederror",
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": int(arguments[2]),
        "max_bin": 255,
        "eta": 0.1,
        "lambda": 0,
        # It bounds a leaf's second derivatives, which count its rows only for squared loss.
        "min_child_weight": 1 if is_class else 20,
        "nthread": THREADS,
    }

    def fit() -> Predictor:
        data = xgboost.QuantileDMatrix(
            x, y, max_bin=255, feature_types=kinds, enable_categorical=True, nthread=THREADS
        )
        model = xgboost.train(settings, data, 100)
        return lambda rows: np.asarray(model.inplace_predict(rows))

    test_x = load("test_x").astype(np.float32)
    return measure("xgboost-cpu", arguments, fit, test_x, "`QuantileDMatrix`, float32")


def time_sklearn(arguments: list[str], model: Any) -> Timing:
    """Time one of scikit-learn's estimators."""
    x, y = load("x"), load("y")

    def fit() -> Predictor:
        model.fit(x, y)
        if arguments[1] == "logistic":
            return lambda rows: np.asarray(model.predict_proba(rows)[:, 1])
        return lambda rows: np.asarray(model.predict(rows))

    return measure("scikit-learn", arguments, fit, load("test_x"), f"`{type(model).__name__}`")


def with_sklearn(arguments: list[str]) -> Timing:
    """Time the histogram trees, whose defaults are these settings."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    is_class = arguments[1] == "logistic"
    kind = HistGradientBoostingClassifier if is_class else HistGradientBoostingRegressor
    categorical = load("categorical").tolist() or None
    model = kind(
        max_leaf_nodes=int(arguments[2]), early_stopping=False, categorical_features=categorical
    )
    return time_sklearn(arguments, model)


def with_exact_splits(arguments: list[str]) -> Timing:
    """Time Friedman's own algorithm, which tries every threshold: a check of quality, not speed."""
    from sklearn.ensemble import GradientBoostingRegressor

    model = GradientBoostingRegressor(
        loss=arguments[1], max_depth=None, max_leaf_nodes=31, min_samples_leaf=20, random_state=0
    )
    return time_sklearn(arguments, model)


if __name__ == "__main__":
    main(
        {
            "sgd": with_sgd,
            "lightgbm": with_lightgbm,
            "xgboost": with_xgboost,
            "sklearn": with_sklearn,
            "exact": with_exact_splits,
        }
    )
