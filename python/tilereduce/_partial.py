"""Unfinished reductions, which merge and pickle.

Tile summarises each piece of data where it is. The states are small, and stay on
the host, with floats in 64 bits.
"""

import sys
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

import numpy as np

from tilereduce import _core, _reductions
from tilereduce._arrays import is_from, to_array
from tilereduce._graph import is_float
from tilereduce._jit import Jitted, is_recorded
from tilereduce._options import NAMES, check_kind, get_correction, name_type, split_mask
from tilereduce._tracer import Tracer
from tilereduce._views import get_axes
from tilereduce._writer import STATE_WORDS

FORMAT = 1
RANKING = ("min", "max", "argmin", "argmax")
# An exact sum's first words say which kinds of term it had. Its digits follow.
SPECIAL_WORDS, FIRST_DIGIT = slice(2, 5), 5

Fields = dict[str, Any]


def _summarise(
    x: Tracer, where: Any, kind: str, axes: Any, type: str, exact: bool, skip_nan: bool
) -> Fields:
    """`type` is that of the values. Each field has the data's rank."""
    if skip_nan and kind not in RANKING and is_float(x.type):
        where, skip_nan = ~np.isnan(x) & (True if where is None else where), False

    def reduce(kind: str, data: Any, type: str = "") -> Any:
        options = {"keepdims": True, "result_type": type, "skip_nan": skip_nan}
        return data.reduce(kind, axes, where, None, None, **options)

    fields = {}
    if where is not None:
        fields["count"] = np.sum(np.ones_like(x, bool) & where, axes, keepdims=True)
    if exact:
        terms = (
            x.convert(type) if where is None else np.where(where, x.convert(type), -0.0)
        )
        kept = (extent for d, extent in enumerate(x.extents) if d not in axes)
        words = terms.derive("unrounded_sum", "i64", (STATE_WORDS[type], *kept), axes)
        return fields | {"words": np.expand_dims(words, [axis + 1 for axis in axes])}
    if kind in RANKING:
        value = fields["value"] = reduce(kind.removeprefix("arg"), x).convert(type)
        if kind.startswith("arg"):
            is_empty = any(x.shape[axis] == 0 for axis in axes)
            fields["index"] = (
                np.full_like(value, -1, "int64") if is_empty else reduce(kind, x)
            )
        return fields
    if kind not in ("var", "std"):
        return fields | {"value": reduce(kind, x, type)}
    # The rest makes up for the rounding of a large mean.
    mean = reduce("mean", x, type)
    rest = reduce("mean", x.convert(type) / 2 - mean / 2) * 2
    return fields | {"value": reduce("std", x, type), "mean": mean, "rest": rest}


_jitted = Jitted(_summarise)


def _fetch(x: Any) -> Any:
    if is_from(x, "torch", "Tensor"):
        x = x.cpu()
    x = np.asarray(x.get() if is_from(x, "cupy", "ndarray") else x)
    return x.astype("float64" if x.dtype.kind == "f" else x.dtype)


def _merge_moments(a: Fields, b: Fields) -> Fields:
    """Chan's formula, with no square that could leave the range."""
    first, second = (one["count"] / (a["count"] + b["count"]) for one in (a, b))
    half_gap = (b["mean"] / 2 - a["mean"] / 2) + (b["rest"] - a["rest"]) / 2
    within = np.hypot(np.sqrt(first) * a["value"], np.sqrt(second) * b["value"])
    between = half_gap * (2 * np.sqrt(first * second))
    rest = a["rest"] + 2 * second * half_gap
    mean = a["mean"] + rest
    return {
        "value": np.hypot(within, between),
        "mean": mean,
        "rest": rest - (mean - a["mean"]),
    }


