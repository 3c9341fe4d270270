"""What Mesa's compiler makes of a sum for an AMD card that isn't there."""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.cases import Case
from harness.libraries import AbsentError
from harness.programs import write_case

MANIFESTS = Path("/usr/share/vulkan/icd.d")
# Such a card has no memory, so the kernels are loaded and never launched.
LOAD = """import os, pathlib, sys, tilereduce._core as core
file, form, *shape = sys.argv[1:]
if form == "portable":
    command = ["tile-compile", file, "--target=vulkan", "-o", file]
    assert core.tile_compile(list(map(os.fsencode, command))) == 0
entry = core.Device("vulkan").load(pathlib.Path(file).read_bytes())
entry.prepare("f32", list(map(int, shape)))
"""
LOAD_WORDS = re.compile(r"(?:buffer|global)_load_dword(?:x(\d))?\b")


def count_per_word(listing: str) -> float | None:
    """Vector instructions, in the innermost loop that loads the most, or else in all."""
    code: list[str] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if label := re.match(r"(BB\d+):", line):
            labels[label[1]] = len(code)
        elif re.match(r"\s+\w+.*; [0-9a-f]{8}", line):
            code.append(line)
    loops = [
        (labels[target[1]], end + 1)
        for end, line in enumerate(code)
        if (target := re.match(r"\s+s_c?branch\w* (BB\d+)", line))
        and labels.get(target[1], end + 1) <= end
    ]

    def count_words(part: tuple[int, int]) -> int:
        found = LOAD_WORDS.finditer("\n".join(code[part[0] : part[1]]))
        return sum(int(load[1] or 1) for load in found)

    loading = [loop for loop in loops if count_words(loop)]
    inner = [
        (start, end)
        for start, end in loading
        if not any(
            start <= a and b <= end and (a, b) != (start, end) for a, b in loading
        )
    ]
    main = max(inner or [(0, len(code))], key=count_words)
    vector = sum(line.split()[0].startswith("v_") for line in code[main[0] : main[1]])
    return vector / count_words(main) if count_words(main) else None


def count_instructions(case: Case, is_dynamic: bool, form: str) -> float | None:
    """For each element, in the first kernel of a dense `f32` case.

    The `form` of its program is "fitted" to the card, or "portable".
    """
    manifest = next(MANIFESTS.glob("radeon_icd*.json"), None)
    if manifest is None:
        raise AbsentError("Mesa's driver for AMD is not installed")
    settings = {
        "VK_DRIVER_FILES": str(manifest),
        "RADV_FORCE_FAMILY": "navi21",
        "RADV_DEBUG": "shaders,nocache",
    }
    with TemporaryDirectory() as folder:
        file = Path(folder, "case")
        file.write_text(write_case(case, is_dynamic))
        done = subprocess.run(
            [sys.executable, "-B", "-c", LOAD, str(file), form, *map(str, case.shape)],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
    listings = (done.stdout + done.stderr).split("disasm:")[1:]
    if done.returncode != 0 or not listings:
        raise RuntimeError(f"RADV gave no code: {done.stderr.strip()[-200:]}")
    return count_per_word(listings[0])
