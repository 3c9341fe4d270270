// The state of the exact sum of one rank's share.
func.func @state(%x: tensor<?xf32>) -> tensor<16xi64> {
  %state = tile.unrounded_sum %x : tensor<?xf32> -> tensor<16xi64>
  return %state : tensor<16xi64>
}
