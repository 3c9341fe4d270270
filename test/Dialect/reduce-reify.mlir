// RUN: tile-opt %s --resolve-shaped-type-result-dims | FileCheck %s

// CHECK-LABEL: @kept_axis
// CHECK: %[[C2:.+]] = arith.constant 2 : index
// CHECK: %[[N:.+]] = tensor.dim %arg0, %[[C2]]
// CHECK-NEXT: return %[[N]]
func.func @kept_axis(%x: tensor<?x?x?xf32>) -> index {
  %c1 = arith.constant 1 : index
  %r = tile.reduce sum %x axis [-2] : tensor<?x?x?xf32> -> tensor<?x?xf32>
  %n = tensor.dim %r, %c1 : tensor<?x?xf32>
  return %n : index
}

// CHECK-LABEL: @keepdims
// CHECK: %[[C1:.+]] = arith.constant 1 : index
// CHECK: %[[N:.+]] = tensor.dim %arg0, %[[C1]]
// CHECK-NEXT: return %[[C1]], %[[N]]
func.func @keepdims(%x: tensor<?x?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = tile.reduce argmax %x axis [0] keepdims : tensor<?x?xf32> -> tensor<1x?xi32>
  %one = tensor.dim %r, %c0 : tensor<1x?xi32>
  %n = tensor.dim %r, %c1 : tensor<1x?xi32>
  return %one, %n : index, index
}

// Every result has the first operand's extents.
// CHECK-LABEL: @second_result
// CHECK-NOT: tile.reduce
// CHECK: %[[N:.+]] = tensor.dim %arg0
// CHECK-NEXT: return %[[N]]
func.func @second_result(%x: tensor<?x4xi32>, %y: tensor<?x4xi8>) -> index {
  %c0 = arith.constant 0 : index
  %r:2 = tile.reduce custom %x, %y axis [1] identity [0 : i32, 0 : i8]
      : tensor<?x4xi32>, tensor<?x4xi8> -> tensor<?xi32>, tensor<?xi8> {
  ^bb0(%a: i32, %p: i8, %b: i32, %q: i8):
    %sum = arith.addi %a, %b : i32
    %bits = arith.ori %p, %q : i8
    tile.yield %sum, %bits : i32, i8
  }
  %n = tensor.dim %r#1, %c0 : tensor<?xi8>
  return %n : index
}
