"""Functions and kernels that are written in MLIR."""

import operator
from collections.abc import Sequence
from numbers import Number
from typing import Any

from tilereduce import _core
from tilereduce._arrays import (
    Foreign,
    forget_device,
    is_numpy,
    open_device,
    to_array,
)


class Program:
    """What `compile` gives. Call it with the entry's arguments.

    A function gives its result, or a tuple of several, in the type of its first
    array. A kernel writes its arrays in place, and runs on `grid`.
    """

    def __init__(self, source: bytes, entry: str, device: str | None) -> None:
        self._source, self._entry, self._device = source, entry, device
        self._loaded: dict[_core.Device, _core.Entry] = {}
        self._written = self._load(open_device(device or "cpu")).written

    def _load(self, device: _core.Device) -> _core.Entry:
        if device not in self._loaded:
            self._loaded[device] = device.load(self._source, self._entry, lazy=True)
        return self._loaded[device]

    def __call__(self, *arguments: Any, grid: int | Sequence[int] = 1) -> Any:
        extents = list(
            map(operator.index, grid if isinstance(grid, Sequence) else [grid])
        )
        if not 1 <= len(extents) <= 3:
            raise ValueError(f"expected a grid of 1 to 3 extents, got {len(extents)}")
        arguments = tuple(
            x if place in self._written or isinstance(x, Number) else to_array(x)
            for place, x in enumerate(arguments)
        )
        foreign = {
            place: Foreign(x, place in self._written)
            for place, x in enumerate(arguments)
            if not isinstance(x, Number) and not is_numpy(type(x))
        }
        places = {
            (array.open(self._device), array.library and array.library.stream)
            for array in foreign.values()
        }
        if len(places) > 1:
            raise ValueError("the arrays are on different devices or streams")
        device = places.pop()[0] if places else open_device(self._device or "cpu")
        arrays = (i for i, x in enumerate(arguments) if not isinstance(x, Number))
        first = foreign.get(next(arrays, -1))
        try:
            results, lines = self._load(device).call(
                [
                    foreign[i].export() if i in foreign else x
                    for i, x in enumerate(arguments)
                ],
                [*extents, 1, 1][:3],
                next((array.library for array in foreign.values()), None),
                first is None,
            )
        except _core.DeviceFailure:
            forget_device(device)
            self._loaded.pop(device, None)
            raise
        for line in lines:
            print(line)
        if first is not None:
            results = list(map(first.make_alike, results))
        return results[0] if len(results) == 1 else tuple(results) or None


def compile(
    source: str | bytes, entry: str | None = None, *, device: str | None = None
) -> Program:
    """Compiles MLIR text or bytecode, or loads a program from `tile-compile`.

    `entry` is needed if there are several. Without `device` it runs where its
    arrays are. Source that is wrong raises `ValueError`, with its line and column.
    """
    text = source.encode() if isinstance(source, str) else bytes(source)
    return Program(text, entry or "", device)
