from collections.abc import Sequence
from typing import Any, TypedDict

from tilereduce._cuda import CudaArray

version: str

class Unavailable(RuntimeError): ...
class Unsupported(RuntimeError): ...
class DeviceFailure(RuntimeError): ...

class DeviceInfo(TypedDict):
    id: str
    name: str
    target: str
    is_software: bool
    features: list[str]
    multiprocessors: int
    cache_bytes: int
    max_workgroup_size: int
    max_binding_bytes: int

class Dispatch(TypedDict):
    schedule: str
    attribute: str
    kernel: str
    code: bytes
    threads: int
    grid: list[int]

class Counters(TypedDict):
    memory_bytes: int
    issues_by_line: dict[int, int]

def count_compilations() -> int: ...
def load_numpy() -> bool: ...
def tile_compile(arguments: list[bytes], /) -> int: ...
def tile_opt(arguments: list[bytes], /) -> int: ...
def tile_run(arguments: list[bytes], /) -> int: ...
def list_drivers() -> dict[str, list[DeviceInfo] | str]: ...
def write_reduction(
    kind: str,
    type: str,
    shape: Sequence[int],
    axes: Sequence[int],
    keepdims: bool = False,
    rounding: str = "",
    flush_to_zero: bool = False,
    exact: bool = False,
    result_type: str = "",
    skip_nan: bool = False,
    is_masked: bool = False,
    exclusive: bool = False,
    offsets: str = "",
    ids: str = "",
    reverse: bool = False,
    correction: int | None = None,
) -> str: ...
def get_result_type(kind: str, type: str, /) -> str: ...
def differentiate(source: str, entry: str, /) -> str: ...
def round_sums(type: str, words: bytes, shape: Sequence[int], /) -> bytes: ...
def get_xla_handler(is_for_cuda: bool, /) -> Any: ...
def take_simulator_calls() -> list[str]: ...
def take_simulator_counters() -> list[Counters]: ...

class Tensor:
    @property
    def address(self) -> int: ...
    def read(self) -> bytes: ...
    def share(self) -> Any: ...

class Launch:
    @property
    def results(self) -> list[Tensor]: ...
    @property
    def dispatches(self) -> list[Dispatch]: ...
    @property
    def scratch_bytes(self) -> int: ...

class Entry:
    @property
    def written(self) -> list[int]: ...
    def call(
        self,
        arguments: list[Any],
        grid: Sequence[int],
        library: CudaArray | None,
        as_numpy: bool,
        /,
    ) -> tuple[list[Any], list[str]]: ...
    def explain(self, arguments: list[Any], /) -> str: ...
    def prepare(self, type: str, shape: Sequence[int], /) -> None: ...
    def record(
        self, inputs: Sequence[Tensor | int], grid: Sequence[int], /
    ) -> Launch: ...

class Device:
    def __init__(self, name: str, threads: int | None = None) -> None: ...
    @property
    def info(self) -> DeviceInfo: ...
    def load(
        self,
        source: bytes,
        entry: str = "",
        schedule: str = "auto",
        tuning: str = "",
        lazy: bool = False,
    ) -> Entry: ...
    def reduce(
        self,
        kind: str,
        x: Any,
        axis: int | Sequence[int] | None,
        keepdims: bool,
        rounding_mode: str | None,
        flush_to_zero: bool,
        exact: bool,
        skip_nan: bool,
        library: CudaArray | None,
        as_numpy: bool,
        more: tuple[Any, str | None, int | None, bool, bool, Any, int | None] | None,
        /,
    ) -> Any: ...
    def upload(
        self,
        data: Any,
        type: str,
        shape: Sequence[int],
        strides: Sequence[int],
        offset: int,
        /,
    ) -> Tensor: ...
    def run(self, launch: Launch, /) -> None: ...
    def time(self, launches: Sequence[Launch], /) -> float: ...
