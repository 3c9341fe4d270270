// RUN: tile-opt %s --tile-unpack-vectors --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @axes
// CHECK-SAME: tensor<?x5x3x3xf16>) -> (tensor<3x3xf32>, tensor<?x1x3x3xf16>, tensor<5x?x3x3xf16>)
!m = vector<3x3xf16>
func.func @axes(%x: tensor<?x5x!m>) -> (tensor<vector<3x3xf32>>, tensor<?x1x!m>, tensor<5x?x!m>) {
  // CHECK: tile.reduce sum %arg0 axis [0, 1] :
  %all = tile.reduce sum %x : tensor<?x5x!m> -> tensor<vector<3x3xf32>>
  // CHECK: tile.reduce sum %arg0 axis [1] keepdims rounding upward :
  %last = tile.reduce sum %x axis [-1] keepdims rounding upward : tensor<?x5x!m> -> tensor<?x1x!m>
  // CHECK: tile.transpose %arg0 [1, 0, 2, 3]
  %turned = tile.transpose %x [1, 0] : tensor<?x5x!m> -> tensor<5x?x!m>
  return %all, %last, %turned : tensor<vector<3x3xf32>>, tensor<?x1x!m>, tensor<5x?x!m>
}

// CHECK-LABEL: func.func @splat
// CHECK: %[[ONE:.+]] = tile.reshape %arg0 : tensor<2xf32> -> tensor<1x2xf32>
// CHECK: tile.broadcast %[[ONE]] sizes [%arg1] : tensor<1x2xf32> -> tensor<?x2xf32>
func.func @splat(%v: vector<2xf32>, %n: index) -> tensor<?xvector<2xf32>> {
  %t = tensor.splat %v[%n] : tensor<?xvector<2xf32>>
  return %t : tensor<?xvector<2xf32>>
}

// CHECK-LABEL: tile.kernel @padding(%arg0: memref<?x2xi32>
tile.kernel @padding(%x: memref<?xvector<2xi32>, strided<[?], offset: ?>>, %i: index) {
  %same = arith.constant dense<7> : vector<2xi32>
  %mixed = arith.constant dense<[1, 2]> : vector<2xi32>
  // CHECK: tile.load %arg0[%arg1, %c0{{.*}}] padding %c7_i32
  %a = tile.load %x[%i] padding %same
      : memref<?xvector<2xi32>, strided<[?], offset: ?>> -> tensor<4xvector<2xi32>>
  // CHECK: %[[B:.+]] = tile.load %arg0[%arg1, %c0{{.*}}] :
  // CHECK: arith.select %{{.+}}, %[[B]], %{{.+}} : tensor<4x2xi1>, tensor<4x2xi32>
  %b = tile.load %x[%i] padding %mixed
      : memref<?xvector<2xi32>, strided<[?], offset: ?>> -> tensor<4xvector<2xi32>>
  tile.return
}

// -----

// expected-error @below {{has 9 axes, counting its vectors', beyond the limit of 8}}
func.func @rank(%x: tensor<1x1x1x1x1x1x1xvector<3x3xf32>>) {
  return
}

// -----

// expected-error @below {{expected vectors of a fixed size, got 'vector<[4]xf32>'}}
func.func @scalable(%x: tensor<2xvector<[4]xf32>>) {
  return
}

// -----

tile.kernel @unknown(%x: f32) {
  // expected-error @below {{'vector.broadcast' on vectors can't be compiled}}
  %v = vector.broadcast %x : f32 to vector<4xf32>
  tile.return
}
