"""Writes a run's figures as Markdown, and puts that into a page."""

from statistics import geometric_mean

from report import describe_problems, join, make_table, show_ratio
from results import CEILING, Json

from cpu.charts import chart_cases, chart_sweeps
from cpu.contenders import DYNAMIC, PEERS, PLAIN, SERIAL, TENFOLD, TILE, WARP
from cpu.figures import list_problems
from cpu.targets import LAUNCH_CASE, judge

BEGIN = "<!-- ./dev bench writes from here -->"
END = "<!-- ./dev bench writes to here -->"
CASES_CHART = "images/cpu-cases.svg"
SWEEPS_CHART = "images/cpu-sweeps.svg"


def choose(cases: list[Json], *groups: str) -> list[Json]:
    return [case for case in cases if case["group"] in groups and case["timings"]]


def show(case: Json, contender: str, figure: str, form: str, scale: float = 1) -> str:
    """A figure of the contender's timing, or else why it has none."""
    timing = case["timings"].get(contender, {"status": ""})
    if figure in timing:
        return format(timing[figure] * scale, form)
    return "" if "seconds" in timing else str(timing["status"])


def show_share(case: Json, contender: str) -> str:
    return show(case, contender, "share", ".2f")


def name_case(case: Json) -> dict[str, str]:
    in_cache = ", in cache" if case["timings"][TILE].get("in_cache") else ""
    return {
        "Case": str(case["number"]),
        "Reduction": f"`{case['description']}`{in_cache}",
    }


def describe_setup(run: Json, cases: list[Json]) -> list[str]:
    setup = run["setup"]
    found = run["contenders"]
    peers = [
        found[peer]["name"] for peer in [*PEERS, WARP] if "name" in found.get(peer, {})
    ]
    timings = [case["timings"].get(CEILING, {}) for case in cases]
    rates = [timing["gb_per_second"] for timing in timings if "seconds" in timing]
    lines = [
        f"Measured on {setup['date']} at {setup['revision']}, in {setup['seconds']:.0f} s.",
        f"Device: {found[CEILING]['name']}. Threads: {setup['threads']}.",
        f"Rounds: {setup['rounds']}, of {setup['samples']} samples each.",
        f"Peers: {join(peers) or 'none'}.",
    ]
    if rates:
        lines.append(f"The read ceiling was {min(rates):.1f} to {max(rates):.1f} GB/s.")
    return ["\n".join(lines)]


def describe_targets(cases: list[Json]) -> list[str]:
    rows = []
    for target in judge(cases):
        verdict = target["verdict"]
        if verdict == "missed" and target["cases_missing_it"]:
            verdict += f", by {join(target['cases_missing_it'])}"
        elif verdict == "unknown" and target["value"] is not None:
            verdict += (
                f": figures lack for {len(target['cases_incomplete'])} of its cases"
            )
        rows.append(
            {
                "Target": target["target"],
                "Bound": target["bound"],
                "Measured": "" if target["value"] is None else f"{target['value']:.3f}",
                "Verdict": verdict,
            }
        )
    return ["### Targets", make_table(rows)]


def describe_main(cases: list[Json]) -> list[str]:
    rows = [
        name_case(case)
        | {
            "Tile, µs": show(case, TILE, "seconds", ",.1f", 1e6),
            "Ceiling, GB/s": show(case, CEILING, "gb_per_second", ".1f"),
            "Tile": show_share(case, TILE),
            "Tile, dynamic": show_share(case, DYNAMIC),
        }
        | {title: show_share(case, peer) for peer, title in PEERS.items()}
        | {"Over best peer": show_ratio(case.get("over_best_peer"))}
        for case in cases
    ]
    notes = ["The columns from *Tile* to *JAX* are shares of the ceiling."]
    if over := [
        c["over_best_peer"] for c in cases if c["large"] and "over_best_peer" in c
    ]:
        notes.append(
            f"Over the large cases alone, the geometric mean is "
            f"{geometric_mean(over):.2f} times the best peer."
        )
    for case in cases:
        if case["number"] == LAUNCH_CASE and "over_numpy" in case:
            tile, numpy = (
                show(case, n, "seconds", ".2f", 1e6) for n in (TILE, "numpy")
            )
            notes.append(
                f"A cached launch of case {LAUNCH_CASE} takes {tile} µs, and NumPy's "
                f"`sum` {numpy} µs."
            )
    chart = f"![Each contender's share of the read ceiling, by case]({CASES_CHART})"
    return ["### Against the peers", chart, make_table(rows), "\n".join(notes)]


