"""The speed that Tile aims for, and whether a run shows it."""

import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass

from harness.cases import EVERYDAY, WALKS, select_cases
from harness.entrants import (
    DYNAMIC,
    FIRST,
    JAX_FIRST,
    NUMPY_FUNCTION,
    PLAIN,
    SECOND,
    STATIC,
    TENFOLD,
)
from harness.figures import Figures, Rounds, list_figures
from harness.method import Spread
from harness.outcomes import Json

LEAST_SHARE = 0.8
LEAST_SHARE_IN_SWEEP = 0.6

Figure = Callable[[Figures], Rounds]


@dataclass(frozen=True)
class Target:
    text: str
    # A group, a case's name, or "large" for the large main cases.
    covers: tuple[str, ...]
    figure: Figure
    least: float | None = None
    most: float | None = None
    # Whether the bound is for the geometric mean, and not for each case.
    is_mean: bool = False

    def takes(self, case: Json) -> bool:
        is_large = case["group"] == "main" and case["is_large"]
        return bool(
            {case["group"], case["name"], is_large and "large"} & {*self.covers}
        )


def _over(other: str) -> Figure:
    return lambda figures: figures.speed_over(other)


def _share(who: str) -> Figure:
    return lambda figures: figures.share(who)


def _over_plain(figures: Figures) -> Rounds:
    return figures.time_over(PLAIN)


def _growth(figures: Figures) -> Rounds:
    return figures.time_over(STATIC, TENFOLD)


def _over_jit(who: str) -> Figure:
    return lambda figures: figures.time_over(JAX_FIRST, who)


best = Figures.over_best_peer
DIRECTED = ("toward-zero-ftz", "toward-zero", "downward", "upward")
READ_VIEWS = tuple(
    case.name for case in select_cases("small", "views") if case.is_large
)
MOMENTS = tuple(
    case.name
    for case in select_cases("small", "statistics")
    if case.kind in ("mean", "var", "std", "rms_norm")
)
PLAIN_SCANS = tuple(c.name for c in select_cases("small", "scans") if not c.exact)
BY_OFFSETS, BY_IDS = (
    tuple(case.name for case in select_cases("small", "segments") if case.by == by)
    for by in ("offsets", "ids")
)
CPU = [
    Target(
        "Share of the ceiling, each large case", ("large",), Figures.share, LEAST_SHARE
    ),
    Target("Speed over the best peer's, each main case", ("main",), best, 0.95),
    Target("The same, geometric mean", ("main",), best, 2, is_mean=True),
    *(
        Target(
            f"Share, each {noun}, {who}", (group,), _share(who), LEAST_SHARE_IN_SWEEP
        )
        for who in (STATIC, DYNAMIC)
        for group, noun in [("rows", "row length"), ("columns", "column count")]
    ),
    Target("Speed of a recorded `tiny` over NumPy's", ("tiny",), _over("numpy"), 1),
    Target("Growth in time at ten times the size", ("large",), _growth, most=11),
    Target(
        "Extra memory there, over the input",
        ("large",),
        Figures.extra_memory,
        most=0.05,
    ),
    Target(
        "Time of each directed sum over a plain one's", DIRECTED, _over_plain, most=1.1
    ),
    Target("The same of `exact-normal`", ("exact-normal",), _over_plain, most=2),
    Target(
        "The same of `exact-wide-range`", ("exact-wide-range",), _over_plain, most=8
    ),
    Target(
        "The same of `exact-cancelling`", ("exact-cancelling",), _over_plain, most=3
    ),
    Target("The same of `exact-softmax`", ("exact-softmax",), _over_plain, most=2.5),
    Target(
        "The same of `min-max-squares`", ("min-max-squares",), _over_plain, most=1.25
    ),
    Target("Speed over the best peer's, each fused case", ("fused",), best, 1),
    Target("The same, geometric mean", ("fused",), best, 1.5, is_mean=True),
    Target("Speed of each hand-written kernel over Warp's", ("kernels",), best, 3),
    Target("Speed over the best peer's, each view", ("views",), best, 0.95),
    Target("The same, geometric mean, `any` aside", READ_VIEWS, best, 2, is_mean=True),
    Target("Share of the ceiling, each of those", READ_VIEWS, Figures.share, 0.7),
    Target("Speed over the best peer's, each statistic", ("statistics",), best, 1),
    Target("The same, geometric mean", ("statistics",), best, 4, is_mean=True),
    Target("Share of each mean, variance and norm", MOMENTS, Figures.share, 0.7),
    Target("Speed over the best peer's, each scan and segment case", WALKS, best, 0.95),
    Target("The same, geometric mean", WALKS, best, 2, is_mean=True),
    Target("Share of a copy, each plain scan", PLAIN_SCANS, Figures.share, 0.7),
    Target("Share of the ceiling, each by offsets", BY_OFFSETS, Figures.share, 0.6),
    Target(
        "Growth in time of each of those at ten times the size", WALKS, _growth, most=11
    ),
    Target(
        "Extra memory there, over the input", WALKS, Figures.extra_memory, most=0.25
    ),
    Target(
        "Speed of a warm call over `numpy.sum`'s",
        ("warm-call",),
        _over(NUMPY_FUNCTION),
        1,
    ),
    Target(
        "Time of each first call over `jax.jit`'s", EVERYDAY, _over_jit(FIRST), most=3
    ),
    Target("The same, in a second process", EVERYDAY, _over_jit(SECOND), most=0.5),
]
GPU = {
    "cuda": [
        Target(
            "Share of the ceiling, each large case", ("large",), Figures.share, 0.85
        ),
        Target("Speed over the best peer's, each large case", ("large",), best, 0.97),
        Target("The same, geometric mean", ("large",), best, 1.3, is_mean=True),
        Target(
            "Time of `exact-normal` over a plain sum's",
            ("exact-normal",),
            _over_plain,
            most=1.15,
        ),
        Target(
            "Its speed over CUB's reproducible sum's",
            ("exact-normal",),
            _over("cub"),
            1,
        ),
        Target(
            "Speed of each whole scan over CUB's",
            ("scan", "scan-exclusive"),
            _over("cub"),
            0.95,
        ),
        Target(
            "Speed by offsets over CUB's, geometric mean",
            BY_OFFSETS[:3],
            _over("cub"),
            1.5,
            is_mean=True,
        ),
        Target(
            "Speed by ids over PyTorch's repeatable one, each",
            BY_IDS,
            _over("torch-eager"),
            2,
        ),
    ],
    "vulkan": [
        Target(
            "Speed over CUDA's, geometric mean",
            ("large",),
            _over("cuda static"),
            0.9,
            is_mean=True,
        )
    ],
}


