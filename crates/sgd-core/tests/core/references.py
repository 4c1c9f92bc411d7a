"""Prints the values that oracles.rs holds, from optax 0.2.9 and scikit-learn 1.9."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from sklearn.linear_model import ElasticNet, Ridge

jax.config.update("jax_enable_x64", True)


def quartic(x):
    return (x**4 / 4 + jnp.arange(1, x.size + 1).reshape(x.shape) * x).sum()


def descend(optimizer, x, steps, **extra):
    state = optimizer.init(x)
    for _ in range(steps):
        value, gradient = jax.value_and_grad(quartic)(x)
        given = {"value": value} if extra else {}
        update, state = optimizer.update(gradient, state, x, **given)
        x = optax.apply_updates(x, update)
    return x, state


start = jnp.array([1.0, -2.0, 0.5])
y, state = descend(optax.contrib.schedule_free_adamw(0.05, weight_decay=0.1), start, 60)
print("schedule-free", optax.contrib.schedule_free_eval_params(state, y).tolist())
print("prodigy", descend(optax.contrib.prodigy(weight_decay=0.1), start, 60)[0].tolist())
# optax's `scaling` divides the uncapped step, as c does.
polyak = optax.polyak_sgd(max_learning_rate=0.2 / 4, scaling=4, f_min=-6.0)
print("polyak", descend(polyak, start, 8, value=True)[0].tolist())
# optax's own Nesterov form corrects for bias, which the authors' does not.
muon = optax.chain(
    optax.trace(0.95, nesterov=True),
    optax.contrib.muon(0.05, beta=0.0, nesterov=False, eps=1e-7, weight_decay=0.1),
)
for outputs in (1, 2, 3):
    weights = jnp.sin(jnp.arange(1.0, 7.0) ** 2).reshape(outputs, -1)
    optimizer, x = muon, weights.T
    state = optimizer.init(x)
    for _ in range(20):
        update, state = optimizer.update(jax.grad(quartic)(x.T).T, state, x)
        x = optax.apply_updates(x, update)
    print("muon", outputs, x.T.ravel().tolist())

i, j = np.arange(1.0, 21.0)[:, None], np.arange(1.0, 5.0)
rows = (i * i * j + i * j * j * j) % 7 - 3 + (i * j) % 3
targets = rows[:, 0] - 2 * rows[:, 2] + i[:, 0] % 4
print("ridge", Ridge(alpha=0.1 * 20, fit_intercept=False).fit(rows, targets).coef_.tolist())
net = ElasticNet(alpha=1.1, l1_ratio=1 / 1.1, fit_intercept=False, tol=1e-15, max_iter=10**6)
print("elastic net", net.fit(rows, targets).coef_.tolist())
