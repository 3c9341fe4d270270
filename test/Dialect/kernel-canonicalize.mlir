// RUN: tile-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @true_masks
tile.kernel @true_masks(%x: memref<?xf32>) {
  %i = tile.iota : tensor<4xindex>
  %all = arith.constant dense<true> : tensor<4xi1>
  // CHECK: tile.gather %arg0[%{{[0-9]+}}] :
  %t = tile.gather %x[%i] mask %all : memref<?xf32>, tensor<4xindex> -> tensor<4xf32>
  // CHECK: tile.scatter %{{.+}}, %arg0[%{{[0-9]+}}] :
  tile.scatter %t, %x[%i] mask %all : tensor<4xf32>, memref<?xf32>, tensor<4xindex>
  tile.return
}

// CHECK-LABEL: @other_masks_stay
tile.kernel @other_masks_stay(%x: memref<?xf32>) {
  %i = tile.iota : tensor<2xindex>
  %some = arith.constant dense<[true, false]> : tensor<2xi1>
  // CHECK: tile.gather {{.+}} mask
  %t = tile.gather %x[%i] mask %some : memref<?xf32>, tensor<2xindex> -> tensor<2xf32>
  // CHECK: tile.scatter {{.+}} mask
  tile.scatter %t, %x[%i] mask %some : tensor<2xf32>, memref<?xf32>, tensor<2xindex>
  tile.return
}

// An unused load goes, but other workgroups count on an unused ticket.
// CHECK-LABEL: @unused
// CHECK-NEXT: tile.ticket
// CHECK-NEXT: tile.return
tile.kernel @unused(%x: memref<?xi32>, %i: index) {
  %t = tile.load %x[%i] : memref<?xi32> -> tensor<4xi32>
  %last = tile.ticket %x[%i] of %i : memref<?xi32>
  tile.return
}

#two = #tile.layout<threads = [2], strides = [1]>
#four = #tile.layout<threads = [4], strides = [1]>

// CHECK-LABEL: @convert_and_back
// CHECK-NEXT: tile.iota
// CHECK-NEXT: tile.store
tile.kernel @convert_and_back(%x: memref<?xi32>, %i: index) {
  %t = tile.iota : tensor<4xi32, #two>
  %u = tile.convert_layout %t : tensor<4xi32, #two> -> tensor<4xi32, #four>
  %v = tile.convert_layout %u : tensor<4xi32, #four> -> tensor<4xi32, #two>
  tile.store %v, %x[%i] : tensor<4xi32, #two>, memref<?xi32>
  tile.return
}

// CHECK-LABEL: @conversion_stays
// CHECK: tile.convert_layout
tile.kernel @conversion_stays(%x: memref<?xi32>, %i: index) {
  %t = tile.iota : tensor<4xi32, #two>
  %u = tile.convert_layout %t : tensor<4xi32, #two> -> tensor<4xi32, #four>
  tile.store %u, %x[%i] : tensor<4xi32, #four>, memref<?xi32>
  tile.return
}
