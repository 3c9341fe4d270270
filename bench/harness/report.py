"""A run's results as Markdown."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

from harness.cases import EVERYDAY, RACED, WALKS
from harness.entrants import (
    CEILING,
    DYNAMIC,
    FIRST,
    JAX_FIRST,
    NUMPY_FUNCTION,
    PEERS,
    PLAIN,
    SECOND,
    SERIAL,
    STATIC,
    TENFOLD,
)
from harness.figures import Figures, Rounds, list_figures
from harness.markdown import fold, list_names, make_section, make_table
from harness.method import Spread
from harness.outcomes import Json, Status
from harness.targets import take_geometric_mean

Row = dict[str, str]


def _median(rounds: Rounds, scale: float = 1, digits: int = 2) -> str:
    return f"{scale * statistics.median(rounds):,.{digits}f}" if rounds else ""


def _spread(rounds: Rounds) -> str:
    return str(Spread.of(rounds)) if rounds else ""


def _share(f: Figures, who: str) -> str:
    status = f.get_run(who).get("status", Status.OK)
    return _median(f.share(who)) if status == Status.OK else status


def _start_row(f: Figures) -> Row:
    in_cache = ", in cache" if f.get_run(f.own).get("in_cache") else ""
    return {
        "Case": f"`{f.case['name']}`",
        "Reduction": f"`{f.case['description']}`{in_cache}",
        "Tile, µs": _median(f.get_seconds(f.own), 1e6, 1),
    }


def _list_race(cases: list[Figures]) -> Iterator[Row]:
    """Each group, under a row with its geometric mean."""
    titles = ("Case", "Reduction", "Tile, µs", "Share", "Best peer")
    for group, title in RACED.items():
        members = [f for f in cases if f.case["group"] == group]
        ratios = [rounds for f in members if (rounds := f.over_best_peer())]
        if members:
            mean = f"**{take_geometric_mean(ratios)}**" if len(ratios) > 1 else ""
            yield dict.fromkeys(titles, "") | {
                "Case": f"**{title}**",
                "Speed over it": mean,
            }
        for f in members:
            yield _start_row(f) | {
                "Share": _share(f, f.own),
                "Best peer": f.best_peer and PEERS[f.best_peer].title,
                "Speed over it": _spread(f.over_best_peer()),
            }


def _entrants_row(f: Figures) -> Row:
    titles = {STATIC: "Static", DYNAMIC: "Dynamic"}
    titles |= {peer: PEERS[peer].title for peer in f.peers}
    shares = {title: _share(f, who) for who, title in titles.items()}
    return {"Case": f"`{f.case['name']}`"} | shares


def _warm_call_row(f: Figures) -> Row:
    titles = {f.own: "Tile", NUMPY_FUNCTION: "`numpy.sum`"}
    titles |= {peer: PEERS[peer].title for peer in f.peers}
    times = {f"{t}, µs": _median(f.get_seconds(w), 1e6) for w, t in titles.items()}
    return _start_row(f) | times | {"Over the best peer": _spread(f.over_best_peer())}


def _mode_row(f: Figures) -> Row:
    return _start_row(f) | {
        "Share": _share(f, STATIC),
        "Time over a plain one": _spread(f.time_over(PLAIN)),
        "Over CUB": _spread(f.speed_over("cub")),
    }


def _kernel_row(f: Figures) -> Row:
    return _start_row(f) | {
        "Share": _share(f, STATIC),
        "Warp's fastest form": f.get_run("warp").get("call", ""),
        "Over Warp": _spread(f.speed_over("warp")),
        "On one thread": _median(f.speed_over("warp", SERIAL)),
    }


def _tenfold_row(f: Figures) -> Row:
    if not f.time_over(STATIC, TENFOLD):
        return {}
    before, after = (f.get_run(who)["code_bytes"] / 1024 for who in (STATIC, TENFOLD))
    return {
        "Case": f"`{f.case['name']}`",
        "Growth in time": _spread(f.time_over(STATIC, TENFOLD)),
        "Extra memory, %": _median(f.extra_memory(), 100),
        "Code, KiB": f"{before:.0f} to {after:.0f}",
    }


def _first_call_row(f: Figures) -> Row:
    if not f.get_seconds(FIRST):
        return {}
    return {
        "Case": f"`{f.case['name']}`",
        "First call, ms": _median(f.get_seconds(FIRST), 1e3, 0),
        "In a second process, ms": _median(f.get_seconds(SECOND), 1e3, 0),
        "`jax.jit`, ms": _median(f.get_seconds(JAX_FIRST), 1e3, 0),
        "First, over `jax.jit`": _spread(f.time_over(JAX_FIRST, FIRST)),
        "Second, over `jax.jit`": _spread(f.time_over(JAX_FIRST, SECOND)),
    }


def _list_lengths(cases: list[Figures]) -> list[Row]:
    rows: dict[int, Row] = {}
    for f in cases:
        if (group := f.case["group"]) in ("rows", "columns"):
            length = f.case["shape"][1]
            rows.setdefault(length, {"Length": str(length)}).update(
                {
                    f"{group.title()}, {who}": _share(f, who)
                    for who in (STATIC, DYNAMIC, "cub")
                }
            )
    return [rows[length] for length in sorted(rows)]


def _tabulate(
    cases: list[Figures], make_row: Callable[[Figures], Row], *groups: str
) -> str:
    rows = (make_row(f) for f in cases if f.case["group"] in groups)
    return make_table(filter(None, rows))


def _show_chart(cases: list[Figures], title: str, name: str) -> str:
    """Only the CPU has charts."""
    has_chart = any(f.device == "cpu" for f in cases)
    return f"![{title}](images/cpu-{name}.svg)\n\n" if has_chart else ""


def _report_race(cases: list[Figures], prefix: str) -> Iterator[str]:
    table = make_table(_list_race(cases))
    chart = _show_chart(cases, "Shares of the ceiling, by case", "cases")
    yield make_section(
        prefix + "By case",
        table and chart + table,
        fold("Every entrant's share", _tabulate(cases, _entrants_row, *RACED)),
    )


def _report_details(cases: list[Figures], prefix: str) -> Iterator[str]:
    tabulate = partial(_tabulate, cases)
    lengths = fold("Each length's share", make_table(_list_lengths(cases)))
    chart = _show_chart(cases, "Tile's share of the ceiling, by length", "sweeps")
    for title, text in {
        "Row lengths and column counts": lengths and chart + lengths,
        "Modes and exact sums": tabulate(_mode_row, "modes", "exact"),
        "A hand-written kernel": tabulate(_kernel_row, "kernels"),
        "A warm call": tabulate(_warm_call_row, "latency"),
        "First calls": fold("Each case", tabulate(_first_call_row, *EVERYDAY)),
        "At ten times the size": fold(
            "Each case", tabulate(_tenfold_row, "main", *WALKS)
        ),
    }.items():
        yield make_section(prefix + title, text)


def _report_sweep(cases: list[Figures], prefix: str) -> Iterator[str]:
    """Variants that launch the same as the default can't be best, and show the noise."""
    rows: list[Row] = []
    by_variant: dict[str, list[Rounds]] = {}
    for f in cases:
        names = [
            n.removeprefix(f"{f.device} ")
            for n in f.case["runs"]
            if n.startswith(f"{f.device} ")
        ]
        speeds = {n: r for n in names if n != STATIC and (r := f.speed_over(STATIC, n))}
        same = [
            n for n in speeds if f.get_run(n)["digest"] == f.get_run(STATIC)["digest"]
        ]
        others = [name for name in speeds if name not in same]
        best = max(others, key=lambda name: statistics.median(speeds[name]), default="")
        verdict = Spread.of(speeds[best]).judge(1, True) if best else ""
        rows.append(
            _start_row(f)
            | {
                "Schedule": f.get_run(STATIC).get("call", ""),
                "Best other variant": best and f"`{best}`",
                "Its speed over the default's": _spread(speeds.get(best, [])),
                "Is it faster?": {"met": "yes", "missed": "no"}.get(verdict, verdict),
                "Noise": _spread([ratio for name in same for ratio in speeds[name]]),
            }
        )
        for name, ratios in speeds.items():
            by_variant.setdefault(name, []).append(ratios)
    yield make_section(prefix + "The best variant of each case", make_table(rows))
    means = {name: take_geometric_mean(ratios) for name, ratios in by_variant.items()}
    yield make_section(
        prefix + "Each variant over all cases",
        make_table(
            {
                "Variant": f"`{name}`",
                "Cases": str(len(by_variant[name])),
                "Speed over the default's, geometric mean": str(means[name]),
            }
            for name in sorted(means, key=lambda name: -means[name].median)
        ),
    )


