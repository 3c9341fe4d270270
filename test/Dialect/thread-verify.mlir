// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @read_odd_size(%b: memref<?xi8>, %i: i32) {
  // expected-error @below {{expected an access of 1, 2, 4, 8 or 16 bytes, got 12}}
  %v = tile.read %b[%i : i32] : memref<?xi8> -> vector<3xf32>
  return
}

// -----

func.func @read_bit(%b: memref<?xi8>, %i: i32) {
  // expected-error @below {{result #0 must be}}
  %v = tile.read %b[%i : i32] : memref<?xi8> -> i1
  return
}

// -----

func.func @read_typed_buffer(%b: memref<?xf32>, %i: i32) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  %v = tile.read %b[%i : i32] : memref<?xf32> -> f32
  return
}

// -----

func.func @read_at_index(%b: memref<?xi8>, %i: index) {
  // expected-error @below {{must be 32-bit signless integer or 64-bit signless integer}}
  %v = tile.read %b[%i : index] : memref<?xi8> -> f32
  return
}

// -----

func.func @write_too_wide(%b: memref<?xi8>, %i: i32, %v: vector<4xf64>) {
  // expected-error @below {{expected an access of 1, 2, 4, 8 or 16 bytes, got 32}}
  tile.write %v, %b[%i : i32] : vector<4xf64>, memref<?xi8>
  return
}

// -----

func.func @write_matrix(%b: memref<?xi8>, %i: i32, %v: vector<2x2xf32>) {
  // expected-error @below {{operand #0 must be}}
  tile.write %v, %b[%i : i32] : vector<2x2xf32>, memref<?xi8>
  return
}

// -----

func.func @atomic_width(%b: memref<?xi8>, %i: i32, %v: i64) {
  // expected-error @below {{operand #0 must be 32-bit signless integer}}
  %old = "tile.atomic"(%v, %b, %i) <{kind = 0 : i32}> : (i64, memref<?xi8>, i32) -> i32
  return
}

// -----

func.func @add_vector(%b: memref<?xi8>, %i: i32, %v: vector<2xf32>) {
  // expected-error @below {{operand #0 must be}}
  tile.add_to %v, %b[%i : i32] : vector<2xf32>, memref<?xi8>
  return
}

// -----

func.func @exchange_float(%b: memref<?xi8>, %i: i32, %v: f32) {
  // expected-error @below {{operand #0 must be 32-bit signless integer or 64-bit signless integer}}
  %r:2 = tile.compare_exchange %v, %v, %b[%i : i32] : f32, memref<?xi8>
  return
}

// -----

func.func @exchange_widths(%b: memref<?xi8>, %i: i32, %v: i64) {
  // expected-error @below {{all of {expected, desired, result} have same type}}
  %r:2 = "tile.compare_exchange"(%i, %v, %b, %i) : (i32, i64, memref<?xi8>, i32) -> (i32, i1)
  return
}
