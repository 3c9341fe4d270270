// RUN: tile-opt %s --tile-disguise-selects | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @word
    // CHECK: %[[OTHER:.*]] = arith.select %{{.*}}, %c1065353217_i32, %c-2147483647_i32
    // CHECK: %[[BITS:.*]] = arith.xori %[[OTHER]], %c1_i32
    // CHECK: arith.bitcast %[[BITS]] : i32 to f32
    gpu.func @word(%c: i1) -> f32 {
      %one = arith.constant 1.0 : f32
      %zero = arith.constant -0.0 : f32
      %r = arith.select %c, %one, %zero : f32
      gpu.return %r : f32
    }

    // CHECK-LABEL: @double
    // CHECK-NOT: i64
    // CHECK: arith.constant -5.000000e-01
    // CHECK: %[[HALF:.*]] = arith.select
    // CHECK: arith.addf %[[HALF]], %[[HALF]]
    gpu.func @double(%c: i1) -> f64 {
      %one = arith.constant -1.0 : f64
      %zero = arith.constant 0.0 : f64
      %r = arith.select %c, %zero, %one : f64
      gpu.return %r : f64
    }

    // CHECK-LABEL: @same_signs
    // CHECK: %[[R:.*]] = arith.select
    // CHECK-NEXT: gpu.return %[[R]]
    gpu.func @same_signs(%c: i1) -> f32 {
      %one = arith.constant 1.0 : f32
      %zero = arith.constant 0.0 : f32
      %r = arith.select %c, %one, %zero : f32
      gpu.return %r : f32
    }
  }
}