def _target_row(target: Json, names_device: bool) -> Row:
    return {
        "Device": target["device"] if names_device else "",
        "Target": target["target"],
        "Bound": target["bound"],
        "Measured": str(Spread(**target["measured"])) if "measured" in target else "",
        "Verdict": target["verdict"],
        "Missed by": list_names(target.get("missed", [])),
        "Undecided": list_names(target.get("undecided", [])),
    }


def _describe_device(results: Json, name: str) -> str:
    device = results["devices"][name]
    if device["status"] != Status.OK:
        return f"- `{name}`: {device['status']}."
    text = f"- `{name}`: {device['name']}"
    if device["target"] == "cpu":
        text += f", on {results['setup']['threads']} threads"
    elif device["is_software"]:
        text += ". It is software, so its figures say nothing about a GPU"
    reads = [
        f.get_run(CEILING)["bytes"] / statistics.median(f.get_seconds(CEILING)) * 1e-9
        for f in list_figures(results, name)
        if f.get_seconds(CEILING) and not f.case["writes_as_much"]
    ]
    if reads:
        text += f". Its read ceiling was {min(reads):.3g} to {max(reads):.3g} GB/s"
    if parts := device.get("conformance", {}).values():
        counts = ("passed", "failed", "skipped", "unfinished")
        text += ". Conformance: "
        text += ", ".join(
            f"{sum(p.get(word, 0) for p in parts)} {word}" for word in counts
        )
    return text + "."


def write_report(results: Json) -> str:
    setup, devices = results["setup"], results["devices"]
    peers = [peer["name"] for peer in results["peers"].values() if "name" in peer]
    lines = [
        f"Measured on {setup['date']} at {setup['revision']}, in {setup['seconds']:.0f} s.",
        f"Shapes: `{setup['size']}`. Rounds: {setup['rounds']}, of {setup['samples']} samples.",
        "",
        *(_describe_device(results, name) for name in devices),
        f"- Peers: {', '.join(dict.fromkeys(peers)) or 'none'}.",
    ]
    targets = [t for t in results["targets"] if "measured" in t]

    def report_each(report: Callable[[list[Figures], str], Iterator[str]]) -> str:
        return "".join(
            section
            for name in devices
            for section in report(
                [f for f in list_figures(results, name) if f.get_run(STATIC)],
                f"`{name}`: " if len(devices) > 1 else "",
            )
        )

    head = "\n".join(lines) + "\n\n"
    if setup["is_sweep"]:
        return head + report_each(_report_sweep)
    verdicts = make_table(_target_row(t, len(devices) > 1) for t in targets)
    return (
        head
        + report_each(_report_race)
        + make_section("Targets", verdicts)
        + report_each(_report_details)
    )
