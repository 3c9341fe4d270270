"""Reductions at memory speed, with one meaning on every device."""

from tilereduce._core import version as __version__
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

__all__ = [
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
    "log_softmax",
    "logcumsumexp",
    "logsumexp",
    "max",
    "mean",
    "min",
    "norm",
    "prod",
    "segment_reduce",
    "softmax",
    "std",
    "sum",
    "var",
]
