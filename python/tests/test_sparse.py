"""Sparse matrices, the lasso, text, and learning batch by batch."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import ElasticNet, LogisticRegression

import sgd

RNG = np.random.default_rng(0)
X = sparse.random_array((600, 40), density=0.2, rng=RNG, format="csr")
Y = 4 * X[:, [0]].toarray().ravel() - 3 * X[:, [7]].toarray().ravel() + RNG.normal(0, 0.2, 600)
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.3, 0.3])]


def test_the_elastic_net_is_scikit_learns():
    ours = sgd.LinearRegressor(l1=0.01, l2=0.03, standardize=False).fit(X, Y)
    theirs = ElasticNet(alpha=0.04, l1_ratio=0.25, tol=1e-12).fit(X.toarray(), Y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    np.testing.assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


def test_the_lasso_for_many_classes_is_scikit_learns():
    ours = sgd.LinearClassifier(l1=1 / 600, standardize=False).fit(X, LABELS)
    theirs = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-10, max_iter=10_000)
    np.testing.assert_allclose(ours.coef_, theirs.fit(X.toarray(), LABELS).coef_, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        sgd.LinearClassifier(),
        sgd.LinearClassifier(l2=0.1),
        sgd.LinearClassifier(l1="auto"),
        sgd.BoostClassifier(trees=20),
        sgd.NetClassifier(epochs=3),
    ],
    ids=repr,
)
def test_sparse_and_dense_give_one_model_that_takes_either(model):
    expected = model.fit(X.toarray(), LABELS).predict_proba(X)
    model.fit(X.tocoo(), LABELS)
    for rows in (X.tocsc(), X.toarray()):
        np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-6)


def test_a_model_of_a_libsvm_file_takes_a_matrix(command):
    dump_svmlight_file(sparse.csr_matrix(X.toarray()), Y, "rows.svm")
    command("train linear rows.svm --l1 0.01 --out m")
    expected = sgd.LinearRegressor(l1=0.01, standardize=False).fit(X, Y)
    np.testing.assert_allclose(sgd.load("m").predict(X), expected.predict(X), atol=1e-8)
    parts = pd.DataFrame(expected.contributions(X))
    np.testing.assert_allclose(parts.sum(axis=1), expected.predict(X))


def test_text_in_a_frame_gives_the_commands_model(command):
    words = RNG.choice(["one", "two", "three", "four", "five"], (600, 6))
    texts = [f"{label} said {' '.join(row)}" for label, row in zip(LABELS, words, strict=True)]
    frame = pd.DataFrame({"note": texts, "y": LABELS})
    frame.to_csv("t.csv", index=False)
    command("train linear t.csv --target y --out m")
    model = sgd.LinearClassifier().fit(frame[["note"]], frame["y"])
    np.testing.assert_array_equal(model.predict_proba(frame), sgd.load("m").predict_proba(frame))
    assert [*model.words(1)["word"]] == ["high", "low", "mid"]


@pytest.mark.parametrize("kind", [sgd.LinearClassifier, sgd.NetClassifier])
@pytest.mark.parametrize("rows", [X, X.toarray()], ids=["sparse", "dense"])
def test_batches_are_learnt_and_a_pickle_goes_on_alike(kind, rows):
    first = np.flatnonzero(LABELS == "mid")[:100]
    model = kind().partial_fit(rows[first], LABELS[first], classes=["low", "mid", "high"])
    for start in [*range(0, 600, 100)] * 20:
        model.partial_fit(rows[start : start + 100], LABELS[start : start + 100])
    assert model.score(rows, LABELS) > 0.85
    twin = pickle.loads(pickle.dumps(model))
    probabilities = [each.partial_fit(rows, LABELS).predict_proba(rows) for each in (model, twin)]
    np.testing.assert_array_equal(*probabilities)
    with pytest.raises(ValueError, match="other"):
        model.partial_fit(rows[:1], ["other"])


@pytest.mark.parametrize("kind", [sgd.LinearRegressor, sgd.NetRegressor])
def test_a_fit_is_carried_on_and_not_forgotten(kind):
    model = kind().fit(X, Y)
    before = model.predict(X)
    model.partial_fit(X[:50], Y[:50] + 0.1, sample_weight=np.ones(50))
    assert 0 < np.abs(model.predict(X) - before).mean() < 0.2
