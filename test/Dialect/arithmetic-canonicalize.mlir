// RUN: tile-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @add_negative_zero(
// CHECK-NEXT: return %arg0
func.func @add_negative_zero(%x: f32) -> f32 {
  %c = arith.constant -0.0 : f32
  %r = tile.addf %x, %c : f32
  return %r : f32
}

// -0 + +0 is +0.
// CHECK-LABEL: @add_positive_zero_stays(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tile.addf
func.func @add_positive_zero_stays(%x: f32) -> f32 {
  %c = arith.constant 0.0 : f32
  %r = tile.addf %x, %c : f32
  return %r : f32
}

// CHECK-LABEL: @add_positive_zero_downward(
// CHECK-NEXT: return %arg0
func.func @add_positive_zero_downward(%x: f32) -> f32 {
  %c = arith.constant 0.0 : f32
  %r = tile.addf %x, %c rounding downward : f32
  return %r : f32
}

// Rounding downward, +0 + -0 is -0.
// CHECK-LABEL: @add_negative_zero_downward_stays(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tile.addf
func.func @add_negative_zero_downward_stays(%x: f32) -> f32 {
  %c = arith.constant -0.0 : f32
  %r = tile.addf %x, %c rounding downward : f32
  return %r : f32
}

// CHECK-LABEL: @add_zero_flushing_stays(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tile.addf
func.func @add_zero_flushing_stays(%x: f32) -> f32 {
  %c = arith.constant -0.0 : f32
  %r = tile.addf %x, %c flush_to_zero : f32
  return %r : f32
}

// CHECK-LABEL: @multiply_by_one(
// CHECK-NEXT: return %arg0
func.func @multiply_by_one(%x: tensor<4xf16>) -> tensor<4xf16> {
  %c = arith.constant dense<1.0> : tensor<4xf16>
  %r = tile.mulf %x, %c rounding upward : tensor<4xf16>
  return %r : tensor<4xf16>
}

// CHECK-LABEL: @multiply_by_one_flushing_stays(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tile.mulf
func.func @multiply_by_one_flushing_stays(%x: f32) -> f32 {
  %c = arith.constant 1.0 : f32
  %r = tile.mulf %x, %c flush_to_zero : f32
  return %r : f32
}

// CHECK-LABEL: @multiply_by_zero_stays(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tile.mulf
func.func @multiply_by_zero_stays(%x: f32) -> f32 {
  %c = arith.constant 0.0 : f32
  %r = tile.mulf %x, %c : f32
  return %r : f32
}

// CHECK-LABEL: @constant_on_the_left(
// CHECK-NEXT: return %arg0
func.func @constant_on_the_left(%x: f32) -> f32 {
  %c = arith.constant 1.0 : f32
  %r = tile.mulf %c, %x : f32
  return %r : f32
}

// CHECK-LABEL: @add_to_nearest(
// CHECK-NEXT: arith.constant 1.000000e+00 : f32
// CHECK-NEXT: return
func.func @add_to_nearest() -> f32 {
  %a = arith.constant 1.0 : f32
  %b = arith.constant 1.0e-10 : f32
  %r = tile.addf %a, %b : f32
  return %r : f32
}

// CHECK-LABEL: @add_upward(
// CHECK-NEXT: arith.constant 1.00000012 : f32
// CHECK-NEXT: return
func.func @add_upward() -> f32 {
  %a = arith.constant 1.0 : f32
  %b = arith.constant 1.0e-10 : f32
  %r = tile.addf %a, %b rounding upward : f32
  return %r : f32
}

// CHECK-LABEL: @cancel_downward(
// CHECK-NEXT: arith.constant -0.000000e+00 : f32
// CHECK-NEXT: return
func.func @cancel_downward() -> f32 {
  %a = arith.constant 1.0 : f32
  %b = arith.constant -1.0 : f32
  %r = tile.addf %a, %b rounding downward : f32
  return %r : f32
}

// CHECK-LABEL: @flush_operands(
// CHECK-NEXT: arith.constant -0.000000e+00 : f32
// CHECK-NEXT: return
func.func @flush_operands() -> f32 {
  %a = arith.constant 0x80400000 : f32
  %b = arith.constant 0x80400000 : f32
  %r = tile.addf %a, %b flush_to_zero : f32
  return %r : f32
}

// CHECK-LABEL: @flush_result(
// CHECK-NEXT: arith.constant 0.000000e+00 : f32
// CHECK-NEXT: return
func.func @flush_result() -> f32 {
  %a = arith.constant 0x00800000 : f32
  %b = arith.constant 0.5 : f32
  %r = tile.mulf %a, %b flush_to_zero : f32
  return %r : f32
}

// CHECK-LABEL: @round_before_flushing(
// CHECK-NEXT: arith.constant 1.17549435E-38 : f32
// CHECK-NEXT: return
func.func @round_before_flushing() -> f32 {
  %a = arith.constant 0x00800000 : f32
  %b = arith.constant 0x3F7FFFFF : f32
  %r = tile.mulf %a, %b flush_to_zero : f32
  return %r : f32
}

// CHECK-LABEL: @narrow_upward(
// CHECK-NEXT: arith.constant dense<2.580000e+02> : tensor<2xbf16>
// CHECK-NEXT: return
func.func @narrow_upward() -> tensor<2xbf16> {
  %c = arith.constant dense<256.5> : tensor<2xf32>
  %r = tile.truncf %c rounding upward : tensor<2xf32> to tensor<2xbf16>
  return %r : tensor<2xbf16>
}

// CHECK-LABEL: @narrow_without_overflow(
// CHECK-NEXT: arith.constant 6.550400e+04 : f16
// CHECK-NEXT: return
func.func @narrow_without_overflow() -> f16 {
  %c = arith.constant 1.0e+6 : f32
  %r = tile.truncf %c rounding toward_zero : f32 to f16
  return %r : f16
}
