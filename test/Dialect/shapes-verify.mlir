// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @iota_of_floats() {
  // expected-error @below {{result #0 must be ranked tensor of}}
  %r = tile.iota : tensor<4xf32>
  return
}

// -----

func.func @iota_axis_too_high() {
  // expected-error @below {{axis 1 is out of range for rank 1}}
  %r = tile.iota axis 1 : tensor<4xi32>
  return
}

// -----

func.func @iota_axis_negative() {
  // expected-error @below {{axis -1 is out of range for rank 1}}
  %r = tile.iota axis -1 : tensor<4xi32>
  return
}

// -----

func.func @iota_sizes(%n: index) {
  // expected-error @below {{expected 2 sizes, got 1}}
  %r = tile.iota sizes [%n] : tensor<?x?xi32>
  return
}

// -----

func.func @reshape_count(%x: tensor<6xf32>) {
  // expected-error @below {{expected a result of 6 elements, got 'tensor<2x4xf32>'}}
  %r = tile.reshape %x : tensor<6xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @reshape_element_type(%x: tensor<6xf32>) {
  // expected-error @below {{requires the same element type for all operands and results}}
  %r = tile.reshape %x : tensor<6xf32> -> tensor<6xi32>
  return
}

// -----

func.func @reshape_ambiguous(%x: tensor<?xf32>) {
  // expected-error @below {{can't tell the extents of 'tensor<?x?xf32>' from 'tensor<?xf32>'}}
  %r = tile.reshape %x : tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_to_static(%x: tensor<?xf32>) {
  // expected-error @below {{can't tell the extents of 'tensor<2x3xf32>' from 'tensor<?xf32>'}}
  %r = tile.reshape %x : tensor<?xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @broadcast_rank(%x: tensor<1xf32>) {
  // expected-error @below {{expected the rank and element type of 'tensor<1xf32>', got 'tensor<2x2xf32>'}}
  %r = tile.broadcast %x : tensor<1xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @broadcast_element_type(%x: tensor<1xf32>) {
  // expected-error @below {{expected the rank and element type of 'tensor<1xf32>', got 'tensor<2xf16>'}}
  %r = tile.broadcast %x : tensor<1xf32> -> tensor<2xf16>
  return
}

// -----

func.func @broadcast_extent(%x: tensor<1x2xf32>) {
  // expected-error @below {{can only stretch extents of 1, but axis 1 of 'tensor<1x2xf32>' changes}}
  %r = tile.broadcast %x : tensor<1x2xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @broadcast_sizes(%x: tensor<?x1xf32>) {
  // expected-error @below {{expected 1 sizes, got 0}}
  %r = tile.broadcast %x : tensor<?x1xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose_short(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected a permutation of the 2 axes, got [0]}}
  %r = tile.transpose %x [0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @transpose_duplicate(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected a permutation of the 2 axes, got [1, 1]}}
  %r = tile.transpose %x [1, 1] : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @transpose_negative(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected a permutation of the 2 axes, got [-1, 0]}}
  %r = tile.transpose %x [-1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @transpose_too_high(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected a permutation of the 2 axes, got [2, 0]}}
  %r = tile.transpose %x [2, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @transpose_shape(%x: tensor<2x3xf32>) {
  // expected-error @below {{expected the result 'tensor<3x2xf32>', got 'tensor<2x3xf32>'}}
  %r = tile.transpose %x [1, 0] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @transpose_elements(%x: tensor<2x3xf32>) {
  // expected-error @below {{requires the same element type}}
  %r = tile.transpose %x [1, 0] : tensor<2x3xf32> -> tensor<3x2xf16>
  return
}
