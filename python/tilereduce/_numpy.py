"""NumPy's ufuncs and functions on tracers. NumPy itself gives the types."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tilereduce import _reductions, _scans, _views
from tilereduce._graph import is_float
from tilereduce._options import NAMES, name_type
from tilereduce._trace import Number, get_kind
from tilereduce._tracer import FUNCTIONS, Tracer, refuse

# The op for floats, and then those for signed and for unsigned integers. The last
# serves the rest. With "", the result is the operand.
OPS = {
    "add": ("arith.addf", "arith.addi"),
    "subtract": ("arith.subf", "arith.subi"),
    "multiply": ("arith.mulf", "arith.muli"),
    "divide": ("arith.divf",),
    "power": ("math.powf", "math.ipowi"),
    "maximum": ("arith.maximumf", "arith.maxsi", "arith.maxui"),
    "minimum": ("arith.minimumf", "arith.minsi", "arith.minui"),
    "fmax": ("arith.maxnumf", "arith.maxsi", "arith.maxui"),
    "fmin": ("arith.minnumf", "arith.minsi", "arith.minui"),
    "absolute": ("math.absf", "math.absi", ""),
    "fabs": ("math.absf",),
    "positive": ("",),
    "rint": ("math.roundeven",),
    "equal": ("arith.cmpf oeq,", "arith.cmpi eq,"),
    "not_equal": ("arith.cmpf une,", "arith.cmpi ne,"),
    **{
        name: (f"arith.cmpf o{how},", f"arith.cmpi s{how},", f"arith.cmpi u{how},")
        for name, how in [
            ("less", "lt"),
            ("less_equal", "le"),
            ("greater", "gt"),
            ("greater_equal", "ge"),
        ]
    },
    **{f"bitwise_{name}": (f"arith.{name}i",) for name in ("and", "or", "xor")},
    **{name: (f"math.{name}", "") for name in ("floor", "ceil", "trunc")},
    **{
        name: (f"math.{name.replace('arc', 'a')}",)
        for name in (
            *("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"),
            *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "copysign"),
            *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
        )
    },
}


def _promote(inputs: Sequence[Any], resolve: Callable[..., Any]) -> list[str]:
    """The types that `resolve` gives. `float16` stands in for `bfloat16`."""
    types = {x.type for x in inputs if isinstance(x, Tracer)}
    half = "f16" if "bf16" not in types else "f32" if "f16" in types else "bf16"

    def describe(x: Any) -> Any:
        if isinstance(x, Tracer):
            return np.dtype(NAMES["f16" if x.type == "bf16" else x.type])
        if isinstance(x, np.generic | bool):
            return np.asarray(x).dtype
        if not isinstance(x, Number | int | float):
            refuse(f"a {type(x).__name__} that isn't an argument of the function")
        return get_kind(x)

    found = (name_type(dtype) or "" for dtype in resolve(*map(describe, inputs)))
    return [half if type == "f16" else type for type in found]


def _unify(ufunc: Any, inputs: Sequence[Any]) -> tuple[list[Tracer], str]:
    """The operands in the type that the ufunc computes in, and the result's type."""
    *types, result = _promote(inputs, lambda *own: ufunc.resolve_dtypes((*own, None)))
    if len(set(types)) > 1:
        refuse(f"numpy.{ufunc.__name__} of {' and '.join(NAMES[t] for t in types)}")
    first = next(x for x in inputs if isinstance(x, Tracer))
    return [first.lift(x, types[0]) for x in inputs], result


def _apply(name: str, *inputs: Any) -> Tracer:
    (x, *others), result = _unify(getattr(np, name), inputs)
    ops = OPS["bitwise_or" if (name, x.type) == ("add", "i1") else name]
    column = 0 if is_float(x.type) else 2 if x.type[0] == "u" or x.type == "i1" else 1
    if name == "power" and column == 2:
        # The op takes its exponent as signed. The low bits are the same.
        return (
            x.convert("i64")
            .compute(ops[1], "i64", others[0].convert("i64"))
            .convert(result)
        )
    op = ops[min(column, len(ops) - 1)]
    return x.compute(op, result, *others) if op else x


def _find_excess(x: Any, number: Any) -> int:
    """1 or -1 if a Python integer is above or below all that the type of `x` holds."""
    if not isinstance(x, Tracer) or is_float(x.type) or get_kind(number) is not int:
        return 0
    limits = np.iinfo(NAMES["i64" if x.type == "i1" else x.type])
    return int(number > limits.max) - int(number < limits.min)


def _compare(name: str, a: Any, b: Any) -> Any:
    """As in NumPy, a whole number needn't fit the array's type."""
    if excess := _find_excess(a, b) - _find_excess(b, a):
        x = a if isinstance(a, Tracer) else b
        return _full_like(x, bool(getattr(np, name)(0, excess)), bool)
    return _apply(name, a, b)


