"""The reductions, with NumPy's names, axes and result types.

Each takes any array that has DLPack, and gives one of the same type. `device`
names where to reduce an array in host memory; by default, it is the CPU.
`where`, `dtype` and `out` are as in NumPy, and a masked array's mask is a `where`.
"""

from typing import Any

from tilereduce._calls import Array, Axes, Rounding, reduce
from tilereduce._options import get_correction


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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce("any", x, axis, keepdims, device, where, None, out)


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
    return reduce("all", x, axis, keepdims, device, where, None, out)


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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce(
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
    return reduce("softmax", x, axis, False, device, where, dtype, out, exact=exact)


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
    return reduce("log_softmax", x, axis, False, device, where, dtype, out, exact=exact)
