// RUN: tile-opt %s --tile-attach-target=backend=vulkan --tile-fuse -split-input-file -verify-diagnostics

func.func @changed(%x: tensor<4xf32>, %s: f32, %i: index) -> tensor<4xf32> {
  // expected-error @+1 {{'tensor.insert' on whole tensors can't be compiled; do it in the caller}}
  %t = tensor.insert %s into %x[%i] : tensor<4xf32>
  return %t : tensor<4xf32>
}

func.func @late_extent(%length: f32) -> tensor<?xi32> {
  // expected-error @+1 {{can't give an extent, which must be known at launch}}
  %whole = arith.fptosi %length : f32 to i64
  %size = arith.index_cast %whole : i64 to index
  %t = tile.iota sizes [%size] : tensor<?xi32>
  return %t : tensor<?xi32>
}

// expected-error @+1 {{a result of type 'f32' can't be returned from a device}}
func.func @scalar_result(%x: f32) -> f32 {
  return %x : f32
}

// expected-error @+1 {{an argument of type 'tensor<*xf32>' can't be passed to a device}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

// expected-error @+1 {{'tensor<4294967296x4294967296xf32>' is beyond the limit of 2^56 elements}}
func.func @absurd(%x: tensor<4294967296x4294967296xf32>) -> tensor<f32> {
  %s = tile.reduce sum %x : tensor<4294967296x4294967296xf32> -> tensor<f32>
  return %s : tensor<f32>
}

// -----

func.func @negative_axis(%x: tensor<?xf32>) -> tensor<?xi32> {
  %last = arith.constant -1 : index
  // expected-error @+1 {{axis -1 is out of range for rank 1}}
  %n = tensor.dim %x, %last : tensor<?xf32>
  %r = tile.iota sizes [%n] : tensor<?xi32>
  return %r : tensor<?xi32>
}
