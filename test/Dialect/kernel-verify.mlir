// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected no results, got 1}}
tile.kernel @result() -> f32 {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @tensor_argument(%x: tensor<4xf32>) {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @odd_scalar(%x: i4) {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @odd_elements(%x: memref<4xi4>) {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @rank(%x: memref<1x1x1x1x1x1x1x1x1xf32>) {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @memory_space(%x: memref<4xf32, 3>) {
  tile.return
}

// -----

// expected-error @below {{expected argument 0 to be a scalar, or a strided memref of rank 0 to 8}}
tile.kernel @not_strided(%x: memref<4xf32, affine_map<(i) -> (i floordiv 2)>>) {
  tile.return
}

// -----

// expected-error @below {{32-bit signless integer attribute whose value is positive}}
tile.kernel @no_threads() attributes {workgroup_size = 0 : i32} {
  tile.return
}

// -----

// expected-error @below {{expected 32 or 64 index bits, got 16}}
tile.kernel @index_bits() attributes {index_bits = 16 : i32} {
  tile.return
}

// -----

// expected-error @below {{failed to verify constraint: region with 1 blocks}}
tile.kernel private @no_body()

// -----

tile.kernel @dynamic_tile(%n: index) {
  // expected-error @below {{expected a static shape in a kernel, got 'tensor<?xi32>'}}
  %t = tile.iota sizes [%n] : tensor<?xi32>
  tile.return
}

// -----

func.func @stray_return() {
  // expected-error @below {{expects parent op to be one of 'tile.kernel, tile.plan'}}
  tile.return
}

// -----

func.func @stray_block_id() {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %b = tile.block_id x
  return
}

// -----

func.func @stray_load(%m: memref<f32>) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %t = tile.load %m[] : memref<f32> -> tensor<f32>
  return
}

// -----

func.func @stray_store(%m: memref<f32>, %t: tensor<f32>) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  tile.store %t, %m[] : tensor<f32>, memref<f32>
  return
}

// -----

func.func @stray_gather(%m: memref<?xf32>, %i: tensor<4xindex>) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %t = tile.gather %m[%i] : memref<?xf32>, tensor<4xindex> -> tensor<4xf32>
  return
}

// -----

func.func @stray_scatter(%m: memref<?xf32>, %i: tensor<4xindex>, %t: tensor<4xf32>) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  tile.scatter %t, %m[%i] : tensor<4xf32>, memref<?xf32>, tensor<4xindex>
  return
}

// -----

func.func @stray_ticket(%m: memref<?xi32>, %i: index) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %last = tile.ticket %m[%i] of %i : memref<?xi32>
  return
}

// -----

func.func @stray_convert_layout(%t: tensor<4xf32>) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %u = tile.convert_layout %t : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

tile.kernel @load_offsets(%m: memref<?x?xf32>, %i: index) {
  // expected-error @below {{expected 2 offsets, got 1}}
  %t = tile.load %m[%i] : memref<?x?xf32> -> tensor<2x2xf32>
  tile.return
}

// -----

tile.kernel @load_rank(%m: memref<?xf32>, %i: index) {
  // expected-error @below {{expected a tile of rank 1, got 'tensor<2x2xf32>'}}
  %t = tile.load %m[%i] : memref<?xf32> -> tensor<2x2xf32>
  tile.return
}

// -----

tile.kernel @load_elements(%m: memref<?xf32>, %i: index) {
  // expected-error @below {{expected a tile of 'f32', got 'tensor<2xf16>'}}
  %t = tile.load %m[%i] : memref<?xf32> -> tensor<2xf16>
  tile.return
}

// -----

tile.kernel @load_padding(%m: memref<f32>, %p: f16) {
  // expected-error @below {{expected padding of type 'f32', got 'f16'}}
  %t = "tile.load"(%m, %p) <{operandSegmentSizes = array<i32: 1, 0, 1>}> : (memref<f32>, f16) -> tensor<f32>
  tile.return
}

