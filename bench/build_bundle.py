"""Assembles the benchmark bundle from a finished build. `./dev bundle` calls it."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
MOST_BYTES = 50_000_000
# The groups that the peers have calls for.
CASES = "main,fused,exact,rows,columns"
# Its presence shows that a folder is a bundle, and so may be replaced.
MARK = "REVISION"

TOOLS = ["tile-time", "tile-replay", "libtile-workloads.so"]
CUB_TOOLS = ["cub-time", "cub-time-sim"]
# All that a bundled binary may ask of the machine.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|z|dl|rt|pthread))\.so\.\d")
# Each with its Debian package. With no display, NVIDIA's Vulkan driver needs EGL.
LOADERS = {
    "libvulkan.so.1": "libvulkan1",
    "libEGL.so.1": "libegl1",
    "libGLdispatch.so.0": "libglvnd0",
}


class BundleError(Exception):
    pass


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BundleError(f"{Path(command[0]).name} failed\n{done.stdout}".strip())
    return done.stdout


def pack(folder: Path) -> None:
    """Its files are much alike, so they share one stream."""
    shutil.make_archive(str(folder), "xztar", folder)
    shutil.rmtree(folder)


def add_tools(tools: Path, bundle: Path) -> None:
    has_cub = all((tools / name).exists() for name in CUB_TOOLS)
    if not has_cub:
        print("off: CUB, as cub-time is not built", file=sys.stderr)
    (bundle / "bin").mkdir()
    for name in TOOLS + CUB_TOOLS if has_cub else TOOLS:
        run("strip", "-o", bundle / "bin" / name, tools / name)
        dynamic = run("readelf", "--dynamic", tools / name)
        for library in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
            if not SYSTEM_LIBRARIES.fullmatch(library):
                raise BundleError(f"{name} needs {library}, which a machine may lack")
    pack(bundle / "bin")


def add_loaders(bundle: Path) -> None:
    folder = bundle / "loaders"
    folder.mkdir()
    for name, package in LOADERS.items():
        found = run("cc", f"-print-file-name={name}").strip()
        licence = Path("/usr/share/doc", package, "copyright")
        if not Path(found).is_absolute() or not licence.exists():
            print(f"off: carrying {name}, as {package} is absent", file=sys.stderr)
            continue
        shutil.copy(found, folder / name)
        shutil.copy(licence, folder / f"{package}.copyright")
    # Debian's copyright files only point to this.
    if (apache := Path("/usr/share/common-licenses/Apache-2.0")).exists():
        shutil.copy(apache, folder)


def add_wgpu(extras: Path, bundle: Path) -> None:
    """Conda keeps a package's licences in its cache, and not in the environment."""
    caches = [
        json.loads(record.read_text()).get("extracted_package_dir", "")
        for record in extras.glob("conda-meta/wgpu-native-*.json")
    ]
    if not caches or not (licences := Path(caches[0], "info", "licenses")).is_dir():
        print("off: carrying wgpu, as it or its licence is absent", file=sys.stderr)
        return
    folder = shutil.copytree(licences, bundle / "loaders" / "wgpu-native")
    library = "libwgpu_native.so"
    run("strip", "-o", folder / library, extras / "lib" / library)
    shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)


def add_runner(bundle: Path) -> None:
    shutil.copy(SOURCE / "run", bundle)
    shutil.copy(SOURCE.parent / "LICENSE", bundle)
    shutil.copy(SOURCE.parent / "docs" / "benchmarks.md", bundle / "README.md")
    shutil.copytree(
        SOURCE / "runner", bundle / "runner", ignore=shutil.ignore_patterns("__*")
    )
    try:
        revision = run("git", "-C", SOURCE, "describe", "--always", "--dirty")
    except (BundleError, OSError):
        revision = "unknown\n"
    (bundle / MARK).write_text(revision)


def assemble(options: argparse.Namespace, bundle: Path) -> None:
    add_runner(bundle)
    add_tools(options.tools, bundle)
    add_loaders(bundle)
    add_wgpu(options.extras, bundle)
    for size, swept in [("gpu", options.sweep), ("scaled", options.rehearsal_sweep)]:
        suite = bundle / "suites" / size
        run(
            options.tools / "tile-bench",
            f"--emit-suite={suite}",
            f"--size={size}",
            f"--cases={options.cases}",
            f"--sweep={swept}",
        )
        pack(suite)
    run(
        options.tools / "tile-conformance",
        f"--record={bundle / 'conformance'}",
        f"--filter={options.conformance}",
    )


def build(options: argparse.Namespace) -> int:
    """Gives the size. A failure leaves what was there before."""
    folder: Path = options.folder.resolve()
    is_bundle = (folder / MARK).exists() and (folder / "runner").exists()
    if folder.exists() and any(folder.iterdir()) and not is_bundle:
        raise BundleError(f"{folder} is neither empty nor a bundle")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        bundle = Path(staging, "new")
        bundle.mkdir()
        assemble(options, bundle)
        size = sum(file.stat().st_size for file in bundle.rglob("*") if file.is_file())
        if size > options.most_bytes:
            limit = options.most_bytes
            raise BundleError(f"it takes {size:,} bytes, and the limit is {limit:,}")
        if folder.exists():
            folder.rename(Path(staging, "old"))
        bundle.rename(folder)
    return size


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bundle", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, nargs="?", default=SOURCE.parent / "build" / "bundle")
    add("--tools", type=Path, default=SOURCE.parent / "build" / "bin", metavar="DIR")
    add("--extras", type=Path, default=SOURCE.parent / ".deps", metavar="DIR")
    add("--cases", default=CASES, metavar="N,...", help="as tile-bench takes them")
    add("--sweep", default="main", metavar="N,...", help="the cases that can be swept")
    add("--rehearsal-sweep", default="5,6", metavar="N,...", help="and in a rehearsal")
    add("--conformance", default=".", metavar="REGEX", help="the cases to record")
    add("--most-bytes", type=int, default=MOST_BYTES, metavar="N")
    options = parser.parse_args()
    try:
        size = build(options)
    except (BundleError, OSError) as error:
        print(f"error: can't build the bundle: {error}", file=sys.stderr)
        return 1
    print(f"{options.folder}: {size / 1e6:.1f} MB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
