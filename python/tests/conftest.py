"""A table with every kind of column, and the command to compare with."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def sales() -> pd.DataFrame:
    """Numbers, text, categories, dates and missing values, with the targets `sold` and `level`."""
    rng = np.random.default_rng(0)
    rows = 240
    price = rng.uniform(1, 9, rows).round(2)
    town = rng.choice(["Évora", "Braga", "Faro"], rows)
    sold = (50 - 3 * price + 8 * (town == "Faro") + rng.normal(size=rows)).round(1)
    return pd.DataFrame(
        {
            "price": np.where(rng.random(rows) < 0.05, np.nan, price),
            "staff": rng.integers(1, 6, rows),
            "town": pd.Series(town).mask(rng.random(rows) < 0.05),
            "shelf": pd.Categorical(rng.choice(["low", "top"], rows)),
            "open": rng.random(rows) < 0.5,
            "when": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
            "sold": sold,
            "level": np.array(["few", "some", "many"])[
                np.digitize(sold + rng.normal(0, 3, rows), [33, 42])
            ],
        }
    )


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[str], str]:
    """Run the command that SGD_COMMAND names, in an empty folder, and return what it prints."""
    program = Path(os.environ.get("SGD_COMMAND", ROOT / "target/debug/sgd")).resolve()
    monkeypatch.chdir(tmp_path)

    def run(words: str) -> str:
        return subprocess.run(
            [program, *words.split()], check=True, capture_output=True, text=True
        ).stdout

    return run


@pytest.fixture
def heeding_ctrl_c() -> Iterator[None]:
    """A process that a script starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
