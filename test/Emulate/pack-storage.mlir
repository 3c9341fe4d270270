// RUN: tile-opt %s --tile-pack-storage | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = storage16>} {
  gpu.module @kernels {
    // CHECK-LABEL: @vector
    // CHECK: %[[WORDS:.*]] = tile.read {{.*}} -> vector<4xi32>
    // CHECK: %[[WORD:.*]] = vector.extract %[[WORDS]][2]
    // CHECK: arith.shrui %[[WORD]], %c16_i32
    // CHECK-NOT: vector<8xf16>
    gpu.func @vector(%x: memref<?xi8>, %i: i32) -> f16 {
      %v = tile.read %x[%i : i32] : memref<?xi8> -> vector<8xf16>
      %e = vector.extract %v[5] : f16 from vector<8xf16>
      gpu.return %e : f16
    }

    // CHECK-LABEL: @with_storage
    // CHECK: tile.write {{.*}} : i16
    gpu.func @with_storage(%x: memref<?xi8>, %i: i32, %v: bf16) {
      tile.write %v, %x[%i : i32] : bf16, memref<?xi8>
      gpu.return
    }

    // CHECK-LABEL: @workgroup_memory
    // CHECK-COUNT-4: tile.write {{.*}} : i32
    // CHECK: tile.read {{.*}} -> i32
    gpu.func @workgroup_memory(%x: memref<?xi8>, %i: i32) -> f16
        workgroup(%shared: memref<64xi8, #gpu.address_space<workgroup>>) {
      %v = tile.read %x[%i : i32] : memref<?xi8> -> vector<8xf16>
      tile.write %v, %shared[%i : i32] : vector<8xf16>, memref<64xi8, #gpu.address_space<workgroup>>
      %e = tile.read %shared[%i : i32] : memref<64xi8, #gpu.address_space<workgroup>> -> f16
      gpu.return %e : f16
    }

    // CHECK-LABEL: @without_storage
    // CHECK: %[[WORD:.*]] = arith.divui %{{.*}}, %c4_i32
    // CHECK: tile.atomic and %{{.*}}[%[[WORD]] : i32]
    // CHECK: tile.atomic or %{{.*}}[%[[WORD]] : i32]
    // CHECK-NOT: tile.write
    gpu.func @without_storage(%x: memref<?xi8>, %i: i32, %v: i8) {
      tile.write %v, %x[%i : i32] : i8, memref<?xi8>
      gpu.return
    }
  }
}
