// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: tile.kernel @rectangles
// CHECK-SAME: attributes {index_bits = 32 : i32, workgroup_size = 50 : i32}
tile.kernel @rectangles(%x: memref<?x?xf32, strided<[?, ?], offset: ?>>, %out: memref<f32>, %pad: f32) attributes {index_bits = 32 : i32, workgroup_size = 50 : i32} {
  // CHECK: tile.block_id x
  %i = tile.block_id x
  // CHECK: tile.block_id z
  %j = tile.block_id z
  // CHECK: tile.load %{{.+}}[%{{.+}}, %{{.+}}] padding %{{.+}} : memref<?x?xf32, strided<[?, ?], offset: ?>> -> tensor<4x7xf32>
  %t = tile.load %x[%i, %j] padding %pad : memref<?x?xf32, strided<[?, ?], offset: ?>> -> tensor<4x7xf32>
  // CHECK: tile.load %{{.+}}[] : memref<f32> -> tensor<f32>
  %s = tile.load %out[] : memref<f32> -> tensor<f32>
  // CHECK: tile.store %{{.+}}, %{{.+}}[] : tensor<f32>, memref<f32>
  tile.store %s, %out[] : tensor<f32>, memref<f32>
  tile.return
}

// CHECK-LABEL: tile.kernel @matrices
tile.kernel @matrices(%x: memref<?xvector<3x3xf32>>) {
  // CHECK: tile.block_id y
  %i = tile.block_id y
  // CHECK: tile.load %{{.+}}[%{{.+}}] : memref<?xvector<3x3xf32>> -> tensor<8xvector<3x3xf32>>
  %t = tile.load %x[%i] : memref<?xvector<3x3xf32>> -> tensor<8xvector<3x3xf32>>
  // CHECK: tile.store %{{.+}}, %{{.+}}[%{{.+}}] : tensor<8xvector<3x3xf32>>, memref<?xvector<3x3xf32>>
  tile.store %t, %x[%i] : tensor<8xvector<3x3xf32>>, memref<?xvector<3x3xf32>>
  tile.return
}

// CHECK-LABEL: tile.kernel private @runs
tile.kernel private @runs(%x: memref<?xf32>, %counters: memref<?xi32>, %n: index) {
  // CHECK: tile.iota : tensor<8xindex>
  %i = tile.iota : tensor<8xindex>
  %mask = arith.constant dense<false> : tensor<8xi1>
  // CHECK: tile.gather %{{.+}}[%{{.+}}] : memref<?xf32>, tensor<8xindex> -> tensor<8xf32>
  %t = tile.gather %x[%i] : memref<?xf32>, tensor<8xindex> -> tensor<8xf32>
  // CHECK: tile.gather %{{.+}}[%{{.+}}] mask %{{.+}} : memref<?xf32>, tensor<8xindex> -> tensor<8x4xf32>
  %u = tile.gather %x[%i] mask %mask : memref<?xf32>, tensor<8xindex> -> tensor<8x4xf32>
  // CHECK: tile.scatter %{{.+}}, %{{.+}}[%{{.+}}] mask %{{.+}} : tensor<8xf32>, memref<?xf32>, tensor<8xindex>
  tile.scatter %t, %x[%i] mask %mask : tensor<8xf32>, memref<?xf32>, tensor<8xindex>
  // CHECK: tile.scatter %{{.+}}, %{{.+}}[%{{.+}}] : tensor<8x4xf32>, memref<?xf32>, tensor<8xindex>
  tile.scatter %u, %x[%i] : tensor<8x4xf32>, memref<?xf32>, tensor<8xindex>
  // CHECK: tile.take %{{.+}}[%{{.+}}] : tensor<8x4xf32>, tensor<8xindex> -> tensor<8xf32>
  %taken = tile.take %u[%i] : tensor<8x4xf32>, tensor<8xindex> -> tensor<8xf32>
  // CHECK: tile.ticket %{{.+}}[%{{.+}}] of %{{.+}} : memref<?xi32>
  %last = tile.ticket %counters[%n] of %n : memref<?xi32>
  // CHECK: tile.convert_layout %{{.+}} : tensor<8xf32> -> tensor<8xf32>
  %v = tile.convert_layout %t : tensor<8xf32> -> tensor<8xf32>
  tile.return
}

// CHECK-LABEL: tile.kernel @additions
tile.kernel @additions(%x: memref<?xi32>, %words: i32) {
  // CHECK: tile.grid_size y
  %n = tile.grid_size y
  %i = tile.iota : tensor<8xindex>
  %t = tile.iota : tensor<8xi32>
  %mask = arith.constant dense<false> : tensor<8xi1>
  // CHECK: tile.atomic_add %{{.+}}, %{{.+}}[%{{.+}}] : tensor<8xi32>, memref<?xi32>
  tile.atomic_add %t, %x[%n] : tensor<8xi32>, memref<?xi32>
  // CHECK: tile.scatter adds %{{.+}}, %{{.+}}[%{{.+}}] mask %{{.+}} : tensor<8xi32>, memref<?xi32>, tensor<8xindex>
  tile.scatter adds %t, %x[%i] mask %mask : tensor<8xi32>, memref<?xi32>, tensor<8xindex>
  // CHECK: tile.claim %{{.+}} from %{{.+}}[%{{.+}}] : memref<?xi32>
  %first = tile.claim %words from %x[%n] : memref<?xi32>
  tile.return
}

// CHECK-LABEL: tile.kernel @prints
tile.kernel @prints(%n: index, %x: memref<vector<3xf16>>) {
  // CHECK: tile.print "a \22word\22\0A", %{{.+}} : index
  tile.print "a \"word\"\n", %n : index
  %t = tile.load %x[] : memref<vector<3xf16>> -> tensor<vector<3xf16>>
  // CHECK: tile.print "", %{{.+}} : tensor<vector<3xf16>>
  tile.print "", %t : tensor<vector<3xf16>>
  tile.return
}

// CHECK: module @printed attributes {tile.prints = {show = ["" : tensor<i1>, "x" : tensor<2x0xf32>]}}
module @printed attributes {tile.prints = {show = ["" : tensor<i1>, "x" : tensor<2x0xf32>]}} {}
