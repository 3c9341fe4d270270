"""JAX, with each case and its view as one `jit`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import nn
from jax import numpy as jnp

from harness.cases import Case
from harness.data import Dataset
from harness.elements import NAMES, Array
from harness.libraries import AbsentError, Call, Setup, Variant
from harness.libraries.numpy import get_typed
from harness.method import time_on_host
from harness.oracle import EPSILON, get_result_type

# It has no events, so on a GPU a batch is this much longer, and ends with a wait.
GPU_BATCH = 8


def _add_segments(case: Case, x: Array, indices: Array) -> Array:
    ids, (count,) = indices, case.counts or [indices.size - 1]
    if case.by == "offsets":
        ids = jnp.repeat(
            jnp.arange(count), jnp.diff(indices), total_repeat_length=len(x)
        )
    is_sorted = case.segments is not None and case.segments.spread != "random"
    return jax.ops.segment_sum(x, ids, count, indices_are_sorted=is_sorted)


def _compute(case: Case, given: Array, *extra: Array) -> Any:
    axis, given = case.axis, case.view(given)
    if case.segments:
        return _add_segments(case, given, *extra)
    if case.kind == "cumsum":
        sums = jnp.cumsum(given, axis, "float64" if case.exact else None)
        return sums - given if case.exclusive else sums.astype(given.dtype)
    if case.kind in ("sum", "max", "argmax", "any"):
        return getattr(jnp, case.kind)(given, axis=axis, keepdims=case.keepdims)
    x = given.astype("float64" if case.type == "f64" else "float32")
    formulas: dict[str, Callable[[], list[Array]]] = {
        "mean": lambda: [
            (jnp.nanmean if case.skip_nan else jnp.mean)(
                x, axis, where=extra[0] if case.is_masked else None
            )
        ],
        "var": lambda: [x.var(axis)],
        "std": lambda: [x.std(axis)],
        "min_max_squares": lambda: [x.min(), x.max(), (x * x).sum()],
        "mean_var": lambda: [x.mean(axis), x.var(axis)],
        "layer_norm": lambda: [nn.standardize(x, axis, epsilon=EPSILON)],
        "rms_norm": lambda: [
            x * jax.lax.rsqrt((x * x).mean(axis, keepdims=True) + EPSILON) * extra[0]
        ],
        "softmax": lambda: [nn.softmax(x, axis)],
        "logsumexp": lambda: [nn.logsumexp(x, axis)],
        "cross_entropy": lambda: [
            nn.logsumexp(x, axis) - jnp.take_along_axis(x, extra[0][:, None], 1)[:, 0]
        ],
    }
    results = [r.astype(NAMES[get_result_type(case)]) for r in formulas[case.kind]()]
    return results[0] if len(results) == 1 else results


class Library:
    name = f"JAX {jax.__version__}"

    def __init__(self, setup: Setup) -> None:
        """It takes a thread for each core that the process may use."""
        self._setup, self._is_on_gpu = setup, setup.device == "cuda"
        # Otherwise each call would pass through another thread.
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        if not self._is_on_gpu:
            jax.config.update("jax_platforms", "cpu")
        elif jax.default_backend() != "gpu":
            raise AbsentError(f"{self.name} finds no CUDA device")

    def clear(self) -> None:
        pass

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        case = data.case
        jax.config.update("jax_enable_x64", case.type == "f64" or case.exact)
        x, *others = (get_typed(one.map(), one.type) for one in data.inputs)
        compiled = jax.jit(partial(_compute, case))
        calls = [
            partial(compiled, *(jnp.array(one) for one in [data.arrange(x), *others]))
            for _ in range(self._setup.count_copies(data))
        ]

        # Or else its first call would wait for the copies.
        jax.block_until_ready([call.args for call in calls])

        def run() -> list[Array]:
            return [
                np.asarray(r).astype("float64") for r in jax.tree.leaves(calls[0]())
            ]

        def wait_for(call: Callable[[], Any]) -> Any:
            result = call()
            (result[0] if isinstance(result, list) else result).block_until_ready()
            return result

        if not self._is_on_gpu:
            timer = time_on_host([partial(wait_for, call) for call in calls])
            return {"jit": Call(run, timer, data.slack_of_peers)}
        enqueue = time_on_host(calls, partial(wait_for, calls[0]))

        def time_batch(first: int, count: int) -> float:
            return enqueue(GPU_BATCH * first, GPU_BATCH * count - 1) / GPU_BATCH

        return {"jit": Call(run, time_batch, data.slack_of_peers)}
