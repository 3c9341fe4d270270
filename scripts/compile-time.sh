#!/usr/bin/env bash
# Compares the time to compile a static sum to PTX with nvcc's for CUB's
# DeviceReduce::Sum. Each figure is the median of five whole processes, in turn.
set -euo pipefail
PATH=$(dirname "${BASH_SOURCE[0]}")/../build/bin:$PATH:/usr/local/cuda/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/sum.mlir" <<'MLIR'
func.func @total(%x: tensor<268435456xf32>) -> tensor<f32> {
  %s = tile.reduce sum %x : tensor<268435456xf32> -> tensor<f32>
  return %s : tensor<f32>
}
MLIR
cat >"$work/sum.cu" <<'CUDA'
#include <cub/device/device_reduce.cuh>
cudaError_t total(void *scratch, size_t &bytes, const float *x, float *sum) {
  return cub::DeviceReduce::Sum(scratch, bytes, x, sum, 268435456);
}
CUDA

# record NAME COMMAND...
record() {
  local start=${EPOCHREALTIME/[.,]/}
  "${@:2}"
  echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$work/$1.us"
}
for _ in 1 2 3 4 5; do
  record tile tile-compile "$work/sum.mlir" --target=cuda --arch=sm_90 --emit=ptx -o "$work/tile.ptx"
  record nvcc nvcc -ptx -arch=sm_90 "$work/sum.cu" -o "$work/cub.ptx"
done
median() { sort -n "$work/$1.us" | sed -n 3p; }
awk -v tile="$(median tile)" -v nvcc="$(median nvcc)" 'BEGIN {
  printf "tile-compile %.3f s, nvcc %.3f s: %.1f times as fast\n", tile / 1e6, nvcc / 1e6, nvcc / tile
}'
