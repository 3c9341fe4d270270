// RUN: tile-opt %s --tile-attach-target --tile-fuse -o %t && FileCheck %s < %t
// Its own output stays as it is, but for the order of what is outside.
// RUN: tile-opt %t --tile-fuse | FileCheck %s

!all = tensor<?x?xf32>
!line = tensor<?xf32>

// Views go to the loads, and the checks that they would hide stay.
// CHECK-LABEL: @sunk
// CHECK-SAME: (%[[X:.*]]: tensor<?x?xf32>, %[[Y:.*]]: tensor<?x?xf32>)
// CHECK-DAG: tile.check {{.*}} along axis 1
// CHECK-DAG: %[[A:.*]] = tensor.extract_slice %[[X]]
// CHECK-DAG: %[[B:.*]] = tensor.extract_slice %[[Y]]
// CHECK: tile.fused
// CHECK-NEXT: arith.mulf %[[A]], %[[B]] : tensor<2x3xf32>
// CHECK-NEXT: tile.reduce max
func.func @sunk(%x: !all, %y: !all) -> tensor<f32> {
  %p = arith.mulf %x, %y : !all
  %corner = tensor.extract_slice %p[0, 0] [2, 3] [1, 1] : !all to tensor<2x3xf32>
  %r = tile.reduce max %corner : tensor<2x3xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// However a result gets back to its line, that is one broadcast. What only the
// chain reads is no result, and an extent doesn't keep a tensor alive.
// CHECK-LABEL: @chained
// CHECK: %[[N:.*]] = tensor.dim %arg0
// CHECK: tile.fused -> tensor<?x?xf32> {
// CHECK: tile.reduce sum
// CHECK: tile.broadcast {{.*}} sizes [%[[N]]] : tensor<?x1xf32> -> tensor<?x?xf32>
// CHECK-NOT: tile.transpose
// CHECK-NOT: tile.fused
func.func @chained(%x: !all) -> !all {
  %c1 = arith.constant 1 : index
  %e = math.exp %x : !all
  %n = tensor.dim %e, %c1 : !all
  %s = tile.reduce sum %e axis [1] : !all -> !line
  %row = tile.reshape %s : !line -> tensor<1x?xf32>
  %b = tile.broadcast %row sizes [%n] : tensor<1x?xf32> -> !all
  %t = tile.transpose %b [1, 0] : !all -> !all
  %y = arith.divf %e, %t : !all
  return %y : !all
}

// CHECK-LABEL: @exact
// CHECK: %[[DRAFT:.*]] = tile.fused -> tensor<f32>
// CHECK: %[[SUM:.*]] = tile.fused redoes %[[DRAFT]]
// CHECK: return %[[SUM]]
func.func @exact(%x: !all) -> tensor<f32> {
  %s = tile.reduce sum %x exact : !all -> tensor<f32>
  return %s : tensor<f32>
}

// An op that is already there stays, and what it reads is stored for it.
// CHECK-LABEL: @mixed
// CHECK: %[[E:.*]] = tile.fused
// CHECK-NEXT: math.exp
// CHECK: %[[S:.*]] = tile.fused attributes {my.mark}
// CHECK-NEXT: tile.reduce sum %[[E]]
// CHECK: tile.fused apart "one of them is written by hand"
// CHECK-NEXT: math.log %[[S]]
func.func @mixed(%x: !all) -> !line {
  %e = math.exp %x : !all
  %s = tile.fused attributes {my.mark} -> !line {
    %r = tile.reduce sum %e axis [1] : !all -> !line
    tile.yield %r : !line
  }
  %l = math.log %s : !line
  return %l : !line
}
