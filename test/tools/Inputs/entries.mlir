func.func @rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}

func.func @range(%x: tensor<?xbf16>) -> (tensor<bf16>, tensor<bf16>) {
  %low = tile.reduce min %x : tensor<?xbf16> -> tensor<bf16>
  %high = tile.reduce max %x : tensor<?xbf16> -> tensor<bf16>
  return %low, %high : tensor<bf16>, tensor<bf16>
}

// Vulkan refuses this one.
func.func @upper(%x: tensor<?xi8>) -> tensor<i8> {
  %l, %e = arith.mului_extended %x, %x : tensor<?xi8>
  %s = tile.reduce max %e : tensor<?xi8> -> tensor<i8>
  return %s : tensor<i8>
}

// Each workgroup sums a row and adds `extra`.
tile.kernel @kernel(%x: memref<?x4xi32>, %extra: i32, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %row = tile.block_id x
  %t = tile.load %x[%row, %c0] : memref<?x4xi32> -> tensor<1x4xi32>
  %s = tile.reduce sum %t axis [1] : tensor<1x4xi32> -> tensor<1xi32>
  %e = tensor.splat %extra : tensor<1xi32>
  %r = arith.addi %s, %e : tensor<1xi32>
  tile.store %r, %out[%row] : tensor<1xi32>, memref<?xi32>
  tile.return
}
