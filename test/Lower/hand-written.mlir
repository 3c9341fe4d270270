// RUN: tile-opt %s --tile-attach-target=backend=cuda --tile-plan-kernels \
// RUN:   --tile-expand-reductions --tile-assign-layouts -mlir-print-local-scope \
// RUN:   | tee %t | FileCheck %s --check-prefix=LAYOUT
// RUN: tile-opt %t --tile-distribute --canonicalize | FileCheck %s

// A subgroup takes each row, 16 bytes to a thread, and so needs only the barrier
// between the loads and a store that might overlap them.
// LAYOUT-LABEL: @tile_rows_kernel(
// LAYOUT: tensor<8x1024xf32, #tile.layout<threads = [8, 32], strides = [32, 1], widths = [1, 4]>>
// CHECK-LABEL: gpu.func @tile_rows_kernel(
// CHECK-NOT: workgroup(
// CHECK-COUNT-8: tile.read {{.*}} -> vector<4xf32>
// CHECK-NOT: gpu.barrier
// CHECK: tile.barrier
// CHECK-NOT: barrier
// CHECK: gpu.return
tile.kernel @rows(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<8x1024xf32>
  %s = tile.reduce sum %t axis [1] : tensor<8x1024xf32> -> tensor<8xf32>
  tile.store %s, %sums[%c0] : tensor<8xf32>, memref<?xf32>
  tile.return
}

// Each reduction has memory of its own and one barrier, and the second serves
// the store too.
// CHECK-LABEL: gpu.func @tile_range_kernel(
// CHECK: gpu.barrier
// CHECK-NOT: gpu.barrier
// CHECK: tile.barrier
// CHECK-NOT: barrier
// CHECK: gpu.return
tile.kernel @range(%x: memref<?xf32>, %out: memref<f32>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0] : memref<?xf32> -> tensor<4096xf32>
  %low = tile.reduce min %t : tensor<4096xf32> -> tensor<f32>
  %high = tile.reduce max %t : tensor<4096xf32> -> tensor<f32>
  %range = arith.subf %high, %low : tensor<f32>
  tile.store %range, %out[] : tensor<f32>, memref<f32>
  tile.return
}
