"""Least squares, directly and by stochastic descent, in float64."""

from functools import partial

import numpy as np

from timing import Timing, best_time, load, main, quickest, rmse


def with_lstsq(_: list[str]) -> Timing:
    """Time LAPACK's solvers, on a matrix in their column order, with its column of ones."""
    from scipy.linalg import lstsq

    y = load("y")
    x = np.asfortranarray(np.column_stack([np.ones(len(y)), load("x")]))
    ways = {
        driver: partial(lstsq, x, y, check_finite=False, lapack_driver=driver)
        for driver in ("gelsy", "gelsd", "gelss")
    }
    seconds, driver = quickest(ways)
    return Timing("scipy", seconds, f"RMSE {rmse(x @ ways[driver]()[0], y):.5f}; `{driver}`")


def with_sgd(_: list[str]) -> Timing:
    """Time shuffled epochs with no penalty, no averaging and no check that the data is finite."""
    import sklearn
    from sklearn.linear_model import SGDRegressor

    sklearn.set_config(assume_finite=True)
    x, y = load("x"), load("y")
    model = SGDRegressor(penalty=None, max_iter=5, tol=None, learning_rate="constant", eta0=1e-4)
    seconds = best_time(lambda: model.fit(x, y))
    return Timing("scikit-learn", seconds, f"RMSE {rmse(model.predict(x), y):.5f}; `SGDRegressor`")


if __name__ == "__main__":
    main({"lstsq": with_lstsq, "sgd": with_sgd})
