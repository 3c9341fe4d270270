"""Checks each block of the manual, or refuses one that no test runs.

Each page has a folder of its own, with `examples` in it.

- A `console` block runs there. A command must print what is shown, in which `...`
  stands for anything. It must also succeed.
- An `mlir` block must verify. If it starts with `// NAME.mlir`, it is saved as that.
- A block that starts with the comment `From PATH` must be an excerpt of that file,
  which has a test of its own.
- An `sh` block may only install, build or serve.

Usage: transcripts.py FOLDER [PROGRAM]...

Blocks that use one of the programs are listed as skipped.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from pages import PAGES, ROOT, read_blocks

# The blocks of these pages start builds, tests and benchmarks.
FOR_CONTRIBUTORS = {"benchmarks", "building", "performance", "testing"}
SET_UP = re.compile(
    r"\./dev |cmake --install |export |node runtime/js/bench/|npm (ci|install|pack) "
    r"|pip install |python3? -m (http\.server|tilereduce)"
)
# The pages from which doctests.py, RuntimePageTest.cpp and js-manual take blocks.
RUN_ELSEWHERE = {
    "python": {page.stem for page in PAGES},
    "pycon": {page.stem for page in PAGES},
    "cpp": {"embedding", "runtime"},
    "html": {"tutorial-application"},
    "js": {"browser", "tutorial-application"},
}


def install(folder):
    """Gathers a build's libraries, and gives the variables that the pages set."""
    build = Path(shutil.which("tile-run")).parents[1]
    folder.mkdir(parents=True)
    for library in [*build.glob("capi/*.so*"), build / "bin/libTilePlugin.so"]:
        (folder / library.name).symlink_to(library)
    for name in ("TILE_LIB", "LIBRARY_PATH", "LD_LIBRARY_PATH"):
        os.environ[name] = str(folder)
    os.environ["CPATH"] = str(ROOT / "capi/include")
    mlir = Path(shutil.which("mlir-opt")).resolve().parents[1]
    os.environ["MLIR_LIB"] = str(mlir / "lib")


def matches(shown, output):
    # Atomic groups take each part where it first fits. Backtracking takes minutes.
    first, *rest = map(re.escape, shown.split("..."))
    pattern = first + "".join(f"(?>.*?{part})" for part in rest[:-1])
    pattern += f".*{rest[-1]}" if rest else ""
    return re.fullmatch(pattern, output, re.DOTALL)


def run(block, folder, command, shown, given=""):
    ended = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        input=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if ended.returncode != 0 or not matches(shown, ended.stdout):
        sys.exit(
            f"{block.place}: {command}\nshows\n{shown}\n"
            f"but gives status {ended.returncode} and\n{ended.stdout}"
        )


def squeeze(text):
    return " ".join(text.split())


def check(page, block, folder, absent):
    """Says what became of the block."""
    heading, _, rest = block.text.partition("\n")
    if source := re.fullmatch(r"(?://|#) From (\S+)", heading):
        if squeeze(rest) not in squeeze((ROOT / source[1]).read_text()):
            sys.exit(f"{block.place}: this is not in {source[1]}")
        return "excerpts"
    if block.language == "console":
        if used := absent & {*block.text.split()}:
            print(f"{block.place}: skipped, as it uses {', '.join(sorted(used))}")
            return "skipped"
        for step in re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))[1:]:
            run(block, folder, *step.split("\n", 1))
        return "transcripts"
    if block.language == "mlir":
        run(block, folder, "tile-opt -o /dev/null", "", given=block.text)
        if name := re.fullmatch(r"// ([\w-]+\.mlir)", heading):
            (folder / name[1]).write_text(block.text)
        return "modules"
    if page.stem in RUN_ELSEWHERE.get(block.language, ()):
        return "left to other tests"
    is_set_up = block.language == "sh" and all(
        map(SET_UP.match, block.text.splitlines())
    )
    if is_set_up or block.language == "text" or page.stem in FOR_CONTRIBUTORS:
        return "not examples"
    sys.exit(f"{block.place}: no test runs this block")


work, absent = Path(sys.argv[1]), set(sys.argv[2:])
shutil.rmtree(work, ignore_errors=True)
install(work / "lib")
counts = Counter()
for page in PAGES:
    folder = work / page.stem
    shutil.copytree(ROOT / "examples", folder / "examples")
    counts.update(check(page, block, folder, absent) for block in read_blocks(page))
for outcome, count in counts.items():
    print(count, outcome)
