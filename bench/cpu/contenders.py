"""Who is timed on which case, and how each is started."""

import os
from dataclasses import dataclass
from pathlib import Path

from results import CEILING, Json
from timers import Timer

TILE = "tile"
DYNAMIC = "dynamic"
TENFOLD = "tenfold"
PLAIN = "plain"
SERIAL = "serial"
WARP = "warp"
# The options of tile-bench for each that it times. Each has a process of its own,
# which keeps a case's data and program between rounds.
OWN = {
    CEILING: [],
    TILE: [],
    PLAIN: ["--plain"],
    SERIAL: [],
    DYNAMIC: ["--dynamic"],
    TENFOLD: ["--grow=10"],
}
PEERS = {"numpy": "NumPy", "torch": "PyTorch", "jax": "JAX"}
CONTENDERS = [*OWN, *PEERS, WARP]
# The groups of each contender that doesn't take them all.
GROUPS = {
    PLAIN: ["modes", "exact", "fused"],
    SERIAL: ["kernels"],
    DYNAMIC: ["main", "fused", "rows", "columns"],
    WARP: ["kernels"],
    "numpy": ["main"],
    "torch": ["main", "fused"],
    "jax": ["main", "fused"],
}

SIZE = "small"
PATIENCE = 120
# A buffer that is smaller than a huge page only lies in one if it comes from a
# heap that grows in large steps. That also spares a new result its page faults.
MALLOC = {
    "hugetlb": 1,
    "mmap_threshold": 32 << 20,
    "top_pad": 64 << 20,
    "trim_threshold": 256 << 20,
}
HUGE_PAGES = {
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{k}={v}" for k, v in MALLOC.items())
}
BENCH = Path(__file__).resolve().parent.parent


def takes(contender: str, case: Json) -> bool:
    if contender in GROUPS:
        return case["group"] in GROUPS[contender]
    return contender != TENFOLD or case["large"]


@dataclass(frozen=True)
class Settings:
    tools: Path
    # The one that has the peers, and the one that has Warp.
    python: str
    warp_python: str
    # Where suite.json is.
    suite: Path
    threads: int
    samples: int

    def make_timer(self, name: str, cache_bytes: int) -> Timer:
        threads = 1 if name == SERIAL else self.threads
        command = [f"--threads={threads}", f"--samples={self.samples}"]
        if name in OWN:
            tool = [str(self.tools / "tile-bench"), "--serve", "--device=cpu"]
            command = [*tool, f"--size={SIZE}", *OWN[name], *command]
            return Timer(name, command, HUGE_PAGES, PATIENCE)
        python = self.warp_python if name == WARP else self.python
        command = [
            *(python, "-B", "-m", "cpu.peer_time", name),
            f"--suite={self.suite}",
            f"--library={self.tools / 'libtile-workloads.so'}",
            f"--cache-bytes={cache_bytes}",
            *command,
        ]
        path = {"PYTHONPATH": f"{BENCH}{os.pathsep}{BENCH / 'runner'}"}
        return Timer(name, command, HUGE_PAGES | path, PATIENCE)
