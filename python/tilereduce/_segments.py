"""Reductions of groups of rows."""

import operator
from typing import Any

from tilereduce import _reductions
from tilereduce._arrays import Foreign, is_from, is_numpy, to_array
from tilereduce._calls import Array, Rounding, reduce
from tilereduce._jit import is_recorded
from tilereduce._options import check_kind, get_correction, name_type


def _count_segments(ids: Any) -> int:
    if is_recorded(ids):
        raise ValueError("give segments, as a trace can't know the largest id")
    if not is_numpy(type(ids)):
        library = Foreign(ids).library
        if library and library.is_capturing():
            raise ValueError("give segments, as a graph can't wait for the largest id")
    return max(int(_reductions.max(ids)) + 1, 0)


def _get_indices(given: Any, name: str) -> Any:
    indices = to_array(given)
    if isinstance(given, list | tuple) and not given:
        return indices.astype("int64")
    dtype = getattr(indices, "dtype", "int64")
    if name_type(dtype) not in ("i32", "i64"):
        raise TypeError(f"{name} must be of int32 or int64, got {dtype}")
    return indices


def segment_reduce(
    kind: str,
    x: Array,
    *,
    offsets: Any = None,
    ids: Any = None,
    segments: int | None = None,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float | None = None,
    correction: float | None = None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """Reduces groups of the rows of `x`, by the function that `kind` names.

    Segment `s` is `x[offsets[s]:offsets[s + 1]]`, or `x[ids == s]`. `segments` is by
    default the largest id plus 1, and rows with other ids are left out.
    """
    check_kind(kind)
    if (offsets is None) == (ids is None):
        raise TypeError("give either offsets or ids")
    if ids is None:
        if segments is not None:
            raise TypeError("segments is for ids, as the offsets give their number")
        indices = _get_indices(offsets, "offsets")
    else:
        indices = _get_indices(ids, "ids")
        if segments is None:
            segments = _count_segments(indices)
        elif not is_recorded(x) or is_from(segments, "numpy", "generic"):
            segments = operator.index(segments)
        if not 0 <= segments < 2**63:
            raise ValueError(f"expected at least 0 segments, got {segments}")
    return reduce(
        *(kind, x, None, False, device, where, dtype, out),
        *(rounding_mode, flush_to_zero, exact, skip_nan),
        correction=get_correction(ddof, correction),
        grouping=(indices, segments),
    )
