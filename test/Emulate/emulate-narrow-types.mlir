// RUN: tile-opt %s --tile-emulate-narrow-types -split-input-file -verify-diagnostics | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = storage8>} {
  gpu.module @kernels {
    // CHECK-LABEL: @bytes
    // CHECK: %[[BYTE:.*]] = tile.read {{.*}} -> i8
    // CHECK: arith.extui %[[BYTE]] : i8 to i32
    // CHECK: arith.shrsi {{.*}} : i32
    // CHECK: %[[Q:.*]] = arith.divsi {{.*}} : i32
    // CHECK: %[[BITS:.*]] = arith.andi %[[Q]], %c255_i32
    // CHECK: arith.trunci %[[BITS]] : i32 to i8
    gpu.func @bytes(%x: memref<?xi8>, %i: i32) {
      %v = tile.read %x[%i : i32] : memref<?xi8> -> i8
      %c = arith.constant -3 : i8
      %q = arith.divsi %v, %c : i8
      tile.write %q, %x[%i : i32] : i8, memref<?xi8>
      gpu.return
    }

    // CHECK-LABEL: @halves
    // CHECK-NOT: bf16
    // CHECK: scf.for {{.*}} -> (i32)
    // CHECK: arith.mulf {{.*}} : f32
    // CHECK-NOT: bf16
    gpu.func @halves(%n: i32, %x: f32) -> f32 {
      %h = arith.truncf %x : f32 to bf16
      %r = scf.for %i = %n to %n step %n iter_args(%p = %h) -> bf16 : i32 {
        %next = arith.mulf %p, %h : bf16
        scf.yield %next : bf16
      }
      %w = arith.extf %r : bf16 to f32
      gpu.return %w : f32
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    gpu.func @width_matters(%x: i32) {
      %b = arith.trunci %x : i32 to i8
      // expected-error @+1 {{'arith.mului_extended' on 8- and 16-bit types is not supported}}
      %low, %high = arith.mului_extended %b, %b : i8
      gpu.return
    }
  }
}
