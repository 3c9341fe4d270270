"""Fails if two headers define a class of one name in one namespace.

usage: distinct_names.py FOLDER...
"""

import re
import sys
from pathlib import Path

homes = {}
for folder in sys.argv[1:]:
    for header in Path(folder).rglob("*.h"):
        for line in header.read_text().splitlines():
            if opened := re.fullmatch(r"namespace ([\w:]+) \{", line):
                namespace = opened[1]
            elif defined := re.match(r"(?:class|struct|enum class) (\w+)[^;]*\{", line):
                home = homes.setdefault((namespace, defined[1]), header)
                assert home == header, f"{defined[1]} is in {home} and {header}"
assert homes
