"""What a run has found so far."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CEILING = "ceiling"
DEFAULT = "default"
# The groups that a run times first, and that its brief report has.
FIRST_GROUPS = ("main", "fused", "exact")
# The sum of a whole tensor, and the exact sum of as much normal data.
PLAIN_CASE = 1
EXACT_CASE = 24


class Status(str, Enum):
    OK = "ok"
    # It gave a wrong result or an error, crashed or hung.
    FAILED = "failed"
    # It is not on this machine, or not in this bundle.
    ABSENT = "absent"
    # It can't do this case.
    UNSUPPORTED = "unsupported"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str = ""
    # Whatever else the tool reported.
    facts: Json = field(default_factory=dict)

    @property
    def is_ok(self) -> bool:
        return self.status is Status.OK

    def to_json(self) -> Json:
        reason = {"reason": self.reason} if self.reason else {}
        return {"status": self.status.value, **reason, **self.facts}


UNREACHED = Outcome(Status.NOT_RUN, "the run ended first")


def get_job(case: Json, variant: str = DEFAULT) -> str:
    return f"{case['number']}:{variant}"


@dataclass(frozen=True)
class Suite:
    """What `tile-bench --emit-suite` wrote."""

    size: str
    cases: list[Json]
    # By target, and then by job.
    programs: dict[str, dict[str, Json]]

    @staticmethod
    def read(folder: Path) -> "Suite":
        return Suite(**json.loads((folder / "suite.json").read_text()))

    def get_variants(self, target: str, case: Json) -> dict[str, Json]:
        prefix = get_job(case, "")
        return {
            job.removeprefix(prefix): program
            for job, program in self.programs.get(target, {}).items()
            if job.startswith(prefix)
        }


@dataclass
class Results:
    """All that is planned starts as `UNREACHED`, so nothing passes by omission."""

    suite: Suite
    cases: list[Json]
    # The command line and the machine.
    setup: Json
    is_sweep: bool = False
    # Tile's devices and the peers, which together are the contenders.
    devices: dict[str, Outcome] = field(default_factory=dict)
    peers: dict[str, Outcome] = field(default_factory=dict)
    conformance: dict[str, Outcome] = field(default_factory=dict)
    # By contender and job.
    timings: dict[tuple[str, str], Outcome] = field(default_factory=dict)
    stages: list[Json] = field(default_factory=list)
    # Faults of the runner itself.
    errors: list[str] = field(default_factory=list)
    is_finished: bool = False

    on_change: Callable[["Results"], None] = lambda _: None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def change(self) -> Iterator[None]:
        with self.lock:
            yield
            self.on_change(self)
