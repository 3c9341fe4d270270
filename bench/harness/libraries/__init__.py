"""What can be timed: Tile, the ceilings and the peers, a module for each.

A module has a class `Library`. It is imported by the one process that runs it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from harness.data import Dataset
from harness.elements import Array
from harness.method import BatchTimer, count_copies


class AbsentError(Exception):
    """The library or its device is not on this machine."""


class UnsupportedError(Exception):
    """The library has no call for the case, or the case is beyond the device."""


@dataclass(frozen=True)
class Setup:
    # One of Tile's devices. For a peer it is "cpu", "cuda" or "cuda-sim".
    device: str
    size: str
    threads: int
    # What the copies of an input must overflow.
    cache_bytes: int
    # Where the bundle's own binaries are.
    native: Path

    def count_copies(self, data: Dataset) -> int:
        return count_copies(self.cache_bytes, data.inputs[0].map().nbytes)


@dataclass(frozen=True)
class Variant:
    """Which of a library's ways to compute a case to take."""

    # For NumPy: its function, such as `numpy.sum`, and not the array's method.
    is_function: bool = False
    # The rest are for Tile.
    is_dynamic: bool = False
    is_serial: bool = False
    schedule: str = "auto"
    tuning: str = ""
    # A number of the `#tile.schedule` that would run, and a factor for it.
    scaled: tuple[str, float] | None = None


@dataclass
class Call:
    """One way to compute a case, on copies of its data that are on the device."""

    # Runs it once, and gives the values of its results. A ceiling checks its own.
    run: Callable[[], Sequence[Array] | None]
    time_batch: BatchTimer
    # A further absolute error to allow it.
    slack: float = 0
    # What else there is to report. `run` may add to it.
    facts: dict[str, Any] = field(default_factory=dict)


class Contender(Protocol):
    # With its version.
    name: str

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        """Of those that give the right result, the fastest counts."""

    def clear(self) -> None:
        """Drops what it holds of the last case."""
