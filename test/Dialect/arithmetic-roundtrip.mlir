// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: func.func @rounded
func.func @rounded(%a: f32, %t: tensor<?xf64>, %u: tensor<4xf32>) {
  // CHECK: tile.addf %{{.+}}, %{{.+}} : f32
  %0 = tile.addf %a, %a : f32
  // CHECK: tile.addf %{{.+}}, %{{.+}} rounding downward flush_to_zero : f32
  %1 = tile.addf %a, %a rounding downward flush_to_zero : f32
  // CHECK: tile.mulf %{{.+}}, %{{.+}} rounding upward : tensor<?xf64>
  %2 = tile.mulf %t, %t rounding upward : tensor<?xf64>
  // CHECK: tile.mulf %{{.+}}, %{{.+}} flush_to_zero : f32
  %3 = tile.mulf %a, %a flush_to_zero : f32
  // CHECK: tile.truncf %{{.+}} : f32 to f16
  %4 = tile.truncf %a : f32 to f16
  // CHECK: tile.truncf %{{.+}} rounding toward_zero : tensor<4xf32> to tensor<4xbf16>
  %5 = tile.truncf %u rounding toward_zero : tensor<4xf32> to tensor<4xbf16>
  return
}

// CHECK-LABEL: func.func @map
func.func @map(%x: tensor<8xi32>, %y: tensor<8xf32>) {
  // CHECK: tile.map %{{.+}}, %{{.+}} : tensor<8xi32>, tensor<8xf32> -> tensor<8xf32>, tensor<8xi32> {
  %r:2 = tile.map %x, %y : tensor<8xi32>, tensor<8xf32> -> tensor<8xf32>, tensor<8xi32> {
  ^bb0(%a: i32, %b: f32):
    // CHECK: tile.yield %{{.+}}, %{{.+}} : f32, i32
    tile.yield %b, %a : f32, i32
  }
  return
}
