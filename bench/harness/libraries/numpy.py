"""NumPy's usual calls. They take one thread."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.cases import Case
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


def _get_functions(case: Case, variant: Variant) -> dict[str, Function]:
    axis, kind = case.axis, case.kind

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
            name: Call(partial(run, calls[0]), time_on_host(calls))
            for name, calls in ways.items()
        }
