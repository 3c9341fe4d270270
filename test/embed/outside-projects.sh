#!/usr/bin/env bash
# Installs a build, moves the tree, and builds and runs each example project
# against it, outside the checkout.
# usage: outside-projects.sh SOURCE BUILD [CMAKE_OPTION]...
set -euo pipefail
readonly source=$1 build=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() {
  local output
  output=$("${@:2}")
  [[ $output == "$1" ]] || { echo "${*:2}: expected '$1', got '$output'" && false; }
}

cmake --install "$build" --prefix "$work/first" >/dev/null
mv first moved
if grep -rlF -e "$source" -e "$work/first" moved/lib*/cmake moved/include; then
  echo "these name the checkout or the first place"
  exit 1
fi
cp -r "$source/examples/embed" .
for project in pipeline c runtime object jit; do
  # The build tree comes first, and must not be taken for a package.
  cmake -S "embed/$project" -B "$project" -DCMAKE_PREFIX_PATH="$build;$work/moved" "$@" >/dev/null
  cmake --build "$project"
done

expect $'rows\nrows_vjp' pipeline/pipeline embed/rows.mlir
expect 42 c/total cpu
expect 42 c/total cuda-sim
moved/bin/tile-compile embed/rows.mlir --target=cuda -o rows.tile
expect 2xf32=6,15 runtime/rows rows.tile cuda-sim
expect 150 jit/jit "$source/examples/host.mlir"
for device in cpu vulkan; do
  expect "6 15" object/sums $device
  expect 150 jit/jit "$source/examples/host.mlir" $device
done
if ldd runtime/rows | grep -E 'LLVM|MLIR|tbb' || ldd object/sums | grep -E 'LLVM|MLIR' ||
  grep -E '^(LLVM|MLIR)_DIR' {runtime,object}/CMakeCache.txt; then
  echo "the runtime needs LLVM"
  exit 1
fi
