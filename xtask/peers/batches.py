"""An epoch of Adam in batches of 128, or predictions, for `mlp` and `lenet` in float32."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from timing import Array, Timing, best_time, load, main, quickest

BATCH = 128
STEP = 0.001
WIDTHS = {"mlp": [784, 256, 128, 10], "lenet": [400, 120, 84, 10]}
# Input maps, output maps and padding of each 5 x 5 convolution.
CONVOLUTIONS = {"mlp": [], "lenet": [(1, 6, 2), (6, 16, 0)]}
PREDICTION_BATCHES = (200, 2000)


def examples() -> tuple[Array, Array]:
    """Return the images and labels, shuffled beforehand so that the peers need not gather."""
    x, y = load("x"), load("y").astype(np.int64)
    order = np.random.default_rng(0).permutation(len(x))
    return x[order], y[order]


def jax_scores(model: str, layers: Any, a: Any) -> Any:
    """Run the network forward, with channels last."""
    import jax

    convolutions = CONVOLUTIONS[model]
    if convolutions:
        a = a.reshape(-1, 28, 28, 1)
    for (w, b), (_, _, padding) in zip(layers, convolutions, strict=False):
        a = jax.lax.conv_general_dilated(
            a, w, (1, 1), [(padding, padding)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        # Far quicker on a CPU than `reduce_window`, whose gradient is a scatter.
        count, side, _, maps = a.shape
        a = jax.nn.relu(a.reshape(count, side // 2, 2, side // 2, 2, maps).max((2, 4)) + b)
    a = a.reshape(len(a), -1)
    for w, b in layers[len(convolutions) : -1]:
        a = jax.nn.relu(a @ w + b)
    return a @ layers[-1][0] + layers[-1][1]


def with_jax(arguments: list[str]) -> Timing:
    """Time the quicker of a jitted `lax.scan` and a loop over a jitted step."""
    import jax
    import jax.numpy as jnp

    (model, task), (x, y), rng = arguments, examples(), np.random.default_rng(0)
    shapes = [(5, 5, a, b) for a, b, _ in CONVOLUTIONS[model]] + list(pairwise(WIDTHS[model]))
    draws = [rng.uniform(-1, 1, shape) * np.sqrt(6 / np.prod(shape[:-1])) for shape in shapes]
    layers = [(jnp.asarray(w, jnp.float32), jnp.zeros(w.shape[-1])) for w in draws]
    if task == "predict":
        predict = jax.jit(lambda layers, x: jax.nn.softmax(jax_scores(model, layers, x)))

        def predict_all(parts: Any) -> Any:
            return jax.block_until_ready([predict(layers, part) for part in parts])

        splits = [jax.device_put(np.split(x, len(x) // size)) for size in PREDICTION_BATCHES]
        return Timing("jax", min(best_time(partial(predict_all, s)) for s in splits), "jitted")

    def loss(layers: Any, x: Any, y: Any) -> Any:
        logs = jax.nn.log_softmax(jax_scores(model, layers, x))
        return -(logs * jax.nn.one_hot(y, 10)).sum() / BATCH

    def step(state: Any, batch: Any) -> Any:
        layers, m, v, k = state
        value, g = jax.value_and_grad(loss)(layers, *batch)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        alpha = STEP * jnp.sqrt(1 - 0.999**k) / (1 - 0.9**k)
        layers = jax.tree.map(lambda p, m, v: p - alpha * m / (jnp.sqrt(v) + 1e-8), layers, m, v)
        return (layers, m, v, k + 1), value

    whole = len(x) // BATCH * BATCH
    batches = (
        jnp.asarray(x[:whole].reshape(-1, BATCH, 784)),
        jnp.asarray(y[:whole].reshape(-1, BATCH)),
    )
    zeros = jax.tree.map(jnp.zeros_like, layers)
    start = (layers, zeros, zeros, jnp.float32(1))
    scan, one_step = jax.jit(partial(jax.lax.scan, step)), jax.jit(step)
    listed = list(zip(*batches, strict=True))

    def scanned() -> float:
        return float(scan(start, batches)[1].mean())

    def looped() -> float:
        state, values = start, []
        for batch in listed:
            state, value = one_step(state, batch)
            values.append(value)
        return float(np.mean(values))

    ways = {"jitted `lax.scan`": scanned, "a loop over a jitted step": looped}
    seconds, name = quickest(ways)
    return Timing("jax", seconds, f"mean loss {ways[name]():.3f}; {name}")


def with_torch(arguments: list[str]) -> Timing:
    """Time the quicker of eager and compiled PyTorch, with channels last and fused Adam."""
    import torch
    from torch import nn

    (model, task), (x, y) = arguments, map(torch.from_numpy, examples())
    if CONVOLUTIONS[model]:
        x = x.reshape(-1, 1, 28, 28).contiguous(memory_format=torch.channels_last)

    def build() -> Any:
        layers = []
        for below, maps, padding in CONVOLUTIONS[model]:
            layers += [nn.Conv2d(below, maps, 5, padding=padding), nn.MaxPool2d(2), nn.ReLU(True)]
        layers.append(nn.Flatten())
        for below, units in pairwise(WIDTHS[model]):
            layers += [nn.Linear(below, units), nn.ReLU(True)]
        network = nn.Sequential(*layers[:-1])
        for parameter in network.parameters():
            (nn.init.kaiming_uniform_ if parameter.dim() > 1 else nn.init.zeros_)(parameter)
        return network.to(memory_format=torch.channels_last)

    network = build()
    if task == "predict":

        def predict(run: Any, size: int) -> Any:
            with torch.inference_mode():
                return [run(part).softmax(1) for part in x.split(size)]

        runs = {"eager": network, "compiled": torch.compile(network, dynamic=False)}
        seconds, name = quickest(
            {
                f"{name}, {size} at a time": partial(predict, run, size)
                for name, run in runs.items()
                for size in PREDICTION_BATCHES
            }
        )
        return Timing("torch", seconds, f"{name}, channels last")

    def loss_of(images: Any, labels: Any) -> Any:
        return nn.functional.cross_entropy(network(images), labels)

    # A shorter last batch would be compiled anew.
    batches = list(zip(x.split(BATCH), y.split(BATCH), strict=True))[: len(y) // BATCH]

    def epoch(forward: Any) -> float:
        network.load_state_dict(build().state_dict())
        optimizer = torch.optim.Adam(network.parameters(), lr=STEP, fused=True)
        total = 0.0
        for images, labels in batches:
            optimizer.zero_grad()
            loss = forward(images, labels)
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(batches)

    ways = {"eager": partial(epoch, loss_of), "compiled": partial(epoch, torch.compile(loss_of))}
    seconds, name = quickest(ways)
    note = f"mean loss {ways[name]():.3f}; {name}, channels last, fused Adam"
    return Timing("torch", seconds, note)


def with_sklearn(arguments: list[str]) -> Timing:
    """Time `MLPClassifier`."""
    from sklearn.neural_network import MLPClassifier

    (model, task), (x, y) = arguments, examples()

    def epoch() -> Any:
        network = MLPClassifier(WIDTHS[model][1:-1], alpha=0, batch_size=BATCH, shuffle=False)
        return network.partial_fit(x, y, classes=range(10))

    network = epoch()
    if task == "predict":
        return Timing("scikit-learn", best_time(lambda: network.predict_proba(x)), "all at once")
    return Timing("scikit-learn", best_time(epoch), f"mean loss {network.loss_:.3f}")


if __name__ == "__main__":
    main({"jax": with_jax, "torch": with_torch, "sklearn": with_sklearn})
