// RUN: tile-opt %s --tile-simplify-ops | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    // CHECK-LABEL: @ordered
    // CHECK-NOT: arith.cmpf
    // CHECK: arith.cmpi ugt, %{{.*}}, %c-16777216_i32
    gpu.func @ordered(%a: f32, %b: f32) -> i1 {
      %r = arith.cmpf ord, %a, %b : f32
      gpu.return %r : i1
    }

    // CHECK-LABEL: @wide_loop
    // CHECK: scf.for %[[TRIP:.*]] = %c0_i32 {{.*}} -> (i64) : i32
    // CHECK: arith.extui %[[TRIP]] : i32 to i64
    gpu.func @wide_loop(%a: i64, %b: i64) -> i64 {
      %r = scf.for %i = %a to %b step %a iter_args(%last = %a) -> i64 : i64 {
        scf.yield %i : i64
      }
      gpu.return %r : i64
    }
  }
}
