// RUN: tile-opt %s --tile-group-branches --tile-tidy | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    // CHECK-LABEL: @writes
    // CHECK: arith.muli
    // CHECK-NEXT: scf.if
    // CHECK-NEXT: memref.store
    // CHECK-NEXT: memref.store
    // CHECK-NOT: scf.if
    gpu.func @writes(%x: memref<?xi32>, %c: i1, %i: index, %v: i32) {
      scf.if %c { memref.store %v, %x[%i] : memref<?xi32> }
      %j = arith.muli %i, %i : index
      scf.if %c { memref.store %v, %x[%j] : memref<?xi32> }
      gpu.return
    }

    // A branch passes neither an access, nor what it needs of an earlier one.
    // CHECK-LABEL: @apart
    // CHECK: scf.if
    // CHECK: arith.muli
    // CHECK-NEXT: scf.if
    // CHECK: memref.load
    // CHECK-NEXT: scf.if
    gpu.func @apart(%x: memref<?xi32>, %c: i1, %i: index, %v: i32) {
      %read = scf.if %c -> i32 {
        %element = memref.load %x[%i] : memref<?xi32>
        scf.yield %element : i32
      } else {
        scf.yield %v : i32
      }
      %square = arith.muli %read, %read : i32
      scf.if %c { memref.store %square, %x[%i] : memref<?xi32> }
      %again = memref.load %x[%i] : memref<?xi32>
      scf.if %c { memref.store %again, %x[%i] : memref<?xi32> }
      gpu.return
    }
  }
}
