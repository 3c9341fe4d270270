"""The shapes of a trace's views: broadcasts, slices and reshapes."""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from tilereduce._graph import Formula, Shape, combine, is_static
from tilereduce._trace import Trace, get_whole

add, subtract = partial(combine, "add"), partial(combine, "sub")


def count_elements(shape: Sequence[Formula]) -> Formula:
    return reduce(partial(combine, "mul"), shape, 1)


def drop_ones(shape: Sequence[Formula]) -> Shape:
    return tuple(extent for extent in shape if extent != 1)


def get_axes(axis: Any, rank: int) -> tuple[int, ...]:
    """Counted from the front, in the order given."""
    if axis is None:
        return tuple(range(rank))
    given = [
        operator.index(a) for a in (axis if isinstance(axis, Sequence) else [axis])
    ]
    for one in given:
        if not -rank <= one < rank:
            raise ValueError(f"axis {one} is out of range for rank {rank}")
    if len({one % rank for one in given}) < len(given):
        raise ValueError(f"an axis is repeated in {tuple(given)}")
    return tuple(one % rank for one in given)


def broadcast(trace: Trace, shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes))
    padded = ((1,) * (rank - len(shape)) + shape for shape in shapes)
    return tuple(
        reduce(trace.unify, drop_ones(extents) or [1])
        for extents in zip(*padded, strict=True)
    )


def fix_all_but_one(trace: Trace, shape: Sequence[Formula]) -> Shape:
    """Only the first dynamic extent stays so."""
    trace.is_rigid = True
    first = next((d for d, n in enumerate(shape) if not is_static(n)), None)
    return tuple(n if d == first else trace.fix(n, int) for d, n in enumerate(shape))


def resolve_reshape(trace: Trace, shape: Shape, asked: Sequence[Any]) -> Shape:
    extents, total = list(map(get_whole, asked)), count_elements(shape)
    missing = [d for d, extent in enumerate(extents) if trace.holds("lt", extent, 0)]
    rest = count_elements([n for d, n in enumerate(extents) if d not in missing])
    if len(missing) > 1 or (missing and trace.holds("eq", rest, 0)):
        raise ValueError(
            "a reshape can't work out more than one extent, or one beside 0"
        )
    for d in missing:
        extents[d] = combine("floordiv", total, rest) if rest != 1 else total
    trace.unify(total, count_elements(extents))
    return tuple(map(trace.to_extent, extents))


def cut(trace: Trace, extent: Formula, item: Any) -> tuple[Formula, Formula, int]:
    """The first place, the count and the step of an index or a slice of one axis."""

    def wrap(number: Any) -> Formula:
        place = get_whole(number)
        return add(place, extent) if trace.holds("lt", place, 0) else place

    if not isinstance(item, slice):
        place = wrap(item)
        if trace.holds("lt", place, 0) or trace.holds("le", extent, place):
            raise IndexError(f"index {item} is out of bounds")
        return place, 1, 1
    step = 1 if item.step is None else operator.index(item.step)
    if step == 0:
        raise ValueError("a slice's step can't be 0")
    low, high = (0, extent) if step > 0 else (-1, subtract(extent, 1))
    first, end = (
        default
        if given is None
        else combine("min", combine("max", wrap(given), low), high)
        for given, default in zip(
            (item.start, item.stop),
            (low, high) if step > 0 else (high, low),
            strict=True,
        )
    )
    if item.start is None and item.stop is None and abs(step) == 1:
        return first, extent, step
    span = subtract(end, first) if step > 0 else subtract(first, end)
    count = combine("floordiv", add(span, abs(step) - 1), abs(step))
    return first, trace.to_extent(combine("max", count, 0)), step
