"""The benchmark cases."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

K, M = 1 << 10, 1 << 20
# A case's shapes: for a GPU, for a CPU at about 1/16, and for the simulator at 1/32.
SIZES = ("gpu", "small", "scaled")
# These are timed as a user calls them, and so have dynamic shapes.
EVERYDAY = ("views", "statistics", "scans", "segments", "latency")
WALKS = ("scans", "segments")
# The groups in which Tile races all the frameworks, and their titles.
RACED = {
    "main": "Main cases",
    "fused": "Fused cases",
    "views": "Views",
    "statistics": "Statistics",
    "scans": "Scans",
    "segments": "Segments",
}
# The kinds that are several ops, whose results may differ in the last places.
COMPOSED = (
    *("mean", "var", "std", "softmax", "logsumexp", "min_max_squares", "mean_var"),
    *("layer_norm", "rms_norm", "cross_entropy"),
)
# Their result has the input's shape.
FULL = ("softmax", "layer_norm", "rms_norm", "cumsum")
# A run that is cut short has at least one case of each schedule.
MOST_TELLING = (1, 10, 13, 7, 14, 21, 24, 20, 2, 16)


@dataclass(frozen=True)
class Segments:
    # "offsets" or "ids".
    by: str
    # Of the lengths: "uniform" from 0, "near" or "power-law". Of the ids: "random"
    # or "sorted".
    spread: str
    # The mean length, or with ids the number of segments.
    number: int


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    kind: str
    type: str
    # Of the array in memory, before `index` and `transposed`.
    shape: tuple[int, ...]
    # Of the view.
    axes: tuple[int, ...]
    # The oldest cases can also be chosen by number.
    number: int | None = None
    keepdims: bool = False
    # Elements before the array's first, which put it off alignment.
    offset: int = 0
    index: tuple[Any, ...] = ()
    transposed: bool = False
    # NumPy's if empty.
    result_type: str = ""
    rounding: str = ""
    flush_to_zero: bool = False
    exact: bool = False
    # Whether a tenth of the elements are NaN, and left out.
    skip_nan: bool = False
    # Whether a second input leaves half of them out.
    is_masked: bool = False
    exclusive: bool = False
    # A second input has their offsets or ids.
    segments: Segments | None = None
    # What a sum adds: "integers", "normal", "wide-range" or "cancelling".
    terms: str = "integers"
    # Unless it is 0, a hand-written kernel sums tiles of this many whole rows.
    tile_rows: int = 0
    # Whether it is held to memory speed.
    is_large: bool = True

    def view(self, array: Any) -> Any:
        """It takes any library's array."""
        array = array[self.index] if self.index else array
        return array.T if self.transposed else array

    @property
    def view_shape(self) -> tuple[int, ...]:
        return tuple(self.view(np.broadcast_to(0, self.shape)).shape)

    @property
    def is_view(self) -> bool:
        return bool(self.index) or self.transposed

    @property
    def by(self) -> str:
        return self.segments.by if self.segments else ""

    @property
    def counts(self) -> list[int]:
        """The arguments that aren't arrays."""
        return [self.segments.number] if self.segments and self.by == "ids" else []

    @property
    def line_length(self) -> int:
        return math.prod(self.view_shape[axis] for axis in self.axes)

    @property
    def axis(self) -> int | tuple[int, ...] | None:
        """As a user would write it."""
        if len(self.axes) == len(self.view_shape):
            return None
        return self.axes[0] if len(self.axes) == 1 else self.axes

    def describe(self) -> str:
        """Such as "sum 8x3xf32[::2] axis 1"."""
        text = f"{self.kind} {'x'.join(map(str, self.shape))}x{self.type}"
        text += f"[{', '.join(map(_spell, self.index))}]" if self.index else ""
        text += ".T" if self.transposed else ""
        text += " where" if self.is_masked else ""
        if self.segments:
            text += f" by {self.by}, {self.segments.spread} {self.segments.number}"
        elif self.axis is not None:
            text += f" axis {','.join(map(str, self.axes))}"
        text += " exclusive" if self.exclusive else ""
        return text + (" skip_nan" if self.skip_nan else "")

    def grow(self, factor: int) -> "Case":
        """The largest extent grows, which keeps the class of the shape."""
        shape = list(self.shape)
        shape[shape.index(max(shape))] *= factor
        return replace(self, shape=tuple(shape))

    def make_plain(self) -> "Case":
        """A default sum of the same type and shape, or an exact softmax's own."""
        kind = self.kind if self.exact and self.kind == "softmax" else "sum"
        plain = Case(self.name, self.group, kind, self.type, self.shape, self.axes)
        return replace(plain, number=self.number)


