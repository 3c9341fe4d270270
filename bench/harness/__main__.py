"""Runs the harness. `run` in the bundle starts it, over the wheel."""

import json
import signal
import sys
from argparse import Namespace
from contextlib import suppress

from harness.cases import select_cases
from harness.checks import report as checks
from harness.options import parse_options
from harness.outcomes import Json
from harness.session import Session, conclude, render, write_files

EXIT_STATUSES = {"passed": 0, "failed": 1, "incomplete": 3}


def fill_in_page(options: Namespace, results: Json, files: dict[str, str]) -> None:
    if results["verdict"] != "passed" or not all(
        c["is_chosen"] for c in results["cases"]
    ):
        raise ValueError("--docs needs a run of every case, in which everything passed")
    command = "./dev bench --checks" if options.checks else "./dev bench"
    start, end = (f"<!-- {command} writes {word} here -->\n" for word in ("from", "to"))
    before, found, rest = options.page.read_text(encoding="utf-8").partition(start)
    if not found or end not in rest:
        raise ValueError(f"{options.page} has no place for the report")
    page = f"{before}{start}\n{files.pop('report.md')}{end}{rest.partition(end)[2]}"
    write_files(options.page.parent, {options.page.name: page} | files)


def run_command(options: Namespace) -> int:
    if options.list:
        for case in select_cases(options.size or "gpu", options.cases or "all"):
            print(
                f"{case.number or '':>3} {case.name:<18} {case.group:<10} {case.describe()}"
            )
        return 0
    if not options.replay:
        session = checks.Session(options) if options.checks else Session(options)
        # What it has is then reported, as incomplete.
        with suppress(KeyboardInterrupt):
            session.run()
        session.save()
    results = json.loads((options.output / "results.json").read_text())
    if ("devices" not in results) != options.checks:
        raise ValueError("the last run in the output was of another sort; see --checks")
    if not options.checks:
        conclude(results)
    files = checks.render(results) if options.checks else render(results)
    write_files(options.output, files)
    print(f"{files['report.md']}Verdict: {results['verdict']}")
    if options.docs:
        fill_in_page(options, results, files)
    return EXIT_STATUSES[results["verdict"]]


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run_command(parse_options(sys.argv[1:]))
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