// -----

tile.kernel @store_offsets(%m: memref<?xi32>) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{expected 1 offsets, got 0}}
  tile.store %t, %m[] : tensor<4xi32>, memref<?xi32>
  tile.return
}

// -----

tile.kernel @store_rank(%m: memref<i32>) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{expected a tile of rank 0, got 'tensor<4xi32>'}}
  tile.store %t, %m[] : tensor<4xi32>, memref<i32>
  tile.return
}

// -----

tile.kernel @store_elements(%m: memref<?xf32>, %i: index) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{expected a tile of 'f32', got 'tensor<4xi32>'}}
  tile.store %t, %m[%i] : tensor<4xi32>, memref<?xf32>
  tile.return
}

// -----

tile.kernel @gather_from_matrix(%m: memref<?x?xf32>) {
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{operand #0 must be 1D memref}}
  %t = tile.gather %m[%i] : memref<?x?xf32>, tensor<4xindex> -> tensor<4xf32>
  tile.return
}

// -----

tile.kernel @gather_strided(%m: memref<?xf32, strided<[2]>>) {
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{expected a contiguous memref}}
  %t = tile.gather %m[%i] : memref<?xf32, strided<[2]>>, tensor<4xindex> -> tensor<4xf32>
  tile.return
}

// -----

tile.kernel @gather_run(%m: memref<?xf32>) {
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{expected runs of at least one element}}
  %t = tile.gather %m[%i] : memref<?xf32>, tensor<4xindex> -> tensor<4x0xf32>
  tile.return
}

// -----

tile.kernel @gather_shape(%m: memref<?xf32>) {
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{expected a tile with the shape of 'tensor<4xindex>' and at most one more extent, got 'tensor<4x2x2xf32>'}}
  %t = tile.gather %m[%i] : memref<?xf32>, tensor<4xindex> -> tensor<4x2x2xf32>
  tile.return
}

// -----

tile.kernel @gather_elements(%m: memref<?xf32>) {
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{expected a tile of 'f32', got 'tensor<4xi32>'}}
  %t = tile.gather %m[%i] : memref<?xf32>, tensor<4xindex> -> tensor<4xi32>
  tile.return
}

// -----

tile.kernel @gather_mask(%m: memref<?xf32>) {
  %i = tile.iota : tensor<4xindex>
  %mask = arith.constant dense<false> : tensor<2xi1>
  // expected-error @below {{the mask has the shape of the indices}}
  %t = "tile.gather"(%m, %i, %mask) : (memref<?xf32>, tensor<4xindex>, tensor<2xi1>) -> tensor<4xf32>
  tile.return
}

// -----

tile.kernel @scatter_shape(%m: memref<?xi32>) {
  %i = tile.iota : tensor<4xindex>
  %t = tile.iota : tensor<5xi32>
  // expected-error @below {{expected a tile with the shape of 'tensor<4xindex>'}}
  tile.scatter %t, %m[%i] : tensor<5xi32>, memref<?xi32>, tensor<4xindex>
  tile.return
}

// -----

tile.kernel @scatter_mask(%m: memref<?xi32>) {
  %i = tile.iota : tensor<4xindex>
  %t = tile.iota : tensor<4xi32>
  %mask = arith.constant dense<false> : tensor<2xi1>
  // expected-error @below {{the mask has the shape of the indices}}
  "tile.scatter"(%t, %m, %i, %mask) : (tensor<4xi32>, memref<?xi32>, tensor<4xindex>, tensor<2xi1>) -> ()
  tile.return
}

// -----

tile.kernel @ticket_counters(%m: memref<?xi64>, %i: index) {
  // expected-error @below {{must be 1D memref of 32-bit signless integer values}}
  %last = tile.ticket %m[%i] of %i : memref<?xi64>
  tile.return
}

// -----

