"""Where an array is, and how to make another of its type."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from tilereduce import _core
from tilereduce._cuda import CudaArray, CuPyArray, TorchArray

# DLPack's numbers for CUDA's own and managed memory, and its legacy default stream.
CUDA_MEMORY = (2, 13)
LEGACY_STREAM = 1


@cache
def open_device(name: str) -> _core.Device:
    return _core.Device(name)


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
        self.device = f"cuda:{ordinal}" if kind in CUDA_MEMORY else "cpu"
        # Without one, Tile uses its own memory and stream, and waits.
        self.library: CudaArray | None = None
        if kind in CUDA_MEMORY and is_from(x, "torch", "Tensor"):
            self.library = TorchArray(x)
        elif kind in CUDA_MEMORY and is_from(x, "cupy", "ndarray"):
            self.library = CuPyArray(x)

    def export(self) -> Any:
        if self.library:
            return self.library.export()
        if self.device == "cpu":
            return self.x.__dlpack__()
        if not hasattr(self.x, "block_until_ready"):
            raise TypeError("a CUDA array must be PyTorch's, CuPy's or JAX's")
        return self.x.block_until_ready().__dlpack__(stream=LEGACY_STREAM)

    def open(self, device: str | None) -> _core.Device:
        if self.device != "cpu" and device not in (None, "cuda", self.device):
            raise ValueError(f"the array is on {self.device}, not on {device}")
        return open_device((device or "cpu") if self.device == "cpu" else self.device)

    def make_alike(self, result: Any) -> Any:
        """Gives a result the type of this array."""
        if self.library:
            return result
        if is_from(self.x, "torch", "Tensor"):
            return sys.modules["torch"].from_dlpack(result)
        if hasattr(self.x, "__array_namespace__"):
            return self.x.__array_namespace__().from_dlpack(result)
        return result
