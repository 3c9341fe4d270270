"""The MLIR of each case, and of a GPU's ceiling."""

from dataclasses import dataclass

from tilereduce import _core

from harness.cases import Case
from harness.oracle import EPSILON, STATE_WORDS, get_result_type

DYNAMIC = -1
# The kinds that only the harness has.
FORMULAS = ("min_max_squares", "mean_var", "layer_norm", "rms_norm", "cross_entropy")


def _tensor(shape: tuple[int, ...], element: str) -> str:
    extents = ("?" if extent == DYNAMIC else str(extent) for extent in shape)
    return f"tensor<{'x'.join([*extents, element])}>"


@dataclass(frozen=True)
class Term:
    name: str
    shape: tuple[int, ...]
    element: str = "f32"

    @property
    def type(self) -> str:
        return _tensor(self.shape, self.element)


class Formula:
    """Writes a function in `f32`. Its reductions keep their axes, until the end."""

    def __init__(self, case: Case, shape: tuple[int, ...]) -> None:
        self.case, self.shape = case, shape
        self.line = tuple(1 if d in case.axes else n for d, n in enumerate(shape))
        self.parameters = [Term("%x", shape, case.type)]
        self.body = []
        for d in range(len(shape)):
            self.body.append(f"%c{d} = arith.constant {d} : index")
            self.body.append(
                f"%n{d} = tensor.dim %x, %c{d} : {self.parameters[0].type}"
            )

    def define(self, text: str) -> str:
        self.body.append(f"%{len(self.body)} = {text}")
        return f"%{len(self.body) - 1}"

    def make(self, text: str, shape: tuple[int, ...], element: str = "f32") -> Term:
        """`text` is the op, up to its result's type."""
        return Term(self.define(f"{text} {_tensor(shape, element)}"), shape, element)

    def get_sizes(self, shape: tuple[int, ...], known: tuple[int, ...] = ()) -> str:
        """The dynamic extents of `shape` that `known` doesn't have, in brackets."""
        new = [
            d for d, n in enumerate(shape) if n == DYNAMIC and known[d : d + 1] != (n,)
        ]
        return f"[{', '.join(f'%n{d}' for d in new)}]" if new else ""

    def convert(self, x: Term, element: str) -> Term:
        if x.element == element:
            return x
        op = "extf" if element == "f32" else "truncf"
        return self.make(f"arith.{op} {x.name} : {x.type} to", x.shape, element)

    def take_vector(self, axis: int, element: str) -> Term:
        """A further parameter, which runs along `axis`."""
        given = Term("%extra", (self.shape[axis],), element)
        self.parameters.append(given)
        shape = tuple(n if d == axis else 1 for d, n in enumerate(self.shape))
        return self.make(f"tile.reshape %extra : {given.type} ->", shape, element)

    def splat(self, scalar: str, shape: tuple[int, ...]) -> Term:
        return self.make(f"tensor.splat {scalar}{self.get_sizes(shape)} :", shape)

    def constant(self, value: float, shape: tuple[int, ...]) -> Term:
        return self.splat(self.define(f"arith.constant {value:.9e} : f32"), shape)

    def spread(self, x: Term) -> Term:
        if x.shape == self.shape:
            return x
        sizes = self.get_sizes(self.shape, x.shape)
        text = f"tile.broadcast {x.name} {sizes and 'sizes'} {sizes} : {x.type} ->"
        return self.make(text, self.shape, x.element)

    def apply(self, op: str, *operands: Term) -> Term:
        if len({x.shape for x in operands}) > 1:
            operands = tuple(map(self.spread, operands))
        return self.make(
            f"{op} {', '.join(x.name for x in operands)} :", operands[0].shape
        )

    def reduce(self, kind: str, x: Term) -> Term:
        axes = list(self.case.axes)
        text = f"tile.reduce {kind} {x.name} axis {axes} keepdims : {x.type} ->"
        return self.make(text, self.line)

    def mean(self, x: Term) -> Term:
        count = f"%n{self.case.axes[0]}"
        for axis in self.case.axes[1:]:
            count = self.define(f"arith.muli {count}, %n{axis} : index")
        count = self.define(f"arith.index_cast {count} : index to i64")
        count = self.define(f"arith.sitofp {count} : i64 to f32")
        return self.apply(
            "arith.divf", self.reduce("sum", x), self.splat(count, self.line)
        )

    def square(self, x: Term) -> Term:
        return self.apply("arith.mulf", x, x)

    def normalize(self, x: Term) -> Term:
        epsilon = self.constant(EPSILON, self.line)
        variance = self.apply("arith.addf", self.mean(self.square(x)), epsilon)
        return self.apply("arith.mulf", x, self.apply("math.rsqrt", variance))

    def pick(self, x: Term, labels: Term) -> Term:
        """The element of each row that its label names."""
        sizes, labels = self.get_sizes(self.shape), self.spread(labels)
        places = self.make(
            f"tile.iota axis 1 {sizes and 'sizes'} {sizes} :", x.shape, "i64"
        )
        mask = self.define(
            f"arith.cmpi eq, {places.name}, {labels.name} : {places.type}"
        )
        choices = f"{x.name}, {self.constant(0, x.shape).name}"
        text = f"arith.select {mask}, {choices} : {_tensor(x.shape, 'i1')},"
        return self.reduce("sum", self.make(text, x.shape))

    def finish(self, results: list[Term]) -> str:
        kept = tuple(n for d, n in enumerate(self.shape) if d not in self.case.axes)
        returned = []
        for result in results:
            x = self.convert(result, get_result_type(self.case))
            if x.shape != self.shape:
                x = self.make(f"tile.reshape {x.name} : {x.type} ->", kept, x.element)
            returned.append(x)
        parameters = ", ".join(f"{x.name}: {x.type}" for x in self.parameters)
        types = ", ".join(x.type for x in returned)
        self.body.append(f"return {', '.join(x.name for x in returned)} : {types}")
        body = "".join(f"  {line}\n" for line in self.body)
        return f"func.func @{self.case.kind}({parameters}) -> ({types}) {{\n{body}}}\n"


