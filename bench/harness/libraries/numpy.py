"""NumPy's usual calls. They take one thread."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.cases import WALKS, Case
from harness.data import Dataset
from harness.elements import NAMES, Array
from harness.libraries import AbsentError, Call, Setup, UnsupportedError, Variant
from harness.method import time_on_host
from harness.oracle import EPSILON, get_result_type

Function = Callable[..., Any]


def get_typed(flat: Array, type: str) -> Array:
    """ml_dtypes gives NumPy `bf16`."""
    try:
        return (
            flat.view(import_module("ml_dtypes").bfloat16) if type == "bf16" else flat
        )
    except ImportError as error:
        raise AbsentError(f"bf16 needs ml_dtypes: {error}") from error


def _get_scans(case: Case) -> dict[str, Function]:
    def exclusive(x: Array) -> Array:
        sums = np.empty_like(x)
        sums[0] = 0
        x[:-1].cumsum(dtype=x.dtype, out=sums[1:])
        return sums

    if case.exact:
        return {"cumsum in f64": lambda x: x.cumsum(dtype="float64").astype(x.dtype)}
    return {"cumsum": exclusive if case.exclusive else lambda x: x.cumsum(case.axis)}


def _get_segment_sums(case: Case) -> dict[str, Function]:
    def reduceat(x: Array, offsets: Array) -> Array:
        """It gives a segment's first row, if it is empty."""
        sums = np.add.reduceat(x, np.minimum(offsets[:-1], len(x) - 1))
        sums[offsets[1:] == offsets[:-1]] = 0
        return sums

    def add_at(x: Array, ids: Array) -> Array:
        sums = np.zeros((*case.counts, *x.shape[1:]), x.dtype)
        np.add.at(sums, ids, x)
        return sums

    if case.by == "offsets":
        return {"reduceat": reduceat}
    functions: dict[str, Function] = {"add.at": add_at}
    if len(case.shape) == 1:
        functions["bincount"] = lambda x, ids: np.bincount(ids, x, *case.counts)
    if case.segments and case.segments.spread == "sorted":
        functions["searchsorted, reduceat"] = lambda x, ids: reduceat(
            x, ids.searchsorted(np.arange(case.counts[0] + 1))
        )
    return functions


def _get_functions(case: Case, variant: Variant) -> dict[str, Function]:
    axis, kind = case.axis, case.kind
    if case.group in WALKS:
        return _get_segment_sums(case) if case.segments else _get_scans(case)

    def logsumexp(x: Array) -> Array:
        largest = x.max(axis, keepdims=True)
        return np.log(np.exp(x - largest).sum(axis)) + largest.squeeze(axis)

    def softmax(x: Array) -> Array:
        powers = x - x.max(axis, keepdims=True)
        np.exp(powers, out=powers)
        return np.divide(powers, powers.sum(axis, keepdims=True), out=powers)

    def cross_entropy(x: Array, labels: Array) -> Array:
        x = x.astype("float32")
        return logsumexp(x) - x[np.arange(len(x)), labels]

    def rms_norm(x: Array, weights: Array) -> Array:
        return x * (1 / np.sqrt((x * x).mean(axis, keepdims=True) + EPSILON)) * weights

    formulas: dict[str, Function] = {
        "logsumexp": logsumexp,
        "softmax": softmax,
        "cross_entropy": cross_entropy,
        "rms_norm": rms_norm,
    }
    if kind in formulas:
        return {kind: formulas[kind]}
    if case.skip_nan:
        return {"nanmean": partial(np.nanmean, axis=axis)}
    if case.is_masked:
        return {
            "where": lambda x, mask: x.mean(where=mask),
            "index": lambda x, mask: x[mask].mean(),
            "dot": lambda x, mask: (x * mask).sum() / np.count_nonzero(mask),
        }
    if variant.is_function:
        return {f"numpy.{kind}": partial(getattr(np, kind), axis=axis)}
    call = partial(getattr(np.ndarray, kind), axis=axis, keepdims=case.keepdims)
    if (kind, case.type) == ("sum", "bf16"):
        # By default it would round each partial sum to 8 bits.
        return {kind: lambda x: call(x, dtype="float32").astype(x.dtype)}
    if case.result_type:
        # Its own default is `f64`, which a long sum down the columns needs.
        return {
            kind: call,
            f"{kind} in f32": partial(call, dtype=NAMES[case.result_type]),
        }
    return {kind: call}


class Library:
    name = f"NumPy {np.__version__}"

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def clear(self) -> None:
        pass

    def get_functions(self, case: Case, variant: Variant) -> dict[str, Function]:
        if case.group == "fused":
            raise UnsupportedError("no such call")
        return _get_functions(case, variant)

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        case, copies = data.case, []
        functions = self.get_functions(case, variant)
        for _ in range(self._setup.count_copies(data)):
            x, *others = (get_typed(one.map().copy(), one.type) for one in data.inputs)
            copies.append([case.view(data.arrange(x)), *others])
        ways = {
            name: [partial(function, *inputs) for inputs in copies]
            for name, function in functions.items()
        }
        if (
            case.group == "main"
            and case.axis is not None
            and get_result_type(case) != "bf16"
        ):
            # This saves it an allocation, as Tile's recorded launches have none.
            plain = ways[case.kind]
            ways[f"{case.kind} with out"] = [
                partial(call, out=call()) for call in plain
            ]

        def run(call: Function) -> list[Array]:
            return [np.asarray(call()).astype("float64")]

        return {
            name: Call(partial(run, calls[0]), time_on_host(calls), data.slack_of_peers)
            for name, calls in ways.items()
        }
