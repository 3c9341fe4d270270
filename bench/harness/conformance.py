"""Runs the conformance table on all the devices at once."""

import json
import os
import signal
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import tilereduce

from harness.devices import Device, prepend_libraries
from harness.outcomes import Outcome, Status
from harness.processes import OUT_OF_TIME, Child, Deadline

# Each rule of the semantics, and the inputs that broke other compilers.
FIRST_GROUPS = "^(stated|faults)/"
# What it may take to write its results, once it is told to stop.
GRACE = 5


def _judge(child: Child, file: Path) -> Outcome:
    """It writes what it has even when it is told to stop."""
    facts = json.loads(file.read_text()) if file.exists() else {}
    if facts.get("failed"):
        reason = (
            f"{facts['failed']} failed, starting with {facts['failures'][0]['name']}"
        )
        return Outcome(Status.FAILED, reason, facts)
    if facts.get("unfinished"):
        return Outcome(
            Status.NOT_RUN, f"{facts['unfinished']} had no time to run", facts
        )
    if child.process.returncode != 0:
        return Outcome(Status.FAILED, child.describe_exit(), facts)
    return Outcome(Status.OK, facts=facts)


def run_conformance(
    options: Namespace, devices: Sequence[Device], part: str, deadline: Deadline
) -> dict[str, Outcome]:
    """`part` is "first", "rest", or "chosen" for those that the options name.

    Each case's verdict goes to the device's log as it comes.
    """
    if not deadline.seconds_left:
        return {device.name: OUT_OF_TIME for device in devices}
    selection = {
        "first": f"--filter={FIRST_GROUPS}",
        "rest": f"--except={FIRST_GROUPS}",
        "chosen": f"--filter={options.conformance}",
    }[part]
    library = Path(tilereduce.__file__).with_name("lib")
    jobs = -(-len(os.sched_getaffinity(0)) // len(devices))
    with ExitStack() as stack:
        running = {}
        for device in devices:
            stem = f"conformance-{device.name.replace(':', '-')}"
            log = stack.enter_context((options.output / f"{stem}.txt").open("a"))
            file = options.output / f"{stem}.json"
            file.unlink(missing_ok=True)
            stack.callback(file.unlink, missing_ok=True)
            command = [
                *(str(options.native / "tile-conformance"), selection, "--verbose"),
                *(f"--device={device.name}", f"--json={file}", f"--jobs={jobs}"),
                f"--timeout={options.patience:g}",
            ]
            child = Child(command, prepend_libraries(library, device.environment), log)
            stack.callback(child.kill)
            running[device.name] = child, file

        late = [
            n for n, (c, _) in running.items() if c.wait(deadline.seconds_left) is None
        ]
        for name in late:
            running[name][0].process.send_signal(signal.SIGTERM)
        grace = Deadline.after(GRACE)
        for child, _ in running.values():
            child.wait(grace.seconds_left)
        return {
            name: OUT_OF_TIME
            if name in late and not file.exists()
            else _judge(child, file)
            for name, (child, file) in running.items()
        }
