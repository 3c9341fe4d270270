// RUN: tile-opt %s --tile-attach-target=backend=vulkan --tile-schedule=schedule=split \
// RUN:   | FileCheck %s
// RUN: not tile-opt %s --tile-schedule=schedule=warp 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown schedule 'warp'; expected auto, thread, subgroup, block, split or a #tile.schedule

module attributes {tile.target = #tile.target<backend = "vulkan">} {

// The main loop has two levels and four unmasked loads of 16 bytes.
// CHECK-LABEL: tile.kernel private @tile_total_split(
// CHECK: scf.for {{.*}} step %c1000
// CHECK: scf.for
// CHECK-NOT: tile.addf
// CHECK-COUNT-4: tile.gather %{{.*}}] : {{.*}} -> tensor<1x1x128x8xbf16>
// CHECK: arith.extf
// CHECK-NOT: tile.ticket

// Without device_ordering, a second dispatch merges the parts.
// CHECK-LABEL: tile.plan @total
// CHECK: tile.variant "split" {{.*}} "it was asked for"
// CHECK: tile.check limit {{.*}} loop trips, beyond the device's limit
// CHECK: tile.dispatch @tile_total_split grid
// CHECK-NEXT: tile.dispatch @tile_total_split_1 grid
func.func @total(%x: tensor<?xbf16>) -> tensor<bf16> {
  %s = tile.reduce sum %x : tensor<?xbf16> -> tensor<bf16>
  return %s : tensor<bf16>
}

// Any name becomes an identifier, and the comparison is done on the loaded tile.
// CHECK-LABEL: tile.kernel private @tile_any__of__them_split(
// CHECK: %[[TILE:.*]] = tile.gather
// CHECK: arith.cmpf une, %[[TILE]]
// CHECK-LABEL: tile.plan @"any; of\0A them"
func.func @"any; of\n them"(%x: tensor<?xf32>) -> tensor<i1> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%n] : tensor<?xf32>
  %set = arith.cmpf une, %x, %zeros : tensor<?xf32>
  %any = tile.reduce or %set : tensor<?xi1> -> tensor<i1>
  return %any : tensor<i1>
}

// CHECK-LABEL: tile.plan @chained
// CHECK: tile.check {{.*}} "'argmax' of an empty axis has no result"
// CHECK: tile.step "argmax over axes [0]
func.func @chained(%x: tensor<?x?xi32>) -> tensor<i32> {
  %rows = tile.reduce sum %x axis [1] : tensor<?x?xi32> -> tensor<?xi32>
  %best = tile.reduce argmax %rows : tensor<?xi32> -> tensor<i32>
  return %best : tensor<i32>
}
}
