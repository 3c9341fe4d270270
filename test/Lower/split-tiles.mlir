// RUN: tile-opt %s --tile-split-tiles -split-input-file -verify-diagnostics | FileCheck %s

// Only what is loaded is held. The rest is worked out as it is stored.
// CHECK-LABEL: @large
// CHECK-NEXT: memref.alloca() : memref<100016xf32>
// CHECK-NOT: alloca
// CHECK: scf.for
// CHECK: tile.gather {{.*}} -> tensor<16xf32>
// CHECK: scf.for
// CHECK: arith.mulf {{.*}} tensor<16xf32>
// CHECK-NOT: 100x1000
tile.kernel private @large(%x: memref<?xf32>) {
  %i = tile.iota : tensor<100x1000xindex>
  %t = tile.gather %x[%i] : memref<?xf32>, tensor<100x1000xindex> -> tensor<100x1000xf32>
  %p = arith.mulf %t, %t : tensor<100x1000xf32>
  tile.scatter %p, %x[%i] : tensor<100x1000xf32>, memref<?xf32>, tensor<100x1000xindex>
  tile.return
}

// CHECK-LABEL: @small
// CHECK-NEXT: tile.iota : tensor<4x64xindex>
tile.kernel private @small() {
  %i = tile.iota : tensor<4x64xindex>
  tile.return
}

// -----

tile.kernel private @huge() {
  // expected-error @below {{a tile of 2097152 elements is beyond the limit of 1048576}}
  %i = tile.iota : tensor<2048x1024xindex>
  tile.return
}
