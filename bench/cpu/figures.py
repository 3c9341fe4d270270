"""Works out a case's figures from its rounds.

A ratio is taken within each round, so that drift between rounds cancels.
"""

from collections.abc import Sequence
from statistics import median

from results import CEILING, Json

from cpu.contenders import PEERS, PLAIN, SERIAL, TENFOLD, TILE, WARP, takes

# Each is one contender's time over another's.
RATIOS = {
    "time_growth": (TENFOLD, TILE),
    "time_over_plain": (TILE, PLAIN),
    "over_warp": (WARP, TILE),
    "serial_over_warp": (WARP, SERIAL),
}


def get_rate(timing: Json) -> float:
    return float(timing["bytes"] / timing["seconds"])


def get_median_ratio(tops: Sequence[float], bottoms: Sequence[float]) -> float:
    return median(top / bottom for top, bottom in zip(tops, bottoms, strict=True))


def describe_timing(rounds: list[Json], ceilings: list[Json] | None) -> Json:
    timing = rounds[-1] | {
        "seconds": median(one["seconds"] for one in rounds),
        "gb_per_second": median(map(get_rate, rounds)) * 1e-9,
    }
    if ceilings:
        timing["share"] = get_median_ratio(
            list(map(get_rate, rounds)), list(map(get_rate, ceilings))
        )
    return timing


def describe_case(case: Json) -> Json:
    """The case, its `timings` by contender, and each ratio that they allow."""
    rounds = case.get("rounds", {})
    # A contender that failed in any round has no figure.
    timed = {name: got for name, got in rounds.items() if "seconds" in got[-1]}
    times = {name: [one["seconds"] for one in got] for name, got in timed.items()}
    figures = case | {
        "timings": {
            name: describe_timing(got, timed.get(CEILING)) if name in timed else got[-1]
            for name, got in rounds.items()
        },
        "missing_peers": [p for p in PEERS if p not in timed and takes(p, case)],
    }
    if TILE not in timed:
        return figures

    over = {p: get_median_ratio(times[p], times[TILE]) for p in PEERS if p in timed}
    figures |= {f"over_{peer}": ratio for peer, ratio in over.items()}
    if over:
        figures["over_best_peer"] = min(over.values())
    figures |= {
        name: get_median_ratio(times[top], times[bottom])
        for name, (top, bottom) in RATIOS.items()
        if top in timed and bottom in timed
    }
    if TENFOLD in timed and all("resident_bytes" in one for one in timed[TENFOLD]):
        extra = max(o["resident_bytes"] + o["scratch_bytes"] for o in timed[TENFOLD])
        figures["extra_bytes"] = extra
        figures["extra_memory"] = extra / (10 * case["input_bytes"])
    return figures


def list_problems(cases: list[Json]) -> list[Json]:
    """All that gave no timing, grouped by who and why."""
    groups: dict[tuple[str, str, str], list[int]] = {}
    for case in cases:
        for name, timing in case["timings"].items():
            if "seconds" not in timing:
                key = (name, timing["status"], timing.get("reason", ""))
                groups.setdefault(key, []).append(case["number"])
    return [
        {"who": name, "status": status, "reason": reason, "jobs": numbers}
        for (name, status, reason), numbers in groups.items()
    ]
