"""Runs each `console` block of the manual, and compares what it prints.

A block runs in a folder with `examples`, `logits.npy`, and the page's nearest
`mlir` block above it, as `rows.mlir` and under the page's name. A command that is
shown with no output only has to succeed. In an output, `...` stands for anything.

Usage: transcripts.py ROOT FOLDER
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

root, folder = map(Path, sys.argv[1:])
shutil.rmtree(folder, ignore_errors=True)
shutil.copytree(root / "examples", folder / "examples")
np.save(folder / "logits.npy", np.eye(4, 9, dtype=np.float32))


def check(page, command, shown):
    ended = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    # Atomic groups take each part where it first fits. Backtracking takes minutes.
    first, *rest = map(re.escape, (shown or "...").split("..."))
    pattern = first + "".join(f"(?>.*?{part})" for part in rest[:-1])
    pattern += f".*{rest[-1]}" if rest else ""
    assert ended.returncode == 0 and re.fullmatch(pattern, ended.stdout, re.DOTALL), (
        f"{page.name}: {command}\nshows\n{shown}\nbut gives\n{ended.stdout}"
    )


count = 0
for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text()):
        if language == "mlir":
            for name in ("rows", page.stem):
                (folder / f"{name}.mlir").write_text(block)
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
                check(page, *step.split("\n", 1))
                count += 1
print(count, "commands")
