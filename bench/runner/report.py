"""Writes results.json as Markdown."""

from collections.abc import Iterable
from statistics import geometric_mean

from contenders import PEERS
from results import DEFAULT, FIRST_GROUPS, Json

GROUPS = {
    "main": "Main cases",
    "fused": "Fused cases",
    "exact": "Exact sums",
    "rows": "Row lengths",
    "columns": "Column counts",
}
MEANS = {
    "share_of_ceiling": "of the ceiling",
    "over_best_peer": "times the best peer",
    "over_cuda": "of CUDA",
}
SOFTWARE = "**These figures are a software device's, and say nothing about a GPU.**"
LONGEST_REASON = 300
MOST_LISTED = 20


def make_table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(
        "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in line) + " |"
        for line in lines
    )


def join(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    rest = len(texts) - MOST_LISTED
    return ", ".join(texts[:MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def show_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}"


def show_time(timing: Json) -> str:
    return f"{timing['seconds'] * 1e6:.1f}" if "seconds" in timing else ""


def show_rate(timing: Json) -> str:
    if "seconds" not in timing:
        is_peers_limit = timing.get("reason") == "no such call"
        return str(timing["reason" if is_peers_limit else "status"])
    rate = timing["gb_per_second"]
    text = f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"
    return f"{text}, in cache" if timing["in_cache"] else text


def show_conformance(outcome: Json) -> str:
    counts = ["passed", "failed", "skipped", "unfinished"]
    parts = [f"{outcome[key]} {key}" for key in counts if outcome.get(key)]
    return join(parts) or str(outcome["status"])


def describe_setup(summary: Json) -> list[str]:
    setup = summary["setup"]
    state = summary["verdict"] + ("" if summary["finished"] else ", and unfinished")
    seconds = sum(stage["seconds"] for stage in summary["stages"])
    rows = [
        {
            "Contender": f"`{name}`",
            "Runs on": found.get("name", found["status"]),
            "Read ceiling, GB/s": show_rate(found["ceiling"]) if is_tile else "",
            "Conformance": show_conformance(found["conformance"]) if is_tile else "",
        }
        for is_tile, key in [(True, "devices"), (False, "peers")]
        for name, found in summary.get(key, {}).items()
    ]
    return [
        f"## Run: {state}",
        (
            f"`{setup['command']}` took {seconds:.0f} s on {setup['date']}, with the "
            f"{summary['size']} shapes and revision {setup['revision']}."
        ),
        make_table(rows),
    ]


def describe_targets(summary: Json) -> list[str]:
    if "targets" not in summary:
        return []
    rows = [
        {
            "Target": target["target"],
            "Bound": target["bound"],
            "Measured": "" if target["value"] is None else f"{target['value']:.3f}",
            "Verdict": target["verdict"],
            "Cases that miss it": join(target["cases_missing_it"]),
            "Cases that lack a figure": join(target["cases_incomplete"]),
        }
        for target in summary["targets"]
    ]
    return ["### Targets, on an H100 or H200", make_table(rows)]


def describe_problems(summary: Json) -> list[str]:
    rows = [
        {
            "Who": problem["who"],
            "What": join(problem["jobs"]),
            "Status": problem["status"],
            "Reason": problem["reason"][:LONGEST_REASON],
        }
        for problem in summary["problems"]
    ]
    return ["### What didn't pass", make_table(rows)] if rows else []


def make_case_row(summary: Json, device: str, case: Json) -> dict[str, str]:
    timing = case["tile"][device]
    row = {
        "Case": str(case["number"]),
        "Reduction": f"`{case['description']}`",
        "Schedule": timing.get("schedule", ""),
        "Time, µs": show_time(timing),
        "GB/s": show_rate(timing),
        "Share of ceiling": show_ratio(timing.get("share_of_ceiling")),
    }
    if case["group"] == "exact":
        row["Reduction"] += f", {case['label']}"
        row["Time over plain"] = show_ratio(timing.get("time_over_plain"))
    if summary["devices"][device].get("target") != "cuda":
        row["Over CUDA"] = show_ratio(timing.get("over_cuda"))
    if device == next(iter(summary["devices"])):
        for name in summary["peers"]:
            row[f"{PEERS[name].title}, GB/s"] = show_rate(case["peers"][name])
    return row | {"Over best peer": show_ratio(timing.get("over_best_peer"))}


def describe_group(summary: Json, group: str) -> list[str]:
    cases = [case for case in summary.get("cases", []) if case["group"] == group]
    parts = []
    for name, device in summary["devices"].items():
        if not any(
            "seconds" in timing
            for case in cases
            for timing in [case["tile"][name], *case["peers"].values()]
        ):
            continue
        parts += [
            f"### {GROUPS.get(group, group)} on `{name}`",
            make_table([make_case_row(summary, name, case) for case in cases]),
        ]
        means = [
            f"{mean['value']:.2f} {MEANS[key]} (of {mean['cases']})"
            for key, mean in device["geometric_means"].items()
        ]
        if means and any(case["large"] for case in cases):
            parts.append(f"Geometric means over the large cases: {join(means)}.")
    return parts


def make_sweep_row(case: Json, sweep: Json) -> dict[str, str]:
    default = sweep["variants"][DEFAULT]
    best = sweep["variants"][sweep["best"]]
    timed = sum("seconds" in variant for variant in sweep["variants"].values())
    return {
        "Case": str(case["number"]),
        "Reduction": f"`{case['description']}`",
        "Default": default["schedule"],
        "Default, µs": show_time(default),
        "Best": f"`{sweep['best']}`",
        "Best, µs": show_time(best),
        "Best's share of ceiling": show_ratio(best.get("share_of_ceiling")),
        "Over default": show_ratio(best["over_default"]),
        "Noise": f"{sweep['noise']:.1%}" if "noise" in sweep else "",
        "Timed": f"{timed} of {len(sweep['variants'])}",
    }


def describe_sweep(summary: Json, device: str) -> list[str]:
    cases = [case for case in summary["sweep"] if "best" in case["tile"][device]]
    if not cases:
        return []
    gains: dict[str, list[float]] = {}
    for case in cases:
        for name, variant in case["tile"][device]["variants"].items():
            if "over_default" in variant:
                gains.setdefault(name, []).append(variant["over_default"])
    by_variant = [
        {
            "Variant": f"`{name}`",
            "Cases": str(len(values)),
            "Geometric mean over default": show_ratio(geometric_mean(values)),
            "Lowest": show_ratio(min(values)),
            "Highest": show_ratio(max(values)),
        }
        for name, values in gains.items()
    ]
    return [
        f"### Sweep on `{device}`",
        make_table([make_sweep_row(case, case["tile"][device]) for case in cases]),
        make_table(by_variant),
    ]


def to_markdown(summary: Json, *, is_brief: bool = False) -> str:
    """The brief form is for a terminal: it has less, and the verdicts come last."""
    verdicts = [
        *describe_setup(summary),
        *([SOFTWARE] if summary["software"] else []),
        *describe_targets(summary),
        *describe_problems(summary),
    ]
    groups = dict.fromkeys(case["group"] for case in summary.get("cases", []))
    tables = []
    for group in FIRST_GROUPS if is_brief else groups:
        tables += describe_group(summary, group)
    for device in summary["devices"] if "sweep" in summary else []:
        tables += describe_sweep(summary, device)
    return "\n\n".join(tables + verdicts if is_brief else verdicts + tables) + "\n"
