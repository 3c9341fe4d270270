"""The speed that Tile aims for on an H100 or an H200."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from results import EXACT_CASE, Json


@dataclass(frozen=True)
class Target:
    text: str
    # How the name of the device starts.
    device: str
    figure: str
    combine: Callable[[Iterable[float]], float]
    bound: float
    # By default it is over the large cases.
    cases: tuple[int, ...] = ()

    @property
    def is_upper(self) -> bool:
        return self.combine is max

    def allows(self, value: float) -> bool:
        return value <= self.bound if self.is_upper else value >= self.bound


TARGETS = [
    Target(
        "Lowest share of the read ceiling, large cases",
        "cuda",
        "share_of_ceiling",
        min,
        0.85,
    ),
    Target(
        "Lowest speed over the best peer's, large cases",
        "cuda",
        "over_best_peer",
        min,
        0.97,
    ),
    Target(
        "Geometric mean of the same",
        "cuda",
        "over_best_peer",
        geometric_mean,
        1.3,
    ),
    Target(
        "Geometric mean of Vulkan's speed over CUDA's, large cases",
        "vulkan",
        "over_cuda",
        geometric_mean,
        0.9,
    ),
    Target(
        "Time of an exact sum of normal data over a plain sum's",
        *("cuda", "time_over_plain", max, 1.15, (EXACT_CASE,)),
    ),
    Target(
        "Its speed over that of CUB's reproducible sum",
        *("cuda", "over_best_peer", min, 1, (EXACT_CASE,)),
    ),
]


def judge_one(target: Target, timings: dict[int, Json], is_software: bool) -> Json:
    values = {n: t[target.figure] for n, t in timings.items() if target.figure in t}
    value = target.combine(values.values()) if values else None
    gaps = [
        number
        for number, timing in timings.items()
        if number not in values
        or (target.figure == "over_best_peer" and timing["missing_peers"])
    ]
    if is_software:
        verdict = "not judged"
    elif value is None:
        verdict = "unknown"
    elif not target.allows(value):
        # A figure that is missing could only save a mean.
        verdict = "unknown" if target.combine is geometric_mean and gaps else "missed"
    else:
        verdict = "unknown" if gaps else "met"
    return {
        "target": target.text,
        "bound": f"at {'most' if target.is_upper else 'least'} {target.bound:g}",
        "value": value,
        "verdict": verdict,
        "cases_missing_it": [n for n, one in values.items() if not target.allows(one)],
        "cases_incomplete": gaps,
    }


def judge(cases: list[Json], large: list[int], is_software: bool) -> list[Json]:
    """`large` has the number of each large case, even of one that wasn't run."""
    tile = {case["number"]: case["tile"] for case in cases}

    def find(number: int, device: str) -> Json:
        timings: dict[str, Json] = tile.get(number, {})
        return next((timings[name] for name in timings if name.startswith(device)), {})

    return [
        judge_one(
            target,
            {n: find(n, target.device) for n in target.cases or large},
            is_software,
        )
        for target in TARGETS
    ]