def _write_formula(case: Case, shape: tuple[int, ...]) -> str:
    f = Formula(case, shape)
    x = f.convert(f.parameters[0], "f32")
    if case.kind == "min_max_squares":
        squares = f.reduce("sum", f.square(x))
        return f.finish([f.reduce("min", x), f.reduce("max", x), squares])
    if case.kind == "rms_norm":
        weights = f.convert(f.take_vector(1, case.type), "f32")
        return f.finish([f.apply("arith.mulf", f.normalize(x), weights)])
    if case.kind == "cross_entropy":
        picked = f.pick(x, f.take_vector(0, "i64"))
        return f.finish([f.apply("arith.subf", f.reduce("logsumexp", x), picked)])
    if case.kind == "layer_norm":
        return f.finish([f.normalize(f.apply("arith.subf", x, f.mean(x)))])
    return f.finish([f.reduce("mean", x), f.reduce("var", x)])


def _write_row_sums(rows: int, columns: int) -> str:
    """The matrix's shape is dynamic, as it is for a kernel in Warp."""
    return f"""!tile = tensor<{rows}x{columns}xf32>
!sums = tensor<{rows}xf32>
tile.kernel @sum_rows(%x: memref<?x?xf32>, %out: memref<?xf32>) {{
  %c0 = arith.constant 0 : index
  %rows = arith.constant {rows} : index
  %block = tile.block_id x
  %row = arith.muli %block, %rows : index
  %t = tile.load %x[%row, %c0] : memref<?x?xf32> -> !tile
  %s = tile.reduce sum %t axis [1] : !tile -> !sums
  tile.store %s, %out[%row] : !sums, memref<?xf32>
  tile.return
}}
"""


