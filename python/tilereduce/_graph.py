"""What tracing leaves of a function. It is all tuples, so JSON can carry it."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# A number that each call works out: a constant, ("dim", array, axis),
# ("number", place), or the name of an operator and two more of these.
Formula = Any
Shape = tuple[Formula, ...]

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {"min": min, "max": max} | {
    name: getattr(operator, name)
    for name in (
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "eq",
        "lt",
        "le",
    )
}


class Node(NamedTuple):
    op: str
    # Such as "f32" or "ui8".
    type: str
    shape: Shape
    # The places of earlier nodes.
    operands: tuple[int, ...]
    details: Any
    # The user's file and line.
    source: tuple[str, int]


class Graph(NamedTuple):
    # The arguments come first.
    nodes: tuple[Node, ...]
    results: tuple[int, ...]
    # Pairs of extents that must be equal, each with its source.
    checks: tuple[tuple[Formula, Formula, tuple[str, int]], ...]
    # Whether it has a view that allows no further dynamic extent.
    is_rigid: bool


def is_float(type: str) -> bool:
    return "f" in type


def is_static(formula: Formula) -> bool:
    return not isinstance(formula, tuple)


def combine(name: str, a: Formula, b: Formula) -> Formula:
    return OPERATORS[name](a, b) if is_static(a) and is_static(b) else (name, a, b)


def evaluate(
    formula: Formula, shapes: Sequence[Sequence[Any]], numbers: Sequence[Any]
) -> Any:
    """The extents and the numbers may be PyTorch's symbolic ones."""
    if is_static(formula):
        return formula
    name, *operands = formula
    if name == "dim":
        return shapes[operands[0]][operands[1]]
    if name == "number":
        return numbers[operands[0]]
    return OPERATORS[name](*(evaluate(one, shapes, numbers) for one in operands))


def check_range(number: Any, type: str) -> Any:
    """As in NumPy, a whole number must fit the type of the array that it meets."""
    if is_float(type) or type in ("i1", "index"):
        return number
    count = 1 << int(type.lstrip("ui"))
    least = 0 if type.startswith("u") else -count // 2
    if not least <= number < least + count:
        raise OverflowError(f"{number} is out of bounds for {type}")
    # The extension takes 64 signed bits.
    return number - count if number >= 1 << 63 else number
