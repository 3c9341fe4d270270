// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: tile.kernel private @rows
tile.kernel private @rows(%from: memref<?xf32>, %tickets: memref<?xi32>, %n: index) {
  tile.return
}

// CHECK-LABEL: tile.plan @total
// CHECK-SAME: {tile.result}
tile.plan @total(%x: memref<?xf32>, %ok: i1, %n: index, %out: memref<?xf32> {tile.result}) {
  // CHECK: tile.query multiprocessors
  %s = tile.query multiprocessors
  // CHECK: tile.query max_loop_trips
  %trips = tile.query max_loop_trips
  // CHECK: tile.query iteration
  %i = tile.query iteration
  // CHECK: tile.check %{{.+}}, "extents {} and {} differ" (%{{.+}}, %{{.+}})
  tile.check %ok, "extents {} and {} differ" (%n, %s)
  // CHECK: tile.result_shape %{{.+}} [%{{.+}}] : memref<?xf32>
  tile.result_shape %out [%n] : memref<?xf32>
  // CHECK: tile.scratch %{{.+}} : memref<?xf32>
  %partials = tile.scratch %n : memref<?xf32>
  // CHECK: tile.scratch zeroed %{{.+}} : memref<?xi32>
  %tickets = tile.scratch zeroed %n : memref<?xi32>
  // CHECK: tile.bind %{{.+}}[%{{.+}}, %{{.+}}] : memref<?xf32> -> memref<?xf32>
  %from = tile.bind %x[%n, %s] : memref<?xf32> -> memref<?xf32>
  // CHECK: tile.step "sum" {
  tile.step "sum" {
    // CHECK: tile.variant "split" if %{{.+}} because "only {} rows" (%{{.+}}) {
    tile.variant "split" if %ok because "only {} rows" (%n) {
      // CHECK: tile.check limit %{{.+}}, "too long"
      tile.check limit %ok, "too long"
      // CHECK: tile.dispatch @rows grid [%{{.+}}, %{{.+}}, %{{.+}}] (%{{.+}}, %{{.+}}, %{{.+}}) : (memref<?xf32>, memref<?xi32>, index)
      tile.dispatch @rows grid [%s, %n, %n] (%from, %tickets, %n) : (memref<?xf32>, memref<?xi32>, index)
      // CHECK: tile.repeat %{{.+}} {
      // CHECK-NEXT: tile.dispatch @rows
      tile.repeat %n {
        tile.dispatch @rows grid [%s, %n, %n] (%from, %tickets, %i) : (memref<?xf32>, memref<?xi32>, index)
      }
    }
    // CHECK: tile.variant "thread" if %{{.+}} because "nothing to do" {
    tile.variant "thread" if %ok because "nothing to do" {
    }
  }
  tile.return
}

// CHECK-LABEL: tile.plan @by_hand
// CHECK-SAME: {tile.inout}) attributes {takes_grid}
tile.plan @by_hand(%x: memref<?xf32> {tile.inout}) attributes {takes_grid} {
  // CHECK: tile.query grid_x
  %width = tile.query grid_x
  tile.return
}
