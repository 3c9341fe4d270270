// MLIR's own parser would crash on this list.
// RUN: not tile-opt %s 2>&1 | FileCheck %s
// RUN: sed 's/\[1, x\]/[1, 0]/' %s | tile-opt
// CHECK: line 7 must list its axes as integers

func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = [1, x]
  return %r : tensor<2x2xf32>
}
