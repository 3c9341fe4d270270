"""Reductions at memory speed, with one meaning on every device."""

from tilereduce._core import version as __version__
from tilereduce._jit import Jitted, jit
from tilereduce._programs import Program, compile
from tilereduce._reductions import (
    all,
    any,
    argmax,
    argmin,
    log_softmax,
    logsumexp,
    max,
    mean,
    min,
    norm,
    prod,
    softmax,
    std,
    sum,
    var,
)
from tilereduce._scans import cummax, cummin, cumprod, cumsum, logcumsumexp
from tilereduce._segments import segment_reduce
from tilereduce._states import partial

__all__ = [
    "Jitted",
    "Program",
    "__version__",
    "all",
    "any",
    "argmax",
    "argmin",
    "compile",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "jit",
    "log_softmax",
    "logcumsumexp",
    "logsumexp",
    "max",
    "mean",
    "min",
    "norm",
    "partial",
    "prod",
    "segment_reduce",
    "softmax",
    "std",
    "sum",
    "var",
]


def __getattr__(name: str) -> type:
    """A pickled state names `tilereduce.Partial`, which needs NumPy."""
    if name != "Partial":
        raise AttributeError(f"module 'tilereduce' has no attribute {name!r}")
    from tilereduce._partial import Partial

    return Partial
