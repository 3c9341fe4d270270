"""Puts the wheel, the harness and all else that it needs into one folder.

`./dev bundle` calls it, from the checkout's root.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# For the bundle and the source tree together.
MOST_BYTES = 64 << 20
# Its presence shows that a folder is a bundle, and so may be replaced.
MARK = "REVISION"
# All that a bundled binary may ask of the machine, or of the wheel.
SYSTEM_LIBRARIES = re.compile(
    r"(ld-linux.*|lib(c|m|z|dl|rt|pthread|gcc_s|tile))\.so\.\d"
)
# Each with its Debian package. With no display, NVIDIA's Vulkan driver needs EGL.
LOADERS = {
    "libvulkan.so.1": "libvulkan1",
    "libEGL.so.1": "libegl1",
    "libGLdispatch.so.0": "libglvnd0",
}


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, cwd=ROOT)


def add_native(bundle: Path) -> None:
    built = ROOT / "build/bench/native"
    for binary in shutil.copytree(built, bundle / "native").iterdir():
        dynamic = run("readelf", "--dynamic", binary)
        for library in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
            if not SYSTEM_LIBRARIES.fullmatch(library):
                raise ValueError(
                    f"{binary.name} needs {library}, which a machine may lack"
                )


def add_loaders(bundle: Path) -> None:
    folder = bundle / "loaders"
    folder.mkdir()
    for name, package in LOADERS.items():
        shutil.copy(run("cc", f"-print-file-name={name}").strip(), folder / name)
        shutil.copy(
            f"/usr/share/doc/{package}/copyright", folder / f"{package}.copyright"
        )
    # Debian's copyright files only point to this.
    shutil.copy("/usr/share/common-licenses/Apache-2.0", folder)


def assemble(wheel: Path, bundle: Path) -> None:
    for file in (wheel, ROOT / "bench/run", ROOT / "LICENSE"):
        shutil.copy(file, bundle)
    shutil.copy(ROOT / "docs/benchmarks.md", bundle / "README.md")
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "bench/harness", bundle / "harness", ignore=caches)
    add_native(bundle)
    add_loaders(bundle)
    (bundle / MARK).write_text(run("git", "describe", "--always", "--dirty"))


def count_bytes(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.is_file())


def build_bundle(wheel: Path, bundle: Path) -> None:
    if bundle.exists() and any(bundle.iterdir()) and not (bundle / MARK).exists():
        raise ValueError(f"{bundle} isn't empty, and isn't a bundle")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
        draft = Path(scratch, "bundle")
        draft.mkdir()
        assemble(wheel, draft)
        size = count_bytes(list(draft.rglob("*")))
        source = count_bytes(
            [ROOT / name for name in run("git", "ls-files").splitlines()]
        )
        summary = (
            f"{size / 2**20:.1f} MiB, and {(size + source) / 2**20:.1f} with the source"
        )
        if size + source >= MOST_BYTES:
            raise ValueError(
                f"the bundle is {summary}, which must be under {MOST_BYTES >> 20}"
            )
        if bundle.exists():
            shutil.rmtree(bundle)
        draft.rename(bundle)
    print(f"{bundle}: {summary}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bundle", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build/bundle")
    parser.add_argument("--wheel", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    try:
        build_bundle(options.wheel, options.folder.resolve())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
