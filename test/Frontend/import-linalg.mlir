// RUN: tile-opt %s --tile-import-linalg -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @squares
// CHECK-SAME: %[[X:.*]]: tensor<4x8xf32>, %[[INIT:.*]]: tensor<4xf32>
// CHECK: %[[P:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK: %[[S:.*]] = tile.reduce sum %[[P]] axis [1]
// CHECK: %[[R:.*]] = arith.addf %[[INIT]], %[[S]]
// CHECK: return %[[R]]
func.func @squares(%x: tensor<4x8xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.reduce ins(%x : tensor<4x8xf32>) outs(%init : tensor<4xf32>) dimensions = [1]
    (%a: f32, %sum: f32) {
      %p = arith.mulf %a, %a : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    }
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func @kinds
// CHECK: tile.reduce max {{.*}} unsigned
// CHECK: tile.reduce xor
func.func @kinds(%x: tensor<8xi8>, %a: tensor<i8>, %y: tensor<8xi1>, %b: tensor<i1>)
    -> (tensor<i8>, tensor<i1>) {
  %m = linalg.reduce { arith.maxui } ins(%x : tensor<8xi8>) outs(%a : tensor<i8>) dimensions = [0]
  %p = linalg.reduce { arith.addi } ins(%y : tensor<8xi1>) outs(%b : tensor<i1>) dimensions = [0]
  return %m, %p : tensor<i8>, tensor<i1>
}

// -----

func.func @not_associative(%x: tensor<8xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%x : tensor<8xf32>) outs(%init : tensor<f32>) dimensions = [0]
    (%a: f32, %b: f32) {
      // expected-error @+1 {{'linalg.reduce' can't be imported: 'arith.subf' is not a known way to accumulate}}
      %d = arith.subf %a, %b : f32
      linalg.yield %d : f32
    }
  return %r : tensor<f32>
}

func.func @window(%x: tensor<8xf32>, %w: tensor<3xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{'linalg.conv_1d' can't be imported: expected each axis to follow one loop}}
  %r = linalg.conv_1d ins(%x, %w : tensor<8xf32>, tensor<3xf32>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

func.func @lookup(%table: tensor<8xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%y : tensor<6xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %half = arith.shrui %i, %i : index
    // expected-error @+1 {{expected 'tensor.extract' to pick one element of each line}}
    %e = tensor.extract %table[%half] : tensor<8xf32>
    linalg.yield %e : f32
  } -> tensor<6xf32>
  return %r : tensor<6xf32>
}

func.func @buffers(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error @+1 {{'linalg.copy' can't be imported: expected tensors, got memrefs}}
  linalg.copy ins(%x : memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

func.func @packed(%x: tensor<8xf32>, %y: tensor<2x4xf32>) -> tensor<2x4xf32> {
  // expected-error @+1 {{'linalg.pack' can't be imported}}
  %r = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<8xf32> -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// -----

// CHECK-LABEL: func @starts_from_no_number
// CHECK: tile.reduce
func.func @starts_from_no_number(%x: tensor<8xf32>) -> tensor<f32> {
  %poison = llvm.mlir.poison : f32
  %start = tensor.splat %poison : tensor<f32>
  %r = linalg.reduce ins(%x: tensor<8xf32>) outs(%start: tensor<f32>) dimensions = [0]
    (%a: f32, %best: f32) {
      %wins = arith.cmpf ogt, %a, %best : f32
      %next = arith.select %wins, %a, %best : f32
      linalg.yield %next : f32
    }
  return %r : tensor<f32>
}
