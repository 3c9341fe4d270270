// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: func.func @iota
func.func @iota(%n: index) {
  // CHECK: tile.iota : tensor<8xi32>
  %0 = tile.iota : tensor<8xi32>
  // CHECK: tile.iota axis 1 sizes{{ ?}}[%{{.+}}] : tensor<?x4xindex>
  %1 = tile.iota axis 1 sizes [%n] : tensor<?x4xindex>
  return
}

// CHECK-LABEL: func.func @reshape
func.func @reshape(%x: tensor<8xi32>, %y: tensor<?x?xf32>) {
  // CHECK: tile.reshape %{{.+}} : tensor<8xi32> -> tensor<2x4xi32>
  %0 = tile.reshape %x : tensor<8xi32> -> tensor<2x4xi32>
  // CHECK: tile.reshape %{{.+}} : tensor<?x?xf32> -> tensor<?x1x?xf32>
  %1 = tile.reshape %y : tensor<?x?xf32> -> tensor<?x1x?xf32>
  // CHECK: tile.reshape %{{.+}} : tensor<?x?xf32> -> tensor<?xf32>
  %2 = tile.reshape %y : tensor<?x?xf32> -> tensor<?xf32>
  return
}

// CHECK-LABEL: func.func @broadcast
func.func @broadcast(%x: tensor<?x1xf32>, %n: index) {
  // CHECK: tile.broadcast %{{.+}} : tensor<?x1xf32> -> tensor<?x4xf32>
  %0 = tile.broadcast %x : tensor<?x1xf32> -> tensor<?x4xf32>
  // CHECK: tile.broadcast %{{.+}} sizes{{ ?}}[%{{.+}}] : tensor<?x1xf32> -> tensor<?x?xf32>
  %1 = tile.broadcast %x sizes [%n] : tensor<?x1xf32> -> tensor<?x?xf32>
  return
}

// CHECK-LABEL: func.func @transpose
func.func @transpose(%x: tensor<?x2x3xf32>, %y: tensor<i8>) {
  // CHECK: tile.transpose %{{.+}} [2, 0, 1] : tensor<?x2x3xf32> -> tensor<3x?x2xf32>
  %0 = tile.transpose %x [2, 0, 1] : tensor<?x2x3xf32> -> tensor<3x?x2xf32>
  // CHECK: tile.transpose %{{.+}} [] : tensor<i8> -> tensor<i8>
  %1 = tile.transpose %y [] : tensor<i8> -> tensor<i8>
  return
}
