// Plain IR, which the compiler fuses. `tile-run --explain` shows how.

!rows = tensor<?x?xf32>
!column = tensor<?x1xf32>

// Reduce, broadcast and reduce: a row stays on the chip.
func.func @softmax(%x: !rows) -> !rows {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !rows
  %max = tile.reduce max %x axis [1] keepdims : !rows -> !column
  %maxes = tile.broadcast %max sizes [%n] : !column -> !rows
  %shifted = arith.subf %x, %maxes : !rows
  %e = math.exp %shifted : !rows
  %sum = tile.reduce sum %e axis [1] keepdims : !rows -> !column
  %sums = tile.broadcast %sum sizes [%n] : !column -> !rows
  %y = arith.divf %e, %sums : !rows
  return %y : !rows
}

// Three reductions share a pass, with work before and after one of them.
func.func @range_and_norm(%x: !rows) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %min = tile.reduce min %x axis [1] : !rows -> tensor<?xf32>
  %max = tile.reduce max %x axis [1] : !rows -> tensor<?xf32>
  %squares = arith.mulf %x, %x : !rows
  %sum = tile.reduce sum %squares axis [1] : !rows -> tensor<?xf32>
  %norm = math.sqrt %sum : tensor<?xf32>
  return %min, %max, %norm : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// RMS norm of rows of 768, with a weight for each column.
func.func @rms_norm(%x: tensor<?x768xf32>, %w: tensor<1x768xf32>) -> tensor<?x768xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x768xf32>
  %width = arith.constant 768.0 : f32
  %widths = tensor.splat %width[%m] : !column
  %squares = arith.mulf %x, %x : tensor<?x768xf32>
  %sum = tile.reduce sum %squares axis [1] keepdims : tensor<?x768xf32> -> !column
  %mean = arith.divf %sum, %widths : !column
  %scale = math.rsqrt %mean : !column
  %scales = tile.broadcast %scale : !column -> tensor<?x768xf32>
  %weights = tile.broadcast %w sizes [%m] : tensor<1x768xf32> -> tensor<?x768xf32>
  %unit = arith.mulf %x, %scales : tensor<?x768xf32>
  %y = arith.mulf %unit, %weights : tensor<?x768xf32>
  return %y : tensor<?x768xf32>
}

// Each row's sum, up to the diagonal. The mask takes no memory.
func.func @causal_sums(%x: !rows) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !rows
  %n = tensor.dim %x, %c1 : !rows
  %row = tile.iota axis 0 sizes [%m, %n] : tensor<?x?xi32>
  %column = tile.iota axis 1 sizes [%m, %n] : tensor<?x?xi32>
  %seen = arith.cmpi sle, %column, %row : tensor<?x?xi32>
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%m, %n] : !rows
  %terms = arith.select %seen, %x, %zeros : tensor<?x?xi1>, !rows
  %sums = tile.reduce sum %terms axis [1] : !rows -> tensor<?xf32>
  return %sums : tensor<?xf32>
}
