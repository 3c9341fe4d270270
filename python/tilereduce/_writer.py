"""The MLIR of a graph."""

import math
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tilereduce import _core
from tilereduce._graph import Formula, Graph, Node, Shape, is_float, is_static

# Those of `tile.unrounded_sum`.
STATE_WORDS = {"f16": 9, "bf16": 16, "f32": 16, "f64": 73}
# The exponent's bits, which are all ones in an infinity.
EXPONENT_BITS = {"f16": 5, "bf16": 8, "f32": 8, "f64": 11}


class Value(NamedTuple):
    name: str
    type: str


def _get_width(type: str) -> int:
    return int(type.lstrip("ubif"))


def _spell_number(number: Any, type: str) -> str:
    if not is_float(type):
        return f"{int(bool(number) if type == 'i1' else number)} : {type.removeprefix('u')}"
    if math.isfinite(number):
        return f"{float(number):.17e} : {type}"
    width = _get_width(type)
    ones = EXPONENT_BITS[type] + math.isnan(number)
    bits = (number < 0) << (width - 1) | ((1 << ones) - 1) << (width - 1 - ones)
    return f"{bits:#x} : {type}"


def _spell_source(file: str, line: int) -> str:
    name = re.sub(rb"[^\w ./<>-]", lambda c: b"\\%02X" % c[0][0], os.fsencode(file))
    return f' loc("{name.decode()}":{line}:1)' if file else ""


def _get_conversion(source: str, target: str) -> str:
    sign = "u" if source[0] == "u" or source == "i1" else "s"
    if is_float(source) != is_float(target):
        return (
            f"fpto{'u' if target[0] == 'u' else 's'}i"
            if is_float(source)
            else f"{sign}itofp"
        )
    if _get_width(source) > _get_width(target):
        return "truncf" if is_float(source) else "trunci"
    return "extf" if is_float(source) else f"ext{sign}i"


def write_function(
    name: str,
    parameters: Sequence[Value],
    body: Sequence[str],
    results: Sequence[Value],
) -> str:
    types = ", ".join(x.type for x in results)
    lines = [*body, f"return {', '.join(x.name for x in results)} : {types}"]
    signature = ", ".join(f"{x.name}: {x.type}" for x in parameters)
    text = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}({signature}) -> ({types}) {{\n{text}}}\n"


