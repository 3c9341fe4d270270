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

__all__ = [
    "Program",
    "__version__",
    "all",
    "any",
    "argmax",
    "argmin",
    "compile",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "min",
    "norm",
    "prod",
    "softmax",
    "std",
    "sum",
    "var",
]
