// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @addf_of_integers(%a: i32) {
  // expected-error @below {{must be a float, or a tensor or vector of floats}}
  %r = tile.addf %a, %a : i32
  return
}

// -----

func.func @mulf_of_scalable_vectors(%a: vector<[2]xf32>) {
  // expected-error @below {{must be a float, or a tensor or vector of floats}}
  %r = tile.mulf %a, %a : vector<[2]xf32>
  return
}

// -----

func.func @addf_of_two_types(%a: f32, %b: f16) {
  // expected-error @below {{requires the same type for all operands and results}}
  %r = "tile.addf"(%a, %b) : (f32, f16) -> f32
  return
}

// -----

func.func @truncf_from_f64(%a: f64) {
  // expected-error @below {{operand #0 must be 32-bit float}}
  %r = tile.truncf %a : f64 to f16
  return
}

// -----

func.func @truncf_to_f32(%a: f32) {
  // expected-error @below {{result #0 must be 16-bit float}}
  %r = tile.truncf %a : f32 to f32
  return
}

// -----

func.func @truncf_of_two_shapes(%a: tensor<2xf32>) {
  // expected-error @below {{requires the same shape for all operands and results}}
  %r = tile.truncf %a : tensor<2xf32> to tensor<3xf16>
  return
}

// -----

func.func @map_of_dynamic_shape(%x: tensor<?xi32>) {
  // expected-error @below {{must be variadic of statically shaped tensor}}
  %r = tile.map %x : tensor<?xi32> -> tensor<?xi32> {
  ^bb0(%a: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @map_of_two_shapes(%x: tensor<2xi32>) {
  // expected-error @below {{requires the same shape for all operands and results}}
  %r = tile.map %x : tensor<2xi32> -> tensor<3xi32> {
  ^bb0(%a: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @map_arguments(%x: tensor<2xi32>) {
  // expected-error @below {{expected region arguments of types ('i32'), got ('f32')}}
  %r = tile.map %x : tensor<2xi32> -> tensor<2xf32> {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @map_yield(%x: tensor<2xi32>) {
  %r = tile.map %x : tensor<2xi32> -> tensor<2xf32> {
  ^bb0(%a: i32):
    // expected-error @below {{expected values of types ('f32'), got ('i32')}}
    tile.yield %a : i32
  }
  return
}

// -----

func.func @map_side_effect(%x: tensor<2xi32>, %m: memref<i32>) {
  %r = tile.map %x : tensor<2xi32> -> tensor<2xi32> {
  ^bb0(%a: i32):
    // expected-error @below {{has side effects, in the region of 'tile.map'}}
    memref.store %a, %m[] : memref<i32>
    tile.yield %a : i32
  }
  return
}

// -----

func.func @stray_yield() {
  // expected-error @below {{expects parent op to be one of 'tile.reduce,}}
  tile.yield
}
