"""Times Tile on the CPU beside NumPy, PyTorch, JAX, Warp and the read ceiling."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from processes import Log
from results import CEILING, Json, Status

from cpu.contenders import BENCH, CONTENDERS, PEERS, SIZE, TILE, WARP, Settings, takes
from cpu.figures import describe_case, list_problems
from cpu.report import fill_in, make_charts, to_markdown
from cpu.rounds import time_cases

ROOT = BENCH.parent
OPTIONAL = [name for name in CONTENDERS if name not in (CEILING, TILE)]


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    cores = len(os.sched_getaffinity(0))
    add = parser.add_argument
    add("--cases", default="all", metavar="N,...", help="as tile-bench takes them")
    add("--skip", default="", metavar="NAME,...", help=f"peers, {', '.join(OPTIONAL)}")
    add(
        "--threads", type=int, default=cores, metavar="N", help="by default, one a core"
    )
    add("--rounds", type=int, default=5, metavar="N", help="the turns on each case")
    add("--samples", type=int, default=3, metavar="N", help="the timings in a turn")
    add("--output", type=Path, default=ROOT / "build" / "bench-cpu", metavar="DIR")
    add("--replay", action="store_true", help="report the output's last run again")
    add("--docs", action="store_true", help="put a whole run into the page")
    add("--page", type=Path, default=ROOT / "docs" / "performance.md", metavar="FILE")
    add("--tools", type=Path, default=ROOT / "build" / "bin", metavar="DIR")
    add("--python", default=sys.executable, metavar="FILE", help="which has the peers")
    add("--warp-python", default=sys.executable, metavar="FILE", help="which has Warp")
    options = parser.parse_args(arguments)

    options.skip = set(filter(None, options.skip.split(",")))
    if unknown := options.skip - {"peers", *OPTIONAL}:
        parser.error(f"--skip: unknown name '{min(unknown)}'")
    if "peers" in options.skip:
        options.skip |= {*PEERS, WARP}
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads: expected 1 to {cores}, got {options.threads}")
    if min(options.rounds, options.samples) < 1:
        parser.error("--rounds and --samples must be at least 1")
    if options.docs and (options.skip or options.cases != "all"):
        parser.error("--docs needs a whole run, with neither --cases nor --skip")
    return options


def read_output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise OSError(done.stderr.strip().removeprefix("error: "))
    return done.stdout


def get_revision() -> str:
    try:
        return read_output("git", "-C", ROOT, "describe", "--always", "--dirty").strip()
    except OSError:
        return "unknown"


def measure(options: argparse.Namespace) -> Json:
    """Gives results.json, which lists even the cases that weren't chosen."""
    start = time.monotonic()
    tool = options.tools / "tile-bench"
    suite, chosen = (
        json.loads(read_output(tool, "--list", f"--size={SIZE}", f"--cases={cases}"))
        for cases in ("all", options.cases)
    )
    if not chosen["cases"]:
        raise ValueError("--cases: no case is chosen")
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "suite.json").write_text(json.dumps(suite))
    # Every contender inherits the same cores, and JAX has no other setting.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    settings = Settings(
        options.tools,
        options.python,
        options.warp_python,
        options.output,
        options.threads,
        options.samples,
    )
    contenders = [name for name in CONTENDERS if name not in options.skip]
    cases = [case for case in suite["cases"] if case in chosen["cases"]]
    with (options.output / "log.txt").open("w") as file:
        found = time_cases(settings, contenders, cases, options.rounds, Log(file))
    setup = {
        "date": time.strftime("%Y-%m-%d"),
        "revision": get_revision(),
        "seconds": time.monotonic() - start,
    } | {name: getattr(options, name) for name in ("threads", "rounds", "samples")}
    return {"setup": setup, "contenders": found, "cases": suite["cases"]}


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def is_whole(cases: list[Json]) -> bool:
    return all(
        name in case["timings"]
        for case in cases
        for name in CONTENDERS
        if takes(name, case)
    )


def run_command(options: argparse.Namespace) -> int:
    results = options.output / "results.json"
    if not options.replay:
        results.write_text(json.dumps(measure(options), indent=1) + "\n")
    run = json.loads(results.read_text())
    cases = list(map(describe_case, run["cases"]))
    markdown, charts = to_markdown(run, cases), make_charts(cases)
    write_files(options.output, {"report.md": markdown} | charts)
    print(markdown, end="")

    statuses = {problem["status"] for problem in list_problems(cases)}
    if options.docs:
        if Status.FAILED in statuses or not is_whole(cases):
            raise ValueError("--docs needs a whole run in which nothing failed")
        page = fill_in(options.page.read_text(encoding="utf-8"), markdown)
        write_files(options.page.parent, {options.page.name: page} | charts)
    if Status.FAILED in statuses:
        return 1
    return 3 if statuses else 0


def main(arguments: list[str]) -> int:
    try:
        return run_command(parse_options(arguments))
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
