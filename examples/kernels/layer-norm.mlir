// y = (x - mean) / sqrt(variance + epsilon) * scale + shift, along rows of 96.
// A row fits a tile, so x is read once. A workgroup takes four rows.
tile.kernel @layer_norm(%x: memref<?x96xf32>, %scale: memref<96xf32>, %shift: memref<96xf32>,
                        %epsilon: f32, %y: memref<?x96xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant dense<96.0> : tensor<4x1xf32>
  %block = tile.block_id x
  %row = arith.muli %block, %c4 : index
  %t = tile.load %x[%row, %c0] : memref<?x96xf32> -> tensor<4x96xf32>

  %sum = tile.reduce sum %t axis [1] keepdims : tensor<4x96xf32> -> tensor<4x1xf32>
  %mean = arith.divf %sum, %n : tensor<4x1xf32>
  %means = tile.broadcast %mean : tensor<4x1xf32> -> tensor<4x96xf32>
  %centred = arith.subf %t, %means : tensor<4x96xf32>

  %squares = arith.mulf %centred, %centred : tensor<4x96xf32>
  %spread = tile.reduce sum %squares axis [1] keepdims : tensor<4x96xf32> -> tensor<4x1xf32>
  %variance = arith.divf %spread, %n : tensor<4x1xf32>
  %epsilons = tensor.splat %epsilon : tensor<4x1xf32>
  %padded = arith.addf %variance, %epsilons : tensor<4x1xf32>
  %factor = math.rsqrt %padded : tensor<4x1xf32>
  %factors = tile.broadcast %factor : tensor<4x1xf32> -> tensor<4x96xf32>
  %normal = arith.mulf %centred, %factors : tensor<4x96xf32>

  %a = tile.load %scale[%c0] : memref<96xf32> -> tensor<96xf32>
  %a_row = tile.reshape %a : tensor<96xf32> -> tensor<1x96xf32>
  %a_rows = tile.broadcast %a_row : tensor<1x96xf32> -> tensor<4x96xf32>
  %b = tile.load %shift[%c0] : memref<96xf32> -> tensor<96xf32>
  %b_row = tile.reshape %b : tensor<96xf32> -> tensor<1x96xf32>
  %b_rows = tile.broadcast %b_row : tensor<1x96xf32> -> tensor<4x96xf32>
  %result = math.fma %normal, %a_rows, %b_rows : tensor<4x96xf32>
  tile.store %result, %y[%row, %c0] : tensor<4x96xf32>, memref<?x96xf32>
  tile.return
}