def _power(x: Any, exponent: Any) -> Any:
    """As NumPy's operator does, it takes quicker ways for some constants."""
    if isinstance(x, Tracer) and type(exponent) in (int, float):
        base = _unify(np.power, [x, exponent])[0][0]
        if exponent in (2, 3, 0.5):
            return (
                np.sqrt(base)
                if exponent < 1
                else math.prod([base] * (int(exponent) - 1), start=base)
            )
    return _apply("power", x, exponent)


def _where(condition: Any, a: Any, b: Any) -> Tracer:
    def resolve(*dtypes: Any) -> Any:
        return [np.result_type(*(t() if isinstance(t, type) else t for t in dtypes))]

    first = next(x for x in (condition, a, b) if isinstance(x, Tracer))
    (result,) = _promote([a, b], resolve)
    choices = first.lift(a, result), first.lift(b, result)
    return first.lift(condition, "i1").compute("arith.select", result, *choices)


def _truncate_remainder(a: Tracer, b: Tracer) -> Any:
    if is_float(a.type):
        return a.compute("arith.remf", a.type, b)
    op = "arith.remui" if a.type[0] == "u" else "arith.remsi"
    return a.compute(op, a.type, _where(b == 0, 1, b))


def _remainder(a: Tracer, b: Tracer) -> Any:
    rest = _truncate_remainder(a, b)
    rest = _where(_is_opposed(rest, b), rest + b, rest)
    return np.copysign(rest, b) if is_float(a.type) else rest


def _is_opposed(rest: Tracer, b: Tracer) -> Any:
    return (rest != 0) & ((rest < 0) != (b < 0))


def _floor_divide(a: Tracer, b: Tracer) -> Any:
    if is_float(a.type):
        rest = _truncate_remainder(a, b)
        whole = np.rint((a - rest) / b) - _is_opposed(rest, b)
        return _where(b == 0, a / b, np.copysign(whole, a / b))
    op = "arith.divui" if a.type[0] == "u" else "arith.floordivsi"
    return _where(b == 0, 0, a.compute(op, a.type, _where(b == 0, 1, b)))


def _log_add_exp(a: Tracer, b: Tracer) -> Any:
    # Equal infinities have no difference.
    gap = _where((a == b) & np.isinf(a), 0, a - b)
    return _where(gap > 0, a, b) + np.log1p(np.exp(_where(gap > 0, -gap, gap)))


def _shift(op: str, a: Tracer, b: Tracer) -> Any:
    """A count beyond the width leaves only the sign."""
    width = int(a.type.lstrip("ui"))
    is_within = (b >= 0) & (b < width)
    shifted = a.compute(op, a.type, _where(is_within, b, width - 1))
    return shifted if op == "arith.shrsi" else _where(is_within, shifted, 0)


def _hypot(a: Tracer, b: Tracer) -> Any:
    large, small = np.maximum(abs(a), abs(b)), np.minimum(abs(a), abs(b))
    length = large * np.sqrt(1 + np.square(small / _where(large == 0, 1, large)))
    return _where(np.isinf(a) | np.isinf(b), math.inf, length)


def _round(x: Tracer, decimals: int = 0) -> Any:
    if not is_float(x.type):
        return x if decimals >= 0 else refuse("numpy.round of integers")
    return np.rint(x * 10.0**decimals) / 10.0**decimals if decimals else np.rint(x)


def _negate(x: Tracer) -> Any:
    return x.compute("arith.negf", x.type) if is_float(x.type) else 0 - x


# These get their operands in one type.
FORMULAS: dict[str, Callable[..., Any]] = {
    "negative": _negate,
    "square": lambda x: x * x,
    "reciprocal": lambda x: (
        1 / x if is_float(x.type) else refuse("an integer's reciprocal")
    ),
    "sign": lambda x: _where(np.isnan(x), x, (x > 0).convert(x.type) - (x < 0)),
    "invert": lambda x: x ^ (True if x.type == "i1" else 0 - x.lift(1, x.type)),
    "isnan": lambda x: np.not_equal(x, x),
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "signbit": lambda x: np.copysign(1, x) < 0,
    "deg2rad": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
    "fmod": _truncate_remainder,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "logaddexp": _log_add_exp,
    "hypot": _hypot,
    "left_shift": partial(_shift, "arith.shli"),
    "right_shift": lambda a, b: _shift(
        f"arith.shr{'u' if a.type[0] == 'u' else 's'}i", a, b
    ),
}


def _apply_formula(name: str, *inputs: Any) -> Any:
    return FORMULAS[name](*_unify(getattr(np, name), inputs)[0])


