"""One epoch of the thesis's one-sample SGD, in float32."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from timing import Array, Timing, best_time, load, main, quickest

STEP = 0.1
# The slow peers take this many steps, and their time is scaled to the epoch.
PART = 3000
SCALED = f"scaled from {PART} steps"


def problem(hidden: list[str]) -> tuple[Array, Array, list[tuple[Array, Array]]]:
    """Return shuffled images, one-hot targets, and each layer's W and b."""
    rng = np.random.default_rng(0)
    x, labels = load("x"), load("y")
    order = rng.permutation(len(x))
    widths = [x.shape[1], *map(int, hidden), 10]
    layers = [
        (rng.uniform(-1, 1, (m, n)).astype(np.float32), np.zeros(m, np.float32))
        for n, m in pairwise(widths)
    ]
    return x[order], np.eye(10, dtype=np.float32)[labels[order]], layers


def with_jax(hidden: list[str]) -> Timing:
    """Time a jitted `lax.scan`, with the better layout of W and the better unrolling."""
    import jax

    x, y, layers = jax.device_put(problem(hidden))

    def loss(layers: Any, a: Any, target: Any, transposed: bool) -> Any:
        for w, b in layers:
            a = jax.nn.sigmoid((a @ w if transposed else w @ a) + b)
        return ((a - target) ** 2).sum()

    @partial(jax.jit, static_argnums=(3, 4))
    def epoch(layers: Any, x: Any, y: Any, transposed: bool, unroll: int) -> Any:
        def step(layers: Any, sample: Any) -> Any:
            value, gradient = jax.value_and_grad(loss)(layers, sample[0], sample[1], transposed)
            return jax.tree.map(lambda p, g: p - STEP * g, layers, gradient), value

        return jax.lax.scan(step, layers, (x, y), unroll=unroll)

    def run(transposed: bool, unroll: int) -> Any:
        start = [(w.T, b) for w, b in layers] if transposed else layers
        return jax.block_until_ready(epoch(start, x, y, transposed, unroll))

    ways = {
        f"`lax.scan`, unrolled {unroll}, {layout}": partial(run, layout == "transposed", unroll)
        for layout in ("W by rows", "transposed")
        for unroll in (1, 4)
    }
    seconds, name = quickest(ways)
    return Timing("jax", seconds, f"mean loss {ways[name]()[1].mean():.3f}; {name}")


def with_numpy(hidden: list[str]) -> Timing:
    """Time backpropagation by hand, with BLAS's rank-one update in place."""
    from scipy.linalg.blas import sger
    from scipy.special import expit

    x, y, layers = problem(hidden)

    def steps() -> None:
        for image, target in zip(x[:PART], y, strict=False):
            a = [image]
            for w, b in layers:
                a.append(expit(w @ a[-1] + b))
            error = 2 * (a[-1] - target)
            for index in reversed(range(len(layers))):
                w, b = layers[index]
                delta = error * a[index + 1] * (1 - a[index + 1])
                if index:
                    error = delta @ w
                sger(-STEP, a[index], delta, a=w.T, overwrite_a=True)
                b -= STEP * delta

    return Timing("numpy", best_time(steps) * len(x) / PART, f"BLAS `gemv` and `ger`; {SCALED}")


def with_torch(hidden: list[str]) -> Timing:
    """Time the quicker of eager autograd and a step that is compiled whole."""
    import torch

    x, y, layers = problem(hidden)
    images, targets = torch.from_numpy(x[:PART]), torch.from_numpy(y[:PART])
    tensors = [torch.tensor(p, requires_grad=True) for layer in layers for p in layer]
    optimizer = torch.optim.SGD(tensors, lr=STEP, fused=True)

    def loss(parameters: list[Any], a: Any, target: Any) -> Any:
        for w, b in zip(parameters[::2], parameters[1::2], strict=True):
            a = torch.sigmoid(torch.addmv(b, w, a))
        return ((a - target) ** 2).sum()

    def eager() -> None:
        for image, target in zip(images, targets, strict=True):
            optimizer.zero_grad()
            loss(tensors, image, target).backward()
            optimizer.step()

    def step(parameters: list[Any], image: Any, target: Any) -> None:
        gradients = torch.func.grad(loss)(parameters, image, target)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.sub_(STEP * gradient)

    compiled_step = torch.compile(step)
    detached = [tensor.detach().clone() for tensor in tensors]

    def compiled() -> None:
        for image, target in zip(images, targets, strict=True):
            compiled_step(detached, image, target)

    seconds, name = quickest({"eager, fused SGD": eager, "compiled": compiled})
    return Timing("torch", seconds * len(x) / PART, f"{name}; {SCALED}")


def with_sklearn(hidden: list[str]) -> Timing:
    """Time the nearest that scikit-learn offers: its output layer is a softmax."""
    from sklearn.neural_network import MLPClassifier

    x, y, _ = problem(hidden)
    model = MLPClassifier(
        tuple(map(int, hidden)),
        activation="logistic",
        solver="sgd",
        alpha=0,
        batch_size=1,
        learning_rate_init=STEP,
        momentum=0,
        nesterovs_momentum=False,
    )
    seconds = best_time(lambda: model.partial_fit(x[:PART], y[:PART].argmax(1), classes=range(10)))
    return Timing("scikit-learn", seconds * len(x) / PART, f"softmax output; {SCALED}")


if __name__ == "__main__":
    main({"jax": with_jax, "numpy": with_numpy, "torch": with_torch, "sklearn": with_sklearn})
