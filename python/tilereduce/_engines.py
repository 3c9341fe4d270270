"""Reductions of arrays that are spread over processes, through partial results."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from tilereduce._arrays import is_from
from tilereduce._options import NAMES
from tilereduce._partial import Partial, summarise
from tilereduce._views import get_axes


def _flatten(states: Any) -> Iterator[Partial]:
    """Dask nests a list for each axis."""
    if isinstance(states, Partial):
        yield states
    else:
        for inner in states:
            yield from _flatten(inner)


def _summarise_chunk(
    kind: str,
    options: dict[str, Any],
    x: Any,
    where: Any = None,
    *,
    axis: Any,
    computing_meta: bool = False,
    **_: Any,
) -> Any:
    """Dask first tries it on an empty array, and then wants one."""
    return x if computing_meta else summarise(kind, x, axis, where, **options)


def _merge(states: Any, **_: Any) -> Partial:
    return reduce(Partial.merge, _flatten(states))


def _finish(states: Any, **_: Any) -> Any:
    return _merge(states).finish()


def _reduce_dask(
    kind: str, x: Any, axis: Any, where: Any, options: dict[str, Any]
) -> Any:
    import dask.array as da

    where = None if where is None else da.broadcast_to(where, x.shape).rechunk(x.chunks)
    # This refuses bad options now, and not when the graph is computed.
    sample = summarise(
        kind, np.zeros((1,) * x.ndim, x.dtype), axis, None, **options
    ).finish()
    if kind.startswith("arg") and len(get_axes(axis, x.ndim)) > 1:
        # Only chunks of whole rows follow each other in the flat data.
        rows = {0: "auto"} | dict.fromkeys(range(1, x.ndim), -1)
        x = x.rechunk(rows)
        where = None if where is None else where.rechunk(x.chunks)
    return da.reduction(
        x,
        partial(_summarise_chunk, kind, options),
        _finish,
        axis=axis,
        keepdims=options["keepdims"],
        dtype=sample.dtype,
        combine=_merge,
        name=f"tilereduce-{kind}",
        concatenate=False,
        meta=np.empty((0,) * sample.ndim, sample.dtype),
        weights=where,
    )


def _reduce_sharded(
    kind: str, x: Any, axis: Any, where: Any, options: dict[str, Any]
) -> Any:
    """Every process merges the states in one order, and so has the same bits."""
    import torch
    from torch.distributed.tensor import DTensor, Replicate, Shard

    mesh, axes, keeps = x.device_mesh, get_axes(axis, x.ndim), options["keepdims"]
    if any(type(one) not in (Shard, Replicate) for one in x.placements):
        raise ValueError(f"expected a sharded or replicated tensor, got {x.placements}")
    cuts = [one.dim if isinstance(one, Shard) else None for one in x.placements]
    if kind.startswith("arg") and len(axes) > 1 and any(cuts):
        raise ValueError(
            "a flat index needs a tensor that is only sharded along axis 0"
        )
    if where is not None:
        if not isinstance(where, DTensor):
            raise TypeError("where must be a DTensor, as the data is")
        where = where.expand(x.shape).redistribute(mesh, x.placements).to_local()
    state = summarise(kind, x.to_local(), axis, where, **options)
    # A later dimension of the mesh cuts the shards of an earlier one.
    for dimension in reversed(range(mesh.ndim)):
        if cuts[dimension] in axes:
            states = [state] * mesh.size(dimension)
            torch.distributed.all_gather_object(
                states, state, mesh.get_group(dimension)
            )
            state = _merge(states)
    kept = [d for d in range(x.ndim) if keeps or d not in axes]
    whole = torch.empty([1 if d in axes else x.shape[d] for d in kept], device="meta")
    placements = [
        Replicate() if d is None or d in axes else Shard(kept.index(d)) for d in cuts
    ]
    local = torch.from_numpy(state.finish()).to(x.device)
    if (options["dtype"] or x.dtype) in (
        torch.bfloat16,
        NAMES["bf16"],
    ) and local.is_floating_point():
        local = local.bfloat16()
    return DTensor.from_local(
        local, mesh, placements, shape=whole.shape, stride=whole.stride()
    )


def reduce_spread(kind: str, x: Any, axis: Any, where: Any, **options: Any) -> Any:
    own = _reduce_dask if is_from(x, "dask.array", "Array") else _reduce_sharded
    return own(kind, x, axis, None if where is True else where, options)
