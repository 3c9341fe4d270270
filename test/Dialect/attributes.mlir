// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @misspelled(%x: tensor<4xf32>) {
  // expected-error @below {{has no attribute 'rounding_mode'; did you mean 'rounding'?}}
  %r = tile.reduce sum %x {rounding_mode = "upward"} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @near(%x: tensor<4xf32>) {
  // expected-error @below {{has no attribute 'axes'; did you mean 'axis'?}}
  %r = tile.reduce sum %x {axes = [0]} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// expected-error @below {{has no attribute 'threads'; one of your own needs a prefix, as in 'my.threads'}}
tile.kernel @unknown() attributes {threads = 64} {
  tile.return
}

// -----

func.func @prefixed(%x: f32) {
  %r = tile.addf %x, %x {my.note = "kept"} : f32
  return
}

// -----

func.func @bare_axis(%x: tensor<4x4xf32>) {
  // expected-error @below {{expected a list of axes, as in 'axis [1]'}}
  %r = tile.reduce sum %x axis 1 : tensor<4x4xf32> -> tensor<4xf32>
  return
}
