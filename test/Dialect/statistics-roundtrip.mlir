// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s
// RUN: tile-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @statistics
// CHECK: tile.reduce std %arg0 where %arg1 axis [1] exact skip_nan correction 1 : tensor<?x4xf16> -> tensor<?xf32>
// CHECK: tile.softmax %arg0 where %arg1 axis [0] log exact : tensor<?x4xf16>
func.func @statistics(%x: tensor<?x4xf16>, %m: tensor<?x4xi1>) -> (tensor<?xf32>, tensor<?x4xf16>) {
  %s = tile.reduce std %x where %m correction 1 skip_nan axis [1] exact : tensor<?x4xf16> -> tensor<?xf32>
  %y = tile.softmax %x where %m exact log axis [0] : tensor<?x4xf16>
  return %s, %y : tensor<?xf32>, tensor<?x4xf16>
}

// A line of one element may have none left.
// CHECK-LABEL: @one_element_stays
// CHECK-COUNT-2: tile.reduce
func.func @one_element_stays(%x: tensor<f32>, %m: tensor<i1>) -> tensor<f32> {
  %a = tile.reduce max %x where %m : tensor<f32> -> tensor<f32>
  %b = tile.reduce sum %a skip_nan : tensor<f32> -> tensor<f32>
  return %b : tensor<f32>
}
