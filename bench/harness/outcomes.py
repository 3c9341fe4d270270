"""What came of anything that a run tried."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Json = dict[str, Any]


class Status(str, Enum):
    OK = "ok"
    # It gave a wrong result or an error, crashed or hung.
    FAILED = "failed"
    ABSENT = "absent"
    # The case is beyond the device, or the peer has no call for it.
    UNSUPPORTED = "unsupported"
    # The run's time was up, or it was interrupted.
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str = ""
    facts: Json = field(default_factory=dict)

    @property
    def is_ok(self) -> bool:
        return self.status is Status.OK

    def to_json(self) -> Json:
        reason = {"reason": self.reason} if self.reason else {}
        return {"status": self.status.value} | reason | self.facts