def _apply_logic(name: str, *inputs: Any) -> Any:
    truths = (x.convert("i1") if isinstance(x, Tracer) else bool(x) for x in inputs)
    return FUNCTIONS[name](*truths)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, **bounds: Any) -> Any:
    low, high = bounds.pop("min", a_min), bounds.pop("max", a_max)
    if bounds:
        refuse(f"numpy.clip with {', '.join(bounds)}")
    x = x if low is None or _find_excess(x, low) < 0 else np.maximum(x, low)
    return x if high is None or _find_excess(x, high) > 0 else np.minimum(x, high)


def _expand_dims(x: Tracer, axis: Any) -> Tracer:
    rank = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    axes = _views.get_axes(axis, rank)
    return x[tuple(None if d in axes else slice(None) for d in range(rank))]


def _squeeze(x: Tracer, axis: Any = None) -> Tracer:
    axes = _views.get_axes(axis, x.ndim)
    if axis is not None and any(x.extents[d] != 1 for d in axes):
        raise ValueError("only an extent of 1 can be squeezed")
    return x.rearrange(
        tuple(n for d, n in enumerate(x.extents) if n != 1 or d not in axes)
    )


def _swap_axes(x: Tracer, axis1: int, axis2: int) -> Tracer:
    order = list(range(x.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return x.transpose(order)


def _full_like(x: Tracer, fill_value: Any, dtype: Any = None) -> Tracer:
    return x.lift(fill_value, name_type(dtype) or x.type).fit(x.extents)


def _take_along_axis(x: Tracer, indices: Tracer, axis: int = -1) -> Any:
    """It is a sum with one term, which shares the read of other reductions."""
    (axis,) = _views.get_axes(axis, x.ndim)
    if not isinstance(x, Tracer) or not isinstance(indices, Tracer):
        refuse("an array that isn't an argument of the function")
    if is_float(indices.type) or indices.ndim != x.ndim or indices.extents[axis] != 1:
        refuse("numpy.take_along_axis, but for one integer for each line")
    length, wanted = x.shape[axis], indices.convert("i64")
    is_inside = (wanted >= -length) & (wanted < length)
    wanted = _where(wanted < 0, wanted + length, wanted)
    # Narrow numbers are quicker to compare.
    type = "i32" if length < 2**31 else "i64"
    is_wanted = x.derive("iota", type, x.extents, axis) == wanted.convert(type)
    if not is_float(x.type):
        terms = _where(is_wanted & is_inside, x, x.lift(0, x.type))
        return _reductions.sum(terms, axis, keepdims=True).convert(x.type)
    picked = _reductions.sum(_where(is_wanted, x, -0.0), axis, keepdims=True)
    return _where(is_inside, picked, math.nan)


def _norm(x: Tracer, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None:
        refuse("numpy.linalg.norm with ord")
    return _reductions.norm(x, axis, keepdims=keepdims)


def _list_reductions() -> dict[str, Callable[..., Any]]:
    names = "sum", "prod", "min", "max", "argmin", "argmax", "mean", "var", "std"
    plain = {name: getattr(_reductions, name) for name in names}
    plain |= {"cumsum": _scans.cumsum, "cumprod": _scans.cumprod}
    skipping = {f"nan{name}": partial(f, skip_nan=True) for name, f in plain.items()}
    others = {"any": _reductions.any, "all": _reductions.all, "linalg.norm": _norm}
    return plain | skipping | others | {"amin": plain["min"], "amax": plain["max"]}


def register() -> None:
    FUNCTIONS.update(
        {name: partial(_apply, name) for name in OPS}
        | {n: partial(_compare, n) for n, ops in OPS.items() if "cmp" in ops[0]}
        | {name: partial(_apply_formula, name) for name in FORMULAS}
        | {
            f"logical_{n}": partial(_apply_logic, f"bitwise_{n}")
            for n in ("and", "or", "xor")
        }
        | _list_reductions(),
        logical_not=partial(_apply_logic, "invert"),
        power=_power,
        where=_where,
        clip=_clip,
        round=_round,
        shape=lambda x: x.shape,
        ndim=lambda x: x.ndim,
        reshape=lambda x, shape: x.reshape(shape),
        ravel=lambda x: x.reshape(-1),
        transpose=lambda x, axes=None: x.transpose(axes),
        swapaxes=_swap_axes,
        expand_dims=_expand_dims,
        squeeze=_squeeze,
        full_like=_full_like,
        zeros_like=lambda x, dtype=None: _full_like(x, 0, dtype),
        ones_like=lambda x, dtype=None: _full_like(x, 1, dtype),
        take_along_axis=_take_along_axis,
    )
