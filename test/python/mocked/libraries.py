"""As much of PyTorch, CuPy and JAX as Tile calls, over the mock of libcuda.

Each keeps the rules of its library's `__dlpack__`.
"""

import contextlib
import ctypes
import sys
import types
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")
driver.mockTakeCalls.restype = ctypes.c_char_p
make_capsule = ctypes.pythonapi.PyCapsule_New
make_capsule.restype = ctypes.py_object


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def take_calls():
    """Without those that only set or read state."""
    names = driver.mockTakeCalls().decode().split()
    return [name for name in names if "Current" not in name and "Captur" not in name]


context = c_void_p()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxPushCurrent_v2", context)


class Stream:
    def __init__(self, handle=None):
        made = c_void_p(handle)
        if handle is None:
            call("cuStreamCreate", byref(made), 1)
        self.ptr = self.cuda_stream = made.value or 0

    def synchronize(self):
        call("cuStreamSynchronize", c_void_p(self.ptr))


class State:
    device = 0
    stream = Stream(0)
    # The device of each allocation, in order.
    allocations = []  # noqa: RUF012


class Device(contextlib.AbstractContextManager):
    def __init__(self, id):
        self.id = getattr(id, "id", id)

    def __enter__(self):
        self.outer, State.device = State.device, self.id

    def __exit__(self, *error):
        State.device = self.outer


class Memory:
    """A warm caching allocator calls no driver, so these are made ahead, and dirty."""

    size = 1 << 20
    spare = []  # noqa: RUF012

    def __init__(self, size, device=None):
        assert size <= self.size
        self.ptr = self.spare.pop() if size else 0
        State.allocations.append(State.device if device is None else device)

    @classmethod
    def warm_up(cls):
        while len(cls.spare) < 16:
            pointer = c_uint64()
            call("cuMemAlloc_v2", byref(pointer), c_size_t(cls.size))
            call("cuMemsetD8Async", pointer, 255, c_size_t(cls.size), None)
            cls.spare.append(pointer.value)


class DLTensor(ctypes.Structure):
    _fields_ = [
        *[("data", c_void_p), ("kind", ctypes.c_int), ("ordinal", ctypes.c_int)],
        *[("rank", ctypes.c_int), ("code", ctypes.c_uint8), ("bits", ctypes.c_uint8)],
        *[("lanes", ctypes.c_uint16), ("shape", c_void_p), ("strides", c_void_p)],
        *[("offset", c_uint64), ("context", c_void_p), ("deleter", c_void_p)],
    ]


class Array:
    kind = 2
    exports = []  # noqa: RUF012

    def __init__(self, shape, dtype, memory, strides, device=None):
        self.shape, self.dtype, self.strides = tuple(shape), np.dtype(dtype), strides
        self.address = memory.ptr
        self.device = Device(State.device if device is None else device)

    @classmethod
    def of(cls, values, device=0):
        memory = Memory(values.nbytes, device)
        array = cls(values.shape, values.dtype, memory, values.strides, device)
        array.set(values)
        return array

    def set(self, values):
        size = c_size_t(values.nbytes)
        if values.size:
            call(
                "cuMemcpyHtoDAsync_v2",
                c_uint64(self.address),
                values.ctypes,
                size,
                None,
            )

    def get(self):
        flat = np.empty(int(np.prod(self.shape)), self.dtype)
        if flat.size:
            size = c_size_t(flat.nbytes)
            call(
                "cuMemcpyDtoHAsync_v2", flat.ctypes, c_uint64(self.address), size, None
            )
        return np.lib.stride_tricks.as_strided(flat, self.shape, self.strides)

    def get_element_strides(self):
        return [stride // self.dtype.itemsize for stride in self.strides]

    def __dlpack_device__(self):
        return self.kind, self.device.id

    def __dlpack__(self, stream=None):
        if stream != -1:
            call("cuEventCreate", byref(c_void_p()), 0)
        shape, strides = np.int64(self.shape), np.int64(self.get_element_strides())
        tensor = DLTensor(
            *(self.address, self.kind, self.device.id, len(shape)),
            *(
                {"i": 0, "u": 1, "f": 2, "b": 6}[self.dtype.kind],
                8 * self.dtype.itemsize,
                1,
            ),
            *(shape.ctypes.data, strides.ctypes.data),
        )
        self.exports.append((tensor, shape, strides))
        return make_capsule(byref(tensor), b"dltensor", None)


class Tensor(Array):
    requires_grad = is_meta = False
    __torch_dispatch__ = None

    def is_neg(self):
        return False

    def resolve_neg(self):
        return self

    def is_inference(self):
        return True

    def data_ptr(self):
        return self.address

    def __dlpack__(self, stream=None):
        if self.device.id != State.device:
            raise BufferError("the tensor is not on the current device")
        return super().__dlpack__(stream)


def empty_strided(shape, strides, dtype, device):
    memory = Memory(dtype.itemsize * int(np.prod(shape)), device.id)
    return Tensor(
        shape, dtype, memory, [dtype.itemsize * s for s in strides], device.id
    )


class CuPyArray(Array):
    def get_element_strides(self):
        return [stride % 2**64 // self.dtype.itemsize for stride in self.strides]


class JaxArray(Array):
    def block_until_ready(self):
        return self

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=lambda result: result)


sys.modules["torch"] = types.SimpleNamespace(
    Tensor=Tensor,
    empty_strided=empty_strided,
    # Nothing is recording.
    compiler=types.SimpleNamespace(is_compiling=bool),
    autograd=types.SimpleNamespace(forward_ad=types.SimpleNamespace(_current_level=-1)),
    _C=types.SimpleNamespace(
        _len_torch_dispatch_stack=int,
        _is_tracing=bool,
        _are_functorch_transforms_active=bool,
    ),
    cuda=types.SimpleNamespace(
        current_stream=lambda device: State.stream, device=Device
    ),
    **{
        name: np.dtype(name)
        for name in ["bool", "int8", "int32", "int64", "uint64", "float32"]
    },
)
sys.modules["cupy"] = types.SimpleNamespace(
    ndarray=CuPyArray,
    dtype=np.dtype,
    cuda=types.SimpleNamespace(
        get_current_stream=lambda device: State.stream, alloc=Memory
    ),
)
