// RUN: tile-opt %s --tile-emulate-i64 | FileCheck %s --implicit-check-not='{{[ x(]}}i64'

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @through_the_bits
    // CHECK: vector.bitcast {{.*}} vector<1xf64> to vector<2xi32>
    // CHECK: arith.addui_extended
    // CHECK: scf.for {{.*}} -> (vector<2xi32>, vector<2xi32>)
    // CHECK: vector.bitcast {{.*}} vector<2xi32> to vector<1xf64>
    gpu.func @through_the_bits(%x: f64, %n: i32) -> f64 {
      %bits = arith.bitcast %x : f64 to i64
      %wide = arith.extsi %n : i32 to i64
      %sum = arith.addi %bits, %wide : i64
      %quotient = arith.divui %sum, %wide : i64
      %y = arith.bitcast %quotient : i64 to f64
      gpu.return %y : f64
    }
  }
}
