"""Runs conformance and the benchmarks, and writes report.md and results.json."""

import argparse
import json
import shlex
import signal
import sys
import tempfile
import time
from pathlib import Path

from contenders import DEVICES, PEERS, REHEARSAL_DEVICES, Settings
from figures import summarise
from processes import Deadline, Log
from report import to_markdown
from results import UNREACHED, Json, Results, Suite
from stages import RUN_SECONDS, Run

BUNDLE = Path(__file__).resolve().parent.parent
REHEARSAL_SECONDS = 3600
EXIT_STATUS = {"passed": 0, "failed": 1, "incomplete": 3}


def split(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, text.split(","))))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./run",
        description=__doc__,
        epilog="The exit status is 0 if all that was asked for ran and was right, "
        "1 if anything failed, and 3 if anything was absent or cut short.",
    )
    add = parser.add_argument
    add("--output", type=Path, default="results", metavar="DIR", help="%(default)s")
    add("--rehearse", action="store_true", help="use small shapes, and no GPU")
    add("--sweep", action="store_true", help="time each tuning and schedule instead")
    add("--devices", type=split, metavar="A,B", help=",".join(DEVICES))
    add("--peers", type=split, default=list(PEERS), metavar="A,B", help=",".join(PEERS))
    add("--cases", type=split, metavar="N,...", help="numbers and groups")
    add("--conformance", default=".", metavar="REGEX", help="its cases; empty for none")
    add("--samples", type=positive, metavar="N", help="the timings behind a median")
    add("--seconds", type=positive, metavar="N", help=f"the time limit: {RUN_SECONDS}")
    add("--python", default=sys.executable, metavar="FILE", help="the one with PyTorch")
    return parser


def select_cases(suite: Suite, names: list[str] | None, is_sweep: bool) -> list[Json]:
    cases = suite.cases
    if is_sweep:
        cases = [
            case
            for case in cases
            if any(len(suite.get_variants(t, case)) > 1 for t in suite.programs)
        ]
        if not cases:
            raise ValueError(f"the bundle has no sweep at the {suite.size} size")
    if not names:
        return cases
    known = [(str(case["number"]), case["group"]) for case in cases]
    for name in names:
        if not any(name in pair for pair in known):
            numbers = ", ".join(number for number, _ in known)
            raise ValueError(f"there is no case {name}; the cases are {numbers}")
    return [case for case, pair in zip(cases, known) if set(pair) & set(names)]


def plan_results(options: argparse.Namespace, settings: Settings) -> Results:
    for peer in options.peers:
        if peer not in PEERS:
            raise ValueError(f"there is no peer {peer}; they are {', '.join(PEERS)}")
    settings.unpack()
    suite = Suite.read(settings.suite)
    devices = options.devices or (REHEARSAL_DEVICES if options.rehearse else DEVICES)
    setup = {
        "command": shlex.join(["./run", *sys.argv[1:]]),
        "date": time.strftime("%Y-%m-%d"),
        "revision": (BUNDLE / "REVISION").read_text().strip(),
        "samples": settings.samples,
    }
    return Results(
        suite,
        select_cases(suite, options.cases, options.sweep),
        setup,
        is_sweep=options.sweep,
        devices=dict.fromkeys(devices, UNREACHED),
        peers={} if options.sweep else dict.fromkeys(options.peers, UNREACHED),
    )


def replace_file(path: Path, text: str) -> None:
    """A run that is killed then leaves a whole file."""
    temporary = path.with_name(f".{path.name}")
    temporary.write_text(text, encoding="utf-8")
    temporary.replace(path)


def save(results: Results, folder: Path) -> None:
    summary = summarise(results)
    replace_file(folder / "results.json", json.dumps(summary, indent=1) + "\n")
    replace_file(folder / "report.md", to_markdown(summary))


def save_or_note(results: Results, folder: Path) -> None:
    """The timings go on, and the log has each, even if they can't be written."""
    try:
        save(results, folder)
    except Exception as error:  # noqa: BLE001
        if (note := f"writing the results: {error!r}") not in results.errors:
            results.errors.append(note)


def main(scratch: Path) -> int:
    parser = make_parser()
    options = parser.parse_args()
    seconds = options.seconds or (
        REHEARSAL_SECONDS if options.rehearse else RUN_SECONDS
    )
    settings = Settings(
        BUNDLE,
        scratch,
        options.rehearse,
        samples=options.samples or (1 if options.rehearse else 15),
        python=options.python,
        slowness=seconds / RUN_SECONDS,
    )
    try:
        results = plan_results(options, settings)
        options.output.mkdir(parents=True, exist_ok=True)
        log = (options.output / "log.txt").open("w", encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    results.on_change = lambda results: save_or_note(results, options.output)

    deadline = Deadline(time.monotonic() + seconds)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: deadline.interrupted.set())
    with log:
        run = Run(settings, results, deadline, Log(log))
        if options.sweep:
            run.sweep()
        else:
            run.compare(options.conformance)
    with results.change():
        results.is_finished = True

    summary = summarise(results)
    sys.stdout.buffer.write(to_markdown(summary, is_brief=True).encode())
    return EXIT_STATUS[summary["verdict"]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sys.exit(main(Path(folder)))
