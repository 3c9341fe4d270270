"""The figures of a case. Each is a ratio within every round, as bandwidth drifts."""

import statistics
from dataclasses import dataclass

from harness.cases import EVERYDAY
from harness.entrants import CEILING, DYNAMIC, PEERS, PYTHON, STATIC, TENFOLD
from harness.outcomes import Json, Status

# One value for each round, or none if an entrant has no timings.
Rounds = list[float]


@dataclass(frozen=True)
class Figures:
    # As results.json has it.
    case: Json
    device: str
    # Those that the run was asked for.
    peers: tuple[str, ...]

    def get_run(self, who: str) -> Json:
        """`who` is a peer, one of Tile's roles on this device, or an entrant's name."""
        runs: dict[str, Json] = self.case.get("runs", {})
        return runs.get(f"{self.device} {who}", runs.get(who, {}))

    def get_seconds(self, who: str) -> Rounds:
        run = self.get_run(who)
        return run.get("seconds", []) if run.get("status") == Status.OK else []

    @property
    def own(self) -> str:
        """The role that stands for Tile."""
        if self.case["group"] not in EVERYDAY:
            return STATIC
        return PYTHON if self.get_seconds(PYTHON) else DYNAMIC

    def time_over(self, other: str, who: str = "") -> Rounds:
        ours, theirs = self.get_seconds(who or self.own), self.get_seconds(other)
        return (
            [a / b for a, b in zip(ours, theirs, strict=True)]
            if ours and theirs
            else []
        )

    def speed_over(self, other: str, who: str = "") -> Rounds:
        return [1 / ratio for ratio in self.time_over(other, who)]

    def share(self, who: str = "") -> Rounds:
        """Of the ceiling. A case that needn't read its bytes has none."""
        if self.case.get("stops_early"):
            return []
        who = who or self.own
        return [
            ratio * self.get_run(who)["bytes"] / self.get_run(CEILING)["bytes"]
            for ratio in self.speed_over(CEILING, who)
        ]

    @property
    def best_peer(self) -> str:
        timed = [peer for peer in self.peers if self.get_seconds(peer)]
        return min(
            timed, key=lambda p: statistics.median(self.get_seconds(p)), default=""
        )

    def over_best_peer(self) -> Rounds:
        return self.speed_over(self.best_peer) if self.best_peer else []

    @property
    def lacks_peers(self) -> bool:
        """Whether one that gave no figure might have been the best."""
        return any(
            self.get_run(peer).get("status") not in (Status.OK, Status.UNSUPPORTED)
            for peer in self.peers
            if self.case["group"] in PEERS[peer].groups
        )

    def extra_memory(self) -> Rounds:
        """At ten times the size, over the bytes that it needs. It doesn't vary."""
        run = self.get_run(TENFOLD)
        return [run["extra_bytes"] / run["bytes"] for _ in self.get_seconds(TENFOLD)]


def list_figures(results: Json, device: str) -> list[Figures]:
    return [Figures(case, device, tuple(results["peers"])) for case in results["cases"]]
