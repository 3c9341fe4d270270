// RUN: tile-opt %s -split-input-file -verify-diagnostics

func.func @s1_kind(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected sum, prod, min, max, and, or, xor, logsumexp or custom, got 'mean'}}
  %r = tile.scan mean %x axis 0 : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @s2_shape(%x: tensor<4xf32>) {
  // expected-error @+1 {{tensor<4xf32>}}
  %r = tile.scan sum %x axis 0 : tensor<4xf32> -> tensor<3xf32>
  return
}

// -----

func.func @s3_exact(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a float sum for 'exact', got 'logsumexp'}}
  %r = tile.scan logsumexp %x axis 0 exact : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %r = tile.scan sum %x axis 1 : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @g1_rank(%x: tensor<f32>, %o: tensor<2xi32>) {
  // expected-error @+1 {{expected a rank from 1 to}}
  %r = tile.segment_reduce sum %x offsets %o : tensor<f32>, tensor<2xi32> -> tensor<1xf32>
  return
}

// -----

func.func @g2_no_offsets(%x: tensor<4xf32>, %o: tensor<0xi32>) {
  // expected-error @+1 {{expected at least one offset}}
  %r = tile.segment_reduce sum %x offsets %o : tensor<4xf32>, tensor<0xi32> -> tensor<?xf32>
  return
}

// -----

func.func @g2_ids(%x: tensor<4xf32>, %i: tensor<3xi64>, %n: index) {
  // expected-error @+1 {{expected 4 ids for 4 rows, got 3}}
  %r = tile.segment_reduce sum %x ids %i segments %n : tensor<4xf32>, tensor<3xi64> -> tensor<?xf32>
  return
}

// -----

func.func @g3_segments(%x: tensor<4xf32>, %o: tensor<3xi32>) {
  // expected-error @+1 {{expected 4 offsets for 3 segments, got 3}}
  %r = tile.segment_reduce sum %x offsets %o : tensor<4xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @index_type(%x: tensor<4xf32>, %o: tensor<3xi16>) {
  // expected-error @+1 {{must be 1-D tensor}}
  %r = tile.segment_reduce sum %x offsets %o : tensor<4xf32>, tensor<3xi16> -> tensor<2xf32>
  return
}

// -----

func.func @spread_shape(%x: tensor<2x3xf32>, %i: tensor<5xi32>) {
  // expected-error @+1 {{expected the result 'tensor<5x3xf32>'}}
  %r = tile.segment_spread %x ids %i : tensor<2x3xf32>, tensor<5xi32> -> tensor<5x4xf32>
  return
}
