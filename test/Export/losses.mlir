// RUN: tile-opt %s --tile-to-linalg -verify-diagnostics

func.func @exact(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{can't be lowered to linalg: it would lose 'exact'}}
  %y = tile.softmax %x exact : tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @directed(%x: tensor<4xf32>) -> tensor<f32> {
  // expected-error @+1 {{it would lose 'rounding'}}
  %y = tile.reduce sum %x rounding upward : tensor<4xf32> -> tensor<f32>
  return %y : tensor<f32>
}

func.func @flushed(%x: f32) -> f32 {
  // expected-error @+1 {{it would lose 'flush_to_zero'}}
  %y = tile.addf %x, %x flush_to_zero : f32
  return %y : f32
}
