// RUN: tile-opt %s -split-input-file -verify-diagnostics

func.func @r1_mask(%x: tensor<4xf32>, %m: tensor<3xi1>) {
  // expected-error @+1 {{expected a mask of type 'tensor<4xi1>', got 'tensor<3xi1>'}}
  %r = "tile.reduce"(%x, %m) <{kind = 0 : i32, masked}> ({}) : (tensor<4xf32>, tensor<3xi1>) -> tensor<f32>
  return
}

// -----

func.func @r3_integers(%x: tensor<4xi32>) {
  // expected-error @+1 {{expected float elements for 'mean', got 'i32'}}
  %r = tile.reduce mean %x : tensor<4xi32> -> tensor<i32>
  return
}

// -----

func.func @r12_vectors(%x: tensor<4xvector<2xf32>>, %m: tensor<4xi1>) {
  // expected-error @+1 {{expected scalar elements for 'where'}}
  %r = tile.reduce sum %x where %m : tensor<4xvector<2xf32>> -> tensor<vector<2xf32>>
  return
}

// -----

func.func @r16_kind(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected var or std for 'correction', got 'mean'}}
  %r = tile.reduce mean %x correction 1 : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @r16_negative(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a correction of at least 0, got -1}}
  %r = tile.reduce var %x correction -1 : tensor<4xf32> -> tensor<f32>
  return
}

// -----

func.func @softmax_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %r = tile.softmax %x axis [1] : tensor<4xf32>
  return
}
