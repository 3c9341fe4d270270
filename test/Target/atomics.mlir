// DEFINE: %{emulate} = --tile-emulate-atomics --tile-emulate-floats --tile-pack-storage \
// DEFINE:   --tile-emulate-i64 --canonicalize --tile-emulate-narrow-types --cse

// RUN: tile-opt %s --tile-attach-target=backend=cuda %{emulate} --tile-convert-to-nvvm \
// RUN:   --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=PTX
// RUN: tile-opt %s --tile-attach-target=backend=vulkan %{emulate} --tile-convert-to-spirv \
// RUN:   | FileCheck %s --check-prefix=SPIRV
// RUN: grep -v f64 %s | tile-opt --tile-attach-target=backend=webgpu %{emulate} \
// RUN:   --tile-legalize-for-wgsl | FileCheck %s --check-prefix=WGSL

// PTX: add.u32{{.*}}add.u64{{.*}}add.f64{{.*}}add.f32{{.*}}cas.b32{{.*}}add.rn.f16{{.*}}cas.b32{{.*}}ld.shared

// SPIRV: requires {{.*}}Int64Atomics
// SPIRV: spirv.AtomicIAdd <Device> <None> {{.*}}ptr<i32,
// SPIRV: spirv.AtomicIAdd <Device> <None> {{.*}}ptr<i64,
// SPIRV: spirv.AtomicCompareExchange <Device> <None> <None> {{.*}}ptr<i64,
// SPIRV-COUNT-2: spirv.AtomicCompareExchange <Device> <None> <None> {{.*}}ptr<i32,

// WGSL-COUNT-3: tile.atomic add
// WGSL-COUNT-2: tile.compare_exchange {{.*}} : i32
// WGSL: tile.read uniform
gpu.module @kernels {
  gpu.func @adds(%x: memref<?xi8>, %i: i32)
      workgroup(%shared: memref<64xi8, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    tile.add_to %i, %x[%i : i32] : i32, memref<?xi8>
    %n = tile.read %x[%i : i32] : memref<?xi8> -> i64
    tile.add_to %n, %x[%i : i32] : i64, memref<?xi8>
    %d = tile.read %x[%i : i32] : memref<?xi8> -> f64
    tile.add_to %d, %x[%i : i32] : f64, memref<?xi8>
    %f = tile.read %x[%i : i32] : memref<?xi8> -> f32
    tile.add_to %f, %x[%i : i32] : f32, memref<?xi8>
    %h = tile.read %x[%i : i32] : memref<?xi8> -> f16
    tile.add_to %h, %x[%i : i32] : f16, memref<?xi8>

    tile.write %i, %shared[%i : i32] : i32, memref<64xi8, #gpu.address_space<workgroup>>
    gpu.barrier
    %u = tile.read uniform %shared[%i : i32] : memref<64xi8, #gpu.address_space<workgroup>> -> i32
    tile.write %u, %x[%i : i32] : i32, memref<?xi8>
    gpu.return
  }
}
