"""Least squares, directly and by stochastic descent, in float64."""

import numpy as np

from timing import Array, Timing, best_time, load, main, rmse


def with_lstsq(_: list[str]) -> Timing:
    """Time LAPACK's solver, on a matrix already in its column order and with its column of ones."""
    y = load("y")
    x = np.asfortranarray(np.column_stack([np.ones(len(y)), load("x")]))

    def solve() -> Array:
        return np.asarray(np.linalg.lstsq(x, y)[0])

    return Timing("numpy", best_time(solve), f"RMSE {rmse(x @ solve(), y):.5f}; `linalg.lstsq`")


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
