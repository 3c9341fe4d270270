"""A trace in progress, and the numbers that it leaves open."""

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilereduce._arrays import Traced
from tilereduce._graph import Formula, Graph, Node, Shape, combine, evaluate, is_static


def _find_source() -> tuple[str, int]:
    """The innermost line that is neither this package's nor NumPy's."""
    frame = inspect.currentframe()
    while frame:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if frame.f_code.co_name == "record" and package == "tilereduce":
            break
        if package not in ("tilereduce", "numpy"):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return "", 0


class Trace:
    """It serves each later call for which its `guards` have the same values."""

    def __init__(
        self, shapes: Sequence[Sequence[Any]], numbers: Sequence[Any], has_adjoint: bool
    ) -> None:
        self._shapes, self._numbers = shapes, numbers
        # Whether a gradient may be asked for.
        self.has_adjoint = has_adjoint
        self.guards: dict[Formula, Any] = {}
        self.nodes: list[Node] = []
        self.is_rigid = False
        self._checks: list[tuple[Formula, Formula, tuple[str, int]]] = []

    def add(
        self, op: str, type: str, shape: Shape, operands: Sequence[int], details: Any
    ) -> int:
        self.nodes.append(Node(op, type, shape, (*operands,), details, _find_source()))
        return len(self.nodes) - 1

    def fix(self, formula: Formula, convert: Callable[[Any], Any]) -> Any:
        """Its value in this call, on which the trace then depends."""
        value = convert(evaluate(formula, self._shapes, self._numbers))
        if not is_static(formula):
            self.guards[formula] = value
        return value

    def holds(self, name: str, a: Formula, b: Formula) -> bool:
        return bool(self.fix(combine(name, a, b), bool))

    def to_extent(self, formula: Formula) -> Formula:
        """Only a static 1 broadcasts."""
        return 1 if self.holds("eq", formula, 1) else formula

    def unify(self, a: Formula, b: Formula) -> Formula:
        """One of two extents that must be equal."""
        if a != b:
            x, y = (evaluate(one, self._shapes, self._numbers) for one in (a, b))
            if x != y:
                raise ValueError(f"expected equal extents, got {x} and {y}")
            self._checks.append((a, b, _find_source()))
        return b if is_static(b) else a

    def finish(self, results: Sequence[int]) -> Graph:
        return Graph((*self.nodes,), (*results,), (*self._checks,), self.is_rigid)


def _compute(name: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Number", other: Any) -> Any:
        if type(other) not in (Number, int, float, bool):
            return NotImplemented
        a, b = (other, self) if is_reflected else (self, other)
        if name in ("eq", "lt", "le"):
            return self.trace.holds(name, get_formula(a), get_formula(b))
        is_whole = name != "truediv" and get_kind(a) is not float is not get_kind(b)
        if name == "pow" and is_whole:
            is_whole = b >= 0
        formula = name, get_formula(a), get_formula(b)
        return Number(self.trace, formula, int if is_whole else float)

    return method


def _ask(function: Callable[..., Any], is_reflected: bool = False) -> Any:
    """A method that needs the number's value."""

    def method(self: "Number", *others: Any) -> Any:
        given = [x.get() if isinstance(x, Number) else x for x in (self, *others)]
        return function(*given[:: -1 if is_reflected else 1])

    return method


class Number:
    """An extent, or a number among the arguments. It stays open unless Python itself
    needs its value."""

    def __init__(self, trace: Trace, formula: Formula, kind: type) -> None:
        self.trace, self.formula, self.kind = trace, formula, kind

    __add__, __radd__ = _compute("add"), _compute("add", True)
    __sub__, __rsub__ = _compute("sub"), _compute("sub", True)
    __mul__, __rmul__ = _compute("mul"), _compute("mul", True)
    __mod__, __rmod__ = _compute("mod"), _compute("mod", True)
    __pow__, __rpow__ = _compute("pow"), _compute("pow", True)
    __truediv__, __rtruediv__ = _compute("truediv"), _compute("truediv", True)
    __floordiv__, __rfloordiv__ = _compute("floordiv"), _compute("floordiv", True)
    __lt__, __gt__ = _compute("lt"), _compute("lt", True)
    __le__, __ge__ = _compute("le"), _compute("le", True)
    __eq__ = _compute("eq")

    __and__ = __rand__ = _ask(operator.and_)
    __or__ = __ror__ = _ask(operator.or_)
    __xor__ = __rxor__ = _ask(operator.xor)
    __lshift__, __rlshift__ = _ask(operator.lshift), _ask(operator.lshift, True)
    __rshift__, __rrshift__ = _ask(operator.rshift), _ask(operator.rshift, True)
    __divmod__, __rdivmod__ = _ask(divmod), _ask(divmod, True)
    __round__, __trunc__ = _ask(round), _ask(math.trunc)
    __invert__ = _ask(operator.invert)
    __index__, __int__, __float__ = _ask(operator.index), _ask(int), _ask(float)
    __hash__, __repr__, __format__ = _ask(hash), _ask(repr), _ask(format)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` answers as it would for the value."""
        return self.kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.kind, name):
            raise AttributeError(name)
        return getattr(self.get(), name)

    def get(self) -> Any:
        return self.trace.fix(self.formula, self.kind)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return not self.trace.holds("eq", self.formula, 0)

    def __array_ufunc__(
        self, ufunc: Any, method: str, *inputs: Any, **more: Any
    ) -> Any:
        if any(isinstance(x, Traced) for x in inputs):
            return NotImplemented
        known = (x.get() if isinstance(x, Number) else x for x in inputs)
        return getattr(ufunc, method)(*known, **more)


def get_formula(number: Any) -> Formula:
    return number.formula if isinstance(number, Number) else number


def get_whole(number: Any) -> Formula:
    """The formula of what must be an integer."""
    is_open = isinstance(number, Number) and number.kind is int
    return number.formula if is_open else operator.index(number)


def get_kind(number: Any) -> type:
    return number.kind if isinstance(number, Number) else type(number)
