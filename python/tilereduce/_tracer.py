"""What stands for an array while `jit` traces a function."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tilereduce import _core, _views
from tilereduce._arrays import Traced
from tilereduce._graph import Formula, Shape, check_range, is_float, is_static
from tilereduce._options import NAMES, name_type
from tilereduce._trace import Number, Trace, get_formula, get_whole

# NumPy's ufuncs and functions, by name. `_numpy.py` has them.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
METHODS = (
    *("sum", "prod", "min", "max", "argmin", "argmax", "any", "all", "mean", "var"),
    *("std", "cumsum", "cumprod", "clip", "round", "ravel", "squeeze", "swapaxes"),
)


def refuse(what: str) -> NoReturn:
    raise TypeError(f"tilereduce.jit can't trace {what}")


def _unpack(given: tuple[Any, ...]) -> Any:
    return given[0] if len(given) == 1 and isinstance(given[0], Sequence) else given


class Tracer(Traced, NDArrayOperatorsMixin):  # type: ignore[misc,unused-ignore]
    def __init__(self, trace: Trace, node: int) -> None:
        self.trace, self.node = trace, node
        self.type, self.extents = trace.nodes[node].type, trace.nodes[node].shape

    def derive(
        self, op: str, type: str, shape: Shape, details: Any = None, *others: "Tracer"
    ) -> "Tracer":
        """A new node, of which this is the first operand."""
        if any(other.trace is not self.trace for other in others):
            refuse("an array that another trace left behind")
        operands = [x.node for x in (self, *others)]
        return Tracer(self.trace, self.trace.add(op, type, shape, operands, details))

    def lift(self, x: Any, type: str) -> "Tracer":
        """An array or a number, with elements of that type."""
        if isinstance(x, Tracer):
            return x.convert(type)
        if isinstance(x, np.generic):
            x = x.item()
        if not isinstance(x, Number | int | float):
            refuse(f"a {x.__class__.__name__} that isn't an argument of the function")
        number = x.formula if isinstance(x, Number) else check_range(x, type)
        return Tracer(self.trace, self.trace.add("number", type, (), (), number))

    def compute(self, op: str, type: str, *others: "Tracer") -> "Tracer":
        shape = _views.broadcast(self.trace, [x.extents for x in (self, *others)])
        return self.derive("compute", type, shape, op, *others)

    def convert(self, type: str) -> "Tracer":
        if type == self.type:
            return self
        if type == "i1":
            op = "arith.cmpf une," if is_float(self.type) else "arith.cmpi ne,"
            return self.compute(op, type, self.lift(0, self.type))
        if {type, self.type} == {"f16", "bf16"}:
            return self.convert("f32").convert(type)
        return self.derive("convert", type, self.extents)

    def fit(self, shape: Shape) -> "Tracer":
        """Broadcasts it, or makes extents static."""
        return self if shape == self.extents else self.derive("fit", self.type, shape)

    def rearrange(self, shape: Shape, has_adjoint: bool = True) -> "Tracer":
        """The same elements. The compiler works out one extent of a reshape."""
        if _views.drop_ones(shape) == _views.drop_ones(self.extents):
            return self.derive("reshape", self.type, shape)
        x = self._stiffen() if has_adjoint else self
        return x.derive("reshape", x.type, _views.fix_all_but_one(x.trace, shape))

    def _stiffen(self) -> "Tracer":
        """The adjoint of a reshape or a step also has one dynamic extent."""
        if not (self.trace.has_adjoint and is_float(self.type)):
            return self
        return self.fit(_views.fix_all_but_one(self.trace, self.extents))

    def _expose(self, extent: Formula) -> Any:
        return extent if is_static(extent) else Number(self.trace, extent, int)

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(map(self._expose, self.extents))

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @property
    def size(self) -> Any:
        return self._expose(_views.count_elements(self.extents))

    @property
    def dtype(self) -> Any:
        """NumPy has no `bfloat16`, so that is only a name."""
        return NAMES[self.type] if self.type == "bf16" else np.dtype(NAMES[self.type])

    @property
    def T(self) -> "Tracer":
        return self.transpose()

    def astype(self, dtype: Any) -> "Tracer":
        return self.convert(name_type(dtype) or "f64")

    def reshape(self, *shape: Any) -> "Tracer":
        asked = _views.resolve_reshape(self.trace, self.extents, _unpack(shape))
        return self.rearrange(asked)

    def transpose(self, *axes: Any) -> "Tracer":
        given = () if axes == (None,) else _unpack(axes)
        order = _views.get_axes(given or range(self.ndim)[::-1], self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"expected {self.ndim} axes, got {len(order)}")
        shape = tuple(self.extents[axis] for axis in order)
        return self.derive("transpose", self.type, shape, order)

    def __getitem__(self, index: Any) -> "Tracer":
        items = list(index) if isinstance(index, tuple) else [index]
        if any(isinstance(i, Tracer | Sequence | np.ndarray | bool) for i in items):
            refuse("an index that is an array; try np.where or np.take_along_axis")
        rest = self.ndim - sum(i is not None and i is not ... for i in items)
        dots = [place for place, item in enumerate(items) if item is ...] or [
            len(items)
        ]
        if rest < 0 or len(dots) > 1:
            raise IndexError(f"too many indices for rank {self.ndim}")
        items[dots[0] : dots[0] + 1] = [slice(None)] * rest
        cutting = [item for item in items if item is not None]
        steps = [abs(i.step or 1) for i in cutting if isinstance(i, slice)]
        x = self._stiffen() if any(step > 1 for step in steps) else self
        cuts = [
            _views.cut(x.trace, *pair) for pair in zip(x.extents, cutting, strict=True)
        ]
        if cuts != [(0, extent, 1) for extent in x.extents]:
            x = x.derive("slice", x.type, tuple(cut[1] for cut in cuts), tuple(cuts))
        counts = iter(x.extents)
        shape = [(1 if item is None else next(counts), item) for item in items]
        return x.rearrange(tuple(n for n, i in shape if isinstance(i, slice | None)))

    def reduce(
        self, kind: str, axis: Any, where: Any, indices: Any, count: Any, **options: Any
    ) -> "Tracer":
        """`options` are `write_reduction`'s. `count` is that of the segments, with ids."""
        x, others = self, []
        if where is not None and where is not True:
            if isinstance(where, Tracer) and where.type != "i1":
                raise TypeError(f"where must be of booleans, got {NAMES[where.type]}")
            where = self.lift(where, "i1")
            shape = _views.broadcast(x.trace, [x.extents, where.extents])
            if (
                len(_views.drop_ones(shape)) != len(_views.drop_ones(x.extents))
                or where.ndim > x.ndim
            ):
                raise ValueError("where can't be broadcast to the data's shape")
            x, others = x.fit(shape), [where.fit(shape)]
        axes = _views.get_axes(
            axis if x.ndim or axis not in (0, -1, (0,), (-1,)) else None, x.ndim
        )
        keeps = options.get("keepdims")
        shape = tuple(
            1 if d in axes else n
            for d, n in enumerate(x.extents)
            if keeps or d not in axes
        )
        own = x.extents if "cum" in kind or "softmax" in kind else shape
        if indices is not None:
            indices = self.lift(indices, getattr(indices, "type", "i64"))
            own = shape = (x._count_segments(indices, count), *x.extents[1:])
            options["offsets" if count is None else "ids"], axes = indices.type, (0,)
        elif len(axes) == x.ndim != 1 and ("cum" in kind or "arg" in kind):
            flat = (_views.count_elements(x.extents),)
            x, *others = (one.rearrange(flat, "cum" in kind) for one in (x, *others))
            own, axes = x.extents if "cum" in kind else (1,) * bool(keeps), (0,)
        options["is_masked"] = bool(others)
        # This refuses what is wrong while the user's line is on the stack.
        _core.write_reduction(kind, x.type, [-1] * x.ndim, axes, **options)
        type = options.get("result_type") or _core.get_result_type(kind, x.type)
        details = (
            kind,
            axes,
            tuple(options.items()),
            None if count is None else get_whole(count),
        )
        y = x.derive(
            "reduce", type, own, details, *others, *[indices] * (indices is not None)
        )
        return y.rearrange(shape) if "arg" in kind and own != shape else y

    def _count_segments(self, indices: "Tracer", count: Any) -> Formula:
        if indices.ndim != 1 or self.ndim == 0:
            raise ValueError("expected rows, and offsets or ids of one axis")
        if count is None:
            return self.trace.to_extent(_views.subtract(indices.extents[0], 1))
        self.trace.unify(self.extents[0], indices.extents[0])
        return self.trace.to_extent(get_formula(count))

    def __array_ufunc__(
        self, ufunc: Any, method: str, *inputs: Any, **more: Any
    ) -> Any:
        name = ufunc.__name__ + ("" if method == "__call__" else f".{method}")
        if "out" in more:
            refuse(f"numpy.{name} in place; write x = x + y for x += y")
        if more:
            refuse(f"numpy.{name} with {', '.join(more)}")
        return (FUNCTIONS.get(name) or refuse(f"numpy.{name}"))(*inputs)

    def __array_function__(
        self, function: Any, types: Any, args: Any, kwargs: Any
    ) -> Any:
        name = f"{function.__module__}.{function.__name__}"
        return (FUNCTIONS.get(name.removeprefix("numpy.")) or refuse(name))(
            *args, **kwargs
        )

    def __getattr__(self, name: str) -> Any:
        if name not in METHODS:
            raise AttributeError(f"tilereduce.jit can't trace an array's '{name}'")
        return lambda *args, **kwargs: FUNCTIONS[name](self, *args, **kwargs)

    def __len__(self) -> int:
        return operator.index(self.shape[0])

    def __setitem__(self, index: Any, value: Any) -> None:
        refuse("an assignment to elements; try np.where")

    def _refuse_value(self, *_: Any, **__: Any) -> NoReturn:
        refuse("code that needs an array's values; try np.where")

    __bool__ = __float__ = __index__ = __array__ = _refuse_value

    def __repr__(self) -> str:
        return f"<a traced array of {NAMES[self.type]}, of rank {self.ndim}>"
