"""The speed that Tile aims for on a CPU."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from results import EXACT_CASE, Json

from cpu.contenders import DYNAMIC, TILE

THREE_AT_ONCE_CASE = 4
LAUNCH_CASE = 6
WIDE_RANGE_CASE = 311
LEAST_SHARE = 0.8
LEAST_SHARE_IN_SWEEP = 0.6
RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}

Figure = Callable[[Json], float | None]


@dataclass(frozen=True)
class Target:
    text: str
    covers: Callable[[Json], bool]
    figure: Figure
    combine: Callable[[Iterable[float]], float]
    relation: str
    bound: float
    # Whether a peer that gave no figure might have changed it.
    needs_peers: bool = False

    def allows(self, value: float) -> bool:
        return bool(RELATIONS[self.relation](value, self.bound))


def share_of(contender: str) -> Figure:
    return lambda case: case["timings"].get(contender, {}).get("share")


def named(figure: str) -> Figure:
    return lambda case: case.get(figure)


def in_group(group: str) -> Callable[[Json], bool]:
    return lambda case: case["group"] == group


def is_case(number: int) -> Callable[[Json], bool]:
    return lambda case: case["number"] == number


is_large = operator.itemgetter("large")

TARGETS = [
    Target(
        "Lowest share of the ceiling, large cases",
        *(is_large, share_of(TILE), min, "at least", LEAST_SHARE),
    ),
    Target(
        "Lowest speed over the best peer's",
        *(in_group("main"), named("over_best_peer"), min, "at least", 0.95),
        needs_peers=True,
    ),
    Target(
        "Geometric mean of the same",
        *(in_group("main"), named("over_best_peer"), geometric_mean, "at least", 2),
        needs_peers=True,
    ),
    *(
        Target(
            f"Lowest share of the ceiling, {noun}{shapes}",
            *(in_group(group), share_of(who), min, "at least", LEAST_SHARE_IN_SWEEP),
        )
        for who, shapes in [(TILE, ""), (DYNAMIC, ", dynamic shapes")]
        for group, noun in [("rows", "row lengths"), ("columns", "column counts")]
    ),
    Target(
        f"Speed of a cached launch of case {LAUNCH_CASE} over NumPy's",
        *(is_case(LAUNCH_CASE), named("over_numpy"), min, "at least", 1),
    ),
    Target(
        "Highest growth in time at ten times the size",
        *(is_large, named("time_growth"), max, "at most", 11),
    ),
    Target(
        "Most extra memory at that size, over the input's",
        *(is_large, named("extra_memory"), max, "under", 0.05),
    ),
    Target(
        "Highest time of a directed sum over a plain sum's",
        lambda case: bool(case["rounding"]),
        *(named("time_over_plain"), max, "at most", 1.1),
    ),
    *(
        Target(
            f"Time of an exact `f32` sum over a plain sum's, {data} data",
            *(is_case(number), named("time_over_plain"), max, "at most", bound),
        )
        for data, number, bound in [
            ("normal", EXACT_CASE, 2),
            ("wide-range", WIDE_RANGE_CASE, 8),
        ]
    ),
    Target(
        f"Time of case {THREE_AT_ONCE_CASE} over a plain sum's",
        *(is_case(THREE_AT_ONCE_CASE), named("time_over_plain"), max, "at most", 1.25),
    ),
    Target(
        "Lowest speed of a fused case over the best peer's",
        *(in_group("fused"), named("over_best_peer"), min, "at least", 1),
        needs_peers=True,
    ),
    Target(
        "Geometric mean over the fused cases",
        *(in_group("fused"), named("over_best_peer"), geometric_mean, "at least", 1.5),
        needs_peers=True,
    ),
    Target(
        "Lowest speed of a row-sum kernel over Warp's",
        *(in_group("kernels"), named("over_warp"), min, "at least", 3),
    ),
]


def judge_one(target: Target, cases: list[Json]) -> Json:
    covered = [case for case in cases if target.covers(case)]
    values = {c["number"]: v for c in covered if (v := target.figure(c)) is not None}
    gaps = [
        case["number"]
        for case in covered
        if case["number"] not in values
        or (target.needs_peers and case["missing_peers"])
    ]
    value = target.combine(values.values()) if values else None
    is_mean = target.combine is geometric_mean
    if value is None:
        verdict = "unknown"
    elif target.allows(value):
        verdict = "unknown" if gaps else "met"
    else:
        # Only another case could raise a mean; another peer could only lower it.
        verdict = "unknown" if is_mean and len(values) < len(covered) else "missed"
    misses = [number for number, one in values.items() if not target.allows(one)]
    return {
        "target": target.text,
        "bound": f"{target.relation} {target.bound:g}",
        "value": value,
        "verdict": verdict,
        "cases_missing_it": [] if is_mean else misses,
        "cases_incomplete": gaps,
    }


def judge(cases: list[Json]) -> list[Json]:
    """`cases` has every case, even one that wasn't run."""
    return [judge_one(target, cases) for target in TARGETS]
