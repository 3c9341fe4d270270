"""The traces of one Python function, and which of them a call takes."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tilereduce import _numpy
from tilereduce._arrays import is_from, to_array
from tilereduce._function import Function, load, make_key
from tilereduce._graph import Formula, evaluate
from tilereduce._options import name_type
from tilereduce._trace import Number, Trace
from tilereduce._tracer import Tracer

_numpy.register()

# The oldest go first.
MOST_TRACES = 256


class Bound(NamedTuple):
    function: Function
    arrays: list[Any]
    numbers: list[Any]
    # Gives the results the form in which the Python function returns them.
    pack: Callable[[Sequence[Any]], Any]


class _Traced(NamedTuple):
    signature: Any
    guards: dict[Formula, Any]
    function: Function
    pack: Callable[[Sequence[Any]], Any]


def _is_array(x: Any) -> bool:
    return hasattr(x, "dtype") and hasattr(x, "shape") and not isinstance(x, type)


def _describe(x: Any) -> tuple[str, Any]:
    """All that a trace may depend on without a guard."""
    if is_from(x, "numpy.ma", "MaskedArray"):
        raise TypeError("a masked array would lose its mask")
    if _is_array(x):
        return "array", (name_type(x.dtype), len(x.shape))
    if type(x) is int or is_from(x, "torch", "SymInt"):
        return "number", int
    if type(x) is float or is_from(x, "torch", "SymFloat"):
        return "number", float
    if isinstance(x, tuple | list) and not any(map(_is_array, x)):
        return "fixed", (repr(x), tuple(x))
    if isinstance(x, tuple | list) or type(x).__hash__ is None:
        raise TypeError(
            f"expected an array, a number or a constant, got a {type(x).__name__}; "
            "make each array an argument"
        )
    return "fixed", (type(x), x)


def _is_same(found: Any, value: Any) -> bool:
    """The two zeros differ, and NaNs don't."""
    if type(value) is float:
        return float(found).hex() == value.hex()
    return bool(type(value)(found) == value)


def _get_packer(results: Any) -> Callable[[Sequence[Any]], Any]:
    if isinstance(results, dict):
        names = list(results)
        return lambda values: dict(zip(names, values, strict=True))
    if isinstance(results, tuple | list):
        return getattr(type(results), "_make", type(results))
    return lambda values: values[0]


class Traces:
    def __init__(self, python: Callable[..., Any]) -> None:
        self._python = python
        self._all: deque[_Traced] = deque(maxlen=MOST_TRACES)

    def bind(
        self,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        device: str | None,
        has_adjoint: bool = False,
        narrows: bool = False,
    ) -> Bound:
        """With `narrows`, results have at most 32 bits, as JAX's have by default."""
        given = [
            to_array(x) if isinstance(x, np.generic) else x
            for x in (*args, *kwargs.values())
        ]
        kinds = list(map(_describe, given))
        arrays, numbers = (
            [x for x, (kind, _) in zip(given, kinds, strict=True) if kind == wanted]
            for wanted in ("array", "number")
        )
        if not arrays:
            raise TypeError("expected at least one array among the arguments")
        shapes = [x.shape for x in arrays]
        signature = kinds, list(kwargs), device, has_adjoint, narrows
        for traced in tuple(self._all):
            if traced.signature == signature and all(
                _is_same(evaluate(formula, shapes, numbers), value)
                for formula, value in traced.guards.items()
            ):
                return Bound(traced.function, arrays, numbers, traced.pack)

        trace = Trace(shapes, numbers, has_adjoint)
        results, pack = self.record(trace, given, kinds, list(kwargs))
        if narrows:
            results = [x.convert(x.type.replace("64", "32")) for x in results]
        function = load(make_key(trace.finish([x.node for x in results]), device))
        self._all.appendleft(_Traced(signature, trace.guards, function, pack))
        return Bound(function, arrays, numbers, pack)

    def record(
        self,
        trace: Trace,
        given: Sequence[Any],
        kinds: Sequence[Any],
        names: Sequence[str],
    ) -> tuple[list[Tracer], Callable[[Sequence[Any]], Any]]:
        values, count = list(given), 0
        for place, (kind, details) in enumerate(kinds):
            if kind == "array":
                type, rank = details
                shape = (
                    trace.to_extent(("dim", len(trace.nodes), d)) for d in range(rank)
                )
                values[place] = Tracer(
                    trace, trace.add("argument", type, (*shape,), (), None)
                )
            elif kind == "number":
                values[place], count = (
                    Number(trace, ("number", count), details),
                    count + 1,
                )
        first = len(values) - len(names)
        returned = self._python(
            *values[:first], **dict(zip(names, values[first:], strict=True))
        )
        several = returned.values() if isinstance(returned, dict) else returned
        results = (
            list(several) if isinstance(returned, tuple | list | dict) else [returned]
        )
        if not results or not all(
            isinstance(x, Tracer) and x.trace is trace for x in results
        ):
            raise TypeError(
                "a jitted function must return arrays that it computes from its arguments"
            )
        return results, _get_packer(returned)
