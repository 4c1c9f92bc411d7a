"""Ctrl-C ends every long call, and leaves none of its threads."""

import _thread
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import sgd

TASKS = Path("/proc/self/task")
pytestmark = pytest.mark.skipif(not TASKS.exists(), reason="it counts threads as Linux lists them")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 20))
Y = X[:, 0] + RNG.normal(size=3000)
ENDLESS = 10**6


def with_many_rows(method: str) -> Callable[[], Any]:
    model = sgd.BoostRegressor(trees=300, leaves=200, min_leaf=2, validation=0).fit(X, Y)
    rows = np.tile(X, (200, 1))
    arguments = (rows, np.tile(Y, 200)) if method == "report" else (rows,)
    return lambda: getattr(model, method)(*arguments)


def drawing() -> Callable[[], Any]:
    animation = sgd.race("rosenbrock").animation()
    return lambda: animation.data


def fit(model: Any) -> Callable[[], Any]:
    return lambda: model.fit(X, Y)


# Each makes a call that would go on for long.
CALLS: dict[str, Callable[[], Callable[[], Any]]] = {
    "batches": lambda: fit(sgd.NetRegressor(epochs=ENDLESS, validation=0)),
    "one sample, narrow": lambda: fit(
        sgd.NetRegressor(recipe="thesis", layers="8", lr=1e-3, epochs=ENDLESS)
    ),
    "one sample, wide": lambda: fit(
        sgd.NetRegressor(recipe="thesis", lr=1e-3, epochs=ENDLESS, n_jobs=2)
    ),
    "trees": lambda: fit(sgd.BoostRegressor(trees=ENDLESS, lr=1e-4, validation=0)),
    "penalty": lambda: fit(sgd.LinearRegressor(l2="auto", solver="sgd", epochs=ENDLESS)),
    "theory": lambda: lambda: sgd.theory(X, Y, lr=1e-3, steps=ENDLESS, runs=5000),
    "race": lambda: lambda: sgd.race(lr=0.1, steps=10**4, runs=10**5),
    "animation": drawing,
    "predict": lambda: with_many_rows("predict"),
    "contributions": lambda: with_many_rows("contributions"),
    "explain": lambda: with_many_rows("explain"),
    "report": lambda: with_many_rows("report"),
}


def threads() -> set[str]:
    return set(os.listdir(TASKS))


@pytest.mark.usefixtures("heeding_ctrl_c")
@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_ends_the_call_and_its_threads(name: str) -> None:
    call = CALLS[name]()
    before = threads()

    def interrupt_once_at_work() -> None:
        own = {str(threading.get_native_id())}
        while not threads() - before - own:
            time.sleep(0.001)
        time.sleep(0.05)
        _thread.interrupt_main()

    interrupter = threading.Thread(target=interrupt_once_at_work, daemon=True)
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        call()
    interrupter.join()
    # A thread that has ended is listed for a moment longer.
    for _ in range(100):
        if threads() <= before:
            break
        time.sleep(0.01)
    assert threads() <= before
