"""The lit suite: FileCheck tests of the dialect, the passes and the tools."""

# lit defines `config` and `lit_config`.
# ruff: noqa: F821

import os
import platform

import lit.formats

config.name = "Tile"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)

paths = [
    config.tile_tools_dir,
    config.llvm_tools_dir,
    os.path.dirname(config.filecheck),
]
if config.ptxas:
    paths.append(os.path.dirname(config.ptxas))
config.environment["PATH"] = os.pathsep.join([*paths, config.environment["PATH"]])
config.substitutions.append(("%python", config.python))
config.substitutions.append(("%llvm_bin", config.llvm_tools_dir))
config.substitutions.append(("%root", os.path.dirname(config.test_source_root)))
plugin = os.path.join(config.tile_tools_dir, "libTilePlugin.so")
config.substitutions.append(("%plugin", plugin))
library = os.path.join(config.tile_tools_dir, "../capi/libtile.so")
printing = os.path.join(config.llvm_tools_dir, "../lib/libmlir_c_runner_utils.so")
lowering = (
    "mlir-opt --one-shot-bufferize='bufferize-function-boundaries"
    " allow-return-allocs-from-loops' --buffer-deallocation-pipeline"
    " --convert-bufferization-to-memref --convert-linalg-to-loops"
    " --expand-strided-metadata --lower-affine --convert-scf-to-cf"
    " --convert-to-llvm --reconcile-unrealized-casts"
)
config.substitutions.append(("%to_llvm", lowering))
runner = f"mlir-runner --entry-point-result=void --shared-libs={library},{printing}"
config.substitutions.append(("%runner", runner))
config.environment["TILE_WHOLE_TABLE"] = os.environ.get("TILE_WHOLE_TABLE", "")
baseline = "neon" if platform.machine() == "aarch64" else "sse2"
config.substitutions.append(("%baseline_arch", baseline))

if config.vulkan_driver:
    config.available_features.add("vulkan")
    config.environment["VK_DRIVER_FILES"] = config.vulkan_driver
    config.substitutions.append(("%vulkan_driver", config.vulkan_driver))
    config.environment["TILE_VULKAN_VALIDATION"] = "1"
if config.swiftshader and config.wgpu:
    config.available_features.add("webgpu")
    # Debian's lavapipe refuses loops that have no known bound.
    driver = f"env VK_DRIVER_FILES={config.swiftshader}"
    config.substitutions.append(("%with_webgpu", driver))
if config.ptxas:
    config.available_features.add("ptxas")
if os.path.exists(config.jax_python):
    config.available_features.add("jax")
    config.substitutions.append(("%jax_python", config.jax_python))
if config.mpirun:
    config.available_features.add("mpi")
    config.substitutions.append(("%mpirun", config.mpirun))
# A sanitizer's shadow memory is beyond any cap, and the stock mlir-opt lacks its
# runtime.
if config.sanitized:
    config.available_features.add("sanitizer")

missing = {"vulkan", "webgpu", "ptxas", "jax", "mpi"} - config.available_features
if missing and os.environ.get("TILE_REQUIRE_DEVICES") == "1":
    lit_config.fatal(f"required, but not found: {', '.join(sorted(missing))}")