class Writer:
    """Every tensor has the axes of `batch` in front. None is a dynamic one."""

    def __init__(self, graph: Graph, batch: Sequence[int | None]) -> None:
        self._graph, self._outer = graph, len(batch)
        self._batch = tuple(
            n if n is not None else ("dim", 0, d - len(batch))
            for d, n in enumerate(batch)
        )
        # The formula and the type of each scalar parameter. They follow the arrays.
        self.scalars: dict[tuple[Formula, str], Value] = {}
        self._extents: dict[Formula, str] = {}
        self._values: list[Value] = []
        self._body: list[str] = []
        self._callees: list[str] = []
        self._source = ""
        for node in graph.nodes:
            self._source = _spell_source(*node.source)
            self._values.append(getattr(self, f"_{node.op}")(node))

    def get_type(self, place: int) -> str:
        node = self._graph.nodes[place]
        return self._spell(node.shape, node.type)

    def write(self, name: str) -> str:
        arrays = [x for x in self._values if x.name.startswith("%x")]
        parameters = [*dict.fromkeys(arrays), *self.scalars.values()]
        results = [self._values[place] for place in self._graph.results]
        return write_function(name, parameters, self._body, results) + "".join(
            self._callees
        )

    def _spell(self, shape: Shape, type: str) -> str:
        extents = (str(n) if is_static(n) else "?" for n in self._batch + shape)
        return f"tensor<{'x'.join([*extents, type.removeprefix('u')])}>"

    def _emit(self, text: str, type: str = "") -> Value:
        """`text` is the op, up to its result's type."""
        name = f"%{len(self._body)}"
        self._body.append(f"{name} = {text} {type}".rstrip() + self._source)
        return Value(name, type)

    def _get_scalar(self, formula: Formula, type: str) -> str:
        if is_static(formula):
            return self._emit(f"arith.constant {_spell_number(formula, type)}").name
        new = Value(f"%n{len(self.scalars)}", type.removeprefix("u"))
        return self.scalars.setdefault((formula, type), new).name

    def _get_extent(self, formula: Formula) -> str:
        """An array's own extent tells the compiler which shapes are the same."""
        if is_static(formula) or formula[0] != "dim":
            return self._get_scalar(formula, "index")
        if formula not in self._extents:
            x = self._values[formula[1]]
            axis = self._get_scalar(formula[2] + self._outer, "index")
            self._extents[formula] = self._emit(
                f"tensor.dim {x.name}, {axis} :", x.type
            ).name
        return self._extents[formula]

    def _list_sizes(self, shape: Sequence[Formula], word: str = "") -> str:
        sizes = [self._get_extent(n) for n in shape if not is_static(n)]
        return f" {word}[{', '.join(sizes)}]" if sizes else ""

    def _view(self, op: str, x: Value, type: str, clause: str = "") -> Value:
        if x.type == type and not clause:
            return x
        arrow = "to" if op.startswith("tensor") else "->"
        return self._emit(f"{op} {x.name}{clause} : {x.type} {arrow}", type)

    def _spread(self, place: int, shape: Shape) -> Value:
        node, x = self._graph.nodes[place], self._values[place]
        own = (1,) * (len(shape) - len(node.shape)) + node.shape
        x = self._view("tile.reshape", x, self._spell(own, node.type))
        pairs = list(zip(own, shape, strict=True))
        sizes = self._list_sizes([new for old, new in pairs if old == 1], "sizes ")
        wide = tuple(new if old == 1 else old for old, new in pairs)
        x = self._view("tile.broadcast", x, self._spell(wide, node.type), sizes)
        return self._view("tensor.cast", x, self._spell(shape, node.type))

    def _get_operand(self, node: Node) -> Value:
        return self._values[node.operands[0]]

    def _argument(self, node: Node) -> Value:
        return Value(f"%x{len(self._values)}", self._spell(node.shape, node.type))

    def _number(self, node: Node) -> Value:
        scalar = self._get_scalar(node.details, node.type)
        text = f"tensor.splat {scalar}{self._list_sizes(self._batch)} :"
        return self._emit(text, self._spell((), node.type))

    def _iota(self, node: Node) -> Value:
        sizes = self._list_sizes(self._batch + node.shape, "sizes ")
        text = f"tile.iota axis {node.details + self._outer}{sizes} :"
        return self._emit(text, self._spell(node.shape, node.type))

    def _fit(self, node: Node) -> Value:
        return self._spread(node.operands[0], node.shape)

    def _compute(self, node: Node) -> Value:
        operands = [self._spread(place, node.shape) for place in node.operands]
        types = [operands[0].type] * (node.details == "arith.select") + [
            operands[-1].type
        ]
        names = ", ".join(x.name for x in operands)
        result = self._emit(f"{node.details} {names} : {', '.join(types)}")
        return Value(result.name, self._spell(node.shape, node.type))

    def _convert(self, node: Node) -> Value:
        x, type = self._get_operand(node), self._spell(node.shape, node.type)
        op = _get_conversion(self._graph.nodes[node.operands[0]].type, node.type)
        return (
            x
            if x.type == type
            else self._emit(f"arith.{op} {x.name} : {x.type} to", type)
        )

    def _reshape(self, node: Node) -> Value:
        return self._view(
            "tile.reshape", self._get_operand(node), self._spell(node.shape, node.type)
        )

    def _transpose(self, node: Node) -> Value:
        order = [*range(self._outer), *(axis + self._outer for axis in node.details)]
        type = self._spell(node.shape, node.type)
        return self._view("tile.transpose", self._get_operand(node), type, f" {order}")

    def _slice(self, node: Node) -> Value:
        cuts = [*((0, extent, 1) for extent in self._batch), *node.details]
        lists = (
            ", ".join(str(n) if is_static(n) else self._get_extent(n) for n in column)
            for column in zip(*cuts, strict=True)
        )
        clause, type = (
            "".join(f"[{one}]" for one in lists),
            self._spell(node.shape, node.type),
        )
        return self._view("tensor.extract_slice", self._get_operand(node), type, clause)

    def _unrounded_sum(self, node: Node) -> Value:
        x = self._get_operand(node)
        text = f"tile.unrounded_sum {x.name} axis {list(node.details)} : {x.type} ->"
        return self._emit(text, self._spell(node.shape, node.type))

    def _reduce(self, node: Node) -> Value:
        """It calls the function that the same reduction has outside a trace."""
        kind, axes, options, count = node.details
        data = self._graph.nodes[node.operands[0]]
        extents: list[Any] = [
            n if is_static(n) else -1 for n in self._batch + data.shape
        ]
        axes = [axis + self._outer for axis in axes]
        text = _core.write_reduction(kind, data.type, extents, axes, **dict(options))
        name = f"@{kind}_{len(self._callees)}"
        self._callees.append(text.replace(f"@{kind}", f"private {name}", 1))
        *types, result = re.findall(r"tensor<[?\w]*>|index", text.partition("{")[0])
        names = [
            self._view("tensor.cast", self._values[place], type).name
            for place, type in zip(node.operands, types, strict=False)
        ]
        names += [] if count is None else [self._get_extent(count)]
        y = self._emit(
            f"call {name}({', '.join(names)}) : ({', '.join(types)}) ->", result
        )
        return self._view("tensor.cast", y, self._spell(node.shape, node.type))
