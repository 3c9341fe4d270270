// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: func.func @accesses
func.func @accesses(%b: memref<?xi8>, %i: i32, %far: i64) {
  // CHECK: tile.read %{{.+}}[%{{.+}} : i32] : memref<?xi8> -> vector<4xf32>
  %v = tile.read %b[%i : i32] : memref<?xi8> -> vector<4xf32>
  // CHECK: tile.read %{{.+}}[%{{.+}} : i64] : memref<?xi8> -> bf16
  %h = tile.read %b[%far : i64] : memref<?xi8> -> bf16
  // CHECK: tile.write %{{.+}}, %{{.+}}[%{{.+}} : i64] : vector<4xf32>, memref<?xi8>
  tile.write %v, %b[%far : i64] : vector<4xf32>, memref<?xi8>
  // CHECK: tile.atomic ordered add %{{.+}}, %{{.+}}[%{{.+}} : i32] : memref<?xi8>
  %0 = tile.atomic ordered add %i, %b[%i : i32] : memref<?xi8>
  // CHECK: tile.atomic and %{{.+}}, %{{.+}}[%{{.+}} : i64] : memref<?xi8>
  %1 = tile.atomic and %i, %b[%far : i64] : memref<?xi8>
  // CHECK: tile.atomic or %{{.+}}, %{{.+}}[%{{.+}} : i32] : memref<?xi8>
  %2 = tile.atomic or %i, %b[%i : i32] : memref<?xi8>
  // CHECK: tile.read uniform %{{.+}}[%{{.+}} : i32] : memref<?xi8> -> i32
  %3 = tile.read uniform %b[%i : i32] : memref<?xi8> -> i32
  // CHECK: tile.add_to %{{.+}}, %{{.+}}[%{{.+}} : i64] : bf16, memref<?xi8>
  tile.add_to %h, %b[%far : i64] : bf16, memref<?xi8>
  // CHECK: tile.compare_exchange %{{.+}}, %{{.+}}, %{{.+}}[%{{.+}} : i32] : i64, memref<?xi8>
  %found, %done = tile.compare_exchange %far, %far, %b[%i : i32] : i64, memref<?xi8>
  // CHECK: tile.barrier
  tile.barrier
  return
}
