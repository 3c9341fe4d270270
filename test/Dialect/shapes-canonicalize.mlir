// RUN: tile-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @iota_of_one(
// CHECK-NEXT: arith.constant dense<0>
func.func @iota_of_one() -> tensor<1x1xi32> {
  %r = tile.iota : tensor<1x1xi32>
  return %r : tensor<1x1xi32>
}

// CHECK-LABEL: @iota_along_unit_axis(
// CHECK-NEXT: arith.constant dense<0>
func.func @iota_along_unit_axis() -> tensor<4x1xindex> {
  %r = tile.iota axis 1 : tensor<4x1xindex>
  return %r : tensor<4x1xindex>
}

// CHECK-LABEL: @iota_stays(
// CHECK-NEXT: tile.iota
func.func @iota_stays() -> tensor<4x1xi32> {
  %r = tile.iota axis 0 : tensor<4x1xi32>
  return %r : tensor<4x1xi32>
}

// CHECK-LABEL: @dynamic_iota_stays(
// CHECK-NEXT: tile.iota
func.func @dynamic_iota_stays(%n: index) -> tensor<?x1xi32> {
  %r = tile.iota axis 1 sizes [%n] : tensor<?x1xi32>
  return %r : tensor<?x1xi32>
}

// CHECK-LABEL: @reshape_to_itself(
// CHECK-NEXT: return %arg0
func.func @reshape_to_itself(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %r = tile.reshape %x : tensor<?x2xf32> -> tensor<?x2xf32>
  return %r : tensor<?x2xf32>
}

// CHECK-LABEL: @reshape_splat(
// CHECK-NEXT: arith.constant dense<7> : tensor<2x3xi8>
// CHECK-NEXT: return
func.func @reshape_splat() -> tensor<2x3xi8> {
  %c = arith.constant dense<7> : tensor<6xi8>
  %r = tile.reshape %c : tensor<6xi8> -> tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// CHECK-LABEL: @reshape_twice(
// CHECK-NEXT: tile.reshape %arg0 : tensor<6xf32> -> tensor<3x2xf32>
// CHECK-NEXT: return
func.func @reshape_twice(%x: tensor<6xf32>) -> tensor<3x2xf32> {
  %m = tile.reshape %x : tensor<6xf32> -> tensor<2x3xf32>
  %r = tile.reshape %m : tensor<2x3xf32> -> tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}

// CHECK-LABEL: @reshape_and_back(
// CHECK-NEXT: return %arg0
func.func @reshape_and_back(%x: tensor<6xf32>) -> tensor<6xf32> {
  %m = tile.reshape %x : tensor<6xf32> -> tensor<2x3xf32>
  %r = tile.reshape %m : tensor<2x3xf32> -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CHECK-LABEL: @dynamic_reshapes_stay(
// CHECK-NEXT: tile.reshape
// CHECK-NEXT: tile.reshape
func.func @dynamic_reshapes_stay(%x: tensor<?x?xf32>) -> tensor<?x1xf32> {
  %m = tile.reshape %x : tensor<?x?xf32> -> tensor<?xf32>
  %r = tile.reshape %m : tensor<?xf32> -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// CHECK-LABEL: @broadcast_to_itself(
// CHECK-NEXT: return %arg0
func.func @broadcast_to_itself(%x: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %r = tile.broadcast %x : tensor<?x1xf32> -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// CHECK-LABEL: @broadcast_splat(
// CHECK-NEXT: arith.constant dense<7> : tensor<5xi8>
// CHECK-NEXT: return
func.func @broadcast_splat() -> tensor<5xi8> {
  %c = arith.constant dense<7> : tensor<1xi8>
  %r = tile.broadcast %c : tensor<1xi8> -> tensor<5xi8>
  return %r : tensor<5xi8>
}

// CHECK-LABEL: @broadcast_twice(
// CHECK-NEXT: tile.broadcast %arg0 : tensor<1x1xf32> -> tensor<2x3xf32>
// CHECK-NEXT: return
func.func @broadcast_twice(%x: tensor<1x1xf32>) -> tensor<2x3xf32> {
  %m = tile.broadcast %x : tensor<1x1xf32> -> tensor<2x1xf32>
  %r = tile.broadcast %m : tensor<2x1xf32> -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// The second has no operand for the extent that the first makes.
// CHECK-LABEL: @dynamic_broadcasts_stay(
// CHECK-NEXT: tile.broadcast %arg0 sizes{{ ?}}[%arg1]
// CHECK-NEXT: tile.broadcast
func.func @dynamic_broadcasts_stay(%x: tensor<1x1xf32>, %n: index) -> tensor<?x3xf32> {
  %m = tile.broadcast %x sizes [%n] : tensor<1x1xf32> -> tensor<?x1xf32>
  %r = tile.broadcast %m : tensor<?x1xf32> -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// CHECK-LABEL: @transpose_to_itself(
// CHECK-NEXT: return %arg0
func.func @transpose_to_itself(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r = tile.transpose %x [0, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// CHECK-LABEL: @transpose_of_splat(
// CHECK-NEXT: %[[C:.+]] = arith.constant dense<7> : tensor<3x2xi32>
// CHECK-NEXT: return %[[C]]
func.func @transpose_of_splat() -> tensor<3x2xi32> {
  %x = arith.constant dense<7> : tensor<2x3xi32>
  %r = tile.transpose %x [1, 0] : tensor<2x3xi32> -> tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}

// CHECK-LABEL: @transposes_cancel(
// CHECK-NEXT: return %arg0
func.func @transposes_cancel(%x: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  %m = tile.transpose %x [1, 2, 0] : tensor<?x3x4xf32> -> tensor<3x4x?xf32>
  %r = tile.transpose %m [2, 0, 1] : tensor<3x4x?xf32> -> tensor<?x3x4xf32>
  return %r : tensor<?x3x4xf32>
}

// CHECK-LABEL: @transposes_merge(
// CHECK-NEXT: %[[T:.+]] = tile.transpose %arg0 [2, 1, 0]
// CHECK-NEXT: return %[[T]]
func.func @transposes_merge(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %m = tile.transpose %x [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
  %r = tile.transpose %m [1, 0, 2] : tensor<3x4x2xf32> -> tensor<4x3x2xf32>
  return %r : tensor<4x3x2xf32>
}

// CHECK-LABEL: @square_transpose_stays(
// CHECK-NEXT: tile.transpose %arg0 [1, 0]
func.func @square_transpose_stays(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %r = tile.transpose %x [1, 0] : tensor<3x3xf32> -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}
