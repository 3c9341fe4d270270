// RUN: tile-opt %s --tile-attach-target=backend=vulkan --tile-fuse > %t
// RUN: FileCheck %s < %t
// Fusing again adds no copy.
// RUN: tile-opt %t --tile-fuse | FileCheck %s
// RUN: tile-opt %t --tile-select --tile-emit | FileCheck %s --check-prefix=PLAN

// Each part is written where it belongs, with the work before it.
// CHECK:      %[[A:.*]] = tile.fused
// CHECK:        arith.mulf
// CHECK:      %[[B:.*]] = tile.fused
// CHECK-NOT:  tile.fused
// CHECK:      %[[ALL:.*]] = tensor.concat dim(0) %[[A]], %[[B]]
// CHECK-NEXT: return %[[ALL]]
// PLAN:       tile.plan @joined
// PLAN-NOT:   tile.scratch
// PLAN:       tile.data dense<[1.000000e+00, 2.000000e+00]>
// PLAN-NOT:   tile.scratch
func.func @joined(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<5xf32> {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a = arith.mulf %x, %w : tensor<2xf32>
  %all = tensor.concat dim(0) %a, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %all : tensor<5xf32>
}
