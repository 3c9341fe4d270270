"""The one call into the extension that every function makes."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from tilereduce._arrays import (
    Foreign,
    devices,
    forget_device,
    is_numpy,
    numpy_types,
    open_device,
    to_array,
)
from tilereduce._core import DeviceFailure
from tilereduce._options import export_beside, name_type, split_mask, write_out
from tilereduce._routes import find_route

Array = TypeVar("Array")
Axes = int | Sequence[int] | None
Rounding = Literal["to_nearest_even", "toward_zero", "downward", "upward"] | None


def reduce(
    kind: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    device: str | None,
    where: Any,
    dtype: Any,
    out: Any,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    skip_nan: bool = False,
    correction: int | None = None,
    direction: tuple[bool, bool] | None = None,
    grouping: tuple[Any, int | None] | None = None,
) -> Array:
    """`grouping` is offsets and None, or ids and the number of segments."""
    array = library = more = None
    given = x
    if type(x) not in numpy_types or where is not None or grouping:
        if route := find_route(x, where, grouping and grouping[0]):
            if out is not None:
                raise TypeError(
                    "out is only for a call that nothing records or spreads"
                )
            options = {
                "keepdims": keepdims,
                "exact": exact,
                "skip_nan": skip_nan,
                "correction": correction or None,
                "dtype": dtype,
            }
            modes = {
                "rounding": rounding_mode or "",
                "flush_to_zero": bool(flush_to_zero),
            }
            if direction:
                modes |= {
                    "exclusive": bool(direction[0]),
                    "reverse": bool(direction[1]),
                }
            routed: Array = route(
                kind, x, axis, where, grouping, device, options, modes
            )
            return routed
        given, where = split_mask(to_array(x), where)
        array = None if is_numpy(type(given)) else Foreign(given)
        if where is not None:
            where = export_beside(array, where, "where")
    if array:
        target = array.open(device)
        given, library = array.export(), array.library
    else:
        # Each call of a Python function shows in a small reduction's time.
        target = devices.get(device or "cpu") or open_device(device or "cpu")
    if where is not None or dtype is not None or correction or direction or grouping:
        indices, segments = grouping or (None, None)
        if grouping:
            indices = export_beside(
                array, indices, "offsets" if segments is None else "ids"
            )
        more = (
            *(where, name_type(dtype), correction or None),
            *(direction or (False, False)),
            *(indices, segments),
        )
    try:
        result: Array = target.reduce(
            kind,
            given,
            axis,
            keepdims,
            rounding_mode,
            flush_to_zero,
            exact,
            skip_nan,
            library,
            array is None,
            more,
        )
    except DeviceFailure:
        forget_device(target)
        raise
    if array:
        result = array.make_alike(result)
    return result if out is None else write_out(result, out)
