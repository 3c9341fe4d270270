// RUN: tile-opt %s --tile-attach-target --tile-expand-reductions --tile-assign-layouts \
// RUN:   -split-input-file -verify-diagnostics -mlir-print-local-scope | FileCheck %s

// A run stays in one thread, and a reduction keeps the other threads in place.
// CHECK-LABEL: @rows
// CHECK-SAME: workgroup_size = 64
// CHECK: tile.gather {{.*}} -> tensor<8x16x4xi32, #tile.layout<threads = [4, 16, 1], strides = [16, 1, 1]>>
// CHECK: tile.reduce {{.*}} -> tensor<8xi32, #tile.layout<threads = [4], strides = [16]>>
// CHECK-NOT: tile.convert_layout
tile.kernel private @rows(%x: memref<?xi32>) attributes {workgroup_size = 64 : i32} {
  %i = tile.iota : tensor<8x16xindex>
  %t = tile.gather %x[%i] : memref<?xi32>, tensor<8x16xindex> -> tensor<8x16x4xi32>
  %s = tile.reduce sum %t axis [1, 2] : tensor<8x16x4xi32> -> tensor<8xi32>
  %o = tile.iota : tensor<8xindex>
  tile.scatter %s, %x[%o] : tensor<8xi32>, memref<?xi32>, tensor<8xindex>
  tile.return
}

// -----

// Row sums and column sums lie in different threads, so adding them moves one.
// CHECK-LABEL: @rows_plus_columns
// CHECK-SAME: workgroup_size = 64
// CHECK-COUNT-1: tile.convert_layout
// CHECK-NOT: tile.convert_layout
tile.kernel private @rows_plus_columns(%x: memref<?xi32>) {
  %i = tile.iota : tensor<8x8xindex>
  %t = tile.gather %x[%i] : memref<?xi32>, tensor<8x8xindex> -> tensor<8x8xi32>
  %rows = tile.reduce sum %t axis [1] : tensor<8x8xi32> -> tensor<8xi32>
  %columns = tile.reduce sum %t axis [0] : tensor<8x8xi32> -> tensor<8xi32>
  %both = arith.addi %rows, %columns : tensor<8xi32>
  %o = tile.iota : tensor<8xindex>
  tile.scatter %both, %x[%o] : tensor<8xi32>, memref<?xi32>, tensor<8xindex>
  tile.return
}

// -----

tile.kernel private @crowded(%x: memref<?xi32>) attributes {workgroup_size = 1 : i32} {
  // expected-error @+1 {{each thread would hold 2048 elements}}
  %i = tile.iota : tensor<2048xindex>
  %t = arith.constant dense<0> : tensor<2048xi32>
  tile.scatter %t, %x[%i] : tensor<2048xi32>, memref<?xi32>, tensor<2048xindex>
  tile.return
}

// -----

// expected-error @+1 {{a workgroup of 2048 threads is beyond the limit of 1024}}
tile.kernel private @wide() attributes {workgroup_size = 2048 : i32} {
  tile.return
}

// -----

// A source needs no user.
// CHECK-LABEL: @unused
// CHECK: tile.return
tile.kernel private @unused(%v: f32) {
  %i = tile.iota : tensor<8xindex>
  %c = arith.constant dense<0> : tensor<8xi32>
  %s = tensor.splat %v : tensor<8xf32>
  tile.return
}
