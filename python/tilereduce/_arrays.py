"""Where an array is, and how to make another of its type."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from tilereduce import _core

# DLPack's number for CUDA memory, and for CUDA's legacy default stream.
CUDA = 2
LEGACY_STREAM = 1


@cache
def open_device(name: str, stream: int | None = None) -> _core.Device:
    return _core.Device(name, stream)


def derives_from_ndarray(kind: type) -> bool:
    if kind.__module__.startswith("numpy.ma.") or kind.__module__ == "numpy.ma":
        raise TypeError("a masked array would lose its mask")
    return any(
        (base.__module__, base.__name__) == ("numpy", "ndarray")
        for base in kind.__mro__
    )


is_numpy: Callable[[type], bool] = cache(derives_from_ndarray)


def is_from(x: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(x, getattr(sys.modules[module], name))


class Foreign:
    """An array that comes through DLPack."""

    def __init__(self, x: Any) -> None:
        if not hasattr(x, "__dlpack__"):
            raise TypeError(f"expected an array, got {type(x).__name__}")
        kind, ordinal = x.__dlpack_device__()
        self.x = x
        self.device = f"cuda:{ordinal}" if kind == CUDA else "cpu"
        # Null where Tile waits for its own work, as no stream is the caller's.
        self.stream: int | None = None
        if kind == CUDA and is_from(x, "torch", "Tensor"):
            self.stream = sys.modules["torch"].cuda.current_stream(x.device).cuda_stream
        elif kind == CUDA and is_from(x, "cupy", "ndarray"):
            self.stream = sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr

    def export(self) -> Any:
        if self.device == "cpu":
            return self.x.__dlpack__()
        if self.stream is None and hasattr(self.x, "block_until_ready"):
            self.x.block_until_ready()
        elif self.stream is None:
            raise TypeError("a CUDA array must be PyTorch's, CuPy's or JAX's")
        return self.x.__dlpack__(stream=self.stream or LEGACY_STREAM)

    def open(self, device: str | None) -> _core.Device:
        if self.device != "cpu" and device not in (None, "cuda", self.device):
            raise ValueError(f"the array is on {self.device}, not on {device}")
        if self.device == "cpu":
            return open_device(device or "cpu")
        return open_device(self.device, self.stream)

    def get_importer(self) -> Callable[[Any], Any]:
        if is_from(self.x, "torch", "Tensor"):
            library = sys.modules["torch"]
        elif is_from(self.x, "cupy", "ndarray"):
            library = sys.modules["cupy"]
        elif hasattr(self.x, "__array_namespace__"):
            library = self.x.__array_namespace__()
        else:
            return lambda result: result
        importer: Callable[[Any], Any] = library.from_dlpack
        return importer
