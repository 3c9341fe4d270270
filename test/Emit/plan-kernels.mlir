// RUN: tile-opt %s --tile-attach-target --tile-plan-kernels -split-input-file -verify-diagnostics | FileCheck %s

// In aligned memrefs it moves runs, and a whole tile needs no mask.
// CHECK-LABEL: tile.kernel private @tile_copy_kernel(
// CHECK-SAME: index_bits = 32
// CHECK: scf.if
// CHECK: tile.gather %{{[^ ]*}} : memref<?xf32>, tensor<4x2xindex> -> tensor<4x2x4xf32>
// CHECK: else
// CHECK: tile.gather %{{.*}} mask %{{.*}} -> tensor<4x2x4xf32>
// CHECK: tile.scatter {{.*}} tensor<4x2x4xf32>

// The store may overwrite what another thread has yet to load.
// CHECK-LABEL: tile.kernel private @tile_copy_kernel_1
// CHECK-NOT: tile.barrier
// CHECK: %[[TILE:.*]] = tile.gather %{{.*}} mask %[[MASK:.*]] : memref<?xf32>
// CHECK: %[[PADDED:.*]] = arith.select %[[MASK]], %[[TILE]]
// CHECK: tile.barrier
// CHECK: tile.scatter %[[PADDED]]
// CHECK: tile.plan @copy(%{{.*}}>, %{{.*}} {tile.inout}, %{{.*}}: f32) attributes {takes_grid}
// CHECK: tile.query grid_x
// CHECK-NOT: max_loop_trips
tile.kernel @copy(%from: memref<?x?xf32>, %to: memref<?x?xf32>, %padding: f32) {
  %c0 = arith.constant 0 : index
  %t = tile.load %from[%c0, %c0] padding %padding : memref<?x?xf32> -> tensor<4x8xf32>
  tile.store %t, %to[%c0, %c0] : tensor<4x8xf32>, memref<?x?xf32>
  tile.return
}

// -----

// One barrier orders the store before both loads.
// CHECK-LABEL: tile.kernel private @tile_reload_kernel
// CHECK: tile.scatter
// CHECK: tile.barrier
// CHECK: tile.gather
// CHECK-NOT: tile.barrier
// CHECK: tile.gather
tile.kernel @reload(%x: memref<?xi32>, %y: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %t = tile.iota : tensor<7xi32>
  tile.store %t, %x[%c0] : tensor<7xi32>, memref<?xi32>
  %a = tile.load %x[%c0] : memref<?xi32> -> tensor<7xi32>
  %b = tile.load %y[%c0] : memref<?xi32> -> tensor<7xi32>
  %sum = arith.addi %a, %b : tensor<7xi32>
  tile.store %sum, %y[%c0] : tensor<7xi32>, memref<?xi32>
  tile.return
}

// -----

// CHECK-LABEL: tile.plan @counted
// CHECK: tile.check limit {{.*}} "a thread would make up to {} loop trips
tile.kernel @counted(%x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %t = tile.iota : tensor<8xi32>
  scf.for %i = %c0 to %n step %c8 {
    tile.store %t, %x[%i] : tensor<8xi32>, memref<?xi32>
  }
  tile.return
}

// CHECK-LABEL: tile.plan @uncounted
// CHECK: tile.check limit {{.*}} "a loop has no known bound
tile.kernel @uncounted(%more: i1) {
  scf.while : () -> () {
    scf.condition(%more)
  } do {
    scf.yield
  }
  tile.return
}

// -----

tile.kernel @own_array() {
  // expected-error @+1 {{'memref.alloca' is not supported in a kernel}}
  %array = memref.alloca() : memref<64xf32>
  tile.return
}

// -----

tile.kernel @scalar_load(%x: memref<f32>) {
  // expected-error @+1 {{'memref.load' on a memref is not supported in a kernel}}
  %v = memref.load %x[] : memref<f32>
  tile.return
}

// -----

memref.global "private" constant @table : memref<64xf32> = dense<1.0>
tile.kernel @own_table() {
  // expected-error @+1 {{'memref.get_global' is not supported in a kernel}}
  %table = memref.get_global @table : memref<64xf32>
  tile.return
}

// -----

tile.kernel @negative_axis(%x: memref<?xf32>) {
  %last = arith.constant -1 : index
  // expected-error @+1 {{axis -1 is out of range for rank 1}}
  %n = memref.dim %x, %last : memref<?xf32>
  tile.return
}
