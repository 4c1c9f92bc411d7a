"""The user's own objective and rule."""

import threading
import traceback

import numpy as np
import pytest
from sklearn.linear_model import Lasso

import sgd

RANDOM = np.random.default_rng(0)
A = RANDOM.normal(size=(60, 5))
B = A @ [3.0, 0.0, -2.0, 0.0, 1.0] + 0.1 * RANDOM.normal(size=60)
SOLUTION = np.linalg.lstsq(A, B)[0]
NAMES = [line.split(":")[0].split()[0] for line in sgd._sgd.optimizers().splitlines()[2:]]


def squares(x, rows):
    errors = A[rows] @ x - B[rows]
    return errors @ errors / (2 * len(rows)), A[rows].T @ errors / len(rows)


def heavy_ball(x, g, alpha, state):
    state["m"] = 0.9 * state.get("m", 0) + g
    return x - alpha * state["m"]


@pytest.mark.parametrize("name", NAMES)
def test_every_optimizer_comes_near_with_its_default_step(name):
    result = sgd.minimize(squares, np.zeros(5), 60, name, steps=1500, batch_size=4)
    exact = name in ("saga", "svrg", "fista", "lbfgs", "newton")
    np.testing.assert_allclose(result.x, SOLUTION, atol=1e-7 if exact else 0.1)
    assert result.fun == pytest.approx(squares(result.x, np.arange(60))[0])


def test_an_l1_penalty_gives_the_lassos_zeros():
    lasso = Lasso(alpha=0.2, fit_intercept=False, tol=1e-14).fit(A, B).coef_
    draws = {"sampling": "importance", "smoothness": (A**2).sum(axis=1)}
    result = sgd.minimize(
        squares, np.zeros(5), 60, "saga", steps=9000, l1=0.2, tolerance=1e-10, **draws
    )
    np.testing.assert_allclose(result.x, lasso, atol=1e-8)
    assert result.stop_reason == "converged" and result.x[1] == result.x[3] == 0


def test_x_keeps_its_shape_and_the_function_its_thread():
    target, threads = np.arange(6.0).reshape(2, 3), set()

    def distance(x, rows):
        threads.add(threading.get_ident())
        return ((x - target) ** 2).sum() / 2, x - target

    result = sgd.minimize(distance, np.zeros((2, 3)), lr=0.5, steps=3)
    np.testing.assert_allclose(result.x, target * 7 / 8)
    np.testing.assert_allclose(result.history, [27.5, 27.5 / 4, 27.5 / 16])
    assert threads == {threading.get_ident()}
    assert sgd.minimize(lambda x, _: (x * x, 2 * x), 1.0, lr=0.25, steps=2).x == 0.25


def test_a_rule_of_ones_own_takes_the_librarys_steps():
    own, built_in = (
        sgd.minimize(squares, np.zeros(5), 60, rule, lr=0.01, steps=50)
        for rule in (heavy_ball, "momentum")
    )
    np.testing.assert_allclose(own.x, built_in.x, rtol=1e-12)
    race = sgd.race("line", optimizer=["adam", heavy_ball, "momentum"], lr=0.01, steps=20, runs=3)
    assert race.standings["optimizer"].tolist() == ["adam", "heavy_ball", "momentum"]
    assert race.standings["mean_gap"][1] == pytest.approx(race.standings["mean_gap"][2])


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_an_exception_comes_back_as_it_was_raised(error):
    calls = []

    def failing(*arguments):
        calls.append(1)
        raise error

    for call in (
        lambda: sgd.minimize(failing, [0.0], 50, "saga"),
        lambda: sgd.minimize(squares, np.zeros(5), 60, failing),
        lambda: sgd.race(optimizer=failing, lr="best"),
    ):
        with pytest.raises(type(error)) as raised:
            call()
        assert raised.value is error and traceback.extract_tb(raised.tb)[-1].name == "failing"
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ((1.0, np.zeros(3)), r"gradient from fun has the shape \(3,\)"),
        ((np.ones(2), np.zeros(2)), "loss from fun has the shape"),
        ((np.nan, np.zeros(2)), r"NaN at x = \[0. 0.\]"),
        ((1.0, [0.0, np.nan]), "gradient from fun has a NaN"),
        ((np.inf, [0.0, 0.0]), "not finite at the start"),
        (1.0, "must return a pair"),
    ],
)
def test_a_wrong_result_is_named(returned, words):
    with pytest.raises((ValueError, TypeError), match=words):
        sgd.minimize(lambda x, rows: returned, [0.0, 0.0])


def test_a_wrong_step_or_option_is_named():
    for step, words in [(None, "real numbers"), ([1.0], "shape"), ([np.nan, 0.0], "NaN")]:
        with pytest.raises((ValueError, TypeError), match=words):
            sgd.race("valley", optimizer=lambda *_, step=step: step)
    for option, value in {"terms": 0, "lr": -1, "batch_size": 0, "l1": -1, "steps": -1}.items():
        with pytest.raises(sgd.OptionError, match=option):
            sgd.minimize(squares, np.zeros(5), **{"terms": 60, option: value})
    with pytest.warns(sgd.SgdWarning, match="diverged"):
        assert sgd.minimize(squares, np.zeros(5), 60, lr=9).stop_reason == "diverged"


def test_a_picture_is_saved_under_its_title_and_destroys_nothing(tmp_path):
    race = sgd.race("valley", optimizer="sgd", lr="best", steps=20)
    theory = sgd.theory(
        A, B + RANDOM.normal(size=60) > 0, loss="logistic", l2=0.1, steps=20, runs=2
    )
    minimum = sgd.minimize(squares, np.zeros(5), 60, steps=20)
    for picture in (race.picture(), race.sweep_picture(), theory.picture(), minimum.picture()):
        picture.title = "<Mine> & yours"
        picture.save(tmp_path / "slide.svg")
        assert "&lt;Mine&gt; &amp; yours" in (tmp_path / "slide.svg").read_text()
    race.picture(title="Mine").save(tmp_path / "slide.PNG")
    assert (tmp_path / "slide.PNG").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "notes.png").write_text("notes")
    with pytest.raises(OSError, match="force=True"):
        race.picture().save(tmp_path / "notes.png")
    with pytest.raises(ValueError, match=r"\.png or \.svg"):
        race.picture().save(tmp_path / "slide.jpg")
