"""A traced function, its adjoints and its batched forms."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from tilereduce import _core
from tilereduce._arrays import open_device
from tilereduce._graph import Graph, Node, check_range, evaluate, is_float
from tilereduce._options import NAMES
from tilereduce._programs import Program
from tilereduce._writer import Value, Writer, write_function


def _freeze(value: Any) -> Any:
    return tuple(map(_freeze, value)) if isinstance(value, list) else value


class Function:
    """Its `key` says all about it. So a framework's graph, which may be cached or
    exported, runs in a process that never traced it."""

    def __init__(self, key: str) -> None:
        self.key = key
        (nodes, *rest), self.device, self._batch, self._steps = _freeze(json.loads(key))
        self._graph = Graph(tuple(Node(*node) for node in nodes), *rest)
        self.entry = "main" + "_vjp_of" * len(self._steps)
        self._variants: dict[Any, str] = {}
        # The nodes whose types and shapes its arrays have.
        self._inputs = [
            i for i, n in enumerate(self._graph.nodes) if n.op == "argument"
        ]
        self._outputs = list(self._graph.results)
        for places in self._steps:
            self._inputs += [
                i for i in self._outputs if is_float(self._graph.nodes[i].type)
            ]
            self._outputs = [self._inputs[place] for place in places]
        self.result_types = [self._graph.nodes[i].type for i in self._outputs]
        # Segments are of the first axis, so no other can go before it.
        self.can_batch = not any(
            node.op == "reduce" and {"offsets", "ids"} & dict(node.details[2]).keys()
            for node in self._graph.nodes
        )

    def _vary(self, batch: tuple[Any, ...], steps: tuple[Any, ...]) -> "Function":
        if (batch, steps) not in self._variants:
            self._variants[batch, steps] = make_key(
                self._graph, self.device, batch, steps
            )
        return load(self._variants[batch, steps])

    def differentiate(self, places: Sequence[int]) -> "Function":
        """It also takes a gradient for each float result, and gives those of the
        arrays at `places`."""
        return self._vary(self._batch, (*self._steps, tuple(places)))

    def batch(self, size: int) -> "Function":
        """Every array has one more axis, in front."""
        extent = int(size) if self._graph.is_rigid else None
        return self._vary((extent, *self._batch), self._steps)

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._graph, self._batch)

    @cached_property
    def source(self) -> str:
        if not self._steps:
            return self._writer.write(self.entry)
        primal = self._vary(self._batch, self._steps[:-1])
        arrays = [
            Value(f"%x{i}", self._writer.get_type(n))
            for i, n in enumerate(self._inputs)
        ]
        scalars, count = list(self._writer.scalars.values()), len(primal._inputs)
        given = [*arrays[:count], *scalars, *arrays[count:]]
        floats = [
            i
            for i, n in enumerate(primal._inputs)
            if is_float(self._graph.nodes[n].type)
        ]
        types = [arrays[i].type for i in floats]
        types += [f"tensor<{x.type}>" for x in scalars if is_float(x.type)]
        call = (
            f"%all:{len(types)} = call @{primal.entry}_vjp({', '.join(x.name for x in given)})"
            f" : ({', '.join(x.type for x in given)}) -> ({', '.join(types)})"
        )
        # The compiler drops the work for the gradients that aren't returned.
        results = [
            Value(f"%all#{floats.index(i)}", arrays[i].type) for i in self._steps[-1]
        ]
        module, _, _ = _core.differentiate(primal.source, primal.entry).rpartition("}")
        return f"{module}{write_function(self.entry, arrays + scalars, [call], results)}}}\n"

    def _get_own_shapes(self, arrays: Sequence[Any]) -> list[Sequence[Any]]:
        return [x.shape[len(self._batch) :] for x in arrays]

    def check(self, arrays: Sequence[Any], numbers: Sequence[Any]) -> None:
        shapes = self._get_own_shapes(arrays)
        for *pair, (file, line) in self._graph.checks:
            a, b = (evaluate(extent, shapes, numbers) for extent in pair)
            if a != b:
                place = f"{file}:{line}: " if file else ""
                raise ValueError(f"{place}expected equal extents, got {a} and {b}")

    def get_shapes(
        self, arrays: Sequence[Any], numbers: Sequence[Any]
    ) -> list[list[Any]]:
        """Those of the results."""
        self.check(arrays, numbers)
        outer, shapes = (
            arrays[0].shape[: len(self._batch)],
            self._get_own_shapes(arrays),
        )
        return [
            [
                *outer,
                *(evaluate(n, shapes, numbers) for n in self._graph.nodes[i].shape),
            ]
            for i in self._outputs
        ]

    def get_scalars(self, arrays: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
        """The arguments that follow the arrays."""
        shapes = self._get_own_shapes(arrays)
        return [
            (float if is_float(type) else bool if type == "i1" else int)(
                check_range(evaluate(formula, shapes, numbers), type)
            )
            for formula, type in self._writer.scalars
        ]

    @cached_property
    def _program(self) -> Program:
        return Program(self.source.encode(), self.entry, self.device)

    def run(
        self, arrays: Sequence[Any], numbers: Sequence[Any], library: Any
    ) -> list[Any]:
        """`library` is the module that has the arrays' unsigned types."""
        self.check(arrays, numbers)
        given = self._program(*arrays, *self.get_scalars(arrays, numbers))
        results = given if isinstance(given, tuple) else [given]
        return [
            x.view(getattr(library, NAMES[type])) if type[0] == "u" else x
            for x, type in zip(results, self.result_types, strict=True)
        ]

    def explain(
        self, arrays: Sequence[Any], numbers: Sequence[Any], device: str
    ) -> str:
        self.check(arrays, numbers)
        entry = open_device(device).load(self.source.encode(), self.entry, lazy=True)
        return entry.explain(
            [*(x.shape for x in arrays), *self.get_scalars(arrays, numbers)]
        )


def make_key(
    graph: Graph,
    device: str | None,
    batch: Sequence[Any] = (),
    steps: Sequence[Any] = (),
) -> str:
    return json.dumps([graph, device, batch, steps], separators=(",", ":"))


@lru_cache(1024)
def load(key: str) -> Function:
    return Function(key)
