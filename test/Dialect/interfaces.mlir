// REQUIRES: !sanitizer
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --transform-interpreter --cse | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --loop-invariant-code-motion --resolve-shaped-type-result-dims --cse \
// RUN:   | FileCheck %s --check-prefix=PASSES

// CHECK-LABEL: @rows
// CHECK: scf.for
// CHECK: %[[ROWS:.*]] = tensor.extract_slice %arg0[%{{.*}}, 0] [8, %{{.*}}] [1, 1]
// CHECK: tile.reduce var %[[ROWS]] axis [1] keepdims {{.*}} : tensor<8x?xf32> -> tensor<8x1xf32>
// CHECK: tensor.insert_slice
func.func @rows(%x: tensor<64x?xf32>) -> tensor<64x1xf32> {
  %r = tile.reduce var %x axis [1] keepdims {my.tiled} : tensor<64x?xf32> -> tensor<64x1xf32>
  return %r : tensor<64x1xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match attributes {my.tiled} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [8, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// An argmax refuses an empty line, so it stays in a loop that may not run.
// PASSES-LABEL: @invariant
// PASSES: tile.reduce max
// PASSES: scf.for
// PASSES: tile.reduce argmax
func.func @invariant(%x: tensor<?xf32>, %m: index, %n: index) {
  scf.for %i = %m to %n step %m {
    %max = tile.reduce max %x : tensor<?xf32> -> tensor<f32>
    %at = tile.reduce argmax %x : tensor<?xf32> -> tensor<i32>
    func.call @use(%max, %at) : (tensor<f32>, tensor<i32>) -> ()
  }
  return
}
func.func private @use(tensor<f32>, tensor<i32>)

// PASSES-LABEL: @extent
// PASSES-NOT: tile.
// PASSES: return %arg1
func.func @extent(%x: tensor<?xf32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %column = tile.reshape %x : tensor<?xf32> -> tensor<?x1xf32>
  %wide = tile.broadcast %column sizes [%n] : tensor<?x1xf32> -> tensor<?x?xf32>
  %turned = tile.transpose %wide [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %y = tile.softmax %turned : tensor<?x?xf32>
  %extent = tensor.dim %y, %c0 : tensor<?x?xf32>
  return %extent : index
}
