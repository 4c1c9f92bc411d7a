"""What every peer's script shares: the data, the clock and the report."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

THREADS = int(os.environ["OMP_NUM_THREADS"])


class Timing(NamedTuple):
    """A peer's result."""

    package: str
    seconds: float
    note: str


def load(name: str) -> Array:
    """Read an array that the Rust side saved."""
    element, shape = json.loads(Path(f"{name}.json").read_text())
    dtype = {"f32": "float32", "f64": "float64", "u32": "uint32"}[element]
    return np.fromfile(f"{name}.bin", dtype).reshape(shape)


def best_time(work: Callable[[], object]) -> float:
    """Return the least of five times, as ours is, which leaves out compiling and warming up."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes() -> float:
    """Return the most memory that this process has held, where Linux tells it."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def quickest(ways: Mapping[str, Callable[[], object]]) -> tuple[float, str]:
    """Return the time and the name of the quickest way to do some work."""
    return min((best_time(work), name) for name, work in ways.items())


def rmse(predicted: Array, y: Array) -> float:
    """Return the root of the mean squared error."""
    return float(np.sqrt(np.mean((predicted - y) ** 2)))


def main(peers: dict[str, Callable[[list[str]], Timing]]) -> None:
    """Run the peer that the first argument names, and print its timing as JSON."""
    package, seconds, note = peers[sys.argv[1]](sys.argv[2:])
    name = package if package.startswith("sgd") else f"{package} {version(package)}"
    print(json.dumps({"name": name, "seconds": seconds, "note": note}))
