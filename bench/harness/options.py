"""The command line."""

import argparse
import math
import os
import sys
from pathlib import Path

from harness.cases import SIZES, select_cases
from harness.entrants import OPTIONAL, PEERS

GPUS = ["cuda", "vulkan", "webgpu"]
# Conformance and the default cases then end within 8 minutes.
GPU_SECONDS = 460


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _make_parser(cores: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="run", description="Races Tile against its peers and the ceiling."
    )
    add = parser.add_argument
    add("--bundle", type=Path, required=True, help=argparse.SUPPRESS)
    add("--output", type=Path, default=Path("results"), metavar="DIR")
    add(
        "--devices",
        type=_split,
        metavar="NAME,...",
        help="by default the GPU, or else cpu",
    )
    add("--cases", metavar="NAME,...", help="names, numbers, groups, everyday or all")
    add("--peers", type=_split, metavar="NAME,...", help=", ".join(PEERS))
    add(
        "--skip",
        type=_split,
        default=[],
        metavar="NAME,...",
        help=f"a peer, torch, peers, {', '.join(OPTIONAL)}",
    )
    add("--conformance", metavar="REGEX", help="its cases; empty for none")
    add("--sweep", action="store_true", help="search the tuning's values")
    add("--checks", action="store_true", help="run the checks that need no GPU")
    add("--rehearse", action="store_true", help="on cuda-sim and software devices")
    add("--list", action="store_true", help="print the cases, and run nothing")
    add("--size", choices=SIZES, help="by default, what suits the devices")
    add("--rounds", type=int, metavar="N", help="each contender's turns on a case")
    add("--samples", type=int, metavar="N", help="the timings in a turn")
    add("--seconds", type=float, metavar="N", help="the time limit")
    add(
        "--threads", type=int, default=cores, metavar="N", help="by default, one a core"
    )
    add("--python", default=sys.executable, metavar="FILE", help="which has the peers")
    add("--warp-python", metavar="FILE", help="which has Warp")
    add("--triton-python", metavar="FILE", help="which has Triton")
    add("--replay", action="store_true", help="report the output's last run again")
    add("--docs", action="store_true", help="put a whole run into --page")
    add("--page", type=Path, default=Path("docs/performance.md"), metavar="FILE")
    return parser


def parse_options(arguments: list[str]) -> argparse.Namespace:
    """What depends on the devices that are found is left as None."""
    cores = len(os.sched_getaffinity(0))
    parser = _make_parser(cores)
    options = parser.parse_args(arguments)
    options.skip = set(options.skip)
    if unknown := options.skip - {"peers", "torch", *PEERS, *OPTIONAL}:
        parser.error(f"--skip: unknown name '{min(unknown)}'")
    if "torch" in options.skip:
        options.skip |= {"torch-eager", "torch-compile"}
    if unknown := set(options.peers or []) - set(PEERS):
        parser.error(f"--peers: expected {', '.join(PEERS)}, got '{min(unknown)}'")
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads: expected 1 to {cores}, got {options.threads}")
    for name in ("rounds", "samples", "seconds"):
        if (value := getattr(options, name)) is not None and not value > 0:
            parser.error(f"--{name}: expected a positive number, got {value}")
    if options.sweep and options.checks:
        parser.error("--sweep and --checks are runs of their own")
    try:
        select_cases("gpu", options.cases or "")
    except ValueError as error:
        parser.error(f"--cases: {error}")

    options.native = options.bundle / "native"
    options.warp_python = options.warp_python or options.python
    options.triton_python = options.triton_python or options.python
    if options.rehearse:
        options.devices = options.devices or ["cuda-sim", "vulkan", "webgpu"]
    options.rounds = options.rounds or (1 if options.rehearse else 9)
    options.samples = options.samples or (1 if options.rehearse else 3)
    return options


def fit_options(options: argparse.Namespace, is_for_gpu: bool, has_gpu: bool) -> None:
    """`is_for_gpu` is also true of a rehearsal."""
    is_simulated = any(name.startswith("cuda-sim") for name in options.devices)
    size = "gpu" if has_gpu else "scaled" if is_simulated else "small"
    options.size = options.size or size
    if options.cases is None:
        options.cases = (
            "main" if options.sweep else "main,fused,exact" if is_for_gpu else "all"
        )
    if options.conformance is None:
        options.conformance = "." if is_for_gpu and not options.sweep else ""
    if options.peers is None:
        options.peers = [
            name
            for name, p in PEERS.items()
            if (p.is_for_gpu if is_for_gpu else p.is_for_cpu)
        ]
    if options.sweep or "peers" in options.skip:
        options.peers = []
    options.peers = [name for name in options.peers if name not in options.skip]
    options.seconds = options.seconds or (GPU_SECONDS if has_gpu else math.inf)
    # The seconds after which a silent process has hung.
    options.patience = 60 if has_gpu else 600
