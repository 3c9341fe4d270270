// RUN: tile-opt %s --tile-emulate-atomics -split-input-file -verify-diagnostics | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64|i64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @word
    // CHECK-NEXT: tile.atomic add
    // CHECK-NEXT: gpu.return
    gpu.func @word(%x: memref<?xi8>, %i: i32, %v: i32) {
      tile.add_to %v, %x[%i : i32] : i32, memref<?xi8>
      gpu.return
    }

    // CHECK-LABEL: @carry
    // CHECK: %[[OLD:.*]] = tile.atomic add %[[LOW:.*]], %{{.*}}[%[[FIRST:.*]] : i32]
    // CHECK: %[[NEW:.*]] = arith.addi %[[OLD]], %[[LOW]]
    // CHECK: arith.cmpi ult, %[[NEW]], %[[OLD]]
    // CHECK: %[[SECOND:.*]] = arith.addi %[[FIRST]], %c1_i32
    // CHECK: tile.atomic add %{{.*}}[%[[SECOND]] : i32]
    gpu.func @carry(%x: memref<?xi8>, %i: i32, %v: i64) {
      tile.add_to %v, %x[%i : i32] : i64, memref<?xi8>
      gpu.return
    }

    // CHECK-LABEL: @part_of_a_word
    // CHECK: %[[WORD:.*]] = arith.divui %{{.*}}, %c2_i32
    // CHECK: scf.while (%[[OLD:.*]] = %c0_i32
    // CHECK: tile.addf {{.*}} : bf16
    // CHECK: %[[FOUND:.*]], %{{.*}} = tile.compare_exchange %[[OLD]], %{{.*}}[%[[WORD]] : i32] : i32
    // CHECK: scf.condition(%{{.*}}) %[[FOUND]]
    gpu.func @part_of_a_word(%x: memref<?xi8>, %i: i32, %v: bf16) {
      tile.add_to %v, %x[%i : i32] : bf16, memref<?xi8>
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64|i64|atomics64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @wide
    // CHECK-NEXT: tile.add_to {{.*}} : i64
    // CHECK: tile.addf {{.*}} : f64
    // CHECK: tile.compare_exchange {{.*}} : i64
    gpu.func @wide(%x: memref<?xi8>, %i: i32, %n: i64, %v: f64) {
      tile.add_to %n, %x[%i : i32] : i64, memref<?xi8>
      tile.add_to %v, %x[%i : i32] : f64, memref<?xi8>
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "cuda", arch = 75, native = f64|float_atomics>} {
  gpu.module @kernels {
    // The device's own addition takes no f32 under 2^-101, as it may flush.
    // CHECK-LABEL: @floats
    // CHECK-NEXT: tile.add_to {{.*}} : f64
    // CHECK: %[[LARGE:.*]] = arith.cmpi sge, %{{.*}}, %c[[#0x0D000000]]_i32
    // CHECK: scf.if %[[LARGE]]
    // CHECK-NEXT: tile.add_to {{.*}} : f32
    // CHECK: scf.if
    // CHECK: tile.compare_exchange
    gpu.func @floats(%x: memref<?xi8>, %i: i32, %d: f64, %f: f32) {
      tile.add_to %d, %x[%i : i32] : f64, memref<?xi8>
      tile.add_to %f, %x[%i : i32] : f32, memref<?xi8>
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64|i64>} {
  gpu.module @kernels {
    gpu.func @refused(%x: memref<?xi8>, %i: i32, %v: f64) {
      // expected-error @+1 {{an atomic addition of f64 needs atomics64, which the device lacks}}
      tile.add_to %v, %x[%i : i32] : f64, memref<?xi8>
      gpu.return
    }
  }
}
