"""The arrays whose reduction is no plain launch: recorded ones, and spread ones."""

import sys
from collections.abc import Callable, Sequence
from operator import index
from typing import Any

from tilereduce._arrays import Traced, is_from, to_array
from tilereduce._jit import Jitted, is_recorded
from tilereduce._options import name_type

Options = dict[str, Any]


def _trace(x: Any, *arguments: Any, dtype: Any, **options: Any) -> Any:
    flags = {name: bool(options[name]) for name in ("keepdims", "exact", "skip_nan")}
    correction = options["correction"] and int(options["correction"])
    more = {"correction": correction, "result_type": name_type(dtype) or ""}
    if not isinstance(x, Traced):
        raise TypeError(
            "tilereduce.jit can't trace an array that isn't an argument of the function"
        )
    tracer: Any = x
    return tracer.reduce(*arguments, **options | flags | more)


_jitted = Jitted(_trace)


def _record(
    kind: str,
    x: Any,
    axis: Any,
    where: Any,
    grouping: Any,
    device: str | None,
    options: Options,
    modes: Options,
) -> Any:
    indices, count = grouping or (None, None)
    if axis is not None and not isinstance(x, Traced):
        axis = tuple(map(index, axis if isinstance(axis, Sequence) else [axis]))
    where = where if where is None or isinstance(where, bool) else to_array(where)
    return _jitted.call(
        (to_array(x), kind, axis, where, indices, count), options | modes, device
    )


def _spread(
    kind: str,
    x: Any,
    axis: Any,
    where: Any,
    grouping: Any,
    device: str | None,
    options: Options,
    modes: Options,
) -> Any:
    from tilereduce._engines import reduce_spread

    if grouping or any(modes.values()) or "cum" in kind or "softmax" in kind:
        raise TypeError(
            f"a {type(x).__name__} in pieces takes only reductions along axes, "
            "with no rounding_mode or flush_to_zero"
        )
    return reduce_spread(kind, x, axis, where, device=device, ddof=None, **options)


def find_route(x: Any, where: Any, indices: Any) -> Callable[..., Any] | None:
    # A graph would otherwise depend on which modules are loaded.
    if is_from(x, "torch", "Tensor") and sys.modules["torch"].compiler.is_compiling():
        return _record
    if is_from(x, "dask.array", "Array") or is_from(
        x, "torch.distributed.tensor", "DTensor"
    ):
        return _spread
    return (
        _record
        if is_recorded(x) or is_recorded(where) or is_recorded(indices)
        else None
    )