def write_case(case: Case, is_dynamic: bool) -> str:
    shape = tuple(DYNAMIC if is_dynamic else n for n in case.view_shape)
    if case.tile_rows:
        return _write_row_sums(case.tile_rows, case.shape[1])
    if case.kind in FORMULAS:
        return _write_formula(case, shape)
    if case.kind == "unrounded_sum":
        types = _tensor(shape, case.type), _tensor((STATE_WORDS,), "i64")
        return f"""func.func @unrounded_sum(%x: {types[0]}) -> {types[1]} {{
  %state = tile.unrounded_sum %x : {" -> ".join(types)}
  return %state : {types[1]}
}}
"""
    return _core.write_reduction(
        *(case.kind, case.type, shape, case.axes, case.keepdims),
        *(case.rounding, case.flush_to_zero, case.exact, case.result_type),
        *(case.skip_nan, case.is_masked, case.exclusive),
        offsets="i64" if case.by == "offsets" else "",
        ids="i64" if case.by == "ids" else "",
    )


@dataclass(frozen=True)
class Stream:
    """A hand-written kernel that adds up or copies words, 16 bytes to a load.

    It doesn't go through the scheduler, so it can judge what does.
    """

    threads: int
    # The loads that each thread has in flight.
    loads: int
    trips: int
    # Whether each load walks a chunk of its own, as suits a CPU.
    is_chunked: bool = False

    def count_workgroups(self, size: int) -> int:
        return size // (16 * self.threads * self.loads * self.trips)

    def describe(self) -> str:
        chunked = ", chunked" if self.is_chunked else ""
        return (
            f"{self.threads} threads, {self.loads} loads, {self.trips} trips{chunked}"
        )

    def write(self, size: int, copies: bool) -> str:
        """`size` is in bytes, and is a power of two from 4 MiB."""
        lanes = self.threads * self.loads
        share = lanes * self.trips
        end, step, spacing = (share, lanes, 1)
        if self.is_chunked:
            end, step, spacing = self.trips, 1, self.trips
        copy = "tile.scatter %t, %out[%runs] : !tile, !words, !runs"
        total = """%s = tile.reduce sum %total : !tile -> tensor<i32>
  %one = tile.reshape %s : tensor<i32> -> tensor<1xi32>
  tile.store %one, %out[%block] : tensor<1xi32>, memref<?xi32>"""
        return f"""!words = memref<{size // 4}xi32>
!runs = tensor<{lanes}xindex>
!tile = tensor<{lanes}x4xi32>
tile.kernel @stream(%x: !words, %out: {"!words" if copies else "memref<?xi32>"})
    attributes {{workgroup_size = {self.threads} : i32, index_bits = 32 : i32}} {{
  %c0 = arith.constant 0 : index
  %share = arith.constant {share} : index
  %end = arith.constant {end} : index
  %step = arith.constant {step} : index
  %spacing = arith.constant dense<{spacing}> : !runs
  %zero = arith.constant dense<0> : !tile
  %block = tile.block_id x
  %start = arith.muli %block, %share : index
  %iota = tile.iota : !runs
  %lanes = arith.muli %iota, %spacing : !runs
  %total = scf.for %i = %c0 to %end step %step iter_args(%sum = %zero) -> !tile {{
    %base = arith.addi %start, %i : index
    %bases = tensor.splat %base : !runs
    %runs = arith.addi %bases, %lanes : !runs
    %t = tile.gather %x[%runs] : !words, !runs -> !tile
    {copy if copies else ""}
    %next = arith.addi %sum, %t : !tile
    scf.yield %next : !tile
  }}
  {"" if copies else total}
  tile.return
}}
"""


STREAMS = [
    *(Stream(128, 4, 16), Stream(256, 4, 4), Stream(256, 8, 16), Stream(512, 4, 8)),
    *(Stream(32, 4, 2048), Stream(32, 1, 4096, is_chunked=True)),
]
