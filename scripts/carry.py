"""Gathers what the wheel carries, and the licences of all that is in it.

usage: carry.py EXTRAS FOLDER

docs/building.md says what each licence allows. A part without one is an error.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

# What is compiled or linked in, and the package that it comes from.
DEBIAN = {
    "libstdc++": "libstdc++6",
    "llvm": "llvm-22-dev",
    "mlir": "libmlir-22-dev",
    "nlohmann-json": "nlohmann-json3-dev",
    "onetbb": "libtbb12",
    "tl-expected": "libexpected-dev",
    "vulkan-headers": "libvulkan-dev",
    "zstd": "libzstd1",
}
# Debian's files only point to these.
COMMON = ["Apache-2.0", "CC0-1.0", "GPL-3"]
# The same from conda-forge, with the environment that each is in.
CONDA = {
    "libdevice": ("envs/cuda", "cuda-nvvm-tools"),
    "nanobind": ("envs/python", "nanobind"),
    "webgpu-headers": ("", "webgpu-headers"),
    "wgpu-native": ("", "wgpu-native"),
}
LIBDEVICE = "nvvm/libdevice/libdevice.10.bc"


def find_licences(environment: Path, package: str) -> Path:
    """Conda keeps them in its cache of packages, and not in the environment."""
    for record in environment.glob(f"conda-meta/{package}-[0-9]*.json"):
        cached = json.loads(record.read_text())["extracted_package_dir"]
        return Path(cached, "info", "licenses")
    raise FileNotFoundError(f"{package} is not installed in {environment}")


def gather(extras: Path, folder: Path) -> None:
    library, licences = folder / "lib", folder / "licenses"
    (library / LIBDEVICE).parent.mkdir(parents=True)
    shutil.copy(extras / "envs/cuda" / LIBDEVICE, library / LIBDEVICE)
    wgpu = "libwgpu_native.so"
    subprocess.run(["strip", "-o", library / wgpu, extras / "lib" / wgpu], check=True)

    for part, (environment, package) in CONDA.items():
        shutil.copytree(find_licences(extras / environment, package), licences / part)
    for part, package in DEBIAN.items():
        (licences / part).mkdir()
        shutil.copy(f"/usr/share/doc/{package}/copyright", licences / part)
    (licences / "common-licenses").mkdir()
    for name in COMMON:
        shutil.copy(f"/usr/share/common-licenses/{name}", licences / "common-licenses")
    # NVIDIA's terms list the files that may be passed on.
    if Path(LIBDEVICE).name not in (licences / "libdevice/nvvm/LICENSE").read_text():
        raise PermissionError("NVIDIA's licence no longer lets libdevice be carried")


if __name__ == "__main__":
    extras, folder = map(Path, sys.argv[1:])
    shutil.rmtree(folder, ignore_errors=True)
    try:
        gather(extras, folder)
    except OSError as error:
        sys.exit(f"error: the wheel would lack a part or its licence: {error}")
