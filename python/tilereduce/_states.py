"""`partial`, which only imports NumPy when it is called."""

from typing import TYPE_CHECKING, Any

from tilereduce._calls import Axes

if TYPE_CHECKING:
    from tilereduce._partial import Partial


def partial(
    kind: str,
    x: Any,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    dtype: Any = None,
    ddof: float | None = None,
    correction: float | None = None,
    exact: bool = False,
    skip_nan: bool = False,
    device: str | None = None,
) -> "Partial":
    """The unfinished state of the function that `kind` names, on some of the data.

    It has `merge(other)` and `finish()`, and it pickles. With `exact`, a sum's or a
    mean's bits don't depend on how the data was cut.
    """
    from tilereduce._partial import summarise

    return summarise(
        *(kind, x, axis, where, dtype, device),
        keepdims=keepdims,
        ddof=ddof,
        correction=correction,
        exact=exact,
        skip_nan=skip_nan,
    )