def _spell(index: slice | int) -> str:
    if isinstance(index, int):
        return str(index)
    parts = [index.start, index.stop, *([index.step] if index.step else [])]
    return ":".join("" if part is None else str(part) for part in parts)


def _read_main(size: str) -> Iterator[Case]:
    """`tile-bench` reads the same table."""
    for row in json.loads(Path(__file__).with_name("main_cases.json").read_text()):
        shape, axes = tuple(row.pop("shapes")[size]), tuple(row.pop("axes"))
        yield Case(group="main", shape=shape, axes=axes, **row)


def _list_fused(size: str) -> Iterator[Case]:
    def add(number: int, kind: str, type: str, axes: Any, *shapes: Any) -> Case:
        name, shape = kind.replace("_", "-"), shapes[SIZES.index(size)]
        return Case(name, "fused", kind, type, shape, axes, number)

    yield add(4, "min_max_squares", "f32", (0,), (256 * M,), (16 * M,), (8 * M,))
    images = (256, 256, 56, 56), (20, 256, 56, 56), (256, 8, 56, 56)
    yield add(18, "mean_var", "f32", (0, 2, 3), *images)
    yield add(20, "layer_norm", "bf16", (1,), *((n * K, 768) for n in (256, 32, 8)))
    yield add(21, "softmax", "f32", (1,), *((n, 128 * K) for n in (2 * K, 128, 64)))
    yield add(22, "logsumexp", "bf16", (1,), *((n, 128256) for n in (4 * K, 256, 128)))


