// A program of which Tile compiles only a part. After --tile-to-linalg,
// stock mlir-opt and mlir-runner take it, and it prints 150.

func.func private @printF32(f32)
func.func private @printNewline()

func.func private @largest(%x: tensor<2x2xf32>) -> f32 {
  %rows = tile.reduce sum %x axis [1] : tensor<2x2xf32> -> tensor<2xf32>
  %max = tile.reduce max %rows : tensor<2xf32> -> tensor<f32>
  %r = tensor.extract %max[] : tensor<f32>
  return %r : f32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 2.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[[2.0, 3.0], [3.0, 2.0]]> : tensor<2x2xf32>
  %last, %total = scf.for %i = %c0 to %c2 step %c1 iter_args(%m = %a, %t = %zero) -> (tensor<2x2xf32>, f32) {
    %next = linalg.matmul ins(%m, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
    %big = func.call @largest(%next) : (tensor<2x2xf32>) -> f32
    %sum = arith.addf %t, %big : f32
    scf.yield %next, %sum : tensor<2x2xf32>, f32
  }
  func.call @printF32(%total) : (f32) -> ()
  func.call @printNewline() : () -> ()
  return
}
