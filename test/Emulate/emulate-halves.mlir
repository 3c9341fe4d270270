// RUN: tile-opt %s --tile-emulate-halves --cse | FileCheck %s

module attributes {tile.target = #tile.target<backend = "cpu", native = f16|ieee_arithmetic, index_bits = 64, vector_bytes = 32>} {
  gpu.module @kernels {
    // CHECK-LABEL: @with_instructions
    // CHECK: arith.extf {{.*}} vector<8xf16> to vector<8xf32>
    // CHECK: arith.mulf {{.*}} vector<8xf32>
    // CHECK: arith.truncf
    // CHECK: arith.select {{.*}} vector<8xi16>
    gpu.func @with_instructions(%bits: vector<8xi16>, %c: vector<8xi1>) -> vector<8xi16> {
      %a = arith.bitcast %bits : vector<8xi16> to vector<8xf16>
      %p = arith.mulf %a, %a : vector<8xf16>
      %s = arith.select %c, %a, %p : vector<8xi1>, vector<8xf16>
      %r = arith.bitcast %s : vector<8xf16> to vector<8xi16>
      gpu.return %r : vector<8xi16>
    }

    // CHECK-LABEL: @without
    // CHECK-NOT: bf16
    // CHECK: gpu.return
    gpu.func @without(%bits: i16) -> i16 {
      %a = arith.bitcast %bits : i16 to bf16
      %two = arith.constant 2.0 : bf16
      %p = arith.mulf %a, %two : bf16
      %r = arith.bitcast %p : bf16 to i16
      gpu.return %r : i16
    }
  }
}
