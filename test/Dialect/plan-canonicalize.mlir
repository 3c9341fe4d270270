// RUN: tile-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// Only the check that always holds goes. The one that never does is the error.
// CHECK-LABEL: @checks
// CHECK-NOT: "always"
// CHECK: tile.check %false, "never"
// CHECK-NEXT: tile.check %arg0, "sometimes"
tile.plan @checks(%ok: i1) {
  %true = arith.constant true
  %false = arith.constant false
  tile.check %true, "always"
  tile.check %false, "never"
  tile.check %ok, "sometimes"
  tile.return
}

// CHECK-LABEL: @unused
// CHECK-NEXT: tile.result_shape
// CHECK-NEXT: tile.return
tile.plan @unused(%n: index, %out: memref<?xf32> {tile.result}) {
  %s = tile.query multiprocessors
  %partials = tile.scratch %s : memref<?xf32>
  %to = tile.bind %out[%n, %n] : memref<?xf32> -> memref<?xf32>
  tile.result_shape %out [%n] : memref<?xf32>
  tile.return
}
