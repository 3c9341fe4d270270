"""Lists the devices, and checks each against known results."""

import argparse
import os
import platform
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tilereduce import _core
from tilereduce._known import list_checks

# All devices are checked at once, so this bounds the whole.
PATIENCE = 50


def check_here(name: str) -> bool:
    """Prints a line for each check as it starts, so that a crash can be placed."""
    device = _core.Device(name)
    passed, failed, skipped = 0, 0, 0
    for check in list_checks():
        if check.type == "f64" and "f64" not in device.info["features"]:
            print(f"skipped {check.name}: the device has no f64")
            skipped += 1
            continue
        print(f"running {check.name}", flush=True)
        try:
            problem = check.run(device)
        except (MemoryError, RuntimeError, ValueError) as error:
            problem = str(error)
        if problem:
            print(f"FAILED {check.name}: {problem}")
        passed, failed = passed + (not problem), failed + bool(problem)
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return not failed


def check_apart(name: str) -> tuple[bool, list[str]]:
    """A driver may crash or hang, so each device has a process of its own."""
    command = [sys.executable, "-m", "tilereduce", "--here", name]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as child:
        try:
            output = child.communicate(timeout=PATIENCE)[0]
            ending = f"ended by signal {-child.returncode}"
        except subprocess.TimeoutExpired:
            child.kill()
            output = child.communicate()[0]
            ending = f"was stopped after {PATIENCE} s"
    started = [line for line in output.splitlines() if line.startswith("running ")]
    lines = [line for line in output.splitlines() if line not in started]
    if child.returncode < 0:
        lines.append(f"FAILED: it {ending}, {started[-1] if started else 'opening'}")
    return child.returncode == 0, lines


def check_all(wanted: list[str]) -> bool:
    start = time.monotonic()
    print(f"tilereduce {_core.version}, Python {platform.python_version()}, ", end="")
    print(platform.platform())
    devices = []
    for driver, found in _core.list_drivers().items():
        if not isinstance(found, str):
            devices += [d for d in found if not wanted or {driver, d["id"]} & {*wanted}]
        elif not wanted or driver in wanted:
            print(f"{driver}: absent, as {found}")
    names = {name for d in devices for name in (d["id"], d["id"].partition(":")[0])}
    missing = [name for name in wanted if name not in names]
    for name in missing:
        print(f"FAILED: there is no device '{name}'")

    failures = len(missing)
    with ThreadPoolExecutor(len(devices) or 1) as pool:
        outcomes = pool.map(check_apart, (device["id"] for device in devices))
        for device, (is_right, lines) in zip(devices, outcomes, strict=True):
            note = " (software)" if device["is_software"] else ""
            print(f"{device['id']}: {device['name']}{note}")
            print("".join(f"  {line}\n" for line in lines), end="", flush=True)
            failures += not is_right
    verdict = (
        "Please report this output" if failures else "No device gave a wrong result"
    )
    print(f"{verdict} ({time.monotonic() - start:.0f} s).")
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tilereduce", description=__doc__)
    parser.add_argument("devices", nargs="*", metavar="DEVICE", help="by default, all")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    # Without a desktop, Mesa's layer that orders Vulkan devices prints errors.
    if "XDG_RUNTIME_DIR" not in os.environ:
        os.environ.setdefault("NODEVICE_SELECT", "1")
    try:
        is_right = (
            check_here(options.here) if options.here else check_all(options.devices)
        )
    except (MemoryError, RuntimeError) as error:
        print(f"FAILED: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
