// RUN: tile-run %s --entry=share --input=3xf32=1,2,5 | FileCheck %s
// CHECK: 3xf32=0.125,0.25,0.625
// RUN: tile-opt %s --tile-differentiate=entry=share \
// RUN:   | tile-run - --entry=share_vjp --input=2xf32=1,3 --input=2xf32=1,0 | FileCheck %s --check-prefix=ADJOINT
// ADJOINT: 2xf32=0.1875,-0.0625
// RUN: tile-run %s --entry=left --input=3xi32=1,2,5 --input=i32=10 | FileCheck %s --check-prefix=LEFT
// LEFT: i32=-1
// RUN: tile-opt %s --inline | FileCheck %s --check-prefix=INLINE
// INLINE-LABEL: @share
// INLINE-NOT: call
// INLINE: tile.reduce sum
// RUN: not tile-run %s --entry=endless --input=f32=1 2>&1 | FileCheck %s --check-prefix=ENDLESS
// ENDLESS: can't be inlined: expected no recursion

func.func private @total(%x: tensor<?xf32>) -> f32 {
  %sum = tile.reduce sum %x : tensor<?xf32> -> tensor<f32>
  %scalar = tensor.extract %sum[] : tensor<f32>
  return %scalar : f32
}

func.func @share(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %total = call @total(%x) : (tensor<?xf32>) -> f32
  %inverse = arith.divf %one, %total : f32
  %inverses = tensor.splat %inverse[%n] : tensor<?xf32>
  %y = arith.mulf %x, %inverses : tensor<?xf32>
  return %y : tensor<?xf32>
}

// It takes away the odd terms, and for each even one twice that and 1.
func.func @left(%x: tensor<?xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%x : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%term: i32, %rest: i32) {
      %one = arith.constant 1 : i32
      %isOdd = arith.trunci %term : i32 to i1
      %taken = scf.if %isOdd -> i32 {
        scf.yield %term : i32
      } else {
        %twice = arith.shli %term, %one : i32
        %more = arith.addi %twice, %one : i32
        scf.yield %more : i32
      }
      %next = arith.subi %rest, %taken : i32
      linalg.yield %next : i32
    }
  return %r : tensor<i32>
}

func.func @endless(%x: tensor<f32>) -> tensor<f32> {
  %y = call @endless(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// No entry reaches it.
func.func private @other(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}
