"""The scans. Without an axis, they run over the flattened array.

`exclusive` leaves each element out of its own result, and `reverse` runs from the
end. The other options are those of the reductions.
"""

from typing import Any

from tilereduce._calls import Array, Rounding, reduce


def cumsum(
    x: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    dtype: Any = None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """With `exact`, each prefix is rounded once. Integers widen to 64 bits."""
    return reduce(
        *("cumsum", x, axis, False, device, None, dtype, out),
        rounding_mode=rounding_mode,
        flush_to_zero=flush_to_zero,
        exact=exact,
        skip_nan=skip_nan,
        direction=(exclusive, reverse),
    )


def cumprod(
    x: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    dtype: Any = None,
    rounding_mode: Rounding = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """Integers widen to 64 bits, and wrap."""
    return reduce(
        *("cumprod", x, axis, False, device, None, dtype, out),
        rounding_mode=rounding_mode,
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
        direction=(exclusive, reverse),
    )


def cummin(
    x: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """It gives the values alone. NaN propagates, unless `skip_nan`."""
    return reduce(
        *("cummin", x, axis, False, device, None, None, out),
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
        direction=(exclusive, reverse),
    )


def cummax(
    x: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    flush_to_zero: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """It gives the values alone. NaN propagates, unless `skip_nan`."""
    return reduce(
        *("cummax", x, axis, False, device, None, None, out),
        flush_to_zero=flush_to_zero,
        skip_nan=skip_nan,
        direction=(exclusive, reverse),
    )


def logcumsumexp(
    x: Array,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    dtype: Any = None,
    skip_nan: bool = False,
    device: str | None = None,
) -> Array:
    """Large elements and -inf do no harm, and small terms are kept."""
    return reduce(
        *("logcumsumexp", x, axis, False, device, None, dtype, out),
        skip_nan=skip_nan,
        direction=(exclusive, reverse),
    )
