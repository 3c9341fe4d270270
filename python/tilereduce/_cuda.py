"""The libraries whose CUDA stream and allocator a call uses as their own calls do."""

import math
import sys
from typing import Any, Protocol

# DLPack's word for an export that needs no event, as the stream stays the same.
SAME_STREAM = -1


class CudaArray(Protocol):
    """An array, and its library's current stream on the array's device."""

    stream: int

    def export(self) -> Any:
        """A DLPack capsule."""

    def allocate(
        self, shape: list[int], strides: list[int], dtype: str
    ) -> tuple[Any, int]:
        """A new array that has no gaps, and its address. Strides are in elements."""

    def wait(self) -> None:
        """Blocks until the stream has run all that it was given."""

    def is_capturing(self) -> bool:
        """Whether what the stream is given goes to a graph."""


class TorchArray:
    def __init__(self, x: Any) -> None:
        self._torch, self._x = sys.modules["torch"], x
        self._stream = self._torch.cuda.current_stream(x.device)
        self.stream: int = self._stream.cuda_stream

    def export(self) -> Any:
        # PyTorch only exports from the current device.
        with self._torch.cuda.device(self._x.device):
            return self._x.__dlpack__(stream=SAME_STREAM)

    def allocate(
        self, shape: list[int], strides: list[int], dtype: str
    ) -> tuple[Any, int]:
        array = self._torch.empty_strided(
            shape, strides, dtype=getattr(self._torch, dtype), device=self._x.device
        )
        return array, array.data_ptr()

    def wait(self) -> None:
        self._stream.synchronize()

    def is_capturing(self) -> bool:
        with self._torch.cuda.device(self._x.device):
            return bool(self._torch.cuda.is_current_stream_capturing())


class CuPyArray:
    def __init__(self, x: Any) -> None:
        self._cupy, self._x = sys.modules["cupy"], x
        self._stream = self._cupy.cuda.get_current_stream(x.device.id)
        self.stream: int = self._stream.ptr

    def export(self) -> Any:
        with self._x.device:
            return self._x.__dlpack__(stream=SAME_STREAM)

    def allocate(
        self, shape: list[int], strides: list[int], dtype: str
    ) -> tuple[Any, int]:
        width = self._cupy.dtype(dtype).itemsize
        with self._x.device:
            memory = self._cupy.cuda.alloc(width * math.prod(shape))
            steps = tuple(width * stride for stride in strides)
            return self._cupy.ndarray(tuple(shape), dtype, memory, steps), memory.ptr

    def wait(self) -> None:
        # The number of a default stream means that of the current device.
        with self._x.device:
            self._stream.synchronize()

    def is_capturing(self) -> bool:
        return bool(self._stream.is_capturing())
