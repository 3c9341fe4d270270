// RUN: tile-opt %s --tile-attach-target=arch=sm_90 --tile-expand-reductions | FileCheck %s --check-prefixes=CHECK,NATIVE
// RUN: tile-opt %s --tile-attach-target=arch=sm_75 --tile-expand-reductions | FileCheck %s --check-prefixes=CHECK,KEYS

// Rounding downward, the neutral zero is the positive one.
// CHECK-LABEL: @half_sum
// CHECK: %[[WIDE:.*]] = arith.extf {{.*}} to tensor<8xf32>
// CHECK: tile.reduce custom %[[WIDE]] axis [0] identity [0.000000e+00 : f32]
// CHECK: tile.addf {{.*}} rounding downward
// CHECK: tile.truncf {{.*}} rounding downward
tile.kernel @half_sum(%x: memref<8xf16>, %i: index) {
  %t = tile.load %x[%i] : memref<8xf16> -> tensor<8xf16>
  %s = tile.reduce sum %t rounding downward : tensor<8xf16> -> tensor<f16>
  tile.return
}

// CHECK-LABEL: @largest
// NATIVE: identity [0xFF800000 : f32]
// NATIVE: arith.maximumf
// KEYS: identity [-2147483648 : i32]
// KEYS: arith.maxsi
tile.kernel @largest(%x: memref<8xf32>, %i: index) {
  %t = tile.load %x[%i] : memref<8xf32> -> tensor<8xf32>
  %s = tile.reduce max %t : tensor<8xf32> -> tensor<f32>
  tile.return
}

// The state is a key and a position, and padding has the last position.
// CHECK-LABEL: @position
// CHECK: arith.extui {{.*}} to tensor<2x8xi32>
// CHECK: tile.iota axis 1
// CHECK: tile.reduce custom {{.*}} axis [1] identity [2147483647 : i32, 2147483647 : i32]
// CHECK: arith.extui {{.*}} to tensor<2xi64>
tile.kernel @position(%x: memref<2x8xi8>, %i: index) {
  %t = tile.load %x[%i, %i] : memref<2x8xi8> -> tensor<2x8xi8>
  %s = tile.reduce argmin %t axis [1] unsigned : tensor<2x8xi8> -> tensor<2xi64>
  tile.return
}
