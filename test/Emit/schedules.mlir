// RUN: tile-opt %s --tile-emit -split-input-file -verify-diagnostics | FileCheck %s

module attributes {tile.target = #tile.target<backend = "vulkan", native = device_ordering|subnormals>} {
// The kernel has just the numbers that the schedule gives.
// CHECK: tile.kernel private @tile_numbers_block{{.*}}workgroup_size = 64
// CHECK: scf.for
// CHECK-COUNT-3: tile.gather {{.*}} -> tensor<1x4x16x2xf32>
// CHECK-NOT: tile.gather
// CHECK: scf.yield

// A launch that it isn't for is refused.
// CHECK-LABEL: tile.plan @numbers
// CHECK: tile.variant "block" {{.*}} "{} in each" {{.*}}tile.schedule = #tile.schedule<mapping = block
// CHECK: tile.variant "none" if %true
// CHECK-NEXT: tile.check limit %false{{.*}}no schedule applies
func.func @numbers(%x: tensor<?x960xf32>) -> tensor<?xf32> {
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x960xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, lanes = 16, vector = 2, unroll = 3, why = "{length} in each">]
  return %r : tensor<?xf32>
}

// CHECK: tile.kernel private @tile_parts_split
// CHECK: %[[LAST:.*]] = tile.ticket
// CHECK: scf.if %[[LAST]]
// CHECK-LABEL: tile.plan @parts
// CHECK: tile.scratch zeroed
// CHECK: tile.dispatch
// CHECK-NEXT: }
func.func @parts(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = split, reader = rows, strided = true, threads = 64, lanes = 64, parts = "ceil_div(length, 1000)">]
  return %r : tensor<?xf32>
}
}

// -----

module attributes {tile.target = #tile.target<backend = "cpu", native = device_ordering, index_bits = 64, vector_bytes = 32>} {
// One kernel serves with and without a split.
// CHECK-LABEL: tile.plan @sometimes
// CHECK: tile.variant "split"
// CHECK: tile.dispatch @[[KERNEL:[a-z_]+]]
// CHECK: tile.variant "thread"
// CHECK: tile.dispatch @[[KERNEL]]{{[^_]}}
func.func @sometimes(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [0] : tensor<?x?xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = thread, reader = strip_columns, vector = 8, capacity = 64, parts = "batches / 100">]
  return %r : tensor<?xf32>
}
}

// -----

module attributes {tile.target = #tile.target<backend = "vulkan">} {
func.func @never(%x: tensor<?x5xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{has no schedule that applies to its shape}}
  %r = tile.fused -> tensor<?xf32> {
    %s = tile.reduce sum %x axis [1] : tensor<?x5xf32> -> tensor<?xf32>
    tile.yield %s : tensor<?xf32>
  } schedules [#tile.schedule<mapping = block, reader = rows, threads = 64, max_length = 4>]
  return %r : tensor<?xf32>
}

func.func @not_selected(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{has no schedules; run --tile-select first}}
  %r = tile.fused -> tensor<4xf32> {
    tile.yield %x : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
}
