"""What shows in a notebook."""

from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import sgd


def test_a_race_follows_the_closed_form() -> None:
    race = sgd.race("x^2 + y^2", optimizer="sgd", lr=0.1, start=[1, 2], steps=10)
    np.testing.assert_allclose(race.table["y"], 2 * 0.8 ** np.arange(11))
    assert race.picture().data.startswith(b"\x89PNG")


def test_a_recipe_learns_digits() -> None:
    images, labels, test_images, test_labels = sgd.mnist()
    assert images.shape == (60_000, 28, 28) and labels[:3].tolist() == [5, 0, 4]
    model = sgd.NetClassifier(recipe="lenet", epochs=3).fit(images[:4000], labels[:4000])
    assert model.score(test_images[:1000], test_labels[:1000]) > 0.85


def test_a_users_text_stays_text() -> None:
    x, y = pd.DataFrame({"<i>": np.arange(30.0) % 7}), ["<b>", "plain"] * 15
    model = sgd.LinearClassifier().fit(x, y)
    column, label = "&lt;i&gt;", "&lt;b&gt;"
    pages = [model.summary(), model.contributions(x), model.report(x, y)]
    for shown, escaped in zip(pages, [column, column, label], strict=True):
        page = shown._repr_html_()
        assert escaped in page
        assert "<i>" not in page and "<b>" not in page


def test_the_example_notebook_runs_and_draws() -> None:
    path = Path(__file__).parents[2] / "docs/example.ipynb"
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("<img" in output.get("data", {}).get("text/html", "") for output in outputs) >= 4


def test_a_remedy_names_only_what_the_call_takes() -> None:
    X = np.array([[str(row), "1.5"] for row in range(40)], dtype=object)
    X[7, 0] = "n.d."
    with pytest.raises(ValueError, match="missing="):
        sgd.LinearRegressor().fit(X, np.arange(40))
    with pytest.raises(ValueError, match=r"n\.d\.") as refusal:
        sgd.theory(X, np.arange(40))
    assert not any(name in str(refusal.value) for name in ("missing=", "categorical", "ignore"))
