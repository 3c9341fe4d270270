// RUN: tile-opt %s --tile-distribute --canonicalize -split-input-file -verify-diagnostics | FileCheck %s

// Two registers merge in the thread, 8 lanes by shuffles and 4 subgroups through
// workgroup memory. Only the first thread stores.
// CHECK-LABEL: gpu.func @total(%{{.*}}: memref<?xi8>) workgroup(%{{.*}} : memref<128xi8
// CHECK-COUNT-2: tile.read {{.*}} -> vector<4xi32>
// CHECK-COUNT-3: gpu.shuffle xor
// CHECK-NOT: gpu.shuffle
// CHECK: tile.write {{.*}}workgroup
// CHECK: gpu.barrier
// CHECK-COUNT-4: tile.read {{.*}}workgroup
// CHECK: scf.if
// CHECK-NEXT: tile.write
!indices = tensor<64xindex, #tile.layout<threads = [32], strides = [1]>>
!runs = tensor<64x4xi32, #tile.layout<threads = [32, 1], strides = [1, 1]>>
!total = tensor<i32, #tile.layout<threads = [], strides = []>>
!place = tensor<index, #tile.layout<threads = [], strides = []>>
module attributes {tile.target = #tile.target<backend = "vulkan", min_subgroup_size = 8, max_subgroup_size = 32>} {
  tile.kernel private @total(%x: memref<?xi32>) attributes {workgroup_size = 32 : i32} {
    %i = tile.iota : !indices
    %t = tile.gather %x[%i] : memref<?xi32>, !indices -> !runs
    %s = tile.reduce custom %t identity [0 : i32] : !runs -> !total {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tile.yield %c : i32
    }
    %o = tile.iota : !place
    tile.scatter %s, %x[%o] : !total, memref<?xi32>, !place
    tile.return
  }
}

// -----

// CHECK-LABEL: gpu.module @ticket {
// CHECK: gpu.func @ticket(%[[COUNTERS:.*]]: memref<?xi8>, %{{.*}}: i32, %{{.*}}: vector<2xi32>)
// CHECK: tile.barrier
// CHECK: tile.atomic ordered add %{{.*}}, %[[COUNTERS]]
// CHECK: tile.atomic and %c0_i32, %[[COUNTERS]]
// CHECK: tile.barrier
// CHECK-LABEL: gpu.module @doubles {
// CHECK: gpu.func @doubles
module attributes {tile.target = #tile.target<backend = "vulkan", native = f64|device_ordering>} {
  tile.kernel private @ticket(%n: index, %counters: memref<?xi32>, %wide: i64)
      attributes {workgroup_size = 4 : i32} {
    %last = tile.ticket %counters[%n] of %n : memref<?xi32>
    tile.return
  }
  tile.kernel private @doubles(%x: f64) attributes {workgroup_size = 4 : i32} {
    tile.return
  }
}

// -----

// CHECK-LABEL: gpu.module @whole {
// CHECK-NEXT: gpu.func @whole
// CHECK-LABEL: gpu.module @odd {
// CHECK-NEXT: gpu.func @odd
// CHECK-LABEL: gpu.module @again {
// CHECK-NEXT: gpu.func @again
module attributes {tile.target = #tile.target<backend = "vulkan", min_subgroup_size = 4>} {
  tile.kernel private @whole() attributes {workgroup_size = 128 : i32} {
    tile.return
  }
  tile.kernel private @odd() attributes {workgroup_size = 7 : i32} {
    tile.return
  }
  tile.kernel private @again() attributes {workgroup_size = 7 : i32} {
    tile.return
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  // expected-error @+1 {{this needs f64, which the device lacks}}
  tile.kernel private @doubles(%x: f64) attributes {workgroup_size = 4 : i32} {
    tile.return
  }
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
  tile.kernel private @early() attributes {workgroup_size = 4 : i32} {
    // expected-error @+1 {{needs a layout; run --tile-assign-layouts first}}
    %i = tile.iota : tensor<4xi32>
    tile.return
  }
}

// -----

!rows = tensor<128x64xi32, #tile.layout<threads = [128, 1], strides = [1, 1]>>
!columns = tensor<128x64xi32, #tile.layout<threads = [2, 64], strides = [64, 1]>>
module attributes {tile.target = #tile.target<backend = "vulkan">} {
  // expected-error @+1 {{needs 32768 bytes of workgroup memory, beyond the limit of 16384}}
  tile.kernel private @greedy() attributes {workgroup_size = 128 : i32} {
    %i = tile.iota : !rows
    %j = tile.convert_layout %i : !rows -> !columns
    tile.return
  }
}

// -----

// Halves are staged as whole vectors, once for all the trips of the loop.
// CHECK-LABEL: gpu.func @take(%{{.*}}) workgroup(%{{.*}} : memref<512xi8
// CHECK: tile.write {{.*}} vector<8xf16>, {{.*}}workgroup
// CHECK: gpu.barrier
// CHECK: scf.for
// CHECK-NOT: gpu.barrier
// CHECK: tile.read {{.*}}workgroup{{.*}} -> f16
!indices = tensor<32xindex, #tile.layout<threads = [32], strides = [1]>>
!runs = tensor<32x8xf16, #tile.layout<threads = [32, 1], strides = [1, 1]>>
!taken = tensor<32xf16, #tile.layout<threads = [32], strides = [1]>>
module attributes {tile.target = #tile.target<backend = "vulkan">} {
  tile.kernel private @take(%x: memref<?xf16>, %out: memref<?xf16>, %n: index)
      attributes {workgroup_size = 32 : i32} {
    %c1 = arith.constant 1 : index
    %i = tile.iota : !indices
    %t = tile.gather %x[%i] : memref<?xf16>, !indices -> !runs
    scf.for %k = %c1 to %n step %c1 {
      %ks = tensor.splat %k : !indices
      %j = arith.addi %i, %ks : !indices
      %p = tile.take %t[%j] : !runs, !indices -> !taken
      tile.scatter %p, %out[%i] : !taken, memref<?xf16>, !indices
    }
    tile.return
  }
}
