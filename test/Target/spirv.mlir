// RUN: tile-opt %s --tile-convert-to-spirv -split-input-file -verify-diagnostics | FileCheck %s

// CHECK: spirv.module Logical GLSL450 requires #spirv.vce<v1.3,
// CHECK-SAME: GroupNonUniformShuffle{{.*}}SignedZeroInfNanPreserve, RoundingModeRTE], [SPV_KHR_float_controls]
// One buffer, seen as two types, and then the scalars.
// CHECK-DAG: bind(0, 0) {aliased, coherent} : {{.*}}rtarray<vector<4xi32>, stride=16>
// CHECK-DAG: bind(0, 0) {aliased, coherent} : {{.*}}rtarray<i32, stride=4>
// CHECK-DAG: bind(0, 1) : {{.*}}Uniform>
// CHECK-DAG: built_in("SubgroupLocalInvocationId")
// CHECK: spirv.FAdd {{.*}} {no_contraction}
// CHECK: spirv.GroupNonUniformShuffleXor <Subgroup>
// CHECK: spirv.ControlBarrier <Workgroup>, <Device>, <AcquireRelease|UniformMemory|WorkgroupMemory>
// CHECK: spirv.AtomicIAdd <Device> <AcquireRelease|UniformMemory>
// CHECK: spirv.ExecutionMode @step "LocalSize", 128, 1, 1
// CHECK: spirv.ExecutionMode @step "SignedZeroInfNanPreserve", 32
// CHECK: spirv.ExecutionMode @step "RoundingModeRTE", 32
module attributes {tile.target = #tile.target<backend = "vulkan", native = ieee_specials>} {
  gpu.module @kernels {
    gpu.func @step(%x: memref<?xi8>, %n: i32) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %thread = gpu.thread_id x
      %i = arith.index_cast %thread : index to i32
      %v = tile.read %x[%i : i32] : memref<?xi8> -> vector<4xi32>
      %word = vector.extract %v[1] : i32 from vector<4xi32>
      %a = arith.bitcast %word : i32 to f32
      %s = tile.addf %a, %a : f32
      %bits = arith.bitcast %s : f32 to i32
      %other, %valid = gpu.shuffle xor %bits, %n, %n : i32
      tile.barrier
      %old = tile.atomic ordered add %other, %x[%i : i32] : memref<?xi8>
      gpu.return
    }
  }
}

// -----

// A loop that makes no trip gives its initial values.
// CHECK-LABEL: spirv.func @empty_loop
// CHECK: spirv.mlir.loop
// CHECK: %[[LAST:.*]] = spirv.Load "Function"
// CHECK: spirv.Select %{{.*}}, %[[LAST]], %cst1_i32
module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    gpu.func @empty_loop(%x: memref<?xi8>, %n: i32) kernel {
      %c1 = arith.constant 1 : i32
      %r = scf.for %i = %c1 to %n step %c1 iter_args(%p = %c1) -> i32 : i32 {
        %next = arith.muli %p, %i : i32
        scf.yield %next : i32
      }
      tile.write %r, %x[%c1 : i32] : i32, memref<?xi8>
      gpu.return
    }
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  gpu.module @kernels {
    gpu.func @not_dropped(%n: i32) kernel {
      %a = arith.bitcast %n : i32 to f32
      // expected-error @+1 {{has no form in SPIR-V}}
      %s = tile.addf %a, %a rounding upward : f32
      gpu.return
    }
  }
}
