from collections.abc import Sequence
from typing import Any

version: str

def count_compilations() -> int: ...

class Entry:
    def call(
        self, arguments: list[Any], grid: Sequence[int], as_numpy: bool, /
    ) -> tuple[list[Any], list[str]]: ...

class Device:
    def __init__(self, name: str, stream: int | None, /) -> None: ...
    def load(self, source: bytes, entry: str, /) -> Entry: ...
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
        as_numpy: bool,
        /,
    ) -> Any: ...