tile.kernel @convert_layout_shape() {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{requires the same shape for all operands and results}}
  %u = tile.convert_layout %t : tensor<4xi32> -> tensor<2x2xi32>
  tile.return
}

// -----

tile.kernel @convert_layout_elements() {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{requires the same element type for all operands and results}}
  %u = tile.convert_layout %t : tensor<4xi32> -> tensor<4xf32>
  tile.return
}

// -----

tile.kernel @take_from_nothing() {
  %t = tile.iota : tensor<0xindex>
  %i = tile.iota : tensor<8xindex>
  // expected-error @below {{expected a source with an element, got 'tensor<0xindex>'}}
  %p = tile.take %t[%i] : tensor<0xindex>, tensor<8xindex> -> tensor<8xindex>
  tile.return
}

// -----

tile.kernel @take_shape() {
  %i = tile.iota : tensor<8xindex>
  // expected-error @below {{all of {indices, result} have same shape}}
  %p = tile.take %i[%i] : tensor<8xindex>, tensor<8xindex> -> tensor<4xindex>
  tile.return
}

// -----

func.func @grid_size_outside() {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  %n = tile.grid_size x
  return
}

// -----

tile.kernel @add_bits(%x: memref<i1>) {
  %t = arith.constant dense<true> : tensor<i1>
  // expected-error @below {{can't add elements of i1}}
  tile.atomic_add %t, %x[] : tensor<i1>, memref<i1>
  tile.return
}

// -----

tile.kernel @add_offsets(%x: memref<?xi32>) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{expected 1 offsets, got 0}}
  tile.atomic_add %t, %x[] : tensor<4xi32>, memref<?xi32>
  tile.return
}

// -----

tile.kernel @add_elements(%x: memref<?xf32>, %i: index) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{expected a tile of 'f32'}}
  tile.atomic_add %t, %x[%i] : tensor<4xi32>, memref<?xf32>
  tile.return
}

// -----

tile.kernel @scatter_adds_bits(%x: memref<?xi1>) {
  %t = arith.constant dense<true> : tensor<4xi1>
  %i = tile.iota : tensor<4xindex>
  // expected-error @below {{can't add elements of i1}}
  tile.scatter adds %t, %x[%i] : tensor<4xi1>, memref<?xi1>, tensor<4xindex>
  tile.return
}

// -----

tile.kernel @claim_counters(%x: memref<?xi64>, %n: i32, %i: index) {
  // expected-error @below {{operand #1 must be 1D memref of 32-bit signless integer}}
  %first = tile.claim %n from %x[%i] : memref<?xi64>
  tile.return
}

// -----

func.func @print_outside(%x: f32) {
  // expected-error @below {{expected to be inside a 'tile.kernel'}}
  tile.print "x", %x : f32
  return
}

// -----

tile.kernel @print_memref(%x: memref<4xf32>) {
  // expected-error @below {{expected a scalar or a tile, got 'memref<4xf32>'}}
  tile.print "x", %x : memref<4xf32>
  tile.return
}

// -----

tile.kernel @print_element() {
  %x = arith.constant 1 : i4
  // expected-error @below {{expected a scalar or a tile, got 'i4'}}
  tile.print "x", %x : i4
  tile.return
}

// -----

tile.kernel @print_rank() {
  %x = tile.iota : tensor<1x1x1x1x1x1x1x1x1xi32>
  // expected-error @below {{expected at most 8 axes and 2^20 elements}}
  tile.print "x", %x : tensor<1x1x1x1x1x1x1x1x1xi32>
  tile.return
}

// -----

tile.kernel @print_size() {
  %x = tile.iota : tensor<1048577x0xi32>
  // expected-error @below {{expected at most 8 axes and 2^20 elements}}
  tile.print "x", %x : tensor<1048577x0xi32>
  tile.return
}

// -----

// expected-error @below {{'tile.prints' must be on a module, and give each entry a list of labels with tile types}}
module attributes {tile.prints = {show = ["untyped"]}} {}
