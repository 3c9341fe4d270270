"""Races the forward and backward of jitted functions, under PyTorch's autograd.

It needs the package, PyTorch and JAX in one Python, and times the CPU.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import tilereduce
import torch
from harness.method import Spread
from harness.targets import take_geometric_mean
from torch.nn import functional

Function = Callable[..., Any]
ROUNDS, SAMPLES, EPSILON = 9, 3, 1e-5
# After this long, the last library's threads have stopped spinning.
PAUSE = 0.05


def rms_norm(xp: Any, x: Any, weights: Any) -> Any:
    return x * (1 / xp.sqrt((x * x).mean(-1, keepdims=True) + EPSILON)) * weights


def layer_norm(xp: Any, x: Any, weights: Any, bias: Any) -> Any:
    return rms_norm(xp, x - x.mean(-1, keepdims=True), weights) + bias


def cross_entropy(xp: Any, logits: Any, labels: Any) -> Any:
    totals = (tilereduce if xp is np else jax.nn).logsumexp(logits, 1)
    return (totals - xp.take_along_axis(logits, labels[:, None], 1)[:, 0]).mean()


def bind_torch(f: Function, arrays: list[Any], gradient: Any) -> Function:
    inputs = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in arrays]
    wanted, given = [x for x in inputs if x.requires_grad], torch.tensor(gradient)
    return lambda: torch.autograd.grad(f(*inputs), wanted, given)


def bind_jax(f: Function, arrays: list[Any], gradient: Any) -> Function:
    """The result is one of its outputs, so the forward work isn't dropped."""

    def step(given: Any, floats: Any, others: Any) -> Any:
        result, pull_back = jax.vjp(lambda *own: f(*own, *others), *floats)
        return result, pull_back(given)

    inputs = ([jax.numpy.array(x) for x in arrays if x.dtype.kind == k] for k in "fi")
    call = partial(jax.jit(step), jax.numpy.array(gradient), *inputs)
    return lambda: jax.block_until_ready(call())[1]


def take_sample(call: Function) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(formula: Function, eager: Function, arrays: list[Any]) -> list[float]:
    """Prints a row, and gives Tile's speed over the best peer's in each round."""
    shape = () if formula is cross_entropy else arrays[0].shape
    gradient = np.random.default_rng(1).standard_normal(shape, "float32")
    calls = {
        "Tile": bind_torch(tilereduce.jit(partial(formula, np)), arrays, gradient),
        "PyTorch": bind_torch(eager, arrays, gradient),
        "torch.compile": bind_torch(torch.compile(eager), arrays, gradient),
        "JAX": bind_jax(partial(formula, jax.numpy), arrays, gradient),
    }
    expected = calls["PyTorch"]()
    for call in calls.values():
        for found, right in zip(call(), expected, strict=True):
            np.testing.assert_allclose(found, right, 1e-3, 1e-4 * float(right.max()))
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(ROUNDS):
        for name in list(calls)[:: -1 if turn % 2 else 1]:
            time.sleep(PAUSE)
            samples = [take_sample(calls[name]) for _ in range(SAMPLES + 1)]
            seconds[name].append(statistics.median(samples[1:]))
    medians = {name: statistics.median(own) for name, own in seconds.items()}
    best = min(list(calls)[1:], key=medians.__getitem__)
    ratios = [a / b for a, b in zip(seconds[best], seconds["Tile"], strict=True)]
    cells = " | ".join(f"{1e3 * median:.1f}" for median in medians.values())
    size = " x ".join(map(str, arrays[0].shape))
    print(f"| `{formula.__name__}`, {size} | {cells} | {Spread.of(ratios)} |")
    return ratios


def main() -> None:
    dice = np.random.default_rng(0)
    x, weights, bias, logits = (
        dice.standard_normal(shape, "float32")
        for shape in [(16384, 1024), 1024, 1024, (256, 50257)]
    )
    print("| Case | Tile, ms | PyTorch | `torch.compile` | JAX | Over the best peer |")
    print("| --- | --- | --- | --- | --- | --- |")
    ratios = [
        race(
            rms_norm,
            lambda x, w: functional.rms_norm(x, w.shape, w, EPSILON),
            [x, weights],
        ),
        race(
            layer_norm,
            lambda x, w, b: functional.layer_norm(x, w.shape, w, b),
            [x, weights, bias],
        ),
        race(
            cross_entropy,
            functional.cross_entropy,
            [logits, dice.integers(0, 50257, 256)],
        ),
    ]
    print(f"\nGeometric mean over the best peer: {take_geometric_mean(ratios)}.")


if __name__ == "__main__":
    main()
