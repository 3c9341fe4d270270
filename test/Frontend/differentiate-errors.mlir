// RUN: tile-opt %s --tile-differentiate -split-input-file -verify-diagnostics

func.func @custom(%x: tensor<?xf32>) -> tensor<f32> {
  // expected-error @+1 {{can't differentiate 'tile.reduce' of the kind 'custom'}}
  %r = tile.reduce custom %x identity [0.0 : f32] : tensor<?xf32> -> tensor<f32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  return %r : tensor<f32>
}

// -----

// The only way from the input to the result is a captured scalar.
func.func @captured(%x: tensor<4xi32>, %s: f32) -> tensor<4xf32> {
  // expected-error @+1 {{can't differentiate 'tile.map'}}
  %r = tile.map %x : tensor<4xi32> -> tensor<4xf32> {
  ^bb0(%a: i32):
    tile.yield %s : f32
  }
  return %r : tensor<4xf32>
}

// -----

func.func @through_bits(%x: f32, %mask: i32) -> f32 {
  %bits = arith.bitcast %x : f32 to i32
  %masked = arith.andi %bits, %mask : i32
  // expected-error @+1 {{can't differentiate 'arith.bitcast'}}
  %r = arith.bitcast %masked : i32 to f32
  return %r : f32
}

// -----

tile.kernel @through_bits_in_memory(%x: memref<f32>, %words: memref<i32>, %y: memref<f32>) {
  %t = tile.load %x[] : memref<f32> -> tensor<f32>
  %bits = arith.bitcast %t : tensor<f32> to tensor<i32>
  tile.store %bits, %words[] : tensor<i32>, memref<i32>
  %again = tile.load %words[] : memref<i32> -> tensor<i32>
  // expected-error @+1 {{can't differentiate 'arith.bitcast'}}
  %r = arith.bitcast %again : tensor<i32> to tensor<f32>
  tile.store %r, %y[] : tensor<f32>, memref<f32>
  tile.return
}

// -----

func.func @uncounted(%x: f32, %limit: f32, %runs: i1) -> f32 {
  %y = scf.if %runs -> f32 {
    // expected-error @+1 {{can't differentiate 'scf.while'}}
    %r = scf.while (%v = %x) : (f32) -> f32 {
      %isLow = arith.cmpf olt, %v, %limit : f32
      scf.condition(%isLow) %v : f32
    } do {
    ^bb0(%v: f32):
      %twice = arith.addf %v, %v : f32
      scf.yield %twice : f32
    }
    scf.yield %r : f32
  } else {
    scf.yield %x : f32
  }
  return %y : f32
}

// -----

func.func private @elsewhere(f32) -> f32

func.func @call(%x: f32, %n: index) -> f32 {
  %y = scf.for %i = %n to %n step %n iter_args(%v = %x) -> f32 {
    // expected-error @+1 {{can't differentiate 'func.call'}}
    %r = func.call @elsewhere(%v) : (f32) -> f32
    scf.yield %r : f32
  }
  return %y : f32
}

// -----

func.func @flattened(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{can't differentiate 'tile.reshape', as there is no reshape from 'tensor<?xf32>' back to 'tensor<?x?xf32>'}}
  %r = tile.reshape %x : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

func.func @widened_vectors(%x: tensor<4xvector<2xf16>>) -> tensor<vector<2xf32>> {
  // expected-error @+1 {{can't differentiate 'tile.reduce' that widens vector elements}}
  %r = tile.reduce sum %x : tensor<4xvector<2xf16>> -> tensor<vector<2xf32>>
  return %r : tensor<vector<2xf32>>
}

// -----

func.func @one_vector(%x: tensor<4xvector<2xf32>>, %i: index) -> vector<2xf32> {
  // expected-error @+1 {{can't differentiate 'tensor.extract' of one of several vector elements}}
  %r = tensor.extract %x[%i] : tensor<4xvector<2xf32>>
  return %r : vector<2xf32>
}

// -----

tile.kernel @vector_padding(%x: memref<vector<2xf32>>, %y: memref<vector<2xf32>>) {
  %t = tile.load %x[] : memref<vector<2xf32>> -> tensor<vector<2xf32>>
  %v = tensor.extract %t[] : tensor<vector<2xf32>>
  // expected-error @+1 {{can't differentiate 'tile.load' with respect to the padding of vector elements}}
  %u = tile.load %x[] padding %v : memref<vector<2xf32>> -> tensor<vector<2xf32>>
  tile.store %u, %y[] : tensor<vector<2xf32>>, memref<vector<2xf32>>
  tile.return
}

// -----

tile.kernel @in_place(%x: memref<f32>) {
  // expected-error @+1 {{the gradient needs the result of 'tile.load', which can't be computed again, as it reads a memref that the kernel also writes}}
  %t = tile.load %x[] : memref<f32> -> tensor<f32>
  %e = math.exp %t : tensor<f32>
  tile.store %e, %x[] : tensor<f32>, memref<f32>
  tile.return
}

// -----

tile.kernel @claimed(%x: memref<?xf32>, %counters: memref<?xi32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %four = arith.constant 4 : i32
  // expected-error @+1 {{the gradient needs the result of 'tile.claim', which can't be computed again, as it has side effects}}
  %first = tile.claim %four from %counters[%c0] : memref<?xi32>
  %i = arith.index_cast %first : i32 to index
  %t = tile.load %x[%c0] : memref<?xf32> -> tensor<4xf32>
  tile.store %t, %y[%i] : tensor<4xf32>, memref<?xf32>
  tile.return
}

// -----

tile.kernel @unknown_write(%s: f32, %y: memref<f32>) {
  // expected-error @+1 {{can't differentiate 'memref.store'}}
  memref.store %s, %y[] : memref<f32>
  tile.return
}

// -----

tile.kernel @alias(%x: memref<f32>, %y: memref<f32>, %which: i1, %s: f32) {
  %t = tensor.splat %s : tensor<f32>
  // expected-error @+1 {{can't differentiate 'arith.select' with a value of type 'memref<f32>'}}
  %either = arith.select %which, %x, %y : memref<f32>
  tile.store %t, %either[] : tensor<f32>, memref<f32>
  tile.return
}

// -----

// expected-error @+1 {{can't differentiate 'func.func' with a value of type 'tensor<*xf32>'}}
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

// expected-error @+1 {{can't differentiate 'func.func' with more than one block}}
func.func @blocks(%x: f32) -> f32 {
  return %x : f32
^unreached:
  return %x : f32
}

// -----

// expected-error @+1 {{can't add '@f_vjp', as the name is taken}}
func.func @f(%x: f32) -> f32 {
  return %x : f32
}

func.func private @f_vjp()
