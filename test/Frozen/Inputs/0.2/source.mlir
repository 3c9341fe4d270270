func.func @statistics(%x: tensor<2x4xf32>, %kept: tensor<2x4xi1>) -> (tensor<2xf32>, tensor<2x4xf32>) {
  %var = tile.reduce var %x where %kept axis [1] correction 1 : tensor<2x4xf32> -> tensor<2xf32>
  %zeros = arith.subf %x, %x : tensor<2x4xf32>
  %shares = tile.softmax %zeros axis [0] : tensor<2x4xf32>
  return %var, %shares : tensor<2xf32>, tensor<2x4xf32>
}

func.func @walks(%x: tensor<4xi32>, %offsets: tensor<3xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %weights = arith.constant dense<[1, 10, 100, 1000]> : tensor<4xi32>
  %terms = arith.muli %x, %weights : tensor<4xi32>
  %later = tile.scan sum %terms axis 0 exclusive reverse : tensor<4xi32> -> tensor<4xi32>
  %sums = tile.segment_reduce sum %terms offsets %offsets : tensor<4xi32>, tensor<3xi32> -> tensor<2xi32>
  %c4 = arith.constant 4 : index
  %own = tile.segment_spread %sums offsets %offsets rows %c4 : tensor<2xi32>, tensor<3xi32> -> tensor<4xi32>
  return %later, %own : tensor<4xi32>, tensor<4xi32>
}
