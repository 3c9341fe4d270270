"""Works out the shares, the ratios and the verdicts. It gives results.json."""

from statistics import geometric_mean

from contenders import PEERS
from results import (
    CEILING,
    DEFAULT,
    PLAIN_CASE,
    Json,
    Outcome,
    Results,
    Status,
    get_job,
)
from targets import judge

UNCHOSEN = Outcome(Status.NOT_RUN, "it was not chosen")


def describe_timing(results: Results, contender: str, job: str) -> Json:
    timing = results.timings.get((contender, job), UNCHOSEN).to_json()
    if "seconds" in timing:
        timing["gb_per_second"] = timing["bytes"] / timing["seconds"] * 1e-9
    return timing


def describe_tile(results: Results, device: str, job: str) -> Json:
    timing = describe_timing(results, device, job)
    ceiling = describe_timing(results, device, CEILING)
    if "seconds" in timing and "seconds" in ceiling:
        timing["share_of_ceiling"] = timing["gb_per_second"] / ceiling["gb_per_second"]
    return timing


def find_cuda(results: Results) -> str | None:
    """The device that the others are compared with."""
    return next((name for name in results.devices if name.startswith("cuda")), None)


def describe_case(results: Results, case: Json) -> Json:
    job = get_job(case)
    peers = {name: describe_timing(results, name, job) for name in PEERS}
    tile = {name: describe_tile(results, name, job) for name in results.devices}
    cuda = tile.get(find_cuda(results) or "", {})
    for name, timing in tile.items():
        if "seconds" not in timing:
            continue
        target = results.devices[name].facts["target"]
        rivals = {peer: peers[peer] for peer in PEERS if target in PEERS[peer].rivals}
        times = {peer: t["seconds"] for peer, t in rivals.items() if "seconds" in t}
        if times:
            timing["best_peer"] = min(times, key=times.__getitem__)
            timing["over_best_peer"] = min(times.values()) / timing["seconds"]
        # A peer that gave no figure might have been the best.
        timing["missing_peers"] = [
            peer
            for peer, t in rivals.items()
            if t["status"] not in (Status.OK, Status.UNSUPPORTED)
        ]
        if target != "cuda" and "seconds" in cuda:
            timing["over_cuda"] = cuda["seconds"] / timing["seconds"]
        plain = describe_timing(results, name, get_job({"number": PLAIN_CASE}))
        if case["group"] == "exact" and "seconds" in plain:
            timing["time_over_plain"] = timing["seconds"] / plain["seconds"]
    return {**case, "tile": tile, "peers": peers}


def describe_means(cases: list[Json], device: str) -> Json:
    timings = [case["tile"][device] for case in cases if case["large"]]
    means = {}
    for key in ("share_of_ceiling", "over_best_peer", "over_cuda"):
        if values := [timing[key] for timing in timings if key in timing]:
            means[key] = {"value": geometric_mean(values), "cases": len(values)}
    return means


def describe_sweep(results: Results, device: str, case: Json) -> Json:
    target = results.devices[device].facts.get("target", "")
    programs = results.suite.get_variants(target, case)
    variants = {
        name: describe_tile(results, device, get_job(case, name))
        | {"is_default_program": program == programs[DEFAULT]}
        for name, program in programs.items()
    }
    sweep: Json = {"variants": variants}
    if "seconds" not in variants.get(DEFAULT, {}):
        return sweep
    timed = {name: v for name, v in variants.items() if "seconds" in v}
    for variant in timed.values():
        variant["over_default"] = timed[DEFAULT]["seconds"] / variant["seconds"]
    # The variants that change nothing show how much of a gain is noise.
    same = [v["seconds"] for v in timed.values() if v["is_default_program"]]
    if len(same) > 1:
        sweep["noise"] = max(same) / min(same) - 1
    distinct = [name for name, v in timed.items() if not v["is_default_program"]]
    sweep["best"] = min([DEFAULT, *distinct], key=lambda name: timed[name]["seconds"])
    return sweep


def list_problems(results: Results) -> list[Json]:
    """All that was planned and didn't pass, grouped by who and why."""
    outcomes = {
        (name, "conformance"): outcome for name, outcome in results.conformance.items()
    } | results.timings
    groups: dict[tuple[str, Status, str], list[str]] = {}
    for (name, job), outcome in outcomes.items():
        # A peer need not have a call for each case, nor a variant suit each.
        is_optional = name in results.peers or (
            ":" in job and not job.endswith(DEFAULT)
        )
        if outcome.is_ok or (outcome.status is Status.UNSUPPORTED and is_optional):
            continue
        key = (name, outcome.status, outcome.reason)
        groups.setdefault(key, []).append(job.removesuffix(f":{DEFAULT}"))
    for error in results.errors:
        groups["the runner", Status.FAILED, error] = []
    return [
        {"who": name, "status": status.value, "reason": reason, "jobs": jobs}
        for (name, status, reason), jobs in groups.items()
    ]


def summarise(results: Results) -> Json:
    problems = list_problems(results)
    verdict = "incomplete" if problems or not results.is_finished else "passed"
    if any(problem["status"] == Status.FAILED for problem in problems):
        verdict = "failed"
    contenders = [*results.devices.values(), *results.peers.values()]
    devices = {
        name: device.to_json()
        | {
            "ceiling": describe_timing(results, name, CEILING),
            "conformance": results.conformance.get(name, UNCHOSEN).to_json(),
        }
        for name, device in results.devices.items()
    }
    summary = {
        "verdict": verdict,
        "finished": results.is_finished,
        "software": any(found.facts.get("software") for found in contenders),
        "size": results.suite.size,
        "setup": results.setup,
        "stages": results.stages,
        "problems": problems,
        "devices": devices,
    }
    if results.is_sweep:
        summary["sweep"] = [
            case
            | {"tile": {name: describe_sweep(results, name, case) for name in devices}}
            for case in results.cases
        ]
        return summary

    cases = [describe_case(results, case) for case in results.cases]
    for name, device in devices.items():
        device["geometric_means"] = describe_means(cases, name)
    large = [case["number"] for case in results.suite.cases if case["large"]]
    return summary | {
        "peers": {name: peer.to_json() for name, peer in results.peers.items()},
        "targets": judge(cases, large, bool(summary["software"])),
        "cases": cases,
    }
