// RUN: tile-opt %s -split-input-file -verify-diagnostics | tile-opt -split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: %[[DRAFT:.*]] = tile.fused apart "by hand" -> tensor<f32> {
// CHECK: } schedules [
// CHECK-NEXT: #tile.schedule<mapping = thread, reader = rows, threads = 32, when = "length <= 8">,
// CHECK-NEXT: #tile.schedule<mapping = split, reader = rows, strided = true, parts = "2">
// CHECK-NEXT: ]
// CHECK: tile.fused redoes %[[DRAFT]] : tensor<f32> -> tensor<f32> {
func.func @round_trip(%x: tensor<?xf32>) -> tensor<f32> {
  %draft = tile.fused apart "by hand" -> tensor<f32> {
    %s = tile.reduce sum %x exact : tensor<?xf32> -> tensor<f32>
    tile.yield %s : tensor<f32>
  } schedules [#tile.schedule<reader = rows, mapping = thread, threads = 32, when = "length <= 8">,
               #tile.schedule<mapping = split, reader = rows, strided = true, lanes = 1, parts = "2">]
  %r = tile.fused redoes %draft : tensor<f32> -> tensor<f32> {
    %s = tile.reduce sum %x exact : tensor<?xf32> -> tensor<f32>
    tile.yield %s : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

func.func @wrong_type(%x: tensor<4xf32>) {
  %r = tile.fused -> tensor<4xi32> {
    // expected-error @+1 {{expected values of types ('tensor<4xi32>'), got ('tensor<4xf32>')}}
    tile.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @foreign_draft(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a draft of its one result, which another 'tile.fused' gives to it alone}}
  %r = tile.fused redoes %x : tensor<4xf32> -> tensor<4xf32> {
    tile.yield %x : tensor<4xf32>
  }
  return
}
