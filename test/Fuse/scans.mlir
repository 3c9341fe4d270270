// RUN: tile-opt %s --tile-attach-target --tile-expand-statistics --tile-fuse | FileCheck %s

// CHECK-LABEL: @both_sides
// CHECK:       tile.fused
// CHECK-NEXT:    math.exp
// CHECK-NEXT:    tile.scan sum
// CHECK-NEXT:    arith.divf
// CHECK-NOT:   tile.fused
func.func @both_sides(%x: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %x : tensor<?xf32>
  %s = tile.scan sum %e axis 0 : tensor<?xf32> -> tensor<?xf32>
  %y = arith.divf %e, %s : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @same_segments_share_a_read
// CHECK:       tile.fused
// CHECK-NEXT:    tile.segment_reduce min
// CHECK-NEXT:    tile.segment_reduce max
// CHECK-NEXT:    arith.subf
// CHECK-NOT:   tile.fused
func.func @same_segments_share_a_read(%x: tensor<?xf32>, %o: tensor<?xi32>) -> tensor<?xf32> {
  %low = tile.segment_reduce min %x offsets %o : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %high = tile.segment_reduce max %x offsets %o : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %range = arith.subf %high, %low : tensor<?xf32>
  return %range : tensor<?xf32>
}

// CHECK-LABEL: @opposite_scans_stay_apart
// CHECK:       tile.fused
// CHECK-NEXT:    tile.scan max
// CHECK:       tile.fused
// CHECK-NEXT:    tile.scan max {{.*}} reverse
func.func @opposite_scans_stay_apart(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %left = tile.scan max %x axis 0 : tensor<?xf32> -> tensor<?xf32>
  %right = tile.scan max %x axis 0 reverse : tensor<?xf32> -> tensor<?xf32>
  return %left, %right : tensor<?xf32>, tensor<?xf32>
}
