"""What NVIDIA's assembler makes of a kernel for an H100."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

# Of one multiprocessor.
REGISTERS, THREADS, BLOCKS, SHARED_BYTES = 65536, 2048, 32, 228 << 10
# What the hardware adds to each block's shared memory.
RESERVED_BYTES = 1024

INSTRUCTION = re.compile(r"\s+/\*[0-9a-f]+\*/\s+(?:@!?U?P\w+\s+)?([\w.]+)\s*(.*?)\s*;")
LOAD_BYTES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}


def list_missing_tools() -> list[str]:
    return [tool for tool in ("ptxas", "nvdisasm") if not shutil.which(tool)]


@dataclass(frozen=True)
class Instruction:
    opcode: str
    operands: str
    # The line of PTX that it came from.
    line: int


@dataclass(frozen=True)
class Kernel:
    registers: int
    shared_bytes: int
    spilled_bytes: int
    # Without padding, and without the routines for rare operands.
    code: list[Instruction]

    def count_resident_blocks(self, threads: int) -> int:
        # A warp gets registers 256 at a time, from one quarter of the file.
        per_warp = -(-32 * self.registers // 256) * 256
        warps = 4 * (REGISTERS // 4 // per_warp)
        by_memory = SHARED_BYTES // (self.shared_bytes + RESERVED_BYTES)
        return min(BLOCKS, THREADS // threads, warps // -(-threads // 32), by_memory)

    def count_issues(self, by_line: dict[int, int]) -> int:
        """Each instruction is issued as often as the simulator issued its line."""
        return sum(by_line.get(instruction.line, 0) for instruction in self.code)

    def count_bytes_in_flight(self, by_line: dict[int, int]) -> float:
        """What a thread asks for before it needs any of it, over all that it loads."""
        runs: list[list[tuple[int, int]]] = [[]]
        awaited: set[int] = set()
        for instruction in self.code:
            if not (issues := by_line.get(instruction.line, 0)):
                continue
            registers = [int(n) for n in re.findall(r"\bR(\d+)", instruction.operands)]
            name, *modifiers = instruction.opcode.split(".")
            is_load = name == "LDG"
            if awaited & {*registers[is_load:]}:
                runs.append([])
                awaited.clear()
            if is_load:
                size = next((LOAD_BYTES[m] for m in modifiers if m in LOAD_BYTES), 4)
                runs[-1].append((size, issues))
                awaited.update(range(registers[0], registers[0] + -(-size // 4)))
        loaded = [sum(size * issues for size, issues in run) for run in runs]
        # A run of loads counts by the bytes that it moves.
        weighted = sum(
            moved * moved / max(issues for _, issues in run)
            for moved, run in zip(loaded, runs, strict=True)
            if run
        )
        return weighted / sum(loaded) if any(loaded) else 0


def parse_listing(listing: str) -> list[Instruction]:
    code, line = [], 0
    for text in listing.splitlines():
        if text.startswith("$__internal"):
            break
        if place := re.search(r'//## File ".nv_debug_ptx_txt", line (\d+)', text):
            line = int(place[1])
        elif (found := INSTRUCTION.match(text)) and found[1] != "NOP":
            code.append(Instruction(found[1], found[2], line))
    return code


def assemble(ptx: bytes, name: str) -> Kernel:
    def run(*command: str | Path) -> str:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()}")
        return done.stdout + done.stderr

    with TemporaryDirectory() as folder:
        source, binary = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_bytes(ptx)
        arch = "-arch=sm_90a" if b".target sm_90a" in ptx else "-arch=sm_90"
        log = run("ptxas", arch, "-v", "-lineinfo", "-e", name, source, "-o", binary)
        listing = run("nvdisasm", "--print-code", "--print-line-info-ptx", binary)

    def read(unit: str) -> int:
        return sum(map(int, re.findall(rf"(\d+) {unit}", log)))

    spilled = read("bytes spill stores")
    return Kernel(
        read("registers"), read("bytes smem"), spilled, parse_listing(listing)
    )
