// The softmax of each row, of any length. A workgroup takes one row, and reads
// it three times: for its maximum, for its sum, and to write it.
// [[0, 0, 0, 0]] gives [[0.25, 0.25, 0.25, 0.25]].
tile.kernel @softmax(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  // As padding, -inf changes neither the maximum nor the sum of exponentials.
  %lowest = arith.constant 0xFF800000 : f32
  %lowests = tensor.splat %lowest : tensor<1x128xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x128xf32>
  %row = tile.block_id x
  %width = memref.dim %x, %c1 : memref<?x?xf32>

  %highest = scf.for %column = %c0 to %width step %c128
      iter_args(%seen = %lowests) -> tensor<1x128xf32> {
    %t = tile.load %x[%row, %column] padding %lowest
        : memref<?x?xf32> -> tensor<1x128xf32>
    %next = arith.maximumf %seen, %t : tensor<1x128xf32>
    scf.yield %next : tensor<1x128xf32>
  }
  %max = tile.reduce max %highest axis [1] keepdims : tensor<1x128xf32> -> tensor<1x1xf32>
  %maxes = tile.broadcast %max : tensor<1x1xf32> -> tensor<1x128xf32>

  %lanes = scf.for %column = %c0 to %width step %c128
      iter_args(%seen = %zeros) -> tensor<1x128xf32> {
    %t = tile.load %x[%row, %column] padding %lowest
        : memref<?x?xf32> -> tensor<1x128xf32>
    %shifted = arith.subf %t, %maxes : tensor<1x128xf32>
    %e = math.exp %shifted : tensor<1x128xf32>
    %next = arith.addf %seen, %e : tensor<1x128xf32>
    scf.yield %next : tensor<1x128xf32>
  }
  %sum = tile.reduce sum %lanes axis [1] keepdims : tensor<1x128xf32> -> tensor<1x1xf32>
  %sums = tile.broadcast %sum : tensor<1x1xf32> -> tensor<1x128xf32>

  scf.for %column = %c0 to %width step %c128 {
    %t = tile.load %x[%row, %column] : memref<?x?xf32> -> tensor<1x128xf32>
    %shifted = arith.subf %t, %maxes : tensor<1x128xf32>
    %e = math.exp %shifted : tensor<1x128xf32>
    %p = arith.divf %e, %sums : tensor<1x128xf32>
    tile.store %p, %y[%row, %column] : tensor<1x128xf32>, memref<?x?xf32>
  }
  tile.return
}
