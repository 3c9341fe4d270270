func.func @rows(%x: tensor<?x3xf32>) -> tensor<?xf32> {
  %s = tile.reduce sum %x axis [1] : tensor<?x3xf32> -> tensor<?xf32>
  return %s : tensor<?xf32>
}