class Partial:
    """A reduction of some of the data. `tilereduce.partial` makes one."""

    __module__ = "tilereduce"

    def __init__(self, settings: dict[str, Any], length: int, fields: Fields) -> None:
        # `length` counts the elements of a line that were left out too.
        self._settings, self._length, self._fields = settings, length, fields

    def _merge_fields(self, a: Fields, b: Fields) -> Fields:
        kind, skip_nan = self._settings["kind"], self._settings["skip_nan"]
        if "words" in a:
            return {"words": a["words"] + b["words"]}
        if kind in ("var", "std"):
            return _merge_moments(a, b)
        if kind == "mean":
            total = a["count"] + b["count"]
            return {"value": sum(one["count"] / total * one["value"] for one in (a, b))}
        both, shape = (
            np.stack([a["value"].ravel(), b["value"].ravel()]),
            a["value"].shape,
        )
        options = {"skip_nan": skip_nan} if kind in RANKING else {}
        merged = getattr(_reductions, kind)(both, 0, **options).reshape(shape)
        if "index" not in a:
            return {"value": merged.astype(both.dtype)}
        return {name: np.where(merged, b[name], a[name]) for name in ("value", "index")}

    def merge(self, other: "Partial") -> "Partial":
        """A new state, of this one's elements and then the other's."""
        if not isinstance(other, Partial):
            raise TypeError(f"expected a partial result, got {type(other).__name__}")
        a, b = self._fields, dict(other._fields)
        ours, theirs = (
            one._settings | {"shape": one._fields["count"].shape}
            for one in (self, other)
        )
        for name, setting in ours.items():
            if setting != theirs[name]:
                raise ValueError(
                    f"can't merge states with {name} {setting} and {theirs[name]}"
                )
        if "index" in b:
            b["index"] = np.where(b["index"] < 0, -1, b["index"] + self._length)
        with np.errstate(all="ignore"):
            merged = self._merge_fields(a, b)
        fields = {
            name: np.where(
                b["count"] == 0, a[name], np.where(a["count"] == 0, b[name], value)
            )
            for name, value in merged.items()
        }
        fields["count"] = np.asarray(a["count"] + b["count"])
        return Partial(self._settings, self._length + other._length, fields)

    def _round(self) -> Any:
        settings, count = self._settings, self._fields["count"].ravel()
        words, dtype = self._fields["words"], np.dtype(NAMES[settings["type"]])
        words = words.reshape(len(words), count.size)
        rounded = _core.round_sums(settings["type"], words.tobytes(), words.shape)
        sums = np.where(count == 0, 0, np.frombuffer(rounded, dtype))
        if settings["kind"] == "sum":
            return sums
        means, unit = (
            sums / count.astype(dtype),
            Fraction(float(np.finfo(dtype).smallest_subnormal)),
        )
        for line in np.flatnonzero(np.isinf(sums) & ~words[SPECIAL_WORDS].any(0)):
            total = sum(
                int(d) << 32 * i for i, d in enumerate(words[FIRST_DIGIT:, line])
            )
            means[line] = float(total * unit / int(count[line]))
        return np.where(np.isnan(means), np.nan, means)

    def finish(self) -> Any:
        """The result, as a NumPy array. One of `bfloat16` comes as `float32`."""
        settings, fields = self._settings, self._fields
        kind, count = settings["kind"], fields["count"]
        with np.errstate(all="ignore"):
            result = (
                self._round()
                if "words" in fields
                else fields.get("index", fields["value"])
            )
            if kind in ("var", "std"):
                freedom = count - settings["correction"]
                result = result * np.sqrt(
                    np.where(freedom > 0, count / freedom, np.nan)
                )
                result = result**2 if kind == "var" else result
            result = np.array(result, NAMES[settings["result"]]).reshape(count.shape)
        return (
            result if settings["keepdims"] else result.squeeze(tuple(settings["axes"]))
        )

    def __getstate__(self) -> dict[str, Any]:
        """It has only Python's own types, so it depends on no version of NumPy."""
        fields = {
            name: (x.dtype.str, x.shape, x.tobytes())
            for name, x in self._fields.items()
        }
        return {
            "format": FORMAT,
            "settings": self._settings,
            "length": self._length,
            "fields": fields,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > FORMAT:
            raise ValueError(
                f"the state has format {state['format']}, and this version reads up to {FORMAT}"
            )
        self._settings, self._length = state["settings"], state["length"]
        self._fields = {
            name: np.frombuffer(data, dtype).astype(dtype[1:]).reshape(shape)
            for name, (dtype, shape, data) in state["fields"].items()
        }


def summarise(
    kind: str,
    x: Any,
    axis: Any,
    where: Any,
    dtype: Any,
    device: str | None,
    **options: Any,
) -> Partial:
    check_kind(kind)
    if options["exact"] and kind not in ("sum", "mean"):
        raise ValueError(f"only a partial sum or mean can be exact, not {kind}")
    x = to_array(x)
    if not hasattr(x, "dtype"):
        raise TypeError(f"expected an array, got {x.__class__.__name__}")
    if is_recorded(x):
        raise TypeError("a partial result can't be traced, and has no gradient")
    x, where = split_mask(x, where)
    given, axes = name_type(x.dtype) or "", sorted(get_axes(axis, x.ndim))
    correction = get_correction(options.pop("ddof"), options.pop("correction"))
    result = name_type(dtype) or _core.get_result_type(kind, given)
    _core.write_reduction(
        *(kind, given, [-1] * x.ndim, axes),
        exact=options["exact"],
        result_type=result,
        correction=correction or None,
    )
    exact = options.pop("exact") and is_float(result)
    type = given if kind in RANKING else result
    # An exact sum of halves is rounded once, to a half.
    type = (
        "f32"
        if type == "bf16" or (type == "f16" and not (exact and kind == "sum"))
        else type
    )
    length = int(np.prod([x.shape[d] for d in axes]))
    arguments = x, where, kind, tuple(axes), type, exact, bool(options["skip_nan"])
    # JAX would otherwise cut counts and exact sums down to 32 bits.
    with (
        sys.modules["jax"].enable_x64() if is_from(x, "jax", "Array") else nullcontext()
    ):
        found = _jitted.call(arguments, {}, device)
    fields = {name: _fetch(one) for name, one in found.items()}
    shape = [1 if d in axes else extent for d, extent in enumerate(x.shape)]
    fields["count"] = np.asarray(fields.get("count", np.full(shape, length)), "int64")
    settings = {"kind": kind, "axes": axes, "type": type, "exact": bool(exact)}
    settings |= {
        "result": "f32" if result == "bf16" else result,
        "correction": correction,
    }
    return Partial(
        settings | {name: bool(on) for name, on in options.items()}, length, fields
    )
