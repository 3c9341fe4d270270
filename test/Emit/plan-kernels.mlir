// RUN: tile-opt %s --tile-attach-target --tile-plan-kernels -split-input-file -verify-diagnostics | FileCheck %s

// The store may overwrite what another thread has yet to load.
// CHECK-LABEL: tile.kernel private @tile_copy_kernel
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

tile.kernel @scalar_load(%x: memref<f32>) {
  // expected-error @+1 {{'memref.load' on a memref is not supported in a kernel}}
  %v = memref.load %x[] : memref<f32>
  tile.return
}
