func.func @away(%x: tensor<4xf32>) -> tensor<4xf16> {
  %y = arith.truncf %x to_nearest_away : tensor<4xf32> to tensor<4xf16>
  return %y : tensor<4xf16>
}

func.func @joined(%x: tensor<4xf32>) -> tensor<8xf32> {
  %y = tensor.concat dim(0) %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