def describe_fused(cases: list[Json]) -> list[str]:
    columns = {TILE: "Tile", DYNAMIC: "Dynamic", "torch": "PyTorch", "jax": "JAX"}
    rows = [
        name_case(case)
        | {f"{n}, ms": show(case, c, "seconds", ".2f", 1e3) for c, n in columns.items()}
        | {
            "Share of the ceiling": show_share(case, TILE),
            "Time over a plain sum": show_ratio(case.get("time_over_plain")),
            "Over best peer": show_ratio(case.get("over_best_peer")),
        }
        for case in cases
    ]
    return ["### Fused cases", make_table(rows)]


def describe_sweeps(cases: list[Json]) -> list[str]:
    by_length: dict[int, dict[str, Json]] = {}
    for case in sorted(cases, key=lambda case: case["shape"][1]):
        by_length.setdefault(case["shape"][1], {})[case["group"]] = case
    rows = [
        {"Length": str(length)}
        | {
            group.capitalize() + suffix: (
                show_share(groups[group], name) if group in groups else ""
            )
            for group in ("rows", "columns")
            for name, suffix in [(TILE, ""), (DYNAMIC, ", dynamic")]
        }
        for length, groups in by_length.items()
    ]
    return [
        "### Row lengths and column counts",
        f"![Tile's share of the read ceiling, by length]({SWEEPS_CHART})",
        "<details><summary>The same shares, as a table</summary>",
        make_table(rows),
        "</details>",
    ]


def describe_modes(cases: list[Json]) -> list[str]:
    rows = [
        name_case(case)
        | {
            "Mode": case["label"],
            "Share of the ceiling": show_share(case, TILE),
            "Time, ms": show(case, TILE, "seconds", ".2f", 1e3),
            "Plain sum, ms": show(case, PLAIN, "seconds", ".2f", 1e3),
            "Time over plain": show_ratio(case.get("time_over_plain")),
        }
        for case in cases
    ]
    return ["### Rounding, flush-to-zero and exact sums", make_table(rows)]


def describe_kernels(cases: list[Json]) -> list[str]:
    rows = [
        name_case(case)
        | {
            "Tile shape": f"{case['tile_rows']}x{case['shape'][1]}",
            "Tile, ms": show(case, TILE, "seconds", ".2f", 1e3),
            "On one thread, ms": show(case, SERIAL, "seconds", ".2f", 1e3),
            "Warp, ms": show(case, WARP, "seconds", ".2f", 1e3),
            "Warp's fastest form": case["timings"].get(WARP, {}).get("schedule", ""),
            "Over Warp": show_ratio(case.get("over_warp")),
            "Over Warp, on one thread": show_ratio(case.get("serial_over_warp")),
        }
        for case in cases
    ]
    note = "Warp runs a kernel on one thread, whatever its `block_dim`."
    return ["### A hand-written kernel, against Warp", make_table(rows), note]


def describe_scaling(cases: list[Json]) -> list[str]:
    def show_both(case: Json, figure: str, form: str, scale: float) -> str:
        return " to ".join(show(case, n, figure, form, scale) for n in (TILE, TENFOLD))

    rows = [
        {
            "Case": str(case["number"]),
            "Time, ms": show_both(case, "seconds", ".2f", 1e3),
            "Growth": show_ratio(case.get("time_growth")),
            "Extra memory": (
                f"{case['extra_bytes'] / 1024:,.0f} KiB, {case['extra_memory']:.2%}"
                if "extra_bytes" in case
                else ""
            ),
            "Compile time, ms": show_both(case, "compile_seconds", ".0f", 1e3),
            "Code, KiB": show_both(case, "code_bytes", ".1f", 1 / 1024),
        }
        for case in cases
    ]
    return ["### At ten times the size", make_table(rows)]


def to_markdown(run: Json, cases: list[Json]) -> str:
    parts = describe_setup(run, cases) + describe_targets(cases)
    parts += describe_problems({"problems": list_problems(cases)})
    for describe, chosen in [
        (describe_main, choose(cases, "main")),
        (describe_fused, choose(cases, "fused")),
        (describe_sweeps, choose(cases, "rows", "columns")),
        (describe_modes, choose(cases, "modes", "exact")),
        (describe_kernels, choose(cases, "kernels")),
        (describe_scaling, [case for case in cases if TENFOLD in case["timings"]]),
    ]:
        parts += describe(chosen) if chosen else []
    return "\n\n".join(parts) + "\n"


def make_charts(cases: list[Json]) -> dict[str, str]:
    """By the paths that the Markdown has."""
    charts = {}
    if main := choose(cases, "main"):
        charts[CASES_CHART] = chart_cases(main)
    if sweeps := choose(cases, "rows", "columns"):
        charts[SWEEPS_CHART] = chart_sweeps(sweeps)
    return charts


def fill_in(page: str, markdown: str) -> str:
    before, _, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"the page lacks {BEGIN} and then {END}")
    return f"{before}{BEGIN}\n\n{markdown}\n{END}{after}"
