// Sums of a matrix of any shape, with a loop over tiles. Padding is zero, so the
// tiles at the edges need no special case.

// Four rows to a workgroup. [[1, 2, 3], [10, 20, 30]] gives [6, 60].
tile.kernel @row_sums(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  %zeros = arith.constant dense<0.0> : tensor<4x128xf32>
  %block = tile.block_id x
  %row = arith.muli %block, %c4 : index
  %width = memref.dim %x, %c1 : memref<?x?xf32>
  // Threads only talk in a reduction, so there is one, after the loop.
  %lanes = scf.for %column = %c0 to %width step %c128
      iter_args(%sum = %zeros) -> tensor<4x128xf32> {
    %t = tile.load %x[%row, %column] : memref<?x?xf32> -> tensor<4x128xf32>
    %next = arith.addf %sum, %t : tensor<4x128xf32>
    scf.yield %next : tensor<4x128xf32>
  }
  %s = tile.reduce sum %lanes axis [1] : tensor<4x128xf32> -> tensor<4xf32>
  tile.store %s, %sums[%row] : tensor<4xf32>, memref<?xf32>
  tile.return
}

// The grid's x counts strips of 32 columns. Any number of workgroups along y
// share a strip's rows, and add their parts to %sums, which must start at zero.
// [[1, 2, 3], [10, 20, 30]] gives [11, 22, 33].
tile.kernel @column_sums(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %zeros = arith.constant dense<0.0> : tensor<8x32xf32>
  %strip = tile.block_id x
  %part = tile.block_id y
  %parts = tile.grid_size y
  %column = arith.muli %strip, %c32 : index
  %first = arith.muli %part, %c8 : index
  %stride = arith.muli %parts, %c8 : index
  %height = memref.dim %x, %c0 : memref<?x?xf32>
  %lanes = scf.for %row = %first to %height step %stride
      iter_args(%sum = %zeros) -> tensor<8x32xf32> {
    %t = tile.load %x[%row, %column] : memref<?x?xf32> -> tensor<8x32xf32>
    %next = arith.addf %sum, %t : tensor<8x32xf32>
    scf.yield %next : tensor<8x32xf32>
  }
  %s = tile.reduce sum %lanes axis [0] : tensor<8x32xf32> -> tensor<32xf32>
  tile.atomic_add %s, %sums[%column] : tensor<32xf32>, memref<?xf32>
  tile.return
}
