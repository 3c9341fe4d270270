func.func @away(%x: tensor<4xf32>) -> tensor<4xf16> {
  %y = arith.truncf %x to_nearest_away : tensor<4xf32> to tensor<4xf16>
  return %y : tensor<4xf16>
}

func.func @changed(%x: tensor<4xf32>, %s: f32, %i: index) -> tensor<4xf32> {
  %y = tensor.insert %s into %x[%i] : tensor<4xf32>
  return %y : tensor<4xf32>
}
