"""The reductions, with NumPy's names, axes and result types.

Each takes any array that has DLPack, and gives one of the same type. `device`
names where to reduce an array in host memory; by default, it is the CPU.
`where`, `dtype` and `out` are as in NumPy, and a masked array's mask is a `where`.
"""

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
from tilereduce._options import get_correction, name_type, split_mask, write_out

Array = TypeVar("Array")
Axes = int | Sequence[int] | None
Rounding = Literal["to_nearest_even", "toward_zero", "downward", "upward"] | None


def _reduce(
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
) -> Array:
    array = library = more = None
    given = x
    if type(x) not in numpy_types or where is not None:
        given, where = split_mask(to_array(x), where)
        array = None if is_numpy(type(given)) else Foreign(given)
    if array:
        target = array.open(device)
        given, library = array.export(), array.library
    else:
        # Each call of a Python function shows in a small reduction's time.
        target = devices.get(device or "cpu") or open_device(device or "cpu")
    if where is not None or dtype is not None or correction:
        more = where, name_type(dtype), correction or None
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


def sum(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """With `exact` it is the true sum, rounded once. Integers widen to 64 bits."""
    return _reduce(
        "sum",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        rounding_mode,
        flush_to_zero,
        exact,
        skip_nan,
    )


def prod(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """Integers widen to 64 bits, and wrap."""
    return _reduce(
        "prod",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        rounding_mode=rounding_mode,
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
    )


def min(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """NaN propagates, unless `skip_nan`. An empty line gives the largest value."""
    return _reduce(
        "min",
        x,
        axis,
        keepdims,
        device,
        where,
        None,
        out,
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
    )


def max(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """NaN propagates, unless `skip_nan`. An empty line gives the smallest value."""
    return _reduce(
        "max",
        x,
        axis,
        keepdims,
        device,
        where,
        None,
        out,
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
    )


def argmin(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """The first of the smallest. Without an axis, it is a row-major flat index."""
    return _reduce(
        "argmin", x, axis, keepdims, device, where, None, out, skip_nan=skip_nan
    )


def argmax(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """The first of the largest. Without an axis, it is a row-major flat index."""
    return _reduce(
        "argmax", x, axis, keepdims, device, where, None, out, skip_nan=skip_nan
    )


def any(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    device: str | None = None,
) -> Array:
    """Whether some element is not zero."""
    return _reduce("any", x, axis, keepdims, device, where, None, out)


def all(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    out: Any = None,
    device: str | None = None,
) -> Array:
    """Whether no element is zero."""
    return _reduce("all", x, axis, keepdims, device, where, None, out)


def mean(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """With `exact`, a statistic has the same bits on every device."""
    return _reduce(
        "mean",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        exact=exact,
        skip_nan=skip_nan,
    )


def var(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float | None = None,
    correction: float | None = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """It divides by N less `ddof`, or `correction`."""
    return _reduce(
        "var",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        exact=exact,
        skip_nan=skip_nan,
        correction=get_correction(ddof, correction),
    )


def std(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float | None = None,
    correction: float | None = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """It divides by N less `ddof`, or `correction`."""
    return _reduce(
        "std",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        exact=exact,
        skip_nan=skip_nan,
        correction=get_correction(ddof, correction),
    )


def norm(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """The Euclidean norm, which overflows only if the true one does."""
    return _reduce(
        "norm",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        exact=exact,
        skip_nan=skip_nan,
    )


def logsumexp(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """Large elements and -inf do no harm, and small terms are kept."""
    return _reduce(
        "logsumexp",
        x,
        axis,
        keepdims,
        device,
        where,
        dtype,
        out,
        exact=exact,
        skip_nan=skip_nan,
    )


def softmax(
    x: Array,
    axis: Axes = None,
    *,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """It has the input's shape. An element of -inf, or one left out, gives 0."""
    return _reduce("softmax", x, axis, False, device, where, dtype, out, exact=exact)


def log_softmax(
    x: Array,
    axis: Axes = None,
    *,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """It has the input's shape. An element that is left out gives -inf."""
    return _reduce(
        "log_softmax", x, axis, False, device, where, dtype, out, exact=exact
    )
