// RUN: tile-opt %s --tile-expand-math | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = f64|i64>} {
  gpu.module @kernels {
    // Only `arcp` allows the device's own division, and only in `f32`.
    // CHECK-LABEL: @divisions
    // CHECK-NEXT: arith.divf {{.*}} fastmath<arcp> : f32
    // CHECK-NEXT: arith.divf {{.*}} fastmath<fast> : f32
    // CHECK-NEXT: call {{.*}} -> f32
    // CHECK-NEXT: call {{.*}} -> f32
    // CHECK-NEXT: call {{.*}} -> f64
    gpu.func @divisions(%a: f32, %b: f32, %c: f64, %d: f64) -> (f32, f64) {
      %0 = arith.divf %a, %b fastmath<arcp> : f32
      %1 = arith.divf %0, %b fastmath<fast> : f32
      %2 = arith.divf %1, %b fastmath<nnan> : f32
      %3 = arith.divf %2, %b : f32
      %4 = arith.divf %c, %d fastmath<arcp> : f64
      gpu.return %3, %4 : f32, f64
    }
  }
}
