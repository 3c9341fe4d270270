"""The reductions, with NumPy's names, axes and result types.

Each takes any array that has DLPack, and gives one of the same type. `device`
names where to reduce an array in host memory; by default, it is the CPU.
"""

from collections.abc import Sequence
from typing import Literal, TypeVar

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

Array = TypeVar("Array")
Axes = int | Sequence[int] | None
Rounding = Literal["to_nearest_even", "toward_zero", "downward", "upward"] | None


def _reduce(
    kind: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    device: str | None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    skip_nan: bool = False,
) -> Array:
    array = library = None
    given = x
    if type(x) not in numpy_types:
        given = to_array(x)
        array = None if is_numpy(type(given)) else Foreign(given)
    if array:
        target = array.open(device)
        given, library = array.export(), array.library
    else:
        # Each call of a Python function shows in a small reduction's time.
        target = devices.get(device or "cpu") or open_device(device or "cpu")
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
        )
    except DeviceFailure:
        forget_device(target)
        raise
    if array:
        result = array.make_alike(result)
    return result


def sum(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """With `exact` it is the true sum, rounded once. Integers widen to 64 bits."""
    return _reduce(
        "sum", x, axis, keepdims, device, rounding_mode, flush_to_zero, exact
    )


def prod(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    device: str | None = None,
) -> Array:
    """Integers widen to 64 bits, and wrap."""
    return _reduce("prod", x, axis, keepdims, device, rounding_mode, flush_to_zero)


def min(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """NaN propagates, unless `skip_nan`. An empty line gives the largest value."""
    return _reduce(
        "min", x, axis, keepdims, device, flush_to_zero=flush_to_zero, skip_nan=skip_nan
    )


def max(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """NaN propagates, unless `skip_nan`. An empty line gives the smallest value."""
    return _reduce(
        "max", x, axis, keepdims, device, flush_to_zero=flush_to_zero, skip_nan=skip_nan
    )


def argmin(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """The first of the smallest. Without an axis, it is a row-major flat index."""
    return _reduce("argmin", x, axis, keepdims, device, skip_nan=skip_nan)


def argmax(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """The first of the largest. Without an axis, it is a row-major flat index."""
    return _reduce("argmax", x, axis, keepdims, device, skip_nan=skip_nan)


def any(
    x: Array, axis: Axes = None, *, keepdims: bool = False, device: str | None = None
) -> Array:
    """Whether some element is not zero."""
    return _reduce("any", x, axis, keepdims, device)


def all(
    x: Array, axis: Axes = None, *, keepdims: bool = False, device: str | None = None
) -> Array:
    """Whether no element is zero."""
    return _reduce("all", x, axis, keepdims, device)


def mean(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """`exact` applies to the sum."""
    return _reduce("mean", x, axis, keepdims, device, exact=exact)


def var(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """It divides by N. `exact` applies to its sums."""
    return _reduce("var", x, axis, keepdims, device, exact=exact)


def std(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """It divides by N. `exact` applies to its sums."""
    return _reduce("std", x, axis, keepdims, device, exact=exact)


def norm(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """The Euclidean norm. `exact` applies to the sum of the rounded squares."""
    return _reduce("norm", x, axis, keepdims, device, exact=exact)


def logsumexp(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    device: str | None = None,
) -> Array:
    """Large elements and -inf do no harm."""
    return _reduce("logsumexp", x, axis, keepdims, device, exact=exact)


def softmax(
    x: Array, axis: Axes = None, *, exact: bool = False, device: str | None = None
) -> Array:
    """It has the input's shape. An element of -inf gives 0."""
    return _reduce("softmax", x, axis, False, device, exact=exact)
