"""Holds the names of the `readers` cases, on standard input, to the dialect's enums."""

import itertools
import re
import sys
from pathlib import Path

NOT_SCANNED = {"argmin", "argmax", "mean", "var", "std", "norm"}

definitions = "".join(path.read_text() for path in Path(sys.argv[1]).glob("*.td"))


def list_cases(enum):
    body = re.search(rf"def Tile_{enum} :(.*?)\]>;", definitions, re.DOTALL)[1]
    return re.findall(r'\d+, "(\w+)">', body)


cases = set(re.findall(r"readers/(\w+)-(\w+)/(\w+)", sys.stdin.read()))
settings = {(reader, mapping) for reader, mapping, _ in cases}
assert {reader for reader, _ in settings} == set(list_cases("ReaderKind"))
assert {mapping for _, mapping in settings} == set(list_cases("Mapping"))
for setting, kind in itertools.product(settings, list_cases("Kind")):
    if not (setting[0].startswith("scan") and kind in NOT_SCANNED):
        assert (*setting, kind) in cases, f"no case has {kind} under {setting}"
