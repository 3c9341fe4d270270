// RUN: tile-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @no_axes(
// CHECK-NEXT: return %arg0
func.func @no_axes(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = tile.reduce sum %x axis [] : tensor<?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @unit_axis(
// CHECK-NEXT: return %arg0
func.func @unit_axis(%x: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %r = tile.reduce max %x axis [1] keepdims skip_nan : tensor<?x1xf32> -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// CHECK-LABEL: @rank_0(
// CHECK-NEXT: return %arg0
func.func @rank_0(%x: tensor<f16>) -> tensor<f16> {
  %r = tile.reduce prod %x rounding upward : tensor<f16> -> tensor<f16>
  return %r : tensor<f16>
}

// CHECK-LABEL: @dynamic_axis_stays(
// CHECK-NEXT: tile.reduce sum
func.func @dynamic_axis_stays(%x: tensor<?xf32>) -> tensor<1xf32> {
  %r = tile.reduce sum %x keepdims : tensor<?xf32> -> tensor<1xf32>
  return %r : tensor<1xf32>
}

// CHECK-LABEL: @widening_stays(
// CHECK-NEXT: tile.reduce sum %arg0 axis []
func.func @widening_stays(%x: tensor<4xi8>) -> tensor<4xi32> {
  %r = tile.reduce sum %x axis [] : tensor<4xi8> -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @flush_stays(
// CHECK-NEXT: tile.reduce sum %arg0 flush_to_zero
func.func @flush_stays(%x: tensor<f32>) -> tensor<f32> {
  %r = tile.reduce sum %x flush_to_zero : tensor<f32> -> tensor<f32>
  return %r : tensor<f32>
}

// It makes a NaN canonical.
// CHECK-LABEL: @exact_stays(
// CHECK-NEXT: tile.reduce sum %arg0 exact
func.func @exact_stays(%x: tensor<f32>) -> tensor<f32> {
  %r = tile.reduce sum %x exact : tensor<f32> -> tensor<f32>
  return %r : tensor<f32>
}

// The types agree, but the result is an index.
// CHECK-LABEL: @index_stays(
// CHECK-NEXT: tile.reduce argmax
func.func @index_stays(%x: tensor<1xi32>) -> tensor<1xi32> {
  %r = tile.reduce argmax %x keepdims : tensor<1xi32> -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// CHECK-LABEL: @axes_ascend(
// CHECK-NEXT: tile.reduce sum %arg0 axis [0, 2] :
func.func @axes_ascend(%x: tensor<2x3x4xf32>) -> tensor<3xf32> {
  %r = tile.reduce sum %x axis [-1, 0] : tensor<2x3x4xf32> -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// CHECK-LABEL: @all_axes_are_omitted(
// CHECK-NEXT: tile.reduce sum %arg0 :
func.func @all_axes_are_omitted(%x: tensor<2x3xf32>) -> tensor<f32> {
  %r = tile.reduce sum %x axis [1, 0] : tensor<2x3xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @default_rounding(
// CHECK-NEXT: tile.reduce sum %arg0 :
func.func @default_rounding(%x: tensor<4xf32>) -> tensor<f32> {
  %r = tile.reduce sum %x rounding to_nearest_even : tensor<4xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @directed_rounding_stays(
// CHECK-NEXT: tile.reduce sum %arg0 rounding downward :
func.func @directed_rounding_stays(%x: tensor<4xf32>) -> tensor<f32> {
  %r = tile.reduce sum %x rounding downward : tensor<4xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @merge(
// CHECK-NEXT: tile.reduce sum %arg0 axis [1, 2] :
// CHECK-NEXT: return
func.func @merge(%x: tensor<2x3x4x5xi32>) -> tensor<2x5xi32> {
  %m = tile.reduce sum %x axis [1] : tensor<2x3x4x5xi32> -> tensor<2x4x5xi32>
  %r = tile.reduce sum %m axis [1] : tensor<2x4x5xi32> -> tensor<2x5xi32>
  return %r : tensor<2x5xi32>
}

// CHECK-LABEL: @merge_keepdims(
// CHECK-NEXT: tile.reduce max %arg0 axis [0, 2] keepdims :
// CHECK-NEXT: return
func.func @merge_keepdims(%x: tensor<2x3x4xf32>) -> tensor<1x3x1xf32> {
  %m = tile.reduce max %x axis [0] keepdims : tensor<2x3x4xf32> -> tensor<1x3x4xf32>
  %r = tile.reduce max %m axis [2] keepdims : tensor<1x3x4xf32> -> tensor<1x3x1xf32>
  return %r : tensor<1x3x1xf32>
}

// CHECK-LABEL: @merge_widened_first(
// CHECK-NEXT: tile.reduce sum %arg0 unsigned : tensor<2x3xi8> -> tensor<i32>
// CHECK-NEXT: return
func.func @merge_widened_first(%x: tensor<2x3xi8>) -> tensor<i32> {
  %m = tile.reduce sum %x axis [0] unsigned : tensor<2x3xi8> -> tensor<3xi32>
  %r = tile.reduce sum %m unsigned : tensor<3xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// The partial sums are rounded.
// CHECK-LABEL: @float_sums_stay(
// CHECK-NEXT: tile.reduce sum
// CHECK-NEXT: tile.reduce sum
func.func @float_sums_stay(%x: tensor<2x3xf32>) -> tensor<f32> {
  %m = tile.reduce sum %x axis [0] : tensor<2x3xf32> -> tensor<3xf32>
  %r = tile.reduce sum %m : tensor<3xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// The partial sums wrap.
// CHECK-LABEL: @widened_last_stays(
// CHECK-NEXT: tile.reduce sum
// CHECK-NEXT: tile.reduce sum
func.func @widened_last_stays(%x: tensor<2x3xi8>) -> tensor<i32> {
  %m = tile.reduce sum %x axis [0] : tensor<2x3xi8> -> tensor<3xi8>
  %r = tile.reduce sum %m : tensor<3xi8> -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @two_kinds_stay(
// CHECK-NEXT: tile.reduce max
// CHECK-NEXT: tile.reduce min
func.func @two_kinds_stay(%x: tensor<2x3xi32>) -> tensor<i32> {
  %m = tile.reduce max %x axis [0] : tensor<2x3xi32> -> tensor<3xi32>
  %r = tile.reduce min %m : tensor<3xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @two_signs_stay(
// CHECK-NEXT: tile.reduce max
// CHECK-NEXT: tile.reduce max
func.func @two_signs_stay(%x: tensor<2x3xi32>) -> tensor<i32> {
  %m = tile.reduce max %x axis [0] unsigned : tensor<2x3xi32> -> tensor<3xi32>
  %r = tile.reduce max %m : tensor<3xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @two_flush_modes_stay(
// CHECK-NEXT: tile.reduce max
// CHECK-NEXT: tile.reduce max
func.func @two_flush_modes_stay(%x: tensor<2x3xf32>) -> tensor<f32> {
  %m = tile.reduce max %x axis [0] flush_to_zero : tensor<2x3xf32> -> tensor<3xf32>
  %r = tile.reduce max %m : tensor<3xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @two_keepdims_stay(
// CHECK-NEXT: tile.reduce max
// CHECK-NEXT: tile.reduce max
func.func @two_keepdims_stay(%x: tensor<2x3xi32>) -> tensor<i32> {
  %m = tile.reduce max %x axis [0] keepdims : tensor<2x3xi32> -> tensor<1x3xi32>
  %r = tile.reduce max %m : tensor<1x3xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @skip_nan_stays(
// CHECK-NEXT: tile.reduce max
// CHECK-NEXT: tile.reduce max
func.func @skip_nan_stays(%x: tensor<?x?xf32>) -> tensor<f32> {
  %m = tile.reduce max %x axis [0] skip_nan : tensor<?x?xf32> -> tensor<?xf32>
  %r = tile.reduce max %m skip_nan : tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @indices_stay(
// CHECK-NEXT: tile.reduce argmax
// CHECK-NEXT: tile.reduce argmax
func.func @indices_stay(%x: tensor<2x3xi32>) -> tensor<i32> {
  %m = tile.reduce argmax %x axis [0] : tensor<2x3xi32> -> tensor<3xi32>
  %r = tile.reduce argmax %m : tensor<3xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// Merging would read the input twice.
// CHECK-LABEL: @shared_stays(
// CHECK-NEXT: %[[M:.+]] = tile.reduce sum %arg0
// CHECK-NEXT: tile.reduce sum %[[M]]
func.func @shared_stays(%x: tensor<2x3xi32>) -> (tensor<3xi32>, tensor<i32>) {
  %m = tile.reduce sum %x axis [0] : tensor<2x3xi32> -> tensor<3xi32>
  %r = tile.reduce sum %m : tensor<3xi32> -> tensor<i32>
  return %m, %r : tensor<3xi32>, tensor<i32>
}

// CHECK-LABEL: @unused_is_erased(
// CHECK-NEXT: return %arg0
func.func @unused_is_erased(%r: tensor<4xi32>) -> tensor<4xi32> {
  %unused = tile.reduce custom %r identity [0 : i32] : tensor<4xi32> -> tensor<i32> {
  ^bb0(%a: i32, %b: i32):
    %both = arith.ori %a, %b : i32
    tile.yield %both : i32
  }
  return %r : tensor<4xi32>
}
