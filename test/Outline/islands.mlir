// RUN: tile-opt %s --tile-outline=device=webgpu --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='= tile.'

// The work on both sides of a reduction goes with it, and the product stays.
// CHECK-LABEL: func.func @beside
// CHECK-NOT:     linalg.{{generic|exp|sqrt}}
// CHECK:         linalg.matmul
// CHECK-NEXT:    bufferization.to_buffer
// CHECK-NEXT:    call @tile_launch
// CHECK-NEXT:    bufferization.to_tensor
// CHECK-NEXT:    return
func.func @beside(%x: tensor<4x4xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %square = tensor.empty() : tensor<4x4xf32>
  %product = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  %terms = linalg.exp ins(%product : tensor<4x4xf32>) outs(%square : tensor<4x4xf32>) -> tensor<4x4xf32>
  %line = tensor.empty() : tensor<4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%line : tensor<4xf32>) -> tensor<4xf32>
  %sums = linalg.reduce { arith.addf } ins(%terms : tensor<4x4xf32>) outs(%zeros : tensor<4xf32>) dimensions = [1]
  %roots = linalg.sqrt ins(%sums : tensor<4xf32>) outs(%line : tensor<4xf32>) -> tensor<4xf32>
  return %roots : tensor<4xf32>
}

// This is only an argmax beside the ops that make its positions and its start.
// CHECK-LABEL: func.func @positions
// CHECK-NOT:     linalg
// CHECK:         call @tile_launch
func.func @positions(%x: tensor<9xf32>) -> tensor<i32> {
  %empty = tensor.empty() : tensor<9xi32>
  %iota = linalg.map outs(%empty : tensor<9xi32>) (%unused: i32) {
    %i = linalg.index 0 : index
    %narrow = arith.index_cast %i : index to i32
    linalg.yield %narrow : i32
  }
  %least = arith.constant dense<0xFF800000> : tensor<f32>
  %first = arith.constant dense<0> : tensor<i32>
  %r:2 = linalg.reduce ins(%x, %iota : tensor<9xf32>, tensor<9xi32>)
      outs(%least, %first : tensor<f32>, tensor<i32>) dimensions = [0]
      (%a: f32, %i: i32, %b: f32, %j: i32) {
    %above = arith.cmpf ogt, %b, %a : f32
    %isNaN = arith.cmpf une, %b, %b : f32
    %stays = arith.ori %above, %isNaN : i1
    %ties = arith.cmpf oeq, %b, %a : f32
    %earlier = arith.cmpi slt, %j, %i : i32
    %wins = arith.andi %ties, %earlier : i1
    %keeps = arith.ori %stays, %wins : i1
    %value = arith.select %stays, %b, %a : f32
    %place = arith.select %keeps, %j, %i : i32
    linalg.yield %value, %place : f32, i32
  }
  return %r#1 : tensor<i32>
}

// The importer refuses the first, and the device the second.
// CHECK-LABEL: func.func @stays
// CHECK-NOT:     call
// CHECK:         linalg.reduce { arith.divf }
// CHECK:         linalg.reduce { arith.addf }
// CHECK-NEXT:    return
func.func @stays(%x: tensor<4xf32>, %a: tensor<f32>, %y: tensor<4xf64>, %b: tensor<f64>) -> (tensor<f32>, tensor<f64>) {
  %r = linalg.reduce { arith.divf } ins(%x : tensor<4xf32>) outs(%a : tensor<f32>) dimensions = [0]
  %s = linalg.reduce { arith.addf } ins(%y : tensor<4xf64>) outs(%b : tensor<f64>) dimensions = [0]
  return %r, %s : tensor<f32>, tensor<f64>
}

// Nothing moves within the loop: the weights and the start go before it, and the
// result comes after it.
// CHECK-LABEL: func.func @resident
// CHECK-COUNT-2: call @tile_upload
// CHECK:         scf.for {{.*}} -> (!llvm.ptr)
// CHECK-NEXT:      %[[NEXT:.*]] = func.call @tile_launch{{.*}} : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
// CHECK-NEXT:      llvm.call @tileResidentRelease
// CHECK-NEXT:      llvm.call @tileResidentShare(%[[NEXT]])
// CHECK-NEXT:      llvm.call @tileResidentRelease(%[[NEXT]])
// CHECK-NEXT:      scf.yield
// CHECK-NEXT:    }
// CHECK-DAG:     call @tile_download
// CHECK-DAG:     llvm.call @tileResidentRelease
// CHECK-DAG:     llvm.call @tileResidentRelease
// CHECK:         return
func.func @resident(%x: tensor<8xf32>, %w: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> tensor<8xf32> {
    %weighted = arith.mulf %p, %w : tensor<8xf32>
    %next = tile.softmax %weighted : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %last : tensor<8xf32>
}

// A view with no reduction beside it is left to upstream.
// CHECK-LABEL: func.func @alone
// CHECK-NOT:     call
// CHECK:         linalg.generic
func.func @alone(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %t = tile.transpose %x [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return %t : tensor<3x2xf32>
}

// -----

func.func @lacks(%x: tensor<4xf64>) -> tensor<f64> {
  // expected-error @+1 {{f64}}
  %s = tile.reduce sum %x : tensor<4xf64> -> tensor<f64>
  return %s : tensor<f64>
}

// -----

// expected-error @+1 {{can't be outlined, as no op launches it}}
tile.kernel @kernel() {
  tile.return
}

// -----

// expected-error @+1 {{expected '@errx' to be free}}
func.func private @errx()

func.func @taken(%x: tensor<4xf32>) -> tensor<f32> {
  %s = tile.reduce sum %x : tensor<4xf32> -> tensor<f32>
  return %s : tensor<f32>
}
