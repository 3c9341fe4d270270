// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: func.func @kinds
func.func @kinds(%x: tensor<4xi32>) {
  // CHECK: tile.reduce sum %{{.+}} : tensor<4xi32> -> tensor<i32>
  %sum = tile.reduce sum %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce prod %{{.+}} : tensor<4xi32> -> tensor<i32>
  %prod = tile.reduce prod %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce min %{{.+}} : tensor<4xi32> -> tensor<i32>
  %min = tile.reduce min %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce max %{{.+}} : tensor<4xi32> -> tensor<i32>
  %max = tile.reduce max %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce argmin %{{.+}} : tensor<4xi32> -> tensor<i32>
  %argmin = tile.reduce argmin %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce argmax %{{.+}} : tensor<4xi32> -> tensor<i32>
  %argmax = tile.reduce argmax %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce and %{{.+}} : tensor<4xi32> -> tensor<i32>
  %and = tile.reduce and %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce or %{{.+}} : tensor<4xi32> -> tensor<i32>
  %or = tile.reduce or %x : tensor<4xi32> -> tensor<i32>
  // CHECK: tile.reduce xor %{{.+}} : tensor<4xi32> -> tensor<i32>
  %xor = tile.reduce xor %x : tensor<4xi32> -> tensor<i32>
  return
}

// CHECK-LABEL: func.func @axes
func.func @axes(%x: tensor<2x?x0xf32>, %scalar: tensor<f32>) {
  // CHECK: tile.reduce sum %{{.+}} axis [-1, 0] : tensor<2x?x0xf32> -> tensor<?xf32>
  %0 = tile.reduce sum %x axis [-1, 0] : tensor<2x?x0xf32> -> tensor<?xf32>
  // CHECK: tile.reduce sum %{{.+}} axis [] : tensor<2x?x0xf32> -> tensor<2x?x0xf32>
  %1 = tile.reduce sum %x axis [] : tensor<2x?x0xf32> -> tensor<2x?x0xf32>
  // CHECK: tile.reduce sum %{{.+}} keepdims : tensor<2x?x0xf32> -> tensor<1x1x1xf32>
  %2 = tile.reduce sum %x keepdims : tensor<2x?x0xf32> -> tensor<1x1x1xf32>
  // CHECK: tile.reduce argmax %{{.+}} : tensor<f32> -> tensor<i64>
  %3 = tile.reduce argmax %scalar : tensor<f32> -> tensor<i64>
  return
}

// CHECK-LABEL: func.func @modifiers
func.func @modifiers(%x: tensor<?xf16>, %bytes: tensor<?xi8>) {
  // CHECK: tile.reduce sum %{{.+}} rounding to_nearest_even : tensor<?xf16> -> tensor<f16>
  %0 = tile.reduce sum %x rounding to_nearest_even : tensor<?xf16> -> tensor<f16>
  // CHECK: tile.reduce prod %{{.+}} rounding toward_zero : tensor<?xf16> -> tensor<f32>
  %1 = tile.reduce prod %x rounding toward_zero : tensor<?xf16> -> tensor<f32>
  // CHECK: tile.reduce sum %{{.+}} rounding downward flush_to_zero exact : tensor<?xf16> -> tensor<f64>
  %2 = tile.reduce sum %x rounding downward flush_to_zero exact : tensor<?xf16> -> tensor<f64>
  // CHECK: tile.reduce min %{{.+}} flush_to_zero skip_nan : tensor<?xf16> -> tensor<f16>
  %3 = tile.reduce min %x flush_to_zero skip_nan : tensor<?xf16> -> tensor<f16>
  // CHECK: tile.reduce sum %{{.+}} unsigned {my.note} : tensor<?xi8> -> tensor<i64>
  %4 = tile.reduce sum %bytes unsigned {my.note} : tensor<?xi8> -> tensor<i64>
  return
}

// CHECK-LABEL: func.func @clauses_in_any_order
func.func @clauses_in_any_order(%x: tensor<4xf32>) {
  // CHECK: tile.reduce sum %{{.+}} axis [0] keepdims rounding upward exact :
  %0 = tile.reduce sum %x exact rounding upward keepdims axis [0] : tensor<4xf32> -> tensor<1xf32>
  return
}

// CHECK-LABEL: func.func @at_the_limits
func.func @at_the_limits(%long: tensor<2147483648xi1>, %deep: tensor<1x1x1x1x1x1x1x2xbf16>, %matrices: tensor<8xvector<3x3xf16>>) {
  // CHECK: tile.reduce argmax %{{.+}} : tensor<2147483648xi1> -> tensor<i32>
  %0 = tile.reduce argmax %long : tensor<2147483648xi1> -> tensor<i32>
  // CHECK: tile.reduce max %{{.+}} : tensor<1x1x1x1x1x1x1x2xbf16> -> tensor<bf16>
  %1 = tile.reduce max %deep : tensor<1x1x1x1x1x1x1x2xbf16> -> tensor<bf16>
  // CHECK: tile.reduce sum %{{.+}} : tensor<8xvector<3x3xf16>> -> tensor<vector<3x3xf32>>
  %2 = tile.reduce sum %matrices : tensor<8xvector<3x3xf16>> -> tensor<vector<3x3xf32>>
  return
}

// CHECK-LABEL: func.func @custom
func.func @custom(%x: tensor<?xf32>, %y: tensor<?xi1>, %cap: f32) {
  // CHECK: tile.reduce custom %{{.+}}, %{{.+}} identity [0xFF800000 : f32, true] : tensor<?xf32>, tensor<?xi1> -> tensor<f32>, tensor<i1> {
  %r:2 = tile.reduce custom %x, %y identity [0xFF800000 : f32, true] : tensor<?xf32>, tensor<?xi1> -> tensor<f32>, tensor<i1> {
  // CHECK-NEXT: ^bb0(%{{.+}}: f32, %{{.+}}: i1, %{{.+}}: f32, %{{.+}}: i1):
  ^bb0(%a: f32, %p: i1, %b: f32, %q: i1):
    %larger = arith.maximumf %a, %b : f32
    %capped = arith.minimumf %larger, %cap : f32
    %both = arith.andi %p, %q : i1
    // CHECK: tile.yield %{{.+}}, %{{.+}} : f32, i1
    tile.yield %capped, %both : f32, i1
  }
  return
}

// CHECK-LABEL: func.func @unrounded_sums
func.func @unrounded_sums(%x: tensor<?x3xf32>, %y: tensor<f64>) {
  // CHECK: tile.unrounded_sum %{{.+}} axis [-1] flush_to_zero : tensor<?x3xf32> -> tensor<16x?xi64>
  %rows = tile.unrounded_sum %x flush_to_zero axis [-1] : tensor<?x3xf32> -> tensor<16x?xi64>
  // CHECK: tile.unrounded_sum %{{.+}} : tensor<f64> -> tensor<73xi64>
  %all = tile.unrounded_sum %y : tensor<f64> -> tensor<73xi64>
  return
}
