"""Traced functions as calls through XLA's foreign function interface."""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import jax
import numpy as np
from jax import numpy as jnp

from tilereduce import _core
from tilereduce._function import Function, load
from tilereduce._graph import is_float
from tilereduce._options import NAMES
from tilereduce._traces import Traces

TARGET = "tilereduce"
for platform in ("cpu", "CUDA"):
    jax.ffi.register_ffi_target(
        TARGET, _core.get_xla_handler(platform != "cpu"), platform
    )


def _launch(function: Function, numbers: Sequence[Any], arrays: Sequence[Any]) -> Any:
    shapes = function.get_shapes(arrays, numbers)
    results = [
        jax.ShapeDtypeStruct(shape, jnp.dtype(NAMES[type]))
        for shape, type in zip(shapes, function.result_types, strict=True)
    ]
    scalars = function.get_scalars(arrays, numbers)
    words = b"".join(
        struct.pack("d" if isinstance(x, float) else "q", x) for x in scalars
    )
    # An attribute can't be an empty array.
    padded = np.frombuffer(words + bytes(8), "int64")
    call = jax.ffi.ffi_call(TARGET, results)
    return list(
        call(*arrays, entry=function.entry, scalars=padded, source=function.source)
    )


def _make_mappable(function: Function, numbers: Sequence[Any]) -> Any:
    def map_over(size: int, is_batched: Sequence[bool], *given: Any) -> Any:
        arrays = [
            x if has_axis else jnp.broadcast_to(x, (size, *x.shape))
            for x, has_axis in zip(given, is_batched, strict=True)
        ]
        if function.can_batch:
            results = _make_mappable(function.batch(size), numbers)(*arrays)
        else:
            results = jax.lax.map(lambda own: call(*own), arrays)
        return results, [True] * len(results)

    call = jax.custom_batching.custom_vmap(
        lambda *arrays: _launch(function, numbers, arrays)
    )
    call.def_vmap(map_over)
    return call


@lru_cache(1024)
def _make_call(key: str, numbers: tuple[Any, ...], spelled: str) -> Callable[..., Any]:
    """`spelled` tells apart numbers that are equal, such as the two zeros."""
    function = load(key)
    mappable = _make_mappable(function, numbers)
    call = jax.custom_vjp(lambda *arrays: mappable(*arrays))

    def save(*primals: Any) -> Any:
        arrays = [primal.value for primal in primals]
        # The keys of a dictionary stay Python's.
        wanted = {place: None for place, one in enumerate(primals) if one.perturbed}
        return call(*arrays), (arrays, wanted)

    def pull_back(saved: Any, gradients: Sequence[Any]) -> tuple[Any, ...]:
        arrays, wanted = saved
        floats = [
            jnp.zeros(g.shape, g.dtype)
            if isinstance(g, jax.custom_derivatives.SymbolicZero)
            else g
            for g, type in zip(gradients, function.result_types, strict=True)
            if is_float(type)
        ]
        adjoint = _make_call(
            function.differentiate(sorted(wanted)).key, numbers, spelled
        )
        found = iter(adjoint(*arrays, *floats))
        return tuple(next(found) if i in wanted else None for i in range(len(arrays)))

    call.defvjp(save, pull_back, symbolic_zeros=True)
    compiled: Callable[..., Any] = jax.jit(call)
    return compiled


def call_jitted(
    traces: Traces, args: Sequence[Any], kwargs: dict[str, Any], device: str | None
) -> Any:
    if device is not None and device.partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"JAX runs Tile where its arrays are, and not on {device}")

    def adopt(x: Any) -> Any:
        return (
            jnp.asarray(x) if type(x) is np.ndarray or isinstance(x, np.generic) else x
        )

    function, arrays, numbers, pack = traces.bind(
        list(map(adopt, args)),
        {name: adopt(x) for name, x in kwargs.items()},
        None,
        has_adjoint=True,
        narrows=not jax.config.jax_enable_x64,
    )
    return pack(_make_call(function.key, tuple(numbers), repr(numbers))(*arrays))
