"""Runs examples/mpi on 1, 2 and 3 ranks, and checks it with rational numbers."""

import os
import subprocess
import sys
from fractions import Fraction

import numpy as np

LENGTH, SEED = 300_000, 2024

# The ranks stay on this machine, and exchange data through shared memory.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_osc": "sm",
    # Otherwise hwloc looks for X displays.
    "HWLOC_COMPONENTS": "-gl,-opencl",
}


def get_element(index: int) -> int:
    if index >= LENGTH // 3 * 2:
        return get_element(LENGTH - 1 - index) ^ 0x80000000
    random = (SEED + index) * 0x9E3779B97F4A7C15 % 2**64
    random = (random ^ random >> 32) * 0x9E3779B97F4A7C15 % 2**64 >> 16
    exponent = (random >> 32) % (227 if index < LENGTH // 3 else 127)
    return random & 0x807FFFFF | exponent << 23


def get_expected_bits() -> int:
    data = np.array([get_element(i) for i in range(LENGTH)], np.uint32)
    values = data.view(np.float32).tolist()
    total = Fraction(sum(int(value * 2.0**149) for value in values), 2**149)
    assert abs(sum(values) - total) > abs(total), "a sum of doubles should fail"
    near = int(np.float32(float(total)).view(np.uint32))
    return min(
        range(near - 1, near + 2),
        key=lambda bits: abs(Fraction(float(np.uint32(bits).view(np.float32))) - total),
    )


def main(mpirun: str, *command: str) -> None:
    expected = get_expected_bits()
    for ranks in (1, 2, 3):
        placement = ["--host", f"localhost:{ranks}", "--bind-to", "none"]
        output = subprocess.check_output(
            [mpirun, "-n", str(ranks), *placement, "--timeout", "300", *command],
            env=os.environ | SETTINGS,
            stdin=subprocess.DEVNULL,
            text=True,
        )
        bits, _ = output.split()
        assert int(bits, 16) == expected, f"{ranks} ranks: {bits}, not {expected:#x}"


if __name__ == "__main__":
    main(*sys.argv[1:])
