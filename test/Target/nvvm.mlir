// RUN: tile-opt %s --tile-convert-to-nvvm | FileCheck %s
// RUN: tile-opt %s --tile-convert-to-nvvm --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=PTX

// CHECK: gpu.module @{{.*}} [#nvvm.target<chip = "sm_80"
// CHECK: llvm.func @step(%{{.*}}: !llvm.ptr<1>, %{{.*}}: i32) attributes {nvvm.kernel, nvvm.minctasm = 1 : i32, nvvm.reqntid = array<i32: 64, 1, 1>}
// CHECK: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<1> -> vector<4xf32>
// CHECK: "llvm.nvvm.add.rz.ftz.f"
// CHECK: "llvm.nvvm.mul.rp.f"
// CHECK: nvvm.barrier
// CHECK: llvm.fence syncscope("device") acq_rel
// CHECK-NEXT: llvm.getelementptr
// CHECK-NEXT: llvm.atomicrmw add
// CHECK-NEXT: llvm.fence syncscope("device") acq_rel

// PTX: add.rz.ftz.f32{{.*}}mul.rp.f32{{.*}}fence.acq_rel.gpu{{.*}}atom{{.*}}fence.acq_rel.gpu
module attributes {tile.target = #tile.target<backend = "cuda", arch = 80>} {
  gpu.module @kernels {
    gpu.func @step(%x: memref<?xi8>, %i: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %v = tile.read %x[%i : i32] : memref<?xi8> -> vector<4xf32>
      %a = vector.extract %v[0] : f32 from vector<4xf32>
      %b = vector.extract %v[3] : f32 from vector<4xf32>
      %s = tile.addf %a, %b rounding toward_zero flush_to_zero : f32
      %p = tile.mulf %s, %b rounding upward : f32
      tile.write %p, %x[%i : i32] : f32, memref<?xi8>
      tile.barrier
      %old = tile.atomic ordered add %i, %x[%i : i32] : memref<?xi8>
      gpu.return
    }
  }
}
