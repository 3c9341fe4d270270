// RUN: tile-opt %s --tile-attach-target='backend=cpu arch=avx2' --tile-vectorize --cse \
// RUN:   -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: gpu.func @line
// CHECK-NOT: scf.
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK-NOT: scf.
// CHECK: arith.addf {{.*}} vector<4xf32>
// CHECK: arith.addf {{.*}} vector<2xf32>
// CHECK: arith.addf {{.*}} vector<1xf32>
// CHECK: vector.store
tile.kernel private @line(%x: memref<?xf32>, %first: index) {
  %lanes = tile.iota : tensor<8xindex>
  %firsts = tensor.splat %first : tensor<8xindex>
  %i = arith.addi %lanes, %firsts : tensor<8xindex>
  %t = tile.gather %x[%i] : memref<?xf32>, tensor<8xindex> -> tensor<8xf32>
  %s = tile.reduce custom %t identity [0.0 : f32] : tensor<8xf32> -> tensor<f32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %zero = arith.constant dense<0> : tensor<index>
  tile.scatter %s, %x[%zero] : tensor<f32>, memref<?xf32>, tensor<index>
  tile.return
}

// -----

// Scalars decide whether a masked, strided load is a plain one.
// CHECK-LABEL: gpu.func @masked(%{{.*}}: memref<?xi16>
// CHECK-NOT: vector.reduction
// CHECK: scf.if
// CHECK-NEXT: vector.load {{.*}} vector<16xi16>
// CHECK: else
// CHECK: scf.for
// CHECK: memref.load
// CHECK: {likely}
tile.kernel private @masked(%x: memref<?xbf16>, %stride: index, %count: index) {
  %lanes = tile.iota : tensor<16xindex>
  %strides = tensor.splat %stride : tensor<16xindex>
  %counts = tensor.splat %count : tensor<16xindex>
  %i = arith.muli %lanes, %strides : tensor<16xindex>
  %m = arith.cmpi slt, %lanes, %counts : tensor<16xindex>
  %t = tile.gather %x[%i] mask %m : memref<?xbf16>, tensor<16xindex> -> tensor<16xbf16>
  tile.scatter %t, %x[%lanes] : tensor<16xbf16>, memref<?xbf16>, tensor<16xindex>
  tile.return
}

// -----

tile.kernel private @odd() {
  // expected-error @below {{doesn't fit in a vector; run --tile-split-tiles first}}
  %lanes = tile.iota : tensor<3xindex>
  tile.return
}