def _vary_sum(whole: Case) -> Iterator[Case]:
    """The whole sum under each way to round, and as a hand-written kernel."""

    def vary(number: int, name: str, group: str = "modes", **changes: Any) -> Case:
        return replace(whole, number=number, name=name, group=group, **changes)

    (count,) = whole.shape
    yield vary(23, "toward-zero-ftz", rounding="toward_zero", flush_to_zero=True)
    for number, mode in enumerate(["toward_zero", "downward", "upward"], 301):
        yield vary(number, mode.replace("_", "-"), rounding=mode)
    yield vary(304, "nearest-ftz", flush_to_zero=True)
    normal: dict[str, Any] = {"exact": True, "terms": "normal"}
    yield vary(305, "exact-f64", type="f64", shape=(count // 2,), **normal)
    yield vary(306, "unrounded", kind="unrounded_sum", **normal)
    for number, terms in [(24, "normal"), (311, "wide-range"), (312, "cancelling")]:
        yield vary(number, f"exact-{terms}", "exact", exact=True, terms=terms)
    tiles = [(rows, columns) for columns in (64, 256, 1024) for rows in (1, 8)]
    for number, (rows, columns) in enumerate(tiles, 401):
        name, shape = f"tiles-{rows}x{columns}", (count // columns, columns)
        yield vary(number, name, "kernels", shape=shape, axes=(1,), tile_rows=rows)


def _list_lengths(size: str) -> Iterator[Case]:
    """A schedule that gives way to another too early or too late shows as a dip."""
    # A length's place gives its number, so a new one goes last.
    lengths = [2, 3, 4, 7, 8, 16, 31, 32, 64, 127, 256, 513, 1024, 2048, 4095, 8192]
    lengths += [16385, 65536, 262145, M, 1, 5, 9, 17, 33]
    count = (64 * M, 4 * M, 2 * M)[SIZES.index(size)]
    for group, axis, first in [("rows", 1, 101), ("columns", 0, 201)]:
        for length in sorted(lengths):
            shape, number = (count // length, length), first + lengths.index(length)
            yield Case(f"{group}-{length}", group, "sum", "f32", shape, (axis,), number)


def _list_everyday(size: str) -> Iterator[Case]:
    def add(
        group: str, name: str, kind: str, shape: Any, axes: Any, **more: Any
    ) -> Case:
        first = (16 * shape[0], shape[0], shape[0] // 2)[SIZES.index(size)]
        more.setdefault("type", "f32")
        return Case(name, group, kind, shape=(first, *shape[1:]), axes=axes, **more)

    at, square, image = np.index_exp, (4096, 4096), (3000, 4000, 3)
    group = "views"
    yield add(group, "sliced-rows", "sum", square, (1,), index=at[:, :3000])
    yield add(group, "every-other-row", "sum", square, (1,), index=at[::2])
    yield add(group, "stepped-rows", "sum", square, (1,), index=at[:, ::2])
    yield add(group, "reversed-rows", "sum", square, (1,), index=at[:, ::-1])
    yield add(group, "sliced-columns", "sum", square, (0,), index=at[:, 100:164])
    yield add(group, "interior", "max", square, (0, 1), index=at[5:-5, 5:-5])
    yield add(group, "transposed", "argmax", square, (0, 1), transposed=True)
    yield add(group, "channel", "max", image, (0, 1), type="u8", index=at[:, :, 1])
    yield add(group, "early-true", "any", (64 * M,), (0,), type="i1", is_large=False)

    group = "statistics"
    pixels = {"type": "u8", "result_type": "f32"}
    yield add(group, "image-mean", "mean", image, (2,), **pixels)
    yield add(group, "image-std", "std", image, (0, 1), **pixels)
    yield add(group, "table-variance", "var", (M, 12), (0,), type="f64")
    yield add(group, "nan-mean", "mean", (3650, 90, 60), (0,), skip_nan=True)
    yield add(group, "masked-mean", "mean", (16 * M,), (0,), is_masked=True)
    yield add(group, "short-softmax", "softmax", (2 * M, 8), (1,))
    yield add(group, "attention-softmax", "softmax", (48, 512, 512), (2,))
    yield add(group, "channel-softmax", "softmax", (8, 19, 256, 512), (1,))
    yield add(group, "short-logsumexp", "logsumexp", (2 * M, 8), (1,))
    logits = {"type": "bf16", "result_type": "f32"}
    yield add(group, "cross-entropy", "cross_entropy", (256, 50257), (1,), **logits)
    yield add(group, "rms-norm", "rms_norm", (16 * K, 1024), (1,))
    yield add("exact", "exact-softmax", "softmax", (48, 512, 512), (2,), exact=True)

    group, line, table = "scans", (16 * M,), (250 * K, 64)
    yield add(group, "scan", "cumsum", line, (0,))
    yield add(group, "scan-rows", "cumsum", square, (1,))
    yield add(group, "scan-columns", "cumsum", square, (0,))
    yield add(group, "scan-narrow", "cumsum", (2 * M, 8), (0,))
    yield add(group, "scan-short-rows", "cumsum", (2 * M, 8), (1,))
    counts = {"type": "i32", "result_type": "i32", "exclusive": True}
    yield add(group, "scan-exclusive", "cumsum", line, (0,), **counts)
    yield add(group, "scan-exact", "cumsum", line, (0,), exact=True, terms="normal")

    for name, shape, segments in [
        ("short-segments", line, Segments("offsets", "uniform", 4)),
        ("long-segments", line, Segments("offsets", "near", 1000)),
        ("uneven-segments", line, Segments("offsets", "power-law", 20)),
        ("wide-segments", table, Segments("offsets", "near", 30)),
        ("few-groups", line, Segments("ids", "random", 100)),
        ("many-groups", line, Segments("ids", "random", M)),
        ("wide-groups", table, Segments("ids", "random", 20 * K)),
        ("sorted-groups", line, Segments("ids", "sorted", 100 * K)),
    ]:
        yield add("segments", name, "sum", shape, (0,), segments=segments)
    yield Case("warm-call", "latency", "sum", "f32", (1000,), (0,), is_large=False)


def list_cases(size: str) -> list[Case]:
    main = list(_read_main(size))
    more = (
        _list_fused(size),
        _list_everyday(size),
        _vary_sum(main[0]),
        _list_lengths(size),
    )
    return [*main, *(case for group in more for case in group)]


def select_cases(size: str, selection: str) -> list[Case]:
    """`selection` is names, numbers, groups, "everyday" or "all", between commas."""

    def get_labels(case: Case) -> set[str]:
        everyday = ["everyday"] if case.group in EVERYDAY else []
        return {"all", case.name, case.group, str(case.number or "all"), *everyday}

    cases = list_cases(size)
    items = {item.strip() for item in selection.split(",")} - {""}
    if unknown := items.difference(*map(get_labels, cases)):
        groups = ", ".join(dict.fromkeys(case.group for case in cases))
        raise ValueError(
            f"there is no case '{min(unknown)}'; --list names them, "
            f"and the groups are {groups}"
        )
    return [case for case in cases if items & get_labels(case)]


def put_most_telling_first(cases: list[Case]) -> list[Case]:
    places: dict[int | None, int] = {n: place for place, n in enumerate(MOST_TELLING)}
    return sorted(cases, key=lambda case: places.get(case.number, len(places)))
