// RUN: tile-opt %s --tile-emulate-i64 -split-input-file | FileCheck %s --implicit-check-not='{{[ x(]}}i64'

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @through_the_bits
    // CHECK: vector.bitcast {{.*}} vector<1xf64> to vector<2xi32>
    // CHECK: arith.addui_extended
    // CHECK: arith.divf
    // CHECK-NOT: scf.for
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

// -----

module attributes {tile.target = #tile.target<backend = "vulkan", native = atomics64>} {
  gpu.module @kernels {
    // CHECK-LABEL: @exchange
    // CHECK: vector.bitcast {{.*}} vector<2xi32> to vector<1xi64>
    // CHECK: vector.extract {{.*}} : i64 from vector<1xi64>
    // CHECK: tile.compare_exchange {{.*}} : i64
    // CHECK: vector.broadcast {{.*}} : i64 to vector<1xi64>
    // CHECK: vector.bitcast {{.*}} vector<1xi64> to vector<2xi32>
    gpu.func @exchange(%x: memref<?xi8>, %n: i32) -> i32 {
      %wide = arith.extsi %n : i32 to i64
      %found, %done = tile.compare_exchange %wide, %wide, %x[%n : i32] : i64, memref<?xi8>
      %low = arith.trunci %found : i64 to i32
      gpu.return %low : i32
    }
  }
}