def take_geometric_mean(cases: list[Rounds]) -> Spread:
    return Spread.of([statistics.geometric_mean(r) for r in zip(*cases, strict=True)])


def _judge(target: Target, cases: list[Figures]) -> Json:
    covered = [figures for figures in cases if target.takes(figures.case)]
    rounds = {f.case["name"]: values for f in covered if (values := target.figure(f))}
    is_least = target.least is not None
    bound = target.least or target.most or 0
    judged: Json = {
        "target": target.text,
        "bound": f"{'at least' if is_least else 'at most'} {bound:g}",
        "verdict": "unknown",
    }
    if not rounds:
        return judged
    if target.is_mean:
        spread = take_geometric_mean(list(rounds.values()))
    else:
        spreads = {name: Spread.of(values) for name, values in rounds.items()}
        for verdict in ("missed", "undecided"):
            judged[verdict] = [
                n for n, s in spreads.items() if s.judge(bound, is_least) == verdict
            ]
        worst = min if is_least else max
        parts = zip(*((s.median, s.low, s.high) for s in spreads.values()), strict=True)
        median, low, high = map(worst, parts)
        spread = Spread(median, low, high, len(next(iter(rounds.values()))))

    verdict = spread.judge(bound, is_least)
    # Another case could move a mean either way. Another peer could only lower it.
    lacks_cases = len(rounds) < len(covered)
    lacks_peers = target.figure is best and any(f.lacks_peers for f in covered)
    if (lacks_cases and target.is_mean) or (
        verdict != "missed" and (lacks_cases or lacks_peers)
    ):
        verdict = "unknown"
    return judged | {"measured": asdict(spread), "verdict": verdict}


def judge_targets(results: Json) -> list[Json]:
    """The results list every case, even one that wasn't chosen."""
    judged = []
    for name, device in results["devices"].items():
        target = device.get("target")
        for one in CPU if target == "cpu" else GPU.get(target, []):
            row = {"device": name} | _judge(one, list_figures(results, name))
            if target != "cpu" and device["is_software"]:
                row |= {"verdict": "not judged", "missed": [], "undecided": []}
            judged.append(row)
    return judged
